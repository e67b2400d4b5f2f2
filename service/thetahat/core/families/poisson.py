"""The Poisson distribution."""

from collections.abc import Sequence

import numpy as np

from thetahat.core.arrays import Array, Real, anywhere
from thetahat.core.calculus.domain import (
    COUNTS,
    Domain,
)
from thetahat.core.calculus.functions import exp
from thetahat.core.calculus.gamma import log_poisson
from thetahat.core.calculus.graph import Op
from thetahat.core.calculus.tails import both_tails, log_incomplete_gamma
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family, Known, Values

_log_cdf, _log_survival = both_tails(
    lambda upper, sign: Op(
        "poisson tail",
        lambda rate, x: log_incomplete_gamma(not upper, x + 1, rate),
        lambda _, tail, rate, x: -sign * exp(log_poisson(x, rate) - tail),
        costly=True,
    )
)


def exposure(data: Rows) -> Real:
    return data.sum(data.columns["exposure"]) if "exposure" in data.columns else data.total


def rough_rate(data: Rows) -> Real:
    """Events per unit of exposure, kept above 0."""
    return (data.sum(data.x) + 1e-3 * np.minimum(data.total, 1)) / exposure(data)


class Poisson(Family):
    """Counts of independent events, per row or per unit of `exposure`."""

    name = "poisson"
    parameters = {"rate": Domain(0.0, edges=(0.0,))}
    support = COUNTS
    regress, exposed = "rate", ("rate",)
    examples = ((4.5,), (0.3,), (2e4,))
    wald_from = 10
    density = "rate^x exp(-rate) / x!"
    estimator = "rate = sum(x) / sum(exposure)"
    scipy, r = "poisson(mu=rate)", "dpois(x, rate)"

    def log_density(self, x: Real, rate: Real) -> Real:
        return log_poisson(x, rate)

    def log_cdf(self, x: Real, rate: Real) -> Real:
        return _log_cdf(rate, x)

    def log_survival(self, x: Real, rate: Real) -> Real:
        return _log_survival(rate, x)

    def moments(self, rate: Real) -> tuple[Real, Real]:
        return rate, rate

    def draw(self, generator: np.random.Generator, size: int, rate: Real) -> Array:
        # numpy refuses a rate this large, where the normal is exact to rounding.
        huge = rate > 1e15
        counts = generator.poisson(np.where(huge, 0, rate), size).astype(float)
        return (
            np.where(huge, np.rint(generator.normal(rate, np.sqrt(rate), size)), counts) if anywhere(huge) else counts
        )

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        return [(rough_rate(data),)]

    def closed_form(self, data: Rows, known: Known) -> Values | None:
        return (data.sum(data.x) / exposure(data),)
