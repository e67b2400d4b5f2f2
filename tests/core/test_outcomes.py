"""Each outcome in the contract's table, with what it says."""

import math
import subprocess
import sys

import numpy as np
import pytest
from scipy import optimize, stats

from tests.core.references import FAMILIES, each_family, known
from thetahat import NoMLE, NotConverged, fit

EVENLY = (np.arange(40) + 0.5) / 40


def warnings_of(result):
    return {notice.code: notice.message for notice in result.warnings}


def test_a_maximum_comes_with_its_evidence():
    result = fit("bernoulli", "TTHTHTTH")
    assert (result.status, result.estimate, result.warnings) == ("maximum", {"p": 3 / 8}, [])
    assert result.log_likelihood == pytest.approx(3 * math.log(3 / 8) + 5 * math.log(5 / 8))
    assert result.likelihood == pytest.approx((3 / 8) ** 3 * (5 / 8) ** 5)
    assert result.solver.gradient == pytest.approx([0], abs=1e-12)
    assert result.solver.hessian[0] == pytest.approx([-8 / (3 / 8 * 5 / 8)])
    assert result.solver.global_
    deviance = -2 * result.log_likelihood
    assert (result.aic, result.aicc, result.bic) == pytest.approx(
        (deviance + 2, deviance + 2 + 4 / 6, deviance + math.log(8))
    )


def test_a_likelihood_too_small_for_a_double_is_null():
    result = fit("bernoulli", "HT" * 1000)
    assert result.likelihood is None
    assert result.log_likelihood == pytest.approx(-2000 * math.log(2))


def test_a_kink_is_a_maximum():
    result = fit("laplace", [1, 2, 4, 8, 16])
    assert result.status == "maximum"
    assert result.estimate == pytest.approx({"location": 4, "scale": 21 / 5})


def test_all_heads_is_on_the_boundary_and_overfits():
    result = fit("bernoulli", "HHH")
    assert (result.status, result.estimate, result.log_likelihood) == ("boundary", {"p": 1}, 0)
    assert result.standard_errors == {"p": None}
    assert "prior" in warnings_of(result)["overfit"]
    assert 0 < result.intervals["p"].lower < result.intervals["p"].upper == 1


@pytest.mark.parametrize(
    ("model", "observations", "estimate", "without_error"),
    [
        ("uniform", [3, 9, 4.5], {"lower": 3, "upper": 9}, ["lower", "upper"]),
        ("pareto", [2, 2 * math.e, 2 * math.e**2], {"shape": 1, "minimum": 2}, ["minimum"]),
        ("poisson", [0, 0, 0], {"rate": 0}, ["rate"]),
        ("geometric", [1, 1, 1], {"p": 1}, ["p"]),
        (
            "zero_inflated_poisson",
            [1, 2, 3, 2, 4, 0, 1, 3, 2, 2],
            {"rate": 2, "zero_probability": 0},
            ["zero_probability"],
        ),
    ],
)
def test_the_best_value_on_an_edge(model, observations, estimate, without_error):
    result = fit(model, observations)
    assert result.status == "boundary"
    assert result.estimate == pytest.approx(estimate)
    assert [name for name, error in result.standard_errors.items() if error is None] == without_error


@pytest.mark.parametrize(
    ("model", "observations", "limit", "reference", "running"),
    [
        ("negative_binomial", [3, 4, 4, 5, 4, 3, 5], "poisson", lambda x: stats.poisson.logpmf(x, 4), ["size"]),
        ("student_t", EVENLY, "normal", lambda x: stats.norm.logpdf(x, *stats.norm.fit(x)), ["df"]),
        ("lomax", EVENLY, "exponential", lambda x: stats.expon.logpdf(x, 0, 0.5), ["shape", "scale"]),
        (
            "weibull3",
            -stats.lognorm.ppf(EVENLY, 0.7),
            "gumbel_min",
            lambda x: stats.gumbel_l.logpdf(x, *stats.gumbel_l.fit(x)),
            ["shape", "scale", "location"],
        ),
    ],
)
def test_a_supremum_at_another_family(model, observations, limit, reference, running):
    result = fit(model, observations)
    assert (result.status, result.limit.model) == ("boundary", limit)
    assert result.log_likelihood == pytest.approx(reference(observations).sum(), rel=1e-9)
    assert [name for name, value in result.estimate.items() if value is None] == running
    assert result.limit.estimate == pytest.approx(fit(limit, observations).estimate)
    assert f"becomes {limit}" in warnings_of(result)["limit"]


def test_a_flat_top_is_described():
    result = fit("laplace", [1, 2, 4, 8])
    assert result.status == "non_unique"
    assert result.estimate == pytest.approx({"location": 3, "scale": 9 / 4})
    assert "2 and 4" in warnings_of(result)["non_unique"]


