"""The gamma function and the densities built on it.

Differences of `lgamma` cancel at large arguments. So, as in Loader's saddle-point method (2000), each density is a
deviance, which is small near the mean, plus Stirling remainders, which grow only like a logarithm.
"""

import numpy as np
from scipy import special

from thetahat.core.arrays import Real, piecewise
from thetahat.core.calculus.functions import LOG_ROOT_2PI, deviance, log, log1p
from thetahat.core.calculus.graph import Op, unary

_SERIES_FROM = 15


def _stirling_series(x: Real) -> Real:
    s = 1 / (x * x)
    return LOG_ROOT_2PI + np.log(x) / 2 + (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680 - s / 1188)))) / x


def _first_series(x: Real) -> Real:
    s = 1 / (x * x)
    return 0.5 / x - s * (1 / 12 - s * (1 / 120 - s * (1 / 252 - s * (1 / 240 - s / 132))))


def _second_series(x: Real) -> Real:
    s = 1 / (x * x)
    return s * ((1 / 6 - s * (1 / 30 - s * (1 / 42 - s * (1 / 30 - s * 5 / 66)))) / x - 0.5)


def _trigamma(x: Real) -> Real:
    if np.size(x) < 300 or x.min() <= 0:
        return special.polygamma(1, x)[()] if np.min(x) <= 0 else special.zeta(2, x)
    # On long arrays the recurrence up to the series is ten times faster than SciPy's zeta.
    far = x + _SERIES_FROM
    return sum(1 / np.square(x + k) for k in range(_SERIES_FROM + 1)) + _second_series(far) + 1 / far


trigamma = Op("trigamma", _trigamma)
digamma = unary("digamma", special.psi, lambda x, _: trigamma(x))
lgamma = unary("lgamma", special.gammaln, lambda x, _: digamma(x))

_stirling_second = Op(
    "stirling''", lambda x: piecewise(x < _SERIES_FROM, lambda x: _trigamma(x + 1) - 1 / x, _second_series, x)
)
_stirling_first = unary(
    "stirling'",
    lambda x: piecewise(x < _SERIES_FROM, lambda x: special.psi(x + 1) - np.log(x), _first_series, x),
    lambda x, _: _stirling_second(x),
)
stirling = unary(
    "stirling",
    lambda x: piecewise(
        x < _SERIES_FROM, lambda x: special.gammaln(x + 1) - x * np.log(x + 1e-300) + x, _stirling_series, x
    ),
    lambda x, _: _stirling_first(x),
)
"""log(x!) - (x log x - x)."""

count_deviance = Op(
    "count_deviance",
    lambda count, mean: np.where(count > 0, count * deviance(np.divide(mean, count)), mean)[()],
    lambda _, __, count, mean: 1 - count / mean,
)
"""count * deviance(mean / count), which is `mean` at a count of 0. The count is data."""


def log_rising(a: Real, steps: Real) -> Real:
    """lgamma(a + steps) - lgamma(a)."""
    return stirling(a + steps) - stirling(a) + (a - 1) * log1p(steps / a) + steps * (log(a + steps) - 1)


def log_poisson(count: Real, mean: Real) -> Real:
    return -count_deviance(count, mean) - stirling(count)


def log_binomial(count: Real, trials: Real, p: Real) -> Real:
    return log_poisson(count, trials * p) + log_poisson(trials - count, trials * (1 - p)) + stirling(trials)


def log_negative_binomial(count: Real, mean: Real, size: Real) -> Real:
    ratio = (size + count) / (size + mean)
    remainders = stirling(size + count) - stirling(size) - log1p(count / size)
    return log_poisson(count, mean * ratio) - size * deviance(ratio) + remainders


def log_gamma_of_log(ratio: Real, shape: Real) -> Real:
    """The log-density of log(X), for a gamma X at `ratio` times its mean."""
    return log(shape) - stirling(shape) - shape * deviance(ratio)


def log_beta_of_logit(x: Real, one_minus_x: Real, a: Real, b: Real) -> Real:
    """The log-density of logit(X), for a beta X at x."""
    both = a + b
    return (
        log_gamma_of_log(x * (both / a), a) + log_gamma_of_log(one_minus_x * (both / b), b) + stirling(both) - log(both)
    )


def log_student(z: Real, df: Real) -> Real:
    constant = log_rising(df / 2, 0.5) - log(df / 2) / 2 - LOG_ROOT_2PI
    return constant - (df + 1) / 2 * log1p(z * z / df)
