"""Every family can be drawn, and labels can be read at any scale."""

from itertools import pairwise
from typing import get_args

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from benchmarks.sweep_problems import FAMILIES
from tests.plots.drawn import Drawn
from thetahat import plots

KINDS = get_args(plots.Kind)
NOISE = np.random.default_rng(3).normal(size=150)
SCALES = {
    "tiny": ("lognormal", 1e-9 * np.exp(NOISE / 3)),
    "huge": ("normal", 1e15 * NOISE),
    "timestamps": ("normal", 1.7e9 + 40 * NOISE),
    "many decades": ("lognormal", np.exp(8 * NOISE)),
    "heavy tails": ("cauchy", NOISE / NOISE[::-1] ** 2),
    "a far tail above a narrow bulk": ("cauchy", np.append(2e-4 + 1e-5 * NOISE, 2.4e-3)),
}


@pytest.mark.parametrize(("index", "family"), list(enumerate(FAMILIES)), ids=[family.name for family in FAMILIES])
def test_a_familys_own_draws_follow_its_fitted_curve(index, family):
    trials = [np.float64(12)] * family.needs_trials
    x = family.draw(np.random.default_rng(index), 400, *map(np.float64, family.examples[0]), *trials)
    drawn = Drawn("cdf", family.name, x, trials=12 if trials else None, interval_method="wald")
    at, fitted = drawn.line("Fitted")
    assert abs(fitted - np.mean(x <= at[:, None], axis=1)).max() < 0.08
    assert abs(fitted - drawn.steps(at)).max() < 0.08


def _number(text):
    return float(text.replace("\N{MINUS SIGN}", "-").replace(",", ""))


@pytest.mark.parametrize("kind", ["density", "probability", "likelihood"])
@pytest.mark.parametrize("case", SCALES)
def test_labels_are_true_apart_and_inside_the_narrowest_figure(case, kind):
    drawn = Drawn(kind, *SCALES[case], width=280, interval_method="wald")
    FigureCanvasAgg(figure := drawn.figure).draw()
    axes = drawn.axes
    for axis in (axes.xaxis, axes.yaxis):
        boxes = [label.get_window_extent() for label in axis.get_ticklabels()]
        assert len(boxes) >= 2
        assert not any(first.overlaps(second) for first, second in pairwise(boxes))
    words = *figure.texts, *figure.legends, axes.xaxis.label, axes.yaxis.label
    for text in (*words, *axes.get_xticklabels(), *axes.get_yticklabels()):
        assert all(figure.bbox.padded(1).contains(*corner) for corner in text.get_window_extent().corners()), text
    origin = _number(axes.get_xlabel().partition(" \N{MINUS SIGN} ")[2] or "0")
    shown = np.array([_number(label.get_text()) for label in axes.get_xticklabels()])
    np.testing.assert_allclose(origin + shown, axes.get_xticks(), rtol=1e-14)


def test_long_data_make_small_files():
    x = np.random.default_rng(0).standard_t(3, 200_000)
    assert max(len(plots.plot("student_t", x, kind=kind)) for kind in KINDS) < 100_000
