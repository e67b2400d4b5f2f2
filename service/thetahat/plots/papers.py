"""Q-Q plots and probability paper: on both, data from the fitted distribution follow a line."""

import numpy as np
from scipy import special

from thetahat.core.arrays import Array
from thetahat.core.errors import InvalidRequest
from thetahat.plots.chart import BAND, DATA, FITTED, Chart
from thetahat.plots.scales import PaperScale, Scale, scale_for
from thetahat.plots.scene import Scene, View, thinned

_MOST_POINTS = 200
_TABLE_ROWS = 200


def _points(view: View, scale: Scale, *, at_tops: bool = False) -> tuple[Array, Array]:
    """Values and their plotting positions: the middle of each step, or its top where only that is known."""
    steps = view.empirical
    shares = np.where((steps.start < steps.x) | at_tops, steps.cdf, (view.before + steps.cdf) / 2)
    inside = (shares > 1e-12) & (shares < 1 - 1e-12)
    if inside.sum() < 1 + at_tops:
        raise InvalidRequest('These data give too few points to place on this plot. Ask for `kind: "cdf"`.', "kind")
    x, shares = steps.x[inside], shares[inside]
    kept = thinned(_MOST_POINTS, special.logit(shares), scale.forward(x))
    return x[kept], shares[kept]


def _dots(chart: Chart, x: Array, y: Array) -> None:
    size = 4.5 if len(x) < 100 else 3
    chart.axes.plot(x, y, "o", color=DATA, markersize=size, mew=0, alpha=0.85, label="Data", zorder=3, clip_on=False)


def draw_qq(chart: Chart, scene: Scene) -> None:
    view, of_data = scene.as_seen(), scene.scale()
    observed, shares = _points(view, of_data)
    expected = view.fitted.quantile(shares, (of_data.low, of_data.high))
    both = np.append(observed, expected[np.isfinite(expected)])
    quartiles = np.interp([0.25, 0.5, 0.75], shares / min(shares[-1] + shares[0], 1), observed).tolist()
    scale = scale_for(both.min(), both.max(), quartiles, whole=scene.support.discrete).widened(0.04)
    chart.title("Q-Q", view.fit, *view.remarks)
    _dots(chart, expected, observed)
    chart.axes.plot([scale.low, scale.high], [scale.low, scale.high], color=FITTED, linewidth=1.5, label="Perfect fit")
    chart.x_axis(scale, "Fitted quantile")
    chart.y_axis(scale, chart.label or "Observed value")


def _paper(scene: Scene, view: View, scale: Scale, shares: Array) -> PaperScale:
    """Spacing probabilities by the fitted quantiles gives Weibull paper for a Weibull, and so on for every family."""
    first, last = special.logit(shares[[0, -1]])
    log_odds = np.linspace(first - 0.6, last + 0.6, _TABLE_ROWS)
    # Where the CDF is nearly flat, as between a mixture's components, even steps in probability would be too coarse.
    along_axis = special.logit(view.fitted.cdf(scale.grid(_TABLE_ROWS // 2)))
    log_odds = np.union1d(log_odds, along_axis[(along_axis > first) & (along_axis < last)])
    probabilities = special.expit(log_odds)
    if not scene.support.discrete:
        positions = scale.forward(view.fitted.quantile(probabilities, (scale.low, scale.high)))
        rises = np.isfinite(positions) & (positions > np.fmax.accumulate(np.append(-np.inf, positions))[:-1])
        if rises.sum() > _TABLE_ROWS / 2:
            return PaperScale(log_odds[rises], positions[rises])
    # No paper straightens a staircase, so counts go on normal paper.
    return PaperScale(log_odds, special.ndtri(probabilities))


def draw_probability(chart: Chart, scene: Scene) -> None:
    scale, is_discrete = scene.scale(lifetimes_by_log=True), scene.support.discrete
    view = scene.with_band(scale)
    x, shares = _points(view, scale, at_tops=is_discrete)
    paper = _paper(scene, view, scale, shares)
    chart.title("Probability plot", view.fit, *view.remarks)
    _dots(chart, x, shares)
    along = np.unique(np.ceil(scale.grid(_TABLE_ROWS)) if is_discrete else scale.grid(_TABLE_ROWS))
    chart.axes.plot(along, view.fitted.cdf(along), color=FITTED, linewidth=2, label="Fitted")
    if band := view.band:
        chart.axes.fill_between(band.x, band.lower, band.upper, color=BAND, linewidth=0, label=band.name)
    chart.x_axis(scale, chart.label or "Value")
    chart.y_axis(paper, "Probability at or below")
