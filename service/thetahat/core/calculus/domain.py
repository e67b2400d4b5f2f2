"""The range of a parameter or an observation, and its map to the real line."""

import math
from dataclasses import dataclass

from thetahat.core.arrays import Real
from thetahat.core.caching import cached_property
from thetahat.core.calculus.functions import arcsinh, exp, log, logit, sigmoid, sinh, wrap


def _is_open(end: Real) -> bool:
    return isinstance(end, float) and math.isinf(end)


@dataclass(frozen=True, eq=False)
class Domain:
    lower: Real = -math.inf
    upper: Real = math.inf
    edges: tuple[float, ...] = ()
    """The ends that belong to the range, such as p = 1."""
    unit: str | float | None = 1.0
    """How far is far on the free line: a number, a location's scale parameter, or None if nobody knows."""
    has_units: bool = False
    """Whether it is a scale of the data, so that its relative error says nothing about the sample's size."""

    @cached_property
    def is_real_line(self) -> bool:
        return _is_open(self.lower) and _is_open(self.upper)

    @property
    def link(self) -> str:
        """The prefix of a regression coefficient's name."""
        return "" if self.is_real_line else "log_" if _is_open(self.lower) or _is_open(self.upper) else "logit_"

    def natural(self, free: Real) -> Real:
        if _is_open(self.upper):
            return free if _is_open(self.lower) else self.lower + exp(free)
        if _is_open(self.lower):
            return self.upper - exp(-free)
        return self.lower + (self.upper - self.lower) * sigmoid(free)

    def free(self, value: Real) -> Real:
        """The inverse of `natural`. Both increase."""
        if _is_open(self.upper):
            return value if _is_open(self.lower) else log(value - self.lower)
        if _is_open(self.lower):
            return -log(self.upper - value)
        return logit((value - self.lower) / (self.upper - self.lower))

    def slope(self, free: Real) -> Real:
        """The derivative of `natural`."""
        if _is_open(self.upper):
            return 1.0 if _is_open(self.lower) else exp(free)
        if _is_open(self.lower):
            return exp(-free)
        return (self.upper - self.lower) * sigmoid(free) * sigmoid(-free)

    def contains(self, value: Real) -> Real:
        above = value >= self.lower if self.lower in self.edges else value > self.lower
        return above & (value <= self.upper if self.upper in self.edges else value < self.upper)

    def __str__(self) -> str:
        left, right = "[" if self.lower in self.edges else "(", "]" if self.upper in self.edges else ")"
        return f"{left}{self.lower:g}, {self.upper:g}{right}"


class Angle(Domain):
    """A direction in radians, reported in (-pi, pi]."""

    def natural(self, free: Real) -> Real:
        return wrap(free)


class Stretched(Domain):
    """The real line, searched on a log scale far from 0: for a shape that may run off to infinity."""

    def natural(self, free: Real) -> Real:
        return sinh(free)

    def free(self, value: Real) -> Real:
        return arcsinh(value)

    def slope(self, free: Real) -> Real:
        return (exp(free) + exp(-free)) / 2


@dataclass(frozen=True, eq=False)
class Relative(Domain):
    """A positive parameter, searched as a multiple of exp(`offset`), so that a ridge lies along an axis."""

    lower: Real = 0.0
    offset: Real = 0.0

    def natural(self, free: Real) -> Real:
        return exp(free + self.offset)

    def free(self, value: Real) -> Real:
        return log(value) - self.offset


@dataclass(frozen=True, eq=False)
class Support(Domain):
    """The values that an observation can take."""

    discrete: bool = False
    circular: bool = False
    """Whether a value past either end stands for the same direction inside."""

    def __str__(self) -> str:
        if self.circular:
            return "angles in radians"
        if not self.discrete:
            return "any number" if self.is_real_line else f"numbers in {super().__str__()}"
        return f"whole numbers from {self.lower:g}" + ("" if math.isinf(self.upper) else f" to {self.upper:g}")


REAL = Domain()
POSITIVE = Domain(0.0)
SCALE = Domain(0.0, has_units=True)
RATE = Domain(0.0, has_units=True)
LOCATION = Domain(unit="scale")
PROPORTION = Domain(0.0, 1.0)
PROBABILITY = Domain(0.0, 1.0, edges=(0.0, 1.0))

ANY_NUMBER = Support()
ABOVE_ZERO = Support(0.0)
FROM_ZERO = Support(0.0, edges=(0.0,))
COUNTS = Support(0.0, edges=(0.0,), discrete=True)
COUNTS_FROM_ONE = Support(1.0, edges=(1.0,), discrete=True)
