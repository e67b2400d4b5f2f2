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
    f"{family.name}-{feature}": (family, feature)
    for family in FAMILIES
    for feature in FEATURES
    if request_for(family, feature)
}


def first_with_a_maximum(family, feature):
    """In a small sample, a hidden flank or a component's tail can run off. The sweep checks such refusals."""
    for seed in range(1, 12):
        fields = request_for(family, feature, rows=150, seed=seed)
        try:
            return fields, thetahat.fit(**fields, interval_method="wald")
        except thetahat.NoMLE:
            if feature not in ("mixture", "truncated"):
                raise
    pytest.fail("No sample has a maximum.")


@pytest.mark.parametrize(("family", "feature"), CASES.values(), ids=CASES)
def test_the_fit_is_the_maximum(family, feature):
    fields, fit = first_with_a_maximum(family, feature)
    assert fit.n == np.sum(fields.get("weights", len(fields["observations"])))
    assert_is_the_maximum(family, fields, fit, has_kinks=None in fit.solver.gradient)
