"""The multivariate normal distribution."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import isqrt
from typing import Self

import numpy as np
from scipy import linalg

from thetahat.core.arrays import Array, Real, anywhere
from thetahat.core.budget import check_time
from thetahat.core.calculus.domain import POSITIVE, REAL, Domain
from thetahat.core.calculus.functions import LOG_ROOT_2PI, exp
from thetahat.core.data.rows import Rows
from thetahat.core.errors import InvalidRequest, NoMLE, ThetahatError
from thetahat.core.families.joint import Ascend, Chart, Joint, Top, sums
from thetahat.core.families.normal import Normal

_WIDEST = 1e150
"""The covariances of the estimates are products of two variances, so these must stay below the root of a double."""


@lru_cache(maxsize=8)
def _triangle(size: int) -> tuple[Array, Array, Array]:
    """The row and the column of each covariance in order, and the matrix of their places among the parameters."""
    i, j = np.triu_indices(size)
    places = np.empty((size, size), dtype=np.intp)
    places[i, j] = places[j, i] = size + np.arange(len(i))
    return i, j, places


def _whitened(coordinates: Sequence[Real], constants: Sequence[Real]) -> tuple[Real, list[Real]]:
    """The covariance is (L C)(L C)' and the mean is m + L C v, where L L' and m are the data's, so units drop out.

    The coordinates are v, then C by columns with its diagonal as logs. The constants are m, then L.
    """
    size = (isqrt(9 + 8 * len(coordinates)) - 3) // 2
    span, (rows, columns, at) = range(size), _triangle(size)
    c = [[exp(coordinates[at[i, i]]) if i == j else coordinates[at[i, j]] for j in range(i + 1)] for i in span]
    height = -sum(coordinates[at[i, i]] + coordinates[i] ** 2 / 2 for i in span)
    for j in span:
        inverse = {j: 1 / c[j][j]}
        for i in range(j + 1, size):
            inverse[i] = -sum(c[i][k] * inverse[k] for k in range(j, i)) / c[i][i]
        height = height - sum(entry**2 for entry in inverse.values()) / 2
    root = [[sum(constants[at[i, k]] * c[k][j] for k in range(j, i + 1)) for j in range(i + 1)] for i in span]
    means = [constants[i] + sum(root[i][k] * coordinates[k] for k in range(i + 1)) for i in span]
    pairs = zip(rows, columns, strict=True)
    return height, [*means, *(sum(root[i][k] * root[j][k] for k in range(i + 1)) for i, j in pairs)]


def _listing(columns: Array) -> str:
    return ", ".join(str(column + 1) for column in np.flatnonzero(columns)[:20])


class MultivariateNormal(Joint):
    """Several measurements of each thing, which vary together."""

    name = "multivariate_normal"
    also_called = ("mvn",)
    parameters = {"mean[i]": REAL, "covariance[i,j]": REAL}
    observes = "vectors"
    most_keys = 1_000
    density = "exp(-(x - mean)' covariance^-1 (x - mean) / 2) / sqrt(det(2 pi covariance))"
    estimator = "mean = sum(x) / n; covariance = sum((x - mean)(x - mean)') / n"
    scipy, r = "multivariate_normal(mean, covariance)", "mvtnorm::dmvnorm(x, mean, covariance)"

    def described_support(self) -> str:
        return "rows of numbers"

    def _names(self) -> list[str]:
        pairs = ((one, other) for i, one in enumerate(self.keys) for other in self.keys[i:])
        return [*super()._names(), *(f"covariance[{one},{other}]" for one, other in pairs)]

    def domain(self, index: int) -> Domain:
        i, j, _ = _triangle(self.width)
        return POSITIVE if index >= self.width and i[index - self.width] == j[index - self.width] else REAL

    def _split(self, values: Array) -> tuple[Array, Array]:
        return values[: self.width], values[_triangle(self.width)[2]]

    def _root(self, values: Array) -> Array:
        return np.linalg.cholesky(self._split(values)[1])

    def checked(self, values: Array) -> Array:
        try:
            self._root(values)
        except np.linalg.LinAlgError:
            detail = "The covariance matrix must be positive definite. Make the covariances smaller."
            raise InvalidRequest(detail, "parameters") from None
        return values

    def log_density(self, x: Array, values: Array) -> Array:
        root = self._root(values)
        z = linalg.solve_triangular(root, x - values[: self.width, None], lower=True, check_finite=False)
        return np.asarray(-np.square(z).sum(axis=0) / 2 - np.log(np.diag(root)).sum() - self.width * LOG_ROOT_2PI)

    def moments(self, values: Array) -> tuple[Array, Array]:
        mean, matrix = self._split(values)
        return mean, np.diag(matrix)

    def draw(self, generator: np.random.Generator, size: int, values: Array) -> Array:
        return np.asarray(values[: self.width] + generator.standard_normal((size, self.width)) @ self._root(values).T)

    def restricted(self, values: Array, keep: list[int], known: Mapping[int, float]) -> tuple[Self, Array]:
        (mean, matrix), order, count = self._split(values), [*known, *keep], len(known)
        matrix, centre = matrix[np.ix_(order, order)], mean[keep]
        if known:
            root = np.linalg.cholesky(matrix)
            offsets = np.array(list(known.values())) - mean[order[:count]]
            z = linalg.solve_triangular(root[:count, :count], offsets, lower=True, check_finite=False)
            centre, matrix = centre + root[count:, :count] @ z, root[count:, count:] @ root[count:, count:].T
        return self.with_keys(len(keep), "marginal"), np.append(centre, matrix[np.triu_indices(len(keep))])

    def as_one_number(self, values: Array) -> tuple[Normal, dict[str, Real]] | None:
        return (Normal(), {"mean": values[0], "sd": np.sqrt(values[1])}) if self.width == 1 else None

    def summarise(self, rows: Rows) -> Array:
        # Measured from a group's first row, so that a constant column is exactly 0 and timestamps keep their digits.
        first = rows.x[:, rows.offsets[:-1]]
        centred = np.subtract(rows.x, first if rows.groups == 1 else first.repeat(rows.counts, axis=1), order="C")
        shift = sums(rows, centred) / rows.total
        centred -= shift if rows.groups == 1 else shift.repeat(rows.counts, axis=1)
        if rows.groups == 1:
            matrix = (centred if rows.weights is None else centred * rows.weights) @ centred.T
            return np.vstack([first + shift, matrix[np.triu_indices(self.width)][:, None] / rows.total])
        products = []
        for i in range(self.width):
            check_time()
            products.append(sums(rows, centred[i:] * centred[i]) / rows.total)
        return np.vstack([first + shift, *products])

    def _why_not(self, rows: Rows, group: int, variances: Array, direction: Array) -> ThetahatError:
        x, unbounded = rows.x[:, rows.offsets[group] : rows.offsets[group + 1]], "so the likelihood grows without bound"
        if x.shape[1] <= self.width:
            detail = f"{self.width} columns need at least {self.width + 1} rows. Fewer lie in a plane, {unbounded}."
            return NoMLE(f"{detail} Send more rows, or fewer columns.", "observations")
        if anywhere(constant := (x == x[:, :1]).all(axis=1)):
            return NoMLE(f"Column {_listing(constant)} is constant, {unbounded}. Leave it out.", "observations")
        if anywhere(extreme := ~((variances < _WIDEST) & (variances > 1 / _WIDEST))):
            detail = f"Column {_listing(extreme)} has a spread outside 1e-75 to 1e75. Rescale it."
            return InvalidRequest(detail, "observations")
        detail = f"Columns {_listing(abs(direction) > 1e-4)} are collinear: one follows from the others, {unbounded}."
        return NoMLE(f"{detail} Leave one of them out.", "observations")

    def maximum(self, rows: Rows, summary: Array, ascend: Ascend) -> Top:
        mean, matrix = self._split(summary)
        variances = np.einsum("iig->gi", matrix)
        sd, usable = np.sqrt(variances), ((variances < _WIDEST) & (variances > 1 / _WIDEST)).all(axis=1)
        correlation = matrix.transpose(2, 0, 1) / sd[:, None] / sd[:, :, None]
        spreads, directions = np.linalg.eigh(np.where(usable[:, None, None], correlation, np.eye(self.width)))
        # The thinnest direction must be wider than the rounding of the arithmetic, and of the data themselves.
        rounding = np.square(directions[:, :, 0] * np.spacing(mean.T) / sd).sum(axis=1) if self.width > 1 else 0
        usable &= (spreads[:, 0] > 1e-14 * self.width + rounding) & (rows.counts > self.width)
        height = -rows.total * (np.log(sd * np.sqrt(spreads)).sum(axis=1) + self.width * (LOG_ROOT_2PI + 0.5))
        failed = np.flatnonzero(~usable).tolist()
        return Top(summary, height, {g: self._why_not(rows, g, variances[g], directions[g, :, 0]) for g in failed})

    def derivatives(self, n: float, summary: Array, values: Array) -> tuple[Array, Array]:
        (i, j, _), (centre, scatter), (mean, matrix) = _triangle(self.width), self._split(summary), self._split(values)
        precision = linalg.cho_solve((self._root(values), True), np.eye(self.width))
        pull, share = precision @ (centre - mean), np.where(i == j, 0.5, 1.0)
        excess = precision @ (scatter - matrix) @ precision + np.outer(pull, pull)
        mixed = -share * (precision[:, i] * pull[j] + precision[:, j] * pull[i])
        bend = excess + precision / 2
        own = -sum(
            precision[np.ix_(a, c)] * bend[np.ix_(b, d)] for a, b in ((i, j), (j, i)) for c, d in ((i, j), (j, i))
        )
        hessian = np.block([[-precision, mixed], [mixed.T, own * np.outer(share, share)]])
        return n * np.append(pull, share * excess[i, j]), n * hessian

    def covariance(self, values: Array, first: Array, second: Array) -> Array:
        size, matrix = self.width, self._split(values)[1]
        rows, columns = (np.append(np.arange(size), part) for part in _triangle(size)[:2])
        a, b, c, d = rows[first], columns[first], rows[second], columns[second]
        of_means, of_covariances = (first < size) & (second < size), (first >= size) & (second >= size)
        products = matrix[a, c] * matrix[b, d] + matrix[a, d] * matrix[b, c]
        return np.asarray(of_means[..., None] * matrix[a, c] + of_covariances[..., None] * products)

    def bounds(self, rows: Rows, values: Array, level: float) -> Array:
        """Each coordinate alone is a normal sample."""
        diagonal, bounds = np.diag(_triangle(self.width)[2]), np.full(values.shape, np.nan)
        pivots = Normal().pivots(rows, {}, values[: self.width], np.sqrt(values[diagonal]))
        bounds[: self.width], bounds[diagonal] = pivots["mean"](level), pivots["sd"](level) ** 2
        return bounds

    def chart(self, indices: list[int], n: Array, summary: Array, values: Array) -> Chart:
        """The likelihood factorises, so the marginal of the coordinates that are involved is enough."""
        size, (i, j, places) = self.width, _triangle(self.width)
        wanted = [(index,) if index < size else (i[index - size], j[index - size]) for index in indices]
        kept = sorted(set().union(*wanted))
        rows, columns, own = _triangle(len(kept))
        root = np.linalg.cholesky(summary[places[np.ix_(kept, kept)]].transpose(2, 0, 1))
        constants = np.vstack([summary[kept], root[:, columns, rows].T])
        moved = [tuple(map(kept.index, pair)) for pair in wanted]
        origin = np.zeros_like(constants)
        return Chart(_whitened, constants, origin, origin, [at[0] if len(at) == 1 else int(own[at]) for at in moved])
