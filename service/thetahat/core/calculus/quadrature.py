"""Tail probabilities, with their exact derivatives, from a density alone.

Rows that share their parameters share one table: the support is cut at every point asked for, each panel is
integrated adaptively in log space, and the panels are accumulated from either end. A derivative of a tail is the mean
of the score over that tail, so it comes from the same nodes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from thetahat.core.arrays import Array, Real, consecutive
from thetahat.core.budget import check_time
from thetahat.core.calculus.domain import Domain, Support
from thetahat.core.errors import TooLarge

Integrand = Callable[[Array, Sequence[Array]], list[Real]]
"""(points, parameters) -> the log-density, then any functions whose means over the tail are wanted."""

_TOLERANCE = 1e-8
_TABLES_AT_ONCE = 64
_PANELS_AT_ONCE = 2_000
_MOST_TERMS = 5_000_000
_FURTHEST = 1e150
_OUTWARD = np.concatenate([[0.5, 1, 2, 3, 4, 6], 2.0 ** np.arange(3, 7), 8.0 ** np.arange(3, 24)])


def _clenshaw_curtis(order: int) -> tuple[Array, Array]:
    """Nodes and weights on [0, 1]. The ends are nodes, so mass piled against one cannot be missed."""
    nodes = -np.cos(np.pi * np.arange(order + 1) / order)
    moments = [0 if k % 2 else 1 / (1 - k * k) for k in range(order + 1)]
    return (nodes + 1) / 2, np.linalg.solve(np.polynomial.chebyshev.chebvander(nodes, order).T, moments)


_NODES, _WEIGHTS = _clenshaw_curtis(16)
_COARSE_WEIGHTS = _clenshaw_curtis(8)[1]


def reach(domain: Domain, resolution: float = 4e-16, vast: float = 1e300) -> tuple[float, float]:
    """The stretch of the free line whose points can be told from the ends of `domain`."""
    if domain.is_real_line:
        return -_FURTHEST, _FURTHEST
    low = domain.lower + max(abs(domain.lower) * resolution, 1 / vast) if np.isfinite(domain.lower) else -vast
    high = domain.upper - max(abs(domain.upper) * resolution, 1 / vast) if np.isfinite(domain.upper) else vast
    return float(domain.free(low)), float(domain.free(high))


@dataclass
class _Tables:
    """Densities on the free line of `domain`, one for each entry of `parameters`."""

    integrand: Integrand
    log_density: Integrand
    domain: Domain
    parameters: list[Array]

    def at(self, function: Integrand, y: Array, table: Array) -> list[Real]:
        """`function` at a row of points y for each of `table`, as a density in y."""
        # A second derivative may hold the square of x, or of its inverse.
        lowest, highest = reach(self.domain, 2**-42, 1e130)
        inside = np.clip(y, lowest, highest)
        results = self._evaluate(function, inside, table)
        if self.domain.is_real_line or not len(rows := np.flatnonzero((inside != y).any(axis=1))):
            return results
        # Closer to an end than doubles can resolve, a density is a power of the distance: a straight line here.
        anchors = self.domain.free(self.domain.natural(np.array([lowest, lowest + 2, highest, highest - 2])))
        beyond = (y - inside)[rows]
        for result, ends in zip(results, self._evaluate(function, anchors + 0 * y[rows, :1], table[rows]), strict=True):
            for side, is_past in ((0, beyond < 0), (2, beyond > 0)):
                slope = (ends[:, side + 1] - ends[:, side]) / (anchors[side + 1] - anchors[side])
                line = ends[:, side, None] + slope[:, None] * (y[rows] - anchors[side])
                falls = result is not results[0] or (slope * (side - 1) < 0)[:, None]
                result[rows] = np.where(is_past, np.where(falls & np.isfinite(line), line, -np.inf), result[rows])
        return results

    def _evaluate(self, function: Integrand, y: Array, table: Array) -> list[Array]:
        height, *others = function(self.domain.natural(y), [values[table, None] for values in self.parameters])
        height = height + np.log(self.domain.slope(y))
        return [values + np.zeros_like(y) for values in (np.where(height < np.inf, height, -np.inf), *others)]

    def peaks(self, count: int) -> tuple[Array, Array]:
        """The mode and width of each density, found at any scale by zooming in."""
        table = np.arange(count)
        lowest, highest = reach(self.domain)
        ladder = np.logspace(-15, 21, 73) if self.domain.is_real_line else np.geomspace(0.25, 700, 48)
        y = np.tile(np.unique(np.clip([*-ladder, 0, *ladder], lowest, highest)), (count, 1))
        for _ in range(16):
            height = self.at(self.log_density, y, table)[0]
            best = height.argmax(axis=1)
            left, right = np.maximum(best - 1, 0), np.minimum(best + 1, y.shape[1] - 1)
            mode, low, high = y[table, best], y[table, left], y[table, right]
            unresolved = height[table, best] - np.minimum(height[table, left], height[table, right]) > 1
            if not unresolved.any():
                break
            zoomed = low[:, None] + (high - low)[:, None] * np.linspace(0, 1, y.shape[1])
            y = np.where(unresolved[:, None], zoomed, y)
        return mode, np.maximum(high - low, 1e-13 * abs(mode))

    def integrate(self, table: Array, low: Array, high: Array, floor: Array) -> tuple[Array, Array, Array, Array]:
        """Split panels until they are accurate, or negligible beside their `floor`.

        Returns each final panel's table, lower end, log-mass and means.
        """
        pieces = []
        pending = [(np.arange(len(table)), low, high, 0)]
        allowance = 20 * len(table) + 2_000 * len(np.unique(table))
        while pending:
            check_time()
            origin, low, high, depth = pending.pop()
            if len(origin) > _PANELS_AT_ONCE:
                pending += [(origin[part], low[part], high[part], depth) for part in (np.s_[::2], np.s_[1::2])]
                continue
            allowance -= len(origin)
            height, *others = self.at(self.integrand, np.outer(low, 1 - _NODES) + np.outer(high, _NODES), table[origin])
            peak = np.maximum(height.max(axis=1), -1e300)
            relative = np.exp(height - peak[:, None])
            mass, scale = relative @ _WEIGHTS, peak + np.log(high - low)
            error = abs(mass - relative[:, ::2] @ _COARSE_WEIGHTS)
            # A node that stands above both ends may be the foot of a second mode, however low it is.
            matters = (np.log(error) + scale > floor[origin] - 30) | (peak > height[:, [0, -1]].max(axis=1) + 5)
            split = (error > _TOLERANCE * mass) & matters & (depth < 60 and allowance > 0)
            # Where the mass is next to nothing, a score may overflow.
            is_slight = (relative == 0) | (height + (np.log(high - low) - floor[origin])[:, None] < -50)
            weighted = [np.where(is_slight & ~np.isfinite(g), 0, relative * g) for g in others]
            means = [values @ _WEIGHTS / np.maximum(mass, 1e-300) for values in weighted]
            means_kept = np.reshape(means, (len(others), len(origin)))[:, ~split]
            pieces.append((table[origin[~split]], low[~split], (scale + np.log(mass))[~split], means_kept))
            if split.any():
                origin, low, high = origin[split], low[split], high[split]
                is_vast = (low * high > 0) & (abs(np.log(high / low)) > 3)
                middle = np.where(is_vast, np.sign(low) * np.sqrt(low * high), (low + high) / 2)
                pending.append((np.tile(origin, 2), np.append(low, middle), np.append(middle, high), depth + 1))
        tables, lows, masses, means_all = (np.concatenate(part, axis=-1) for part in zip(*pieces, strict=True))
        return tables, lows, masses, means_all

    def panels(self, count: int, table: Array, y: Array, beyond: Array | None = None) -> tuple[Array, ...]:
        """Integrate each density, from `beyond` if given, in panels that are cut at the points y."""
        mode, width = self.peaks(count)
        furthest = _FURTHEST if self.domain.is_real_line else 1e5
        grid = mode[:, None] + width[:, None] * np.concatenate([-_OUTWARD, [0], _OUTWARD])
        cuts = np.append(grid if beyond is None else np.maximum(grid, beyond[:, None]), y).clip(-furthest, furthest)
        owner = np.append(np.arange(count).repeat(grid.shape[1]), table)
        order = np.lexsort((cuts, owner))
        cuts, owner = cuts[order], owner[order]
        real = (owner[1:] == owner[:-1]) & (cuts[1:] > cuts[:-1])

        # A tail holds all of the stretch between two points or none of it, so each stretch sets its own floor.
        heights = self.at(self.log_density, cuts[:, None], owner)[0][:, 0] + np.log(width[owner])
        opens = (order >= grid.size)[:-1] | np.append(True, owner[1:-1] != owner[:-2])
        tallest = np.where(real, np.maximum(heights[1:], heights[:-1]), -np.inf)
        floor = np.maximum.reduceat(tallest, np.flatnonzero(opens))[np.cumsum(opens) - 1]
        return self.integrate(owner[1:][real], cuts[:-1][real], cuts[1:][real], floor[real])


def _discrete_panels(tables: _Tables, support: Support, table: Array, x: Array, last: Array) -> tuple[Array, ...]:
    """A panel for each whole number up to far past x. What is left of an endless sum is close to its integral."""
    count = len(last)
    furthest = np.full(count, support.lower)
    np.maximum.at(furthest, table, x)
    ends = np.where(last - furthest < _MOST_TERMS / 50, last, furthest + 2_000)
    lengths = ends - support.lower + 1
    if lengths.max() > _MOST_TERMS:
        raise TooLarge(f"This model's CDF is a sum of more than {_MOST_TERMS:,} terms here. Use a continuous model.")
    owner = np.arange(count).repeat(lengths.astype(int))
    points = support.lower + consecutive(np.zeros(count, dtype=int), lengths.astype(int))
    height, *others = np.broadcast_arrays(points, *tables.integrand(points, [v[owner] for v in tables.parameters]))[1:]
    height = np.where(height < np.inf, height, -np.inf)
    terms = (owner, points - 0.5, height, np.where(height > -np.inf, np.reshape(others, (-1, len(points))), 0))
    if (ends == last).all():
        return terms
    start = tables.domain.free(ends + 0.5)
    owner, low, mass, means = tables.panels(count, np.arange(count), start, start)
    rest = (owner, tables.domain.natural(low), np.where((ends == last)[owner], -np.inf, mass), means)
    return tuple(np.concatenate(pair, axis=-1) for pair in zip(terms, rest, strict=True))


def _accumulate(panels: tuple[Array, ...], bounds: Array, y: Array, upper: bool) -> Array:
    """The log-mass and means of the tail at each y. Table t owns `y[bounds[t]:bounds[t + 1]]`."""
    order = np.lexsort((panels[1], panels[0]))
    owner, low, mass, means = (part[..., order] for part in panels)
    # Logs of the positive and the negative parts, so that nothing underflows.
    parts = np.vstack([mass, mass + np.log(np.maximum(means, 0)), mass + np.log(np.maximum(-means, 0))])
    first = np.searchsorted(owner, np.arange(len(bounds)))
    result = np.empty((len(parts), len(y)))
    nothing = np.full((len(parts), 1), -np.inf)
    for (start, stop), (begin, end) in zip(pairwise(first), pairwise(bounds), strict=True):
        below = np.searchsorted(low[start:stop], y[begin:end])
        own = parts[:, start:stop]
        running = np.logaddexp.accumulate(np.hstack([nothing, own[:, ::-1] if upper else own]), axis=1)
        result[:, begin:end] = running[:, stop - start - below if upper else below]
    positive, negative = np.split(np.exp(result[1:] - result[0]), 2)
    return np.vstack([result[0], positive - negative])


def _shared(arguments: Sequence[Real]) -> tuple[list[Array], Array]:
    """The flattened arguments, and the bounds of each run of rows whose parameters (all but the first) are equal."""
    columns = [np.ravel(column).astype(float) for column in np.broadcast_arrays(*arguments)]
    changes = np.zeros(max(len(columns[0]) - 1, 0), dtype=bool)
    for column in columns[1:]:
        changes |= column[1:] != column[:-1]
    return columns, np.concatenate([[0], np.flatnonzero(changes) + 1, [len(columns[0])]])


def tail_integrals(
    integrand: Integrand, log_density: Integrand, support: Support, upper: bool, x: Real, last: Real, *parameters: Real
) -> Array:
    """Row 0: the log of the mass above x, or at and below it. Further rows: the integrand's means there.

    `last` is the greatest value of a discrete support.
    """
    (points, ends, *columns), bounds = _shared([x, last, *parameters])
    domain = Domain(support.lower - 1) if support.discrete else Domain(support.lower, support.upper)
    results = []
    for chunk in range(0, len(bounds) - 1, _TABLES_AT_ONCE):
        own = bounds[chunk : chunk + _TABLES_AT_ONCE + 1]
        tables = _Tables(integrand, log_density, domain, [column[own[:-1]] for column in columns])
        table, y = np.arange(len(own) - 1).repeat(np.diff(own)), points[own[0] : own[-1]]
        if support.discrete:
            panels = _discrete_panels(tables, support, table, np.floor(y), ends[own[:-1]])
        else:
            y = np.clip(np.nan_to_num(domain.free(np.clip(y, domain.lower, domain.upper))), -_FURTHEST, _FURTHEST)
            panels = tables.panels(len(own) - 1, table, y)
        results.append(_accumulate(panels, own - own[0], y, upper))
    return np.hstack(results).reshape(-1, *np.broadcast(x, last, *parameters).shape)


def modes(log_density: Integrand, support: Support, *parameters: Real) -> Real:
    """Where each density peaks on the free line of its support: a place to start looking for a quantile."""
    (_, *columns), bounds = _shared([0.0, *parameters])
    domain = Domain(support.lower, support.upper)
    mode, _ = _Tables(log_density, log_density, domain, [c[bounds[:-1]] for c in columns]).peaks(len(bounds) - 1)
    return domain.natural(mode.repeat(np.diff(bounds))).reshape(np.broadcast(0.0, *parameters).shape)[()]
