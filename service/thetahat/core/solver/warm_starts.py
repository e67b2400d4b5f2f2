"""Starts for long data: most of the climbing is done on a sketch, and only the last steps on every row."""

import numpy as np

from thetahat.core.arrays import Array, Real, vecdot
from thetahat.core.data.observed import Observed
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.likelihood.point import Point
from thetahat.core.solver.climbing import climb_model
from thetahat.core.solver.newton import DEGENERATE, FLAT, IMPOSSIBLE, MAXIMUM, Climbs, climb
from thetahat.core.solver.starts import Starts, first_starts
from thetahat.core.solver.verdict import best_of_each

_SKETCH_ROWS = 240


def _promising(climbs: Climbs, sketch: Likelihood, margin: float) -> Starts:
    """The ends of the climbs on a sketch that could lead to the best on the full data."""
    groups, value, outcome = sketch.observed.groups, climbs.point.value, climbs.outcome
    is_top = outcome <= FLAT
    height, best = best_of_each(climbs, is_top, groups)
    chosen, highest = [best], height
    for _ in range(2):
        lower = is_top & (value < height[climbs.problems] - 1e-3 - 1e-9 * abs(value))
        height, best = best_of_each(climbs, lower & (value > highest[climbs.problems] - margin), groups)
        chosen.append(best)
    # A climb that found no top matters only where it got higher. It is repeated from its start.
    vetoes = ~is_top & (outcome != IMPOSSIBLE) & (value > highest[climbs.problems] - margin)
    if sketch.model.family.unbounded:
        vetoes &= (outcome != DEGENERATE) | (highest[climbs.problems] == -np.inf)
    tops, rival = np.concatenate(chosen), best_of_each(climbs, vetoes, groups)[1]
    first = np.unique(climbs.problems, return_index=True)[1]
    tops, again = tops[tops >= 0], np.union1d(rival[rival >= 0], first[highest[climbs.problems[first]] == -np.inf])
    theta = np.hstack([climbs.point.theta[:, tops], climbs.start[:, again]])
    return theta, climbs.problems[np.append(tops, again)]


class _Corrected:
    """A sketch, plus the quadratic that makes it agree with all the data at each of `starts`."""

    def __init__(self, sketch: Likelihood, whole: Likelihood, starts: Starts) -> None:
        self._sketch, (self._origin, self._groups) = sketch, starts
        self._gap = Point(whole(*starts).table - sketch(*starts).table, len(self._origin))

    def __call__(self, theta: Array, problems: Array) -> Point:
        point, gap = self._sketch(theta, self._groups[problems]), self._gap.take(problems)
        move = theta - self._origin[:, problems]
        slope = gap.gradient + vecdot(gap.hessian, move[:, None], axis=0)
        point.value += gap.value + vecdot(move, gap.gradient + slope, axis=0) / 2
        point.gradient += slope
        point.hessian += gap.hessian
        return point

    def units(self, point: Point, problems: Array) -> Real:
        return self._sketch.units(point, self._groups[problems])

    def weight(self, problems: Array) -> Real:
        return self._sketch.weight(self._groups[problems])


def _refined(starts: Starts, sketch: Likelihood, whole: Likelihood) -> Starts:
    """One pass over all the data does the work of two Newton steps, since the sketch knows the higher derivatives."""
    theta, groups = starts
    climbs = climb(_Corrected(sketch, whole, starts), theta, np.arange(len(groups)), tolerance=1e-3, most_steps=4)
    return np.where(climbs.outcome == MAXIMUM, climbs.point.theta, theta), groups


class _Holding:
    """A likelihood in which one coordinate has no reason to move."""

    def __init__(self, likelihood: Likelihood, index: int) -> None:
        self._likelihood, self._index = likelihood, index
        self.units, self.weight = likelihood.units, likelihood.weight

    def __call__(self, theta: Array, problems: Array) -> Point:
        point, held = self._likelihood(theta, problems), self._index
        point.gradient[held] = point.hessian[held] = point.hessian[:, held] = 0
        point.hessian[held, held] = -self.weight(problems)
        return point


def _with_settled(likelihood: Likelihood, starts: Starts) -> Starts:
    """Starts match what is seen. If much is hidden they are far off the ridge, and the way to it loses their shape."""
    model = likelihood.model
    if likelihood.observed.complete or (name := model.family.held_at_first) not in model.layout.scalars:
        return starts
    holding = _Holding(likelihood, model.coefficients + model.layout.scalars.index(name))
    climbs = climb(holding, *starts, tolerance=1e-2, most_steps=15)
    settled = climbs.outcome == MAXIMUM
    return np.hstack([starts[0], climbs.point.theta[:, settled]]), np.append(starts[1], starts[1][settled])


def _as_if_complete(likelihood: Likelihood, groups: Array) -> Starts | None:
    """The tops for plausible exact values. Blind guesses are far cheaper to follow there, with no tail to integrate."""
    observed = likelihood.observed
    complete = Likelihood(likelihood.model, Observed(observed.points, observed.support))
    climbs = climb_model(complete, warm_starts(complete, groups), [], tolerance=1e-3)
    if (best_of_each(climbs, climbs.outcome == MAXIMUM, observed.groups)[1][groups] < 0).any():
        return None
    climbs = climbs.take(np.flatnonzero(climbs.outcome == MAXIMUM))
    return _promising(climbs, complete, np.inf)


def warm_starts(likelihood: Likelihood, groups: Array) -> Starts:
    model, observed = likelihood.model, likelihood.observed
    if model.family.guesses and not observed.complete and (starts := _as_if_complete(likelihood, groups)):
        return starts
    rows, work = observed.size / observed.groups, likelihood.cost / max(observed.size, 1)
    # A thorough sketch costs a sort, about 15 multiplications of each row, and leaves one pass to make, not three.
    thorough = work > 15 and not model.regress and not model.exposure and not observed.support.discrete
    least = _SKETCH_ROWS if thorough else max(2 * _SKETCH_ROWS, 40 * model.coefficients)
    if rows <= 4 * least * len(observed.terms) or likelihood.cost + 10 * observed.size < 1e5 * observed.groups:
        return _with_settled(likelihood, first_starts(likelihood, groups))
    sketch = Likelihood(model, observed.sketch(least, thorough=thorough))
    starts = _with_settled(sketch, first_starts(sketch, groups))
    weight = float(np.max(observed.rows.total))
    if len(starts[1]) > len(groups) or (thorough and likelihood.cost > 3e5):
        margin = 2 + 1e-4 * weight if thorough else weight / np.sqrt(least)
        starts = _promising(climb_model(sketch, starts, [], tolerance=1e-3, outpaced_by=10 * margin), sketch, margin)
    if rows > 200 * least and work:
        size = 2_000 if thorough else int(min(rows / 16, 16_000 + 2_000 * model.coefficients))
        sketch = Likelihood(model, observed.sketch(size, thorough=thorough))
        margin = 2 + 1e-6 * weight if thorough else weight / np.sqrt(size)
        starts = _promising(climb_model(sketch, starts, [], tolerance=1e-3), sketch, margin)
        if not thorough and not likelihood.kinked:
            starts = _refined(starts, sketch, likelihood)
    return starts
