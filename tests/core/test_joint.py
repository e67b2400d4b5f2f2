"""Models of labels, vectors and sequences of tosses."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import thetahat
from thetahat.core.budget import Budget

DROP = stats.chi2.ppf(0.95, 1) / 2
VOTES = ["Blue"] * 9 + ["Red"] * 6 + ["Green"] * 5
RUNS = ["HTH", "HTH", "HHT", "TTH"]
ROWS = np.random.default_rng(1).multivariate_normal([1, 2, 3], [[4, 3, 0], [3, 9, 1], [0, 1, 1]], 25)
SHARES = np.random.default_rng(2).dirichlet([2, 5, 0.7], 30)
CASES = [
    ("categorical", VOTES, {}),
    ("multivariate_normal", ROWS.tolist(), {}),
    ("dirichlet", SHARES.tolist(), {}),
    ("bernoulli", RUNS * 3, {"assumption": "independent"}),
    ("bernoulli", RUNS * 3, {"assumption": "general"}),
]
each_case = pytest.mark.parametrize(("model", "x", "options"), CASES, ids=[str([c[0], *c[2].values()]) for c in CASES])


def ends(interval):
    return interval.lower, interval.upper


def best(function, start):
    return -optimize.minimize(lambda v: -function(v), start, method="Nelder-Mead", tol=1e-9).fun


def test_each_proportion_gets_wilson():
    fit = thetahat.fit("categorical", VOTES)
    assert fit.estimate == {"probabilities[Blue]": 0.45, "probabilities[Red]": 0.3, "probabilities[Green]": 0.25}
    assert ends(fit.intervals["probabilities[Red]"]) == pytest.approx(
        stats.binomtest(6, 20).proportion_ci(0.95, "wilson")
    )
    assert (fit.parameter_count.free, fit.parameter_count.by_assumption.general.count) == (2, 3**20 - 1)


@pytest.mark.parametrize(("assumption", "free"), [("independent", 3), ("general", 7)])
def test_one_sequence_overfits_but_its_intervals_have_width(assumption, free):
    fit = thetahat.fit("bernoulli", "HTH", assumption=assumption)
    assert (fit.n, fit.log_likelihood, fit.status, fit.parameter_count.free) == (3, 0, "boundary", free)
    assert [warning.code for warning in fit.warnings] == ["overfit"]
    assert all(interval.upper - interval.lower > 0.7 for interval in fit.intervals.values())


def test_long_sequences_are_counted_and_not_allocated():
    fit = thetahat.fit("bernoulli", ["HT" * 5_000, "HH" * 5_000], assumption="general")
    assert fit.estimate == {f"p[{'10' * 5_000}]": 0.5, f"p[{'11' * 5_000}]": 0.5}
    assert (fit.parameter_count.free, fit.aic, fit.bic) == (None, None, None)
    assert thetahat.fit("bernoulli", "HT" * 5_000, assumption="independent").covariance is None


def test_a_dropped_toss_leaves_the_others_their_positions():
    fit = thetahat.fit("bernoulli", [1, None, 0], assumption="independent", missing="drop")
    assert (fit.estimate, fit.dropped) == ({"p[1]": 1, "p[3]": 0}, 1)


def test_normal_means_and_variances_are_exact():
    fit, x = thetahat.fit("multivariate_normal", ROWS), ROWS[:, 1]
    assert ends(fit.intervals["mean[2]"]) == pytest.approx(stats.ttest_1samp(x, 0).confidence_interval())
    assert ends(fit.intervals["covariance[2,2]"]) == pytest.approx(25 * x.var() / stats.chi2.ppf([0.975, 0.025], 24))
    normal = stats.multivariate_normal(ROWS.mean(axis=0), np.cov(ROWS.T, bias=True))
    assert fit.log_likelihood == pytest.approx(normal.logpdf(ROWS).sum())


def test_a_covariance_is_profiled():
    x = ROWS[:, :2]
    fit = thetahat.fit("multivariate_normal", x, interval_method="profile")
    for end in ends(fit.intervals["covariance[1,2]"]):

        def height(v, end=end):
            matrix = [[np.exp(v[0]), end], [end, end**2 / np.exp(v[0]) + np.exp(v[1])]]
            return stats.multivariate_normal(x.mean(axis=0), matrix).logpdf(x).sum()

        assert fit.log_likelihood - best(height, [1, 1]) == pytest.approx(DROP, abs=1e-4)


def test_a_correlation_has_its_closed_form_profile():
    formula = "covariance[1,2] / sqrt(covariance[1,1] * covariance[2,2])"
    found = thetahat.fit("multivariate_normal", ROWS, derived={"r": formula}, interval_method="profile").derived["r"]
    r = np.corrcoef(ROWS.T)[0, 1]
    assert (found.value, found.standard_error) == pytest.approx((r, (1 - r * r) / 5))
    assert ends(found) == pytest.approx(
        np.tanh(np.arctanh(r) + np.array([-1, 1]) * np.arccosh(np.exp(DROP / 25))), 1e-4
    )


def test_a_lead_in_a_poll_is_profiled():
    lead = thetahat.fit("categorical", VOTES, derived={"d": "probabilities[Blue] - probabilities[Red]"}).derived["d"]
    assert lead.standard_error == pytest.approx(np.sqrt((0.75 - 0.15**2) / 20))
    top = special.xlogy([9, 6, 5], [0.45, 0.3, 0.25]).sum()
    for d in ends(lead):
        height = best(
            lambda v, d=d: np.log(np.maximum([v[0] + d, v[0], 1 - 2 * v[0] - d], 1e-99)) @ [9, 6, 5], [0.4 - d / 2]
        )
        assert top - height == pytest.approx(DROP, abs=1e-4)


def test_a_profile_starts_from_an_edge():
    fit = thetahat.fit(
        "bernoulli", ["HT"] * 3, assumption="independent", interval_method="profile", derived={"d": "p[1] - p[2]"}
    )
    assert ends(fit.intervals["p[1]"]) == pytest.approx((np.exp(-DROP / 3), 1), 1e-4)
    assert ends(fit.derived["d"]) == pytest.approx((2 * np.exp(-DROP / 6) - 1, 1), 1e-4)


@pytest.mark.parametrize("scale", [0.02, 1, 1e4, 1e9])
def test_a_dirichlet_of_two_shares_is_a_beta(scale):
    x = np.random.default_rng(3).beta(2 * scale, 1 + 3 * scale, 40)
    ours, beta = thetahat.fit("dirichlet", np.column_stack([x, 1 - x])), thetahat.fit("beta", x)
    assert list(ours.estimate.values()) == pytest.approx(list(beta.estimate.values()), 1e-5)
    assert ours.log_likelihood == pytest.approx(beta.log_likelihood, abs=1e-6)


def test_a_dirichlet_solves_its_equations():
    fit = thetahat.fit("dirichlet", SHARES)
    alpha = np.array(list(fit.estimate.values()))
    assert special.psi(alpha) - special.psi(alpha.sum()) == pytest.approx(np.log(SHARES).mean(axis=0), 1e-9)
    assert fit.log_likelihood == pytest.approx(stats.dirichlet(alpha).logpdf(SHARES.T).sum())


def test_units_and_timestamps_do_not_matter():
    plain = thetahat.fit("multivariate_normal", ROWS)
    moved = thetahat.fit("multivariate_normal", ROWS * [1e-9, 1, 1e9] + [0, 1.7e9, 0])
    assert moved.log_likelihood == pytest.approx(plain.log_likelihood, abs=1e-4)
    assert np.array(ends(moved.intervals["covariance[1,2]"])) * 1e9 == pytest.approx(
        ends(plain.intervals["covariance[1,2]"]), 1e-5
    )


@each_case
def test_weights_are_repeats_and_groups_are_single_fits(model, x, options):
    times = np.arange(len(x)) % 3
    weighted = thetahat.fit(model, x, weights=times, **options)
    repeated = [row for row, count in zip(x, times, strict=True) for _ in range(count)]
    fits = thetahat.fit_groups(model, repeated + x, ["a"] * len(repeated) + ["b"] * len(x), **options)
    for group, single in enumerate([weighted, thetahat.fit(model, x, **options)]):
        assert (fits.n[group], fits.bic[group]) == pytest.approx((single.n, single.bic))
        for name, value in single.estimate.items():
            found = fits.estimate[name][group], *(end[group] for end in ends(fits.intervals[name]))
            assert found == pytest.approx((value, *ends(single.intervals[name])), 1e-5)


def influences(model, x, estimate):
    """How each row moves each estimate. The bootstrap sees their spread, whatever the model says it should be."""
    if model == "dirichlet":
        alpha, logs = np.array(list(estimate.values())), np.log(x)
        information = np.diag(special.polygamma(1, alpha)) - special.polygamma(1, alpha.sum())
        return np.linalg.solve(information, (logs - logs.mean(axis=0)).T)
    centred = (x - np.mean(x, axis=0)).T
    return np.array([*centred, *(centred[i] * centred[j] for i, j in zip(*np.triu_indices(3), strict=True))])


@each_case
@pytest.mark.parametrize("method", ["auto", "wald", "profile", "bootstrap"])
def test_every_method_agrees_in_a_large_sample(model, x, options, method):
    options = options | {"weights": [400] * len(x), "bound": "lower", "confidence": 0.9}
    fit = thetahat.fit(model, x, interval_method=method, **options)
    errors = fit.standard_errors
    if method == "bootstrap" and model in ("multivariate_normal", "dirichlet"):
        errors = dict(zip(errors, influences(model, x, fit.estimate).std(axis=1) / np.sqrt(fit.n), strict=True))
    for name, interval in fit.intervals.items():
        assert (fit.estimate[name] - interval.lower) / errors[name] == pytest.approx(1.2816, abs=0.2)
        assert interval.upper is None
        assert method in ("auto", interval.method)


@each_case
def test_derivatives_match_differences_and_the_covariance(model, x, options):
    fit = thetahat.fit(model, x, **options)
    names, last = fit.covariance.parameters, list(fit.estimate)[-1]
    assert np.array(fit.covariance.matrix) @ fit.solver.hessian == pytest.approx(-np.eye(len(names)), abs=1e-7)

    def at(values):
        rest = {} if last in names else {last: 1 - values.sum()}
        return thetahat.likelihood(model, x, parameters=dict(zip(names, values, strict=True)) | rest, **options)

    values = np.array([fit.estimate[name] for name in names])
    assert at(values).log_likelihood == pytest.approx(fit.log_likelihood)
    here = at(values := values * 0.9)
    for i, step in enumerate(1e-6 * np.eye(len(names))):
        up, down = at(values + step), at(values - step)
        assert here.gradient[i] == pytest.approx((up.log_likelihood - down.log_likelihood) / 2e-6, 1e-5, 1e-6)
        assert here.hessian[i] == pytest.approx(np.subtract(up.gradient, down.gradient) / 2e-6, 1e-5, 1e-6)


@each_case
def test_the_curve_crosses_the_profile_interval(model, x, options):
    fit = thetahat.fit(model, x, interval_method="profile", **options)
    curve = thetahat.likelihood(model, x, curve=(name := list(fit.estimate)[-1]), **options).curve
    crossings = np.interp(ends(fit.intervals[name]), curve.values, curve.log_likelihood)
    assert crossings == pytest.approx(fit.log_likelihood - DROP, abs=0.03)


@pytest.mark.parametrize(("model", "x"), [case[:2] for case in CASES[:3]], ids=[case[0] for case in CASES[:3]])
def test_intervals_cover_at_twenty_rows(model, x):
    result = thetahat.consistency(model, thetahat.fit(model, x).estimate, [20], 1_000).results[0]
    assert min(result.coverage.values()) > 0.92
    assert not result.failed


@pytest.mark.parametrize(
    ("model", "x", "options", "code", "words"),
    [
        ("multivariate_normal", np.column_stack([ROWS, ROWS[:, 0] / 3 + 1.7e9]), {}, "no_mle", "Columns 1, 4 are"),
        ("multivariate_normal", ROWS * [1, 0, 1] + 0.1, {}, "no_mle", "Column 2 is constant"),
        ("multivariate_normal", ROWS[:3], {}, "no_mle", "at least 4 rows"),
        ("multivariate_normal", ROWS * 1e200, {}, "invalid_request", "Rescale"),
        ("multivariate_normal", np.ones((2, 50_000)), {}, "too_large", "50,000"),
        ("multivariate_normal", ROWS, {"quantiles": [0.5]}, "invalid_request", "no `quantiles`"),
        ("dirichlet", [[0.1, 0.2, 0.7]] * 7, {}, "no_mle", "same"),
        ("dirichlet", [[0.5, 0.5], [0, 1]], {}, "outside_support", "observations/1"),
        ("dirichlet", [[50, 50], [20, 80]], {}, "outside_support", "adds up to 100"),
        ("categorical", VOTES, {"right_censored": [True] * 20}, "invalid_request", "no `right_censored`"),
        ("categorical", VOTES, {"covariates": {"a": list(range(20))}}, "invalid_request", "no `covariates`"),
        ("bernoulli", [[0, 1], [1, 2]], {"assumption": "general"}, "outside_support", "observations/1"),
        ("poisson", [1, 2], {"assumption": "general"}, "invalid_request", "bernoulli alone"),
    ],
)
def test_refusals_name_their_cause(model, x, options, code, words):
    with pytest.raises(thetahat.ThetahatError, match=words) as caught:
        thetahat.fit(model, x, **options)
    assert caught.value.code == code


def test_a_bad_group_spoils_no_other():
    x = [*SHARES.tolist(), [0, 0.5, 0.5], [0.2, 0.3, 0.5]]
    fits = thetahat.fit_groups("dirichlet", x, ["good"] * 30 + ["zero", "single"])
    assert fits.groups == ["good"]
    assert {label: error.code for label, error in fits.errors.items()} == {
        "zero": "outside_support",
        "single": "no_mle",
    }
    assert thetahat.fit_groups("dirichlet", x[-2:], [1, 2]).groups == []


def test_labels_times_groups_is_limited():
    with Budget(limits={"cells": 10**6}).applied(), pytest.raises(thetahat.TooLarge):
        thetahat.fit_groups("categorical", np.arange(50_000), np.arange(50_000))
