"""Fewer rows in place of many: exactly, by merging ties, or approximately, for a warm start."""

import numpy as np

from thetahat.core.arrays import Array, everywhere
from thetahat.core.data.rows import Rows, is_constant

_WORTH_COLLAPSING = 500
_PROBE_ROWS = 2_000
_BINS = 300


def _one_group(columns: dict[str, Array], weights: Array) -> Rows:
    return Rows(columns, weights, np.array([0, len(weights)]))


def _codes(column: Array) -> tuple[Array, Array]:
    """A table of values, and each row's place in it. Small whole numbers need no sort."""
    low, high = column.min(), column.max()
    if high - low < len(column) and abs(low) < 2**52:
        codes = column.astype(np.intp)
        if everywhere(codes == column):
            return np.arange(low, high + 1).astype(column.dtype), codes - int(low) if low else codes
    values, codes = np.unique(column, return_inverse=True)
    return values, codes


def collapsed(rows: Rows) -> Rows:
    """The same data with equal rows merged into weights, where that pays."""
    varying = {name: column for name, column in rows.columns.items() if not is_constant(column)}
    if not varying and rows.size:
        filled = rows.counts > 0
        merged = rows.take(rows.offsets[:-1][filled], np.append(0, np.cumsum(filled)))
        return merged.with_weights(np.atleast_1d(rows.total)[filled])
    if rows.groups > 1 or rows.size < _WORTH_COLLAPSING or any(column.ndim > 1 for column in varying.values()):
        return rows
    # Ties among evenly spaced rows, or between neighbours in sorted data, show that there are many in all.
    stride = max(rows.size // _PROBE_ROWS, 4)
    for column in varying.values():
        probe = np.sort(column[::stride])
        if np.count_nonzero(probe[1:] == probe[:-1]) < len(probe) / 4:
            return rows

    (first, column), *others = varying.items()
    values, codes = _codes(column)
    table = {first: values}
    for name, column in others:
        values, more = _codes(column)
        pairs, codes = _codes(codes * len(values) + more)
        left, right = np.divmod(pairs, len(values))
        table = {known: entries[left] for known, entries in table.items()} | {name: values[right]}
    weights = np.bincount(codes, rows.weights).astype(float)
    seen = np.flatnonzero(weights)
    columns = {
        name: table[name][seen] if name in table else np.broadcast_to(column[:1], len(seen))
        for name, column in rows.columns.items()
    }
    return _one_group(columns, weights[seen])


def thinned(rows: Rows, size: int) -> Rows:
    """About `size` rows of one group, evenly spread by weight, and its two extremes."""
    if rows.size <= 2 * size:
        return rows
    # Golden-ratio jitter, so that no period in the data can line up with the stride.
    shares = (np.arange(size) + np.arange(size) * 0.6180339887498949 % 1) / size
    if rows.weights is None:
        index = (shares * rows.size).astype(np.intp)
    else:
        index = np.searchsorted(rows.cumulative, shares * rows.cumulative[-1])
    extremes = np.array([rows.x.argmin(), rows.x.argmax()])
    own = np.ones(2) if rows.weights is None else np.minimum(rows.weights[extremes], rows.total / size)
    weights = np.append(np.full(size, (rows.total - own.sum()) / size), own)
    return rows.take(np.append(index, extremes), np.array([0, size + 2])).with_weights(weights)


def binned(rows: Rows) -> Rows:
    """A few hundred weighted points that stand for one group's x, thinning to single rows in the tails.

    Each bin becomes its two-point Gauss rule, which keeps three moments and stays inside the bin.
    """
    if rows.size <= 4 * _BINS:
        return rows
    ordered = rows.ascending
    reach = np.arcsinh(rows.size / 2)
    share = np.sinh(np.linspace(0, reach, _BINS // 3)) / np.sinh(reach) / 2
    from_ends = np.concatenate([share, 1 - share, np.linspace(0, 1, _BINS // 3)])
    bins = Rows(ordered.columns, ordered.weights, np.unique(np.rint(from_ends * rows.size).astype(np.intp)))
    low, high = bins.x[bins.offsets[:-1]], bins.x[bins.offsets[1:] - 1]
    deviation = bins.x - bins.spread(bins.mean)
    square = deviation * deviation
    sd = np.sqrt(bins.average(square))
    half_skew = np.nan_to_num(bins.average(square * deviation) / sd**3 / 2, posinf=0, neginf=0)
    root = np.hypot(half_skew, 1)
    points = np.clip(
        np.nan_to_num([bins.mean + sd * (half_skew - root), bins.mean + sd * (half_skew + root)]), low, high
    )
    lower_share = (root + half_skew) / (2 * root)
    weights = np.concatenate([bins.total * lower_share, bins.total * (1 - lower_share)])
    columns = {name: np.broadcast_to(column[:1], len(weights)) for name, column in rows.columns.items()}
    return _one_group(columns | {"x": points.ravel()}, weights)


def sketched(rows: Rows, size: int, *, thorough: bool) -> Rows:
    """A stand-in for one group. A `thorough` one sorts every row, which pays when passes are dear or many."""
    if thorough and all(name == "x" or is_constant(column) for name, column in rows.columns.items()):
        return binned(rows)
    return thinned(rows, size)
