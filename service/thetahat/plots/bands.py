"""Pointwise confidence intervals for a fitted CDF."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from thetahat.core.arrays import Array
from thetahat.core.inference.asked import Asked
from thetahat.core.results.fit import Fit
from thetahat.plots.chart import percent
from thetahat.plots.pooled import Pooled

_STEP = 1e-4
"""In standard errors."""


@dataclass(frozen=True)
class Band:
    x: Array
    lower: Array
    upper: Array
    name: str


def fitted_band(fit: Fit, asked: Asked) -> Band | None:
    """The fit's own intervals at `probabilities_at`, as far as its support reaches."""
    rows = [
        (point.value, point.lower or 0.0, 1.0 if point.upper is None else point.upper)
        for point in fit.probabilities_at
        if point.probability not in (0, 1) or point.lower or point.upper not in (None, 1)
    ]
    if not rows or not fit.intervals:
        return None
    x, lower, upper = np.array(rows).T
    return Band(x, lower, upper, f"{percent(asked.confidence)} band")


def delta_band(fit: Fit, curve_of: Callable[[Fit], Pooled], x: Array, asked: Asked) -> Band | None:
    """Wald intervals for the log-odds, for a curve that is no target of a fit: an average, or a truncated one."""
    if fit.limit or not fit.covariance:
        return None
    covariance, names = np.array(fit.covariance.matrix, dtype=float), fit.covariance.parameters
    if not names or not np.isfinite(covariance).all():
        return None

    def log_odds(change: Array) -> Array:
        moved = {name: fit.estimate[name] + by for name, by in zip(names, change, strict=True)}
        return np.asarray(special.logit(curve_of(replace(fit, estimate=fit.estimate | moved)).cdf(x)))

    # Along the principal axes the errors are independent, so their squares add up.
    errors = np.sqrt(np.diag(covariance))
    variances, axes = np.linalg.eigh(covariance / np.outer(errors, errors))
    steps = _STEP * (axes * np.sqrt(variances.clip(0))).T * errors
    slopes = np.array([log_odds(step) - log_odds(-step) for step in steps]) / (2 * _STEP)
    centre, spread = log_odds(0 * errors), np.linalg.norm(np.where(np.isfinite(slopes), slopes, 0), axis=0)
    lower, upper = (
        np.full(len(x), float(side)) if level is None else special.expit(centre + special.ndtri(level) * spread)
        for side, level in enumerate(asked.levels)
    )
    return Band(x, lower, upper, f"{percent(asked.confidence)} band")
