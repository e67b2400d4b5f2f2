"""What a model declares when an observation is a label or a vector, and not one number.

The registry's instance has no shape. `read` and `at` give one that knows its labels or coordinates.
Tables have a row for each parameter or statistic, and a column for each group.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from thetahat.core.arrays import Array, Real, anywhere
from thetahat.core.caching import cached_property
from thetahat.core.calculus.domain import Domain
from thetahat.core.data.columns import vectors
from thetahat.core.data.rows import Rows
from thetahat.core.data.sample import Sample
from thetahat.core.errors import InvalidRequest, ThetahatError, TooLarge, quoted, suggestion
from thetahat.core.families.base import Family, Listed
from thetahat.core.results.fit import Method

MOST_PARAMETERS = 1_000_000

Form = Callable[[Sequence[Real], Sequence[Real]], tuple[Real, list[Real]]]
"""(coordinates, constants) -> the log-likelihood per row, up to a constant, and some of the parameters."""
Surface = Callable[[Array, Array], tuple[Array, Array, Array]]
"""(coordinates, groups) -> the log-likelihood per row, its gradient and its Hessian."""
Ascend = Callable[[Surface, Array], tuple[Array, int]]
"""The solver: (surface, a start for each group) -> the maxima, with NaN where it found none, and its steps."""


@dataclass
class Top:
    """The maximum for each group. The columns of a group in `errors` mean nothing."""

    values: Array
    height: Array
    errors: dict[int, ThetahatError] = field(default_factory=dict)
    iterations: int = 0


@dataclass
class Chart:
    """The least part of a model that holds the profile likelihood of some parameters, in unbounded coordinates."""

    form: Form
    constants: Array
    top: Array
    inside: Array
    """Equal to `top`, unless that is on an edge."""
    places: list[int]
    """Where each of those parameters stands among the form's."""


def sums(rows: Rows, table: Array) -> Array:
    """Each row of `table`, weighted and summed within each group."""
    return np.add.reduceat(table if rows.weights is None else table * rows.weights, rows.offsets[:-1], axis=1)


