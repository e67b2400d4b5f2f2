"""Ranking, goodness of fit and likelihood-ratio tests, against SciPy and algebra."""

import numpy as np
import pytest
from scipy import integrate, stats

import thetahat
from tests.core.references import FAMILIES, each_family, in_scipy, request_for
from thetahat.core.data.sample import EXACT, INTERVAL, LEFT, RIGHT, read_sample
from thetahat.core.inference.replicas import replicas
from thetahat.core.models.spec import build_model, family_of
from thetahat.core.tasks.solving import solve

SCIPY = {
    "gamma": lambda shape, scale: stats.gamma(shape, scale=scale),
    "laplace": lambda location, scale: stats.laplace(location, scale),
    "lognormal": lambda meanlog, sdlog: stats.lognorm(sdlog, scale=np.exp(meanlog)),
    "student_t": lambda df, location, scale: stats.t(df, location, scale),
    "weibull": lambda shape, scale: stats.weibull_min(shape, scale=scale),
}
TWO_NORMALS = {"mixture": "normal", "components": 2}


def lifetimes(n, seed=0):
    return np.random.default_rng(seed).gamma(2.5, 40, n)


def only(model, x, **fields):
    return thetahat.compare(x, models=[model], **fields).ranking[0]


def distances(fit):
    found = fit.goodness_of_fit
    return [test.statistic for test in (found.kolmogorov_smirnov, found.anderson_darling, found.cramer_von_mises)]


def textbook(survival):
    survival, odd = np.sort(survival), np.arange(1, 2 * len(survival), 2)
    u = 1 - survival[::-1]
    anderson = -len(u) - np.mean(odd * np.log(u * survival))
    return [stats.kstest(u, "uniform").statistic, anderson, stats.cramervonmises(u, "uniform").statistic]


def codes(comparison):
    return [notice.code for notice in comparison.warnings]


@pytest.mark.parametrize("criterion", ["aic", "aicc", "bic"])
def test_each_entry_is_its_single_fit_in_order_of_the_criterion(criterion):
    x = lifetimes(150)
    found = thetahat.compare(x, criterion=criterion)
    scores = np.array([getattr(fit, criterion) for fit in found.ranking])
    assert len(scores) > 20
    assert (np.diff(scores) >= 0).all()
    assert [fit.delta for fit in found.ranking] == pytest.approx(scores - scores[0])
    odds = np.exp((scores[0] - scores) / 2)
    assert [fit.akaike_weight for fit in found.ranking] == pytest.approx(odds / odds.sum())
    assert [(entry.model, entry.code) for entry in found.skipped] == [("beta", "outside_support")]
    assert (found.kind, codes(found)) == ("continuous", [])
    for fit in found.ranking[:3]:
        alone = thetahat.fit(fit.model, x)
        assert (fit.estimate, fit.intervals) == (alone.estimate, alone.intervals)


@pytest.mark.parametrize("n", [40, 6_000])
def test_distances_equal_the_textbook_formulas(n):
    x = lifetimes(n) + np.random.default_rng(1).pareto(3, n) * 60
    for fit in thetahat.compare(x, models=list(SCIPY)).ranking:
        assert distances(fit) == pytest.approx(textbook(SCIPY[fit.model](**fit.estimate).sf(x)), rel=2e-5), fit.model
        assert fit.goodness_of_fit.kolmogorov_smirnov.p_value is None


@each_family([family for family in FAMILIES if not family.support.discrete and not family.support.circular])
def test_every_density_is_measured_on_long_data(family):
    x = request_for(family, "complete", rows=3_100)["observations"]
    fit = only(family.name, x)
    law = in_scipy(family, list(fit.estimate.values()))
    assert distances(fit)[0] == pytest.approx(stats.kstest(x, law.cdf).statistic, rel=1e-4)


def test_long_data_are_ranked_with_the_same_families_as_short():
    short, long = (thetahat.compare(lifetimes(n)) for n in (150, 10_000))
    assert {fit.model for fit in long.ranking} == {fit.model for fit in short.ranking}
    assert long.ranking[0].model == "gamma"


def test_weights_count_rows():
    x, times = lifetimes(30), np.arange(30) % 4 + 1
    for flags in (np.zeros(30, bool), x > 150):
        repeated = only("weibull", x.repeat(times), right_censored=flags.repeat(times))
        assert distances(only("weibull", x, weights=times, right_censored=flags)) == pytest.approx(distances(repeated))


