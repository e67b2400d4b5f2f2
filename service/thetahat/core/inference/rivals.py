"""Rival ridges. Where a likelihood can have several maxima, the ridge from the highest need not reach the furthest."""

from dataclasses import replace

import numpy as np

from thetahat.core.arrays import Array
from thetahat.core.inference.profile import STIFFNESS, Profiles
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.solver.climbing import climb_model, conventional
from thetahat.core.solver.newton import IMPOSSIBLE, RAN_OFF
from thetahat.core.solver.warm_starts import warm_starts

_SEEDS_TRIED, _MOST_STEPS = 3, 25
_USUAL_SHORTFALL = 0.04
"""How far short of its aim a climb stops, near the end of a 95% interval."""
_CLEARANCE = 0.02
"""In log-likelihood: more than a ridge that is already known can gain by extrapolation over that shortfall."""


def _best_few(merit: Array, problems: Array, count: int) -> Array:
    """For each problem, the indices of its `count` greatest finite merits. `problems` is in ascending order."""
    order = np.lexsort((-merit, problems))
    place = np.arange(len(order)) - np.searchsorted(problems, problems)
    return order[(place < count) & np.isfinite(merit[order])]


def _counts(likelihood: Likelihood, outcome: Array) -> Array:
    """Any point counts towards a profile, except one on the way up a spike of an unbounded likelihood."""
    return outcome <= RAN_OFF if likelihood.model.family.unbounded else outcome != IMPOSSIBLE


class Rivals:
    """The seeds from which to look for other ridges: the starts of a fit, and each place that they lead to."""

    def __init__(self, likelihood: Likelihood, groups: Array) -> None:
        theta, started = starts = warm_starts(likelihood, np.unique(groups))
        climbs = climb_model(likelihood, starts, [], tolerance=1e-3)
        climbs = climbs.take(np.flatnonzero(_counts(likelihood, climbs.outcome)))
        climbs = climbs.take(np.unique([climbs.problems, climbs.point.value.round(3)], axis=1, return_index=True)[1])
        groups = np.append(started, climbs.problems)
        order = groups.argsort(stable=True)
        self._groups, self._theta = groups[order], np.hstack([theta, climbs.point.theta])[:, order]
        self._height = np.append(likelihood(*starts).value, climbs.point.value)[order]

    def _likeliest(self, profiles: Profiles) -> tuple[Array, Array]:
        """For each problem, the few seeds that would stand highest after the descent to its aim."""
        first, stop = (np.searchsorted(self._groups, profiles.groups, side) for side in ("left", "right"))
        problems = np.arange(len(first)).repeat(stop - first)
        seeds = first[problems] + np.arange(len(problems)) - np.searchsorted(problems, problems)
        shortfall = profiles.shortfall(profiles.position(self._theta[:, seeds], problems), problems)
        chosen = _best_few(self._height[seeds] - 5 * shortfall**2, problems, _SEEDS_TRIED)
        return self._theta[:, seeds[chosen]], problems[chosen]

    def _climbed(self, profiles: Profiles) -> tuple[Array, Array, Array, Array]:
        """From those seeds to the aims: each climb's problem, point, u and log-likelihood, or -inf if it is no good."""
        theta, problems = self._likeliest(profiles)
        if not len(problems):
            return problems, theta, np.empty(0), np.empty(0)
        climbs, _, height, _ = profiles.follow(theta, problems, _MOST_STEPS)
        # A mixture can reach any aim by swapping its components' labels, so they are put back in order.
        theta, _, spurious = conventional(profiles.likelihood, climbs.point.theta, profiles.groups[problems])
        height[spurious | ~_counts(profiles.likelihood, climbs.outcome)] = -np.inf
        return problems, theta, profiles.position(theta, problems), height

    def above(self, profiles: Profiles, known: Array) -> tuple[Array, Array]:
        """The problems whose objective can be higher than the `known` value, and where it is."""
        problems, theta, u, height = self._climbed(profiles)
        value = height - STIFFNESS / 2 * profiles.shortfall(u, problems) ** 2
        best = _best_few(np.where(value > known[problems] + 1e-3, value, -np.inf), problems, 1)
        return problems[best], theta[:, best]

    def beyond(self, profiles: Profiles, ends: Array, line: Array) -> tuple[Array, Array, Array]:
        """The problems that have a ridge above the `line` at their `ends` or past them; a point on it; and its u."""
        profiles = replace(profiles, or_beyond=True)
        profiles.aim = ends + _USUAL_SHORTFALL
        problems, theta, u, height = self._climbed(profiles)
        spare, fall = height - line[problems], STIFFNESS * profiles.shortfall(u, problems)
        is_rival = (spare > 0) & (spare - fall * (ends[problems] - u) > _CLEARANCE)
        likely_end = u + np.sqrt(abs(spare)) / 2
        best = _best_few(np.where(is_rival, likely_end, -np.inf), problems, 1)
        return problems[best], theta[:, best], u[best]
