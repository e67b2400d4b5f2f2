"""The half-normal distribution."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from thetahat.core.arrays import Real
from thetahat.core.calculus.domain import (
    FROM_ZERO,
    SCALE,
)
from thetahat.core.calculus.functions import (
    erf,
    erfinv,
    log,
    log_normal_cdf,
    log_normal_density,
)
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Bound, Family, Known, Values
from thetahat.core.families.pivots import root_mean_square_pivot


class HalfNormal(Family):
    """The size of a normal error, without its sign."""

    name = "half_normal"
    parameters = {"scale": SCALE}
    support = FROM_ZERO
    regress = "scale"
    examples = ((7,), (2e-5,))
    collapses = False
    wald_from = 30
    density = "sqrt(2 / pi) exp(-x^2 / (2 scale^2)) / scale"
    estimator = "scale = sqrt(sum(x^2) / n)"
    scipy, r = "halfnorm(scale=scale)", "extraDistr::dhnorm(x, scale)"

    def log_density(self, x: Real, scale: Real) -> Real:
        return math.log(2) + log_normal_density(x / scale) - log(scale)

    def log_cdf(self, x: Real, scale: Real) -> Real:
        return log(erf(x / scale / math.sqrt(2)))

    def log_survival(self, x: Real, scale: Real) -> Real:
        return math.log(2) + log_normal_cdf(-(x / scale))

    def quantile(self, p: Real, scale: Real) -> Real:
        return scale * (math.sqrt(2) * erfinv(p))

    def moments(self, scale: Real) -> tuple[Real, Real]:
        return scale * math.sqrt(2 / math.pi), (1 - 2 / math.pi) * scale**2

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        return [(np.sqrt(data.mean_square(0.0)),)]

    def closed_form(self, data: Rows, known: Known) -> Values | None:
        return self.starts(data, known)[0]

    def pivots(self, data: Rows, known: Known, scale: Real) -> Mapping[str, Bound]:
        return {"scale": root_mean_square_pivot(scale, data.total, data.total)}
