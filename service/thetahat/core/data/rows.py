"""Weighted rows in consecutive groups, and their summaries."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import numpy as np

from thetahat.core.arrays import Array, Real, consecutive, everywhere
from thetahat.core.caching import cached_property
from thetahat.core.calculus.blocks import BLOCK_ROWS


def is_constant(column: Array) -> bool:
    """Whether a column was given as one number for every row."""
    return column.strides[-1] == 0


def _taken(column: Array, index: Array) -> Array:
    if is_constant(column) and column.size:
        return np.broadcast_to(column[:1], len(index))
    return column.take(index, axis=-1)


class Rows:
    """Named columns, whose last axis runs over rows. Group g holds rows `offsets[g]` up to `offsets[g + 1]`.

    A summary has an entry per group, or is a scalar when there is one group.
    """

    def __init__(self, columns: dict[str, Array], weights: Array | None, offsets: Array) -> None:
        self.columns, self.weights, self.offsets = columns, weights, offsets
        self.groups = len(offsets) - 1
        self.size: int = offsets.item(-1)

    @property
    def x(self) -> Array:
        return self.columns["x"]

    def with_x(self, x: Array) -> Rows:
        return Rows(self.columns | {"x": x}, self.weights, self.offsets)

    def with_weights(self, weights: Array) -> Rows:
        return Rows(self.columns, weights, self.offsets)

    def only(self, names: Iterable[str]) -> Rows:
        columns = {name: self.columns[name] for name in names if name in self.columns}
        return self if len(columns) == len(self.columns) else Rows(columns, self.weights, self.offsets)

    def take(self, index: Array, offsets: Array) -> Rows:
        columns = {name: _taken(column, index) for name, column in self.columns.items()}
        return Rows(columns, None if self.weights is None else self.weights[index], offsets)

    def select(self, mask: Array) -> Rows:
        if everywhere(mask):
            return self
        index = np.flatnonzero(mask)
        return self.take(index, np.searchsorted(index, self.offsets))

    def chosen(self, groups: Array) -> Rows:
        """Only these groups, in this order."""
        counts = self.counts[groups]
        return self.take(consecutive(self.offsets[groups], counts), np.append(0, np.cumsum(counts)))

    def group(self, number: int) -> Rows:
        return self if self.groups == 1 else self.chosen(np.array([number]))

    @cached_property
    def counts(self) -> Array:
        return self.offsets[1:] - self.offsets[:-1]

    def spread(self, values: Real) -> Real:
        """From a value per group to a value per row."""
        return values.repeat(self.counts) if self.groups > 1 and np.ndim(values) else values

    def reduce(self, operation: np.ufunc, values: Array, empty: float) -> Real:
        if self.groups == 1:
            return operation.reduce(values, initial=empty)
        filled = self.counts > 0
        result = np.full(self.groups, empty)
        result[filled] = operation.reduceat(values, self.offsets[:-1][filled])
        return result

    @cached_property
    def total(self) -> Real:
        """The sum of the weights: n."""
        if self.weights is not None:
            return self.reduce(np.add, self.weights, 0.0)
        return np.float64(self.size) if self.groups == 1 else self.counts.astype(float)

    def sum(self, values: Array) -> Real:
        return self.reduce(np.add, values if self.weights is None else values * self.weights, 0.0)

    def average(self, values: Array) -> Real:
        return self.sum(values) / self.total

    @cached_property
    def mean(self) -> Real:
        return self.average(self.x)

    @property
    def _is_long_and_plain(self) -> bool:
        return self.size > BLOCK_ROWS and self.groups == 1 and self.weights is None

    def _blocks(self) -> Iterator[Array]:
        """x in pieces, so that what is computed from one stays in cache."""
        return (self.x[start : start + BLOCK_ROWS] for start in range(0, self.size, BLOCK_ROWS))

    def mean_square(self, about: Real) -> Real:
        if self.groups > 1 or self.weights is not None:
            return self.average(np.square(self.x - self.spread(about)))
        return sum(deviations.dot(deviations) for deviations in (x - about for x in self._blocks())) / self.total

    @cached_property
    def mean_log(self) -> Real:
        if self._is_long_and_plain and self.minimum > 1e-30:
            # The log of a product of eight costs far less than eight logs.
            rest = self.size % 8
            total = np.log(self.x[rest:].reshape(8, -1).prod(axis=0)).sum() + np.log(self.x[:rest]).sum()
            if np.isfinite(total):
                return total / self.total
        return self.logs.mean

    @cached_property
    def variance(self) -> Real:
        if self._is_long_and_plain and abs(self.mean) < 10 * self.x[:100].std():
            # This saves the subtractions, and cancels at most three digits.
            variance = sum(x.dot(x) for x in self._blocks()) / self.total - self.mean**2
            if self.mean**2 < 1e3 * variance:
                return variance
        return self.mean_square(self.mean)

    @property
    def sd(self) -> Real:
        return np.sqrt(self.variance)

    @cached_property
    def minimum(self) -> Real:
        return self.reduce(np.minimum, self.x, np.inf)

    @cached_property
    def maximum(self) -> Real:
        return self.reduce(np.maximum, self.x, -np.inf)

    @cached_property
    def extremes(self) -> Array:
        """The rows of the least and the greatest x of all."""
        return np.array([self.x.argmin(), self.x.argmax()])

    @cached_property
    def logs(self) -> Rows:
        return self.with_x(np.log(self.x))

    @cached_property
    def order(self) -> Array:
        """The rows by group, and within each by x."""
        order = np.argsort(self.x)
        if self.groups == 1:
            return order
        group = np.arange(self.groups, dtype=np.min_scalar_type(self.groups)).repeat(self.counts)
        return order[np.argsort(group[order], kind="stable")]

    @cached_property
    def ascending(self) -> Rows:
        """x alone, sorted within each group."""
        if self.groups == 1 and self.weights is None:
            return Rows({"x": np.sort(self.x)}, None, self.offsets)
        return self.only(["x"]).take(self.order, self.offsets)

    @cached_property
    def cumulative(self) -> Array:
        """The weight up to and including each row, counted through all groups."""
        return np.arange(1.0, self.size + 1) if self.weights is None else np.cumsum(self.weights)

    def quantile_range(self, probability: float) -> tuple[Real, Real]:
        """The least and greatest value with at most that share of the weight below, and the rest at most above."""
        rows = self.ascending
        if rows.groups == 1:
            return rows.x[rows._rank_near(probability, -1e-13)], rows.x[rows._rank_near(probability, 1e-13)]
        first, last = rows.offsets[:-1], rows.offsets[1:] - 1
        level = rows.cumulative[last] - (1 - probability) * rows.total
        slack = 4 * np.spacing(level) + 1e-13 * rows.total
        low, high = (rows.x[np.searchsorted(rows.cumulative, level + s).clip(first, last)] for s in (-slack, slack))
        return low, high

    def _rank_near(self, probability: float, slack: float) -> int:
        level = (probability + slack) * self.total
        rank = math.ceil(level) - 1 if self.weights is None else self.cumulative.searchsorted(level)
        return min(max(int(rank), 0), self.size - 1)

    def quantile(self, probability: float) -> Real:
        low, high = self.quantile_range(probability)
        return low + (high - low) / 2

    @cached_property
    def ranks(self) -> Array:
        """For each row, the share of its group's weight that lies below its middle."""
        ordered = self.ascending
        own = 1.0 if ordered.weights is None else ordered.weights
        before = np.append(0, ordered.cumulative)[self.offsets[:-1]]
        ranks = np.empty(self.size)
        ranks[self.order] = (ordered.cumulative - own / 2 - before.repeat(self.counts)) / self.spread(self.total)
        return ranks

    def crowd(self, share: Real) -> Array:
        """Marks the stretch that holds `share` of each group, and is the narrowest beside its surroundings."""
        rows, middles = self.ascending, share / 2 + (1 - share) * np.linspace(0, 1, 80)[:, None]
        first, last = rows.offsets[:-1], rows.offsets[1:] - 1

        def sparseness(reach: Real) -> Array:
            ends = np.clip([middles - reach, middles + reach], 0, 1)
            low, high = rows.x[
                rows.cumulative.searchsorted(rows.cumulative[last] - (1 - ends) * rows.total).clip(first, last)
            ]
            return np.asarray(np.where(high > low, high - low, np.nan) / (ends[1] - ends[0]))

        ratios = np.nan_to_num(sparseness(share / 2) / sparseness(2 * share), nan=np.inf)
        middle = np.broadcast_to(middles, ratios.shape)[ratios.argmin(axis=0), np.arange(self.groups)]
        return np.asarray(abs(self.ranks - self.spread(middle)) < self.spread(share / 2))

    def clusters(self, count: int) -> Array:
        """For each row, the nearest of `count` centres that are chosen one by one to lie far from the others."""
        distance, nearest = abs(self.x - self.spread(self.median)), np.zeros(self.size, dtype=int)
        for number in range(1, count):
            is_furthest = distance == self.spread(self.reduce(np.maximum, distance, 0.0))
            centre = self.reduce(np.maximum, np.where(is_furthest, self.x, -np.inf), -np.inf)
            to_centre = abs(self.x - self.spread(centre))
            nearest[to_centre < distance] = number
            distance = np.minimum(distance, to_centre)
        return nearest

    @cached_property
    def median(self) -> Real:
        return self.quantile(0.5)

    @cached_property
    def half_spread(self) -> Real:
        """Half the interquartile range; where ties make that 0, the mean distance from the median."""
        half = (self.quantile(0.75) - self.quantile(0.25)) / 2
        if everywhere(half > 0):
            return half
        return np.where(half > 0, half, self.average(abs(self.x - self.spread(self.median))))[()]


def stacked(parts: list[Rows]) -> Rows:
    """The groups of all `parts`, one after another."""
    if len(parts) == 1:
        return parts[0]
    columns = {name: np.concatenate([part.columns[name] for part in parts], axis=-1) for name in parts[0].columns}
    weights = None
    if any(part.weights is not None for part in parts):
        weights = np.concatenate([np.ones(part.size) if part.weights is None else part.weights for part in parts])
    return Rows(columns, weights, np.append(0, np.cumsum(np.concatenate([part.counts for part in parts]))))
