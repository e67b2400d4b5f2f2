"""Kolmogorov-Smirnov, Anderson-Darling and Cramer-von Mises distances from a fitted density.

Each row is mapped through its own fitted CDF, which makes a true model's rows uniform on (0, 1). A censored row is
spread evenly over the range that it maps to. Every result is a table of (3, groups).
"""

import numpy as np

from thetahat.core.arrays import Array, anywhere
from thetahat.core.budget import check_time
from thetahat.core.caching import cached_property
from thetahat.core.data.observed import censoring_range
from thetahat.core.data.rows import Rows
from thetahat.core.data.sample import EXACT
from thetahat.core.inference.fitted import Fitted, Tails

_INTERPOLATED_FROM = 3_000
_RUN = 32
"""Rows between two at which the CDF is computed."""
_PIECES_AT_ONCE = 8_192


class Ranked:
    """Uncensored rows in ascending order, with an equal number in each group. Models can share it."""

    def __init__(self, x: Array, weights: Array | None) -> None:
        self.x, self.weights = x, np.ones(len(x)) if weights is None else weights
        cumulative = np.cumsum(self.weights)
        self.n = float(cumulative[-1])
        self.half_step = 0.5 / self.n if weights is None else weights / (2 * self.n)
        self.middle = cumulative / self.n - self.half_step
        self.below = self.weights * self.middle
        self.above = self.weights - self.below
        self.roughness = float(self.weights @ np.square(self.weights / self.n)) / 12

    @cached_property
    def _runs(self) -> tuple[Array, Array, Array]:
        """Knots, the gaps between them, and the powers 0 to 3 of how far each row is through its gap."""
        knots = self.x[::_RUN].copy()
        gaps = np.diff(knots)
        offsets = self.x[: len(gaps) * _RUN].reshape(-1, _RUN) - knots[:-1, None]
        t = offsets / np.where(gaps > 0, gaps, 1)[:, None]
        square = t * t
        return knots, gaps, np.stack([np.ones_like(t), t, square, square * t], axis=1)

    def tails(self, model: Fitted) -> tuple[Array, Array, Array]:
        """The CDF and the logs of both tails. Many rows get a cubic between knots wherever that is nearly straight."""
        if model.window is not None:
            low, high = model.log_tails(self.x)
            return np.exp(low), low, high
        if len(self.x) < _INTERPOLATED_FROM:
            return self._exact_tails(model, self.x)
        knots, gaps, powers = self._runs
        at_knots = np.exp(model.family.log_cdf(knots, *model.values))
        # A flat density comes as one number.
        density = np.broadcast_to(np.exp(model.family.log_density(knots, *model.values)), knots.shape)
        start, stop, first, second = at_knots[:-1], at_knots[1:], gaps * density[:-1], gaps * density[1:]
        rise = stop - start
        cubic = first + second - 2 * rise
        cdf, is_rough = np.empty(len(self.x)), np.ones(len(knots), dtype=bool)
        coefficients = np.array([start, first, rise - first - cubic, cubic]).T
        np.einsum("gp,gpr->gr", coefficients, powers, out=cdf[: len(gaps) * _RUN].reshape(-1, _RUN))
        is_rough[:-1] = ~((abs(cubic) <= 1e-3 * rise) & (start > 1e-6) & (stop < 1 - 1e-6))
        rough = np.flatnonzero(is_rough.repeat(_RUN)[: len(cdf)])
        cdf[rough] = 0.5
        low, high = np.log(cdf), np.log(1 - cdf)
        cdf[rough], low[rough], high[rough] = self._exact_tails(model, self.x[rough])
        return cdf, low, high

    @staticmethod
    def _exact_tails(model: Fitted, x: Array) -> tuple[Array, Array, Array]:
        """Rows that were fitted lie in the support. Only far up does the survival need a formula of its own."""
        low = np.minimum(model.family.log_cdf(x, *model.values), 0)
        cdf = np.exp(low)
        high = np.log1p(-cdf)
        if len(far := np.flatnonzero(~(cdf < 1 - 1e-5))):
            low[far], high[far] = model.log_tails(x[far])
            cdf[far] = np.exp(low[far])
        return cdf, low, high

    def distances(self, cdf: Array, low: Array, high: Array) -> Array:
        sums = low @ self.below + high @ self.above
        if anywhere(np.isinf(sums)):
            # A row on the very end of the support, as the extremes of a fitted uniform are, counts half a step in.
            low, high = (np.where(tail > -np.inf, tail, -np.log(2 * self.n)) for tail in (low, high))
            sums = low @ self.below + high @ self.above
        gap = cdf - self.middle
        square = (gap * gap) @ self.weights + self.roughness
        np.abs(gap, out=gap)
        gap += self.half_step
        return np.array([gap.max(axis=-1), -self.n - 2 * sums, square]).reshape(3, -1)


