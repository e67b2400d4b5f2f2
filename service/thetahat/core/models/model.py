"""A family with its known parameters and its regression, and the smaller models on its edges."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from thetahat.core.arrays import Array, Real
from thetahat.core.calculus.domain import Support
from thetahat.core.calculus.graph import Expr
from thetahat.core.families import named
from thetahat.core.families.base import Family, Limit
from thetahat.core.models.design import Design
from thetahat.core.models.layout import HIGHEST, LOWEST, Layout, Pins, layout_of


@dataclass(eq=False)
class Model:
    family: Family
    fixed: Mapping[str, Real] = field(default_factory=dict)
    exposure: bool = False
    regress: str | None = None
    design: Design | None = None
    pins: Pins = ()
    renamed: Mapping[str, str] | None = None
    """For a limit: the parameters of the original model that stay finite, and their names here."""
    as_given: bool = False

    def __post_init__(self) -> None:
        self.layout: Layout = layout_of(
            self.family, tuple(self.fixed), self.pins, self.regress, self.exposure, self.as_given
        )
        self.coefficients = self.design.width if self.design else 0
        self.size = self.coefficients + len(self.layout.scalars)
        """The number of free coordinates."""

    @property
    def support(self) -> Support:
        """The family's, narrowed to any end that is fixed."""
        family, support = self.family, self.family.support
        if not self.fixed or not {family.lower_end, family.upper_end} & self.fixed.keys():
            return support
        lower = float(self.fixed.get(family.lower_end or "", support.lower))
        upper = float(self.fixed.get(family.upper_end or "", support.upper))
        return Support(lower, upper, tuple(filter(math.isfinite, (lower, upper))) if family.ends_reached else ())

    def at_intercept(self, theta: Array) -> Array:
        """The coordinates without a regression's slopes."""
        return theta[[0, *range(self.coefficients, self.size)]] if self.coefficients > 1 else theta

    def edges(self) -> Iterator[Edge]:
        family = self.family
        for name in self.layout.scalars:
            ends: list[float | Expr] = [*family.parameters[name].edges]
            if family.ends_reached and name in (family.lower_end, family.upper_end):
                ends.append(LOWEST if name == family.lower_end else HIGHEST)
            for end in ends:
                yield Edge(replace(self, pins=(*self.pins, (name, end))), pinned=name)
        for limit in family.limits:
            held, regressed = [*self.fixed, *dict(self.pins)], {**limit.shared, **limit.regressed}
            if all(name in limit.shared for name in held) and self.regress in (None, *regressed):
                yield Edge(self._at(limit, regressed.get(self.regress or "")), limit=limit)

    def _at(self, limit: Limit, regress: str | None) -> Model:
        family, shared = named(limit.family), limit.shared
        assert isinstance(family, Family)
        ours = self.renamed or {name: name for name in self.family.parameters}
        return replace(
            self,
            family=family,
            fixed={shared[name]: value for name, value in self.fixed.items()},
            pins=tuple((shared[name], end) for name, end in self.pins),
            regress=regress,
            renamed={original: shared[name] for original, name in ours.items() if name in shared},
        )


@dataclass(frozen=True)
class Edge:
    """A model on the edge of another: with one more parameter `pinned`, or at a `limit`."""

    model: Model
    pinned: str | None = None
    limit: Limit | None = None
