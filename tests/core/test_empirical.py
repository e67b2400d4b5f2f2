"""The nonparametric CDF, against SciPy, counts by hand and simulated truths."""

import numpy as np
import pytest
from scipy import optimize, stats

from thetahat.core.calculus.domain import ANY_NUMBER
from thetahat.core.data.sample import read_sample
from thetahat.core.inference.empirical import empirical_cdf


def estimate(x, **fields):
    return empirical_cdf(read_sample(x, "numbers", fields).rows, ANY_NUMBER)


def test_weights_count_rows():
    found = estimate([3, 1, 3, 2], weights=[1, 2, 3, 4])
    assert found.x.tolist() == [1, 2, 3]
    assert found.cdf == pytest.approx([0.2, 0.6, 1])
    assert found.before == pytest.approx([0, 0.2, 0.6])


def test_right_censoring_is_kaplan_meier_and_left_its_mirror():
    generator = np.random.default_rng(1)
    x, flags = generator.integers(1, 15, 60).astype(float), generator.random(60) < 0.4
    between = np.arange(1.5, 14)
    expected = stats.ecdf(stats.CensoredData.right_censored(x, flags)).cdf.evaluate(between)
    assert estimate(x, right_censored=flags).at(between) == pytest.approx(expected)
    assert estimate(-x - 0.1 * flags, left_censored=flags).at(-between) == pytest.approx(1 - expected)


def test_late_entry_joins_the_risk_set_late():
    found = estimate([1, 3, 4, 5], truncated_below=[0, 0, 2, 3], right_censored=[False, False, False, True])
    assert found.cdf == pytest.approx([1 / 2, 3 / 4, 7 / 8])


def test_a_value_at_the_detection_limit_is_not_below_it():
    found = estimate([1, 1, 2, 3], left_censored=[True, False, False, False])
    assert found.at(np.array([1, 2, 3])) == pytest.approx([0.5, 0.75, 1])


def test_intervals_reach_the_maximum_that_an_optimiser_finds():
    generator = np.random.default_rng(2)
    low = generator.integers(0, 6, 80)
    high = low + generator.integers(1, 4, 80)
    holds = (low[:, None] < np.arange(1, 9)) & (np.arange(1, 9) <= high[:, None])
    best = optimize.minimize(
        lambda mass: 80 * mass.sum() - np.log(holds @ mass).sum(), np.full(8, 1 / 8), bounds=[(1e-12, 1)] * 8, tol=1e-14
    )
    assert estimate(low, interval_upper=high).at(np.arange(1, 9)) == pytest.approx(np.cumsum(best.x), abs=1e-5)


@pytest.mark.parametrize("kind", ["current status", "double truncation", "everything"])
def test_large_samples_recover_the_truth(kind):
    generator = np.random.default_rng(3)
    x, other = generator.normal(size=(2, 60_000))
    fields = {"truncated_below": 2 * other - 2, "truncated_above": 2 * other + 2}
    seen = abs(x - 2 * other) < 2
    if kind == "current status":
        x, fields, seen = other, {"left_censored": x <= other, "right_censored": x > other}, slice(None)
    elif kind == "everything":
        limit = generator.normal(1, 1, len(x))
        x, fields = np.minimum(x, limit), fields | {"right_censored": x > limit}
    found = estimate(x[seen], **{name: column[seen] for name, column in fields.items()})
    at = np.linspace(-2, 2, 21)
    assert found.at(at) == pytest.approx(stats.norm.cdf(at), abs=0.035 if kind == "current status" else 0.015)
