"""The skew-normal distribution."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.domain import (
    LOCATION,
    SCALE,
    Stretched,
)
from thetahat.core.calculus.functions import (
    exp,
    inverse_mills,
    log,
    log_normal_cdf,
    log_normal_density,
    normal_quantile,
    sqrt,
)
from thetahat.core.calculus.graph import Op
from thetahat.core.calculus.tails import log_decaying_integral, log_with_far_tail
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family, Known, Values


def _log_density(z: Real, shape: Real) -> Real:
    return math.log(2) + log_normal_density(z) + log_normal_cdf(shape * z)


def _far_tail(z: Real, shape: Real) -> Real:
    height = _log_density(z, shape)
    return height + log_decaying_integral(
        lambda t: _log_density(z - t, shape) - height, shape * inverse_mills(shape * z) - z
    )


def _lower_tail(z: Real, shape: Real) -> Real:
    """By Owen's T, except where that cancels or underflows."""
    probability = special.ndtr(z) - 2 * special.owens_t(z, shape)
    return log_with_far_tail(probability, (z < 0) & ((shape * z < -3) | (z < -30)), _far_tail, z, shape)


def _tail_slope(i: int, tail: Real, z: Real, shape: Real) -> Real:
    spread = 1 + shape * shape
    return -exp(-z * z * spread / 2 - tail) / (math.pi * spread) if i else exp(_log_density(z, shape) - tail)


_log_cdf = Op("skew normal tail", _lower_tail, _tail_slope, costly=True)


def _standard_mean(shape: Real) -> Real:
    return math.sqrt(2 / math.pi) * shape / np.hypot(1, shape)


class SkewNormal(Family):
    """A bell curve that leans to the right (shape above 0) or to the left."""

    name = "skew_normal"
    parameters = {"location": LOCATION, "scale": SCALE, "shape": Stretched(unit=0.5)}
    regress = "location"
    examples = ((10, 2, 3), (-500, 0.1, -1.5))
    nests = {"normal": {"shape": 0}}
    multimodal, held_at_first = True, "shape"
    wald_from = 5_000
    no_maximum = "The data are more skewed than a skew normal can be. Try gamma, lognormal or gumbel, or fix `shape`."
    flat_top = "At shape 0, a change of shape and one of location cannot be told apart. Use normal."
    density = "2 phi(z) Phi(shape z) / scale, z = (x - location) / scale"
    scipy, r = "skewnorm(a=shape, loc=location, scale=scale)", "sn::dsn(x, location, scale, shape)"

    def log_density(self, x: Real, location: Real, scale: Real, shape: Real) -> Real:
        return _log_density((x - location) / scale, shape) - log(scale)

    def log_cdf(self, x: Real, location: Real, scale: Real, shape: Real) -> Real:
        return _log_cdf((x - location) / scale, shape)

    def log_survival(self, x: Real, location: Real, scale: Real, shape: Real) -> Real:
        return _log_cdf(-((x - location) / scale), -shape)

    def quantile_guess(self, p: Real, location: Real, scale: Real, shape: Real) -> Real:
        return location + scale * (normal_quantile(p) + shape / sqrt(1 + shape * shape))

    def moments(self, location: Real, scale: Real, shape: Real) -> tuple[Real, Real]:
        return location + scale * _standard_mean(shape), scale**2 * (1 - _standard_mean(shape) ** 2)

    def draw(self, generator: np.random.Generator, size: int, location: Real, scale: Real, shape: Real) -> Array:
        u, v = generator.standard_normal((2, size))
        return np.asarray(location + scale * (shape * abs(u) + v) / np.hypot(1, shape))

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        def matched(shape: Real) -> Values:
            scale = data.sd / np.sqrt(1 - _standard_mean(shape) ** 2)
            return data.mean - scale * _standard_mean(shape), scale, shape

        def nearly_half_normal(end: Real, shape: Real) -> Values:
            scale = np.sqrt(data.mean_square(end))
            return end - 2 * scale / shape, scale, shape

        if "shape" in known:
            return [matched(known["shape"])]
        steep = 20 * data.total + 100
        extremes = [nearly_half_normal(data.minimum, steep), nearly_half_normal(data.maximum, -steep)]
        return [*map(matched, (1.5, -1.5, 6, -6)), *extremes]

    def is_degenerate(self, data: Rows, location: Real, scale: Real, shape: Real) -> Real:
        return abs(shape) > 2e4 * data.total
