"""The beta distribution."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import special

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.differenced import STEP, differenced
from thetahat.core.calculus.domain import POSITIVE, Support
from thetahat.core.calculus.functions import exp, log, log1p, sigmoid, sqrt
from thetahat.core.calculus.gamma import log_beta_of_logit
from thetahat.core.calculus.graph import Op
from thetahat.core.calculus.tails import both_tails, log_incomplete_beta
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family, Known, Values


def _tail(upper: bool, log_odds: Real, log_size: Real, x: Real) -> Real:
    size = np.exp(log_size)
    return log_incomplete_beta(upper, size * sigmoid(log_odds), size * sigmoid(-log_odds), x, 1 - x)


def _log_density(x: Real, alpha: Real, beta: Real) -> Real:
    return log_beta_of_logit(x, 1 - x, alpha, beta) - log(x) - log1p(-x)


def _differenced_tail(upper: bool, sign: int) -> Op:
    """Of (log(alpha / beta), log(alpha + beta), x). A step in the first stays small beside the spread."""

    def slope(tail: Real, log_odds: Real, log_size: Real, x: Real) -> Real:
        return sign * exp(_log_density(x, exp(log_size) * sigmoid(log_odds), exp(log_size) * sigmoid(-log_odds)) - tail)

    def steps(log_odds: Real, log_size: Real, _: Real) -> tuple[Real, Real]:
        return STEP / sqrt(1 + exp(log_size) * sigmoid(log_odds) * sigmoid(-log_odds)), STEP

    return differenced(partial(_tail, upper), arity=3, steps=steps, slope=slope)


_log_cdf, _log_survival = both_tails(_differenced_tail)
_quantile = Op("beta quantile", special.betaincinv)


class Beta(Family):
    """Shares and rates strictly between 0 and 1."""

    name = "beta"
    parameters = {"alpha": POSITIVE, "beta": POSITIVE}
    support = Support(0.0, 1.0)
    examples = ((2, 5), (0.4, 0.7), (3e4, 1e4))
    wald_from = 50
    density = "x^(alpha - 1) (1 - x)^(beta - 1) / B(alpha, beta)"
    scipy, r = "beta(a=alpha, b=beta)", "dbeta(x, alpha, beta)"

    def log_density(self, x: Real, alpha: Real, beta: Real) -> Real:
        return _log_density(x, alpha, beta)

    def log_cdf(self, x: Real, alpha: Real, beta: Real) -> Real:
        return _log_cdf(log(alpha) - log(beta), log(alpha + beta), x)

    def log_survival(self, x: Real, alpha: Real, beta: Real) -> Real:
        return _log_survival(log(alpha) - log(beta), log(alpha + beta), x)

    def quantile_guess(self, p: Real, alpha: Real, beta: Real) -> Real:
        return _quantile(alpha, beta, p)

    def moments(self, alpha: Real, beta: Real) -> tuple[Real, Real]:
        size = alpha + beta
        return alpha / size, alpha * beta / (size**2 * (size + 1))

    def draw(self, generator: np.random.Generator, size: int, alpha: Real, beta: Real) -> Array:
        return generator.beta(alpha, beta, size)

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        size = np.maximum(data.mean * (1 - data.mean) / data.variance - 1, 0.1)
        return [(size * data.mean, size * (1 - data.mean))]
