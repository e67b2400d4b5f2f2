"""Climbing a likelihood that has kinks, such as the Laplace's: round them off, then sharpen them step by step."""

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.solver.newton import FLAT, MAXIMUM, Climbs, Watcher, climb

_WIDTHS = 10.0 ** -np.arange(1, 10)
"""As shares of the data's spread."""


def smoothing_width(likelihood: Likelihood, share: float) -> Real:
    points = likelihood.observed.points
    spread = np.where(points.half_spread > 0, points.half_spread, 1 + abs(points.median))
    return np.maximum(share * spread, 8 * np.spacing(abs(points.median)))[()]


def _snapped(likelihood: Likelihood, climbs: Climbs) -> Array:
    """The coordinates, with each location that has closed in on an observation put exactly there."""
    model, theta, rows = likelihood.model, climbs.point.theta.copy(), likelihood.observed.exact
    reach = np.broadcast_to(1e3 * smoothing_width(likelihood, _WIDTHS[-1]), rows.groups)
    for index, name in enumerate(model.layout.scalars, start=model.coefficients):
        if model.layout.domains[name].is_real_line:
            for problem in np.flatnonzero(climbs.outcome == MAXIMUM):
                group = climbs.problems[problem]
                x = rows.x[rows.offsets[group] : rows.offsets[group + 1]]
                if len(x) and (distances := abs(x - theta[index, problem])).min() < reach[group]:
                    theta[index, problem] = x[distances.argmin()]
    return theta


def climb_kinked(likelihood: Likelihood, theta: Array, groups: Array, watcher: Watcher | None) -> Climbs:
    """The ends hold the true value, and the curvature that standard errors need."""
    climbs = climb(likelihood.smoothed(smoothing_width(likelihood, _WIDTHS[0])), theta, groups, watcher=watcher)
    for share in _WIDTHS[1:]:
        smoothed = likelihood.smoothed(smoothing_width(likelihood, share))
        sharper = climb(smoothed, climbs.point.theta, groups, watcher=watcher, radius=max(10 * share, 1e-7))
        # A climb that has run off starts the next stage on level ground, and must not pass for a flat top.
        ran_off = (sharper.outcome == FLAT) & (climbs.outcome > FLAT)
        sharper.outcome = np.where(ran_off, climbs.outcome, sharper.outcome)
        sharper.iterations += climbs.iterations
        climbs = sharper
    sharp = Likelihood(likelihood.model, likelihood.observed, "sharp")
    return Climbs(sharp(_snapped(likelihood, climbs), groups), groups, climbs.outcome, climbs.iterations, theta)
