"""Each family's density, tails, quantile, moments and sampler, against SciPy and mpmath."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import thetahat
from tests.core.precise import in_mpmath
from tests.core.references import each_example, each_family, in_scipy, known, named
from thetahat.core.families.pointwise import log_density_at, log_tails_at

BODY = np.array([0.003, 0.11, 0.37, 0.52, 0.83, 0.991])
FAR = np.array([1e-200, 1e-30, 1e-9, 0.41, 1 - 1e-7, 1 - 1e-14])


@pytest.fixture(autouse=True)
def _as_in_a_task():
    with np.errstate(all="ignore"), mp.workdps(40):
        yield


def far_points(family, values):
    """Far quantiles, and points beyond them where a tail would underflow, as far as the support allows."""
    x = family.quantile(FAR, *values)
    x = np.append(x, [x[3] - 30 * (x[3] - x[1]), x[3] + 60 * (x[-1] - x[3]), x[1] / 1e6])
    x = np.unique(np.floor(x) if family.support.discrete else x)
    x = x[
        family.support.contains(x)
        & (abs(x) < (1e15 if family.support.discrete else 1e290))
        & ((x == 0) | (abs(x) > 1e-290))
    ]
    lowest, highest = log_tails_at(family, x, *values)
    return x[(lowest > -1e15) & (highest > -1e15)]


@each_family()
def test_a_family_has_examples(family):
    assert family.examples
    for example in family.examples:
        assert all(domain.contains(value) for domain, value in zip(family.parameters.values(), example, strict=True))


@each_example()
def test_density_and_tails_match_scipy(family, values):
    x, theirs = family.quantile(BODY, *values), in_scipy(family, values)
    ours = thetahat.distribution(family.name, named(family, values), at=x, **known(family))
    assert_allclose(ours.log_density, theirs.log_density(x), rtol=1e-9, atol=1e-8)
    # SciPy's von Mises CDF is an approximation at a high concentration.
    slack = 1e-6 if family.support.circular else 1e-11
    assert_allclose(ours.cdf, theirs.cdf(x), rtol=1e-8, atol=slack)
    assert_allclose(ours.survival, theirs.sf(x), rtol=1e-8, atol=slack)


@each_example()
def test_density_and_tails_keep_their_digits_far_out(family, values):
    x, theirs = far_points(family, values), in_mpmath(family, values)
    ours = np.array([log_density_at(family, x, *values), *log_tails_at(family, x, *values)])
    expected, nudged = (
        np.array([[complex(mp.log(function(mp.mpf(point) * factor))).real for point in x] for function in theirs])
        for factor in (1, 1 if family.support.discrete else 1 + mp.mpf(4e-16))
    )
    # Next to an end of the support that depends on the parameters, rounding x alone costs digits.
    allowed = 1e-10 * np.maximum(1, abs(expected)) + np.nan_to_num(abs(nudged - expected), nan=np.inf)
    wrong = ~(abs(ours - expected) <= allowed)
    assert not wrong.any(), (np.argwhere(wrong), x, ours[wrong], expected[wrong])


@each_example()
def test_the_quantile_inverts_the_cdf(family, values):
    probabilities = np.append(BODY, FAR[1:])
    x = family.quantile(probabilities, *values)
    step = 1 if family.support.discrete else 0
    slack = 8 * np.spacing(np.maximum(abs(x), 0 if family.support.lower == 0 else abs(x[3]))) + 1e-300
    odds = np.log(probabilities) - np.log1p(-probabilities)
    before, after = (
        np.subtract(*log_tails_at(family, at, *values))
        for at in (x - step - slack * (x > 1e15 if step else 1), x + slack)
    )
    assert np.all(before <= odds + 1e-8), (probabilities, before - odds)
    assert np.all(after >= odds - 1e-8), (probabilities, after - odds)


@each_example()
def test_moments_match_scipy(family, values):
    theirs, ours = in_scipy(family, values), np.array(family.moments(*values), dtype=float)
    if family.support.circular:
        x = np.linspace(-np.pi, np.pi, 200_001)
        density = np.exp(theirs.log_density(x))
        mean = np.trapezoid(x * density, x)
        expected = np.array([mean, np.trapezoid((x - mean) ** 2 * density, x)])
    else:
        expected = np.array(theirs.moments(), dtype=float)
    assert list(np.isfinite(ours)) == list(np.isfinite(expected))
    assert_allclose(ours[np.isfinite(ours)], expected[np.isfinite(ours)], rtol=1e-8)


@each_example()
def test_the_sampler_follows_the_cdf(family, values):
    count = 5_000
    draws = np.array(thetahat.sample(family.name, named(family, values), n=count, seed=1, **known(family)).observations)
    assert np.all(log_density_at(family, draws.astype(float), *values) > -np.inf)
    marks = family.quantile(BODY, *values)
    expected = np.exp(log_tails_at(family, marks, *values)[0])
    spread = np.sqrt(expected * (1 - expected) / count)
    assert np.all(abs(np.mean(draws[:, None] <= marks, axis=0) - expected) <= 4.5 * spread)


@each_example()
def test_outside_the_support_there_is_no_mass(family, values):
    x, theirs = np.array([-1e12, -3, -0.5, 2.5, 25, 1e12]), in_scipy(family, values)
    ours = thetahat.distribution(family.name, named(family, values), at=x, **known(family))
    inside = family.support.contains(x) | (not family.support.circular)
    assert_allclose(
        np.array(ours.density)[inside], np.nan_to_num(np.exp(theirs.log_density(x)))[inside], rtol=1e-6, atol=1e-250
    )
    assert_allclose(np.add(ours.cdf, ours.survival), 1, rtol=1e-9)
    assert np.all(np.diff(ours.cdf) >= -1e-12)