def _uncensored(rows: Rows, tails: Tails) -> Array:
    low, high = (tail.reshape(rows.groups, -1) for tail in tails)
    order = np.argsort(low - high, axis=1)
    low, high = np.take_along_axis(low, order, 1), np.take_along_axis(high, order, 1)
    ranked = Ranked(low[0], None if rows.weights is None else rows.weights[order[0]])
    return ranked.distances(np.exp(low), low, high)


def _corners(rows: Rows, start: Array, stop: Array) -> tuple[Array, Array, Array]:
    """Where the rows' CDF turns or jumps, from 0 to 1 in any order, and by how much. Each has a row per group."""
    share = (1 if rows.weights is None else rows.weights) / rows.spread(rows.total)
    is_point = stop - start < 1e-9
    slope, jump = np.where(is_point, 0, share / (stop - start)), share * is_point
    start, stop, slope, jump = (column.reshape(rows.groups, -1) for column in (start, stop, slope, jump))
    closes = ((slope > 0) & (stop < 1)).any(axis=0)
    zero = np.zeros((rows.groups, 1))
    return (
        np.hstack([zero, start, stop[:, closes], zero + 1]),
        np.hstack([zero, slope, -slope[:, closes], zero]),
        np.hstack([zero, jump, 0 * jump[:, closes], zero]),
    )


def _over_pieces(u: Array, v: Array, tilt: Array, after: Array) -> Array:
    """The distances over pieces (u, v). On each, the gap between the CDFs has slope `tilt` and ends at `after`."""
    width = v - u
    before = after - tilt * width
    middle, half = (before + after) / 2, (after - before) / np.sqrt(12)
    square = width * (middle * middle + half * half)
    by_logs = (
        np.square(before - tilt * u) * np.log1p(width / np.maximum(u, 1e-300))
        + np.square(after + tilt * (1 - v)) * np.log1p(width / np.maximum(1 - v, 1e-16))
        - tilt * tilt * width
    )
    # On a steep piece those terms cancel; it is narrow, so that Gauss's two points serve.
    points = [((u + v) / 2 + side * width / np.sqrt(12), middle + side * half) for side in (-1, 1)]
    by_gauss = width / 2 * sum(gap * gap / np.maximum(at * (1 - at), 1e-300) for at, gap in points)
    weighted = np.where(abs(tilt) < 1e3, by_logs, by_gauss)
    widest = (np.maximum(abs(before), abs(after)) * (width > 0)).max(axis=1)
    return np.array([widest, weighted.sum(axis=1), square.sum(axis=1)])


def _censored(rows: Rows, start: Array, stop: Array) -> Array:
    """The rows' CDF is straight between the ends of their ranges, so each integral is a sum over those pieces."""
    corners = _corners(rows, start, stop)
    order = np.argsort(corners[0], axis=1)
    tilt, after, blocks = np.full((rows.groups, 1), -1.0), np.zeros((rows.groups, 1)), []
    for first in range(0, order.shape[1] - 1, _PIECES_AT_ONCE):
        check_time()
        ends, turns, jumps = (np.take_along_axis(t, order[:, first : first + _PIECES_AT_ONCE + 1], 1) for t in corners)
        u, v = ends[:, :-1], ends[:, 1:]
        tilt = tilt[:, -1:] + np.cumsum(turns[:, :-1], axis=1)
        after = after[:, -1:] + np.cumsum(jumps[:, :-1] + tilt * (v - u), axis=1)
        blocks.append(_over_pieces(u, v, tilt, after))
    widest, weighted, square = np.stack(blocks, axis=1)
    return np.array([widest.max(axis=0), rows.total * weighted.sum(axis=0), rows.total * square.sum(axis=0)])


def distances(model: Fitted, rows: Rows) -> Array:
    """`rows` is one group, or several of equal size with no weights."""
    x = model.family.support.lower + (rows.x + np.pi) % (2 * np.pi) if model.family.support.circular else rows.x
    if "censoring" not in rows.columns:
        return _uncensored(rows, model.log_tails(x))
    is_exact, (low, high) = rows.columns["censoring"] == EXACT, censoring_range(rows, model.family.support)
    start = model.cdf(np.where(is_exact, x, low))
    check_time()
    # An infinite end costs nothing to evaluate.
    stop = np.where(is_exact, start, model.cdf(np.where(is_exact, np.inf, high)))
    inset = 0.5 / rows.spread(rows.total) * is_exact * ((start == 0) * 1.0 - (start == 1))
    return _censored(rows, start + inset, stop + inset)
