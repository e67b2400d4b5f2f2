"""Logs of the incomplete gamma and beta functions, accurate where the functions themselves underflow."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from thetahat.core.arrays import Array, Real, anywhere, piecewise
from thetahat.core.calculus.differenced import differenced
from thetahat.core.calculus.functions import exp, log
from thetahat.core.calculus.gamma import log_beta_of_logit, log_gamma_of_log
from thetahat.core.calculus.graph import Op

_NODES, _WEIGHTS = np.polynomial.laguerre.laggauss(24)


def log_decaying_integral(log_decay: Callable[[Array], Array], rate: Array) -> Real:
    """log of the integral of exp(log_decay(t)) over t > 0, where log_decay(t) is close to -rate * t."""
    nodes = _NODES[:, None]
    return np.log(_WEIGHTS @ np.exp(log_decay(nodes / rate) + nodes) / rate)


def log_with_far_tail(probability: Real, is_far: Real, far_tail: Callable[..., Real], *args: Real) -> Real:
    """log(probability), recomputed as `far_tail(*args)` where it `is_far` out."""
    result = np.log(probability)
    if not anywhere(is_far):
        return result
    result = np.array(result, ndmin=1)
    mask = np.broadcast_to(is_far, result.shape)
    result[mask] = far_tail(*(np.broadcast_to(arg, result.shape)[mask] for arg in args))
    return result.reshape(np.shape(probability))[()]


def _far_lower_gamma(a: Array, y: Array) -> Real:
    return log_gamma_of_log(y / a, a) + log_decaying_integral(lambda t: -a * t - y * np.expm1(-t), a - y)


def _far_upper_gamma(a: Array, y: Array) -> Real:
    decay = log_decaying_integral(lambda t: (a - 1) * np.log1p(t / y) - t, 1 - (a - 1) / y)
    return log_gamma_of_log(y / a, a) - np.log(y) + decay


def log_incomplete_gamma(upper: bool, a: Real, y: Real) -> Real:
    """log P(a, y), or log Q(a, y) if `upper`. Numbers only."""
    probability = special.gammaincc(a, y) if upper else special.gammainc(a, y)
    is_far = (probability < 1e-280) & (y > 0) & (y < np.inf)
    return log_with_far_tail(probability, is_far, _far_upper_gamma if upper else _far_lower_gamma, a, y)


def far_incomplete_beta(a: Array, b: Array, x: Array, y: Array) -> Real:
    odds = x / y
    decay = log_decaying_integral(lambda t: -a * t + (b - 1) * np.log1p(-odds * np.expm1(-t)), a - (b - 1) * odds)
    return log_beta_of_logit(x, y, a, b) - np.log(y) + decay


def log_incomplete_beta(upper: bool, a: Real, b: Real, x: Real, y: Real) -> Real:
    """log I_x(a, b), or the log of its complement if `upper`. y is 1 - x, to full precision. Numbers only."""
    if upper:
        a, b, x, y = b, a, y, x
    probability = piecewise(
        y > 1e-3, lambda a, b, x, _: special.betainc(a, b, x), lambda a, b, _, y: special.betaincc(b, a, y), a, b, x, y
    )
    return log_with_far_tail(probability, (probability < 1e-280) & (x > 0), far_incomplete_beta, a, b, x, y)


def both_tails(build: Callable[[bool, int], Op]) -> tuple[Op, Op]:
    """The log-CDF and the log-survival from `build(upper, sign)`, where `sign` is that of their slope in x."""
    return build(False, 1), build(True, -1)


def _gamma_tail(upper: bool, log_shape: Real, ratio: Real) -> Real:
    shape = np.exp(log_shape)
    return log_incomplete_gamma(upper, shape, shape * ratio)


log_gamma_cdf, log_gamma_survival = both_tails(
    lambda upper, sign: differenced(
        partial(_gamma_tail, upper),
        arity=2,
        slope=lambda tail, log_shape, ratio: sign * exp(log_gamma_of_log(ratio, exp(log_shape)) - log(ratio) - tail),
    )
)
"""Of (log shape, x / mean). With the mean held still, a tail is smooth in the shape however large that is."""
