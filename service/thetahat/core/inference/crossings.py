"""Where a profile likelihood has fallen far enough: the ends of an interval.

Newton's method on the conditions for an end finds nearly all of them in a few passes over the data. The rest are
bracketed by climbs. Both have a fixed allowance of steps, and an end that is not pinned down within it errs outwards.
"""

import numpy as np

from thetahat.core.arrays import Array, anywhere, everywhere, vecdot
from thetahat.core.budget import check_time
from thetahat.core.inference.profile import STIFFNESS, Profiles
from thetahat.core.inference.rivals import Rivals
from thetahat.core.likelihood.point import Point
from thetahat.core.solver.newton import DEGENERATE, MAXIMUM, RAN_OFF, Climbs
from thetahat.core.solver.steps import solve_definite

_MOST_PASSES, _MOST_RETREATS, _LONGEST_STEP = 24, 4, 2.0
_MOST_ROUNDS, _STEPS_PER_ROUND, _MOST_STEPS = 24, 25, 150
_MOST_RIVALS = 2


def crossings(profiles: Profiles, start: Array, top: Array, root: Array) -> Array:
    """The furthest working values at which the log-likelihood is root^2 / 2 below `top`; infinite where it never is."""
    root = np.maximum(root, 1e-3)
    ends = _along_ridge(profiles, start, top, root, np.zeros(len(top)))
    if profiles.likelihood.model.family.multimodal:
        rivals, problems = Rivals(profiles.likelihood, profiles.groups), np.arange(len(top))
        for _ in range(_MOST_RIVALS):
            if not len(problems := problems[np.isfinite(ends[problems])]):
                break
            found, start, u = rivals.beyond(profiles.take(problems), ends[problems], (top - root**2 / 2)[problems])
            if not len(problems := problems[found]):
                break
            further = _along_ridge(profiles.take(problems), start, top[problems], root[problems], u)
            ends[problems] = np.fmax(ends[problems], np.fmax(further, u))
    return profiles.working(ends)


def _along_ridge(profiles: Profiles, start: Array, top: Array, root: Array, u: Array) -> Array:
    """The u at which the ridge through each `start`, which is at `u`, falls to the line."""
    # Between its kinks a likelihood is straight, which tells Newton's method nothing.
    ends = np.full(len(top), np.nan) if profiles.likelihood.kinked else _by_newton(profiles, start, top, root)
    if len(left := np.flatnonzero(np.isnan(ends))):
        _by_bracketing(profiles, _Brackets(left, start, top, root, u), ends)
    return ends


def _is_endless(profiles: Profiles, problems: Array, u: Array, spare: Array, fall: Array, easing: Array) -> Array:
    """Whether a profile that is `spare` above the line at u has levelled out, or has left the range of a double.

    `easing` says that its fall is not growing, as it would on the way out of a limit.
    """
    logs = np.where(profiles.is_log_like[problems], abs(profiles.reach[problems]) * np.sinh(u), 0)
    is_level = (easing | (fall < 0)) & ((u > 4) | (logs > 6)) & (30 * abs(fall) < spare)
    return np.asarray((spare > 0) & (is_level | (u > 18) | (logs > 600)))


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


def _by_newton(profiles: Profiles, start: Array, top: Array, root: Array) -> Array:
    """The u at which l is on the line and is greatest for that u, as in Venzon and Moolgavkar's method; or NaN."""
    count, line = len(top), top - root**2 / 2
    ends, problems, retreats = np.full(count, np.nan), np.arange(count), np.zeros(count, dtype=int)
    base, move, along, lowest = start, np.zeros_like(start), None, line
    for _ in range(_MOST_PASSES):
        check_time()
        point, u = profiles.surfaces(base + move, problems)
        if along is None:
            ridge, lowest = _Ridge(point, u, np.zeros(count)), np.minimum(line, point.value) - root**2 - 2
            along = ridge.along
        else:
            ridge = _Ridge(point, u, -vecdot(point.gradient, along, axis=0) / vecdot(u.gradient, along, axis=0))
        spare, following = point.value + ridge.gain - line, ridge.along
        # A step that lands behind the centre has jumped a pole of the target.
        is_sound = ridge.is_ridge & (point.value > lowest) & (ridge.gain < line - lowest) & (u.value > -1e-3)
        shift = spare / ridge.fall
        found = is_sound & (ridge.gain < 5e-6 * ridge.fall) & (abs(shift) < 2e-3) & (abs(spare) < 1e-2)
        if anywhere(found):
            ends[problems[found]] = (u.value + shift - ridge.bend * shift**2 / (2 * ridge.fall))[found]
            if everywhere(found):
                break
        if anywhere(is_open := is_sound & (u.value > 2) & (ridge.gain < 0.1)):
            is_open &= _is_endless(profiles, problems, u.value, spare, ridge.fall, ridge.bend < 1e-4)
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


