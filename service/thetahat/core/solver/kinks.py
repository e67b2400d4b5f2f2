"""Climbing a likelihood that has kinks, such as the Laplace's: round them off, then sharpen them step by step."""

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.solver.newton import FLAT, STALLED, Climbs, Watcher, climb

_WIDTHS = 10.0 ** -np.arange(1, 10)
"""As shares of the data's spread."""


def smoothing_width(likelihood: Likelihood, share: float) -> Real:
    points = likelihood.observed.outline
    spread = np.where(points.half_spread > 0, points.half_spread, 1 + abs(points.median))
    return np.maximum(share * spread, 8 * np.spacing(abs(points.median)))[()]


def _snapped(likelihood: Likelihood, theta: Array, groups: Array) -> Array:
    """`theta`, with each location that has closed in on an observation put exactly there."""
    model, rows = likelihood.model, likelihood.observed.exact.chosen(groups)
    reach = np.broadcast_to(1e2 * smoothing_width(likelihood, _WIDTHS[-1]), likelihood.observed.groups)[groups]
    for index, name in enumerate(model.layout.scalars, start=model.coefficients):
        if model.layout.domains[name].is_real_line:
            is_near = abs(rows.x - theta[index].repeat(rows.counts)) < reach.repeat(rows.counts)
            theta[index] = np.where((near := rows.select(is_near)).counts > 0, near.minimum, theta[index])
    return theta


def climb_kinked(likelihood: Likelihood, theta: Array, groups: Array, watcher: Watcher | None) -> Climbs:
    """The ends hold the true value, and the curvature that standard errors need."""
    count = len(groups)
    ends, outcome, iterations = theta.copy(), np.full(count, STALLED), np.zeros(count, int)
    for stage, share in enumerate(_WIDTHS):
        # Wide rounding can smooth a low maximum away, so a climb that found none starts afresh, twice.
        is_top = outcome <= FLAT
        if len(going := np.flatnonzero(is_top | (stage < 3))):
            start, radius = np.where(is_top, ends, theta)[:, going], np.where(is_top, max(10 * share, 1e-5), 2)[going]
            smoothed = likelihood.smoothed(smoothing_width(likelihood, share))
            climbs = climb(smoothed, start, groups[going], watcher=watcher, radius=radius, most_steps=80)
            ends[:, going], outcome[going] = climbs.point.theta, climbs.outcome
            iterations[going] += climbs.iterations
    sharp = Likelihood(likelihood.model, likelihood.observed, "sharp")
    return Climbs(sharp(_snapped(likelihood, ends, groups), groups), groups, outcome, iterations, theta)