def test_each_row_is_judged_inside_its_window_and_at_its_covariates():
    x, age = lifetimes(60), np.linspace(0, 1, 60)
    entry = x * np.random.default_rng(2).random(60) / 2
    fit = only("weibull", x, truncated_below=entry, covariates={"age": age})
    scale = np.exp(fit.estimate["log_scale[intercept]"] + fit.estimate["log_scale[age]"] * age)
    law = stats.weibull_min(fit.estimate["shape"], scale=scale)
    assert distances(fit) == pytest.approx(textbook(law.sf(x) / law.sf(entry)))


@pytest.mark.parametrize("pieces_at_once", [7, 1_000])
def test_a_censored_row_is_spread_over_its_range(monkeypatch, pieces_at_once):
    monkeypatch.setattr("thetahat.core.inference.distances._PIECES_AT_ONCE", pieces_at_once)
    x, kind = lifetimes(24), np.arange(24) % 4
    upper = np.where(kind == 3, x + 30, np.nan)
    fit = only("gamma", x, right_censored=kind == 1, left_censored=kind == 2, interval_upper=upper)
    cdf = SCIPY["gamma"](**fit.estimate).cdf
    low, high = np.where(kind == 2, 0, cdf(x)), np.select([kind == 1, kind == 3], [1, cdf(x + 30)], cdf(x) + 1e-14)
    ends = np.unique([0, *low, *high, 1])

    def gap(u):
        return np.clip((u - low) / (high - low), 0, 1).mean() - u

    def total(weight):
        return (
            24 * integrate.quad(lambda u: gap(u) ** 2 * weight(u), 0, 1, points=np.unique(ends.round(9)), limit=200)[0]
        )

    expected = [max(abs(gap(u)) for u in ends), total(lambda u: 1 / (u * (1 - u))), total(lambda u: 1)]
    assert distances(fit) == pytest.approx(expected, rel=1e-6)


def test_chi_square_merges_the_cells_that_expect_few():
    seen = np.array([109, 65, 22, 3, 1])
    found = only("poisson", range(5), weights=seen).goodness_of_fit.chi_square
    expected = 200 * np.append(stats.poisson(0.61).pmf([0, 1]), stats.poisson(0.61).sf(1))
    assert (found.cells, found.degrees_of_freedom) == (3, 1)
    assert found.statistic == pytest.approx(stats.chisquare([109, 65, 26], expected).statistic)
    topped = only("poisson", [0, 1, 1], weights=[109, 65, 26], right_censored=[False, False, True])
    law = stats.poisson(topped.estimate["rate"])
    expected = stats.chisquare([109, 65, 26], 200 * np.append(law.pmf([0, 1]), law.sf(1)))
    assert topped.goodness_of_fit.chi_square.statistic == pytest.approx(expected.statistic)


def test_p_values_allow_for_estimation():
    x = np.random.default_rng(5).normal(size=40)
    found = only("normal", x, replicates=3_999).goodness_of_fit
    expected = stats.goodness_of_fit(stats.norm, x, statistic="ad", n_mc_samples=3_999, rng=1).pvalue
    assert found.anderson_darling.p_value == pytest.approx(expected, abs=0.04)
    assert (found.bootstrap.replicates, found.bootstrap.failed) == (3_999, 0)
    assert only("normal", x, replicates=3_999).goodness_of_fit == found


def replicated(x, **fields):
    with np.errstate(all="ignore"):
        solved = solve(*build_model(family_of("gamma"), read_sample(x, "numbers", fields), {}))
        return next(replicas(solved.only(), solved.likelihood.observed.rows, 100, 0)).columns


def test_replicas_keep_fixed_limits_and_windows():
    x = lifetimes(400)
    x = x[x > 20]
    found = replicated(x.clip(40, 150), left_censored=x <= 40, right_censored=x > 150, truncated_below=20)
    for code, values, share in ((LEFT, {40}, np.mean(x <= 40)), (RIGHT, {150}, np.mean(x > 150))):
        assert set(found["x"][found["censoring"] == code]) == values
        assert np.mean(found["censoring"] == code) == pytest.approx(share, abs=0.02)
    assert 40 < found["x"][found["censoring"] == EXACT].min() < found["x"][found["censoring"] == EXACT].max() < 150


