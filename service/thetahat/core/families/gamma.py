"""The gamma distribution."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from thetahat.core.arrays import Array, Real, everywhere
from thetahat.core.calculus.domain import (
    ABOVE_ZERO,
    POSITIVE,
    SCALE,
    Domain,
    Relative,
)
from thetahat.core.calculus.functions import log
from thetahat.core.calculus.gamma import log_gamma_of_log
from thetahat.core.calculus.graph import Op
from thetahat.core.calculus.tails import log_gamma_cdf, log_gamma_survival
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family, Known, Values


class Gamma(Family):
    """Waiting times, rainfall and claim sizes: positive and skewed."""

    name = "gamma"
    parameters = {"shape": POSITIVE, "scale": SCALE}
    support = ABOVE_ZERO
    regress = "scale"
    examples = ((2.5, 40), (0.1, 1), (1e5, 1e-3))
    nests = {"exponential": {"shape": 1}}
    wald_from = 40
    density = "x^(shape - 1) exp(-x / scale) / (Gamma(shape) scale^shape)"
    scipy, r = "gamma(a=shape, scale=scale)", "dgamma(x, shape, scale = scale)"

    def log_density(self, x: Real, shape: Real, scale: Real) -> Real:
        mean = shape * scale
        return log_gamma_of_log(x / mean, shape) - log(x / mean) - log(mean)

    def log_cdf(self, x: Real, shape: Real, scale: Real) -> Real:
        return log_gamma_cdf(log(shape), x / (shape * scale))

    def log_survival(self, x: Real, shape: Real, scale: Real) -> Real:
        return log_gamma_survival(log(shape), x / (shape * scale))

    def quantile_guess(self, p: Real, shape: Real, scale: Real) -> Real:
        return scale * gamma_quantile(shape, p)

    def moments(self, shape: Real, scale: Real) -> tuple[Real, Real]:
        return shape * scale, shape * scale**2

    def draw(self, generator: np.random.Generator, size: int, shape: Real, scale: Real) -> Array:
        return generator.gamma(shape, scale, size)

    def search_domain(self, name: str, earlier: Known) -> Domain:
        return Relative(offset=-log(earlier["shape"])) if name == "scale" else POSITIVE

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        # Minka's approximation (2002), unless the two means are too close to tell apart.
        gap = np.log(data.mean) - data.mean_log
        shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
        if not everywhere(is_clear := gap > 1e-9):
            shape = np.where(is_clear, shape, (data.mean / data.sd) ** 2)[()]
        shape = known.get("shape", shape)
        return [(shape, data.mean / shape)]

    def sufficient(self, data: Rows) -> Array | None:
        """Two values with the data's arithmetic and geometric means, unless those are too close to tell apart."""
        gap = np.log(data.mean) - data.mean_log
        larger = 1 + np.sqrt(-np.expm1(-2 * gap))
        return data.mean * np.array([np.exp(-2 * gap) / larger, larger]) if 1e-4 < gap < 100 else None


gamma_quantile = Op("gamma quantile", special.gammaincinv)
