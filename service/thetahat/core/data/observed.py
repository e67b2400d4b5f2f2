"""What each row says about X, given a support: the terms of a log-likelihood."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np

from thetahat.core.arrays import Array, Real, anywhere, everywhere
from thetahat.core.caching import cached_property
from thetahat.core.calculus.domain import Support
from thetahat.core.data.rows import Rows, is_constant, stacked
from thetahat.core.data.sample import EXACT, INTERVAL, LEFT, RIGHT, Sample
from thetahat.core.data.sketch import collapsed, sketched

TermKind = Literal["exact", "above", "at_most", "between"]
"""The log of f(x), P(X > x), P(X <= x) or P(x < X <= upper)."""

_CARRIED = ("x", "trials", "exposure", "design")
_WINDOW = ("truncated_below", "truncated_above")


@dataclass(frozen=True, slots=True)
class Term:
    kind: TermKind
    rows: Rows
    sign: int = 1
    """-1 for the chance of being seen at all, by which truncation divides."""


def is_complete(rows: Rows) -> bool:
    return rows.columns.keys().isdisjoint(("censoring", *_WINDOW))


def _trimmed(low: Real, high: Real, rows: Rows, support: Support) -> tuple[Array, Array]:
    """The range (low, high], with an end infinite wherever it cuts nothing off the support."""
    if support.discrete:
        low, high = np.floor(low), np.floor(high)
    low = np.where(low < support.lower if support.discrete else low <= support.lower, -np.inf, low)
    high = np.where(high >= rows.columns.get("trials", support.upper), np.inf, high)
    return np.broadcast_to(low, rows.size), np.broadcast_to(high, rows.size)


def _window(rows: Rows) -> tuple[Real, Real]:
    def end(name: str, default: float) -> Real:
        column = rows.columns.get(name)
        return default if column is None else column[0] if len(column) and is_constant(column) else column

    return end("truncated_below", -np.inf), end("truncated_above", np.inf)


def censoring_range(rows: Rows, support: Support) -> tuple[Array, Array]:
    """(low, high] for each of `rows`, taken as censored, inside its window."""
    code, (below, above) = rows.columns["censoring"], _window(rows)
    low = np.where(code == LEFT, -np.inf, rows.x)
    high = np.where(code == LEFT, rows.x, rows.columns.get("interval_upper", np.inf))
    return _trimmed(np.maximum(low, below, out=low), np.minimum(high, above, out=high), rows, support)


def _ranges(rows: Rows, low: Array, high: Array, sign: int) -> Iterator[Term]:
    rows = rows.only(_CARRIED)
    has_low, has_high = low > -np.inf, high < np.inf
    kinds: tuple[tuple[TermKind, Array, dict[str, Array]], ...] = (
        ("above", has_low & ~has_high, {"x": low}),
        ("at_most", has_high & ~has_low, {"x": high}),
        ("between", has_low & has_high, {"x": low, "upper": high}),
    )
    for kind, mask, ends in kinds:
        if anywhere(mask):
            yield Term(kind, collapsed(Rows(rows.columns | ends, rows.weights, rows.offsets).select(mask)), sign)


def _plausible(rows: Rows, support: Support) -> Rows:
    """Censored rows as if they were exact, inside the support."""
    code, x = rows.columns["censoring"], rows.x
    if "interval_upper" in rows.columns:
        x = np.where(code == INTERVAL, x / 2 + rows.columns["interval_upper"] / 2, x)
    rows = rows.only(_CARRIED)
    if support.discrete:
        x = np.clip(np.ceil(x) + (code == RIGHT), support.lower, rows.columns.get("trials", support.upper))
    elif not everywhere(inside := (x > support.lower) & (x < support.upper)):
        spare = rows.select(inside).mean
        x = np.where(inside, x, rows.spread(np.where(np.isfinite(spare), spare, support.natural(0.0))[()]))
    return rows.with_x(x)


class Observed:
    """`rows` must have passed the check against `support`."""

    def __init__(self, rows: Rows, support: Support) -> None:
        self.rows, self.support = rows, support
        self.groups = rows.groups
        self.complete = is_complete(rows)
        self.exact = rows.only(_CARRIED)
        self.terms: list[Term] = []
        if "censoring" in rows.columns:
            seen = rows.columns["censoring"] == EXACT
            self.exact, censored = collapsed(self.exact.select(seen)), rows.select(~seen)
            self.terms += _ranges(censored, *censoring_range(censored, support), sign=1)
        if self.exact.size:
            self.terms.append(Term("exact", self.exact))
        if not rows.columns.keys().isdisjoint(_WINDOW):
            self.terms += _ranges(rows, *_trimmed(*_window(rows), rows, support), sign=-1)
        self.is_uncensored = "censoring" not in rows.columns
        self.complete = self.complete or [term.kind for term in self.terms] == ["exact"]
        self._sketches: dict[tuple[int, bool], Observed] = {}

    @cached_property
    def size(self) -> int:
        """The rows that one pass reads."""
        return sum(term.rows.size for term in self.terms)

    @cached_property
    def points(self) -> Rows:
        """A plausible value for each row, from which to start."""
        return self.exact if self.is_uncensored else _plausible(self.rows, self.support)

    @property
    def outline(self) -> Rows:
        """`points`, or a few that stand for them and include their extremes."""
        return next(iter(self._sketches.values())).points if self._sketches else self.points

    def total_of(self, *kinds: TermKind) -> Real:
        """The weight of the observations of these kinds."""
        return sum(term.rows.total for term in self.terms if term.sign > 0 and term.kind in kinds)

    @cached_property
    def events(self) -> Real:
        """Roughly, how many complete observations the data are worth."""
        if "censoring" not in self.rows.columns:
            return self.rows.total
        return self.total_of("exact", "between") + np.minimum(self.total_of("above"), self.total_of("at_most"))

    @cached_property
    def ends(self) -> tuple[Real, Real]:
        """The greatest lower end and the least upper end that a support can have, and still hold the data."""
        lowest, highest = np.inf, -np.inf
        for term in self.terms:
            if term.sign > 0 and term.kind != "above":
                tops = term.rows.with_x(term.rows.columns["upper"]) if term.kind == "between" else term.rows
                lowest = np.minimum(lowest, tops.minimum)
            if term.sign > 0 and term.kind != "at_most":
                highest = np.maximum(highest, term.rows.maximum)
        return np.float64(0) + lowest, np.float64(0) + highest

    def sketch(self, size: int, *, thorough: bool) -> Observed:
        """A stand-in with about `size` rows in each term of each group."""
        if (size, thorough) not in self._sketches:

            def fewer(rows: Rows, thorough: bool = thorough and not self.support.discrete) -> Rows:
                return stacked([sketched(rows.group(g), size, thorough=thorough) for g in range(self.groups)])

            small = self._sketches[size, thorough] = copy(self)
            small._sketches, small.terms = {}, [Term(term.kind, fewer(term.rows), term.sign) for term in self.terms]
            small.size = sum(term.rows.size for term in small.terms)
            if self.is_uncensored:
                small.points = next(term.rows for term in small.terms if term.kind == "exact")
            elif len(self._sketches) > 1:
                small.points = self.outline
            else:
                small.points = _plausible(fewer(self.rows, thorough=False), self.support)
        return self._sketches[size, thorough]


def observe(sample: Sample, support: Support) -> Observed:
    rows = sample.compact
    key = support.discrete if is_complete(rows) else (support.discrete, support.lower, support.upper)
    if key not in sample.readings:
        sample.readings[key] = Observed(rows, support)
    return cast(Observed, sample.readings[key])
