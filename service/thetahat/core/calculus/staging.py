"""Sums over rows, staged so that each piece is computed as seldom as possible.

A sum is expanded into coefficients, which are the same for every row of a problem, times products of factors that
vary by row. Products of data alone are summed once, so sufficient statistics appear by themselves.
"""

import operator
from collections.abc import Container, Iterable, Sequence
from functools import reduce

from thetahat.core.calculus.graph import (
    ADD,
    CONSTANT,
    DIVIDE,
    LOG,
    MULTIPLY,
    NEGATE,
    ONE,
    SUBTRACT,
    ZERO,
    Expr,
    Op,
    in_order,
    symbol,
    total,
)
from thetahat.core.calculus.program import Program

_BLOCK = symbol("block")
_COUNT = symbol("total weight")
_TOTAL = Op("total", lambda block, a: block.total(a))
_DOT = Op("dot", lambda block, a, b: block.dot(a, b))
_MOST_FACTORS = 8

Factors = tuple[Expr, ...]


def _names(symbols: Iterable[Expr]) -> frozenset[str]:
    return frozenset(node.value for node in symbols)


class _Expansion:
    """Writes expressions as {factors that vary by row: coefficient}."""

    def __init__(self, by_row: frozenset[str], changing: frozenset[str]) -> None:
        self._by_row, self._changing = by_row, changing
        self._rank: dict[Expr, int] = {}
        self._terms: dict[Expr, dict[Factors, Expr]] = {}

    def __call__(self, expr: Expr) -> dict[Factors, Expr]:
        for node in in_order([expr], self._terms):
            self._rank[node] = len(self._rank)
            self._terms[node] = self._expand(node)
        return self._terms[expr]

    def _expand(self, node: Expr) -> dict[Factors, Expr]:
        if not node.symbols & self._by_row:
            return {(): node}
        if not node.symbols & self._changing or not node.args:
            return {(node,): ONE}
        a, b = node.args[0], node.args[-1]
        if node.op is NEGATE:
            return {factors: -coefficient for factors, coefficient in self._terms[a].items()}
        # x - location stays whole: summing its two sides apart would cancel on timestamps.
        if node.op is ADD or (
            node.op is SUBTRACT and (a.symbols & self._changing or b.symbols & self._by_row or a.op is LOG)
        ):
            terms = dict(self._terms[a])
            for factors, coefficient in self._terms[b].items():
                terms[factors] = terms.get(factors, ZERO) + (coefficient if node.op is ADD else -coefficient)
            return terms
        if node.op is DIVIDE and a is not ONE:
            return self._product(a, 1 / b) or {(node,): ONE}
        if node.op is MULTIPLY:
            return self._product(a, b) or {(node,): ONE}
        return {(node,): ONE}

    def _product(self, a: Expr, b: Expr) -> dict[Factors, Expr] | None:
        for scale, other in ((a, b), (b, a)):
            if not scale.symbols & self._by_row:
                return {factors: coefficient * scale for factors, coefficient in self(other).items()}
        # Two sums are never multiplied out: that is where digits would be lost.
        (left, first), (right, second) = self._single(a), self._single(b)
        if len(left + right) > _MOST_FACTORS:
            return None
        return {tuple(sorted(left + right, key=self._rank.__getitem__, reverse=True)): first * second}

    def _single(self, node: Expr) -> tuple[Factors, Expr]:
        terms = self(node)
        if len(terms) == 1:
            return next(iter(terms.items()))
        if node.op is MULTIPLY:
            for scale, other in (node.args, node.args[::-1]):
                if not scale.symbols & self._by_row:
                    factors, coefficient = self._single(other)
                    return factors, coefficient * scale
        return (node,), ONE


def _sum_of(factors: Factors, weight: Expr | None) -> Expr:
    *others, last = factors if weight is None else (weight, *factors)
    return _DOT(_BLOCK, reduce(operator.mul, others), last) if others else _TOTAL(_BLOCK, last)  # type: ignore[no-any-return]


def _frontier(outputs: Sequence[Expr], inner: frozenset[str], known: Container[Expr] = ()) -> list[Expr]:
    """The largest subexpressions of `outputs` that do not involve the `inner` symbols."""
    used = [*outputs, *(arg for node in in_order(outputs, known) if node.symbols & inner for arg in node.args)]
    return list(dict.fromkeys(node for node in used if not node.symbols & inner and node.op is not CONSTANT))


class RowPass:
    """One pass over rows: `scalars` runs once per problem, and feeds `rows`, which runs once per block."""

    def __init__(
        self, inputs: Sequence[Expr], arrays: Sequence[Expr], by_row: frozenset[str], outputs: Sequence[Expr]
    ) -> None:
        hoisted = _frontier(outputs, by_row | {_BLOCK.value}, known=set(arrays))
        self.scalars = Program(inputs, hoisted)
        self.rows = Program([_BLOCK, *hoisted, *arrays], outputs)


class StagedSum:
    """The weighted sum over rows of each of `summands`, and the weighted value in each row of each of `by_row`.

    `columns` are data, `constants` are fixed for each problem, and `variables` change from call to call, as do the
    `predictors`, which also vary by row.

    - `first`: constants; columns -> `settled` sums, then the arrays to keep.
    - `again`: variables, constants; kept arrays, predictors -> `moving` sums, then `by_row`.
    - `combine`: variables, constants, total weight, settled sums, moving sums -> the sums of `summands`.
    """

    def __init__(
        self,
        summands: Sequence[Expr],
        by_row: Sequence[Expr],
        *,
        columns: Sequence[Expr],
        weight: Expr | None,
        constants: Sequence[Expr],
        variables: Sequence[Expr],
        predictors: Sequence[Expr],
    ) -> None:
        row_names, changing = _names([*columns, *predictors]), _names([*variables, *predictors])
        expansions = list(map(_Expansion(row_names, changing), summands))
        sums = {factors: _sum_of(factors, weight) if factors else _COUNT for terms in expansions for factors in terms}
        distinct = [node for node in dict.fromkeys(sums.values()) if node is not _COUNT]
        settled = [node for node in distinct if not node.symbols & changing]
        moving = [node for node in distinct if node.symbols & changing]
        self.settled, self.moving = len(settled), len(moving)

        repeated = moving + [value if weight is None else weight * value for value in by_row]
        kept = [node for node in _frontier(repeated, changing) if node.symbols & row_names]
        raw = [node for node in kept if not node.args]
        computed = [node for node in kept if node.args]
        self.raw_columns = [columns.index(node) for node in raw]
        """Of the arrays that `again` reads, the first are these columns as they stand."""

        self.first = RowPass(constants, columns, row_names, settled + computed) if settled or computed else None
        inputs = [*variables, *constants]
        self.again = RowPass(inputs, [*raw, *computed, *predictors], row_names, repeated) if repeated else None
        results = [total([c * sums[factors] for factors, c in terms.items()]) for terms in expansions]
        self.combine = Program([*inputs, _COUNT, *settled, *moving], results)
