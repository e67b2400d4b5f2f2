"""The zeta distribution."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.differenced import differenced
from thetahat.core.calculus.domain import COUNTS_FROM_ONE, Domain
from thetahat.core.calculus.functions import log, softplus
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Known, Values
from thetahat.core.families.shapes import BySurvival


def _evaluate_log_zeta(log_excess: Real, start: Real) -> Real:
    excess = np.exp(log_excess)
    value = special.zeta(1 + excess, start)
    # Where the sum underflows, its terms fall off almost geometrically.
    far = -(1 + excess) * np.log(start) - np.log(-np.expm1(-excess * np.log1p(1 / start)))
    return np.where(value > 1e-290, np.log(value), far)[()]


_log_zeta = differenced(_evaluate_log_zeta, arity=2)
"""The log of the sum of k^-exponent from k = start, as a function of (log(exponent - 1), start)."""


def _log_total(exponent: Real) -> Real:
    return softplus(_log_zeta(log(exponent - 1), 2.0))


class Zipf(BySurvival):
    """Word counts, links and other whole numbers from 1 that follow a power law."""

    name = "zipf"
    also_called = ("zeta",)
    parameters = {"exponent": Domain(1.0)}
    support = COUNTS_FROM_ONE
    examples = ((2.2,), (1.4,))
    wald_from = 30
    no_maximum = "Send more data: values that are all 1, or a few below a cut-off, fit no exponent."
    density = "x^(-exponent) / zeta(exponent)"
    scipy, r = "zipf(a=exponent)", "VGAM::dzeta(x, exponent - 1)"

    def log_density(self, x: Real, exponent: Real) -> Real:
        return -exponent * log(x) - _log_total(exponent)

    def log_survival(self, x: Real, exponent: Real) -> Real:
        return _log_zeta(log(exponent - 1), x + 1) - _log_total(exponent)

    def moments(self, exponent: Real) -> tuple[Real, Real]:
        first, second = (
            np.where(exponent > k + 1, special.zeta(exponent - k) / special.zeta(exponent), np.inf) for k in (1, 2)
        )
        return first, np.where(exponent > 3, second - first**2, np.inf)

    def draw(self, generator: np.random.Generator, size: int, exponent: Real) -> Array:
        if np.min(exponent) > 1.8:
            return generator.zipf(exponent, size).astype(float)
        # numpy's sampler stops at 2^63, which cuts a visible piece off so heavy a tail.
        return super().draw(generator, size, exponent)

    def is_degenerate(self, data: Rows, exponent: Real) -> Real:
        # Only data that are cut off above lead here, where rounding next to zeta's pole could pass for a top.
        return exponent < 1 + 1e-5

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        return [(1 + 1 / (data.logs.mean + 0.4),)]
