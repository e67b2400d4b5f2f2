"""Functions defined by a distribution, as differentiable expressions: tails from a density, quantiles from tails."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.caching import cached_property
from thetahat.core.calculus.derivatives import derivative, jet
from thetahat.core.calculus.domain import Domain, Support
from thetahat.core.calculus.functions import exp, logit
from thetahat.core.calculus.graph import Expr, Op, as_expr, substitute, symbol
from thetahat.core.calculus.inversion import increasing_root
from thetahat.core.calculus.program import Program
from thetahat.core.calculus.quadrature import modes, reach, tail_integrals

Function = Callable[..., Real]
"""(x, *parameters) -> a log-density or the log of a tail."""


def _dummies(count: int) -> list[Expr]:
    return [symbol(f"argument {i}") for i in range(count)]


def _partial_of(function: Function, index: int, args: Sequence[Expr]) -> Expr:
    """The derivative of `function` in one argument, at `args`."""
    dummies = _dummies(len(args))
    return substitute(derivative(as_expr(function(*dummies)), dummies[index]), dict(zip(dummies, args, strict=True)))


class IntegratedTails:
    """The log-CDF and log-survival of a density that has no closed form for them.

    Both are functions of (x, the last value of a discrete support, *parameters, *data).
    """

    def __init__(self, log_density: Function, support: Support, parameters: int, data: int) -> None:
        self._log_density, self._support, self._parameters, self._data = log_density, support, parameters, data
        self._pairs = list(combinations_with_replacement(range(parameters), 2))
        self.log_cdf, self.log_survival = self._tail(upper=False), self._tail(upper=True)
        self.mode = Op("mode", partial(modes, self._height, support))

    def _height(self, x: Array, parameters: Sequence[Array]) -> list[Real]:
        return [self._log_density(x, *parameters)]

    @cached_property
    def _score_program(self) -> Program:
        dummies = _dummies(1 + self._parameters + self._data)
        height = as_expr(self._log_density(*dummies))
        score, curvature = jet(height, dummies[1 : 1 + self._parameters])
        return Program(dummies, [height, *score, *(curvature[i][j] + score[i] * score[j] for i, j in self._pairs)])

    def expectations(self, functions: Callable[[Array], list[Array]], last: Real, *parameters: Real) -> Array:
        """The log of the total mass, then the mean of each of `functions(x)`."""

        def integrand(x: Array, values: Sequence[Array]) -> list[Real]:
            return [*self._height(x, values), *functions(x)]

        return tail_integrals(integrand, self._height, self._support, True, self._support.lower - 1, last, *parameters)

    def _tail(self, upper: bool) -> Op:
        integrals = partial(
            tail_integrals, lambda x, values: self._score_program([x, *values]), self._height, self._support, upper
        )
        moments = Op("tail moments", integrals, costly=True)
        pick = Op("pick", lambda table, row: table[int(row)])

        def hazard(x: Expr, last: Expr, *values: Expr) -> Real:
            return (-1 if upper else 1) * exp(self._log_density(x, *values) - tail(x, last, *values))

        def first(position: int, _: Expr | None, *args: Expr) -> Real:
            if position == 0:
                return hazard(*args)
            return scores[position - 2](pick(moments(*args), position - 1), *args)

        def second(i: int, position: int, mean_score: Expr, _: Expr, *args: Expr) -> Real:
            if position == 0:
                return 0
            if position == 1:
                return hazard(*args) * (_partial_of(self._log_density, i + 1, (args[0], *args[2:])) - mean_score)
            j = position - 3
            row = 1 + self._parameters + self._pairs.index((min(i, j), max(i, j)))
            return pick(moments(*args), row) - mean_score * first(j + 2, None, *args)

        mass = partial(tail_integrals, self._height, self._height, self._support, upper)
        tail = Op("integrated tail", lambda *args: mass(*args)[0], first, costly=True)
        scores = [Op("mean score", lambda value, *_: value, partial(second, i)) for i in range(self._parameters)]
        return tail


def implicit_quantile(log_density: Function, log_cdf: Function, log_survival: Function, support: Support) -> Op:
    """The quantile as a function of (a guess at it, probability, *parameters), with implicit derivatives.

    It solves for the log-odds of the CDF, which is nearly straight in both tails.
    """
    domain = Domain(support.lower, support.upper)

    def log_odds(*args: Real) -> Real:
        return log_cdf(*args) - log_survival(*args)

    def solve(*args: Real) -> Real:
        guess, probability, *parameters = (np.ravel(arg) for arg in np.broadcast_arrays(*args))
        target = logit(probability)

        def excess(y: Array, which: Array) -> tuple[Array, Array]:
            at = domain.natural(y), *(values[which] for values in parameters)
            below, above = log_cdf(*at), log_survival(*at)
            return below - above - target[which], np.exp(log_density(*at) - below - above) * domain.slope(y)

        root = increasing_root(excess, domain.free(guess), *reach(domain))
        return domain.natural(root).reshape(np.broadcast(*args).shape)[()]

    def slope(position: int, quantile: Expr, _: Expr, __: Expr, *parameters: Expr) -> Real:
        if position == 0:
            return 0
        at = quantile, *parameters
        return -_partial_of(log_odds, position - 1, at) * exp(log_cdf(*at) + log_survival(*at) - log_density(*at))

    return Op("quantile", solve, slope, costly=True)
