"""From a fit request to a checked model and sample. Everything that can be refused cheaply is refused here."""

from collections.abc import Mapping
from typing import Any

from thetahat.core.data.observed import is_complete
from thetahat.core.data.sample import Sample, flattened
from thetahat.core.errors import InvalidRequest
from thetahat.core.families.base import Family, Listed
from thetahat.core.inference.asked import Asked, one_of
from thetahat.core.inference.targets import targets_of, trials_for
from thetahat.core.models.model import Model
from thetahat.core.models.spec import build_model


def assumption_of(family: Listed, fields: Mapping[str, Any]) -> str:
    assumption = one_of(fields, "assumption", "iid", "independent", "general")
    if assumption != "iid" and (family.observes != "tosses" or family.estimator is None):
        raise InvalidRequest("`assumption` is for bernoulli alone. Leave it out.", "assumption")
    return assumption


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
