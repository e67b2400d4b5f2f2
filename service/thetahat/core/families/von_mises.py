"""The von Mises distribution."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.domain import (
    POSITIVE,
    Angle,
    Support,
)
from thetahat.core.calculus.functions import LOG_ROOT_2PI, normal_quantile, sin, sqrt, where
from thetahat.core.calculus.graph import unary
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family, Known, Values

_SERIES_FROM = 1_000


def _deficit_slope(k: Real, deficit: Real) -> Real:
    series = -(1 / 2 + (1 / 4 + (3 / 8 + (25 / 32 + 65 / 32 / k) / k) / k) / k) / (k * k)
    return where(k < _SERIES_FROM, (1 - deficit) / k - deficit * (2 - deficit), series)


def _evaluate_deficit(k: Real) -> Real:
    series = (1 / 2 + (1 / 8 + (1 / 8 + (25 / 128 + 13 / 32 / k) / k) / k) / k) / k
    return np.where(k < _SERIES_FROM, 1 - special.i1e(k) / special.i0e(k), series)[()]


_deficit = unary("1 - I1 / I0", _evaluate_deficit, _deficit_slope)
_log_scaled_bessel = unary("log i0e", lambda k: np.log(special.i0e(k)), lambda k, _: -_deficit(k))


class VonMises(Family):
    """Directions and times of day, in radians. Its CDF runs from -pi to pi."""

    name = "von_mises"
    parameters = {"mean": Angle(unit=0.5), "concentration": POSITIVE}
    support = Support(-math.pi, math.pi, edges=(-math.pi, math.pi), circular=True)
    examples = ((0.8, 3), (3, 0.7), (-1, 2e3))
    wald_from = 50
    no_maximum = "The directions are all equal, or cancel exactly. Send more data, or fix that parameter."
    flat_top = "The directions cancel, so every mean fits as well."
    density = "exp(concentration cos(x - mean)) / (2 pi I0(concentration))"
    scipy, r = "vonmises(kappa=concentration, loc=mean)", "circular::dvonmises(x, mean, concentration)"

    def log_density(self, x: Real, mean: Real, concentration: Real) -> Real:
        # 1 - cos is written as 2 sin^2, which keeps its digits at a high concentration.
        return -2 * concentration * sin((x - mean) / 2) ** 2 - _log_scaled_bessel(concentration) - 2 * LOG_ROOT_2PI

    def quantile_guess(self, p: Real, mean: Real, concentration: Real) -> Real:
        normal = mean + normal_quantile(p) / sqrt(concentration)
        return where(abs(normal) < math.pi, normal, math.pi * (2 * p - 1))

    def draw(self, generator: np.random.Generator, size: int, mean: Real, concentration: Real) -> Array:
        return generator.vonmises(mean, concentration, size)

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        mean = known.get("mean", np.arctan2(data.sum(np.sin(data.x)), data.sum(np.cos(data.x))))
        deficit = 2 * data.average(np.sin((data.x - data.spread(mean)) / 2) ** 2)
        length = np.maximum(1 - deficit, 0.01)
        return [(mean, length * (2 - length**2) / (deficit * (1 + length)))]
