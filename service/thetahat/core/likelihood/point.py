"""A batch of points on a surface."""

from __future__ import annotations

import numpy as np

from thetahat.core.arrays import Array


class Point:
    """Coordinates, value, gradient and Hessian, as views of one table with a column for each problem."""

    __slots__ = ("gradient", "hessian", "table", "theta", "value")

    def __init__(self, table: Array, size: int) -> None:
        self.table = table
        self.theta, self.value, self.gradient = table[:size], table[size], table[size + 1 : 2 * size + 1]
        self.hessian = table[2 * size + 1 :].reshape(size, size, table.shape[1])

    @staticmethod
    def level(theta: Array) -> Point:
        """At `theta`, with everything else 0."""
        size, count = theta.shape
        table = np.zeros((size * size + 2 * size + 1, count))
        table[:size] = theta
        return Point(table, size)

    def take(self, index: Array) -> Point:
        return Point(self.table.take(index, axis=1), len(self.theta))

    def where(self, mask: Array, other: Point) -> Point:
        return Point(np.where(mask, self.table, other.table), len(self.theta))

    def is_finite(self) -> Array:
        return np.asarray(np.isfinite(np.add.reduce(self.table)))
