"""Counting parameters, and the criteria that charge for them."""

import math
import sys

import numpy as np

from thetahat.core.arrays import Real
from thetahat.core.results.fit import ByAssumption, Count

LARGEST_COUNT = 2**53


def _product(formula: str, count: int) -> Count:
    return Count(formula, count if count <= LARGEST_COUNT else None, math.log10(count) if count else None)


def _general(outcomes: int, n: int) -> Count:
    """K^N - 1, which is never computed when it is large."""
    log10 = n * math.log10(outcomes)
    return _product(f"{outcomes}^{n} - 1", outcomes**n - 1) if log10 < 17 else Count(f"{outcomes}^{n} - 1", None, log10)


def by_assumption(free: int, n: float | None, outcomes: float) -> ByAssumption:
    """For n observations that can each take one of `outcomes` values. n is None where they are not alike."""
    if n is None or not float(n).is_integer():
        return ByAssumption(_product(str(free), free), None, None)
    independent = _product(str(int(n)) if free == 1 else f"{int(n)} * {free}", int(n) * free)
    general = _general(int(outcomes), int(n)) if math.isfinite(outcomes) else None
    return ByAssumption(_product(str(free), free), independent, general)


def criteria(log_likelihood: Real, free: int, n: Real) -> tuple[Real, Real, Real]:
    """AIC, AICc (inf where n is too small for it) and BIC."""
    aic = 2 * free - 2 * log_likelihood
    room = n - free - 1
    return aic, aic + np.divide(2.0 * free * (free + 1), room * (room > 0)), free * np.log(n) - 2 * log_likelihood


def plain_likelihood(log_likelihood: float) -> float | None:
    """None when a double cannot hold it."""
    fits = math.log(sys.float_info.min) < log_likelihood < math.log(sys.float_info.max)
    return math.exp(log_likelihood) if fits else None
