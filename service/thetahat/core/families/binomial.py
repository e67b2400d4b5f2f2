"""The binomial distribution."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.domain import (
    COUNTS,
    PROBABILITY,
)
from thetahat.core.calculus.functions import (
    exp,
)
from thetahat.core.calculus.gamma import (
    log_binomial,
)
from thetahat.core.calculus.graph import Op
from thetahat.core.calculus.tails import (
    both_tails,
    log_incomplete_beta,
)
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Bound, Family, Known, Values
from thetahat.core.families.pivots import wilson


def _tail(upper: bool, p: Real, x: Real, trials: Real) -> Real:
    return log_incomplete_beta(not upper, x + 1, trials - x, p, 1 - p)


_log_cdf, _log_survival = both_tails(
    lambda upper, sign: Op(
        "binomial tail",
        partial(_tail, upper),
        lambda _, tail, p, x, trials: -sign * trials * exp(log_binomial(x, trials - 1, p) - tail),
        costly=True,
    )
)


class Binomial(Family):
    """Successes out of a known number of `trials`."""

    name = "binomial"
    parameters = {"p": PROBABILITY}
    support = COUNTS
    needs_trials = True
    regress = "p"
    examples = ((0.3,), (0.95,))
    pivot_method = "wilson"
    density = "choose(trials, x) p^x (1 - p)^(trials - x)"
    estimator = "p = sum(x) / sum(trials)"
    scipy, r = "binom(trials, p)", "dbinom(x, trials, p)"

    def log_density(self, x: Real, p: Real, trials: Real) -> Real:
        return log_binomial(x, trials, p)

    def log_cdf(self, x: Real, p: Real, trials: Real) -> Real:
        return _log_cdf(p, x, trials)

    def log_survival(self, x: Real, p: Real, trials: Real) -> Real:
        return _log_survival(p, x, trials)

    def moments(self, p: Real, trials: Real) -> tuple[Real, Real]:
        return trials * p, trials * p * (1 - p)

    def draw(self, generator: np.random.Generator, size: int, p: Real, trials: Real) -> Array:
        return generator.binomial(np.asarray(trials, dtype=np.int64), p, size).astype(float)

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        successes, trials = self.successes(data)
        return [((successes + 0.5) / (trials + 1),)]

    def closed_form(self, data: Rows, known: Known) -> Values | None:
        return (np.divide(*self.successes(data)),)

    def pivots(self, data: Rows, known: Known, p: Real) -> Mapping[str, Bound]:
        return {"p": wilson(p, self.successes(data)[1])}

    def successes(self, data: Rows) -> tuple[Real, Real]:
        return data.sum(data.x), data.sum(data.columns["trials"])
