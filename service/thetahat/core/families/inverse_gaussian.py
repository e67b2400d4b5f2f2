"""The inverse Gaussian distribution."""

from collections.abc import Sequence

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.domain import (
    ABOVE_ZERO,
    SCALE,
)
from thetahat.core.calculus.functions import (
    LOG_ROOT_2PI,
    exp,
    inverse_mills,
    log,
    log1p,
    log_normal_cdf,
    normal_quantile,
    sqrt,
)
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family, Known, Values


def _normal_scores(x: Real, mean: Real, shape: Real) -> tuple[Real, Real]:
    """a and b such that F(x) = Phi(a) + exp(2 shape / mean) Phi(-b). Mills ratios keep it from overflowing."""
    root = sqrt(shape / x)
    return root * (x / mean - 1), root * (x / mean + 1)


class InverseGaussian(Family):
    """The time that a drifting random walk takes to reach a level."""

    name = "inverse_gaussian"
    also_called = ("wald",)
    parameters = {"mean": SCALE, "shape": SCALE}
    support = ABOVE_ZERO
    regress = "mean"
    examples = ((12, 30), (1, 0.05), (5, 1e5))
    resists_outliers = True
    wald_from = 100
    density = "sqrt(shape / (2 pi x^3)) exp(-shape (x - mean)^2 / (2 mean^2 x))"
    estimator = "mean = sum(x) / n; shape = n / sum(1 / x - 1 / mean)"
    scipy, r = "invgauss(mu=mean / shape, scale=shape)", "statmod::dinvgauss(x, mean, shape)"

    def log_density(self, x: Real, mean: Real, shape: Real) -> Real:
        return log(shape) / 2 - 1.5 * log(x) - LOG_ROOT_2PI - shape / 2 * ((x - mean) / mean) ** 2 / x

    def log_cdf(self, x: Real, mean: Real, shape: Real) -> Real:
        a, b = _normal_scores(x, mean, shape)
        return log_normal_cdf(a) + log1p(inverse_mills(a) / inverse_mills(-b))

    def log_survival(self, x: Real, mean: Real, shape: Real) -> Real:
        a, b = _normal_scores(x, mean, shape)
        return log_normal_cdf(-a) + log1p(-inverse_mills(-a) / inverse_mills(-b))

    def quantile_guess(self, p: Real, mean: Real, shape: Real) -> Real:
        spread = log1p(mean / shape)
        return mean * exp(sqrt(spread) * normal_quantile(p) - spread / 2)

    def moments(self, mean: Real, shape: Real) -> tuple[Real, Real]:
        return mean, mean**3 / shape

    def draw(self, generator: np.random.Generator, size: int, mean: Real, shape: Real) -> Array:
        return generator.wald(mean, shape, size)

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        mean = known.get("mean", data.mean)
        return [(mean, 1 / data.average(np.square(data.x / data.spread(mean) - 1) / data.x))]

    def closed_form(self, data: Rows, known: Known) -> Values | None:
        return self.starts(data, known)[0]
