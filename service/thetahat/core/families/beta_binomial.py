"""The beta-binomial distribution."""

from collections.abc import Sequence

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.domain import (
    COUNTS,
    POSITIVE,
)
from thetahat.core.calculus.gamma import (
    log_negative_binomial,
)
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family, Known, Limit, Values


class BetaBinomial(Family):
    """Successes out of `trials`, where each row has a chance of its own."""

    name = "beta_binomial"
    parameters = {"alpha": POSITIVE, "beta": POSITIVE}
    support = COUNTS
    needs_trials = True
    examples = ((2, 5), (0.4, 0.7))
    limits = (Limit("binomial", lambda p: (1e5 * p, 1e5 * (1 - p))),)
    wald_from = 500
    no_maximum = "Each row is all successes or all failures. Use bernoulli on the rows."
    flat_top = "With one trial in a row, only alpha / (alpha + beta) matters."
    density = "choose(trials, x) B(x + alpha, trials - x + beta) / B(alpha, beta)"
    scipy, r = "betabinom(trials, alpha, beta)", "extraDistr::dbbinom(x, trials, alpha, beta)"

    def log_density(self, x: Real, alpha: Real, beta: Real, trials: Real) -> Real:
        # Two negative binomials of one p, given their sum. Any p serves; this one puts all three near their peaks.
        size = alpha + beta
        ratio = trials / size
        parts = log_negative_binomial(x, alpha * ratio, alpha) + log_negative_binomial(trials - x, beta * ratio, beta)
        return parts - log_negative_binomial(trials, trials, size)

    def moments(self, alpha: Real, beta: Real, trials: Real) -> tuple[Real, Real]:
        size = alpha + beta
        return trials * alpha / size, trials * alpha * beta * (size + trials) / (size**2 * (size + 1))

    def draw(self, generator: np.random.Generator, size: int, alpha: Real, beta: Real, trials: Real) -> Array:
        return generator.binomial(np.asarray(trials, dtype=np.int64), generator.beta(alpha, beta, size)).astype(float)

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        shares = data.with_x((data.x + 0.3) / (data.columns["trials"] + 0.6))
        size = np.clip(shares.mean * (1 - shares.mean) / shares.variance, 1, 1e4)
        return [(size * shares.mean, size * (1 - shares.mean))]
