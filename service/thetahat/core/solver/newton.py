"""One Newton solver for everything. Starts, groups, replicates and profile points are problems of one batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from thetahat.core.arrays import Array, Real, anywhere, everywhere, vecdot
from thetahat.core.budget import check_time
from thetahat.core.likelihood.point import Point
from thetahat.core.solver.steps import Step, newton_step

CLIMBING, MAXIMUM, FLAT, RAN_OFF, DIVERGED, NEAR_EDGE, DEGENERATE, STALLED, IMPOSSIBLE = range(9)
"""How a climb ends.

- MAXIMUM: the gradient is zero and the curvature negative. FLAT: likewise, but level in some direction.
- RAN_OFF: it kept moving while the value levelled out. DIVERGED: it went far and was still gaining.
- NEAR_EDGE, DEGENERATE: a watcher stopped it. STALLED: it got nowhere. IMPOSSIBLE: the start has no likelihood.
"""


class Objective(Protocol):
    def __call__(self, theta: Array, problems: Array, /) -> Point: ...
    def units(self, point: Point, problems: Array, /) -> Real: ...
    def weight(self, problems: Array, /) -> Real: ...


Watcher = Callable[[Point, Step, Array], Array]
"""Gives the outcome of each climb that is not worth finishing, and CLIMBING for the others."""


@dataclass(slots=True)
class Climbs:
    """Where each climb ended."""

    point: Point
    problems: Array
    outcome: Array
    iterations: Array
    start: Array

    def take(self, index: Array) -> Climbs:
        parts = self.problems[index], self.outcome[index], self.iterations[index], self.start[:, index]
        return Climbs(self.point.take(index), *parts)

    @staticmethod
    def joined(parts: Sequence[Climbs]) -> Climbs:
        point = Point(np.hstack([part.point.table for part in parts]), len(parts[0].start))
        names = "problems", "outcome", "iterations", "start"
        return Climbs(point, *(np.concatenate([getattr(part, name) for part in parts], axis=-1) for name in names))


def negligible(weight: Real) -> Real:
    """A gain in the log-likelihood that is not worth a step."""
    return 1e-11 * weight / (1 + 1e-4 * weight) + 1e-14 * weight


def _polished(point: Point, step: Step, mask: Real = True) -> Point:
    """Take the last step without another pass over the data. Its error is the square of its size."""
    move = step.move if mask is True else np.where(mask, step.move, 0)
    point.value += vecdot(move, point.gradient, axis=0) / 2
    point.theta += move
    point.gradient += vecdot(point.hessian, move[:, None], axis=0)
    return point


class _Batch:
    """The problems that are still open."""

    def __init__(self, objective: Objective, theta: Array, problems: Array, radius: Real, tolerance: float) -> None:
        self.objective, self.problems, self.tolerance = objective, problems, tolerance
        weight = objective.weight(problems)
        self.least = negligible(weight)
        self.final_decrement = np.minimum(tolerance**2 * 10 * weight + 0.01 * tolerance, 0.01)
        """The decrement over the weight is the square of the step, in spreads of one observation."""
        self.point = objective(theta, problems)
        self.units = self.first_units = objective.units(self.point, problems)
        self.step = newton_step(self.point, self.units, self.least)
        self.radius = radius
        self.stretch: Real = 1.0
        self.creeping: Real = 0
        """How many long steps in a row have gained next to nothing."""
        self.refused: Real = False

    def converged(self) -> Array:
        step = self.step
        return np.asarray((step.size < self.tolerance) & (step.decrement < self.final_decrement) & step.definite)

    def outcome(self, is_last: bool, start: Array) -> Array:
        """For climbs that have not converged."""
        step, point, least = self.step, self.point, self.least
        # Rounding, in the value or in a coordinate as large as a timestamp, can forbid a smaller step.
        beyond_rounding = (np.maximum(abs(step.move) - 2 * np.spacing(abs(point.theta)), 0) / self.units).max(axis=0)
        is_tiny = (beyond_rounding < 1e-3) & (step.decrement < 1e-5 + 1e3 * least + (beyond_rounding < 1e-6))
        at_floor = self.refused & step.definite & is_tiny
        # A likelihood of 1 is approached, and never reached.
        is_certain = (
            (abs(point.value) < 1e4 * least) & (step.decrement < 1e3 * least) & ~(step.definite & (step.size < 1e-3))
        )
        is_shallow = step.decrement < 400 * least * step.size**2
        level = (step.decrement < least) & (~step.definite | is_shallow | self.refused)
        stuck = is_last | (self.radius < 1e-12)
        ran_off = is_certain | ((self.creeping >= 4) & (level | is_last | (self.radius < 1e-6)))
        outcome = np.where(level, FLAT, CLIMBING)
        if anywhere(stuck := stuck & ~level):
            far = (abs(point.theta - start) / np.fmax(self.units, self.first_units)).max(axis=0) > 10
            outcome = np.where(stuck, np.where(far, DIVERGED, STALLED), outcome)
        return np.where(at_floor, MAXIMUM, np.where(ran_off, RAN_OFF, outcome))

    def keep(self, index: Array) -> None:
        self.point, self.step, self.problems = self.point.take(index), self.step.take(index), self.problems[index]
        for name in ("least", "final_decrement", "units", "first_units", "radius", "stretch", "creeping", "refused"):
            if np.ndim(value := getattr(self, name)):
                setattr(self, name, value[..., index])

    def _visit(self, theta: Array, index: Array | None = None) -> tuple[Point, Real, Step]:
        problems = self.problems if index is None else self.problems[index]
        point = self.objective(theta, problems)
        units = self.objective.units(point, problems)
        least = self.least[index] if index is not None and np.ndim(self.least) else self.least
        return point, units, newton_step(point, units, least)

    def _correct(self, trial: Point, units: Real, following: Step, index: Array) -> None:
        """A straight step falls off a curved ridge. One more step climbs back onto it, further along."""
        room = np.broadcast_to(self.radius, len(self.problems))[index] / following.size[index]
        point, own_units, step = self._visit(
            trial.theta[:, index] + np.minimum(room, 1) * following.move[:, index], index
        )
        trial.table[:, index] = point.table
        following.put(index, step)
        if np.ndim(units):
            units[:, index] = own_units

    def advance(self, follow_ridges: bool) -> None:
        point, step = self.point, self.step
        fraction = np.minimum(self.radius / step.size, self.stretch)
        trial, units, following = self._visit(point.theta + fraction * step.move)
        gain = trial.value - point.value
        # The usual case: every step gained about what a bowl promises, and led to another bowl.
        if everywhere(following.definite & (following.decrement < 0.1 * step.decrement) & (gain > -self.least)):
            self.point, self.units, self.step, self.refused, self.stretch = trial, units, following, False, 1.0
            return

        noise = 1e3 * self.least + 1e-13 * abs(point.value)
        fell = (gain < -noise) & (following.decrement > -gain) & (self.refused | (self.radius < 1))
        if follow_ridges and anywhere(fell):
            self._correct(trial, units, following, np.flatnonzero(fell))
            gain = trial.value - point.value
        # Near the top the gain is lost in rounding, and the decrement is the better judge.
        closer = following.definite & (following.decrement < 0.9 * step.decrement) & (step.decrement < noise)
        is_real_gain = (gain > 1e-4 * fraction**2 * step.decrement) & (step.decrement > 1e-2 * self.least)
        better = (is_real_gain | (closer & (gain > -noise))) & trial.is_finite()
        length = fraction * step.size
        self.radius = np.where(better, np.minimum(np.maximum(self.radius, 2 * length), 32), length / 4)
        # Far down an exponential wall, each Newton step gains only a factor of e, so steps are lengthened.
        on_wall = (step.decrement > np.maximum(1e13 * self.least, -0.3 * point.value)) & (gain > 0.58 * step.decrement)
        self.stretch = np.where(better & on_wall, 2 * self.stretch, 1.0)
        is_slight = better & (step.decrement < 1e8 * self.least) & (length > 0.005)
        self.creeping = np.where(better & (step.size < 0.005), 0, self.creeping + is_slight)
        self.refused = ~better
        self.point, self.step = trial.where(better, point), following.where(better, step)
        self.units = units if isinstance(units, float) else np.where(better, units, self.units)


def _is_outpaced(batch: _Batch, ended: Climbs, margin: float) -> Array:
    value, groups, tops = ended.point.value, ended.problems, ended.outcome == MAXIMUM
    best = np.full(groups.max() + 1, -np.inf)
    np.maximum.at(best, groups[tops], value[tops])
    # Once several starts agree on the best top, a climb that is still far below gets no credit for its prospects.
    agreeing = np.bincount(groups[tops & (value > best[groups] - 1e-2)], minlength=len(best))
    prospects = np.where(agreeing[batch.problems] >= 2, 0, 3 * batch.step.decrement)
    return np.asarray(batch.point.value + prospects + margin < best[batch.problems])


def climb(
    objective: Objective,
    theta: Array,
    problems: Array,
    *,
    watcher: Watcher | None = None,
    radius: Real = 2.0,
    tolerance: float = 1e-6,
    most_steps: int = 200,
    outpaced_by: float = np.inf,
    follow_ridges: bool = True,
) -> Climbs:
    """Climb from each column of `theta`. `radius` limits the first step, and `tolerance` the last, both in units.

    A climb is dropped once another for the same problem has a top that is `outpaced_by` above its prospects.
    """
    count = len(problems)
    if not len(theta):
        point = objective(theta, problems)
        return Climbs(point, problems, np.where(point.is_finite(), MAXIMUM, IMPOSSIBLE), np.zeros(count, int), theta)
    batch = _Batch(objective, theta, problems, radius, tolerance)
    ended, index = None, np.arange(count)
    for iteration in range(most_steps + 1):
        check_time()
        converged = batch.converged()
        if ended is None and everywhere(converged) and (iteration or everywhere(batch.point.is_finite())):
            return Climbs(
                _polished(batch.point, batch.step), problems, converged * MAXIMUM, index * 0 + iteration, theta
            )
        is_routine = (
            batch.refused is False
            and iteration < most_steps
            and everywhere(converged | (batch.step.decrement >= batch.least))
        )
        if (
            is_routine
            and not watcher
            and not anywhere(converged)
            and (iteration or everywhere(batch.point.is_finite()))
        ):
            batch.advance(follow_ridges)
            continue
        outcome = converged * MAXIMUM
        if not is_routine:
            outcome = np.where(converged, MAXIMUM, batch.outcome(iteration == most_steps, theta[:, index]))
        if not iteration:
            outcome[~batch.point.is_finite()] = IMPOSSIBLE
        elif watcher:
            outcome = np.where(outcome, outcome, watcher(batch.point, batch.step, batch.problems))
        if ended and iteration > 4 and outpaced_by < np.inf:
            outcome[(outcome == CLIMBING) & _is_outpaced(batch, ended, outpaced_by)] = DEGENERATE
        if done := np.count_nonzero(outcome):
            ended = ended or Climbs(Point.level(theta), problems, np.zeros(count, int), np.zeros(count, int), theta)
            over = np.flatnonzero(outcome)
            last = _polished(
                batch.point.take(over), batch.step.take(over), converged[over] & (outcome[over] == MAXIMUM)
            )
            ended.point.table[:, index[over]] = last.table
            ended.outcome[index[over]], ended.iterations[index[over]] = outcome[over], iteration
            if done == len(index):
                break
            batch.keep(going := np.flatnonzero(outcome == CLIMBING))
            index = index[going]
        batch.advance(follow_ridges)
    assert ended is not None
    return ended
