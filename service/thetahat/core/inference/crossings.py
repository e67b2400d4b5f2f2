"""Where a profile likelihood has fallen far enough: the ends of an interval.

Newton's method on the conditions for an end finds nearly all of them in a few passes over the data. The rest are
bracketed by climbs. Both have a fixed allowance of steps, and an end that is not pinned down within it errs outwards.
"""

import numpy as np

from thetahat.core.arrays import Array, anywhere, everywhere, vecdot
from thetahat.core.budget import check_time
from thetahat.core.inference.profile import STIFFNESS, Profiles
from thetahat.core.likelihood.point import Point
from thetahat.core.solver.newton import DEGENERATE, IMPOSSIBLE, RAN_OFF
from thetahat.core.solver.steps import solve_definite

_MOST_PASSES, _MOST_RETREATS, _LONGEST_STEP = 24, 4, 2.0
_MOST_ROUNDS, _STEPS_PER_ROUND, _MOST_STEPS = 24, 25, 200


def crossings(profiles: Profiles, start: Array, top: Array, root: Array, *, restart: bool) -> Array:
    """The working values at which the log-likelihood is root^2 / 2 below `top`; infinite where it never is.

    With `restart`, each climb begins at `start` again: from deep in a limit there is no slope to come back by.
    """
    root = np.maximum(root, 1e-3)
    # Between its kinks a likelihood is straight, which tells Newton's method nothing.
    ends = np.full(len(top), np.nan) if profiles.likelihood.kinked else _by_newton(profiles, start, top - root**2 / 2)
    if len(left := np.flatnonzero(np.isnan(ends))):
        ends[left] = _by_bracketing(profiles, left, start, top, root, restart)[left]
    return profiles.working(ends)


def _is_endless(profiles: Profiles, problems: Array, u: Array, spare: Array, fall: Array) -> Array:
    """Whether a profile that is `spare` above the line at u has levelled out, or has left the range of a double."""
    if not anywhere(u > 4):
        return np.zeros(len(u), dtype=bool)
    is_log_like = np.array([not target.domain.is_real_line for target in profiles.targets])[profiles.which[problems]]
    is_far = (u > 18) | (is_log_like & (abs(profiles.reach[problems]) * np.sinh(u) > 600))
    return np.asarray((spare > 0) & (is_far | ((u > 4) & (30 * abs(fall) < spare))))


class _Ridge:
    """The quadratic model of the profile curve near each point, for a Lagrange multiplier of `fall`."""

    def __init__(self, point: Point, u: Point, fall: Array) -> None:
        # The stiffness leaves the solution as it is, and lets one test show that the curve is a ridge and no valley.
        matrix = STIFFNESS * u.gradient * u.gradient[:, None] - point.hessian - fall * u.hessian
        solved, self.is_ridge = solve_definite(matrix, np.stack([point.gradient, u.gradient], axis=1))
        uphill, onward = solved[:, 0], solved[:, 1]
        softness = vecdot(u.gradient, onward, axis=0)
        self.fall = -vecdot(u.gradient, uphill, axis=0) / softness
        self.across, self.along = uphill + self.fall * onward, onward / softness
        """The move up to the curve at the same u, and the move along it for each unit of u."""
        self.gain = vecdot(point.gradient, self.across, axis=0) / 2
        self.bend = 1 / softness - STIFFNESS + self.fall * np.tanh(u.value)
        """The slope of `fall` in u."""
        self._straight_bend = -vecdot(self.along, vecdot(point.hessian, self.along[:, None], axis=0), axis=0)

    def move(self, spare: Array, units: Array) -> Array:
        """Towards where the curve is `spare` lower."""
        slope = self.fall + np.sqrt(np.maximum(self.fall**2 + 2 * self._straight_bend * spare, 0))
        room = _LONGEST_STEP / abs(self.along / units).max(axis=0)
        length = np.minimum(np.maximum(2 * spare / np.maximum(slope, 1e-300), -room), room)
        return np.asarray(
            self.across / np.maximum(abs(self.across / units).max(axis=0) / _LONGEST_STEP, 1) + length * self.along
        )


