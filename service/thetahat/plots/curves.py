"""The CDF and the survival curve, with a confidence band, against the data's own."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy.interpolate import PchipInterpolator

from thetahat.core.arrays import Array
from thetahat.plots.bands import Band
from thetahat.plots.chart import BAND, DATA, FITTED, Chart
from thetahat.plots.scales import Scale
from thetahat.plots.scene import Scene, View, thinned

_CURVE_POINTS = 300
_MOST_STEPS = 400
_MOST_MARKS = 60


def _staircase(view: View, scale: Scale, last: float) -> tuple[Array, Array]:
    """A step that may lie anywhere in an interval is drawn as a slope across it."""
    steps = view.empirical
    kept = thinned(_MOST_STEPS, steps.cdf, scale.forward(steps.x))
    x = np.column_stack([steps.start[kept], steps.x[kept]]).ravel()
    y = np.column_stack([view.before[kept], steps.cdf[kept]]).ravel()
    x, y = np.append(scale.low, x), np.append(view.floor, y)
    if len(kept) and steps.start[0] == -np.inf:
        # Nothing is known below the lowest detection limit.
        x, y = x[2:], y[2:]
    return np.append(x, scale.high if y[-1] > 1 - 1e-9 else last), np.append(y, y[-1])


def _around(band: Band, view: View, scale: Scale, x: Array, cdf: Array) -> list[Array]:
    """The band's ends at `x`. Their distance from the curve is interpolated, which is smoother than they are."""
    knots, at_knots = scale.forward(band.x), view.fitted.cdf(band.x)
    along = scale.forward(x).clip(knots[0], knots[-1])

    def end(values: Array) -> Array:
        if len(knots) < 2 or np.ptp(values) == 0:
            return np.full(len(x), values[0])
        shares = (knots - knots[0]) / np.ptp(knots), (along - knots[0]) / np.ptp(knots)
        return np.asarray((cdf + PchipInterpolator(shares[0], values - at_knots)(shares[1])).clip(0, 1))

    return [end(band.lower), end(band.upper)]


def _draw(chart: Chart, scene: Scene, view: View, scale: Scale, shown: Callable[[Array], Array], name: str) -> None:
    axes, is_discrete = chart.axes, scene.support.discrete
    x = np.unique(scale.grid(_CURVE_POINTS))
    if is_discrete:
        x = np.unique(np.append(np.floor(x), scale.high))
    cdf = view.fitted.cdf(x)
    steps = _staircase(view, scale, scene.greatest)
    axes.plot(steps[0], shown(steps[1]), color=DATA, linewidth=1.3, label="Data", zorder=3)
    style = "steps-post" if is_discrete else "default"
    axes.plot(x, shown(cdf), color=FITTED, linewidth=2, drawstyle=style, label="Fitted")
    drawn = [steps[1], cdf]
    if view.band:
        lower, upper = _around(view.band, view, scale, np.floor(x) if is_discrete else x, cdf)
        if is_discrete:
            is_past = (x < view.band.x[0]) | (x >= view.band.x[-1] + 1)
            lower, upper = (np.where(is_past, cdf, end) for end in (lower, upper))
        step: Literal["post"] | None = "post" if is_discrete else None
        known = is_discrete | ((x >= view.band.x[0]) & (x <= view.band.x[-1]))
        axes.fill_between(x, shown(lower), shown(upper), known, step=step, color=BAND, lw=0, label=view.band.name)
        drawn += [end for end in (lower, upper) if np.ptp(end) > 0]
    if len(running := np.unique(scene.still_running)):
        marks = running[thinned(_MOST_MARKS, scale.forward(running))]
        heights = shown(np.maximum(view.empirical.at(marks), view.floor))
        axes.plot(marks, heights, "|", color=DATA, markersize=7, label="Censored" if chart.width >= 420 else None)
    # With few failures, or only a tail seen, the whole range would leave a flat line.
    least, most = min(values.min() for values in drawn), max(values.max() for values in drawn)
    ends = [least if 0.4 < least < 1 - 1e-9 else 0.0, most if 1e-9 < most < 0.6 else 1.0]
    low, high = np.sort(shown(np.array(ends if ends[0] < ends[1] else [0.0, 1.0])))
    chart.x_axis(scale, chart.label or "Value")
    chart.y_axis(Scale(low, high).widened(0.02), name)


def draw_cdf(chart: Chart, scene: Scene) -> None:
    view = scene.with_band(scale := scene.scale())
    chart.title("CDF", view.fit, *view.remarks)
    _draw(chart, scene, view, scale, lambda cdf: cdf, "Probability at or below")


def draw_survival(chart: Chart, scene: Scene) -> None:
    view = scene.with_band(scale := scene.scale(), of_survival=True)
    chart.title("Survival", view.fit, *view.remarks)
    _draw(chart, scene, view, scale, lambda cdf: 1 - cdf, "Probability above")
