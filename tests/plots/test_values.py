"""What is drawn, against SciPy and algebra."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from tests.plots.drawn import Drawn


@pytest.fixture
def generator():
    return np.random.default_rng(7)


def middles(count):
    return (np.arange(count) + 0.5) / count


def test_bars_are_the_weighted_histogram_and_the_curve_is_the_density(generator):
    x, weights = generator.normal(170, 8, 150), generator.uniform(1, 4, 150)
    drawn = Drawn("density", "normal", x, weights=weights)
    left, right, heights = drawn.bars
    assert_allclose(heights, np.histogram(x, np.append(left, right[-1]), weights=weights, density=True)[0])
    mean = np.average(x, weights=weights)
    at, density = drawn.line("Fitted")
    assert_allclose(density, stats.norm(mean, np.average((x - mean) ** 2, weights=weights) ** 0.5).pdf(at), rtol=1e-3)


def test_binned_data_keep_their_own_bins():
    counts = np.array([5, 30, 52, 44, 18, 6])
    edges = np.array([0, 1, 2, 3, 5, 7, 10.0])
    left, right, heights = Drawn("density", "gamma", edges[:-1], interval_upper=edges[1:], weights=counts).bars
    assert_allclose(np.append(left, right[-1]), edges)
    assert_allclose(heights, counts / counts.sum() / np.diff(edges), rtol=1e-6)


def test_values_below_a_detection_limit_get_one_bar(generator):
    x = generator.gamma(2, size=200)
    left, right, heights = Drawn("density", "gamma", np.maximum(x, 0.8), left_censored=x < 0.8).bars
    assert (left[0], right[0]) == (0, 0.8)
    assert heights[0] * 0.8 == pytest.approx(np.mean(x < 0.8))
    assert heights @ (right - left) == pytest.approx(1)


def test_a_truncated_density_is_the_one_given_its_window(generator):
    x = generator.exponential(2, 300) + 5
    at, density = Drawn("density", "exponential", x, truncated_below=5).line("Fitted")
    assert_allclose(density, stats.expon(5, x.mean() - 5).pdf(at), rtol=1e-3)


def test_masses_are_averaged_over_the_exposures(generator):
    exposure = generator.choice([1.0, 2.0, 5.0], 120)
    counts = generator.poisson(exposure)
    drawn = Drawn("density", "poisson", counts, exposure=exposure)
    values, masses = drawn.line("Fitted")
    assert_allclose(masses, stats.poisson.pmf(values[:, None], counts.sum() / exposure.sum() * exposure).mean(axis=1))
    assert_allclose(drawn.bars[2], np.mean(counts == values[:, None], axis=1), atol=1e-12)


@pytest.mark.parametrize("kind", ["cdf", "survival"])
def test_censored_lifetimes_are_drawn_as_kaplan_and_meier_do(generator, kind):
    lives, ends = generator.exponential(100, 60), generator.uniform(20, 300, 60)
    hours, running = np.minimum(lives, ends), lives > ends
    drawn = Drawn(kind, "exponential", hours, right_censored=running)
    reference = stats.ecdf(stats.CensoredData.right_censored(hours, running))
    assert_allclose(drawn.steps(hours), getattr(reference, "cdf" if kind == "cdf" else "sf").evaluate(hours))
    assert_allclose(drawn.line("Censored")[0], np.sort(hours[running]))
    at, fitted = drawn.line("Fitted")
    exponential = stats.expon(scale=hours.sum() / np.sum(~running))
    assert_allclose(fitted, exponential.cdf(at) if kind == "cdf" else exponential.sf(at), atol=1e-9)


def test_late_entrants_are_at_risk_only_once_they_have_entered():
    # 2, 2, 2 and 1 rows are at risk at the four failures.
    drawn = Drawn("survival", "exponential", [2, 4, 6, 8], truncated_below=[0, 0, 3, 5])
    assert_allclose(drawn.steps([1, 2, 4, 6, 8]), [1, 1 / 2, 1 / 4, 1 / 8, 0])


def test_the_fit_fills_in_what_truncation_hid(generator):
    x = np.sort(generator.exponential(2, 50) + 1)
    hidden = stats.expon(scale=x.mean() - 1).cdf(1)
    drawn = Drawn("cdf", "exponential", x, truncated_below=1)
    assert_allclose(drawn.steps(x), hidden + (1 - hidden) * np.arange(1, 51) / 50, rtol=1e-7)
    assert "truncation" in drawn.facts


@pytest.mark.parametrize("kind", ["cdf", "probability"])
def test_the_band_is_the_exact_interval_where_there_is_one(generator, kind):
    x = generator.exponential(3, 25)
    at, lower, upper = Drawn(kind, "exponential", x, confidence=0.9).band
    rates = stats.chi2(2 * len(x)).ppf([0.05, 0.95]) / (2 * x.sum())
    assert_allclose([lower, upper], -np.expm1(-np.outer(rates, at)), atol=2e-3)


def test_a_lower_bound_lies_below_the_survival_curve(generator):
    x = generator.exponential(3, 25)
    at, lower, upper = Drawn("survival", "exponential", x, bound="lower").band
    assert_allclose(lower, np.exp(-at * stats.chi2(2 * len(x)).ppf(0.95) / (2 * x.sum())), atol=2e-3)
    assert (upper == 1).all()


def test_the_band_of_an_averaged_curve_follows_the_delta_method(generator):
    exposure = generator.choice([1.0, 3.0], 80)
    counts = generator.poisson(exposure)
    at, lower, upper = Drawn("probability", "poisson", counts, exposure=exposure).band
    means = counts.sum() / exposure.sum() * exposure
    cdf = stats.poisson.cdf(at[:, None], means).mean(axis=1)
    slope = (stats.poisson.pmf(at[:, None], means) * exposure).mean(axis=1) / (cdf * (1 - cdf))
    margin = stats.norm.ppf(0.975) * slope * np.sqrt(counts.sum()) / exposure.sum()
    assert_allclose([lower, upper], special.expit(special.logit(cdf) + np.outer([-1, 1], margin)), atol=1e-6)


def test_qq_pairs_each_value_with_its_fitted_quantile(generator):
    x = generator.lognormal(1, 0.5, 40)
    expected, observed = Drawn("qq", "lognormal", x).line("Data")
    assert_allclose(observed, np.sort(x))
    assert_allclose(expected, stats.lognorm(*stats.lognorm.fit(x, floc=0)).ppf(middles(40)))


def test_a_weibull_gets_weibull_paper(generator):
    drawn = Drawn("probability", "weibull", x := 50 * generator.weibull(2, 40))
    assert_allclose(drawn.line("Data"), [np.sort(x), middles(40)])
    across, up = drawn.axes.transScale.transform(drawn.line("Data").T).T
    assert np.corrcoef(across, np.log(np.sort(x)))[0, 1] == pytest.approx(1, abs=1e-12)
    assert np.corrcoef(up, np.log(-np.log1p(-middles(40))))[0, 1] == pytest.approx(1, abs=1e-8)


def test_the_likelihood_of_a_coin():
    drawn = Drawn("likelihood", "bernoulli", "TTHTHTTH")
    p, fall = drawn.curve
    assert_allclose(fall, 3 * np.log(p / (3 / 8)) + 5 * np.log((1 - p) / (5 / 8)), atol=1e-8)
    assert_allclose(drawn.line("MLE"), [[3 / 8], [0]])
    assert_allclose(drawn.interval, stats.binomtest(3, 8).proportion_ci(method="wilson"))


@pytest.mark.parametrize(("rows", "tolerance"), [(30, 1e-6), (30_000, 0.01)])
def test_the_profile_of_a_weibull_shape(generator, rows, tolerance):
    """Long data take the curve's shape from a sketch, which must be right to a pixel."""
    x = generator.weibull(1.5, rows)

    def profile(shape):
        return rows * (np.log(shape) - np.log(np.mean(x**shape)) - 1) + (shape - 1) * np.log(x).sum()

    top = optimize.minimize_scalar(lambda shape: -profile(shape), (1, 2), tol=1e-10)
    shapes, fall = Drawn("likelihood", "weibull", x, curve="shape").curve
    assert_allclose(fall, [profile(shape) + top.fun for shape in shapes], atol=tolerance)
    assert max(fall[0], fall[-1]) < -3


