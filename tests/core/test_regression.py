"""Regression, against linear algebra and tables of counts."""

import math

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import thetahat
from tests.core.maxima import assert_is_the_maximum
from thetahat import NoMLE
from thetahat.core.families import named

RANDOM = np.random.default_rng(0)
A, B, NOISE = RANDOM.normal(size=(3, 60))
Y = 3 + 2 * A - B + NOISE
SITES = np.array(["north", "East", "south"] * 20)


def fit(*args, **fields):
    return thetahat.fit(*args, **{"interval_method": "wald"} | fields)


def least_squares(y, *columns):
    """Coefficients, their standard errors and the residual sd, in enough digits for any conditioning."""
    with mp.workdps(60):
        design, response = mp.matrix(np.column_stack([np.ones(len(y)), *columns]).tolist()), mp.matrix(y.tolist())
        inverse = (design.T * design) ** -1
        coefficients = inverse * (design.T * response)
        sd = mp.norm(response - design * coefficients) / mp.sqrt(len(y))
        errors = [float(sd * mp.sqrt(inverse[i, i])) for i in range(design.cols)]
        return [*map(float, coefficients), float(sd)], [*errors, float(sd) / math.sqrt(2 * len(y))]


@pytest.mark.parametrize(
    "covariates",
    [
        {"a": A, "b": B},
        {"tiny": A * 1e-12, "huge": B * 1e12},
        {"timestamp": 1.7e9 + np.round(60 * A), "b": B},
        {
            "year": 1950.0 + np.arange(60),
            "square": (1950.0 + np.arange(60)) ** 2,
            "cube": (1950.0 + np.arange(60)) ** 3,
        },
        {"a": A, "nearly": A + 1e-6 * B},
        {"flag": A > 0, "b": B},
    ],
    ids=lambda covariates: next(reversed(covariates)),
)
def test_a_normal_regression_is_least_squares(covariates):
    result, (estimate, errors) = fit("normal", Y, covariates=covariates), least_squares(Y, *covariates.values())
    assert list(result.estimate) == ["mean[intercept]", *(f"mean[{name}]" for name in covariates), "sd"]
    assert result.status == "maximum"
    assert_allclose(list(result.estimate.values()), estimate, rtol=1e-7)
    assert_allclose(list(result.standard_errors.values()), errors, rtol=1e-7)


def test_a_response_of_timestamps():
    y = 1.7e9 + np.round(1000 * Y) / 1024
    assert_allclose(list(fit("normal", y, covariates={"a": A}).estimate.values()), least_squares(y, A)[0], rtol=1e-6)


def test_a_logistic_regression_on_a_table_gives_the_odds_ratio():
    result = fit(
        "bernoulli", [1, 0, 1, 0], weights=[12, 30, 25, 9], covariates={"dose": ["low", "low", "more", "more"]}
    )
    odds = {"logit_p[intercept]": math.log(12 / 30), "logit_p[dose=more]": math.log(25 * 30 / (9 * 12))}
    assert result.estimate == pytest.approx(odds)
    assert result.standard_errors["logit_p[dose=more]"] == pytest.approx(math.sqrt(1 / 12 + 1 / 30 + 1 / 25 + 1 / 9))


@pytest.mark.parametrize(("baselines", "baseline"), [(None, "East"), ({"site": "south"}, "south")])
def test_levels_are_measured_from_the_baseline(baselines, baseline):
    exposure = np.linspace(1, 5, 60)
    counts = np.random.default_rng(1).poisson(2 * exposure)
    rates = {site: counts[site == SITES].sum() / exposure[site == SITES].sum() for site in sorted(set(SITES))}
    expected = {f"log_rate[site={site}]": math.log(rates[site] / rates[baseline]) for site in rates if site != baseline}
    result = fit("poisson", counts, exposure=exposure, covariates={"site": SITES}, baselines=baselines)
    assert result.estimate == pytest.approx({"log_rate[intercept]": math.log(rates[baseline])} | expected)


def test_failure_times_with_censoring_and_late_entry():
    random = np.random.default_rng(2)
    age = random.uniform(20, 70, 300)
    life, entry = np.exp(6 - 0.03 * age) * random.weibull(1.6, 300), random.uniform(0, 30, 300)
    seen = life > entry
    request = {
        "model": "weibull",
        "observations": np.minimum(life, 150)[seen],
        "right_censored": (life > 150)[seen],
        "truncated_below": entry[seen],
        "covariates": {"age": age[seen]},
    }
    result = fit(**request)
    assert result.estimate["log_scale[age]"] == pytest.approx(-0.03, abs=0.01)
    assert_is_the_maximum(named("weibull"), request, result)


