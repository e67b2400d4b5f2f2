"""Climbing a likelihood that has kinks, such as the Laplace's: round them off, then sharpen them step by step."""

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.models.model import Model
from thetahat.core.solver.newton import FLAT, RAN_OFF, STALLED, Climbs, Watcher, climb
from thetahat.core.solver.steps import solve_definite

_WIDTHS = 10.0 ** -np.arange(1, 10)
"""As shares of the data's spread."""
_NEIGHBOURS = np.append(np.arange(1, 40), 40 * 1.3 ** np.arange(60)).astype(int)
"""How many observations away to look for a higher maximum: at each of the nearest, and then ever more thinly."""


def smoothing_width(likelihood: Likelihood, share: float) -> Real:
    points = likelihood.observed.outline
    spread = np.where(points.half_spread > 0, points.half_spread, 1 + abs(points.median))
    size, family = abs(points.median), likelihood.model.family
    if family.lower_end and family.support.lower == 0:
        # The kinks that matter are those next to the lower end, which a heavy tail leaves far below the median.
        spread, size = np.minimum(spread, points.minimum), points.minimum
    return np.maximum(share * spread, 32 * np.spacing(size))[()]


def _locations(model: Model) -> list[int]:
    """The coordinates that may sit on an observation."""
    scalars = enumerate(model.layout.scalars, start=model.coefficients)
    return [index for index, name in scalars if model.layout.domains[name].is_real_line]


def _snapped(likelihood: Likelihood, theta: Array, groups: Array, within: float) -> Array:
    """`theta`, with each location put exactly on the nearest observation `within` this many of the finest width."""
    model, rows, theta = likelihood.model, likelihood.observed.exact.chosen(groups), theta.copy()
    reach = np.broadcast_to(within * smoothing_width(likelihood, _WIDTHS[-1]), likelihood.observed.groups)[groups]
    for index in _locations(model):
        distance = abs(rows.x - theta[index].repeat(rows.counts))
        is_near = distance <= np.minimum(reach, rows.with_x(distance).minimum).repeat(rows.counts)
        theta[index] = np.where((near := rows.select(is_near)).counts > 0, near.minimum, theta[index])
    return theta


def _sharpened(
    likelihood: Likelihood, theta: Array, groups: Array, watcher: Watcher | None, widths: Array, radius: float
) -> Climbs:
    count = len(groups)
    ends, outcome, iterations = theta.copy(), np.full(count, STALLED), np.zeros(count, int)
    for stage, share in enumerate(widths):
        # Wide rounding can smooth a low maximum away, so a climb that found none starts afresh, twice.
        is_top = outcome <= FLAT
        if len(going := np.flatnonzero(is_top | (stage < 3))):
            climbs = climb(
                likelihood.smoothed(smoothing_width(likelihood, share)),
                np.where(is_top, ends, theta)[:, going],
                groups[going],
                watcher=watcher,
                radius=np.where(is_top, max(10 * share, 1e-5), radius)[going],
                most_steps=80,
                # A step that crosses a kink has left no ridge. Stepping back over it would zigzag for ever.
                follow_ridges=False,
            )
            ends[:, going], outcome[going] = climbs.point.theta, climbs.outcome
            iterations[going] += climbs.iterations
    sharp = Likelihood(likelihood.model, likelihood.observed, "sharp")
    top = sharp(ends, groups)
    # A smooth top can lie right beside an observation, and a climb can stop short of one on a slight slope.
    for within, least_gain in ((1e2, -1e-9), (1e6, 1e-9)):
        snapped = sharp(_snapped(likelihood, ends, groups, within), groups)
        top = snapped.where(snapped.value > top.value + least_gain, top)
    return Climbs(top, groups, outcome, iterations, theta)


def _likeliest(likelihood: Likelihood, theta: Array, groups: Array, index: int, count: int) -> tuple[Array, Array]:
    """Of `theta` (coordinates, candidates, groups), the `count` that could get highest with coordinate `index` held.

    One Newton step in the other coordinates judges that. Gives the points after it, and their heights.
    """
    shape, theta = theta.shape, theta.reshape(len(theta), -1).copy()
    point = Likelihood(likelihood.model, likelihood.observed, "sharp")(theta, np.tile(groups, shape[1]))
    others = np.delete(np.arange(len(theta)), index)
    move, definite = solve_definite(-point.hessian[others][:, others], point.gradient[others, None])
    theta[others] += np.where(definite, move[:, 0], 0)
    heights = point.value + np.where(definite, (move[:, 0] * point.gradient[others]).sum(axis=0) / 2, 0)
    best = (-heights).reshape(shape[1:]).argsort(axis=0, stable=True)[:count] * len(groups) + np.arange(len(groups))
    return theta[:, best], heights[best]


def _best_neighbours(likelihood: Likelihood, tops: Climbs, index: int) -> tuple[Array, Array]:
    """Try coordinate `index` at the observations around each top. Returns the best points, and their heights."""
    groups, rows = tops.problems, likelihood.observed.exact.ascending
    own = rows.chosen(groups)
    rank = np.add.reduceat(own.x < tops.point.theta[index].repeat(own.counts), own.offsets[:-1], dtype=int)
    away = _NEIGHBOURS[: np.searchsorted(_NEIGHBOURS, own.counts.max()) + 1]
    places = np.clip(rank + np.concatenate([-away[::-1], [0], away])[:, None], 0, own.counts - 1)
    theta = np.repeat(tops.point.theta[:, None], len(places), axis=1)
    theta[index] = own.x[own.offsets[:-1] + places]
    # One step can misjudge a close call, so the leaders take another.
    for count in (4, 1):
        theta, heights = _likeliest(likelihood, theta, groups, index, count)
    return theta[:, 0], heights[0]


def climb_kinked(likelihood: Likelihood, theta: Array, groups: Array, watcher: Watcher | None) -> Climbs:
    """The ends hold the true value, and the curvature that standard errors need."""
    climbs, observed = _sharpened(likelihood, theta, groups, watcher, _WIDTHS, 2), likelihood.observed
    if not (likelihood.model.family.multimodal or any(term.sign < 0 for term in observed.terms)):
        return climbs
    # The surface may sag between observations, and then each has a maximum of its own.
    for index in _locations(likelihood.model):
        going = np.flatnonzero((climbs.outcome <= RAN_OFF) & (observed.exact.counts[groups] > 0))
        while len(going):
            starts, heights = _best_neighbours(likelihood, climbs.take(going), index)
            is_hopeful = heights > climbs.point.value[going] + 1e-8
            if not len(going := going[is_hopeful]):
                break
            again = _sharpened(likelihood, starts[:, is_hopeful], groups[going], watcher, _WIDTHS[4:], 1e-4)
            wins = (again.outcome <= FLAT) & (again.point.value > climbs.point.value[going] + 1e-9)
            going = going[wins]
            climbs.point.table[:, going], climbs.outcome[going] = again.point.table[:, wins], again.outcome[wins]
    return climbs
