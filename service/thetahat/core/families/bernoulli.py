"""The Bernoulli distribution."""

from collections.abc import Mapping, Sequence

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.domain import (
    PROBABILITY,
    Support,
)
from thetahat.core.calculus.functions import (
    log,
    log1p,
    logit,
    softplus,
)
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Bound, Family, Known, Values
from thetahat.core.families.pivots import wilson


class Bernoulli(Family):
    """Coin flips, conversions and other yes-or-no outcomes."""

    name = "bernoulli"
    also_called = ("coin", "proportion")
    parameters = {"p": PROBABILITY}
    support = Support(0.0, 1.0, edges=(0.0, 1.0), discrete=True)
    observes = "tosses"
    regress = "p"
    examples = ((0.3,), (0.95,))
    pivot_method = "wilson"
    density = "p^x (1 - p)^(1 - x)"
    estimator = "p = sum(x) / n"
    scipy, r = "bernoulli(p)", "dbinom(x, 1, p)"

    def log_density(self, x: Real, p: Real) -> Real:
        return -softplus((1 - 2 * x) * logit(p))

    def log_cdf(self, x: Real, p: Real) -> Real:
        return log1p(-p)

    def log_survival(self, x: Real, p: Real) -> Real:
        return log(p)

    def moments(self, p: Real) -> tuple[Real, Real]:
        return p, p * (1 - p)

    def draw(self, generator: np.random.Generator, size: int, p: Real) -> Array:
        return np.asarray(generator.random(size) < p, dtype=float)

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        return [(np.clip(data.mean, 1e-3, 1 - 1e-3),)]

    def closed_form(self, data: Rows, known: Known) -> Values | None:
        return (data.mean,)

    def pivots(self, data: Rows, known: Known, p: Real) -> Mapping[str, Bound]:
        return {"p": wilson(p, data.total)}

    def successes(self, data: Rows) -> tuple[Real, Real]:
        return data.sum(data.x), data.total
