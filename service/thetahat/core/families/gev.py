"""The generalized extreme value distribution."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from thetahat.core.arrays import Real
from thetahat.core.calculus.domain import (
    LOCATION,
    SCALE,
    Domain,
)
from thetahat.core.calculus.functions import exp, expm1_over, log, log1mexpexp, log1p_over, where
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family, Known, Values

SHAPE = Domain(unit=0.2)
_MARKS = (0.15, 0.5, 0.7763)
"""Probabilities whose values of -log p fall by equal ratios."""


def _standard_quantile(p: Real, shape: Real) -> Real:
    return expm1_over(shape, -log(-log(p)))


class GeneralizedExtremeValue(Family):
    """Block maxima, such as a year's highest flood. A shape above 0 gives a heavy tail."""

    name = "gev"
    also_called = ("genextreme", "frechet")
    parameters = {"location": LOCATION, "scale": SCALE, "shape": SHAPE}
    regress = "location"
    examples = ((30, 8, 0.15), (-200, 0.1, -0.3), (5, 1, 0.9))
    nests = {"gumbel": {"shape": 0}}
    multimodal = unbounded = True
    wald_from = 500
    no_maximum = "An end of the support closes in on an observation. Use gumbel, fix `shape`, or send more data."
    density = "t^(shape + 1) exp(-t) / scale, t = (1 + shape (x - location) / scale)^(-1 / shape)"
    scipy, r = "genextreme(c=-shape, loc=location, scale=scale)", "evd::dgev(x, location, scale, shape)"

    def log_density(self, x: Real, location: Real, scale: Real, shape: Real) -> Real:
        y = log1p_over(shape, (x - location) / scale)
        return -(1 + shape) * y - exp(-y) - log(scale)

    def log_cdf(self, x: Real, location: Real, scale: Real, shape: Real) -> Real:
        z = (x - location) / scale
        return where(shape * z > -1, -exp(-log1p_over(shape, z)), where(shape > 0, -math.inf, 0.0))

    def log_survival(self, x: Real, location: Real, scale: Real, shape: Real) -> Real:
        z = (x - location) / scale
        return where(shape * z > -1, log1mexpexp(-log1p_over(shape, z)), where(shape > 0, 0.0, -math.inf))

    def quantile(self, p: Real, location: Real, scale: Real, shape: Real) -> Real:
        return location + scale * _standard_quantile(p, shape)

    def moments(self, location: Real, scale: Real, shape: Real) -> tuple[Real, Real]:
        # lgamma(1 - s) = euler_gamma s + sum over k > 1 of zeta(k) s^k / k, which does not cancel near shape 0.
        powers = np.arange(2, 14)
        terms, near = special.zeta(powers) * shape ** (powers - 2) / powers, abs(shape) < 0.02
        first = np.euler_gamma + shape * terms.sum() if near else special.gammaln(1 - shape) / shape
        second = terms @ (2.0**powers - 2) if near else (special.gammaln(1 - 2 * shape) - 2 * shape * first) / shape**2
        mean = location + scale * expm1_over(shape, first) if shape < 1 else np.inf
        return mean, (scale * np.exp(shape * first)) ** 2 * expm1_over(shape**2, second) if shape < 0.5 else np.inf

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        low, middle, high = (data.quantile(p) for p in _MARKS)

        def matched(shape: Real) -> Values:
            standard = [_standard_quantile(p, shape) for p in _MARKS]
            scale = np.where(high > low, high - low, data.sd) / (standard[2] - standard[0])
            location = known.get("location", middle - scale * standard[1])
            needed = np.maximum(shape * (location - data.minimum), shape * (location - data.maximum))
            return location, np.maximum(scale, 1.05 * needed), shape

        if "shape" in known:
            return [matched(known["shape"])]
        by_quantiles = np.clip(np.nan_to_num(np.log((high - middle) / (middle - low))), -0.6, 3)
        gumbel = data.mean - 0.45 * data.sd, 0.78 * data.sd, 0.0
        return [matched(by_quantiles), gumbel, *(map(matched, (-0.5, 0.6, 1.5)) if np.min(data.total) < 200 else ())]

    def is_degenerate(self, data: Rows, location: Real, scale: Real, shape: Real) -> Real:
        inside = 1 + shape * (np.where(shape > 0, data.minimum, data.maximum) - location) / scale
        return ((shape < -1) & (inside < 1e-2)) | ((shape > 2) & (inside < 1e-9))

    def is_irregular(self, location: Real, scale: Real, shape: Real) -> Real:
        return shape <= -0.5
