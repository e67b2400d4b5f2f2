"""The nonparametric MLE of one group's CDF, under weights, censoring and truncation."""

from dataclasses import dataclass

import numpy as np

from thetahat.core.arrays import Array, anywhere, everywhere
from thetahat.core.budget import check_time
from thetahat.core.calculus.domain import Support
from thetahat.core.data.observed import censoring_range, is_complete
from thetahat.core.data.rows import Rows
from thetahat.core.data.sample import EXACT

Ranges = tuple[Array, Array]
"""(low, high] for each row."""

_COARSE_FROM = 5_000
"""Distinct ends, beyond which Turnbull's estimate is made on a grid."""
_GRID = 400
_MOST_CYCLES = 400


@dataclass(frozen=True, slots=True)
class Empirical:
    """Steps in ascending order. Step i puts its mass somewhere in (`start[i]`, `x[i]`], or at `x[i]` if they are equal.

    `cdf` ends below 1 where mass lies beyond the last censored row. Under truncation it is the CDF given that X lies
    between the lowest `truncated_below` and the highest `truncated_above`.
    """

    start: Array
    x: Array
    cdf: Array

    @property
    def before(self) -> Array:
        """The CDF just before each step."""
        return np.append(0.0, self.cdf)[:-1]

    def at(self, x: Array) -> Array:
        return np.asarray(np.append(0.0, self.cdf)[np.searchsorted(self.x, x, side="right")])


def just_below(x: Array) -> Array:
    return np.asarray(np.nextafter(x, -np.inf))


def _weight_from(ends: Array, weights: Array, times: Array) -> Array:
    """For each of the ascending `times`, the weight of the rows whose end is at or after it."""
    if not len(times):
        return np.empty(0)
    check_time()
    order = np.argsort(ends)
    return np.asarray(np.append(np.cumsum(weights[order][::-1])[::-1], 0.0)[np.searchsorted(ends[order], times)])


def product_limit(last: Array, is_exact: Array, entry: Array, weights: Array) -> tuple[Array, Array]:
    """Kaplan and Meier's times and the survival after each, for rows at risk in (`entry`, `last`]."""
    times, index = np.unique(last[is_exact], return_inverse=True)
    at_risk = _weight_from(last, weights, times) - _weight_from(entry, weights, times)
    events = np.bincount(index, weights[is_exact], len(times))
    return times, np.cumprod(1 - events / np.maximum(at_risk, events))


def _coarsened(seen: Ranges, window: Ranges) -> tuple[Ranges, Ranges]:
    """Where ends are too many, each range is widened to a grid of their quantiles."""
    ends = np.unique(np.concatenate([*seen, *window]))
    if len(ends) <= _COARSE_FROM:
        return seen, window
    # Cosine spacing keeps the tails fine.
    ranks = np.rint((1 - np.cos(np.linspace(0, np.pi, _GRID))) / 2 * (len(ends) - 1))
    grid = np.unique(ends[ranks.astype(np.intp)])

    def widened(low: Array, high: Array) -> Ranges:
        return grid[np.searchsorted(grid, low, side="right") - 1], grid[np.searchsorted(grid, high)]

    return widened(*seen), widened(*window)


class _Runs:
    """Ranges as runs of consecutive steps, with equal ones merged."""

    def __init__(self, ranges: Ranges, weights: Array, tops: Array) -> None:
        self.size = len(tops) + 1
        first, stop = (np.searchsorted(tops, end, side="right") for end in ranges)
        codes, index = np.unique(first * self.size + stop, return_inverse=True)
        (self.first, self.stop), self.weights = np.divmod(codes, self.size), np.bincount(index, weights)

    def score(self, mass: Array) -> tuple[float, Array]:
        """The weighted sum of the logs of the runs' masses, and its gradient."""
        cdf = np.append(0.0, np.cumsum(mass))
        inside = np.maximum(cdf[self.stop] - cdf[self.first], 1e-15)
        share = self.weights / inside
        change = np.bincount(self.first, share, self.size) - np.bincount(self.stop, share, self.size)
        return float(self.weights @ np.log(inside)), np.maximum(np.cumsum(change[:-1]), 1e-300)


