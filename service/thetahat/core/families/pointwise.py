"""A family's functions at any x, inside its support or not, and the mass of an interval."""

import math
from collections.abc import Callable

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.functions import log1mexp, where
from thetahat.core.families.base import Family

_NOTHING = -1e100
"""A log-probability below this counts as -inf, so that its derivatives cannot overflow."""


def guarded(log_probability: Real) -> Real:
    """-inf, with derivatives of 0, in place of NaN or next to nothing."""
    return where(log_probability > _NOTHING, log_probability, -math.inf)


def log_density_or_zero(family: Family, x: Real, *values: Real) -> Real:
    """The log-density at an x that the parameters may put outside the support."""
    named = dict(zip(family.parameters, values, strict=False))
    result = guarded(family.log_density(x, *values))
    if family.lower_end:
        result = where(x < named[family.lower_end], -math.inf, result)
    if family.upper_end:
        result = where(x > named[family.upper_end], -math.inf, result)
    return result


def _log_difference(near: Real, far: Real) -> Real:
    return where(far - near > -50, near + log1mexp(far - near), near)


def log_mass_from_tails(cdf: tuple[Real, Real], survival: tuple[Real, Real]) -> Real:
    """The log-mass of an interval from the logs of both tails at its two ends. The nearer tail keeps its digits."""
    return where(cdf[1] < survival[0], _log_difference(cdf[1], cdf[0]), _log_difference(survival[0], survival[1]))


def log_mass(family: Family, low: Real, high: Real, *values: Real) -> Real:
    """log P(low < X <= high), for ends inside the support."""
    cdf = family.log_cdf(low, *values), family.log_cdf(high, *values)
    return log_mass_from_tails(cdf, (family.log_survival(low, *values), family.log_survival(high, *values)))


def _where_inside(
    inside: Array, function: Callable[..., Real], x: Array, values: tuple[Real, ...], rest: Real
) -> Array:
    result = np.array(np.broadcast_to(rest, inside.shape), dtype=float)
    if inside.any():
        at = [np.broadcast_to(value, inside.shape)[inside] if np.ndim(value) else value for value in values]
        result[inside] = function(np.broadcast_to(x, inside.shape)[inside], *at)
    return result


def log_density_at(family: Family, x: Array, *values: Real) -> Array:
    """Numbers only."""
    support = family.support
    inside = ((x >= support.lower) & (x <= family.last(*values))) | support.circular
    inside = inside & (x == np.floor(x) if support.discrete else True) & np.ones(np.broadcast(x, *values).shape, bool)
    if not support.discrete:
        # At an open end the density is its limit, which the formula may give as 0 * inf.
        x = np.where((x == support.lower) & ~support.contains(x), np.nextafter(x, np.inf) + 1e-300, x)
        x = np.where((x == support.upper) & ~support.contains(x), np.nextafter(x, -np.inf), x)
    return _where_inside(inside, lambda *args: log_density_or_zero(family, *args), x, values, -np.inf)


def log_tails_at(family: Family, x: Array, *values: Real) -> tuple[Array, Array]:
    """The log-CDF and the log-survival. Numbers only."""
    support = family.support
    x = np.floor(x) if support.discrete else x
    below, above = x < support.lower if support.discrete else x <= support.lower, x >= family.last(*values)
    inside = ~below & ~above & np.ones(np.broadcast(x, *values).shape, bool)
    cdf = _where_inside(inside, family.log_cdf, x, values, np.where(below, -np.inf, 0.0))
    survival = _where_inside(inside, family.log_survival, x, values, np.where(below, 0.0, -np.inf))
    return np.minimum(cdf, 0), np.minimum(survival, 0)
