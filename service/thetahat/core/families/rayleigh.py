"""The Rayleigh distribution."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from thetahat.core.arrays import Real
from thetahat.core.calculus.domain import (
    ABOVE_ZERO,
    SCALE,
)
from thetahat.core.calculus.functions import (
    log,
    log1p,
    sqrt,
)
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Bound, Known, Values
from thetahat.core.families.pivots import root_mean_square_pivot
from thetahat.core.families.shapes import BySurvival


class Rayleigh(BySurvival):
    """Wind speeds and radial errors: the length of a two-dimensional normal vector."""

    name = "rayleigh"
    parameters = {"scale": SCALE}
    support = ABOVE_ZERO
    regress = "scale"
    examples = ((7,), (2e-5,))
    collapses = False
    wald_from = 20
    density = "(x / scale^2) exp(-x^2 / (2 scale^2))"
    estimator = "scale = sqrt(sum(x^2) / (2 n))"
    scipy, r = "rayleigh(scale=scale)", "extraDistr::drayleigh(x, scale)"

    def log_density(self, x: Real, scale: Real) -> Real:
        return log(x) - 2 * log(scale) + self.log_survival(x, scale)

    def log_survival(self, x: Real, scale: Real) -> Real:
        return -0.5 * (x / scale) ** 2

    def quantile(self, p: Real, scale: Real) -> Real:
        return scale * sqrt(-2 * log1p(-p))

    def moments(self, scale: Real) -> tuple[Real, Real]:
        return scale * math.sqrt(math.pi / 2), (2 - math.pi / 2) * scale**2

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        return [(np.sqrt(data.mean_square(0.0) / 2),)]

    def closed_form(self, data: Rows, known: Known) -> Values | None:
        return self.starts(data, known)[0]

    def pivots(self, data: Rows, known: Known, scale: Real) -> Mapping[str, Bound]:
        return {"scale": root_mean_square_pivot(scale, 2 * data.total, 2 * data.total)}
