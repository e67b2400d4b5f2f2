"""Intervals of every method, against algebra and against SciPy's optimisers and root finders. Data are simulated."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import optimize, special, stats

import thetahat
from benchmarks.sweep_problems import FAMILIES, problem

Z = stats.norm.ppf(0.975)
DROP = Z**2 / 2


def drawn(law, n, seed=1):
    return law.rvs(n, random_state=np.random.default_rng(seed)).astype(float)


LIVES = drawn(stats.weibull_min(1.7, scale=300), 25)
FLOODS = drawn(stats.genextreme(-0.2, 30, 8), 40)
HEIGHTS = drawn(stats.norm(170, 8), 12)
RUNNING = LIVES > 350
CENSORED = np.minimum(LIVES, 350)


def ends(interval):
    return interval.lower, interval.upper


def highest(function, start):
    return -optimize.minimize(lambda v: -function(*v), start, method="Nelder-Mead", options={"xatol": 1e-5}).fun


def highest_within(function, low, high):
    return -optimize.minimize_scalar(lambda v: -function(v), bounds=(low, high), options={"xatol": 1e-9}).fun


def crossings(profile, fit, *brackets, drop=DROP):
    """Where `profile` is `drop` below the top, between each two neighbours of `brackets`."""
    pairs = pairwise(brackets)
    return tuple(optimize.brentq(lambda v: profile(v) - fit.log_likelihood + drop, *pair, rtol=1e-9) for pair in pairs)


def weibull_height(shape, scale, x=CENSORED, running=RUNNING, entry=0.0):
    events = x[~running] / scale
    return np.sum(np.log(shape / scale * events ** (shape - 1))) - np.sum(
        (x / scale) ** shape - (entry / scale) ** shape
    )


# Wald


def test_wald_is_symmetric_on_the_log_scale_with_the_observed_information():
    fit = thetahat.fit("weibull", CENSORED, right_censored=RUNNING, interval_method="wald", quantiles=[0.1])
    shape, scale = fit.estimate.values()
    z, events = shape * np.log(CENSORED / scale), np.sum(~RUNNING)
    mixed = -shape * np.exp(z) @ z
    covariance = np.linalg.inv([[events + np.exp(z) @ z**2, mixed], [mixed, events * shape**2]])
    w = np.log(-np.log(0.9)) / shape
    for found, value, slopes in [
        (fit.intervals["shape"], shape, [1, 0]),
        (fit.intervals["scale"], scale, [0, 1]),
        (fit.quantiles[0], scale * np.exp(w), [-w, 1]),
    ]:
        spread = np.sqrt(slopes @ covariance @ slopes)
        assert ends(found) == pytest.approx(value * np.exp(np.array([-Z, Z]) * spread), 1e-6)
        assert found.method == "wald"


def test_wald_for_a_probability_is_symmetric_in_its_log_odds():
    fit = thetahat.fit("exponential", LIVES, interval_method="wald", probabilities_at=[100])
    hazard = 100 / LIVES.mean()
    spread = hazard / -np.expm1(-hazard) / np.sqrt(25)
    assert ends(fit.probabilities_at[0]) == pytest.approx(
        special.expit(np.log(np.expm1(hazard)) + np.array([-Z, Z]) * spread)
    )


def test_wald_gives_way_where_there_is_no_standard_error():
    interval = thetahat.fit("bernoulli", "HHH", interval_method="wald").intervals["p"]
    assert (*ends(interval), interval.method) == (pytest.approx(np.exp(-DROP / 3)), 1, "profile")


# Profile


@pytest.mark.parametrize(("confidence", "entry"), [(0.2, 0.0), (0.95, 0.0), (0.99999, 0.0), (0.95, 20.0)])
def test_profiles_of_censored_and_truncated_lives(confidence, entry):
    x, running = CENSORED[entry < CENSORED], RUNNING[entry < CENSORED]
    asked = {"quantiles": [0.1], "probabilities_at": [200], "derived": {"mean": "scale * exp(lgamma(1 + 1 / shape))"}}
    options = {"right_censored": running, "truncated_below": entry, "confidence": confidence}
    fit = thetahat.fit("weibull", x, interval_method="profile", **options, **asked)
    (life,), (share,), mean = fit.quantiles, fit.probabilities_at, fit.derived["mean"]

    def height(shape, scale):
        return weibull_height(shape, scale, x, running, entry)

    def over_shapes(scale_of):
        return lambda value: highest_within(lambda shape: height(shape, scale_of(value, shape)), 0.1, 8)

    for found, profile, *brackets in [
        (
            fit.intervals["shape"],
            lambda k: highest_within(lambda s: height(k, np.exp(s)), -30, 9),
            0.1,
            fit.estimate["shape"],
            9,
        ),
        (fit.intervals["scale"], over_shapes(lambda s, _: s), 50, fit.estimate["scale"], 9e3),
        (life, over_shapes(lambda q, k: q / (-np.log(0.9)) ** (1 / k)), 1e-3, life.value, 400),
        (share, over_shapes(lambda p, k: 200 / (-np.log1p(-p)) ** (1 / k)), 0.01, share.probability, 0.95),
        (mean, over_shapes(lambda m, k: m / special.gamma(1 + 1 / k)), 50, mean.value, 9e4),
    ]:
        assert ends(found) == pytest.approx(crossings(profile, fit, *brackets, drop=stats.chi2.ppf(confidence, 1) / 2))


def test_a_return_level_reaches_far_further_up_than_down():
    fit = thetahat.fit("gev", FLOODS, interval_method="profile", quantiles=[0.99])
    (level,) = fit.quantiles

    def height(level, location, shape):
        scale = (level - location) * shape / ((-np.log(0.99)) ** -shape - 1)
        t = 1 + shape * (FLOODS - location) / scale
        return np.sum(-np.log(scale * t ** (1 + 1 / shape)) - t ** (-1 / shape)) if t.min() > 0 else -1e9

    for end in ends(level):
        top = highest(lambda *others, end=end: height(end, *others), [30, 0.1])
        assert fit.log_likelihood - top == pytest.approx(DROP, abs=1e-4)
    assert level.upper - level.value > 2 * (level.value - level.lower) > 0


def test_a_threshold_is_followed_up_to_the_least_observation():
    x = drawn(stats.weibull_min(2.5, 100, 30), 100)
    fit = thetahat.fit("weibull3", x, interval_method="profile")

    def profile(location):
        def at_best_scale(shape):
            return weibull_height(shape, np.mean((x - location) ** shape) ** (1 / shape), x - location, x < 0)

        return highest_within(at_best_scale, 1, 40)

    expected = crossings(profile, fit, 0, fit.estimate["location"], x.min() - 1e-3)
    assert ends(fit.intervals["location"]) == pytest.approx(expected)


@pytest.mark.parametrize("n", [40, 200_000])
def test_a_parameter_that_runs_off_has_one_open_end(n):
    values, times = np.unique(drawn(stats.binom(100, 0.03), n, seed=4), return_counts=True)
    fit = thetahat.fit("negative_binomial", values, weights=times, interval_method="profile")
    mean = fit.estimate["mean"]
    expected = crossings(lambda size: times @ stats.nbinom.logpmf(values, size, size / (size + mean)), fit, 0.1, 1e6)
    assert fit.estimate["size"] is None
    assert ends(fit.intervals["size"]) == (pytest.approx(*expected, 1e-4), None)


def test_an_end_is_open_where_a_limit_fits_nearly_as_well():
    x = drawn(stats.t(6), 40, seed=2)
    fit = thetahat.fit("student_t", x, interval_method="profile")
    assert 0 < fit.log_likelihood - stats.norm.logpdf(x, x.mean(), x.std()).sum() < DROP
    lower, upper = ends(fit.intervals["df"])
    top = highest(lambda location, scale: stats.t.logpdf(x, lower, location, scale).sum(), [0, 1])
    assert (fit.log_likelihood - top, upper) == (pytest.approx(DROP, abs=1e-4), None)


def test_an_end_is_open_where_truncation_hides_the_bulk():
    x = np.array([10.2, 10.5, 10.9, 11.6, 12.0, 13.1])
    fit = thetahat.fit("normal", x, truncated_below=10)
    # A normal whose mean and sd run off together leaves an exponential tail.
    assert fit.log_likelihood - stats.expon.logpdf(x, 10, x.mean() - 10).sum() < 1
    assert (fit.intervals["mean"].lower, fit.intervals["sd"].upper) == (None, None)


def test_a_parameter_on_its_edge_has_that_edge_for_an_end():
    x = np.array([0, 1, 1, 2, 2, 2, 3, 3, 4, 1, 2, 3])
    fit = thetahat.fit("zero_inflated_poisson", x, interval_method="profile")

    def height(rate, extra):
        return np.sum(np.log(extra * (x == 0) + (1 - extra) * stats.poisson.pmf(x, rate)))

    expected = crossings(lambda extra: highest_within(lambda rate: height(rate, extra), 1, 5), fit, 0, 0.9)
    assert ends(fit.intervals["zero_probability"]) == pytest.approx((0, *expected), 1e-5)
    expected = crossings(lambda rate: highest_within(lambda extra: height(rate, extra), 0, 1), fit, 0.5, 2, 9)
    assert ends(fit.intervals["rate"]) == pytest.approx(expected, 1e-5)


def test_a_profile_takes_in_the_ridge_of_each_cluster():
    x = np.array([-1.18, -0.93, -0.08, 1.11, 1.71])

    def profile(scale):
        return max(highest_within(lambda at: stats.cauchy.logpdf(x, at, scale).sum(), v - 0.4, v + 0.4) for v in x)

    for sign in (1, -1):
        fit = thetahat.fit("cauchy", sign * x, interval_method="profile")
        assert fit.intervals["scale"].lower == pytest.approx(*crossings(profile, fit, 0.1, fit.estimate["scale"]), 1e-4)


@pytest.mark.parametrize("seed", [19, 56, 81, 93, 94, 148])
def test_a_profile_takes_in_a_limit_on_either_side(seed):
    """As its shape runs off, a skew normal becomes a half normal that starts at either extreme of the data."""
    x = drawn(stats.skewnorm(-3), 15, seed)
    fit = thetahat.fit("skew_normal", x, interval_method="profile")

    def half_normal(scale):
        return max(stats.halfnorm.logpdf(away, scale=scale).sum() for away in (x.max() - x, x - x.min()))

    likeliest = min(np.sqrt(np.mean((x - end) ** 2)) for end in (x.min(), x.max()))
    assert fit.status == "maximum"
    assert fit.intervals["shape"].lower is None
    assert fit.intervals["scale"].upper == pytest.approx(*crossings(half_normal, fit, likeliest, 10), 1e-3)


def test_a_profile_ends_where_the_standard_error_is_far_too_large():
    """These rows are all but symmetric, so the top is all but flat."""
    x = np.array([-311, -216, 222, 333, 592, 597, 824, 918, 994, 1153, 1178, 1236, 1306, 1665, 2182]) / 1000
    fit = thetahat.fit("skew_normal", x, interval_method="profile")

    def profile(location):
        return highest(lambda shape, scale: stats.skewnorm.logpdf(x, shape, location, scale).sum(), [3, 1.3])

    assert fit.standard_errors["location"] > 10
    assert fit.intervals["location"].lower == pytest.approx(*crossings(profile, fit, -1, -0.4), 1e-3)


def three_clusters(apart):
    """Two components can pair the middle cluster with either neighbour, about equally well."""
    cluster = stats.norm.ppf(np.linspace(0.02, 0.98, 30))
    return np.concatenate([cluster, cluster + 6, cluster + 6 + apart])


def two_normals(x, weight, mean, sd, other_mean, other_sd):
    return np.log(weight * stats.norm.pdf(x, mean, sd) + (1 - weight) * stats.norm.pdf(x, other_mean, other_sd)).sum()


def test_a_mixture_has_intervals_and_a_curve_that_take_in_its_second_maximum():
    x, model = three_clusters(6.05), {"mixture": "normal", "components": 2}
    fit = thetahat.fit(model, x, interval_method="profile")

    def second(weight):
        return highest(lambda *others: two_normals(x, weight, *others), [0, 1, 9, 3])

    assert fit.estimate["weight[1]"] > 0.6
    assert fit.intervals["weight[1]"].lower == pytest.approx(*crossings(second, fit, 0.1, 0.3), 1e-3)
    curve = thetahat.likelihood(model, x, curve="weight[1]").curve
    nearest = np.argmin(abs(np.array(curve.values) - 0.3))
    assert curve.log_likelihood[nearest] == pytest.approx(second(curve.values[nearest]), abs=1e-3)


def test_each_group_has_its_own_second_maximum():
    samples, model = [three_clusters(apart) for apart in (5.95, 9, 6.05)], {"mixture": "normal", "components": 2}
    batch = thetahat.fit_groups(model, np.concatenate(samples), groups=np.repeat(list("abc"), 90))
    alone = [thetahat.fit(model, x).intervals["weight[1]"] for x in samples]
    assert list(batch.intervals["weight[1]"].lower) == pytest.approx([interval.lower for interval in alone], 1e-4)
    assert list(batch.intervals["weight[1]"].upper) == pytest.approx([interval.upper for interval in alone], 1e-4)
    assert [interval.lower < 1 / 3 and interval.upper > 2 / 3 for interval in alone] == [True, False, True]


def test_a_profile_crosses_kinks():
    fit = thetahat.fit("laplace", HEIGHTS[:11], interval_method="profile")
    expected = crossings(
        lambda at: -11 * (1 + np.log(2 * np.mean(abs(HEIGHTS[:11] - at)))), fit, 100, fit.estimate["location"], 250
    )
    assert ends(fit.intervals["location"]) == pytest.approx(expected, 1e-5)


def test_a_profile_follows_another_parameter_across_kinks():
    x, limit = drawn(stats.laplace(50, 8), 65), drawn(stats.laplace(50, 8), 65, seed=2)
    x, running = np.minimum(x, limit), x > limit
    fit = thetahat.fit("laplace", x, right_censored=running, interval_method="profile")

    def height(*values):
        return stats.laplace.logpdf(x[~running], *values).sum() + stats.laplace.logsf(x[running], *values).sum()

    for scale in ends(fit.intervals["scale"]):
        top = highest_within(lambda location, scale=scale: height(location, scale), 30, 70)
        assert fit.log_likelihood - top == pytest.approx(DROP, abs=1e-3)


def test_a_quantile_of_the_uniform_moves_with_both_ends():
    fit = thetahat.fit("uniform", HEIGHTS, quantiles=[0.1, 0.99])
    # Twice the drop is chi-square with two degrees of freedom: (range / widest range)^n = 0.05.
    extra = np.ptp(HEIGHTS) * (0.05 ** (-1 / 12) - 1)
    for found in fit.quantiles:
        expected = found.value - (1 - found.probability) * extra, found.value + found.probability * extra
        assert ends(found) == pytest.approx(expected, abs=1e-4 * extra)


def test_an_interval_for_a_direction_passes_through_pi():
    x = drawn(stats.vonmises(4), 15)
    x -= stats.circmean(x, np.pi, -np.pi)
    plain, turned = (thetahat.fit("von_mises", x + turn).intervals["mean"] for turn in (0, 3.1))
    assert ends(turned) == pytest.approx((plain.lower + 3.1, plain.upper + 3.1 - 2 * np.pi))


# Pivots


@pytest.mark.parametrize("model", ["normal", "lognormal"])
def test_normal_pivots_are_t_chi_square_and_noncentral_t(model):
    out = np.exp if model == "lognormal" else np.asarray
    x = HEIGHTS / 100
    fit = thetahat.fit(model, out(x), quantiles=[0.9], confidence=0.9)
    centre, spread = fit.intervals.values()
    assert ends(centre) == pytest.approx(stats.ttest_1samp(x, 0).confidence_interval(0.9))
    assert ends(spread) == pytest.approx(np.sqrt(12 * x.var() / stats.chi2.ppf([0.95, 0.05], 11)))
    factors = stats.nct.ppf([0.05, 0.95], 11, stats.norm.ppf(0.9) * np.sqrt(12))
    assert ends(fit.quantiles[0]) == pytest.approx(out(x.mean() + factors * stats.sem(x)))
    assert {centre.method, spread.method, fit.quantiles[0].method} == {"exact"}


def test_a_known_parameter_changes_the_pivot():
    assert ends(thetahat.fit("normal", HEIGHTS, fixed={"sd": 8}).intervals["mean"]) == pytest.approx(
        stats.norm.interval(0.95, HEIGHTS.mean(), 8 / np.sqrt(12))
    )
    assert ends(thetahat.fit("normal", HEIGHTS, fixed={"mean": 170}).intervals["sd"]) == pytest.approx(
        np.sqrt(np.sum((HEIGHTS - 170) ** 2) / stats.chi2.ppf([0.975, 0.025], 12))
    )


def test_the_pivot_of_a_lone_parameter_carries_over():
    fit = thetahat.fit("exponential", LIVES, quantiles=[0.5], probabilities_at=[100, -1])
    rates = np.array(stats.chi2.interval(0.95, 50)) / (2 * LIVES.sum())
    assert ends(fit.intervals["rate"]) == pytest.approx(rates)
    assert ends(fit.quantiles[0]) == pytest.approx(np.log(2) / rates[::-1])
    assert ends(fit.probabilities_at[0]) == pytest.approx(-np.expm1(-100 * rates))
    assert ends(fit.probabilities_at[1]) == (0, 0)


def test_an_end_of_the_support_puts_all_the_risk_on_its_outer_side():
    interval = thetahat.fit("uniform", LIVES, fixed={"lower": 0}).intervals["upper"]
    assert ends(interval) == pytest.approx((LIVES.max(), LIVES.max() / 0.05 ** (1 / 25)))


@pytest.mark.parametrize("heads", [0, 1, 7, 20])
@pytest.mark.parametrize(("bound", "alternative"), [("both", "two-sided"), ("lower", "greater"), ("upper", "less")])
def test_a_proportion_gets_wilson(heads, bound, alternative):
    lower, upper = stats.binomtest(heads, 20, alternative=alternative).proportion_ci(0.9, "wilson")
    expected = None if bound == "upper" else lower, None if bound == "lower" else upper
    options = {"confidence": 0.9, "bound": bound}
    for fit in (
        thetahat.fit("bernoulli", "H" * heads + "T" * (20 - heads), **options),
        thetahat.fit("binomial", [heads], trials=20, **options),
    ):
        assert ends(fit.intervals["p"]) == pytest.approx(expected)
        assert fit.intervals["p"].method == "wilson"


@pytest.mark.parametrize("model", ["normal", "exponential", "uniform", "pareto", "weibull", "binomial"])
@pytest.mark.parametrize(
    ("field", "absent", "present"), [("right_censored", False, True), ("truncated_below", None, 1.5)]
)
def test_a_complete_group_keeps_its_method_beside_an_incomplete_one(model, field, absent, present):
    x = np.ceil(FLOODS)
    options = {"quantiles": [0.3]} | ({"trials": 500} if model == "binomial" else {})
    column = {field: [present] + [absent] * 79}
    fits = thetahat.fit_groups(model, [*x, *x], ["a"] * 40 + ["b"] * 40, **column, **options)
    alone = thetahat.fit(model, x, **options)
    for found, expected in zip(
        (*fits.intervals.values(), *fits.quantiles), (*alone.intervals.values(), *alone.quantiles), strict=True
    ):
        assert (found.lower[1], found.upper[1], found.method[1]) == pytest.approx((*ends(expected), expected.method))


# Auto, and one-sided bounds


@pytest.mark.parametrize("n", [12, 400])
def test_auto_gives_the_t_intervals_of_a_linear_regression(n):
    dose = np.linspace(1, 9, n)
    y = 2 * dose + drawn(stats.norm(), n)
    fit = thetahat.fit("normal", y, covariates={"dose": dose}, predict_at=[{"dose": 12}])
    line, shifted = stats.linregress(dose, y), stats.linregress(dose - 12, y)
    assert ends(fit.intervals["mean[dose]"]) == pytest.approx(stats.t.interval(0.95, n - 2, line.slope, line.stderr))
    assert ends(fit.predictions[0].parameters["mean"]) == pytest.approx(
        stats.t.interval(0.95, n - 2, shifted.intercept, shifted.intercept_stderr)
    )


@pytest.mark.parametrize(
    ("n", "options", "methods"),
    [
        (20, {}, "profile profile profile"),
        (100, {}, "wald wald profile"),
        (100, {"bound": "lower"}, "profile profile profile"),
        (100, {"truncated_below": 1e-3}, "profile profile profile"),
        (2_000, {}, "wald wald wald"),
    ],
)
def test_auto_profiles_only_where_wald_falls_short(n, options, methods):
    fit = thetahat.fit("weibull", drawn(stats.weibull_min(2), n), quantiles=[0.1], **options)
    assert [found.method for found in (*fit.intervals.values(), *fit.quantiles)] == methods.split()


def test_auto_profiles_what_leans_on_a_vague_shape():
    fit = thetahat.fit("lomax", drawn(stats.lomax(20), 3_000))
    assert fit.standard_errors["shape"] > 0.3 * fit.estimate["shape"]
    assert fit.intervals["scale"].method == "profile"


@pytest.mark.parametrize(
    ("model", "law", "n", "censored"),
    [
        ("weibull", stats.weibull_min(0.6), 100, 0.7),
        ("gev", stats.genextreme(-0.15), 20, 0),
        ("pareto", stats.pareto(2.5), 100, 0),
    ],
)
def test_auto_quantiles_cover(model, law, n, censored):
    x, limit = drawn(law, 1_000 * n), law.isf(censored)
    groups = np.arange(1_000).repeat(n)
    fits = thetahat.fit_groups(model, np.minimum(x, limit), groups, right_censored=x > limit, quantiles=[0.1, 0.99])
    for found in fits.quantiles:
        truth = law.ppf(found.probability)
        assert np.mean((found.lower > truth) | (found.upper < truth)) == pytest.approx(0.05, abs=0.025)


@pytest.mark.parametrize("method", ["auto", "wald", "profile", "bootstrap"])
@pytest.mark.parametrize("model", ["weibull", "lognormal"])
def test_a_one_sided_bound_is_an_end_of_the_interval_with_twice_the_risk(model, method):
    def found(**options):
        fit = thetahat.fit(model, LIVES, interval_method=method, quantiles=[0.1], replicates=200, **options)
        return [ends(each) for each in (*fit.intervals.values(), *fit.quantiles)]

    for both, lower, upper in zip(found(confidence=0.9), found(bound="lower"), found(bound="upper"), strict=True):
        assert (*lower, *upper) == pytest.approx((both[0], None, None, both[1]))


# Bootstrap


def resampled(statistic, *columns):
    options = {"paired": True, "method": "percentile", "rng": np.random.default_rng(0)}
    return stats.bootstrap(columns, statistic, **options).confidence_interval


def test_the_bootstrap_keeps_each_row_with_its_censoring_and_its_entry():
    entry = CENSORED * np.linspace(0, 0.8, 25)
    options = {"right_censored": RUNNING, "truncated_below": entry, "replicates": 10_000}
    fit = thetahat.fit("exponential", CENSORED, interval_method="bootstrap", quantiles=[0.5], **options)
    expected = resampled(lambda failed, time, axis: failed.sum(axis) / time.sum(axis), ~RUNNING, CENSORED - entry)
    assert ends(fit.intervals["rate"]) == pytest.approx(expected, 0.03)
    assert ends(fit.quantiles[0]) == pytest.approx(np.log(2) / np.array(expected[::-1]), 0.03)
    assert (fit.intervals["rate"].method, fit.bootstrap.replicates, fit.bootstrap.failed) == ("bootstrap", 10_000, 0)


def test_the_bootstrap_resamples_a_weight_like_so_many_rows():
    fit = thetahat.fit("bernoulli", [1, 0], weights=[300, 700], interval_method="bootstrap", replicates=10_000)
    assert ends(fit.intervals["p"]) == pytest.approx(stats.binom.ppf([0.025, 0.975], 1_000, 0.3) / 1_000, abs=0.0015)


def test_the_bootstrap_refits_a_model_that_has_no_closed_form():
    def shape(x, axis):
        gap, k = np.log(x.mean(axis)) - np.log(x).mean(axis), 1.0
        for _ in range(30):
            k = 1 / (1 / k + (np.log(k) - special.digamma(k) - gap) / (k - k * k * special.polygamma(1, k)))
        return k

    fit = thetahat.fit("gamma", LIVES, interval_method="bootstrap", replicates=10_000)
    assert ends(fit.intervals["shape"]) == pytest.approx(resampled(shape, LIVES), 0.03)


def test_replicates_without_a_maximum_are_counted():
    fit = thetahat.fit("normal", [1, 2, 4], interval_method="bootstrap", replicates=9_000)
    # One resample in nine draws the same value three times.
    assert fit.bootstrap.failed == pytest.approx(1_000, abs=100)
    assert "bootstrap_failures" in [warning.code for warning in fit.warnings]
    assert ends(fit.intervals["mean"]) == pytest.approx((4 / 3, 10 / 3))


def test_the_seed_decides_the_bootstrap():
    def found(**options):
        return thetahat.fit("weibull", LIVES, interval_method="bootstrap", replicates=100, **options).intervals

    assert found() == found() != found(seed=7) == found(seed=7)


def test_the_bootstrap_gives_way_on_an_edge():
    for model, x, name in [("bernoulli", "HHHH", "p"), ("uniform", LIVES, "upper")]:
        fit = thetahat.fit(model, x, interval_method="bootstrap", replicates=50)
        assert fit.intervals[name] == thetahat.fit(model, x).intervals[name]


def test_a_group_too_small_to_resample_spoils_no_other():
    options = {"interval_method": "bootstrap", "replicates": 100}
    fits = thetahat.fit_groups("exponential", [5, *LIVES], ["one"] + ["many"] * 25, **options)
    alone = thetahat.fit("exponential", LIVES, **options).intervals["rate"]
    assert list(fits.intervals["rate"].method) == ["exact", "bootstrap"]
    assert (fits.intervals["rate"].lower[1], fits.intervals["rate"].upper[1]) == pytest.approx(ends(alone))
    with pytest.raises(thetahat.InvalidRequest, match="weights must count rows"):
        thetahat.fit("exponential", [1, 2], weights=[0.5, 0.5], **options)


# Targets


@pytest.mark.parametrize("method", ["profile", "bootstrap"])
def test_a_function_of_a_parameter_has_that_function_of_its_interval(method):
    derived = {"log": "log(scale)", "rate": "1 / scale"}
    fit = thetahat.fit("weibull", LIVES, interval_method=method, derived=derived, replicates=999)
    scale, error, (lower, upper) = fit.estimate["scale"], fit.standard_errors["scale"], ends(fit.intervals["scale"])
    log, rate = fit.derived.values()
    assert (log.value, log.standard_error, *ends(log)) == pytest.approx(
        (np.log(scale), error / scale, np.log(lower), np.log(upper))
    )
    assert (rate.value, *ends(rate)) == pytest.approx((1 / scale, 1 / upper, 1 / lower))


def test_a_formula_at_its_own_extreme_has_an_interval_on_one_side():
    fit = thetahat.fit("bernoulli", "HTHT", derived={"variance": "p * (1 - p)", "constant": "2"})
    # The likelihood is the square of the variance.
    assert ends(fit.derived["variance"]) == pytest.approx((0.25 * np.exp(-DROP / 2), 0.25), 1e-5)
    assert ends(fit.derived["constant"]) == (2, 2)


def test_a_formula_is_open_towards_its_pole():
    fit = thetahat.fit("normal", [-1, 0.2, 1, 0.4], derived={"inverse": "1 / mean"})
    assert fit.intervals["mean"].lower < 0 < fit.estimate["mean"]
    assert ends(fit.derived["inverse"]) == (pytest.approx(1 / fit.intervals["mean"].upper, 1e-5), None)


def test_a_quantile_and_a_probability_bound_the_same_band():
    lives = thetahat.fit("gamma", LIVES, quantiles=[0.1, 0.5, 0.9]).quantiles
    shares = thetahat.fit("gamma", LIVES, probabilities_at=[life.lower for life in lives]).probabilities_at
    assert [share.upper for share in shares] == pytest.approx([0.1, 0.5, 0.9], 1e-5)


def test_a_quantile_of_counts_has_whole_ends():
    x = drawn(stats.poisson(30), 8)
    fit = thetahat.fit("poisson", x, interval_method="profile", quantiles=[0.1, 0.9])
    rates = crossings(lambda rate: stats.poisson.logpmf(x, rate).sum(), fit, 1, x.mean(), 99)
    for found in fit.quantiles:
        assert (found.value, *ends(found)) == tuple(stats.poisson.ppf(found.probability, [x.mean(), *rates]))


def test_predictions_have_profile_intervals():
    load = np.linspace(1, 3, 25)
    x = LIVES / load**2
    asked = {"predict_at": [{"load": 0.5}, {"load": 2}], "quantiles": [0.1], "interval_method": "profile"}
    fit = thetahat.fit("weibull", x, covariates={"load": load}, **asked)

    def height(life, at, shape, slope):
        scale = life / (-np.log(0.9)) ** (1 / shape) * np.exp(slope * (load - at))
        return np.sum(np.log(shape / x) + shape * np.log(x / scale) - (x / scale) ** shape) if shape > 0 else -1e9

    for prediction, at in zip(fit.predictions, (0.5, 2), strict=True):
        (life,) = prediction.quantiles
        assert life.lower < life.value < life.upper
        for end in ends(life):
            top = highest(lambda *others, end=end, at=at: height(end, at, *others), [1.5, -1])
            assert fit.log_likelihood - top == pytest.approx(DROP, abs=1e-4)


@pytest.mark.parametrize(
    ("tosses", "alpha", "beta", "mode"), [("HHH", 2, 2, 0.8), ("TT", 0.5, 0.5, 0), ("HH", 1, 1, 1)]
)
def test_a_prior_gives_the_beta_posterior(tosses, alpha, beta, mode):
    law, prior = stats.beta(alpha + tosses.count("H"), beta + tosses.count("T")), {"alpha": alpha, "beta": beta}
    found = thetahat.fit("bernoulli", tosses, prior=prior).posterior
    assert (found.alpha, found.beta, found.mean, found.mode, *ends(found)) == pytest.approx(
        (*law.args, law.mean(), mode, *law.interval(0.95))
    )
    one_sided = thetahat.fit("binomial", [tosses.count("H")], trials=len(tosses), prior=prior, bound="lower").posterior
    assert ends(one_sided) == (pytest.approx(law.ppf(0.05)), None)


# Every family


def small_fits(index, method):
    """The family's first three random problems of 5 to 60 rows that have a maximum."""
    count = 0
    for seed in range(index, 200 * len(FAMILIES), len(FAMILIES)):
        with np.errstate(all="ignore"):
            each = problem(seed)
        if not 5 <= len(each.x) <= 60:
            continue
        options = {"interval_method": method, "replicates": 20, "quantiles": [0.2] * (each.feature == "complete")}
        try:
            yield each, thetahat.fit(each.family.name, each.x, **each.fields, **options)
        except thetahat.NoMLE:
            continue
        if (count := count + 1) == (3 if method == "auto" else 1):
            return
    raise AssertionError("too few problems have a maximum")


@pytest.mark.parametrize("method", ["auto", "wald", "bootstrap"])
@pytest.mark.parametrize("index", range(len(FAMILIES)), ids=[family.name for family in FAMILIES])
def test_an_interval_has_width_holds_its_estimate_and_stays_in_range(index, method):
    for each, fit in small_fits(index, method):
        family = each.family
        found = [(fit.intervals[name], fit.estimate[name], family.parameters[name]) for name in fit.intervals]
        for interval, value, domain in found + [(point, point.value, family.support) for point in fit.quantiles]:
            lower = -np.inf if interval.lower is None else interval.lower
            upper = np.inf if interval.upper is None else interval.upper
            if lower > upper and family.support.circular and domain.is_real_line:
                lower, upper = (lower, upper + 2 * np.pi) if value >= lower else (lower - 2 * np.pi, upper)
            assert domain.lower <= lower <= upper <= domain.upper, each
            assert value is None or lower <= value <= upper, each
            # A quantile of counts can be known to be one whole number.
            assert lower < upper or (domain is family.support and domain.discrete), each
