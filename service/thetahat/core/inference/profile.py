"""Profile likelihood for any target, with the same solver as the fit.

Maximising l(theta) - STIFFNESS (u(theta) - aim)^2 / 2, where u measures the target, lands exactly on the profile
curve: at u, a little short of `aim`, and with the curve's slope known from the shortfall. So no target has to be
solved for a parameter.
"""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from thetahat.core.arrays import Array, Real, anywhere, vecdot
from thetahat.core.inference.targets import Target, alike, evaluated
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.likelihood.point import Point
from thetahat.core.solver.edges import watcher
from thetahat.core.solver.kinks import smoothing_width
from thetahat.core.solver.newton import CLIMBING, DEGENERATE, MAXIMUM, NEAR_EDGE, RAN_OFF, Climbs, climb
from thetahat.core.solver.steps import Step, newton_step

STIFFNESS = 100.0
_STEPS_PAST_KINKS = 6
_SETTLED = 1e-6
"""A gain in the log-likelihood that no end of an interval would show."""
_LEVELLED = 1e-3

_Part = tuple[Target, slice, Real]
"""Problems whose targets share a formula, and the argument of each."""


def origins(
    likelihood: Likelihood, targets: list[Target], inside: Array, groups: Array, least: Array, spread: Array
) -> tuple[Array, Array, Array]:
    """The coordinates at which profiles start, and tables of their centres and reaches.

    They must start inside their intervals, at a log-likelihood of `least` or more. With many rows, a point that is
    just `inside` an edge can be far below that. `spread` is the reach, where it is not NaN.
    """
    point = likelihood(inside, groups)
    if len(low := np.flatnonzero(point.value < least)):
        needed = np.full(likelihood.observed.groups, np.inf)
        needed[groups] = least
        climbs = climb(
            likelihood,
            inside[:, low],
            groups[low],
            watcher=lambda point, _, open_ones: np.where(point.value < needed[open_ones], CLIMBING, NEAR_EDGE),
            most_steps=40,
        )
        point.table[:, low] = climbs.point.table
    start, units = point.theta, likelihood.units(point, groups)
    _, centre, gradient = evaluated(targets, likelihood, start, groups)
    is_formula = np.array([target.section == "derived" for target in targets])
    if anywhere(is_level := (gradient[is_formula] == 0).all(axis=1).any(axis=0)):
        # A formula at its own extreme, such as p (1 - p) at p = 1 / 2, shows no way to go until it is nudged.
        uneven = np.linspace(0.05, 0.02, len(start))[:, None]
        start = start + is_level * uneven * units / np.sqrt(likelihood.weight(groups))
        _, centre, gradient = evaluated(targets, likelihood, start, groups)
    far = np.linalg.norm(gradient * units, axis=1)
    # Where two tops are about to merge, the curvature vanishes and the standard error overshoots the ends.
    spread = np.minimum(spread, far) if likelihood.model.family.multimodal else spread
    return start, centre, np.where(spread > 0, spread, far)


