"""Samples from a fitted model that are observed as the data were: same covariates, windows and censoring."""

from collections.abc import Iterator

import numpy as np

from thetahat.core.arrays import Array, Real, anywhere
from thetahat.core.budget import check_time
from thetahat.core.data.observed import censoring_range
from thetahat.core.data.rows import Rows
from thetahat.core.data.sample import EXACT, INTERVAL, LEFT, RIGHT
from thetahat.core.inference.empirical import just_below, product_limit
from thetahat.core.inference.fitted import fitted
from thetahat.core.solver.solution import Branch

_ROWS_AT_ONCE = 200_000


class _Limits:
    """Where each row would be right-censored. A censored row shows its limit; any other, that its limit is past `last`.

    Such a limit is drawn from the Kaplan-Meier estimate of the limits: the conditional bootstrap.
    """

    def __init__(self, last: Array, is_shown: Array, entry: Real, weights: Array) -> None:
        times, survival = product_limit(last, is_shown, np.minimum(entry, just_below(last)), weights)
        # The survival of the limits, negated so that it ascends and can be searched.
        self._fallen = -np.append(1.0, survival)
        self._times, self._last, self._is_shown = np.append(times, np.inf), last, is_shown

    def draw(self, generator: np.random.Generator, rows: Array) -> Array:
        passed = np.searchsorted(self._times[:-1], self._last[rows], side="right")
        level = self._fallen[passed] * generator.random(len(rows))
        drawn = self._times[np.searchsorted(self._fallen[1:], level, side="right")]
        return np.where(self._is_shown[rows], self._last[rows], drawn)


class _Onward:
    """The inspections that follow one at the end of a range. Each next one closes a range that opens nearby."""

    def __init__(self, low: Array, high: Array, odds: Array) -> None:
        """Of ranges that open at scattered places, the least distance over `odds` picks each in proportion to them."""
        check_time()
        self._ends = ends = np.unique(np.concatenate([low, high, [np.inf]]))
        order = np.argsort(low, kind="stable")
        low, high, odds = np.append(low[order], np.inf), np.append(high[order], np.inf), np.append(odds[order], 1)
        later = np.searchsorted(low, ends)
        following, least = high[later], np.full(len(ends), np.inf)
        for offset in (0, -1, 1, -2, 2, -3):
            near = np.clip(later + offset, 0, len(low) - 1)
            cost = np.where(high[near] > ends, abs(low[near] - ends) / odds[near], np.inf)
            following, least = np.where(cost < least, high[near], following), np.fmin(cost, least)
        # A stretch that no range covers, such as an empty bin, is a range of its own.
        is_bare = (np.append(-np.inf, np.maximum.accumulate(high))[later] <= ends) & (low[later] > ends)
        following[is_bare] = low[later[is_bare]]
        # 1, 2, 4, ... inspections on, so that a long way takes few steps.
        self._leaps = [np.searchsorted(ends, following).astype(np.int32)]
        while anywhere((leap := self._leaps[-1]) < len(ends) - 1):
            check_time()
            self._leaps.append(leap[leap])

    def around(self, start: Array, x: Array) -> tuple[Array, Array]:
        """From inspections at `start`, the last one below x and the next."""
        at = np.searchsorted(self._ends, start)
        for leap in reversed(self._leaps):
            at = np.where(self._ends[leap[at]] < x, leap[at], at)
        return self._ends[at], self._ends[self._leaps[0][at]]


class _Schedules:
    """Each row's range, continued both ways as the other rows' ranges suggest. Common bins continue as those bins.

    A schedule must not depend on the value that it is to hold, or the replicas would fit worse than true samples do.
    """

    def __init__(self, branch: Branch, rows: Rows, is_range: Array, generator: np.random.Generator) -> None:
        ranges, ends = rows.select(is_range), np.array(censoring_range(rows, branch.likelihood.model.support))
        (low, high), weights = ends[:, is_range], np.ones(ranges.size) if ranges.weights is None else ranges.weights
        # A row with no range of its own borrows one.
        borrowed = generator.choice(np.flatnonzero(is_range), rows.size, p=weights / weights.sum())
        self._own = np.where(is_range, ends, ends[:, borrowed])
        # A range was seen in proportion to its mass, and to how often it is on offer.
        odds = weights * np.exp(-np.maximum(fitted(branch, ranges).log_mass(low, high), -30))
        # A random order, weighted alike, settles ties.
        low, high, odds = np.array([low, high, odds])[:, np.argsort(generator.exponential(size=len(odds)) / odds)]
        self._up, self._down = _Onward(low, high, odds), _Onward(-high, -low, odds)

    def around(self, x: Array, rows: Array) -> tuple[Array, Array]:
        low, high = self._own[:, rows]
        above, below = x > high, x <= low
        low[above], high[above] = self._up.around(high[above], x[above])
        high[below], low[below] = np.negative(self._down.around(-low[below], -just_below(x[below])))
        return low, high


class _Censor:
    """The way that one group was censored, as far as its rows show it."""

    def __init__(self, branch: Branch, rows: Rows, generator: np.random.Generator) -> None:
        self._code = code = rows.columns["censoring"]
        x, weights = rows.x, np.ones(rows.size) if rows.weights is None else rows.weights
        is_exact = code == EXACT
        # With no exact row, every row is a range between inspections, and none met a limit.
        self._has_limits = anywhere(is_exact)
        is_range = code == INTERVAL if self._has_limits else ~is_exact
        self._range_share = weights @ is_range / (weights @ (is_range | is_exact))
        if self._range_share:
            self._schedules = _Schedules(branch, rows, is_range, generator)
        top = np.where(code == INTERVAL, rows.columns.get("interval_upper", x), x)
        below, above = rows.columns.get("truncated_below", -np.inf), rows.columns.get("truncated_above", np.inf)
        self._right = _Limits(np.where(code == RIGHT, x, just_below(top)), code == RIGHT, below, weights)
        self._left = _Limits(-x, code == LEFT, just_below(-np.asarray(above)), weights)

    def __call__(self, generator: np.random.Generator, x: Array, rows: Array) -> dict[str, Array]:
        """The columns that record the true values `x` of these rows."""
        code, low, high = self._code[rows], x.copy(), x.copy()
        if self._range_share:
            is_range = (code == INTERVAL) | ((code != EXACT) & (generator.random(len(x)) < self._range_share))
            low[is_range], high[is_range] = self._schedules.around(x[is_range], rows[is_range])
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
    censor = _Censor(branch, rows, generator) if "censoring" in rows.columns else None
    unweighted = Rows(rows.columns, None, rows.offsets)

    def recorded(index: Array) -> dict[str, Array]:
        check_time()
        x = fitted(branch, unweighted.take(index, np.array([0, len(index)]))).draw(generator, len(index))
        return censor(generator, x, index) if censor else {"x": x}

    at_once = max(_ROWS_AT_ONCE // len(origin), 1)
    for done in range(0, replicates, at_once):
        count = min(at_once, replicates - done)
        index, offsets = np.tile(origin, count), np.arange(count + 1) * len(origin)
        parts = [recorded(index[start : start + _ROWS_AT_ONCE]) for start in range(0, len(index), _ROWS_AT_ONCE)]
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        yield Rows(unweighted.take(index, offsets).columns | columns, None, offsets)
