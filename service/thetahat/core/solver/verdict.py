"""Judging a set of climbs: which top or edge is the answer, and whether anything higher forbids it."""

import numpy as np

from thetahat.core.arrays import Array, anywhere
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.solver.newton import (
    DEGENERATE,
    DIVERGED,
    FLAT,
    IMPOSSIBLE,
    MAXIMUM,
    NEAR_EDGE,
    RAN_OFF,
    STALLED,
    Climbs,
)
from thetahat.core.solver.solution import Branch, Solution
from thetahat.core.solver.steps import newton_step


def _slack(value: Array) -> Array:
    """Two log-likelihoods this close are the same."""
    return np.where(np.isfinite(value), 2e-7 + 1e-12 * abs(value), 0)


def best_of_each(climbs: Climbs, among: Array, groups: int) -> tuple[Array, Array]:
    """For every group, the highest of the climbs `among` and its index; or -inf and -1."""
    candidates = np.flatnonzero(among)
    order = candidates[np.argsort(np.nan_to_num(climbs.point.value[candidates], nan=-np.inf), stable=True)]
    index = np.full(groups, -1)
    index[climbs.problems[order]] = order
    return np.where(index >= 0, climbs.point.value[index], -np.inf), index


def _approached(climbs: Climbs, height: Array) -> Array:
    """For every group, whether a climb rose towards an edge of this height."""
    gap = height[climbs.problems] - climbs.point.value
    slack = _slack(climbs.point.value)
    arrived = (climbs.outcome != IMPOSSIBLE) & (gap > -slack) & (gap < np.where(climbs.outcome == NEAR_EDGE, 0.6, 1e-4))
    return np.bincount(climbs.problems[arrived], minlength=len(height)) > 0


def doubtful_edges(likelihood: Likelihood, climbs: Climbs, edge: Solution) -> list[Branch]:
    """Where an edge is above every top, yet no climb went there, or the surface is higher just inside it."""
    height = edge.heights(likelihood.observed.groups)
    leads = height > best_of_each(climbs, climbs.outcome <= FLAT, len(height))[0]
    is_reached = _approached(climbs, height)
    for branch in edge.among(leads & is_reached):
        # Below an edge that is a maximum, the surface is a bowl whose top is no higher than the edge.
        inside = likelihood(branch.inside, branch.groups)
        step = newton_step(inside, likelihood.units(inside, branch.groups), 1e-11)
        is_reached[branch.groups] = step.definite & (inside.value + step.decrement / 2 < branch.top.point.value + 1e-8)
    return edge.among(leads & ~is_reached)


def _has_twin(climbs: Climbs, best: Array) -> Array:
    """For each of the `best` climbs, whether another top is as high, and somewhere else."""
    leader = best[climbs.problems]
    point = climbs.point
    apart = point.theta - point.theta[:, leader]
    distance = -np.einsum("ip,ijp,jp->p", apart, point.hessian[:, :, leader], apart)
    twin = (climbs.outcome == MAXIMUM) & (leader >= 0) & (distance > 1e-3)
    twin &= abs(point.value - point.value[leader]) < 1e-11 * (1 + abs(point.value))
    return np.bincount(climbs.problems[twin], minlength=len(best)) > 0


def verdict(likelihood: Likelihood, groups: Array, climbs: Climbs, edges: list[Solution]) -> Solution:
    count, outcome = likelihood.observed.groups, climbs.outcome
    top, best = best_of_each(climbs, outcome <= FLAT, count)
    is_unbounded = likelihood.model.family.unbounded

    # -1 stands for the interior. An edge wins a tie, unless a top is verified to stand above it.
    winner, height = np.full(count, -1), top.copy()
    verified = (best >= 0) & (outcome[best] == MAXIMUM)
    for number, edge in enumerate(edges):
        heights = edge.heights(count)
        lead = np.where(winner >= 0, _slack(height), np.where(verified, -1e-4 * _slack(height), -_slack(height)))
        wins = (heights > height + lead) & (_approached(climbs, heights) | (not is_unbounded))
        winner[wins], height[wins] = number, heights[wins]

    # Where the likelihood is known to be unbounded, only a climb that levels out can forbid an answer.
    failed = (outcome > FLAT) & (outcome != IMPOSSIBLE)
    rival, index = best_of_each(climbs, outcome == RAN_OFF if is_unbounded else failed, count)
    solved = (height > -np.inf) & ~(rival > height + 5 * _slack(height))

    solution = Solution()
    if len(inner := groups[(solved & (winner < 0))[groups]]):
        tops = climbs.take(best[inner])
        if likelihood.model.family.flat_top is not None:
            tops.outcome[_has_twin(climbs, best)[inner]] = FLAT
        solution.branches.append(Branch(likelihood, tops, tops.point.theta))
    for number, edge in enumerate(edges):
        solution.branches += edge.among(solved & (winner == number))
    if anywhere(lost := ~solved[groups]):
        # A climb that shows a cause speaks before one that merely stalled beside it.
        shown, telling = best_of_each(climbs, np.isin(outcome, (RAN_OFF, DIVERGED, DEGENERATE)), count)
        # With no exact row the likelihood is bounded, and a climb that ran off must then be the highest.
        is_bounded = (likelihood.observed.exact.counts == 0) & (outcome[telling] != DEGENERATE)
        highest = best_of_each(climbs, failed, count)
        speaks = np.where(is_bounded, shown > highest[0] - 1e-6, is_unbounded | (shown > rival - 1e-2))
        index = np.where(is_bounded, highest[1], index)
        index = np.where((telling >= 0) & speaks & ((index < 0) | (outcome[index] == STALLED)), telling, index)
        for among in (failed, outcome >= 0):
            index = np.where(index >= 0, index, best_of_each(climbs, among, count)[1])
        solution.failures.append(climbs.take(index[groups[lost]]))
    return solution
