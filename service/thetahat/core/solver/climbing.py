"""Climbing a model's likelihood, with all that its family says about kinks, dead ends and spurious tops."""

from typing import Any

import numpy as np

from thetahat.core.arrays import Array, anywhere
from thetahat.core.families.base import Family
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.solver.edges import summaries, watcher
from thetahat.core.solver.kinks import climb_kinked
from thetahat.core.solver.newton import DEGENERATE, FLAT, MAXIMUM, RAN_OFF, Climbs, climb, negligible
from thetahat.core.solver.starts import Starts
from thetahat.core.solver.steps import eigensystem


def weakest_directions(likelihood: Likelihood, climbs: Climbs) -> tuple[Array, Array]:
    """For each climb: the direction of least curvature, one unit long; and each coordinate's unit."""
    units = np.broadcast_to(likelihood.units(climbs.point, climbs.problems), climbs.point.theta.shape)
    scaled = np.nan_to_num(climbs.point.hessian * units * units[:, None])
    curvatures, directions = eigensystem(scaled, 1.0, abs(scaled).max(axis=(0, 1)) + 1e-300)
    direction = directions[np.arange(len(curvatures)), :, abs(curvatures).argmin(axis=1)].T
    return direction / abs(direction).max(axis=0) * units, units


def beside(likelihood: Likelihood, ends: Climbs, *distances: int) -> Starts:
    """Starts on both sides of each end, this many units along its direction of least curvature."""
    step = weakest_directions(likelihood, ends)[0]
    theta = np.hstack([ends.point.theta + sign * distance * step for distance in distances for sign in (1, -1)])
    return theta, np.tile(ends.problems, 2 * len(distances))


def _is_rounding(likelihood: Likelihood, tops: Climbs) -> Array:
    """Far along a plateau, the error of a differenced curvature can pass for a top."""
    point = tops.point
    units = np.broadcast_to(likelihood.units(point, tops.problems), point.theta.shape)
    weakest = np.linalg.eigvalsh(np.moveaxis(np.nan_to_num(-point.hessian * units * units[:, None]), 2, 0))[:, 0]
    is_far = (abs(point.theta - tops.start) > 10 * units).any(axis=0)
    is_rounding: Array = is_far & (weakest < 3e3 * negligible(likelihood.weight(tops.problems)))
    if len(weak := np.flatnonzero(is_far & ~is_rounding & (weakest < 1e-4))):
        # The value has more digits than the curvature, and on both sides must fall by a tenth of what that promises.
        sides = likelihood(*beside(likelihood, tops.take(weak), 1)).value.reshape(2, -1)
        is_rounding[weak] = (point.value[weak] - sides < 0.1 * weakest[weak] / 2).any(axis=0)
    return is_rounding


def conventional(likelihood: Likelihood, theta: Array, groups: Array) -> tuple[Array, Array, Array]:
    """Tops in their conventional form, such as with components in order; which moved; and which are spurious."""
    family, fixed = likelihood.model.family, likelihood.model.fixed
    if type(family).canonical is Family.canonical:
        none = np.zeros(len(groups), dtype=bool)
        return theta, none, none
    values = likelihood.natural(theta, groups)
    spurious = np.broadcast_to(family.is_spurious(summaries(likelihood, groups), *values), len(groups))
    ordered, held = family.canonical(values), [i for i, name in enumerate(family.parameters) if name in fixed]
    moved = (ordered != values).any(axis=0) & (ordered == values)[held].all(axis=0)
    return np.where(moved, likelihood.free(ordered, groups), theta), moved, spurious


def climb_model(likelihood: Likelihood, starts: Starts, edge_heights: list[Array], **options: Any) -> Climbs:
    """Climb, put each top in its conventional form, and set the spurious ones aside."""
    family, watch = likelihood.model.family, watcher(likelihood, edge_heights)

    def run(theta: Array, groups: Array) -> Climbs:
        if likelihood.kinked:
            return climb_kinked(likelihood, theta, groups, watch)
        return climb(likelihood, theta, groups, watcher=watch, **options)

    climbs = run(*starts)
    if anywhere(slow := (climbs.iterations > 8) & (climbs.outcome == MAXIMUM)):
        index = np.flatnonzero(slow)
        climbs.outcome[index[_is_rounding(likelihood, climbs.take(index))]] = RAN_OFF
    if family.flat_top is None:
        climbs.outcome[climbs.outcome == FLAT] = DEGENERATE
    # A spike that has narrowed to the rounding of its centre seems to level out.
    has_ended = (climbs.outcome == MAXIMUM) | (climbs.outcome == RAN_OFF)
    if type(family).canonical is not Family.canonical and len(tops := np.flatnonzero(has_ended)):
        groups = climbs.problems[tops]
        theta, moved, spurious = conventional(likelihood, climbs.point.theta[:, tops], groups)
        climbs.outcome[tops[spurious]] = DEGENERATE
        if anywhere(moved := moved & (climbs.outcome[tops] == MAXIMUM)):
            again = run(theta[:, moved], groups[moved])
            climbs.point.table[:, tops[moved]], climbs.outcome[tops[moved]] = again.point.table, again.outcome
    return climbs
