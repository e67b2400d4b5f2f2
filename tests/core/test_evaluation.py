"""A likelihood, a distribution and an estimator at known parameters."""

import numpy as np
import pytest
from scipy import special, stats

import thetahat
from thetahat.core.budget import Budget
from thetahat.core.families import registry
from thetahat.core.families.base import Family

MIXTURE = {"mixture": "normal", "components": 2}
MIXED = {"weight[1]": 0.3, "mean[1]": 6, "sd[1]": 1, "weight[2]": 0.7, "mean[2]": 0, "sd[2]": 2}
JOINT = {"mean[1]": 1, "mean[2]": 2, "covariance[1,1]": 4, "covariance[1,2]": 3, "covariance[2,2]": 9}
FAMILIES = {name: family for name, family in registry().items() if isinstance(family, Family)}


def own(density, **support):
    return {"density": density, "parameters": {"a": {"lower": 0}}, "support": support}


@pytest.mark.parametrize("name", FAMILIES)
def test_a_sample_fits_and_its_estimate_goes_back_unchanged(name):
    family = FAMILIES[name]
    known = {"trials": 20} if family.needs_trials else {}
    x = thetahat.sample(name, dict(zip(family.parameters, family.examples[0], strict=True)), 400, **known).observations
    fit = thetahat.fit(name, x, interval_method="wald", **known)
    model, estimate = (fit.limit.model, fit.limit.estimate) if fit.limit else (name, fit.estimate)
    assert thetahat.likelihood(model, x, parameters=estimate, **known).log_likelihood == pytest.approx(
        fit.log_likelihood
    )
    assert sum(thetahat.distribution(model, estimate, at=x, **known).log_density) == pytest.approx(fit.log_likelihood)


def test_derivatives_are_on_the_parameters_own_scales():
    x = np.array([1.0, 2, 6])
    value = thetahat.likelihood("normal", x, parameters={"mean": 2, "sd": 2})
    assert value.gradient == pytest.approx([3 / 4, -3 / 2 + 17 / 8])
    assert np.array(value.hessian) == pytest.approx(np.array([[-3 / 4, -3 / 4], [-3 / 4, 3 / 4 - 51 / 16]]))
    held = thetahat.likelihood("normal", x, parameters={"mean": 2}, fixed={"sd": 2})
    assert (held.with_respect_to, held.gradient) == (["mean"], [0.75])


def test_coefficients_have_the_textbook_derivatives():
    dose, y, beta = np.arange(100.0, 106), np.array([1, 0, 3, 2, 6, 5]), np.array([-30, 0.3])
    names, design = ["log_rate[intercept]", "log_rate[dose]"], np.array([np.ones(6), dose])
    value = thetahat.likelihood("poisson", y, covariates={"dose": dose}, parameters=dict(zip(names, beta, strict=True)))
    mean = np.exp(beta @ design)
    assert value.log_likelihood == pytest.approx(stats.poisson.logpmf(y, mean).sum())
    assert value.gradient == pytest.approx(design @ (y - mean))
    assert np.array(value.hessian) == pytest.approx(-(design * mean) @ design.T)


@pytest.mark.parametrize(
    ("model", "x", "options"),
    [
        ("bernoulli", "HHH", {}),
        ("poisson", [0, 0], {}),
        ("generalized_pareto", [11, 12, 15, 31, 10.5, 60], {"fixed": {"location": 10}}),
        (MIXTURE, thetahat.sample(MIXTURE, MIXED, 80).observations, {}),
        ("weibull", [3, 5, 9, 4, 7], {"covariates": {"a": [1, 2, 3, 4, 5], "b": [2, 4, 6, 8, 10]}}),
    ],
)
def test_awkward_estimates_go_back_unchanged(model, x, options):
    fit = thetahat.fit(model, x, interval_method="wald", **options)
    value = thetahat.likelihood(model, x, parameters=fit.estimate, covariates=options.get("covariates"))
    assert value.log_likelihood == pytest.approx(fit.log_likelihood)


@pytest.mark.parametrize(
    ("model", "x", "parameters"),
    [
        ("bernoulli", "HT", {"p": 1}),
        ("uniform", [1, 3], {"lower": 0, "upper": 2}),
        ("gev", [1, 9], {"location": 0, "scale": 1, "shape": -0.5}),
        ("categorical", ["a", "b"], {"probabilities[a]": 1}),
    ],
)
def test_impossible_data_have_a_likelihood_of_zero(model, x, parameters):
    value = thetahat.likelihood(model, x, parameters=parameters)
    assert (value.log_likelihood, value.likelihood, set(value.gradient)) == (None, 0, {None})


