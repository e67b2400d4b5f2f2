"""The functions that densities are written with. Each takes numbers, arrays or expressions."""

import math
from functools import reduce

import numpy as np
from scipy import special

from thetahat.core.arrays import Real, anywhere, piecewise
from thetahat.core.calculus.graph import EXP, NEGATE, SIGMOID, SOFTPLUS, Op, is_a, log, unary, where

__all__ = ["log", "where"]

LOG_ROOT_2PI = math.log(2 * math.pi) / 2

exp, sigmoid, softplus = EXP, SIGMOID, SOFTPLUS
expm1 = unary("expm1", np.expm1, lambda x, _: exp(x))
sqrt = unary("sqrt", np.sqrt, lambda _, y: 0.5 / y)
sin: Op = unary("sin", np.sin, lambda x, _: cos(x))
cos: Op = unary("cos", np.cos, lambda x, _: -sin(x))
tan = unary("tan", np.tan, lambda _, y: 1 + y * y)
tanh = unary("tanh", np.tanh, lambda x, _: 4 * sigmoid(2 * x) * sigmoid(-2 * x))
sinh: Op = unary("sinh", np.sinh, lambda x, _: cosh(x))
cosh: Op = unary("cosh", np.cosh, lambda x, _: sinh(x))
arcsinh = unary("arcsinh", np.arcsinh, lambda x, _: 1 / sqrt(1 + x * x))
arccot = unary("arccot", lambda x: np.arctan2(1, x), lambda x, _: -1 / (1 + x * x))
erf = unary("erf", special.erf, lambda x, _: 2 / math.sqrt(math.pi) * exp(-x * x))
erfc = unary("erfc", special.erfc, lambda x, _: -2 / math.sqrt(math.pi) * exp(-x * x))
erfinv = Op("erfinv", special.erfinv)
normal_quantile = Op("normal_quantile", special.ndtri)
floor = Op("floor", np.floor)
_log1p = unary("log1p", np.log1p, lambda x, _: 1 / (1 + x))


def log1p(x: Real) -> Real:
    has_stable_form = is_a(x, EXP) or (is_a(x, NEGATE) and is_a(x.args[0], SIGMOID))
    return log(1 + x) if has_stable_form else _log1p(x)


def logit(p: Real) -> Real:
    return p.args[0] if is_a(p, SIGMOID) else log(p) - log1p(-p)


def times(count: Real, value: Real) -> Real:
    """`count * value`, where a count of 0 gives 0 even against an infinite log."""
    return where(count > 0, count * value, 0.0)


def positive_part(x: Real) -> Real:
    return (x + abs(x)) / 2


def _wrap(angle: Real) -> Real:
    return angle - 2 * np.pi * np.ceil((angle - np.pi) / (2 * np.pi))


wrap = unary("wrap", _wrap, lambda *_: 1)
"""The same angle in (-pi, pi]."""


def _log1mexp(x: Real) -> Real:
    return np.where(x > -math.log(2), np.log(-np.expm1(x)), np.log1p(-np.exp(x)))[()]


log1mexp = unary("log1mexp", _log1mexp, lambda x, y: -exp(x - y))
"""log(1 - exp(x)): one tail from the log of the other."""


def _log1mexpexp(x: Real) -> Real:
    return np.where(x < -40, x, np.log(-np.expm1(-np.exp(x))))[()]


_bernoulli_ratio = unary(
    "u / expm1(u)",
    lambda u: 1 / special.exprel(u),
    lambda u, y: y * where(u < 1e-4, -0.5 - u / 12, (1 - y) / u - 1),
)
_log_extreme_value_cdf = unary("log1mexpexp", _log1mexpexp, lambda x, _: _bernoulli_ratio(exp(x)))


def log1mexpexp(x: Real) -> Real:
    """log(1 - exp(-exp(x))): the log-CDF from the log of the cumulative hazard."""
    return where(x > 7, 0.0, _log_extreme_value_cdf(x))