def _turnbull(seen: Ranges, window: Ranges, weights: Array) -> Empirical:
    seen, window = _coarsened(seen, window)
    # Mass can lie only where an end that opens is followed at once by one that closes.
    opens, closes = np.unique(np.append(seen[0], window[1])), np.unique(np.append(seen[1], window[0]))
    following = np.searchsorted(closes, opens, side="right")
    innermost = np.diff(following, append=len(closes)) > 0
    starts, tops = opens[innermost], closes[following[innermost]]
    rows, windows = _Runs(seen, weights, tops), _Runs(window, weights, tops)

    def improved(mass: Array) -> tuple[float, Array]:
        (height, gain), (chance, loss) = rows.score(mass), windows.score(mass)
        better = mass * gain / loss
        return height - chance, better / better.sum()

    # Turnbull's self-consistency step, extrapolated (SQUAREM) wherever that does not lower the likelihood.
    mass = np.full(len(tops), 1 / len(tops))
    for _ in range(_MOST_CYCLES):
        check_time()
        once = improved(mass)[1]
        height, twice = improved(once)
        step, bend = once - mass, twice - 2 * once + mass
        if abs(step).sum() < 1e-9:
            break
        stretch = np.clip(np.sqrt(step @ step / (bend @ bend + 1e-300)), 1, 1e3)
        leap = np.maximum(mass + 2 * stretch * step + stretch**2 * bend, twice / 10)
        reached, beyond = improved(leap / leap.sum())
        mass = beyond if reached >= height else twice
    kept = (tops < np.inf) & (mass > 1e-7 / len(tops))
    starts = np.where(starts == just_below(tops), tops, starts)
    return Empirical(starts[kept], tops[kept], np.minimum(np.cumsum(mass), 1)[kept])


def empirical_cdf(rows: Rows, support: Support) -> Empirical:
    """`rows` is one group that has passed the check against `support`."""
    if is_complete(rows):
        ordered = rows.ascending
        is_last = np.append(ordered.x[1:] > ordered.x[:-1], True)
        x = ordered.x[is_last]
        return Empirical(x, x, ordered.cumulative[is_last] / ordered.cumulative[-1])

    x, weights = rows.x, np.ones(rows.size) if rows.weights is None else rows.weights
    is_exact, low, high = np.ones(rows.size, dtype=bool), just_below(x), x
    if "censoring" in rows.columns:
        is_exact, ends = rows.columns["censoring"] == EXACT, censoring_range(rows, support)
        low, high = np.where(is_exact, low, ends[0]), np.where(is_exact, high, ends[1])
    below, above = (
        np.broadcast_to(rows.columns.get(name, default), rows.size)
        for name, default in (("truncated_below", -np.inf), ("truncated_above", np.inf))
    )
    # A continuous value may equal its `truncated_below`, and a range that was trimmed to the support may pass it.
    below, above = np.minimum(below, low), np.maximum(above, high)

    if everywhere(above == np.inf) and everywhere(is_exact | (high == np.inf)):
        times, survival = product_limit(np.where(is_exact, x, low), is_exact, below, weights)
        return Empirical(times, times, 1 - survival)
    if everywhere(below == -np.inf) and everywhere(is_exact | (low == -np.inf)):
        last = np.where(is_exact, -x, just_below(-high))
        times, lower_still = product_limit(last, is_exact, just_below(-above), weights)
        times, cdf = -times[::-1], np.append(lower_still[::-1], 1.0)
        if not anywhere(cdf[0] > 0):
            return Empirical(times, times, cdf[1:])
        # What is left lies below the lowest detection limit.
        return Empirical(np.append(-np.inf, times), np.append(high.min(), times), cdf)
    return _turnbull((low, high), (below, above), weights)
