"""Bars with intervals, for models whose parameters are the probabilities of outcomes that have no order."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from thetahat.core.inference.asked import read_asked
from thetahat.core.tasks.fields import Column, ModelSpec
from thetahat.core.tasks.fit import fit as fit_model
from thetahat.plots.chart import BAND, FITTED, INK, Chart, fitting, percent
from thetahat.plots.scales import Scale

_PIXELS_PER_BAR = 16


def draw(chart: Chart, model: ModelSpec, observations: Column, fields: Mapping[str, Any]) -> None:
    fit = fit_model(model, observations, **fields)
    chart.title("Probabilities", fit)
    shares = {name: value or 0.0 for name, value in fit.estimate.items()}
    names = list(shares)
    if len(names) > (room := chart.inner_height // _PIXELS_PER_BAR):
        chart.remark(f"the likeliest {room} of {len(names):,}")
        names = sorted(names, key=shares.__getitem__, reverse=True)[:room]
    heights, values = -np.arange(len(names), dtype=float), [shares[name] for name in names]
    chart.axes.barh(heights, values, 0.62, facecolor=BAND, edgecolor=FITTED, linewidth=0.8, label="Estimate")
    spans = [
        (height, interval.lower or 0.0, 1.0 if interval.upper is None else interval.upper)
        for height, name in zip(heights, names, strict=True)
        if (interval := fit.intervals.get(name))
    ]
    if spans:
        at, lower, upper = zip(*spans, strict=True)
        label = f"{percent(read_asked(fields).confidence)} interval"
        chart.axes.hlines(at, lower, upper, color=INK, linewidth=1.3, label=label)
        values += upper
    chart.x_axis(Scale(0, max(values) or 1.0).widened(0.04, least=0), "Probability")
    labels = [fitting(re.sub(r"(?s)^probabilities\[(.+)]$", r"\1", name), chart.width / 3) for name in names]
    chart.y_labels(heights.tolist(), labels, chart.label)
    chart.axes.set_ylim(0.4 - len(names), 0.6)
    chart.axes.yaxis.grid(False)
