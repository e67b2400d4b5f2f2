"""What the plots of one distribution are drawn from: the data's own curve, the fitted one, and an axis for both."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from thetahat.core.arrays import Array
from thetahat.core.caching import cached_property
from thetahat.core.calculus.functions import wrap
from thetahat.core.data import sketch
from thetahat.core.data.rows import Rows, is_constant
from thetahat.core.data.sample import INTERVAL, LEFT, RIGHT, flattened, read_sample
from thetahat.core.families.base import Family
from thetahat.core.inference.asked import read_asked
from thetahat.core.inference.empirical import Empirical, empirical_cdf
from thetahat.core.results.fit import Fit
from thetahat.core.tasks.fields import Column, ModelSpec
from thetahat.core.tasks.fit import fit as fit_model
from thetahat.plots.bands import Band, delta_band, fitted_band
from thetahat.plots.pooled import EVERYWHERE, Pooled, pooled, settings_of
from thetahat.plots.scales import LogScale, Scale, briefly, scale_for

_KNOTS = 25
_MOST_ITERATED = 20_000
_WINDOW = ("truncated_below", "truncated_above")
_NONE = np.broadcast_to(0, 1)
"""Stands for a column that was not given."""
_LEAST_SEEN = 0.2
"""Where truncation lets less of the fitted distribution be seen, the curve of the whole would be too flat to read."""


@dataclass(frozen=True)
class View:
    fit: Fit
    fitted: Pooled
    empirical: Empirical
    remarks: list[str]
    floor: float = 0.0
    """The CDF before the first step: above 0 where the fit supplies what truncation hid."""
    band: Band | None = None

    @cached_property
    def before(self) -> Array:
        return np.append(self.floor, self.empirical.cdf)[:-1]


class Scene:
    def __init__(self, model: ModelSpec, family: Family, observations: Column, fields: Mapping[str, Any]) -> None:
        self._request, self._fields, self._family = (model, observations), fields, family
        self.support = family.support
        sample = flattened(read_sample(observations, family.observes, fields))
        self.rows = rows = sample.compact
        if self.support.circular and "censoring" not in rows.columns:
            self.rows = rows.with_x(wrap(rows.x))
        self._settings = settings_of(rows)
        ends = rows.columns.get("interval_upper", np.empty(0))
        self.least = float(self.rows.minimum)
        self.greatest = float(ends[np.isfinite(ends)].max(initial=self.rows.maximum))
        below, above = rows.columns.get("truncated_below"), rows.columns.get("truncated_above")
        self.window = (
            -np.inf if below is None else float(below.min()),
            np.inf if above is None else float(above.max()),
        )

    @property
    def still_running(self) -> Array:
        return np.asarray(self.rows.x[self.rows.columns.get("censoring", np.zeros(self.rows.size)) == RIGHT])

    def scale(self, *, lifetimes_by_log: bool = False) -> Scale:
        """An axis that holds the data, with a margin."""
        support, low, high = self.support, self.least, self.greatest
        if lifetimes_by_log and (support.lower, support.upper) == (0, np.inf) and not support.discrete and high > 0:
            low = float(self.rows.x[self.rows.x > 0].min(initial=high))
            return LogScale(low, high).widened(0.05) if high > low else LogScale(low / 2, high * 2)
        quartiles = [float(self.rows.quantile(share)) for share in (0.25, 0.5, 0.75)]
        scale = scale_for(low, high, quartiles, whole=support.discrete)
        first, last = max(support.lower, self.window[0]), min(support.upper, self.window[1])
        if support.discrete:
            first = max(support.lower, np.floor(self.window[0]) + 1)
            last = min(last, self.rows.columns["trials"].max()) if "trials" in self.rows.columns else last
            scale.low, scale.high = np.floor(max(low - 1, first)) - 0.5, np.floor(max(min(high + 1, last), low)) + 0.5
            return scale
        if type(scale) is Scale and 0 <= low - first < (high - low) / 3:
            scale.low = first
        return scale.widened(0.05, first, last)

    def as_seen(self) -> View:
        """Both curves, given that X lies where truncation let it be seen."""
        return self._seen(fit_model(*self._request, **{**self._fields, "interval_method": "wald"}))

    def with_band(self, scale: Scale, *, of_survival: bool = False) -> View:
        """The whole distribution and its band, where it has one. `bound` applies to the curve that is drawn."""
        asked, knots = read_asked(self._fields), self._knots(scale)
        if of_survival:
            asked = replace(asked, bound={"lower": "upper", "upper": "lower"}.get(asked.bound, "both"))
        trials = self.rows.columns.get("trials", np.zeros(1))
        if "exposure" in self.rows.columns or trials.min() < trials.max():
            seen = self.as_seen()
            return replace(seen, band=delta_band(seen.fit, self._curve, knots, asked))
        fields: dict[str, Any] = {**self._fields, "probabilities_at": knots.tolist(), "bound": asked.bound}
        seen = self._seen(fit := fit_model(*self._request, **fields))
        if self.window == EVERYWHERE:
            return replace(seen, band=fitted_band(fit, asked))
        whole = replace(seen.fitted, window=EVERYWHERE)
        floor, ceiling = whole.cdf(np.array(self.window))
        if ceiling - floor < _LEAST_SEEN:
            return replace(seen, band=delta_band(fit, self._curve, knots, asked))
        empirical = replace(seen.empirical, cdf=floor + (ceiling - floor) * seen.empirical.cdf)
        remarks = ["the fit fills in what truncation hid"] if ceiling - floor < 0.9995 else []
        return View(fit, whole, empirical, remarks, float(floor), fitted_band(fit, asked))

    def _knots(self, scale: Scale) -> Array:
        if self.support.discrete:
            return np.unique(np.rint(scale.grid(2 * _KNOTS).clip(scale.low + 0.5, scale.high - 0.5)))
        # A support that the fit ends at the data's extremes needs a knot just inside each.
        low, high = scale.forward(np.array([self.least, self.greatest]).clip(scale.low, scale.high))
        inside = scale.inverse(low + (high - low) * np.array([0.003, 0.997]))
        return np.union1d(scale.grid(_KNOTS), inside)

    def _curve(self, fit: Fit) -> Pooled:
        return replace(pooled(self._family, fit, self._settings), window=self.window)

    def _seen(self, fit: Fit) -> View:
        curve = self._curve(fit)
        remarks = ["averaged over the rows"] if len(curve.shares) > 1 else []
        if self.window != EVERYWHERE:
            ends = zip(("above", "up to"), self.window, strict=True)
            limits = [f"{side} {briefly(end, self.greatest - self.least)}" for side, end in ends if np.isfinite(end)]
            remarks.append(f"given a value {' and '.join(limits)}")
        return self._view(fit, curve, remarks)

    def _view(self, fit: Fit, curve: Pooled, remarks: list[str]) -> View:
        rows = self.rows
        if "censoring" not in rows.columns and all(is_constant(rows.columns.get(name, _NONE)) for name in _WINDOW):
            # One window for all rows changes nothing in the curve given that window.
            rows = rows if self.window == EVERYWHERE else rows.only(["x"])
        elif _is_two_sided(rows) and (fewer := sketch.thinned(rows, _MOST_ITERATED)) is not rows:
            rows, remarks = fewer, [*remarks, f"drawn from {_MOST_ITERATED:,} rows"]
        steps = empirical_cdf(rows, self.support)
        if len(steps.x) and steps.start[0] == -np.inf and self.least < steps.x[0] and not self.support.discrete:
            # An interval that starts where the support does has been read as open below.
            steps.start[0] = self.least
        return View(fit, curve, steps, remarks)


def _is_two_sided(rows: Rows) -> bool:
    """Whether the data's own curve has no closed form, as Kaplan and Meier's has, and must be iterated."""
    codes = rows.columns.get("censoring", _NONE)
    upward = "truncated_below" in rows.columns or RIGHT in codes
    downward = "truncated_above" in rows.columns or LEFT in codes
    return (upward and downward) or INTERVAL in codes


def thinned(count: int, *positions: Array) -> Array:
    """Indices of at most about `count` points for each of the ascending `positions`, spread evenly along it."""
    size = len(positions[0])
    if size <= count:
        return np.arange(size)
    chosen = [np.searchsorted(along, np.linspace(along[0], along[-1], count)) for along in positions]
    return np.unique(np.concatenate([*chosen, [size - 1]]).clip(0, size - 1))
