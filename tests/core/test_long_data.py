"""The short cuts that long data take: sufficient points, sketches, and the corrected warm start."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from thetahat import fit

ROWS = 120_000


@pytest.mark.parametrize("shape", [0.03, 2.5, 3e3, 1e6])
def test_gamma_solves_its_score_equation(shape):
    x = np.random.default_rng(0).gamma(shape, 7.0, ROWS)
    gap = -np.log(x / x.mean()).mean()
    best = optimize.brentq(lambda a: np.log(a) - special.digamma(a) - gap, shape / 2, shape * 2, rtol=1e-14)
    result = fit("gamma", x)
    assert result.estimate == pytest.approx({"shape": best, "scale": x.mean() / best}, rel=1e-7)
    assert result.log_likelihood == pytest.approx(stats.gamma.logpdf(x, best, scale=x.mean() / best).sum(), rel=1e-9)
    error = (ROWS * (special.polygamma(1, best) - 1 / best)) ** -0.5
    assert result.standard_errors["shape"] == pytest.approx(error, rel=1e-5)


@pytest.mark.parametrize("mean", [0, 9, 1e4, 1.7e9])
def test_a_normal_keeps_its_digits_far_from_zero(mean):
    x = np.random.default_rng(3).normal(mean, 1, ROWS)
    assert fit("normal", x).estimate["sd"] == pytest.approx(x.std(), rel=1e-12)


@pytest.mark.parametrize("units", [1e-45, 1e45])
def test_gamma_in_units_whose_products_leave_a_doubles_range(units):
    x = np.random.default_rng(4).gamma(2.5, 1, ROWS + 3)
    assert fit("gamma", x * units).estimate["shape"] == pytest.approx(stats.gamma.fit(x, floc=0)[0], rel=1e-9)


@pytest.mark.parametrize("order", [np.asarray, np.sort])
def test_censored_weibull_solves_its_score_equation(order):
    lives = order(np.random.default_rng(1).weibull(1.7, 4 * ROWS))
    x, failed = np.minimum(lives, 1.1), lives <= 1.1

    def score(shape):
        return 1 / shape + np.log(x[failed]).mean() - np.average(np.log(x), weights=x**shape)

    shape = optimize.brentq(score, 1.5, 2, rtol=1e-14)
    scale = (np.sum(x**shape) / failed.sum()) ** (1 / shape)
    result = fit("weibull", x, right_censored=~failed)
    assert result.estimate == pytest.approx({"shape": shape, "scale": scale}, rel=1e-8)


def test_a_logistic_regression_with_a_level_that_no_sketch_holds():
    generator = np.random.default_rng(2)
    age, rare = generator.normal(40, 10, ROWS), np.isin(np.arange(ROWS), [5, 6, 7, 8, 9, 10])
    y = np.where(rare, np.arange(ROWS) % 2, generator.random(ROWS) < special.expit(0.05 * age - 3))
    result = fit("bernoulli", y, covariates={"age": age, "rare": rare * 1.0}, interval_method="wald")
    design = np.column_stack([np.ones(ROWS), age, rare])
    p = special.expit(design @ list(result.estimate.values()))
    covariance = np.linalg.inv(design.T * (p * (1 - p)) @ design)
    errors = np.sqrt(np.diag(covariance))
    assert_allclose(covariance @ (design.T @ (y - p)) / errors, 0, atol=1e-5)
    assert_allclose(list(result.standard_errors.values()), errors, rtol=1e-4)
