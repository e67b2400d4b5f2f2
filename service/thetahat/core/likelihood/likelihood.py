"""The log-likelihood of a model on some data, as the solver sees it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from thetahat.core.arrays import Array, Real, everywhere, stack
from thetahat.core.caching import cached_property
from thetahat.core.data.observed import Observed
from thetahat.core.families.base import Family
from thetahat.core.likelihood.point import Point
from thetahat.core.likelihood.summands import Mode, summand
from thetahat.core.likelihood.sums import TermSum, of_groups
from thetahat.core.models.layout import SMOOTHING
from thetahat.core.models.model import Model

_ZERO = np.float64(0)


def _typical(family: Family, observed: Observed) -> Real:
    value = family.typical(observed.exact if observed.exact.size else observed.rows)
    return value if everywhere(value > 0) else np.where(value > 0, value, 0.5)[()]


class Likelihood:
    """Each problem of a batch has a column of coordinates `theta`, and reads the rows of its entry in `groups`."""

    def __init__(self, model: Model, observed: Observed, mode: Mode = "smooth") -> None:
        self.model, self.observed, self.mode = model, observed, mode
        layout, family = model.layout, model.family
        self._summands = [summand(layout, term.kind, term.rows.weights is not None, mode) for term in observed.terms]
        self.kinked = any(part.kinked for part in self._summands)
        typical = _typical(family, observed) if any(part.anchored for part in self._summands) else _ZERO
        ends = observed.ends if family.lower_end else (_ZERO, _ZERO)
        self.constants: list[Real] = [typical, _ZERO, *ends, *model.fixed.values()]
        """In the order of `layout.constants`. Each is a scalar, or has an entry per group."""

    @cached_property
    def _terms(self) -> list[TermSum]:
        return [TermSum(*pair, self.constants) for pair in zip(self.observed.terms, self._summands, strict=True)]

    @cached_property
    def _places(self) -> slice | Array:
        size, first = self.model.size, self.model.coefficients
        if self.mode == "value" or not first:
            return slice(size, size + 1 if self.mode == "value" else None)
        index = Point(np.arange(size * size + 2 * size + 1)[:, None], size)
        return np.concatenate([index.value, index.gradient[first:, 0], index.hessian[first:, first:].ravel()])

    @property
    def cost(self) -> float:
        """Roughly, the multiplications in one evaluation for every group."""
        return sum(
            term.rows.size * (part.staged.again.rows.cost + self.model.coefficients**2 / 4)
            for term, part in zip(self.observed.terms, self._summands, strict=True)
            if part.staged.again
        )

    def inputs(self, theta: Array, groups: Array) -> list[Real]:
        """Coordinates and constants, as a program takes them."""
        constants = self.constants if self.observed.groups == 1 else of_groups(self.constants, groups)
        return [*(theta[:, 0] if len(groups) == 1 else theta), *constants]

    def __call__(self, theta: Array, groups: Array) -> Point:
        point, inputs = Point.level(theta), self.inputs(theta[self.model.coefficients :], groups)
        for term in self._terms:
            term.add(inputs, groups, point, self._places)
        return point

    def smoothed(self, width: Real) -> Likelihood:
        """With its kinks rounded off over this distance in x."""
        other = Likelihood(self.model, self.observed)
        other.constants[self.model.layout.constants.index(SMOOTHING)] = width
        return other

    def natural(self, theta: Array, groups: Array) -> Array:
        """The family's parameters, with a regression at its intercept."""
        return stack(self.model.layout.natural(self.inputs(self.model.at_intercept(theta), groups)), len(groups))

    def free(self, values: Sequence[Real] | Array, groups: Array) -> Array:
        """The coordinates of these parameters, which have an entry per problem. A regression gets slopes of 0."""
        model, layout = self.model, self.model.layout
        named = dict(zip(model.family.parameters, values, strict=True))
        constants = self.constants if self.observed.groups == 1 else of_groups(self.constants, groups)
        coordinates = layout.free([*(named[name] for name in layout.coordinates), *constants])
        return stack([*coordinates[:1], *[0.0] * (model.coefficients - 1), *coordinates[1:]], len(groups))

    def weight(self, groups: Array) -> Real:
        return of_groups([self.observed.rows.total], groups)[0]

    def units(self, point: Point, groups: Array) -> Real:
        """How far is far, in each coordinate."""
        model, layout = self.model, self.model.layout
        if layout.has_plain_units:
            return 1.0
        units = layout.units(self.inputs(model.at_intercept(point.theta), groups))
        table = stack([*units[:1] * max(model.coefficients, 1), *units[1:]], len(groups))
        if not layout.has_unknown_units:
            return table
        # Where nobody knows, it is the spread that one observation allows, within reason.
        spread = of_groups([self.observed.outline.half_spread], groups)[0]
        allowed = np.sqrt(self.weight(groups) / abs(np.einsum("iij->ij", point.hessian)))
        return np.where(np.isnan(table), np.fmin(allowed, np.maximum(abs(point.theta), 1 + spread)), table)