def test_a_curve_is_the_profile():
    x = np.array([1.0, 2, 6, 4, 3]) + 1.7e9
    curve = thetahat.likelihood("normal", x, curve="mean").curve
    variances = np.square(x[:, None] - curve.values).mean(axis=0)
    assert curve.log_likelihood == pytest.approx(-2.5 * np.log(2 * np.pi * np.e * variances), abs=1e-5)
    assert max(curve.log_likelihood[0], curve.log_likelihood[-1]) < curve.maximum - 3


def test_a_curve_reaches_an_edge():
    curve = thetahat.likelihood("bernoulli", "HHH", curve="p").curve
    assert curve.log_likelihood == pytest.approx(3 * np.log(curve.values), abs=1e-6)
    assert (curve.values[-1], curve.values[0] < 0.35) == (1, True)


def test_a_curve_levels_out_at_a_limit():
    x = np.array([2, 3, 2, 3, 4, 3, 2])
    curve = thetahat.likelihood("negative_binomial", x, curve="size").curve
    size = np.array(curve.values)
    assert curve.log_likelihood == pytest.approx(stats.nbinom.logpmf(x[:, None], size, size / (size + x.mean())).sum(0))
    assert curve.estimate is None
    assert curve.log_likelihood[-1] == pytest.approx(stats.poisson.logpmf(x, x.mean()).sum(), abs=0.01)


def test_a_coefficient_has_a_curve():
    dose, y = np.arange(6.0), np.array([1, 0, 3, 2, 6, 5])
    curve = thetahat.likelihood("poisson", y, covariates={"dose": dose}, curve="log_rate[dose]").curve
    means = y.sum() * special.softmax(np.outer(curve.values, dose), axis=1)
    assert curve.log_likelihood == pytest.approx(stats.poisson.logpmf(y, means).sum(axis=1))


def test_a_distribution_matches_scipy_far_into_its_tail():
    at, peer = [-1, 0, 3, 900], stats.gamma(2.5, scale=2)
    found = thetahat.distribution("gamma", {"shape": 2.5, "scale": 2}, at=at, quantiles=[0.1], between=[200, 210])
    assert [*found.density, *found.survival] == pytest.approx([*peer.pdf(at), *peer.sf(at)], 1e-9, 0)
    assert found.probability_between == pytest.approx(peer.sf(200) - peer.sf(210), 1e-9, 0)
    assert (*found.quantiles, found.second_moment) == pytest.approx((peer.ppf(0.1), peer.moment(2)))
    assert thetahat.distribution("gamma", {"shape": 0.5, "scale": 1}, at=[0]).density == [None]


def test_counts_take_exposure_and_a_half_open_interval():
    found = thetahat.distribution("poisson", {"rate": 2}, exposure=3, at=[2.5], between=[2, 4])
    assert (found.density, found.mean) == ([0], 6)
    assert found.probability_between == pytest.approx(stats.poisson.pmf([3, 4], 6).sum())


@pytest.mark.parametrize(("a", "mean", "variance"), [(1, None, None), (2, 1, None), (4, 1 / 3, 2 / 9)])
def test_moments_that_do_not_exist_are_null(a, mean, variance):
    found = thetahat.distribution(own("a / (1 + x)^(a + 1)", lower=0), {"a": a})
    assert (found.mean, found.variance) == pytest.approx((mean, variance))


def test_the_sum_and_product_rules():
    joint = thetahat.distribution("multivariate_normal", JOINT, at=[[0, 5]])
    assert joint.density == pytest.approx([stats.multivariate_normal([1, 2], [[4, 3], [3, 9]]).pdf([0, 5])])
    marginal = thetahat.distribution("multivariate_normal", JOINT, marginal=[2], at=[5])
    conditional = thetahat.distribution("multivariate_normal", JOINT, given={"2": 5}, at=[[0]])
    assert marginal.cdf == pytest.approx([stats.norm.cdf(1)])
    assert conditional.parameters == pytest.approx({"mean[1]": 2, "covariance[1,1]": 3})
    assert marginal.density[0] * conditional.density[0] == pytest.approx(joint.density[0])