def _by_newton(profiles: Profiles, start: Array, line: Array) -> Array:
    """The u at which l is on the `line` and is greatest for that u, as in Venzon and Moolgavkar's method; or NaN."""
    count = len(line)
    ends, problems, retreats = np.full(count, np.nan), np.arange(count), np.zeros(count, dtype=int)
    base, move, along, lowest = start, np.zeros_like(start), None, line
    for _ in range(_MOST_PASSES):
        check_time()
        point, u = profiles.surfaces(base + move, problems)
        if along is None:
            ridge, lowest = _Ridge(point, u, np.zeros(count)), 3 * line - 2 * point.value - 2
            along = ridge.along
        else:
            ridge = _Ridge(point, u, -vecdot(point.gradient, along, axis=0) / vecdot(u.gradient, along, axis=0))
        spare, following = point.value + ridge.gain - line, ridge.along
        is_sound = ridge.is_ridge & (point.value > lowest) & (ridge.gain < 4)
        shift = spare / ridge.fall
        found = is_sound & (ridge.gain < 5e-6 * ridge.fall) & (abs(shift) < 2e-3) & (abs(spare) < 1e-2)
        if anywhere(found):
            ends[problems[found]] = (u.value + shift - ridge.bend * shift**2 / (2 * ridge.fall))[found]
            if everywhere(found):
                break
        is_open = is_sound & (ridge.gain < 0.1) & _is_endless(profiles, problems, u.value, spare, ridge.fall)
        ends[problems[is_open]] = np.inf

        onward = ridge.move(spare, profiles.units(point, problems))
        if everywhere(is_sound):
            base, move, along = point.theta, onward, following
        else:
            retreats += np.where(is_sound, 0, np.where(move.any(axis=0), 1, _MOST_RETREATS + 1))
            base, along = np.where(is_sound, point.theta, base), np.where(is_sound, following, along)
            move = np.where(is_sound, onward, 0.4 * move)
        if anywhere(over := found | is_open | (retreats > _MOST_RETREATS)):
            if not len(going := np.flatnonzero(~over)):
                break
            problems, line, lowest, retreats = problems[going], line[going], lowest[going], retreats[going]
            base, move, along = base[:, going], move[:, going], along[:, going]
    return ends


def _by_bracketing(profiles: Profiles, problems: Array, start: Array, top: Array, root: Array, restart: bool) -> Array:
    """The same u, by a safeguarded search for the aim whose climb ends on the line."""
    count = len(top)
    profiles.aim = np.arcsinh(root) + root * np.hypot(1, root) / STIFFNESS
    inside, outside, ends = np.full(count, -np.inf), np.full(count, np.inf), np.full(count, np.inf)
    last_aim, last_reached = np.full((2, count), np.nan)
    theta, resumed, steps = start.copy(), start.copy(), np.zeros(count, dtype=int)
    farthest, is_resumed = np.zeros(count), np.zeros(count, dtype=bool)
    for _ in range(_MOST_ROUNDS):
        begin = np.where(is_resumed, resumed, theta)[:, problems]
        climbs, u, height, fall = profiles.follow(begin, problems, _STEPS_PER_ROUND)
        aim, wanted, drop = profiles.aim[problems], root[problems], top[problems] - height
        reached, steps[problems] = np.sqrt(2 * np.maximum(drop, 0)), steps[problems] + climbs.iterations
        is_cut = climbs.iterations == _STEPS_PER_ROUND
        is_sound, is_short = (climbs.outcome <= RAN_OFF) & ~is_cut, reached < wanted
        # Any point above the line is inside. One below it proves nothing until its climb is over.
        again = is_cut & ~is_short & ~is_resumed[problems]
        is_long = ~is_short & ~again
        is_resumed[problems], resumed[:, problems] = again, climbs.point.theta
        inside[problems[is_short]], outside[problems[is_long]] = aim[is_short], aim[is_long]
        farthest[problems] = np.fmax(farthest[problems], np.where(is_short, u, 0))
        low, high = inside[problems], outside[problems]

        guess = u + (wanted - reached) * reached / fall
        found = is_sound & (abs(wanted - reached) < 1e-3) & (abs(guess - u) < 1e-2)
        at_wall = is_short & ~is_cut & (aim - u > 3) & (high == np.inf)
        is_open = _is_endless(profiles, problems, u, wanted**2 / 2 - drop, fall) | (climbs.outcome == IMPOSSIBLE)
        is_open |= at_wall & (climbs.outcome == DEGENERATE)
        ends[problems] = np.select([found, is_open, is_long | at_wall], [guess, np.inf, u], ends[problems])
        if not restart:
            useful = (is_sound & (reached < 1.5 * wanted)) | (is_cut & is_short)
            theta[:, problems[useful]] = climbs.point.theta[:, useful]

        # Where the curve is steep, u hardly follows the aim, and only the secant shows how far the aim must go.
        newton = guess + wanted * fall / reached / STIFFNESS
        secant = aim + (wanted - reached) * (aim - last_aim[problems]) / (reached - last_reached[problems])
        better = np.clip(np.where((fall > 10) & (secant > low) & (secant < high), secant, newton), aim - 2, aim + 2)
        last_aim[problems], last_reached[problems] = aim, np.where(is_sound, reached, np.nan)
        middle = np.where(low == -np.inf, aim - np.maximum(0.5, aim - u), (low + high) / 2)
        middle = np.where(again, aim, np.where(high == np.inf, aim + 1.5, middle))
        profiles.aim[problems] = np.where(is_sound & (fall > 0) & (better > low) & (better < high), better, middle)
        is_narrow = high - low < np.where(is_sound, 1e-4, 3e-2)
        problems = problems[~(found | is_open | at_wall | is_narrow | (steps[problems] > _MOST_STEPS))]
        if not len(problems):
            break
    return np.maximum(ends, farthest)