def _logsumexp(*terms: Real) -> Real:
    # The floor keeps the shift finite when every term is -inf.
    peak = reduce(np.maximum, terms, -1e300)
    return peak + np.log(reduce(np.add, [np.exp(term - peak) for term in terms]))


logsumexp = Op("logsumexp", _logsumexp, lambda i, node, *terms: exp(terms[i] - node))

deviance = unary("deviance", lambda ratio: (ratio - 1) - np.log(ratio), lambda ratio, _: (ratio - 1) / ratio)
"""ratio - 1 - log(ratio). Densities written with it keep their digits at huge shapes."""


def _log1p_square(z: Real) -> Real:
    return piecewise(abs(z) < 1e100, lambda z: np.log1p(z * z), lambda z: 2 * np.log(abs(z)), z)


log1p_square = unary("log1p_square", _log1p_square, lambda z, _: 2 * z * (1 / (1 + z * z)))
"""log(1 + z^2), even where the square overflows."""


def _mills_series(z: Real, _: Real) -> Real:
    s = 1 / (z * z)
    return -(1 - s * (2 - s * (10 - s * (74 - s * (706 - 8162 * s))))) / z


def _mills_excess_slope(i: int, excess: Real, z: Real, y: Real) -> Real:
    s = 1 / (z * z)
    series = s * (1 - s * (6 - s * (50 - s * (518 - s * (6354 - 89782 * s)))))
    return 0 if i else where(z < -35, series, 1 - y * excess)


_mills_excess = Op("mills_excess", lambda z, y: piecewise(z < -35, _mills_series, np.add, z, y), _mills_excess_slope)
"""z + y, where y is inverse_mills(z). The sum cancels far below 0."""
inverse_mills = unary(
    "inverse_mills",
    lambda z: math.sqrt(2 / math.pi) / special.erfcx(-z / math.sqrt(2)),
    lambda z, y: -y * _mills_excess(z, y),
)
"""The standard normal's density over its CDF."""

log_normal_cdf = unary("log_normal_cdf", special.log_ndtr, lambda z, _: inverse_mills(z))


def log_normal_density(z: Real) -> Real:
    return -0.5 * (z * z) - LOG_ROOT_2PI


def _log1p_over_derivative(order: int, shape: Real, z: Real, previous: Real) -> Real:
    """The first or second derivative in `shape` of log1p(shape z) / shape, from the one before."""
    ratio = z / (1 + shape * z)
    direct = (ratio - previous if order == 1 else -ratio * ratio - 2 * previous) / shape
    if not anywhere(abs(shape) < 1e-2):
        return direct
    u = shape * z
    coefficients = [(-1) ** k * math.perm(k, order) / (k + 1) for k in range(order + 8, order - 1, -1)]
    return np.where(abs(u) < 1e-2, z ** (order + 1) * np.polyval(coefficients, u), direct)[()]


def _first_partial(i: int, node: Real, shape: Real, z: Real, _: Real) -> Real:
    return (_log1p_over_second(shape, z, node), -z / (1 + shape * z) / (1 + shape * z), 0)[i]


_log1p_over_second = Op("log1p_over''", lambda *args: _log1p_over_derivative(2, *args))
_log1p_over_first = Op("log1p_over'", lambda *args: _log1p_over_derivative(1, *args), _first_partial)
log1p_over = Op(
    "log1p_over",
    lambda shape, z: piecewise(abs(shape) < 1e-100, lambda s, z: z + 0 * s, lambda s, z: np.log1p(s * z) / s, shape, z),
    lambda i, node, shape, z: 1 / (1 + shape * z) if i else _log1p_over_first(shape, z, node),
)
"""log1p(shape * z) / shape, smooth through shape 0."""


def expm1_over(shape: Real, y: Real) -> Real:
    """expm1(shape * y) / shape: the inverse of `log1p_over`."""
    u = shape * y
    series = 1 + u / 2 * (1 + u / 3 * (1 + u / 4 * (1 + u / 5 * (1 + u / 6 * (1 + u / 7)))))
    return where(abs(u) < 1e-2, y * series, expm1(u) / shape)