@pytest.mark.parametrize(
    ("model", "observations", "fields", "cause", "cure"),
    [
        ("normal", [5, 5, 5], {}, "one distinct value", "`fixed`"),
        ("weibull", [1, 2, 3], {"right_censored": [True] * 3}, "right-censored", "one event"),
        ("lognormal", [1, 2, 3], {"left_censored": [True] * 3}, "left-censored", "other side"),
        ("weibull", [1, 2, 3], {"right_censored": [True, True, False]}, "shape goes to infinity", "`fixed`"),
        ("normal", [1, 2, 0], {"interval_upper": [5, 6, 7]}, "closes in", "fix a parameter"),
        ("skew_normal", stats.expon.ppf(EVENLY), {}, "shape goes to infinity", "gamma"),
        ("cauchy", [1, 1, 1, 1, 2, 7], {}, "scale goes to 0", "intervals"),
        ("zipf", [1, 1, 1], {}, "exponent goes to infinity", "more data"),
        ("weibull3", stats.weibull_min.ppf(EVENLY, 0.5), {}, "location", "fix"),
    ],
)
def test_no_maximum_says_why_and_what_to_try(model, observations, fields, cause, cure):
    with pytest.raises(NoMLE) as caught:
        fit(model, observations, **fields)
    assert caught.value.code == "no_mle"
    assert cause in caught.value.detail
    assert cure.lower() in caught.value.detail.lower()


@each_family([family for family in FAMILIES if not family.support.discrete and len(family.parameters) > 1])
@pytest.mark.parametrize("count", [1, 5])
def test_one_distinct_value_cannot_give_a_spread(family, count):
    try:
        result = fit(family.name, [0.5] * count, **known(family))
    except NoMLE:
        return
    assert result.limit, "only a limit with one parameter can be fitted to one value"


def test_one_failure_before_survivors_has_a_maximum():
    hours = np.array([10.0, 25, 40, 60])
    shape = optimize.brentq(lambda k: 1 / k + math.log(10) - np.average(np.log(hours), weights=hours**k), 0.01, 20)
    result = fit("weibull", hours, right_censored=[False, True, True, True])
    assert result.estimate == pytest.approx({"shape": shape, "scale": np.sum(hours**shape) ** (1 / shape)}, rel=1e-8)
    assert "few_events" in warnings_of(result)


@each_family([family for family in FAMILIES if family.unbounded])
def test_an_unbounded_likelihood_gives_a_maximum_that_is_not_global(family):
    observations = family.quantile(EVENLY, *map(np.float64, family.examples[0]))
    result = fit(family.name, observations, interval_method="wald")
    assert (result.status, result.solver.global_) == ("maximum", False)


def test_an_abrupt_end_has_no_standard_errors():
    result = fit("gev", stats.genextreme.ppf((np.arange(200) + 0.5) / 200, 0.7), interval_method="wald")
    assert result.estimate["shape"] == pytest.approx(-0.7, abs=0.05)
    assert set(result.standard_errors.values()) == {None}
    assert "irregular" in warnings_of(result)


def test_student_t_settles_on_the_larger_of_two_clusters():
    generator = np.random.default_rng(4)
    x = np.append(generator.normal(-4, 0.1, 350), generator.normal(5, 0.25, 650))
    best = max(stats.t.logpdf(x, *stats.t.fit(x, 0.5, loc=centre, scale=0.2)).sum() for centre in (-4, 5))
    assert fit("student_t", x, interval_method="wald").log_likelihood == pytest.approx(best, abs=1e-4)


def test_a_plateau_is_no_maximum():
    """Above a threshold, x^(alpha - 1) stays a density at alpha = 0, and these data ask for less still."""
    for seed in range(6):
        x = 0.1 + 0.5 * np.random.default_rng(seed).random(9) ** 4
        try:
            result = fit("beta", np.append(x, 0.9), truncated_below=0.1, interval_method="wald")
        except NoMLE as error:
            assert "alpha goes to 0" in error.detail  # noqa: PT017
        else:
            assert result.estimate["alpha"] > 1e-3


def test_an_answer_that_cannot_be_verified_is_an_error():
    """The slope of a cusp is never 0, and it is no kink that can be rounded off."""
    cusp = {"log_density": "-((x - m)^2)^0.25 - log(4)", "parameters": {"m": {}}}
    try:
        result = fit(cusp, [0.0, 1.0, 1.1, 1.3, 5.0], interval_method="wald")
    except NotConverged as error:
        assert "verified" in error.detail  # noqa: PT017
    else:
        assert result.estimate["m"] == pytest.approx(1.1, abs=1e-6)


def test_the_library_imports_no_web_framework():
    heavy = "fastapi", "starlette", "pydantic", "polars", "matplotlib"
    code = f"import sys, thetahat; thetahat.fit('weibull', [1, 2, 4]); print([m for m in {heavy} if m in sys.modules])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
