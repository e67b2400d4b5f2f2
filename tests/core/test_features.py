"""Every family with every feature, against an independently written likelihood and optimiser."""

import numpy as np
import pytest

import thetahat
from tests.core.maxima import assert_is_the_maximum
from tests.core.references import FAMILIES, request_for

FEATURES = (
    "complete",
    "weights",
    "fixed",
    "right censored",
    "left censored",
    "interval censored",
    "truncated",
    "all at once",
    "exposure",
    "regression",
    "mixture",
)
CASES = {
    f"{family.name}-{feature}": (family, request)
    for family in FAMILIES
    for feature in FEATURES
    if (request := request_for(family, feature, rows=150))
}


@pytest.mark.parametrize(("family", "fields"), CASES.values(), ids=CASES)
def test_the_fit_is_the_maximum(family, fields):
    fit = thetahat.fit(**fields, interval_method="wald")
    assert fit.n == np.sum(fields.get("weights", len(fields["observations"])))
    assert_is_the_maximum(family, fields, fit, has_kinks=None in fit.solver.gradient)
