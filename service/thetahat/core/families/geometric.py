"""The geometric distribution."""

from collections.abc import Sequence

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.domain import (
    COUNTS_FROM_ONE,
    Domain,
)
from thetahat.core.calculus.functions import log, log1p, times
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Known, Values
from thetahat.core.families.shapes import BySurvival


class Geometric(BySurvival):
    """Trials up to and including the first success."""

    name = "geometric"
    parameters = {"p": Domain(0.0, 1.0, edges=(1.0,))}
    support = COUNTS_FROM_ONE
    regress = "p"
    examples = ((0.2,), (1e-4,))
    wald_from = 30
    density = "p (1 - p)^(x - 1)"
    estimator = "p = n / sum(x)"
    scipy, r = "geom(p)", "dgeom(x - 1, p)"

    def log_density(self, x: Real, p: Real) -> Real:
        return log(p) + times(x - 1, log1p(-p))

    def log_survival(self, x: Real, p: Real) -> Real:
        return x * log1p(-p)

    def moments(self, p: Real) -> tuple[Real, Real]:
        return 1 / p, (1 - p) / p**2

    def draw(self, generator: np.random.Generator, size: int, p: Real) -> Array:
        return np.asarray(np.floor(generator.standard_exponential(size) / -np.log1p(-p)) + 1)

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        return [(1 / (data.mean + 0.01),)]

    def closed_form(self, data: Rows, known: Known) -> Values | None:
        return (1 / data.mean,)
