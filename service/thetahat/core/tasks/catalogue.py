"""The families, described for users."""

from thetahat.core.families import named, registry
from thetahat.core.families.base import Family, Listed
from thetahat.core.models.spec import can_mix, can_regress
from thetahat.core.results.catalogue import ModelInfo, ParameterInfo


def _features(family: Listed) -> list[str]:
    features = {"weights": True, "groups": True}
    if isinstance(family, Family):
        features |= dict.fromkeys(("fixed", "censoring", "truncation", "quantiles"), True)
        features |= {"trials": family.needs_trials, "exposure": bool(family.exposed)}
        features |= {"covariates": bool(can_regress(family)), "mixture": can_mix(family)}
    return [name for name, offered in features.items() if offered]


def _described(family: Listed) -> ModelInfo:
    regress, limits = (family.regress, family.limits) if isinstance(family, Family) else (None, ())
    return ModelInfo(
        name=family.name,
        description=(family.__doc__ or "").partition("\n")[0],
        parameters=[ParameterInfo(name, str(domain)) for name, domain in family.parameters.items()],
        support=family.described_support(),
        discrete=family.support.discrete,
        density=family.density,
        closed_form=family.estimator,
        composes_with=_features(family),
        coefficient=regress and family.parameters[regress].link + regress,
        limits=[limit.family for limit in limits],
        scipy=family.scipy,
        r=family.r,
    )


def models() -> list[ModelInfo]:
    """Every family, by name."""
    return [_described(family) for family in registry().values()]


def model(name: str) -> ModelInfo:
    return _described(named(name))
