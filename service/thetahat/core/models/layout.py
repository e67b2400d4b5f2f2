"""The map from the solver's free coordinates to a family's parameters, as expressions.

A layout knows which parameters are fixed, but not their values, so one serves every request of the same form.
"""

from functools import lru_cache

from thetahat.core.arrays import Real
from thetahat.core.caching import cached_property
from thetahat.core.calculus.domain import Domain
from thetahat.core.calculus.graph import Expr, as_expr, substitute, symbol
from thetahat.core.calculus.program import Program
from thetahat.core.families.base import Family

PREDICTOR = symbol("predictor")
"""A regression's linear predictor. Outside a sum over rows, it is the intercept."""
LOWEST, HIGHEST = symbol("lowest end"), symbol("highest end")
"""How far in the ends of the support can come."""
TYPICAL = symbol("typical x")
SMOOTHING = symbol("smoothing")

Pins = tuple[tuple[str, float | Expr], ...]
"""Parameters that are held on an edge of their range."""


def fixed_symbol(name: str) -> Expr:
    return symbol(f"fixed {name}")


class Layout:
    """With `as_given`, each coordinate is the parameter itself, and not its image on the real line."""

    def __init__(
        self, family: Family, fixed: tuple[str, ...], pins: Pins, regress: str | None, exposure: bool, as_given: bool
    ) -> None:
        self.family, self.regress, self.exposure = family, regress, exposure
        self.constants = [TYPICAL, SMOOTHING, LOWEST, HIGHEST, *map(fixed_symbol, fixed)]
        held = dict(pins) | {name: fixed_symbol(name) for name in fixed}
        self.scalars = [name for name in family.parameters if name not in held and name != regress]
        """The parameters that have one coordinate each, in order. A regression's coefficients come before them."""
        self.variables = [symbol(f"theta {i}") for i in range(len(self.scalars))]
        self.coordinates = dict(zip(self.scalars, self.variables, strict=True))
        if regress:
            self.coordinates = {regress: PREDICTOR} | self.coordinates
        self.inputs = [*self.coordinates.values(), *self.constants]

        self.domains: dict[str, Domain] = {}
        self.values: dict[str, Expr] = {}
        for name in family.parameters:
            if name in held:
                self.values[name] = as_expr(held[name])
                continue
            self.domains[name] = self._domain(name, as_given)
            self.values[name] = as_expr(self.domains[name].natural(self.coordinates[name]))
        self.has_plain_units = all(domain.unit == 1 for domain in self.domains.values())
        self.has_unknown_units = any(domain.unit is None for domain in self.domains.values())

    def _domain(self, name: str, as_given: bool) -> Domain:
        family, declared = self.family, self.family.parameters[name]
        if as_given:
            return declared if name == self.regress else Domain()
        by_row = any(PREDICTOR.value in value.symbols for value in self.values.values())
        if name == family.lower_end:
            return Domain(declared.lower, LOWEST) if by_row else family.lower_end_domain(LOWEST, self.values)
        if name == family.upper_end:
            return Domain(HIGHEST, declared.upper)
        return declared if by_row else family.search_domain(name, self.values)

    def in_row(self, exposure: Expr) -> list[Real]:
        """The parameters of one row."""
        exposed = self.family.exposed if self.exposure else ()
        return [exposure * value if name in exposed else value for name, value in self.values.items()]

    @cached_property
    def natural(self) -> Program:
        """Coordinates, constants -> the family's parameters."""
        return Program(self.inputs, list(self.values.values()))

    @cached_property
    def free(self) -> Program:
        """Each parameter that has a coordinate, constants -> coordinates."""
        given = {name: symbol(f"value of {name}") for name in self.coordinates}
        outputs = [as_expr(self.domains[name].free(value)) for name, value in given.items()]
        # A domain may refer to earlier coordinates, which the earlier outputs supply.
        known: dict[Expr, Real] = {}
        for name in self.domains:
            known[self.coordinates[name]] = substitute(outputs[list(given).index(name)], known)
        return Program([*given.values(), *self.constants], [known[node] for node in self.coordinates.values()])

    @cached_property
    def units(self) -> Program:
        """Coordinates, constants -> their units, with NaN where nobody knows."""
        units = [self.domains[name].unit or float("nan") for name in self.coordinates]
        return Program(self.inputs, [self.values[unit] if isinstance(unit, str) else as_expr(unit) for unit in units])


layout_of = lru_cache(maxsize=512)(Layout)
