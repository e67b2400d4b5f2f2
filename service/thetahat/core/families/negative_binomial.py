"""The negative binomial distribution."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.differenced import differenced
from thetahat.core.calculus.domain import COUNTS, POSITIVE
from thetahat.core.calculus.functions import exp, log
from thetahat.core.calculus.gamma import log_negative_binomial
from thetahat.core.calculus.graph import Op
from thetahat.core.calculus.tails import both_tails, log_incomplete_beta
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family, Known, Limit, Values
from thetahat.core.families.poisson import Poisson, rough_rate


def _tail(upper: bool, log_size: Real, mean: Real, x: Real) -> Real:
    size = np.exp(log_size)
    return log_incomplete_beta(upper, size, x + 1, size / (size + mean), mean / (size + mean))


def _differenced_tail(upper: bool, sign: int) -> Op:
    def slope(tail: Real, log_size: Real, mean: Real, x: Real) -> Real:
        size = exp(log_size)
        return -sign * (size + x) / (size + mean) * exp(log_negative_binomial(x, mean, size) - tail)

    return differenced(partial(_tail, upper), arity=3, slope=slope)


_log_cdf, _log_survival = both_tails(_differenced_tail)


class NegativeBinomial(Family):
    """Counts that vary more than a Poisson's: the variance is mean + mean^2 / size."""

    name = "negative_binomial"
    also_called = ("nb", "nbinom", "negbin")
    parameters = {"mean": POSITIVE, "size": POSITIVE}
    support = COUNTS
    regress, exposed = "mean", ("mean",)
    examples = ((6, 2), (0.8, 0.2), (3e3, 15))
    limits = (Limit("poisson", lambda rate: (rate, 500 * (1 + rate)), shared={"mean": "rate"}),)
    wald_from = 200
    density = "Gamma(x + size) / (Gamma(size) x!) q^size (1 - q)^x, q = size / (size + mean)"
    scipy, r = "nbinom(n=size, p=size / (size + mean))", "dnbinom(x, size, mu = mean)"

    def log_density(self, x: Real, mean: Real, size: Real) -> Real:
        return log_negative_binomial(x, mean, size)

    def log_cdf(self, x: Real, mean: Real, size: Real) -> Real:
        return _log_cdf(log(size), mean, x)

    def log_survival(self, x: Real, mean: Real, size: Real) -> Real:
        return _log_survival(log(size), mean, x)

    def moments(self, mean: Real, size: Real) -> tuple[Real, Real]:
        return mean, mean + mean**2 / size

    def draw(self, generator: np.random.Generator, count: int, mean: Real, size: Real) -> Array:
        return Poisson().draw(generator, count, generator.gamma(size, mean / size, count))

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        rate = rough_rate(data)
        expected = data.spread(rate) * data.columns.get("exposure", np.ones(data.size))
        excess = data.sum(np.square(data.x - expected) - data.x)
        return [(rate, data.sum(expected * expected) / np.maximum(excess, 0.1 * data.sum(expected)))]
