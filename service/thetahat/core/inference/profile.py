"""Profile likelihood for any target, with the same solver as the fit.

Maximising l(theta) - STIFFNESS (u(theta) - aim)^2 / 2, where u measures the target, lands exactly on the profile
curve: at u, a little short of `aim`, and with the curve's slope known from the shortfall. So no target has to be
solved for a parameter, and an outer Newton iteration on `aim` finds where the curve has dropped far enough.
"""

from dataclasses import dataclass

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.inference.targets import Target
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.likelihood.point import Point
from thetahat.core.solver.edges import watcher
from thetahat.core.solver.newton import DEGENERATE, IMPOSSIBLE, RAN_OFF, Climbs, climb

_STIFFNESS = 100.0
_MOST_ROUNDS = 40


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

    def __post_init__(self) -> None:
        self.aim = np.zeros(len(self.which))
        self._open: tuple[Array | None, Array, list[tuple[Target, slice]]] = None, self.groups, []

    def _split(self, problems: Array) -> tuple[Array, list[tuple[Target, slice]]]:
        if self._open[0] is not problems:
            bounds = np.searchsorted(self.which[problems], np.arange(len(self.targets) + 1)).tolist()
            parts = [
                (target, slice(a, b)) for target, a, b in zip(self.targets, bounds, bounds[1:], strict=False) if b > a
            ]
            self._open = problems, self.groups[problems], parts
        return self._open[1:]

    def position(self, theta: Array, problems: Array) -> Array:
        groups, parts = self._split(problems)
        working = np.empty(len(problems))
        for target, part in parts:
            working[part] = target.evaluate(self.likelihood, theta[:, part], groups[part], order=0)[1]
        return np.asarray(np.arcsinh((working - self.centre[problems]) / self.reach[problems]))

    def __call__(self, theta: Array, problems: Array) -> Point:
        groups, parts = self._split(problems)
        point, own = self.likelihood(theta, groups), Point.level(theta)
        for target, part in parts:
            _, own.value[part], own.gradient[:, part], own.hessian[:, :, part] = target.evaluate(
                self.likelihood, theta[:, part], groups[part], order=2
            )
        reach = self.reach[problems]
        u = np.arcsinh((own.value - self.centre[problems]) / reach)
        shortfall, rate = self.aim[problems] - u, 1 / (reach * np.cosh(u))
        slope = own.gradient * rate
        outer = slope * slope[:, None]
        point.value -= _STIFFNESS / 2 * shortfall * shortfall
        point.gradient += _STIFFNESS * shortfall * slope
        # Far from the aim, the curvature of u would only mislead.
        near = np.where(abs(shortfall) < 0.25, shortfall, 0)
        point.hessian += _STIFFNESS * (near * (own.hessian * rate - np.tanh(u) * outer) - outer)
        return point

    def units(self, point: Point, problems: Array) -> Real:
        return self.likelihood.units(point, self._split(problems)[0])

    def weight(self, problems: Array) -> Real:
        # Three digits fewer than a fit needs, which ends a climb along a plateau sooner.
        return 1e3 * self.likelihood.weight(self._split(problems)[0])

    def follow(self, theta: Array, problems: Array) -> tuple[Climbs, Array, Array, Array]:
        """Climb to the curve near each aim. Gives the climbs, and there: u, the log-likelihood, and its fall per unit of u."""
        watch = watcher(self.likelihood, [])
        climbs = climb(
            self,
            theta,
            problems,
            watcher=watch and (lambda point, step, open_ones: watch(point, step, self.groups[open_ones])),
            tolerance=3e-4,
        )
        u = self.position(climbs.point.theta, problems)
        shortfall = self.aim[problems] - u
        return climbs, u, climbs.point.value + _STIFFNESS / 2 * shortfall**2, _STIFFNESS * shortfall

    def ends(self, start: Array, top: Array, root: Array, *, restart: bool) -> Array:
        """The working values at which the log-likelihood is root^2 / 2 below `top`; infinite where it never is.

        With `restart`, each climb begins at `start` again: from deep in a limit there is no slope to come back by.
        """
        count = len(self.which)
        self.aim = np.arcsinh(root) + root * np.hypot(1, root) / _STIFFNESS
        inside, outside, end = np.full(count, -np.inf), np.full(count, np.inf), np.full(count, np.inf)
        theta, problems = start.copy(), np.arange(count)
        for _ in range(_MOST_ROUNDS):
            climbs, u, height, fall = self.follow(theta[:, problems], problems)
            aim, wanted, drop = self.aim[problems], root[problems], top[problems] - height
            reached = np.sqrt(2 * np.maximum(drop, 0))
            is_sound, is_short = climbs.outcome <= RAN_OFF, reached < wanted
            guess = u + (wanted - reached) * reached / fall
            inside[problems[is_short]], outside[problems[~is_short]] = aim[is_short], aim[~is_short]
            low, high = inside[problems], outside[problems]

            found = is_sound & (abs(wanted - reached) < 3e-4) & (abs(guess - u) < 1e-2)
            far = (u > 18) | ((abs(self.reach[problems]) * np.sinh(u) > 600) & self._is_log_like()[problems])
            is_level = (u > 4) & (drop + 30 * abs(fall) < wanted**2 / 2)
            at_wall = is_short & (aim - u > 3) & (high == np.inf)
            is_open = is_short & (far | is_level | (at_wall & (climbs.outcome == DEGENERATE))) | (
                climbs.outcome == IMPOSSIBLE
            )
            end[problems] = np.where(
                found, guess, np.where(is_open, np.inf, np.where(is_short & ~at_wall, end[problems], u))
            )
            if not restart:
                useful = is_sound & (reached < 1.5 * wanted)
                theta[:, problems[useful]] = climbs.point.theta[:, useful]

            newton = np.clip(guess + wanted * fall / reached / _STIFFNESS, aim - 2, aim + 2)
            middle = np.where(
                high == np.inf, aim + 1.5, np.where(low == -np.inf, aim - np.maximum(0.5, aim - u), (low + high) / 2)
            )
            self.aim[problems] = np.where(
                is_sound & (fall > 0) & (reached > 0) & (newton > low) & (newton < high), newton, middle
            )
            problems = problems[~(found | is_open | at_wall | (high - low < np.where(is_sound, 1e-6, 1e-2)))]
            if not len(problems):
                break
        return np.asarray(self.centre + self.reach * np.sinh(end))

    def _is_log_like(self) -> Array:
        return np.array([not target.domain.is_real_line for target in self.targets])[self.which]