@pytest.mark.parametrize("side", [1, -1])
def test_the_interval_of_an_angle_runs_on_through_pi(generator, side):
    offsets = generator.vonmises(0, 2, 100)
    mean = side * (np.pi - 0.01)
    lower, upper = Drawn("likelihood", "von_mises", mean + np.append(offsets, -offsets)).interval
    assert (lower + upper) / 2 == pytest.approx(mean)
    assert 0.1 < upper - lower < 0.5


def test_a_linear_regression_is_drawn_as_its_standardised_residuals(generator):
    age = generator.uniform(20, 70, 50)
    y = 3 + 0.2 * age + generator.normal(size=50)
    residuals = y - np.polyval(np.polyfit(age, y, 1), age)
    expected, observed = Drawn("qq", "normal", y, covariates={"age": age}).line("Data")
    assert_allclose(observed, np.sort(residuals / residuals.std()), atol=1e-7)
    assert_allclose(expected, stats.norm.ppf(middles(50)), atol=1e-12)


def test_censored_rows_of_a_regression_stay_censored(generator):
    is_new = np.arange(60) % 2
    lives = generator.exponential(1 + 2 * is_new)
    hours, running = np.minimum(lives, 2.5), lives > 2.5
    rates = np.bincount(is_new, ~running) / np.bincount(is_new, hours)
    scores = stats.norm.isf(np.exp(-rates[is_new] * hours))
    drawn = Drawn("cdf", "exponential", hours, right_censored=running, covariates={"new": is_new})
    reference = stats.ecdf(stats.CensoredData.right_censored(scores, running)).cdf
    assert_allclose(drawn.steps(scores + 1e-6), reference.evaluate(scores + 1e-6))


