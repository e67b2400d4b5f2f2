"""One parameter's profile likelihood, with the MLE and its interval marked."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from thetahat.core.arrays import Array
from thetahat.core.errors import InvalidRequest
from thetahat.core.inference.asked import read_asked
from thetahat.core.tasks.fields import Column, ModelSpec
from thetahat.plots.chart import BAND, DATA, FITTED, Chart, percent
from thetahat.plots.ridge import fit_and_profile
from thetahat.plots.scales import LogScale, Scale, briefly, labelled, scale_for

_DEEPEST = 12.0
"""A fall in log-likelihood that is past the end of any usual interval."""


def _scale(values: Array) -> Scale:
    low, high = float(values[0]), float(values[-1])
    if low > 0 and high > 30 * low and np.median(values) < high / 4:
        return LogScale(low, high)
    return scale_for(low, high, np.quantile(values, [0.25, 0.5, 0.75]).tolist())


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
        lower = scale.low if interval.lower is None else interval.lower
        upper = scale.high if interval.upper is None else interval.upper
        label = f"{percent(read_asked(fields).confidence)} interval"
        chart.axes.axvspan(lower, upper, color=BAND, alpha=0.6, linewidth=0, label=label, zorder=0)
    depth = float(np.clip(-fall.min(), 1, _DEEPEST))
    chart.x_axis(scale, curve.parameter)
    chart.y_axis(Scale(-depth, depth * 0.06), "Log-likelihood, less its maximum")
