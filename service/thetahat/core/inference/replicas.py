"""Samples from a fitted model that are observed as the data were: same covariates, windows and censoring."""

from collections.abc import Iterator

import numpy as np

from thetahat.core.arrays import Array, Real, anywhere, consecutive
from thetahat.core.budget import check_time
from thetahat.core.data.observed import censoring_range
from thetahat.core.data.rows import Rows
from thetahat.core.data.sample import EXACT, INTERVAL, LEFT, RIGHT
from thetahat.core.inference.empirical import just_below, product_limit
from thetahat.core.inference.fitted import fitted
from thetahat.core.solver.solution import Branch

_ROWS_AT_ONCE = 200_000
_MOST_PAIRS = 2_000_000


class _Limits:
    """Where each row would be right-censored. A censored row shows its limit; any other, that its limit is past `last`.

    Such a limit is drawn from the Kaplan-Meier estimate of the limits: the conditional bootstrap.
    """

    def __init__(self, last: Array, is_shown: Array, entry: Real, weights: Array) -> None:
        times, self._survival = product_limit(last, is_shown, np.minimum(entry, just_below(last)), weights)
        self._times, self._last, self._is_shown = np.append(times, np.inf), last, is_shown
        self._beyond = np.append(1.0, self._survival)[np.searchsorted(times, last, side="right")]

    def draw(self, generator: np.random.Generator, rows: Array) -> Array:
        level = self._beyond[rows] * generator.random(len(rows))
        drawn = self._times[np.searchsorted(-self._survival, -level, side="right")]
        return np.where(self._is_shown[rows], self._last[rows], drawn)


class _Ranges:
    """Reports a value as one of the data's ranges that hold it; if none does, as the gap between them.

    A range was seen in proportion to its mass and to how often it is on offer, so `odds` is its weight over its mass.
    """

    def __init__(self, low: Array, high: Array, odds: Array) -> None:
        ranges, index = np.unique([low, high], axis=1, return_inverse=True)
        odds = np.bincount(index.ravel(), odds)
        while True:
            self._ends = np.unique(np.append(ranges, [-np.inf, np.inf]))
            first, stop = np.searchsorted(self._ends, ranges)
            if (stop - first).sum() <= _MOST_PAIRS:
                break
            ranges, odds = ranges[:, ::2], odds[::2]
        gaps, offers = consecutive(first, stop - first), np.arange(len(odds)).repeat(stop - first)
        totals = np.bincount(gaps, odds[offers], len(self._ends) - 1)
        bare = np.flatnonzero(totals == 0)
        order = np.argsort(np.append(gaps, bare), kind="stable")
        self._ranges = np.hstack([ranges[:, offers], [self._ends[bare], self._ends[bare + 1]]])[:, order]
        # The shares of each gap add up to 1, so gap g owns the stretch from g to g + 1.
        self._cumulative = np.cumsum(np.append(odds[offers] / totals[gaps], np.ones(len(bare)))[order])

    def draw(self, generator: np.random.Generator, x: Array) -> Array:
        gap = np.searchsorted(self._ends, x) - 1
        return self._ranges[:, np.searchsorted(self._cumulative, gap + generator.uniform(1e-6, 1 - 1e-6, len(x)))]


class _Censor:
    """The way that one group was censored, as far as its rows show it."""

    def __init__(self, branch: Branch, rows: Rows) -> None:
        self._code = code = rows.columns["censoring"]
        x, weights = rows.x, np.ones(rows.size) if rows.weights is None else rows.weights
        is_exact = code == EXACT
        # With no exact row, every row is a range between inspections, and none met a limit.
        self._has_limits = anywhere(is_exact)
        is_range = code == INTERVAL if self._has_limits else ~is_exact
        self._range_share = weights @ is_range / (weights @ (is_range | is_exact))
        if self._range_share:
            low, high = censoring_range(rows, branch.likelihood.model.support)
            odds = weights * np.exp(-np.maximum(fitted(branch, rows).log_mass(low, high), -30))
            self._ranges = _Ranges(low[is_range], high[is_range], odds[is_range])
        top = np.where(code == INTERVAL, rows.columns.get("interval_upper", x), x)
        below, above = rows.columns.get("truncated_below", -np.inf), rows.columns.get("truncated_above", np.inf)
        self._right = _Limits(np.where(code == RIGHT, x, just_below(top)), code == RIGHT, below, weights)
        self._left = _Limits(-x, code == LEFT, just_below(-np.asarray(above)), weights)

    def __call__(self, generator: np.random.Generator, x: Array, rows: Array) -> dict[str, Array]:
        """The columns that record the true values `x` of these rows."""
        code, low, high = self._code[rows], x.copy(), x.copy()
        if self._range_share:
            is_range = (code == INTERVAL) | ((code != EXACT) & (generator.random(len(x)) < self._range_share))
            low[is_range], high[is_range] = self._ranges.draw(generator, x[is_range])
        if self._has_limits:
            right, left = self._right.draw(generator, rows), -self._left.draw(generator, rows)
            low = np.where(x > right, right, np.where(x <= left, -np.inf, low))
            high = np.where(x > right, np.inf, np.where(x <= left, left, high))
        code = np.select([low == high, high == np.inf, low == -np.inf], [EXACT, RIGHT, LEFT], INTERVAL)
        upper = np.where(code == INTERVAL, high, np.inf)
        return {"x": np.where(code == LEFT, high, low), "censoring": code.astype(np.int8), "interval_upper": upper}


def replicas(branch: Branch, rows: Rows, replicates: int, seed: int) -> Iterator[Rows]:
    """Replicas of one group, as the groups of a few batches. Its weights are whole, and each becomes that many rows."""
    generator = np.random.default_rng(seed)
    origin = np.arange(rows.size).repeat(1 if rows.weights is None else rows.weights.astype(np.intp))
    censor = _Censor(branch, rows) if "censoring" in rows.columns else None
    at_once = max(_ROWS_AT_ONCE // len(origin), 1)
    for done in range(0, replicates, at_once):
        check_time()
        count = min(at_once, replicates - done)
        index = np.tile(origin, count)
        copies = Rows(rows.columns, None, rows.offsets).take(index, np.array([0, len(index)]))
        x = fitted(branch, copies).draw(generator, len(index))
        recorded = censor(generator, x, index) if censor else {"x": x}
        yield Rows(copies.columns | recorded, None, np.arange(count + 1) * len(origin))