def test_residuals_of_counts_are_normal_only_if_the_model_is_right(generator):
    dose = generator.random(2000)
    means = np.exp(2 * dose)

    def distance(counts, **fields):
        at, cdf = Drawn("cdf", "poisson", counts, **{"covariates": {"dose": dose}} | fields).line("Data")
        return abs(cdf - stats.norm.cdf(at)).max()

    assert distance(generator.poisson(means)) < 0.03
    assert distance(generator.poisson(means * generator.exponential(size=2000))) > 0.15
    values, levels = np.tile(np.arange(15), 2), np.repeat([0, 1], 15)
    assert (
        distance(values, weights=1e6 * stats.poisson.pmf(values, 1 + 2 * levels), covariates={"level": levels}) < 0.02
    )


def test_long_interval_data_say_that_their_curve_is_from_part_of_them(generator):
    lives, start = generator.exponential(size=(2, 50_000))
    seen = start + 0.5 * np.floor((lives - start) / 0.5)
    drawn = Drawn("cdf", "exponential", seen.clip(0), interval_upper=seen + 0.5)
    at, cdf = drawn.line("Data")
    assert abs(cdf - stats.expon.cdf(at)).max() < 0.06
    assert drawn.facts == "n = 50,000; drawn from 20,000 rows"


def test_categories_get_their_shares_and_wilson_intervals():
    axes = Drawn("density", "categorical", ["red"] * 6 + ["blue"] * 4).axes
    names = [label.get_text() for label in axes.get_yticklabels()]
    assert dict(zip(names, (bar.get_width() for bar in axes.patches), strict=True)) == {"red": 0.6, "blue": 0.4}
    ends = axes.collections[0].get_segments()[names.index("red")][:, 0]
    assert_allclose(ends, stats.binomtest(6, 10).proportion_ci(method="wilson"))
