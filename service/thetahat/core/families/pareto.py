"""The Pareto distribution."""

from collections.abc import Mapping, Sequence

import numpy as np

from thetahat.core.arrays import Real
from thetahat.core.calculus.domain import (
    ABOVE_ZERO,
    POSITIVE,
    SCALE,
)
from thetahat.core.calculus.functions import (
    exp,
    log,
    log1p,
    positive_part,
)
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Bound, Known, Values
from thetahat.core.families.pivots import gamma_pivot
from thetahat.core.families.shapes import BySurvival


class Pareto(BySurvival):
    """A power law above a least value: wealth, city sizes and large losses."""

    name = "pareto"
    parameters = {"shape": POSITIVE, "minimum": SCALE}
    support = ABOVE_ZERO
    lower_end = "minimum"
    examples = ((2.5, 10), (0.3, 1e-4))
    wald_from = 30
    density = "shape minimum^shape / x^(shape + 1)"
    estimator = "minimum = min(x); shape = n / sum(log(x / minimum))"
    scipy, r = "pareto(b=shape, scale=minimum)", "actuar::dpareto1(x, shape, minimum)"

    def log_density(self, x: Real, shape: Real, minimum: Real) -> Real:
        return log(shape) - log(minimum) - (shape + 1) * log(x / minimum)

    def log_survival(self, x: Real, shape: Real, minimum: Real) -> Real:
        return -shape * positive_part(log(x / minimum))

    def quantile(self, p: Real, shape: Real, minimum: Real) -> Real:
        return minimum * exp(-log1p(-p) / shape)

    def moments(self, shape: Real, minimum: Real) -> tuple[Real, Real]:
        excess = np.where(shape > 1, minimum / (shape - 1), np.inf)
        return minimum + excess, np.where(shape > 2, excess**2 * shape / (shape - 2), np.inf)

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        shape = 1 / (data.logs.mean - np.log(data.minimum))
        return [(shape, data.minimum * np.exp(-gap / shape)) for gap in (0.02, 0.7)]

    def closed_form(self, data: Rows, known: Known) -> Values | None:
        minimum = known.get("minimum", data.minimum)
        return 1 / data.average(np.log(data.x / data.spread(minimum))), minimum

    def pivots(self, data: Rows, known: Known, shape: Real, minimum: Real) -> Mapping[str, Bound]:
        n = data.total

        def minimum_bound(q: float) -> Real:
            return minimum * np.exp((np.log(q) / n if "shape" in known else -np.expm1(-np.log(q) / (n - 1))) / shape)

        return {"shape": lambda q: shape * gamma_pivot(n - ("minimum" not in known), q) / n, "minimum": minimum_bound}
