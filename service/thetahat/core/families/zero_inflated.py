"""A count distribution with a share of extra zeros."""

from collections.abc import Sequence

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.domain import (
    COUNTS,
    Domain,
)
from thetahat.core.calculus.functions import log, log1p, logsumexp, where
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family, Known, Values

EXTRA_ZEROS = Domain(0.0, 1.0, edges=(0.0,))


class ZeroInflated(Family):
    """The parameters are those of `counts`, then the share of extra zeros."""

    counts: Family
    support = COUNTS
    wald_from = 500
    flat_in_mixtures = "Only the total of the extra zeros is known, and not how the components share them."

    def log_density(self, x: Real, *values: Real) -> Real:
        *rest, share = values
        counted = log1p(-share) + self.counts.log_density(x, *rest)
        return where(x > 0, counted, logsumexp(log(share), counted))

    def log_cdf(self, x: Real, *values: Real) -> Real:
        *rest, share = values
        return logsumexp(log(share), log1p(-share) + self.counts.log_cdf(x, *rest))

    def log_survival(self, x: Real, *values: Real) -> Real:
        *rest, share = values
        return log1p(-share) + self.counts.log_survival(x, *rest)

    def moments(self, *values: Real) -> tuple[Real, Real]:
        *rest, share = values
        mean, variance = self.counts.moments(*rest)
        return (1 - share) * mean, (1 - share) * (variance + share * mean**2)

    def draw(self, generator: np.random.Generator, size: int, *values: Real) -> Array:
        *rest, share = values
        return np.where(generator.random(size) < share, 0.0, self.counts.draw(generator, size, *rest))

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        zeros = np.clip(data.average(data.x == 0), 0.02, 0.999)
        weights = np.where(data.x > 0, 1, 0.01) * (1 if data.weights is None else data.weights)
        without_zeros, with_zeros = (self.counts.starts(rows, known)[0] for rows in (data.with_weights(weights), data))
        return [(*without_zeros, 0.9 * zeros), (*with_zeros, 0.1 * zeros)]
