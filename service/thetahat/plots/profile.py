"""One parameter's profile likelihood, with the MLE and its interval marked."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from thetahat.core.arrays import Array
from thetahat.core.calculus.domain import Angle
from thetahat.core.errors import InvalidRequest
from thetahat.core.families.base import Family
from thetahat.core.inference.asked import read_asked
from thetahat.core.models.spec import family_of
from thetahat.core.results.fit import Interval
from thetahat.core.tasks.fields import Column, ModelSpec
from thetahat.plots.chart import BAND, DATA, FITTED, Chart, fitting, percent
from thetahat.plots.ridge import fit_and_profile
from thetahat.plots.scales import LogScale, Scale, briefly, labelled, scale_for

_DEEPEST = 12.0
"""A fall in log-likelihood that is past the end of any usual interval."""
_MLE_PIXELS = 190
"""What the legend needs beside the interval's words."""


def _scale(values: Array) -> Scale:
    low, high = float(values[0]), float(values[-1])
    if low > 0 and high > 30 * low and np.median(values) < high / 4:
        return LogScale(low, high)
    return scale_for(low, high, np.quantile(values, [0.25, 0.5, 0.75]).tolist())


def _is_angle(model: ModelSpec, name: str) -> bool:
    return isinstance(family := family_of(model), Family) and isinstance(family.parameters.get(name), Angle)


def _in_words(interval: Interval, scale: Scale) -> str:
    ends = ("from", interval.lower), ("to", interval.upper)
    return " ".join(f"{word} {briefly(end, scale.high - scale.low)}" for word, end in ends if end is not None)


def draw(chart: Chart, model: ModelSpec, observations: Column, fields: Mapping[str, Any], name: str | None) -> None:
    fit, curve = fit_and_profile(model, observations, fields, name)
    if len(curve.values) < 2:
        raise InvalidRequest("The likelihood cannot be followed along this parameter. Choose another.", "curve")
    values, fall = np.array(curve.values), np.array(curve.log_likelihood) - curve.maximum
    scale = _scale(values)

    chart.title("Likelihood", fit, f"log-likelihood {labelled([round(curve.maximum, 2)])[0]}")
    if fit.parameter_count.free != 1:
        chart.remark("profiled")
    chart.axes.plot(values, fall, color=FITTED, linewidth=2)
    if curve.estimate is None:
        chart.remark("it runs off to the limit")
    else:
        chart.axes.axvline(curve.estimate, color=DATA, linewidth=1, linestyle=(0, (3, 3)))
        label = f"MLE {briefly(curve.estimate, scale.high - scale.low)}"
        chart.axes.plot(curve.estimate, 0, "o", color=DATA, label=label, clip_on=False, zorder=3)
    if interval := fit.intervals.get(curve.parameter):
        label = f"{percent(read_asked(fields).confidence)} interval"
        in_full = f"{label} {_in_words(interval, scale)}"
        label = in_full if fitting(in_full, chart.width - _MLE_PIXELS) == in_full else label
        lower, upper = interval.lower, interval.upper
        if curve.estimate is not None and _is_angle(model, curve.parameter):
            # The curve runs on through pi, where the interval's ends wrap.
            lower = None if lower is None else curve.estimate - (curve.estimate - lower) % (2 * np.pi)
            upper = None if upper is None else curve.estimate + (upper - curve.estimate) % (2 * np.pi)
        span = scale.low if lower is None else lower, scale.high if upper is None else upper
        chart.axes.axvspan(*span, color=BAND, linewidth=0, label=label)
    depth = float(np.clip(-fall.min(), 1, _DEEPEST))
    chart.x_axis(scale, curve.parameter)
    chart.y_axis(Scale(-depth, depth * 0.06), "Log-likelihood, less its maximum")