def test_replicas_keep_random_censoring_and_bins():
    x, limit = lifetimes(600), lifetimes(600, seed=1)
    found = replicated(np.minimum(x, limit), right_censored=x > limit)
    assert np.mean(found["censoring"] == RIGHT) == pytest.approx(np.mean(x > limit), abs=0.02)
    found = replicated(x // 50 * 50, interval_upper=x // 50 * 50 + 50)
    inside = (found["censoring"] == INTERVAL) & (found["x"] < 300)
    assert set(found["interval_upper"][inside] - found["x"][inside]) == {50}
    assert not (found["censoring"] == EXACT).any()


def test_replicas_keep_uneven_bins_and_the_empty_ones_between():
    found = replicated([10, 20, 80, 160], interval_upper=[20, 40, 160, 320], weights=[9, 20, 25, 6])
    inner = found["censoring"] == INTERVAL
    bins = set(zip(found["x"][inner], found["interval_upper"][inner], strict=True))
    assert bins == {(10, 20), (20, 40), (40, 80), (80, 160), (160, 320)}


def test_each_row_of_a_replica_keeps_its_one_inspection():
    x, age = lifetimes(200), np.linspace(20, 200, 200)
    found = replicated(age, left_censored=x <= age, right_censored=x > age)
    assert np.mean(found["x"].reshape(-1, 200) == age) > 0.95
    assert np.mean(found["censoring"] == LEFT) == pytest.approx(np.mean(x <= age), abs=0.03)


def test_whole_numbers_are_counts_unless_models_say_otherwise():
    x = np.random.default_rng(3).poisson(4, 200)
    found = thetahat.compare(x)
    assert (found.kind, found.ranking[0].model, codes(found)) == ("discrete", "poisson", ["discrete_assumed"])
    assert thetahat.compare(x, models=["normal"]).kind == thetahat.compare(x - 3).kind == "continuous"
    assert {fit.model for fit in thetahat.compare(x, trials=20).ranking} == {"binomial", "beta_binomial"}


def test_a_poor_best_fit_is_warned_of_and_a_mixture_cures_it():
    x = np.random.default_rng(4).normal(np.arange(300) % 2 * 7 + 20)
    assert codes(thetahat.compare(x)) == ["poor_fit"]
    assert codes(thetahat.compare(x, models=["normal"], replicates=99)) == ["poor_fit"]
    assert codes(thetahat.compare([0, 5, 10], weights=[50, 80, 50], models=["poisson"])) == ["poor_fit"]
    found = thetahat.compare(x, models=["normal", TWO_NORMALS], replicates=39)
    (test,) = found.likelihood_ratio_tests
    assert (found.ranking[0].model, codes(found)) == (TWO_NORMALS, [])
    assert (test.restricted, test.degrees_of_freedom, test.reference, test.p_value) == ("normal", 3, "none", None)


def test_a_formula_ties_with_the_family_that_it_spells():
    formula = {"log_density": "log(r) - r * x", "parameters": {"r": {"lower": 0}}, "support": {"lower": 0}}
    first, second = thetahat.compare(lifetimes(50), models=[formula, "exponential"]).ranking
    assert second.delta == pytest.approx(0, abs=1e-8)
    assert distances(first) == pytest.approx(distances(second), rel=1e-6)


def test_likelihood_ratio_tests_halve_on_a_boundary():
    x = lifetimes(12)
    shape, _, scale = stats.gamma.fit(x, floc=0)
    gain = stats.gamma.logpdf(x, shape, scale=scale).sum() - stats.expon.logpdf(x, scale=x.mean()).sum()
    (test,) = thetahat.compare(x, models=["exponential", "gamma", "normal"]).likelihood_ratio_tests
    assert (test.statistic, test.p_value) == pytest.approx((2 * gain, stats.chi2.sf(2 * gain, 1)))
    models = ["poisson", "negative_binomial", "zero_inflated_poisson"]
    tests = thetahat.compare([0, 0, 0, 0, 1, 2, 2, 3, 5, 7], models=models).likelihood_ratio_tests
    assert [test.p_value for test in tests] == pytest.approx([stats.chi2.sf(test.statistic, 1) / 2 for test in tests])
    assert [test.p_value for test in thetahat.compare([2, 3, 3, 4], models=models).likelihood_ratio_tests] == [1, 1]


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"models": ["poisson", "normal"]}, ("models", 1)),
        ({"models": ["normal", "normal"]}, ("models", 1)),
        ({"models": ["normal", "wiebull"]}, ("models", 1)),
        ({"models": [{"mixture": "normal", "components": 1}]}, ("models", 0, "components")),
        ({"models": []}, ("models",)),
        ({"models": "normal"}, ("models",)),
        ({"models": ["beta"]}, ("observations", 0)),
        ({"criterion": "dic"}, ("criterion",)),
        ({"replicates": 99, "weights": [0.5, 1, 1]}, ("weights",)),
        ({"model": "normal"}, ("model",)),
    ],
)
def test_bad_requests_name_their_place(fields, place):
    with pytest.raises(thetahat.ThetahatError) as caught:
        thetahat.compare([2, 3, 7], **fields)
    assert caught.value.place == place