class Joint(Listed):
    keys: Sequence[str] = ()
    """The labels, or the coordinates counted from 1."""
    per_row = 1
    """How many observations a row counts as in `n`."""
    pivot_method: Method = "exact"
    is_numerical = False
    estimates_spread = True
    """Whether intervals need Student's correction in a small sample."""
    default: float | None = None
    """The value of a parameter that is left out, if one may be."""
    most_keys = MOST_PARAMETERS

    # The shape.

    def with_keys(self, keys: Sequence[str] | int, place: str) -> Self:
        if (count := keys if isinstance(keys, int) else len(keys)) > self.most_keys:
            raise TooLarge(f"{self.name} takes {self.most_keys:,} labels or coordinates, not {count:,}.", place)
        shaped = copy(self)
        vars(shaped).pop("names", None)
        shaped.keys = list(map(str, range(1, keys + 1))) if isinstance(keys, int) else keys
        return shaped

    @cached_property
    def names(self) -> list[str]:
        return self._names()

    def _names(self) -> list[str]:
        return [f"{self.stem}[{key}]" for key in self.keys]

    @property
    def stem(self) -> str:
        """The name of the first vector of parameters."""
        return next(iter(self.parameters)).partition("[")[0]

    def domain(self, index: int) -> Domain:
        return next(iter(self.parameters.values()))

    @property
    def listed(self) -> int:
        """How many of the first parameters determine the rest."""
        return len(self.names)

    @property
    def width(self) -> int:
        return len(self.keys)

    def faults(self, sample: Sample) -> dict[int, ThetahatError]:
        """The groups that hold a row outside the support."""
        return {}

    def read(self, sample: Sample) -> tuple[Self, Rows]:
        return self.with_keys(len(sample.rows.x), "observations"), sample.rows

    def holding(self, names: Sequence[str]) -> Self:
        """With the shape that these parameters imply, unless the data have set it."""
        count = sum(name.startswith(f"{self.stem}[") for name in names)
        return self if self.keys else self.with_keys(count or 1, "parameters")

    def at(self, given: Mapping[str, Real]) -> tuple[Self, Array]:
        """The checked values of the parameters."""
        shaped = self.holding(list(given))
        if unknown := given.keys() - set(shaped.names):
            detail = f"{quoted(wrong := min(unknown))} is no parameter of {self.name} here."
            raise InvalidRequest(f"{detail} {suggestion(wrong, shaped.names or self.parameters)}", "parameters", wrong)
        for index, name in enumerate(shaped.names):
            if (value := given.get(name, self.default)) is None:
                raise InvalidRequest(f"Give a value for {name} too.", "parameters")
            if not shaped.domain(index).contains(value):
                raise InvalidRequest(f"{quoted(name)} must lie in {shaped.domain(index)}.", "parameters", name)
        return shaped, shaped.checked(np.array([given.get(name, self.default) for name in shaped.names], dtype=float))

    def checked(self, values: Array) -> Array:
        """Raise unless these values, each in its own range, go together."""
        return values

    # The distribution, at one vector of `values`.

    def points(self, given: Any, place: str) -> Array:
        """A caller's observations, in the form that `log_density` takes."""
        is_flat = self.width == 1 and not any(isinstance(row, list | tuple | np.ndarray) for row in given)
        x = vectors([[value] for value in given] if is_flat else given, place).T
        if len(x) != self.width:
            raise InvalidRequest(f"Expected rows of {self.width} numbers.", place)
        if anywhere(bad := ~np.isfinite(x).all(axis=0)):
            raise InvalidRequest("Expected finite numbers.", place, int(bad.argmax()))
        return x

    def log_density(self, x: Array, values: Array) -> Array:
        raise NotImplementedError

    def moments(self, values: Array) -> tuple[Array, Array] | None:
        """The mean and the variance of each coordinate."""
        return None

    def draw(self, generator: np.random.Generator, size: int, values: Array) -> Array:
        raise NotImplementedError

    def restricted(self, values: Array, keep: list[int], known: Mapping[int, float]) -> tuple[Self, Array]:
        """The distribution of the coordinates to `keep`, where others are `known`."""
        raise InvalidRequest(f"{self.name} takes no `marginal` or `given`.", "given" if known else "marginal")

    def as_one_number(self, values: Array) -> tuple[Family, dict[str, Real]] | None:
        """The same distribution as an ordinary family, if it has only one coordinate."""
        return None

    # Fitting. `n` is the weight of each group's rows, and `summary` holds its sufficient statistics.

    def summarise(self, rows: Rows) -> Array:
        raise NotImplementedError

    def maximum(self, rows: Rows, summary: Array, ascend: Ascend) -> Top:
        raise NotImplementedError

    def derivatives(self, n: float, summary: Array, values: Array) -> tuple[Array, Array]:
        """The gradient and the Hessian in the `listed` parameters, for one group."""
        raise NotImplementedError

    def covariance(self, values: Array, first: Array, second: Array) -> Array:
        """The inverse of one row's information, at these pairs of indices. NaN on an edge."""
        raise NotImplementedError

    def bounds(self, rows: Rows, values: Array, level: float) -> Array:
        """Each parameter's bound that falls above the truth with this chance. NaN where no formula gives one."""
        raise NotImplementedError

    def chart(self, indices: list[int], n: Array, summary: Array, values: Array) -> Chart:
        raise NotImplementedError

    def free(self, values: Array) -> Real:
        """The number of free parameters."""
        return len(values)

    def iid_count(self) -> tuple[int, float]:
        """The free parameters of one observation, and how many values it can take."""
        return self.listed, math.inf

    def overfits(self, values: Array) -> Real:
        """Whether the fit is on an edge, where it calls some outcome impossible."""
        return False
