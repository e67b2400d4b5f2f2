"""Pearson's chi-square for counts. A censored row is shared among the cells as the fitted model has it."""

import numpy as np

from thetahat.core.arrays import Array
from thetahat.core.budget import check_time
from thetahat.core.data.observed import censoring_range
from thetahat.core.data.rows import Rows
from thetahat.core.data.sample import EXACT
from thetahat.core.data.sketch import thinned
from thetahat.core.inference.fitted import are_alike, fitted
from thetahat.core.solver.solution import Branch

_LEAST_EXPECTED = 5
_MOST_CELLS = 30
_MOST_EVALUATIONS = 3e6


def _expected_up_to(branch: Branch, rows: Rows, edges: Array) -> Array:
    """(edges, groups)."""
    if are_alike(rows):
        firsts = rows.take(rows.offsets[:-1], np.arange(rows.groups + 1))
        return np.asarray(fitted(branch, firsts).cdf(edges[:, None]) * rows.total)
    model, counts = fitted(branch, rows), []
    for edge in edges:
        check_time()
        counts.append(rows.sum(model.cdf(edge)))
    return np.reshape(counts, (len(edges), rows.groups))


def _observed_up_to(branch: Branch, rows: Rows, edges: Array) -> Array:
    if "censoring" not in rows.columns:
        return np.reshape([rows.sum((rows.x <= edge) * 1.0) for edge in edges], (len(edges), rows.groups))
    is_exact = rows.columns["censoring"] == EXACT
    censored = rows.select(~is_exact)
    model, (low, high) = fitted(branch, censored), censoring_range(censored, branch.likelihood.model.support)
    whole, counts = model.log_mass(low, high), []
    for edge in edges:
        check_time()
        share = np.exp(model.log_mass(low, np.clip(edge, low, high)) - whole)
        counts.append(rows.sum((is_exact & (rows.x <= edge)) * 1.0) + censored.sum(share))
    return np.reshape(counts, (len(edges), rows.groups))


def cell_edges(branch: Branch, rows: Rows) -> Array:
    """For one group, the top of every cell but the last. Neighbours are merged until each expects enough rows."""
    span = rows.maximum - rows.minimum + 1
    steps = np.append(np.linspace(0, span, 64), np.geomspace(1, span, 48))
    candidates = np.unique(np.rint(rows.minimum - 1 + steps))
    cumulative, n = _expected_up_to(branch, thinned(rows, 500), candidates)[:, 0].tolist(), float(rows.total)
    most = _MOST_CELLS if are_alike(rows) else np.clip(_MOST_EVALUATIONS // rows.size, 6, _MOST_CELLS)
    for least in (_LEAST_EXPECTED, max(n / most, _LEAST_EXPECTED)):
        edges, reached = [], 0.0
        for edge, up_to in zip(candidates, cumulative, strict=True):
            if up_to - reached >= least and n - up_to >= least:
                edges.append(edge)
                reached = up_to
        if len(edges) < most:
            break
    return np.array(edges)


def chi_square(branch: Branch, rows: Rows, edges: Array) -> Array:
    """As a table of (1, groups)."""
    total = np.reshape(rows.total, (1, -1))
    observed, expected = (
        np.diff(count(branch, rows, edges), axis=0, prepend=0, append=total)
        for count in (_observed_up_to, _expected_up_to)
    )
    return np.asarray((np.square(observed - expected) / np.maximum(expected, 1e-12)).sum(axis=0, keepdims=True))
