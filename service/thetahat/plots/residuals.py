"""A regression has a distribution for each row, so its plots show residuals that are standard normal if it is right.

They are Dunn and Smyth's quantile residuals: each row's fitted CDF, as a normal score. A censored row stays censored.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import special

from thetahat.core.arrays import Array
from thetahat.core.data.observed import censoring_range
from thetahat.core.data.rows import Rows
from thetahat.core.data.sample import EXACT
from thetahat.core.families.base import Family
from thetahat.core.inference.asked import read_asked
from thetahat.core.inference.fitted import Fitted, Tails, fitted
from thetahat.core.models.spec import family_of
from thetahat.core.tasks.fields import Column, ModelSpec
from thetahat.plots.pooled import Pooled
from thetahat.plots.scales import Scale
from thetahat.plots.scene import Scene, View
from thetahat.plots.solving import solved_fit

_DRAWS = 20_000
"""Weighted counts are split into about this many residuals, since one draw cannot stand for a heavy row."""


def _score(tails: Tails) -> Array:
    """From the nearer tail, so that an outlier keeps its size."""
    return np.asarray(np.copysign(special.ndtri_exp(np.minimum(*tails)), tails[0] - tails[1]))


def _split(rows: Rows) -> Rows:
    if rows.weights is None:
        return rows
    parts = np.ceil(rows.weights * min(_DRAWS / rows.total, 1)).astype(np.intp)
    index = np.arange(rows.size).repeat(parts)
    return rows.take(index, np.array([0, len(index)])).with_weights((rows.weights / parts)[index])


def _of_values(model: Fitted, rows: Rows, seed: int) -> Array:
    tails = model.log_tails(rows.x)
    if model.family.support.discrete:
        # A count owns a whole step of the CDF, and is placed on it at random.
        share = np.random.default_rng(seed).random(rows.size)
        below, above = (
            np.logaddexp(np.log(share) + at, np.log1p(-share) + before)
            for at, before in zip(tails, model.log_tails(rows.x - 1), strict=True)
        )
        tails = below, above
    # A row on the very end of the support counts half a step in.
    edge = special.ndtri(0.5 / (rows.size + 1))
    return np.nan_to_num(_score(tails), neginf=edge, posinf=-edge)


def _as_data(model: Fitted, rows: Rows, seed: int) -> tuple[Array, dict[str, Any]]:
    """The residuals as a request's observations and data fields."""
    scores = _of_values(model, rows, seed)
    if "censoring" not in rows.columns:
        return scores, {"weights": rows.weights}
    is_exact = rows.columns["censoring"] == EXACT
    # An infinite end costs nothing to evaluate.
    low, high = (
        np.where(is_exact, scores, _score(model.log_tails(np.where(is_exact, np.inf, end))))
        for end in censoring_range(rows, model.family.support)
    )
    says = np.isfinite(low) | np.isfinite(high)
    low, high = low[says], high[says]
    return np.where(np.isfinite(low), low, high), {
        "weights": None if rows.weights is None else rows.weights[says],
        "right_censored": high == np.inf,
        "left_censored": low == -np.inf,
        "interval_upper": np.where((low < high) & np.isfinite(high - low), high, np.nan),
    }


class Residuals(Scene):
    def __init__(self, model: ModelSpec, family: Family, observations: Column, fields: Mapping[str, Any]) -> None:
        solved, self._fit = solved_fit(model, family, observations, {**fields, "interval_method": "wald"})
        rows = solved.likelihood.observed.rows
        rows = _split(rows) if family.support.discrete else rows
        normal = family_of("normal")
        assert isinstance(normal, Family)
        self._standard = Pooled(normal, [np.float64(0), np.float64(1)], np.ones(1))
        super().__init__("normal", normal, *_as_data(fitted(solved.only(), rows), rows, read_asked(fields).seed))

    def as_seen(self) -> View:
        return self._view(self._fit, self._standard, ["normal residuals"])

    def with_band(self, scale: Scale, *, of_survival: bool = False) -> View:
        return self.as_seen()