@pytest.mark.parametrize("rows", [40, 4_000])
def test_a_cauchy_regression_passes_by_outliers_that_least_squares_follows(rows):
    generator = np.random.default_rng(5)
    is_stray = np.arange(rows) % 5 == 0
    z = generator.normal(size=rows) + 12 * is_stray
    y = np.where(is_stray, -30, 2 * z) + 0.1 * generator.normal(size=rows)
    best = optimize.minimize(lambda t: -stats.cauchy.logpdf(y, t[0] + t[1] * z, np.exp(t[2])).sum(), [0, 2, -2])
    result = fit("cauchy", y, covariates={"z": z}, interval_method="wald")
    assert result.log_likelihood == pytest.approx(-best.fun, abs=1e-6)


def test_regress_names_another_parameter():
    request = {"model": "normal", "observations": NOISE * np.exp(A / 2), "covariates": {"a": A}}
    result = fit(**request, regress="sd")
    assert set(result.estimate) == {"mean", "log_sd[intercept]", "log_sd[a]"}
    assert_is_the_maximum(named("normal"), request, result)


def test_long_data_give_least_squares_too():
    random = np.random.default_rng(3)
    a, rare = random.normal(size=60_000), np.arange(60_000) % 20_000 == 7
    y = a + 5 * rare + random.normal(size=60_000)
    expected = np.linalg.lstsq(np.column_stack([np.ones(60_000), a, rare]), y)[0]
    assert_allclose(
        list(fit("normal", y, covariates={"a": a, "rare": rare}).estimate.values())[:3], expected, rtol=1e-8
    )


@pytest.mark.parametrize(
    ("extra", "named_too"),
    [
        (2 * A - B, ["'a'", "'b'"]),
        (A * 1.8 + 32, ["'a'"]),
        (np.full(60, 7.0), ["'intercept'"]),
        (np.zeros(60), ["always 0"]),
    ],
)
def test_collinear_columns_are_named(extra, named_too):
    result, plain = (fit("normal", Y, covariates={"a": A, "b": B} | more) for more in ({"c": extra}, {}))
    assert result.status == "non_unique"
    assert result.estimate == pytest.approx(plain.estimate | {"mean[c]": 0})
    assert result.standard_errors["mean[c]"] is None
    assert all(word in result.warnings[0].message for word in ["'c'", *named_too])


@pytest.mark.parametrize(
    ("model", "observations", "fields", "culprit"),
    [
        ("bernoulli", A > 0.2, {"covariates": {"a": A, "b": B}}, "'a'"),
        ("bernoulli", [0, 0, 0, 1, 1, 1], {"covariates": {"dose": [1, 2, 3, 3, 4, 5]}}, "'dose'"),
        ("bernoulli", (NOISE > 0) | (SITES == "south"), {"covariates": {"site": SITES, "b": B}}, "'site=south'"),
        (
            "poisson",
            np.where(SITES == "north", 0, np.arange(60) % 5),
            {"covariates": {"site": SITES, "b": B}},
            "'site=north'",
        ),
        (
            "weibull",
            np.exp(NOISE),
            {"covariates": {"site": SITES, "b": B}, "right_censored": SITES == "south"},
            "'site=south'",
        ),
    ],
)
def test_separation_names_the_covariate(model, observations, fields, culprit):
    with pytest.raises(NoMLE, match=culprit) as caught:
        fit(model, observations, **fields)
    assert "site" not in culprit or "'b'" not in caught.value.detail


def test_one_row_across_the_line_is_not_separation():
    dose = np.arange(200.0)
    outcome = (dose > 100) ^ np.isin(dose, [100, 101])
    intercept, slope = fit("bernoulli", outcome, covariates={"dose": dose}).estimate.values()
    residuals = outcome - special.expit(intercept + slope * dose)
    assert_allclose([residuals.sum(), residuals @ (dose - 100)], 0, atol=1e-7)


def test_an_exact_fit_has_no_maximum():
    with pytest.raises(NoMLE, match="exactly"):
        fit("normal", 1 + 2 * A, covariates={"a": A})


def test_predictions_and_an_ld50():
    dose, died = np.array([1.0, 2, 3, 4, 5]), np.array([1, 4, 9, 15, 19])
    derived = {"ld50": "-logit_p[intercept] / logit_p[dose]"}
    result = fit("binomial", died, trials=20, covariates={"dose": dose}, derived=derived, predict_at=[{"dose": 2.5}])
    (intercept, slope), design = result.estimate.values(), np.column_stack([np.ones(5), dose])
    p = special.expit(intercept + slope * dose)
    assert_allclose((died - 20 * p) @ design, 0, atol=1e-8)
    covariance = np.linalg.inv(design.T * (20 * p * (1 - p)) @ design)
    gradient, ld50 = np.array([-1 / slope, intercept / slope**2]), result.derived["ld50"]
    assert (ld50.value, ld50.standard_error) == pytest.approx(
        (-intercept / slope, math.sqrt(gradient @ covariance @ gradient))
    )
    at, predicted = np.array([1, 2.5]), result.predictions[0].parameters["p"]
    ends = special.expit(stats.norm.ppf([0.025, 0.5, 0.975], intercept + 2.5 * slope, math.sqrt(at @ covariance @ at)))
    assert_allclose([predicted.lower, predicted.value, predicted.upper], ends, rtol=1e-7)
