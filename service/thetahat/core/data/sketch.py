"""Fewer rows in place of many: exactly, by merging ties, or approximately, for a warm start."""

from functools import lru_cache

import numpy as np

from thetahat.core.arrays import Array, everywhere
from thetahat.core.data.rows import Rows, is_constant

_WORTH_COLLAPSING = 500
_PROBE_ROWS = 2_000
_PROBES = 24
_PIECE_ROWS = 40_000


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


def _tally(columns: dict[str, Array], weights: Array | None) -> tuple[dict[str, Array], Array]:
    """The distinct rows of `columns`, and the weight of each."""
    (first, column), *others = columns.items()
    values, codes = _codes(column)
    table = {first: values}
    for name, column in others:
        values, more = _codes(column)
        pairs, codes = _codes(codes * len(values) + more)
        left, right = np.divmod(pairs, len(values))
        table = {known: entries[left] for known, entries in table.items()} | {name: values[right]}
    totals = np.bincount(codes, weights).astype(float)
    seen = np.flatnonzero(totals)
    return {name: values[seen] for name, values in table.items()}, totals[seen]


def _tally_in_pieces(columns: dict[str, Array], weights: Array | None, size: int) -> tuple[dict[str, Array], Array]:
    """The same, from pieces that stay in cache."""
    if size <= _PIECE_ROWS:
        return _tally(columns, weights)
    cuts = [slice(start, start + _PIECE_ROWS) for start in range(0, size, _PIECE_ROWS)]
    tables, totals = zip(
        *(_tally({n: c[cut] for n, c in columns.items()}, None if weights is None else weights[cut]) for cut in cuts),
        strict=True,
    )
    return _tally({name: np.concatenate([table[name] for table in tables]) for name in columns}, np.concatenate(totals))


def collapsed(rows: Rows) -> Rows:
    """The same data with equal rows merged into weights, where that pays."""
    if rows.size < _WORTH_COLLAPSING and not is_constant(rows.x):
        return rows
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

    table, weights = _tally_in_pieces(varying, rows.weights, rows.size)
    columns = {
        name: table[name] if name in table else np.broadcast_to(column[:1], len(weights))
        for name, column in rows.columns.items()
    }
    return _one_group(columns, weights)


def thinned(rows: Rows, size: int) -> Rows:
    """About `size` rows of one group, evenly spread by weight, and its two extremes."""
    if rows.size <= 2 * size:
        return rows
    shares = _even_shares(size)
    if rows.weights is None:
        index = (shares * rows.size).astype(np.intp)
    else:
        index = np.searchsorted(rows.cumulative, shares * rows.cumulative[-1])
    own = np.ones(2) if rows.weights is None else np.minimum(rows.weights[rows.extremes], rows.total / size)
    weights = np.append(np.full(size, (rows.total - own.sum()) / size), own)
    return rows.take(np.append(index, rows.extremes), np.array([0, size + 2])).with_weights(weights)


@lru_cache(maxsize=8)
def _even_shares(size: int) -> Array:
    """With golden-ratio jitter, so that no period in the data can line up with the stride."""
    return (np.arange(size) + np.arange(size) * 0.6180339887498949 % 1) / size


@lru_cache(maxsize=8)
def _bin_edges(bins: int, rows: int) -> Array:
    from_end = np.sinh(np.linspace(0, np.arcsinh(rows / 8), bins // 3)) * 4
    return np.unique(np.rint([from_end, rows - from_end, np.linspace(0, rows, bins // 3)]).astype(np.intp))


def binned(rows: Rows, size: int) -> Rows:
    """About `size` weighted points that stand for one group's x, thinning to single rows in the tails.

    Each bin becomes its two-point Gauss rule, which keeps three moments and stays inside the bin.
    """
    if rows.size <= 2 * size:
        return rows
    ordered = rows.ascending
    edges = np.union1d(_bin_edges(size // 2, rows.size), [1, rows.size - 1])
    bins = Rows(ordered.columns, ordered.weights, edges)
    # The mean is exact. The spread about it is a small correction, so a few rows of each bin are enough for that.
    probes = edges[:-1] + ((np.arange(_PROBES)[:, None] + 0.5) / _PROBES * bins.counts).astype(np.intp)
    deviation = bins.x[probes] - bins.x[probes].mean(axis=0)
    square = deviation * deviation
    sd = np.sqrt(square.mean(axis=0))
    half_skew = (square * deviation).mean(axis=0) / sd**3 / 2
    half_skew[~np.isfinite(half_skew)] = 0
    root = np.hypot(half_skew, 1)
    offsets = np.where(np.isfinite(sd), sd, 0) * (half_skew + [[-1], [1]] * root)
    points = np.clip(bins.mean + offsets, bins.x[edges[:-1]], bins.x[edges[1:] - 1])
    weights = (bins.total * (root + [[1], [-1]] * half_skew) / (2 * root)).T.ravel()
    columns = {name: np.broadcast_to(column[:1], len(weights)) for name, column in rows.columns.items()}
    return _one_group(columns | {"x": points.T.ravel()}, weights)


def sketched(rows: Rows, size: int, *, thorough: bool) -> Rows:
    """A stand-in for one group. A `thorough` one sorts every row, which pays when passes are dear or many."""
    if thorough and all(name == "x" or is_constant(column) for name, column in rows.columns.items()):
        return binned(rows, size)
    return thinned(rows, size)