def test_labels_and_shares_have_densities():
    die = {"probabilities[1]": 0.25, "probabilities[x]": 0.75}
    assert thetahat.distribution("categorical", die, at=[1, "x", "y"]).density == pytest.approx([0.25, 0.75, 0])
    at, peer = [[0, 0.4, 0.6], [0.2, 0.3, 0.5]], stats.dirichlet([1, 2, 3])
    found = thetahat.distribution("dirichlet", {"alpha[1]": 1, "alpha[2]": 2, "alpha[3]": 3}, at=[*at, [1, 1, 1]])
    assert [*found.density, *found.variance] == pytest.approx([*map(peer.pdf, at), 0, *peer.var()])


def test_draws_follow_their_seed_and_their_density():
    first, again, other = (
        thetahat.sample(own("a * x^(a - 1)", lower=0, upper=1), {"a": 3}, 500, seed=s) for s in (1, 1, 2)
    )
    assert first.observations.tolist() == again.observations.tolist() != other.observations.tolist()
    assert stats.kstest(first.observations, stats.beta(3, 1).cdf).pvalue > 0.01


def test_consistency_shows_a_known_bias():
    for result in thetahat.consistency("uniform", {"lower": 0, "upper": 1}, [9, 99], 3_000).results:
        n = result.n
        assert result.bias["upper"] == pytest.approx(-1 / (n + 1), 0.06)
        assert result.rmse["upper"] == pytest.approx(np.sqrt(2 / (n + 1) / (n + 2)), 0.06)
        assert result.coverage["upper"] == pytest.approx(0.95, abs=0.015)


def test_consistency_counts_failures_and_orders_components():
    result = thetahat.consistency("normal", {"mean": 0, "sd": 1}, [1], 5).results[0]
    assert (result.failed, result.bias["sd"], result.coverage["sd"]) == (5, None, None)
    assert thetahat.consistency(MIXTURE, MIXED, [200], 5, interval_method="wald").results[0].rmse["mean[1]"] < 0.5


@pytest.mark.parametrize(
    ("model", "parameters", "options", "words"),
    [
        ("student_t", {"df": None, "location": 0, "scale": 1}, {}, "`limit`"),
        ("normal", {"mean": 0}, {}, "'sd' too"),
        (MIXTURE, MIXED | {"weight[2]": 0.5}, {}, "add up to 1"),
        (own("x^a", lower=0, upper=1), {"a": 1}, {}, "integrates to 0.5"),
        ("binomial", {"p": 0.5}, {}, "needs `trials`"),
        ("categorical", {"probabilities[a]": 0.5}, {}, "add up to 0.5"),
        ("multivariate_normal", JOINT | {"covariance[1,2]": 7}, {}, "positive definite"),
        ("multivariate_normal", JOINT, {"marginal": [3]}, "from 1 to 2"),
        ("multivariate_normal", JOINT, {"marginal": [1], "given": {"1": 0}}, "none twice"),
        ("multivariate_normal", JOINT, {"quantiles": [0.5]}, "no `quantiles`"),
    ],
)
def test_bad_parameters_are_named(model, parameters, options, words):
    with pytest.raises(thetahat.InvalidRequest, match=words):
        thetahat.distribution(model, parameters, **options)


def test_simulations_keep_to_the_budget():
    with Budget(limits={"rows": 1_000, "simulated_rows": 10_000}).applied():
        with pytest.raises(thetahat.TooLarge):
            thetahat.sample("multivariate_normal", JOINT, 600)
        with pytest.raises(thetahat.TooLarge):
            thetahat.consistency("poisson", {"rate": 1}, [100], 101)
        assert not thetahat.consistency("poisson", {"rate": 1}, [100], 100).results[0].failed


def test_over_http(client):
    for model, parameters in (("multivariate_normal", JOINT), ("categorical", {"probabilities[<b>]": 1})):
        draws = client.post("/v1/sample", json={"model": model, "parameters": parameters, "n": 9}).json()
        assert client.post("/v1/fit", json={"model": model, **draws}).json()["n"] == 9
    form = {"model": "exponential", "parameters": '{"rate": 1}'}
    assert client.post("/v1/likelihood", data=form, files={"file": b"t\n1\n2\n"}).json()["log_likelihood"] == -3
