"""Which way is up: Newton's direction for each problem of a batch."""

import numpy as np
from scipy.linalg import lapack

from thetahat.core.arrays import Array, Real, everywhere, vecdot
from thetahat.core.likelihood.point import Point

_SINGULAR = 1e-12
"""A matrix counts as singular when elimination leaves less than this share of a diagonal entry."""
_LONGEST = 4.0
"""In units: how far to go along a direction whose curvature says nothing useful."""


def solve_definite(matrix: Array, right: Array) -> tuple[Array, Array]:
    """Solve `matrix` (k, k, problems) for `right` (k, columns, problems), and say which are positive definite."""
    size, _, count = matrix.shape
    if count == 1 and size:
        factor, solution, failure = lapack.dposv(matrix[:, :, 0], right[:, :, 0])
        definite = not failure
        for i in range(size):
            pivot = factor.item(i, i)
            definite = definite and pivot * pivot > _SINGULAR * matrix.item(i, i, 0)
        return solution[:, :, None], np.array([definite])
    table, definite_ones = np.concatenate([matrix, right], axis=1), np.ones(count, dtype=bool)
    for i in range(size):
        definite_ones &= table[i, i] > _SINGULAR * abs(matrix[i, i])
        row = table[i, i + 1 :] / table[i, i]
        table[:, i + 1 :] -= table[:, i, None] * row
        table[i, i + 1 :] = row
    return table[:, size:], definite_ones


def inverted(matrix: Array) -> Array:
    """The inverse of one small matrix, at a fifth of numpy's overhead. NaN if it has none."""
    if not matrix.size:
        return matrix
    *_, inverse, failure = lapack.dgesv(matrix, np.eye(len(matrix)))
    return np.asarray(inverse * np.nan if failure else inverse)


def eigensystem(hessian: Array, units: Real, least: Real) -> tuple[Array, Array]:
    """Curvatures (problems, k) of -`hessian`, and their directions (problems, k, k) as columns.

    Each coordinate is first scaled to a curvature of 1, unless it has less than `least` over a unit.
    """
    scale = np.maximum(np.sqrt(abs(np.einsum("iij->ij", hessian))), np.sqrt(least) / units)
    scaled = np.nan_to_num(-hessian / scale / scale[:, None], posinf=0, neginf=0)
    curvatures, vectors = np.linalg.eigh(scaled.transpose(2, 0, 1))
    return curvatures, vectors / scale.T[:, :, None]


def _cautious(gradient: Array, hessian: Array, units: Array, least: Real) -> tuple[Array, Array]:
    """A move uphill where the surface is no bowl, or too shallow a one, and twice its expected gain."""
    curvatures, directions = eigensystem(hessian, units, least)
    slopes = np.einsum("pij,ip->pj", directions, gradient)
    upward = np.where(curvatures < -1e-8, -curvatures, 0)
    # At a saddle the slope is 0, and only a deliberate move along the upward curvature leaves it.
    lengths = np.maximum(
        abs(slopes) / np.maximum(abs(curvatures), _SINGULAR), np.where(upward > 0, 0.3 / np.sqrt(upward), 0)
    )
    lengths = np.minimum(lengths, _LONGEST / abs(directions / units.T[:, :, None]).max(axis=1))
    move = np.einsum("pij,pj->ip", directions, np.copysign(lengths, slopes))
    return move, (lengths * (abs(slopes) + upward * lengths)).sum(axis=1)


class Step:
    """The move to make from a point. `size` is its length in units, and `decrement` twice the gain that it promises."""

    __slots__ = ("decrement", "definite", "move", "size")

    def __init__(self, move: Array, decrement: Array, size: Array, definite: Array) -> None:
        self.move, self.decrement, self.size, self.definite = move, decrement, size, definite

    def take(self, index: Array) -> "Step":
        return Step(self.move[:, index], self.decrement[index], self.size[index], self.definite[index])

    def put(self, index: Array, other: "Step") -> None:
        for name in self.__slots__:
            getattr(self, name)[..., index] = getattr(other, name)

    def where(self, mask: Array, other: "Step") -> "Step":
        return Step(
            *(np.where(mask, getattr(self, n), getattr(other, n)) for n in ("move", "decrement", "size", "definite"))
        )


def _length(move: Array, units: Real) -> Array:
    return np.asarray(np.maximum.reduce(abs(move if isinstance(units, float) else move / units)))


def newton_step(point: Point, units: Real, least: Real) -> Step:
    solution, definite = solve_definite(-point.hessian, point.gradient[:, None])
    move = solution[:, 0]
    decrement, size = vecdot(move, point.gradient, axis=0), _length(move, units)
    if not everywhere(trusted := definite & (size < 4 * _LONGEST)):
        finite = point.is_finite()
        definite &= finite
        if len(index := np.flatnonzero(finite & ~trusted)):
            own_units = np.broadcast_to(units, move.shape)[:, index]
            own_least = least[index] if np.ndim(least) else least
            move[:, index], decrement[index] = _cautious(
                point.gradient[:, index], point.hessian[:, :, index], own_units, own_least
            )
            size = _length(move, units)
    return Step(move, decrement, size, definite)