class _Brackets:
    """For each open problem, the aims whose climbs have ended above the line and below it.

    Any point above the line is inside. One below it proves nothing unless its climb ran to the end.
    """

    def __init__(self, problems: Array, start: Array, top: Array, root: Array, u: Array) -> None:
        count = len(problems)
        self.problems, self.top, self.root = problems, top[problems], root[problems]
        self.aim = np.arcsinh(self.root) + self.root * np.hypot(1, self.root) / STIFFNESS
        self.aim = np.where(u[problems] > 0, np.maximum(self.aim, u[problems] + 0.3), self.aim)
        self.low, self.high = np.full(count, -np.inf), np.full(count, np.inf)
        self.end, self.farthest = np.full(count, np.inf), np.zeros(count)
        """The best u for the end so far, and the greatest that is known to be inside."""
        self.starts = np.stack([start[:, problems]] * 2, axis=1)
        """One climb begins afresh, as from deep in a limit there is no slope to come back by. The other goes on."""
        self.last_aim, self.last_reached, self.last_fall = np.full((3, count), np.nan)
        self.steps = np.zeros(count, dtype=int)
        self.is_resumed, self.was_doubted = np.zeros((2, count), dtype=bool)

    def keep(self, index: Array) -> None:
        for name, values in vars(self).items():
            setattr(self, name, values[..., index])

    def _climb(self, profiles: Profiles) -> tuple[Climbs, Array, Array, Array]:
        """`Profiles.follow` from both starts, keeping the better of each pair."""
        profiles.aim[self.problems] = self.aim
        theta = self.starts.swapaxes(1, 2).reshape(len(self.starts), -1)
        climbs, u, height, fall = profiles.follow(theta, self.problems.repeat(2), _STEPS_PER_ROUND)
        # A climb that is over wins a tie, and one into a spike loses to any other.
        is_spike = (climbs.outcome == DEGENERATE) | (height > self.top.repeat(2) + 1)
        merit = climbs.point.value - np.where(is_spike, 1e6, 1e-4 * (climbs.iterations == _STEPS_PER_ROUND))
        best = 2 * np.arange(len(self.aim)) + np.nan_to_num(merit, nan=-np.inf).reshape(-1, 2).argmax(axis=1)
        return climbs.take(best), u[best], height[best], fall[best]

    def advance(self, profiles: Profiles) -> Array:
        """Climb, tighten the brackets and aim again. Says which problems are over."""
        climbs, u, height, fall = self._climb(profiles)
        aim, root, drop = self.aim, self.root, self.top - height
        reached = np.sqrt(2 * np.maximum(drop, 0))
        is_cut = (climbs.iterations == _STEPS_PER_ROUND) & (climbs.outcome != MAXIMUM)
        is_sound, is_short = (climbs.outcome <= RAN_OFF) & ~is_cut, reached < root
        self.is_resumed = is_cut & ~is_short & ~self.is_resumed
        is_long, is_unbracketed = ~is_short & ~self.is_resumed, self.high == np.inf
        # A climb that got stuck on the way says nothing about its aim.
        self.low = np.where(is_short & (is_sound | (aim - u < 0.5) | ~is_unbracketed), aim, self.low)
        self.high = np.where(is_long, aim, self.high)
        self.farthest = np.fmax(self.farthest, np.where(is_short, u, 0))
        self.steps += climbs.iterations
        useful = self.is_resumed | (is_short & is_cut) | (is_sound & (reached < 1.5 * root))
        self.starts[:, 1] = np.where(useful, climbs.point.theta, self.starts[:, 1])

        guess = u + (root - reached) * reached / fall
        found = is_sound & (abs(root - reached) < 1e-3) & (abs(guess - u) < 1e-2)
        at_wall = is_short & is_unbracketed & (aim - u > 3)
        is_open = _is_endless(profiles, self.problems, u, root**2 / 2 - drop, fall, fall < self.last_fall + 1e-4)
        is_open |= is_unbracketed & (drop < -1)
        is_outside = (is_long & (is_sound | (climbs.outcome == DEGENERATE))) | (at_wall & is_sound)
        self.end = np.select([found, is_open, is_outside], [guess, np.inf, u], self.end)
        is_over = found | is_open | at_wall | (self.steps > _MOST_STEPS)
        self._aim_again(u, np.where(is_sound, reached, np.nan), fall, is_short & ~is_over)
        return np.asarray(is_over | (self.high - self.low < np.where(is_sound, 1e-4, 3e-2)))

    def _aim_again(self, u: Array, reached: Array, fall: Array, is_short: Array) -> None:
        aim, low, high, missing = self.aim, self.low, self.high, self.root - reached
        newton = u + missing * reached / fall + self.root * fall / reached / STIFFNESS
        # Where the curve is steep, u hardly follows the aim, and only the secant shows how far the aim must go.
        secant = aim + missing * (aim - self.last_aim) / (reached - self.last_reached)
        better = np.clip(np.where((fall > 10) & (secant > low) & (secant < high), secant, newton), aim - 2, aim + 2)
        is_trusted = (fall > 0) & (better > low) & (better < high)
        # A curve that seems to jump across the line may have been left for a lower ridge. It is tried again, once.
        is_doubted = is_short & ~is_trusted & (high - low < 0.15) & ~self.was_doubted
        middle = np.where(low == -np.inf, aim - np.maximum(0.5, np.fmin(aim - u, aim / 2)), (low + high) / 2)
        choices = [self.is_resumed, is_doubted, is_trusted, high == np.inf]
        self.aim = np.select(choices, [aim, high, better, aim + 1.5], middle)
        self.high, self.was_doubted = np.where(is_doubted, np.inf, high), self.was_doubted | is_doubted
        self.end = np.where(is_doubted, np.inf, self.end)
        self.last_aim, self.last_reached, self.last_fall = aim, reached, fall


def _by_bracketing(profiles: Profiles, brackets: _Brackets, ends: Array) -> None:
    """Fill in the same u, by a safeguarded search for the aim whose climb ends on the line."""
    for _ in range(_MOST_ROUNDS):
        is_over = brackets.advance(profiles)
        ends[brackets.problems] = np.maximum(brackets.end, brackets.farthest)
        if everywhere(is_over):
            break
        brackets.keep(np.flatnonzero(~is_over))
