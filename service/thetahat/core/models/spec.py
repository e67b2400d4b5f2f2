"""From a request's description of a model to a `Model`, refusing in one place what a family cannot do."""

from collections.abc import Mapping
from typing import Any

from thetahat.core.arrays import Real
from thetahat.core.data.columns import number
from thetahat.core.data.sample import Sample
from thetahat.core.errors import InvalidRequest, quoted, suggestion
from thetahat.core.families import named
from thetahat.core.families.base import Family, Listed
from thetahat.core.models.design import with_design
from thetahat.core.models.mixture import MOST_COMPONENTS, mixture_of
from thetahat.core.models.model import Model
from thetahat.core.models.user_density import checked_keys, user_density


def can_mix(family: Listed) -> bool:
    """A density that jumps at a free end has a likelihood that no gradient can climb."""
    if not isinstance(family, Family):
        return False
    jumps = family.ends_reached and family.lower_end and family.lower_end not in family.defaults
    return not jumps and "weight" not in family.parameters


def can_regress(family: Family) -> list[str]:
    return [name for name in family.parameters if name not in (family.lower_end, family.upper_end)]


def family_of(spec: Any) -> Listed:
    if not isinstance(spec, Mapping):
        return named(spec)
    if "mixture" not in spec:
        return user_density(spec)
    given = checked_keys(spec, ("mixture", "components"), "model")
    inner, count = given.get("mixture"), given.get("components")
    component = user_density(inner) if isinstance(inner, Mapping) else named(inner, "model", "mixture")
    if not can_mix(component):
        detail = "A component must be a distribution of one number, whose density does not jump at an unknown end."
        raise InvalidRequest(f"{detail} {component.name} is not.", "model", "mixture")
    if count is None or count not in range(2, MOST_COMPONENTS + 1):
        raise InvalidRequest(f"`components` is a whole number from 2 to {MOST_COMPONENTS}.", "model", "components")
    return mixture_of(component, int(count))


def checked_values(family: Family, given: Any, field: str) -> dict[str, Real]:
    """Values for some of the parameters, in the family's order, with its defaults."""
    if not isinstance(given, Mapping):
        raise InvalidRequest("Expected a map from parameters to numbers.", field)
    for name in given:
        if name not in family.parameters:
            detail = f"{quoted(name)} is no parameter of {family.name}. {suggestion(name, family.parameters)}"
            raise InvalidRequest(detail, field, str(name))
    given = {**family.defaults, **given}
    values = {name: number(given[name], field, name) for name in family.parameters if name in given}
    for name, value in values.items():
        if not (domain := family.parameters[name]).contains(value):
            raise InvalidRequest(f"{name} must lie in {domain}.", field, name)
    lower, upper = family.lower_end, family.upper_end
    if lower in values and upper in values and values[lower] >= values[upper]:
        raise InvalidRequest(f"{upper} must be above {lower}.", field, upper)
    return values


def _check_columns(family: Family, sample: Sample) -> None:
    columns = sample.rows.columns
    if family.needs_trials and "trials" not in columns:
        raise InvalidRequest(f"{family.name} needs `trials`: one number, or one for each row.", "trials")
    if "trials" in columns and not family.needs_trials:
        raise InvalidRequest(f"{family.name} takes no `trials`. Leave it out, or use a binomial model.", "trials")
    if "exposure" in columns and not family.exposed:
        raise InvalidRequest(f"{family.name} takes no `exposure`, which multiplies the mean of a count.", "exposure")


def _regressed(family: Family, fixed: Mapping[str, Real], asked: str | None) -> str:
    choices = [name for name in can_regress(family) if name not in fixed and "[" not in name]
    if not choices:
        raise InvalidRequest(f"{family.name} has no free parameter that covariates can act on.", "covariates")
    name = asked or family.regress or (choices[0] if len(family.parameters) == 1 else None)
    if name not in choices:
        problem = f"Covariates cannot act on {quoted(name)}" if name else "Name the parameter that covariates act on"
        raise InvalidRequest(f"{problem}. Set `regress` to one of: {', '.join(choices)}.", "regress")
    return name


def build_model(family: Family, sample: Sample, fields: Mapping[str, Any]) -> tuple[Model, Sample]:
    """The model, and the sample with any design matrix that it needs."""
    _check_columns(family, sample)
    fixed = checked_values(family, fields.get("fixed", {}), "fixed") if "fixed" in fields or family.defaults else {}
    for name in fixed:
        if name.startswith("weight["):
            raise InvalidRequest("A mixture's weights cannot be fixed.", "fixed", name)
    exposure = "exposure" in sample.rows.columns
    if not sample.covariates:
        for name in ("regress", "baselines", "predict_at"):
            if fields.get(name):
                raise InvalidRequest(f"`{name}` needs `covariates`.", name)
        return Model(family, fixed, exposure), sample
    regress = _regressed(family, fixed, fields.get("regress"))
    sample, design = with_design(sample, fields.get("baselines", {}))
    return Model(family, fixed, exposure, regress, design), sample
