"""From a fit request to a checked model and sample. Everything that can be refused cheaply is refused here."""

from collections.abc import Mapping
from typing import Any

from thetahat.core.data.observed import is_complete
from thetahat.core.data.sample import Sample, flattened
from thetahat.core.errors import InvalidRequest
from thetahat.core.families.base import Family, Listed
from thetahat.core.families.joint import Joint
from thetahat.core.families.tosses import ASSUMPTIONS
from thetahat.core.inference.asked import Asked, one_of
from thetahat.core.inference.targets import targets_of, trials_for
from thetahat.core.models.model import Model
from thetahat.core.models.spec import build_model

_FOR_ONE_NUMBER = (
    *("right_censored", "left_censored", "interval_upper", "truncated_below", "truncated_above", "trials", "exposure"),
    *("covariates", "regress", "baselines", "predict_at", "fixed", "prior", "quantiles", "probabilities_at"),
)


def assumption_of(family: Listed, fields: Mapping[str, Any]) -> str:
    assumption = one_of(fields, "assumption", "iid", "independent", "general")
    if assumption != "iid" and (family.observes != "tosses" or family.estimator is None):
        raise InvalidRequest("`assumption` is for bernoulli alone. Leave it out.", "assumption")
    return assumption


def assumed(family: Listed, fields: Mapping[str, Any]) -> Family | Joint:
    """The model under the request's `assumption`."""
    if "assumption" in fields:
        family = ASSUMPTIONS.get(assumption_of(family, fields), family)
    if isinstance(family, Family):
        return family
    assert isinstance(family, Joint)
    refuse(fields, family.name, *_FOR_ONE_NUMBER)
    return family


def refuse(fields: Mapping[str, Any], model: str, *names: str) -> None:
    for name in names:
        value = fields.get(name)
        if value is not None and not (isinstance(value, list | tuple | Mapping) and not value):
            raise InvalidRequest(f"{model} takes no `{name}`. Leave it out.", name)


def prepare(family: Family, sample: Sample, fields: Mapping[str, Any], asked: Asked) -> tuple[Model, Sample]:
    model, sample = build_model(family, flattened(sample), fields)
    if asked.prior and (
        type(family).successes is Family.successes or model.size != 1 or model.regress or not is_complete(sample.rows)
    ):
        detail = (
            "A `prior` is for the p of bernoulli or binomial, with no censoring, truncation, covariates or `fixed`."
        )
        raise InvalidRequest(detail, "prior")
    # Built now for their errors, so that a misspelt formula or level costs no fit.
    targets_of(model, model, asked, trials_for(model, sample.rows, asked))
    return model, sample
