"""The categorical distribution."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import special

from thetahat.core.arrays import Array, Real, anywhere
from thetahat.core.calculus.domain import COUNTS, PROBABILITY
from thetahat.core.calculus.functions import sigmoid, softplus
from thetahat.core.data.columns import label_text, labels
from thetahat.core.data.rows import Rows
from thetahat.core.data.sample import Kind, Sample
from thetahat.core.errors import InvalidRequest
from thetahat.core.families.joint import Ascend, Chart, Joint, Top
from thetahat.core.families.pivots import wilson


def _broken_stick(coordinates: Sequence[Real], shares: Sequence[Real]) -> tuple[Real, list[Real]]:
    """Each coordinate is the log-odds of one outcome against all later ones."""
    height, rest, chances = 0.0, 1.0, []
    for i, odds in enumerate(coordinates):
        height = height - shares[i] * softplus(-odds) - sum(shares[i + 1 :]) * softplus(odds)
        chances.append(rest * sigmoid(odds))
        rest = rest * sigmoid(-odds)
    return height, [*chances, rest]


def stick_coordinates(shares: Array, n: Array) -> tuple[Array, Array]:
    """At `shares`, which run along the first axis; and with a fraction of an observation for each that is 0."""

    def at(least: Real) -> Array:
        filled = np.where(shares > 0, shares, least)
        return np.asarray(np.log(filled[:-1] / np.cumsum(filled[:0:-1], axis=0)[::-1]))

    return at(1e-20 / n), at(0.15 / (n + 1))


class Proportions(Joint):
    """Every parameter is the share of the rows in which something happened."""

    support = COUNTS
    pivot_method = "wilson"
    estimates_spread = False

    def bounds(self, rows: Rows, values: Array, level: float) -> Array:
        return np.asarray(wilson(values, rows.total)(level))


class Categorical(Proportions):
    """One of several labels: votes, dice, classes."""

    name = "categorical"
    also_called = ("multinomial",)
    parameters = {"probabilities[label]": PROBABILITY}
    observes: Kind = "labels"
    default = 0.0
    density = "probabilities[x]"
    estimator = "probabilities[label] = count(label) / n"
    scipy, r = "multinomial(1, probabilities)", "dmultinom(x, 1, probabilities)"

    def described_support(self) -> str:
        return "labels"

    @property
    def listed(self) -> int:
        return len(self.keys) - 1

    @property
    def width(self) -> int:
        return 1

    def read(self, sample: Sample) -> tuple[Self, Rows]:
        """A label counts only if it occurs, so that a row of weight 0 is the same as no row."""
        levels, rows = sample.outcomes or [], sample.compact
        occurs = np.bincount(rows.x, minlength=len(levels)) > 0
        keys = [label_text(levels[code]) for code in np.flatnonzero(occurs).tolist()]
        return self.with_keys(keys, "observations"), rows.with_x((np.cumsum(occurs) - 1)[rows.x])

    def holding(self, names: Sequence[str]) -> Self:
        start = f"{self.stem}["
        named = [name[len(start) : -1] for name in names if name.startswith(start) and name.endswith("]")]
        return self.with_keys(list(dict.fromkeys([*self.keys, *named])), "parameters")

    def checked(self, values: Array) -> Array:
        if abs((total := values.sum()) - 1) > 1e-6:
            raise InvalidRequest(f"The probabilities add up to {total:.9g}, not to 1.", "parameters")
        return values if abs(total - 1) < 1e-12 else values / total

    def points(self, given: Any, place: str) -> Array:
        column, code = labels(given, place), {key: index for index, key in enumerate(self.keys)}
        if anywhere(absent := column.codes < 0):
            raise InvalidRequest("Expected a label.", place, int(absent.argmax()))
        return np.asarray(np.array([code.get(label_text(level), -1) for level in column.levels], int)[column.codes])

    def log_density(self, x: Array, values: Array) -> Array:
        return np.asarray(np.log(np.append(values, 0))[x])

    def draw(self, generator: np.random.Generator, size: int, values: Array) -> Array:
        return np.array(self.keys, dtype=object)[generator.choice(len(values), size, p=values)]

    def summarise(self, rows: Rows) -> Array:
        cells = rows.x if rows.groups == 1 else rows.x * rows.groups + np.arange(rows.groups).repeat(rows.counts)
        counts = np.bincount(cells, rows.weights, len(self.keys) * rows.groups).reshape(-1, rows.groups)
        return np.asarray(counts / counts.sum(axis=0))

    def maximum(self, rows: Rows, summary: Array, ascend: Ascend) -> Top:
        return Top(summary, rows.total * special.xlogy(summary, summary).sum(axis=0))

    def derivatives(self, n: float, summary: Array, values: Array) -> tuple[Array, Array]:
        slopes = n * summary / values
        return slopes[:-1] - slopes[-1], -np.diag(slopes[:-1] / values[:-1]) - slopes[-1] / values[-1]

    def covariance(self, values: Array, first: Array, second: Array) -> Array:
        inside = np.where((values > 0) & (values < 1), values, np.nan)
        return np.asarray(inside[first] * ((first == second)[..., None] - inside[second]))

    def chart(self, indices: list[int], n: Array, summary: Array, values: Array) -> Chart:
        shares = summary[indices]
        if len(indices) == 1 or np.max(self.free(values)) >= len(indices):
            rest = 1 - shares.sum(axis=0)
            shares = np.vstack([shares, np.where(rest > 1e-15, rest, 0)])
        return Chart(_broken_stick, shares, *stick_coordinates(shares, n), list(range(len(indices))))

    def free(self, values: Array) -> Real:
        return np.count_nonzero(values, axis=0) - 1

    def iid_count(self) -> tuple[int, float]:
        return self.listed, len(self.keys)

    def overfits(self, values: Array) -> Real:
        return values.max(axis=0) == 1
