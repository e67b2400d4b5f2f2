"""Sequences of N tosses, under weaker assumptions than one shared p. The cost is linear in the data."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy import special

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.domain import PROBABILITY
from thetahat.core.calculus.functions import sigmoid, softplus
from thetahat.core.data.rows import Rows
from thetahat.core.data.sample import Kind, Sample, flattened
from thetahat.core.data.support import support_errors
from thetahat.core.errors import InvalidRequest, ThetahatError
from thetahat.core.families.bernoulli import Bernoulli
from thetahat.core.families.categorical import Categorical, Proportions, stick_coordinates
from thetahat.core.families.joint import Ascend, Chart, Top, sums


def _sequences(sample: Sample) -> Rows:
    """A row for each sequence. A flat column is one sequence, or one for each group."""
    rows = sample.rows
    if rows.x.ndim > 1:
        return rows
    cure = 'Send a row for each sequence, as in ["HTH", "HHT"].'
    if rows.weights is not None:
        raise InvalidRequest(f"Under this assumption a weight counts a whole sequence. {cure}", "weights")
    if rows.groups > 1 and (sample.dropped or np.ptp(rows.counts)):
        raise InvalidRequest(f"Each group is one sequence here, so all need the same tosses. {cure}", "groups")
    return Rows({"x": rows.x.reshape(rows.groups, -1).T}, None, np.arange(rows.groups + 1))


class _Tosses(Proportions):
    parameters = {"p[i]": PROBABILITY}
    observes: Kind = "tosses"

    def __init__(self) -> None:
        # Not set on the class, which would put it in the catalogue.
        self.name = f"{Bernoulli.name} with this `assumption`"

    def faults(self, sample: Sample) -> dict[int, ThetahatError]:
        if ((sample.rows.x == 0) | (sample.rows.x == 1)).all():
            return {}
        return support_errors(flattened(sample), Bernoulli.support, Bernoulli.name)

    def iid_count(self) -> tuple[int, float]:
        return 1, 2


def _coins(coordinates: Sequence[Real], heads: Sequence[Real]) -> tuple[Real, list[Real]]:
    terms = (-share * softplus(-u) - (1 - share) * softplus(u) for u, share in zip(coordinates, heads, strict=True))
    return sum(terms), list(map(sigmoid, coordinates))


class Independent(_Tosses):
    """A chance of heads for each position."""

    def read(self, sample: Sample) -> tuple[Self, Rows]:
        rows = _sequences(sample)
        shaped = self.with_keys(len(rows.x), "observations")
        if sample.dropped and sample.rows.x.ndim == 1:
            shaped.keys = [str(sample.position(toss) + 1) for toss in range(len(rows.x))]
        shaped.per_row = len(rows.x)
        return shaped, rows

    def log_density(self, x: Array, values: Array) -> Array:
        return np.asarray(np.where(x == 1, np.log(values)[:, None], np.log1p(-values)[:, None]).sum(axis=0))

    def summarise(self, rows: Rows) -> Array:
        heads = sums(rows, rows.x)
        return np.asarray(heads / (rows.total if rows.weights is None else heads + sums(rows, 1 - rows.x)))

    def maximum(self, rows: Rows, summary: Array, ascend: Ascend) -> Top:
        each = special.xlogy(summary, summary) + special.xlog1py(1 - summary, -summary)
        return Top(summary, rows.total * each.sum(axis=0))

    def derivatives(self, n: float, summary: Array, values: Array) -> tuple[Array, Array]:
        heads, tails = n * summary / values, n * (1 - summary) / (1 - values)
        return heads - tails, np.diag(-heads / values - tails / (1 - values))

    def covariance(self, values: Array, first: Array, second: Array) -> Array:
        sd = np.sqrt(np.where((values > 0) & (values < 1), values * (1 - values), np.nan))
        return np.asarray(sd[first] * sd[second] * (first == second)[..., None])

    def chart(self, indices: list[int], n: Array, summary: Array, values: Array) -> Chart:
        heads = summary[indices]
        top, inside = stick_coordinates(np.array([heads, 1 - heads]), n)
        return Chart(_coins, heads, top[0], inside[0], list(range(len(indices))))

    def overfits(self, values: Array) -> Real:
        return ((values == 0) | (values == 1)).any(axis=0)


class General(_Tosses, Categorical):
    """A probability for each pattern. Those that were not seen are 0, and are never listed."""

    observes: Kind = "tosses"

    def read(self, sample: Sample) -> tuple[Self, Rows]:
        rows = _sequences(sample)
        length, packed = len(rows.x), np.ascontiguousarray(np.packbits(rows.x.T == 1, axis=1))
        distinct, codes = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)
        digits = np.unpackbits(distinct.view(np.uint8).reshape(len(distinct), -1), axis=1, count=length) + ord("0")
        text = digits.tobytes().decode()
        shaped = self.with_keys([text[start : start + length] for start in range(0, len(text), length)], "observations")
        shaped.per_row = length
        return shaped, rows.with_x(codes)

    def holding(self, names: Sequence[str]) -> Self:
        return super().holding([name for name in names if len(name) - 3 == self.per_row and not name[2:-1].strip("01")])

    def free(self, values: Array) -> Real:
        return 2**self.per_row - 1 if self.per_row <= 53 else np.inf

    def overfits(self, values: Array) -> Real:
        return np.count_nonzero(values, axis=0) <= self.free(values)


ASSUMPTIONS = {"independent": Independent(), "general": General()}
