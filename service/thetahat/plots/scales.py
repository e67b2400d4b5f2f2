"""Axes that stay readable at any scale: where a value falls on one, and which values get a label."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from matplotlib.ticker import MaxNLocator
from scipy import special

from thetahat.core.arrays import Array, Real

_HUGE = 1e300
_MINUS = "\N{MINUS SIGN}"


def labelled(values: Sequence[float]) -> list[str]:
    """Round numbers in full, or all with exponents where that is much shorter."""
    exact = [Decimal(f"{value + 0.0:.15g}").normalize() for value in values]
    plain, short = (
        [f"{value:,f}" for value in exact],
        [f"{value:e}".replace("+", "") if value else "0" for value in exact],
    )
    longest, longest_short = (max(map(len, labels), default=0) for labels in (plain, short))
    return [label.replace("-", _MINUS) for label in (short if longest > max(7, longest_short + 2) else plain)]


def briefly(value: float, span: float) -> str:
    """To four digits, or to as many more as place it on an axis of that length."""
    digits = 4 + int(math.log10(min(max(abs(value) / span / 10, 1), 1e12))) if span else 15
    return labelled([float(f"{value:.{digits}g}")])[0]


@dataclass
class Scale:
    """A linear axis from `low` to `high`."""

    low: float
    high: float
    whole: bool = False
    """Whether only whole numbers get a label."""
    warp = ""
    density = "Density"
    """What to call probability per unit of `forward`."""

    @property
    def origin(self) -> float:
        """What the labels count from: 0, unless they would differ only in their last digits, as timestamps do."""
        span = self.high - self.low
        return (
            0.0 if abs(self.low) < 1e4 * span else round(float(self.low + self.high) / 2, -math.ceil(math.log10(span)))
        )

    @property
    def note(self) -> str:
        """What to add to the axis's name."""
        origin = labelled([abs(self.origin)])[0]
        return self.warp + (f" {'+' if self.origin < 0 else _MINUS} {origin}" if self.origin else "")

    def __post_init__(self) -> None:
        self.low, self.high = float(self.low), float(self.high)

    def forward(self, x: Real) -> Array:
        return np.asarray(x)

    def inverse(self, position: Real) -> Array:
        return np.asarray(position)

    def grid(self, count: int) -> Array:
        """Values that are evenly spaced along the axis."""
        inner = self.inverse(np.linspace(self.forward(self.low), self.forward(self.high), count))[1:-1]
        return np.concatenate([[self.low], inner, [self.high]])

    def widened(self, share: float, least: float = -_HUGE, most: float = _HUGE) -> "Scale":
        """Adds a margin at each end, and returns the scale."""
        ends = self.forward(np.array([self.low, self.high]))
        low, high = self.inverse(ends + share * (ends[1] - ends[0]) * np.array([-1, 1])).tolist()
        self.low, self.high = (
            float(min(self.low, max(low, least, -_HUGE))),
            float(max(self.high, min(high, most, _HUGE))),
        )
        return self

    def ticks(self, most: int) -> tuple[list[float], list[str]]:
        values = self._round_values(most)
        return values, labelled([float(Decimal(repr(value)) - Decimal(repr(self.origin))) for value in values])

    def _round_values(self, most: int) -> list[float]:
        locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=self.whole, min_n_ticks=1)
        values = np.asarray(locator.tick_values(self.low, self.high)).tolist()
        # A tick is a multiple of the step, give or take rounding that must not reach its label.
        digits = 1 - math.floor(math.log10(values[1] - values[0])) if len(set(values)) > 1 else 300
        return [tick for value in values if self.low <= (tick := round(value, digits)) <= self.high]

    def _spaced(self, candidates: Iterable[float], most: int) -> list[float]:
        """Those that are on the axis, and not too near one that came earlier."""
        gap, kept = (self.forward(self.high) - self.forward(self.low)) / (1.3 * most), dict[float, float]()
        for value in candidates:
            if self.low <= value <= self.high:
                position = float(self.forward(value))
                if all(abs(position - other) >= gap for other in kept.values()):
                    kept[value] = position
        return sorted(kept)