@dataclass
class Profiles:
    """A batch of profiles. Problem i follows `targets[which[i]]` in `groups[i]`; `which` is in ascending order.

    u is arcsinh((working value - `centre`) / `reach`), so that far ends take few steps. A negative reach looks down.
    """

    likelihood: Likelihood
    targets: list[Target]
    which: Array
    groups: Array
    centre: Array
    reach: Array
    or_beyond: bool = False
    """Whether a point past its aim goes unpunished, so that a climb finds the highest there or further out."""

    def __post_init__(self) -> None:
        self.aim = np.zeros(len(self.which))
        self.is_log_like = np.array([not target.domain.is_real_line for target in self.targets])[self.which]
        # A standard error of many powers of e says nothing of where the ends are.
        self.reach = np.where(self.is_log_like, np.clip(self.reach, -1, 1), self.reach)
        self._runs = alike(self.targets)
        self._arguments = np.array([target.argument for target in self.targets])
        self._open: tuple[Array | None, Array, list[_Part]] = None, self.groups, []

    def take(self, index: Array) -> "Profiles":
        parts = {name: getattr(self, name)[index] for name in ("which", "groups", "centre", "reach")}
        return replace(self, **parts)

    def shortfall(self, u: Array, problems: Array) -> Array:
        return np.asarray(np.maximum(self.aim[problems] - u, 0 if self.or_beyond else -np.inf))

    def _split(self, problems: Array) -> tuple[Array, list[_Part]]:
        if self._open[0] is not problems:
            which, parts = self.which[problems], []
            bounds = np.searchsorted(which, [run.stop for run in self._runs]).tolist()
            for run, first, stop in zip(self._runs, [0, *bounds], bounds, strict=False):
                if stop > first:
                    own = which[first] if which[first] == which[stop - 1] else which[first:stop]
                    parts.append((self.targets[run.start], slice(first, stop), self._arguments[own]))
            self._open = problems, self.groups[problems], parts
        return self._open[1:]

    def working(self, u: Array) -> Array:
        return np.asarray(self.centre + self.reach * np.sinh(u))

    def position(self, theta: Array, problems: Array) -> Array:
        groups, parts = self._split(problems)
        working = np.empty(len(problems))
        for target, part, argument in parts:
            working[part] = target.evaluate(self.likelihood, theta[:, part], groups[part], 0, argument)[1]
        return np.asarray(np.arcsinh((working - self.centre[problems]) / self.reach[problems]))

    def surfaces(self, theta: Array, problems: Array) -> tuple[Point, Point]:
        """The log-likelihood and u. The Hessian of u lacks its term along the gradient, -tanh(u) grad grad'."""
        groups, parts = self._split(problems)
        own, reach = Point.level(theta), self.reach[problems]
        for target, part, argument in parts:
            _, own.value[part], own.gradient[:, part], own.hessian[:, :, part] = target.evaluate(
                self.likelihood, theta[:, part], groups[part], 2, argument
            )
        own.value[:] = np.arcsinh((own.value - self.centre[problems]) / reach)
        own.table[len(theta) + 1 :] /= reach * np.cosh(own.value)
        return self.likelihood(theta, groups), own

    def __call__(self, theta: Array, problems: Array) -> Point:
        point, u = self.surfaces(theta, problems)
        shortfall, outer = self.shortfall(u.value, problems), u.gradient * u.gradient[:, None]
        pull = STIFFNESS * shortfall
        # Far from the aim, the pull would overstate the curvature of u. On the curve it equals the likelihood's slope.
        metric = 1 / (abs(point.hessian.diagonal().T) + 1e-300)
        slope = np.sqrt(vecdot(point.gradient**2, metric, axis=0) / vecdot(u.gradient**2, metric, axis=0))
        bending = np.copysign(np.fmin(abs(pull), 1.5 * slope), pull)
        point.value -= pull * shortfall / 2
        point.gradient += pull * u.gradient
        stiffness = STIFFNESS * (shortfall > 0) if self.or_beyond else STIFFNESS
        point.hessian += bending * (u.hessian - np.tanh(u.value) * outer) - stiffness * outer
        return point

    def units(self, point: Point, problems: Array) -> Real:
        return self.likelihood.units(point, self._split(problems)[0])

    def weight(self, problems: Array) -> Real:
        # Three digits fewer than a fit needs, which ends a climb along a plateau sooner.
        return 1e3 * self.likelihood.weight(self._split(problems)[0])

    def _climb(self, theta: Array, problems: Array, most_steps: int, radius: float = 2.0) -> Climbs:
        for_dead_ends = watcher(self.likelihood, [])

        def watch(point: Point, step: Step, open_ones: Array) -> Array:
            # Other parameters may run off to an edge for ever. Only the height matters here.
            outcome = np.where(step.definite & (step.decrement < _SETTLED), MAXIMUM, CLIMBING)
            if for_dead_ends:
                return np.maximum(outcome, for_dead_ends(point, step, self.groups[open_ones]))
            return outcome

        climbs = climb(self, theta, problems, watcher=watch, radius=radius, tolerance=3e-4, most_steps=most_steps)
        # So a climb that was stopped far along the way to a limit is as good as a top, if it had little left to gain.
        is_at_limit = (climbs.outcome == DEGENERATE) & (not self.likelihood.model.family.unbounded)
        if anywhere(is_at_limit := is_at_limit | (climbs.outcome == RAN_OFF)):
            left = newton_step(climbs.point, self.units(climbs.point, problems), _SETTLED).decrement
            climbs.outcome[is_at_limit & (left < _LEVELLED)] = MAXIMUM
        return climbs

    def _climb_over_kinks(self, theta: Array, problems: Array, most_steps: int) -> Climbs:
        """A climb that does not end at once zigzags between kinks. Those are rounded off, and sharpened by steps."""
        climbs = self._climb(theta, problems, _STEPS_PAST_KINKS)
        if not len(slow := np.flatnonzero(climbs.iterations == _STEPS_PAST_KINKS)):
            return climbs
        theta, radius, rounded = climbs.point.theta[:, slow], 2.0, copy(self)
        for share in (1e-1, 1e-2, 1e-3):
            rounded.likelihood = self.likelihood.smoothed(smoothing_width(self.likelihood, share))
            theta, radius = rounded._climb(theta, problems[slow], most_steps, radius).point.theta, share
        again = self._climb(theta, problems[slow], most_steps, radius)
        climbs.point.table[:, slow] = again.point.table
        climbs.outcome[slow], climbs.iterations[slow] = again.outcome, again.iterations
        return climbs

    def follow(self, theta: Array, problems: Array, most_steps: int) -> tuple[Climbs, Array, Array, Array]:
        """Climb to the curve near each aim. Gives the climbs, and there: u, l, and the fall of l per unit of u."""
        climbs = (self._climb_over_kinks if self.likelihood.kinked else self._climb)(theta, problems, most_steps)
        u = self.position(climbs.point.theta, problems)
        shortfall = self.shortfall(u, problems)
        return climbs, u, climbs.point.value + STIFFNESS / 2 * shortfall**2, STIFFNESS * shortfall
