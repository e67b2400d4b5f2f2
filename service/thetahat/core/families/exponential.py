"""The exponential distribution."""

from collections.abc import Mapping, Sequence

from thetahat.core.arrays import Real
from thetahat.core.calculus.domain import (
    FROM_ZERO,
    RATE,
)
from thetahat.core.calculus.functions import (
    log,
    log1p,
)
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Bound, Known, Values
from thetahat.core.families.pivots import gamma_pivot
from thetahat.core.families.shapes import BySurvival


class Exponential(BySurvival):
    """Waiting times and lifetimes with a constant hazard."""

    name = "exponential"
    also_called = ("exp",)
    parameters = {"rate": RATE}
    support = FROM_ZERO
    regress = "rate"
    examples = ((0.02,), (5e4,))
    collapses = False
    wald_from = 20
    density = "rate exp(-rate x)"
    estimator = "rate = n / sum(x)"
    scipy, r = "expon(scale=1 / rate)", "dexp(x, rate)"

    def log_density(self, x: Real, rate: Real) -> Real:
        return log(rate) - rate * x

    def log_survival(self, x: Real, rate: Real) -> Real:
        return -(rate * x)

    def quantile(self, p: Real, rate: Real) -> Real:
        return -log1p(-p) / rate

    def moments(self, rate: Real) -> tuple[Real, Real]:
        return 1 / rate, 1 / rate**2

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        return [(1 / data.mean,)]

    def closed_form(self, data: Rows, known: Known) -> Values | None:
        return (1 / data.mean,)

    def pivots(self, data: Rows, known: Known, rate: Real) -> Mapping[str, Bound]:
        return {"rate": lambda q: rate * gamma_pivot(data.total, q) / data.total}
