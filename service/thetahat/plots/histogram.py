"""The fitted density or masses, over bars that are right under censoring, truncation and weights."""

import numpy as np

from thetahat.core.arrays import Array
from thetahat.core.inference.empirical import Empirical
from thetahat.plots.chart import BARS, DATA, FITTED, Chart
from thetahat.plots.scales import Scale
from thetahat.plots.scene import Scene, View

_MOST_BARS = 80
_CURVE_POINTS = 400


def _up_to(empirical: Empirical, x: Array) -> Array:
    """The data's CDF, with the mass of each interval spread evenly over it."""
    if not len(empirical.x):
        return np.zeros(len(x))
    step = np.searchsorted(empirical.x, x, side="right").clip(0, len(empirical.x) - 1)
    start, end, below = empirical.start[step], empirical.x[step], empirical.at(x)
    part = np.where((start < x) & (x < end) & np.isfinite(start), (x - start) / (end - start), 0.0)
    return np.asarray(below + part * (empirical.cdf[step] - below))


def _edges(scene: Scene, view: View, scale: Scale) -> Array:
    """Each bar holds the values in (one edge, the next]."""
    steps = view.empirical
    is_wide = (steps.start < steps.x) & np.isfinite(steps.start)
    if 1 < is_wide.sum() <= _MOST_BARS and np.mean(steps.start[1:] == steps.x[:-1]) > 0.7:
        # The data came in bins.
        return np.unique(np.append(steps.start[is_wide], steps.x).clip(scale.low, scale.high))
    is_left_open = len(steps.x) and steps.start[0] == -np.inf
    first = steps.x[0] if is_left_open else np.nextafter(max(scene.least, scale.low), -np.inf)
    low, high = scale.forward(np.array([first, scene.greatest]))
    if scene.greatest <= max(scene.least, first):
        return np.asarray(scale.grid(12))
    events = scene.rows.total * (steps.cdf[-1] if len(steps.x) else 0)
    count = int(np.clip(2.5 * events ** (1 / 3), 5, _MOST_BARS * 0.75))
    count = count if is_wide.sum() < 2 else min(count, max(len(steps.x) // 3, 5))
    gap = np.diff(steps.x).min(initial=high - low)
    if type(scale) is Scale and gap > (high - low) / count / 10 and not is_wide.any() and not is_left_open:
        # Rounded values: bars that held unequal numbers of possible values would look like a comb.
        width = gap * max(round((high - low) / count / gap), 1)
        if width < 2 * (high - low) / count:
            edges = low - gap / 2 + width * np.arange((high - low + gap / 2) // width + 2)
            # Past the last row that is still running, nothing is known.
            return np.unique(edges if steps.cdf[-1] > 1 - 1e-9 else edges.clip(max=high + gap / 2))
    inner = scale.inverse(np.linspace(low, high, count + 1))[1:-1]
    # What lies below a detection limit gets one bar, if the axis starts where the support does.
    start = scale.low if is_left_open and scale.low == max(scene.support.lower, scene.window[0]) else first
    return np.unique(np.concatenate([[start, first], inner, [scene.greatest]]))


def _bars(chart: Chart, edges: Array, heights: Array, inset: float = 0.0) -> None:
    """One outline for all, which draws far faster than a patch for each."""
    margin = inset * np.diff(edges)
    left, right, ground = edges[:-1] + margin, edges[1:] - margin, np.zeros(len(heights))
    x, y = np.column_stack([left, left, right, right]), np.column_stack([ground, heights, heights, ground])
    chart.axes.fill(x.ravel(), y.ravel(), facecolor=BARS, edgecolor=(DATA, 0.55), linewidth=0.6, label="Data")


def _draw_density(chart: Chart, scene: Scene, view: View, scale: Scale) -> None:
    edges = _edges(scene, view, scale)
    scale.low, scale.high = min(scale.low, edges[0]), max(scale.high, edges[-1])
    heights = np.diff(_up_to(view.empirical, edges)) / np.diff(scale.forward(edges))
    _bars(chart, edges, heights)
    # Differences of the CDF suit any axis, and stay finite at a pole.
    cells = np.unique(scale.grid(_CURVE_POINTS))
    along = scale.forward(cells)
    density = np.diff(view.fitted.cdf(cells)) / np.diff(along)
    chart.axes.plot(scale.inverse(along[:-1] + np.diff(along) / 2), density, color=FITTED, lw=2, label="Fitted")
    tallest = heights.max(initial=0) or density.max() or 1.0
    chart.y_axis(Scale(0, 1.06 * np.clip(density.max(), tallest, 1.8 * tallest)), scale.density)


def _draw_masses(chart: Chart, view: View, scale: Scale) -> None:
    first, last = scale.low - 0.5, scale.high - 0.5
    if type(scale) is Scale:
        width = np.ceil((last - first) / (_MOST_BARS if last - first <= _MOST_BARS else _MOST_BARS / 2))
        tops = first + width * np.arange(np.ceil((last - first) / width) + 1)
        scale.high = tops[-1] + 0.5
    else:
        tops = np.unique(np.rint(scale.grid(_MOST_BARS // 2) - 0.5))
    observed, expected = np.diff(_up_to(view.empirical, tops)), np.diff(view.fitted.cdf(tops))
    _bars(chart, tops + 0.5, observed, inset=0.1)
    middles = tops[:-1] + 0.5 + np.diff(tops) / 2
    chart.axes.vlines(middles, 0, expected, color=FITTED, linewidth=1)
    size = 5 if len(middles) < chart.width / 16 else 3
    chart.axes.plot(middles, expected, "o", color=FITTED, markersize=size, label="Fitted", clip_on=False, zorder=3)
    name = "Probability" if len(middles) == tops[-1] - first else "Probability of each bar"
    chart.y_axis(Scale(0, 1.06 * max(observed.max(), expected.max()) or 1.0), name)


def draw(chart: Chart, scene: Scene) -> None:
    view, scale = scene.as_seen(), scene.scale()
    chart.title("Masses" if scene.support.discrete else "Density", view.fit, *view.remarks)
    if "censoring" in scene.rows.columns:
        chart.remark("bars allow for censoring")
    if scene.support.discrete:
        _draw_masses(chart, view, scale)
    else:
        _draw_density(chart, scene, view, scale)
    chart.x_axis(scale, chart.label or "Value")
    chart.axes.xaxis.grid(False)
