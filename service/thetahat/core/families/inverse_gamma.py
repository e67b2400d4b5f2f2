"""The inverse gamma distribution."""

from collections.abc import Sequence

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.domain import (
    ABOVE_ZERO,
    POSITIVE,
    SCALE,
    Domain,
    Relative,
)
from thetahat.core.calculus.functions import log
from thetahat.core.calculus.gamma import log_gamma_of_log
from thetahat.core.calculus.tails import (
    log_gamma_cdf,
    log_gamma_survival,
)
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family, Known, Values
from thetahat.core.families.gamma import gamma_quantile


class InverseGamma(Family):
    """Variances and other positive values with a heavy tail: 1 / X is gamma."""

    name = "inverse_gamma"
    parameters = {"shape": POSITIVE, "scale": SCALE}
    support = ABOVE_ZERO
    regress = "scale"
    examples = ((3.5, 40), (0.3, 1), (1e4, 5))
    wald_from = 40
    density = "scale^shape x^(-shape - 1) exp(-scale / x) / Gamma(shape)"
    scipy, r = "invgamma(a=shape, scale=scale)", "actuar::dinvgamma(x, shape, scale = scale)"

    def log_density(self, x: Real, shape: Real, scale: Real) -> Real:
        typical = scale / shape
        return log_gamma_of_log(typical / x, shape) + log(typical / x) - log(typical)

    def log_cdf(self, x: Real, shape: Real, scale: Real) -> Real:
        return log_gamma_survival(log(shape), scale / shape / x)

    def log_survival(self, x: Real, shape: Real, scale: Real) -> Real:
        return log_gamma_cdf(log(shape), scale / shape / x)

    def quantile_guess(self, p: Real, shape: Real, scale: Real) -> Real:
        return scale / gamma_quantile(shape, 1 - p)

    def moments(self, shape: Real, scale: Real) -> tuple[Real, Real]:
        mean = np.where(shape > 1, scale / (shape - 1), np.inf)
        return mean, np.where(shape > 2, mean**2 / (shape - 2), np.inf)

    def draw(self, generator: np.random.Generator, size: int, shape: Real, scale: Real) -> Array:
        return 1 / generator.gamma(shape, 1 / scale, size)

    def typical(self, data: Rows) -> Real:
        return 1 / data.average(1 / data.x)

    def search_domain(self, name: str, earlier: Known) -> Domain:
        return Relative(offset=log(earlier["shape"])) if name == "scale" else POSITIVE

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        inverse = data.with_x(1 / data.x)
        shape = known.get("shape", (inverse.mean / inverse.sd) ** 2)
        return [(shape, shape / inverse.mean)]
