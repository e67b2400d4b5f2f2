"""Every differentiation rule, and the special functions where they are hardest, against mpmath."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.core.precise import precise_jet
from thetahat.core.calculus import functions, gamma, graph
from thetahat.core.calculus.derivatives import jet
from thetahat.core.calculus.functions import exp, log, log1p, sigmoid, where
from thetahat.core.calculus.graph import Op, as_expr, in_order, symbol
from thetahat.core.calculus.program import Program

ANY, POSITIVE = (-30.0, -1.3, 1e-7, 0.4, 25.0), (1e-8, 0.3, 1.7, 14.9, 15.1, 1e8)
PAIRS = ((0.7, 2.3), (40.0, 0.01))
NEAR_ZERO_SHAPE = [
    (shape, z) for shape in (0.0, 1e-12, -1e-6, 3e-3, -0.0099, 0.011, 0.4) for z in (-0.9, 0.02, 3.0, 80.0)
]


def _xlogx(x):
    return x * mp.log(x) if x else 0


def _poisson(count, mean):
    return count * mp.log(mean) - mean - mp.loggamma(count + 1)


RULES = {
    "arithmetic": (lambda a, b: (a + b) * (a - b) / (-a * b + 3), None, PAIRS),
    "powers": (lambda a, b: a**b + a**3 + b**-0.5 + 2**a + (a * b) ** 2, None, PAIRS),
    "abs": (lambda x: abs(x) * x, None, ANY),
    "where": (lambda x: where(x > 0, log(x), x * x), lambda x: mp.log(x) if x > 0 else x * x, ANY),
    "log of exp": (lambda a, b: log(a * exp(b)) / exp(a), lambda a, b: (mp.log(a) + b) / mp.exp(a), PAIRS),
    "log of sigmoid": (lambda x: log(sigmoid(x)), lambda x: -mp.log1p(mp.exp(-x)), ANY),
    "log1p of -sigmoid": (lambda x: log1p(-sigmoid(x)), lambda x: -mp.log1p(mp.exp(x)), ANY),
    **{
        name: (getattr(functions, name), getattr(mp, name), ANY)
        for name in ("exp", "expm1", "sin", "cos", "tan", "sinh", "cosh", "sigmoid")
    },
    **{name: (getattr(functions, name), getattr(mp, name), POSITIVE) for name in ("log", "log1p", "sqrt")},
    **{name: (getattr(functions, name), getattr(mp, name), (-3.0, 1e-7, 0.4, 4.0)) for name in ("tanh", "erf", "erfc")},
    "arcsinh": (functions.arcsinh, mp.asinh, ANY),
    "arccot": (functions.arccot, lambda x: mp.atan2(1, x), ANY),
    "softplus": (functions.softplus, lambda x: mp.log1p(mp.exp(x)), ANY),
    "logit": (functions.logit, lambda p: mp.log(p / (1 - p)), (1e-9, 0.3, 0.999)),
    "wrap": (lambda x: functions.wrap(x) ** 2, lambda x: mp.arg(mp.expj(x)) ** 2, ANY),
    "log1mexp": (functions.log1mexp, lambda x: mp.log1p(-mp.exp(x)), (-600.0, -3.0, -0.5, -1e-12)),
    "log1mexpexp": (functions.log1mexpexp, lambda x: mp.log(-mp.expm1(-mp.exp(x))), (-800.0, -30.0, -3.0, 0.5, 2.0)),
    "logsumexp": (functions.logsumexp, lambda a, b: mp.log(mp.exp(a) + mp.exp(b)), ((0.7, 2.3), (-900.0, -901.0))),
    "deviance": (functions.deviance, lambda r: r - 1 - mp.log(r), (*POSITIVE, 1.001)),
    "log_normal_cdf": (functions.log_normal_cdf, lambda z: mp.log(mp.ncdf(z)), (-1e7, -1e4, -40.0, -1.0, 0.3, 5.0)),
    "inverse_mills": (functions.inverse_mills, lambda z: mp.npdf(z) / mp.ncdf(z), (-1e3, -40.0, -1.0, 0.3, 9.0)),
    "log1p_square": (functions.log1p_square, lambda z: mp.log1p(z * z), (*ANY, 1e120)),
    "log1p_over": (functions.log1p_over, lambda s, z: mp.log1p(s * z) / s if s else z, NEAR_ZERO_SHAPE),
    "expm1_over": (functions.expm1_over, lambda s, y: mp.expm1(s * y) / s if s else y, NEAR_ZERO_SHAPE),
    "lgamma": (gamma.lgamma, lambda x: mp.log(abs(mp.gamma(x))), (*POSITIVE, -2.5)),
    "stirling": (gamma.stirling, lambda x: mp.loggamma(x + 1) - _xlogx(x) + x, POSITIVE),
    "log_rising": (gamma.log_rising, lambda a, k: mp.loggamma(a + k) - mp.loggamma(a), (*PAIRS, (1e6, 0.5))),
    "log_poisson": (lambda mean: gamma.log_poisson(7.0, mean), lambda mean: _poisson(7, mean), POSITIVE),
    "log_poisson at 0": (lambda mean: gamma.log_poisson(0.0, mean), lambda mean: -mean, POSITIVE),
    "log_poisson at 1e12": (
        lambda m: gamma.log_poisson(1e12, m),
        lambda m: _poisson(mp.mpf(10**12), m),
        (1.000001e12,),
    ),
    "log_gamma_of_log": (
        gamma.log_gamma_of_log,
        lambda r, a: a * mp.log(r * a) - r * a - mp.loggamma(a),
        (*PAIRS, (1.0001, 1e8)),
    ),
}
"""Our function, the same in mpmath (None if it is written alike), and where to compare them."""


def our_jet(function, point):
    symbols = [symbol(f"test {i}") for i in range(len(point))]
    expr = as_expr(function(*symbols))
    gradient, hessian = jet(expr, symbols)
    outputs = [expr, *gradient, *(entry for row in hessian for entry in row)]
    with np.errstate(all="ignore"):
        return outputs, Program(symbols, outputs)(list(point))


def points_of(name):
    return [np.atleast_1d(point) for point in RULES[name][2]]


@pytest.mark.parametrize("name", RULES)
@mp.workdps(120)
def test_a_rule_matches_mpmath(name):
    ours, theirs, _ = RULES[name]
    table = []
    for point in points_of(name):
        value, gradient, hessian = precise_jet(theirs or ours, point, np.where(point == 0, 1, abs(point)) / 1e6)
        table.append([value, *gradient, *np.ravel(hessian)])
        assert_allclose(our_jet(ours, point)[1], table[-1], rtol=1e-8, atol=1e-60, err_msg=str(point))
    # Long arrays take other paths than single numbers do.
    columns = np.repeat(points_of(name), 400, axis=0).T
    on_arrays = np.array(np.broadcast_arrays(*our_jet(ours, columns)[1]))
    assert_allclose(on_arrays[:, ::400].T, table, rtol=1e-8, atol=1e-60)


def test_every_rule_is_tested():
    tested = {node.op for name in RULES for node in in_order(our_jet(RULES[name][0], points_of(name)[0])[0])}
    declared = {op for module in (graph, functions, gamma) for op in vars(module).values() if isinstance(op, Op)}
    assert not [op.name for op in declared - tested if op.partial]
