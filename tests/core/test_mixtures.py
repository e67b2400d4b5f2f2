"""Mixtures: their order, their rule against spikes, and their features."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from tests.core.maxima import assert_is_the_maximum
from thetahat import NoMLE, fit
from thetahat.core.families import named


def mixture(family, components=2):
    return {"mixture": family, "components": components}


def normals(*parts, seed=0):
    random = np.random.default_rng(seed)
    return random.permutation(np.concatenate([random.normal(*part) for part in parts]))


def table(result, *names):
    return np.array([[value for key, value in result.estimate.items() if key.startswith(f"{name}[")] for name in names])


def by_em(x, weights, means, sds):
    for _ in range(500):
        shares = weights * stats.norm._pdf((x[:, None] - means) / sds) / sds
        shares /= shares.sum(axis=1, keepdims=True)
        weights, means = shares.mean(axis=0), x @ shares / shares.sum(axis=0)
        sds = np.sqrt(np.sum(shares * (x[:, None] - means) ** 2, axis=0) / shares.sum(axis=0))
    return np.array([weights, means, sds])


@pytest.mark.parametrize(
    "parts",
    [
        [(0, 1, 120), (4, 1.5, 180)],
        [(0, 0.3, 150), (0.5, 4, 150)],
        [(0, 1, 380), (9, 0.5, 20)],
        [(-5, 1, 100), (0, 0.5, 60), (6, 2, 140)],
        [(10 * i, 1 + i / 5, 30 + 10 * i) for i in range(5)],
    ],
)
def test_normal_components_are_where_em_goes_from_the_truth(parts):
    x = normals(*parts)
    means, sds, counts = np.array(parts, dtype=float).T
    expected = by_em(x, counts / counts.sum(), means, sds)
    result = fit(mixture("normal", len(parts)), x, interval_method="wald")
    assert_allclose(table(result, "weight", "mean", "sd"), expected[:, expected[1].argsort()], rtol=1e-6, atol=1e-8)
    assert result.parameter_count.free == 3 * len(parts) - 1
    assert not result.solver.global_


def test_far_apart_components_are_separate_fits():
    low, high = normals((0, 1, 30)), normals((1e4, 5, 70), seed=1)
    result = fit(mixture("normal"), np.append(high, low), interval_method="wald")
    assert list(result.estimate) == ["weight[1]", "mean[1]", "sd[1]", "weight[2]", "mean[2]", "sd[2]"]
    assert_allclose(list(result.estimate.values()), [0.3, low.mean(), low.std(), 0.7, high.mean(), high.std()])
    share = np.sqrt(0.3 * 0.7 / 100)
    errors = [share, low.std() / 30**0.5, low.std() / 60**0.5, share, high.std() / 70**0.5, high.std() / 140**0.5]
    assert_allclose(list(result.standard_errors.values()), errors)


@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0), (1e9, 0), (60, 1.7e9)])
def test_units_and_order_change_nothing(factor, shift):
    x = normals((0, 1, 120), (4, 1.5, 180))
    plain, moved = (fit(mixture("normal"), data, interval_method="wald") for data in (x, np.sort(x) * factor + shift))
    assert moved.log_likelihood + 300 * np.log(factor) == pytest.approx(plain.log_likelihood, abs=1e-6)
    assert_allclose((table(moved, "mean") - shift) / factor, table(plain, "mean"), atol=1e-6)


@pytest.mark.parametrize("place", [-2.1, -0.9, 0.33, 1.4])
def test_a_narrow_component_is_found_wherever_it_lies(place):
    result = fit(mixture("normal"), normals((0, 2, 280), (place, 0.01, 16)), interval_method="wald")
    _, means, sds = table(result, "weight", "mean", "sd")
    assert means[np.argmin(sds)] == pytest.approx(place, abs=0.01)


def test_a_spike_is_passed_over():
    x = np.append(normals((0, 1, 100), (3.5, 1, 100)), [1.5, 1.5 + 1e-7, 1.5 + 2e-7, 1.5 + 3e-7] * 2)
    weights, sds = table(fit(mixture("normal"), x, interval_method="wald"), "weight", "sd")
    assert weights.min() > 0.3
    assert sds.min() > 0.5


def test_a_narrow_component_of_many_rows_is_no_spike():
    result = fit(mixture("normal"), normals((0, 1, 200), (1, 0.01, 30)), interval_method="wald")
    assert result.estimate["sd[2]"] == pytest.approx(0.01, rel=0.4)


@pytest.mark.parametrize(
    ("model", "observations"),
    [(mixture("normal", 3), [1, 2, 4]), (mixture("normal"), [1, 1, 2, 2]), (mixture("poisson"), [3, 4, 4, 5] * 10)],
)
def test_too_many_components_get_a_plain_answer(model, observations):
    with pytest.raises(NoMLE, match="fewer"):
        fit(model, observations)


@pytest.mark.parametrize("feature", ["right_censored", "interval_upper", "truncated_below", "weights", "fixed"])
def test_a_mixture_of_lifetimes_with(feature):
    random = np.random.default_rng(0)
    x = np.append(10 * random.weibull(1.5, 100), 100 * random.weibull(4, 150))
    fields = {
        "right_censored": {"observations": np.minimum(x, 110), "right_censored": x > 110},
        "interval_upper": {"observations": x // 4 * 4, "interval_upper": x // 4 * 4 + 4},
        "truncated_below": {"observations": x[x > 2], "truncated_below": 2},
        "weights": {"observations": x, "weights": random.uniform(0.5, 2, 250)},
        "fixed": {"observations": x, "fixed": {"shape[2]": 4}},
    }[feature] | {"model": mixture("weibull")}
    result = fit(**fields, interval_method="wald")
    assert_allclose(table(result, "scale"), [[10, 100]], rtol=0.3)
    assert_is_the_maximum(named("weibull"), fields, result)


def test_quantiles_and_probabilities_are_the_mixtures():
    result = fit(
        mixture("normal"),
        normals((0, 1, 120), (9, 1.5, 180)),
        quantiles=[0.01, 0.4, 0.999],
        probabilities_at=[2],
        interval_method="wald",
    )
    weights, means, sds = table(result, "weight", "mean", "sd")
    for point in (*result.quantiles, *result.probabilities_at):
        assert weights @ stats.norm.cdf(point.value, means, sds) == pytest.approx(point.probability, rel=1e-9)
