"""Cutting the rows of a batch of problems into blocks that stay in cache."""

from itertools import pairwise

import numpy as np

from thetahat.core.arrays import Array, Real, consecutive, everywhere

BLOCK_ROWS = 10_000
"""Also the longest dot product that OpenBLAS keeps on one thread, so sums do not depend on the thread count."""

_LONG = 2_500
_ONES = np.ones(BLOCK_ROWS)


class Stretch:
    """Rows of one problem. Its parameters are scalars."""

    __slots__ = ("_ones", "problems", "rows")

    def __init__(self, problem: int, start: int, stop: int) -> None:
        self.problems, self.rows, self._ones = problem, slice(start, stop), _ONES[: stop - start]

    def spread(self, values: Real) -> Real:
        """From a value per problem to a value per row."""
        return values[self.problems] if isinstance(values, np.ndarray) else values

    def total(self, a: Array) -> Real:
        return a.dot(self._ones)

    def dot(self, a: Array, b: Array) -> Real:
        return a.dot(b)

    def predict(self, design: Array, coefficients: Array) -> Real:
        return coefficients[:, self.problems] @ design

    def project(self, design: Array, values: Real) -> Real:
        return design @ (values if isinstance(values, np.ndarray) else values * self._ones)

    def gram(self, design: Array, values: Real) -> Real:
        return (design * values) @ design.T


class Segments:
    """All the rows of several short problems, one after another."""

    __slots__ = ("_counts", "_starts", "problems", "rows")

    def __init__(self, problems: Array, first_rows: Array, counts: Array) -> None:
        ends = np.cumsum(counts)
        self._counts, self._starts = counts, ends - counts
        first, last = problems[0], problems[-1]
        self.problems: slice | Array = slice(first, last + 1) if last - first + 1 == len(problems) else problems
        adjacent = everywhere(first_rows - self._starts == first_rows[0])
        self.rows = slice(first_rows[0], first_rows[0] + ends[-1]) if adjacent else consecutive(first_rows, counts)

    def spread(self, values: Real) -> Real:
        return values[self.problems].repeat(self._counts) if isinstance(values, np.ndarray) else values

    def total(self, a: Array) -> Real:
        return np.add.reduceat(a, self._starts, axis=-1)

    def dot(self, a: Array, b: Array) -> Real:
        return np.add.reduceat(a * b, self._starts)

    def predict(self, design: Array, coefficients: Array) -> Real:
        return np.einsum("ij,ij->j", design, coefficients[:, self.problems].repeat(self._counts, axis=1))

    def project(self, design: Array, values: Real) -> Real:
        return self.total(design * values)

    def gram(self, design: Array, values: Real) -> Real:
        return self.total((design * values)[:, None] * design)


Block = Stretch | Segments


def _stretches(problem: int, start: int, stop: int) -> list[Block]:
    return [Stretch(problem, first, min(first + BLOCK_ROWS, stop)) for first in range(start, stop, BLOCK_ROWS)]


def plan(offsets: Array, groups: Array, columns: int = 1) -> list[Block]:
    """Blocks for a batch in which problem i reads rows `offsets[groups[i]]` up to the next offset.

    `columns` is the width of the design matrix: a wide one is better multiplied one problem at a time.
    """
    if len(groups) == 1:
        return _stretches(0, offsets.item(groups[0]), offsets.item(groups[0] + 1))
    starts = offsets[groups]
    counts = offsets[groups + 1] - starts
    is_long = counts * columns**2 >= _LONG * min(columns, 4)
    blocks = [
        block
        for i in np.flatnonzero(is_long).tolist()
        for block in _stretches(i, starts.item(i), starts.item(i) + counts.item(i))
    ]
    short = np.flatnonzero(~is_long & (counts > 0))
    if len(short):
        ends = np.cumsum(counts[short])
        cuts = np.searchsorted(ends, np.arange(0, ends[-1], BLOCK_ROWS), side="right").tolist()
        for first, last in pairwise([*cuts, len(short)]):
            problems = short[first:last]
            blocks.append(Segments(problems, starts[problems], counts[problems]))
    return blocks
