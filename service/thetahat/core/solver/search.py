"""The search for the highest proper maximum: closed forms, climbs from several starts, edges and limits."""

import numpy as np

from thetahat.core.arrays import Array, anywhere, everywhere, stack
from thetahat.core.data.observed import Observed
from thetahat.core.data.rows import Rows
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.models.model import Edge
from thetahat.core.solver.climbing import beside, climb_model
from thetahat.core.solver.edges import lifted
from thetahat.core.solver.newton import FLAT, IMPOSSIBLE, MAXIMUM, RAN_OFF, Climbs, climb
from thetahat.core.solver.solution import Branch, Solution
from thetahat.core.solver.starts import Starts, scanned
from thetahat.core.solver.verdict import best_of_each, doubtful_edges, verdict
from thetahat.core.solver.warm_starts import warm_starts

_MANY_ROWS = 50_000


def _on_edge(likelihood: Likelihood, edge: Edge, groups: Array) -> Solution:
    on_edge = Likelihood(edge.model, likelihood.observed)
    return lifted(likelihood, edge, on_edge, search(on_edge, groups))


def _reduced(likelihood: Likelihood) -> Likelihood:
    """The same likelihood from a few rows, where long data have sufficient statistics."""
    model, observed = likelihood.model, likelihood.observed
    if observed.size <= _MANY_ROWS or observed.groups > 1 or not observed.complete or model.regress:
        return likelihood
    if (few := model.family.sufficient(observed.exact)) is None:
        return likelihood
    weights = np.full(len(few), observed.rows.total / len(few))
    return Likelihood(model, Observed(Rows({"x": few}, weights, np.array([0, len(few)])), observed.support))


def _by_closed_form(likelihood: Likelihood, groups: Array) -> Solution | None:
    model, observed = likelihood.model, likelihood.observed
    if not observed.complete or model.regress:
        return None
    if (formula := model.family.closed_form(observed.exact, model.fixed)) is None:
        return None
    formula = tuple(model.fixed.get(name, value) for name, value in zip(model.family.parameters, formula, strict=True))
    values = stack(formula, observed.groups)
    values = values if observed.groups == 1 else values[:, groups]
    theta, solution = likelihood.free(formula if observed.groups == 1 else values, groups), Solution()
    if not everywhere(inside := np.isfinite(np.add.reduce(theta))):
        left = ~inside
        for edge in model.edges():
            index = model.layout.scalars.index(edge.pinned or "")
            if anywhere(here := left & np.isinf(theta[index])):
                found = _on_edge(likelihood, edge, groups[here])
                solution.branches += found.branches
                left &= found.heights(observed.groups)[groups] == -np.inf
        if anywhere(left):
            solution.failures.append(climb(likelihood, theta[:, left], groups[left]))
        theta, groups, values = theta[:, inside], groups[inside], values[:, inside]
        if not len(groups):
            return solution

    if likelihood.kinked:
        point = Likelihood(model, observed, "sharp")(theta, groups)
        is_flat = np.broadcast_to(model.family.is_flat(observed.exact, model.fixed), observed.groups)[groups]
        outcome = np.where(point.is_finite(), np.where(is_flat, FLAT, MAXIMUM), IMPOSSIBLE)
        top = Climbs(point, groups, outcome, np.zeros(len(groups), int), theta)
    else:
        # Newton's method has the last word: from a right formula it takes no step.
        top = climb(likelihood, theta, groups)
        if anywhere(top.iterations):
            values = np.where(top.iterations > 0, likelihood.natural(top.point.theta, groups), values)
    branch = Branch(likelihood, top, top.point.theta, values)
    if not everywhere(verified := top.outcome <= FLAT):
        solution.failures.append(top.take(np.flatnonzero(~verified)))
        branch = branch.take(np.flatnonzero(verified))
    solution.branches += [branch] if len(branch.groups) else []
    return solution


def _with_tops_by_plateaus(likelihood: Likelihood, climbs: Climbs, edge_heights: list[Array]) -> Climbs:
    """Censoring and truncation leave plateaus, and a climb can stride over a low top at the rim of one."""
    is_level = (climbs.outcome == FLAT) | (climbs.outcome == RAN_OFF)
    height = best_of_each(climbs, climbs.outcome <= RAN_OFF, likelihood.observed.groups)[0]
    if not len(level := np.flatnonzero(is_level & (climbs.point.value > height[climbs.problems] - 1))):
        return climbs
    more = climb_model(
        likelihood, beside(likelihood, climbs.take(level), 2, 4), edge_heights, radius=0.5, most_steps=25
    )
    # Those that stay on the plateau say nothing new.
    is_higher = (more.outcome == MAXIMUM) & (more.point.value > height[more.problems] + 1e-6)
    return Climbs.joined([climbs, more.take(np.flatnonzero(is_higher))])


def search(likelihood: Likelihood, groups: Array, starts: Starts | None = None) -> Solution:
    """The maximum for each of `groups`. With `starts`, those are the only ones."""
    likelihood = _reduced(likelihood)
    if solution := _by_closed_form(likelihood, groups):
        return solution
    count = likelihood.observed.groups
    edges = [_on_edge(likelihood, edge, groups) for edge in likelihood.model.edges()]
    heights = [edge.heights(count) for edge in edges]
    if not likelihood.model.size:
        starts = np.empty((0, len(groups))), groups
    # Where a pass is dear, the last step may be longer: its error is its square, and the curvature's is its size.
    # A coefficient's unit is its effect on the furthest row, several times that on a typical one.
    is_dear = likelihood.observed.size > _MANY_ROWS
    tolerance = (5e-5 if likelihood.model.regress else 1e-5) if is_dear else 1e-6
    climbs = climb_model(likelihood, starts or warm_starts(likelihood, groups), heights, tolerance=tolerance)
    if not edges and len(climbs.problems) == len(groups) and everywhere(climbs.outcome == MAXIMUM):
        return Solution([Branch(likelihood, climbs, climbs.point.theta)])

    impossible = ~np.isin(groups, climbs.problems[climbs.outcome != IMPOSSIBLE])
    if likelihood.model.size and len(lost := groups[impossible]):
        first = np.unique(climbs.problems, return_index=True)
        theta = scanned(likelihood, climbs.start[:, first[1][np.searchsorted(first[0], lost)]], lost)
        climbs = Climbs.joined([climbs, climb_model(likelihood, (theta, lost), heights)])
    best = best_of_each(climbs, climbs.outcome <= FLAT, count)[1]
    if not likelihood.kinked and len(flat := best[(best >= 0) & (climbs.outcome[best] == FLAT)]):
        # From one side, an inflection looks like a flat top.
        probes = climb_model(likelihood, beside(likelihood, climbs.take(flat), 1), heights)
        # One that needs no step has found only that the top goes on.
        probes.outcome[(probes.outcome == MAXIMUM) & (probes.iterations == 0)] = FLAT
        climbs = Climbs.joined([climbs, probes])
    if likelihood.model.family.multimodal and not likelihood.observed.complete and not likelihood.kinked:
        climbs = _with_tops_by_plateaus(likelihood, climbs, heights)
    for edge in edges:
        if doubtful := doubtful_edges(likelihood, climbs, edge):
            inside = np.hstack([branch.inside for branch in doubtful])
            problems = np.concatenate([branch.groups for branch in doubtful])
            climbs = Climbs.joined([climbs, climb_model(likelihood, (inside, problems), heights)])
    return verdict(likelihood, groups, climbs, edges)
