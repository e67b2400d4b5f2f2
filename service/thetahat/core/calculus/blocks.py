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

    __slots__ = ("_ones", "problems", "rows", "size")

    def __init__(self, problem: int, start: int, stop: int) -> None:
        self.problems, self.rows, self.size = problem, slice(start, stop), stop - start
        self._ones = _ONES[: self.size]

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

    __slots__ = ("_counts", "_starts", "problems", "rows", "size")

    def __init__(self, problems: slice | Array, rows: slice | Array, starts: Array, counts: Array, size: int) -> None:
        self.problems, self.rows, self._starts, self._counts, self.size = problems, rows, starts, counts, size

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


def _stretches(problem: int, start: int, stop: int, columns: int) -> list[Block]:
    # OpenBLAS multiplies matrices twice as fast while the product of their three sizes stays under a million.
    size = min(max(1_000_000 // columns**2 // 8 * 8, 2_000), BLOCK_ROWS)
    return [Stretch(problem, first, min(first + size, stop)) for first in range(start, stop, size)]


def _packed(problems: Array, starts: Array, counts: Array) -> list[Block]:
    ends = np.cumsum(counts)
    begins = ends - counts
    # A block is full when no further problem is sure to fit.
    cuts = np.searchsorted(begins, np.arange(0, ends[-1], BLOCK_ROWS - counts.max())).tolist()
    shifts = starts - begins
    is_adjacent = everywhere(shifts == shifts[0])
    index = None if is_adjacent else consecutive(starts, counts)
    blocks: list[Block] = []
    for first, last in pairwise(dict.fromkeys([*cuts, len(problems)])):
        begin, end, low, high = begins.item(first), ends.item(last - 1), problems.item(first), problems.item(last - 1)
        rows = slice(starts.item(first), starts.item(first) + end - begin) if index is None else index[begin:end]
        own = slice(low, high + 1) if high - low == last - first - 1 else problems[first:last]
        blocks.append(Segments(own, rows, begins[first:last] - begin, counts[first:last], end - begin))
    return blocks


def plan(offsets: Array, groups: Array, columns: int = 1) -> list[Block]:
    """Blocks for a batch in which problem i reads rows `offsets[groups[i]]` up to the next offset.

    `columns` is the width of the design matrix: a wide one is better multiplied one problem at a time.
    """
    if len(groups) == 1:
        return _stretches(0, offsets.item(groups.item()), offsets.item(groups.item() + 1), columns)
    starts = offsets[groups]
    counts = offsets[groups + 1] - starts
    is_long = counts * columns**2 >= _LONG * min(columns, 4)
    blocks = [
        block
        for i in np.flatnonzero(is_long).tolist()
        for block in _stretches(i, starts.item(i), starts.item(i) + counts.item(i), columns)
    ]
    short = np.flatnonzero(~is_long & (counts > 0))
    return blocks + _packed(short, starts[short], counts[short]) if len(short) else blocks
