"""The Birnbaum-Saunders distribution."""

from collections.abc import Sequence

import numpy as np

from thetahat.core.arrays import Real, anywhere
from thetahat.core.calculus.domain import ABOVE_ZERO, POSITIVE, SCALE
from thetahat.core.calculus.functions import (
    arcsinh,
    exp,
    log,
    log_normal_cdf,
    log_normal_density,
    normal_quantile,
    sqrt,
)
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family, Known, Values


def _normal_score(x: Real, shape: Real, scale: Real) -> Real:
    """(sqrt(x / scale) - sqrt(scale / x)) / shape, in a form that does not cancel near the median."""
    return (x - scale) / sqrt(x) / (shape * sqrt(scale))


class BirnbaumSaunders(Family):
    """Fatigue life: the cycles that a growing crack takes to reach its limit. `scale` is the median."""

    name = "birnbaum_saunders"
    parameters = {"shape": POSITIVE, "scale": SCALE}
    support = ABOVE_ZERO
    regress = "scale"
    examples = ((0.5, 130), (4, 1e-3), (0.004, 5))
    density = "phi(z) (x + scale) / (2 shape sqrt(scale x^3)), z = (x - scale) / (shape sqrt(scale x))"
    scipy, r = "fatiguelife(c=shape, scale=scale)", "extraDistr::dfatigue(x, shape, scale)"

    def log_density(self, x: Real, shape: Real, scale: Real) -> Real:
        log_slope = log(x + scale) - 1.5 * log(x) - log(2 * shape) - log(scale) / 2
        return log_normal_density(_normal_score(x, shape, scale)) + log_slope

    def log_cdf(self, x: Real, shape: Real, scale: Real) -> Real:
        return log_normal_cdf(_normal_score(x, shape, scale))

    def log_survival(self, x: Real, shape: Real, scale: Real) -> Real:
        return log_normal_cdf(-_normal_score(x, shape, scale))

    def quantile(self, p: Real, shape: Real, scale: Real) -> Real:
        return scale * exp(2 * arcsinh(shape * normal_quantile(p) / 2))

    def moments(self, shape: Real, scale: Real) -> tuple[Real, Real]:
        return scale * (1 + shape**2 / 2), (scale * shape) ** 2 * (1 + 1.25 * shape**2)

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        # The geometric mean of the arithmetic and harmonic means, and the best shape for that scale.
        scale = known.get("scale", np.sqrt(data.mean) / np.sqrt(data.average(1 / data.x)))
        shape = np.sqrt(data.average(_normal_score(data.x, 1.0, data.spread(scale)) ** 2))
        # At a large shape, log x has two humps. Truncation can hide either, and leave a second maximum.
        hidden = [(2.5 * shape, scale / 6), (2.5 * shape, scale * 6)] if anywhere(shape > 0.8) else []
        return [(shape, scale), *hidden]
