"""Exact confidence bounds that several families share."""

from collections.abc import Callable

import numpy as np
from scipy import special

from thetahat.core.arrays import Real
from thetahat.core.families.base import Bound


def per_count(function: Callable[[Real], Real], n: Real) -> Real:
    """`function(n)`, computed once for each distinct n: groups are many, and their sizes few."""
    if not np.ndim(n):
        return function(n)
    distinct, index = np.unique(n, return_inverse=True)
    return function(distinct)[index]


def gamma_pivot(shape: Real, probability: float) -> Real:
    """A quantile of the gamma distribution of scale 1."""
    return per_count(lambda a: special.gammaincinv(a, probability), shape)


def root_mean_square_pivot(estimate: Real, n: Real, freedom: Real) -> Bound:
    """For a scale such that n (estimate / scale)^2 is chi-square."""
    return lambda q: estimate * np.sqrt(n / 2 / gamma_pivot(freedom / 2, 1 - q))


def wilson(p: Real, trials: Real) -> Bound:
    def bound(q: float) -> Real:
        z = special.ndtri(q)
        centre, half = p + z * z / (2 * trials), z * np.sqrt(p * (1 - p) / trials + (z / (2 * trials)) ** 2)
        return np.where(p == (z > 0), p, (centre + half) / (1 + z * z / trials))[()]

    return bound