class LogScale(Scale):
    warp = " (log scale)"
    density = "Density per decade"

    def forward(self, x: Real) -> Array:
        return np.asarray(np.log10(np.maximum(x, 5e-324)))

    def inverse(self, position: Real) -> Array:
        return np.asarray(10.0 ** np.asarray(position))

    def _round_values(self, most: int) -> list[float]:
        first, last = math.log10(self.low), math.log10(self.high)
        if last - first < 1:
            return self._spaced(super()._round_values(most), most)
        if last - first > most / 2.2:
            return [10.0**power for power in Scale(first, last, whole=True)._round_values(most)]
        powers = range(math.floor(first), math.ceil(last) + 1)
        leads = (1, 2, 5) if last - first <= most / 2.9 else (1, 3)
        return self._spaced((float(f"{lead}e{power}") for lead in leads for power in powers), most + 2)


@dataclass
class StretchedScale(Scale):
    """Linear within about `unit` of `centre`, and logarithmic beyond: for long tails that a log cannot hold."""

    centre: float = 0.0
    unit: float = 1.0
    warp = " (tails compressed)"
    density = "Density along this axis"

    def forward(self, x: Real) -> Array:
        return np.asarray(np.arcsinh((np.asarray(x) - self.centre) / self.unit))

    def inverse(self, position: Real) -> Array:
        return np.asarray(self.centre + self.unit * np.sinh(position))

    def _round_values(self, most: int) -> list[float]:
        first = math.ceil(math.log10(self.unit))
        last = math.ceil(math.log10(max(self.high - self.centre, self.centre - self.low, self.unit)))
        middle = round(self.centre, -first)
        further = (round(middle + side * 10.0**power, -power) for power in range(first, last + 1) for side in (1, -1))
        # Counts that start above the middle still need a label at their first.
        values = self._spaced([middle, *further, *[float(math.ceil(self.low))] * self.whole], most)
        return values if len(values) > 2 else self._spaced([*values, *super()._round_values(2 * most)], most)


class PaperScale(Scale):
    """Probabilities, placed by a table of `positions` for ascending `log_odds`."""

    def __init__(self, log_odds: Array, positions: Array) -> None:
        super().__init__(float(special.expit(log_odds[0])), float(special.expit(log_odds[-1])))
        # A far entry at each end lets a line leave the frame, where it would otherwise bend along the edge.
        reach = 10 * (positions[-1] - positions[0])
        slopes = np.maximum(np.diff(positions)[[0, -1]] / np.diff(log_odds)[[0, -1]], reach / 1e3)
        self._log_odds = np.r_[log_odds[0] - reach / slopes[0], log_odds, log_odds[-1] + reach / slopes[1]]
        self._positions = np.r_[positions[0] - reach, positions, positions[-1] + reach]

    def forward(self, x: Real) -> Array:
        return np.asarray(np.interp(special.logit(np.clip(x, 0, 1)), self._log_odds, self._positions))

    def inverse(self, position: Real) -> Array:
        return np.asarray(special.expit(np.interp(position, self._positions, self._log_odds)))

    def ticks(self, most: int) -> tuple[list[float], list[str]]:
        tails = [float(f"{lead}e-{power}") for lead in (1, 5, 2) for power in range(1, 13)]
        both_tails = [share for tail in tails for share in (tail, 1 - tail)]
        values = self._spaced([0.5, *both_tails, 0.3, 0.7, *self._round_values(most)], most + 2)
        return values, [f"{Decimal(f'{100 * value:.13g}'):f}%" for value in values]


def scale_for(low: float, high: float, quartiles: Sequence[float], *, whole: bool = False) -> Scale:
    """Linear, unless that would squeeze the middle half of the values into a corner."""
    first, median, third = quartiles
    spread = max(third - first, float(whole))
    if high - low <= 1e-13 * abs(low):
        half = 1.0 if whole else abs(low) / 2 or 1.0
        return Scale(low - half, high + half, whole)
    if not spread or high - low <= max(16 * spread, 80 * whole):
        return Scale(low, high, whole)
    if low > 0 and high > 30 * low and not whole:
        return LogScale(low, high)
    return StretchedScale(low, high, whole, 0.0 if abs(median) < 3 * spread else median, spread)
