"""The search for the highest proper maximum: closed forms, climbs from several starts, edges and limits."""

import numpy as np

from thetahat.core.arrays import Array, anywhere, everywhere, stack
from thetahat.core.families.base import Family
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.models.model import Edge
from thetahat.core.solver.edges import lifted, summaries, watcher
from thetahat.core.solver.kinks import climb_kinked
from thetahat.core.solver.newton import DEGENERATE, FLAT, IMPOSSIBLE, MAXIMUM, Climbs, climb
from thetahat.core.solver.solution import Branch, Solution
from thetahat.core.solver.starts import Starts, first_starts, scanned
from thetahat.core.solver.verdict import best_of_each, doubtful_edges, verdict

_SKETCH_ROWS = 500


def _climb(likelihood: Likelihood, starts: Starts, edge_heights: list[Array], tolerance: float = 1e-6) -> Climbs:
    """Climb, put each top in its conventional form, and set the spurious ones aside."""
    family, model, watch = likelihood.model.family, likelihood.model, watcher(likelihood, edge_heights)

    def run(theta: Array, groups: Array) -> Climbs:
        if likelihood.kinked:
            return climb_kinked(likelihood, theta, groups, watch)
        return climb(likelihood, theta, groups, watcher=watch, tolerance=tolerance)

    climbs = run(*starts)
    if family.flat_top is None:
        climbs.outcome[climbs.outcome == FLAT] = DEGENERATE
    if type(family).canonical is not Family.canonical and len(tops := np.flatnonzero(climbs.outcome == MAXIMUM)):
        groups = climbs.problems[tops]
        values = likelihood.natural(climbs.point.theta[:, tops], groups)
        spurious = np.broadcast_to(family.is_spurious(summaries(likelihood, groups), *values), len(tops))
        climbs.outcome[tops[spurious]] = DEGENERATE
        ordered = family.canonical(values)
        held = [i for i, name in enumerate(family.parameters) if name in model.fixed]
        if anywhere(moved := (ordered != values).any(axis=0) & (ordered == values)[held].all(axis=0) & ~spurious):
            again = run(likelihood.free(ordered[:, moved], groups[moved]), groups[moved])
            climbs.point.table[:, tops[moved]], climbs.outcome[tops[moved]] = again.point.table, again.outcome
    return climbs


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


def _warm_starts(likelihood: Likelihood, groups: Array) -> Starts:
    """Starts for the full data. Where those are long, most of the climbing is done on sketches of them."""
    model, observed = likelihood.model, likelihood.observed
    rows = observed.size / observed.groups
    least = max(_SKETCH_ROWS, 40 * model.coefficients)
    if rows <= 4 * least * len(observed.terms):
        return first_starts(likelihood, groups)
    work = likelihood.cost / observed.size
    # Sorting costs about as much as 40 multiplications of each row, and leaves about one pass to make.
    thorough = work > 40 and not model.regress and not model.exposure and not observed.support.discrete
    sizes = [least] if thorough or rows < 100 * least else [least, int(min(rows / 16, 50_000))]
    sketches = [Likelihood(model, observed.sketch(size, thorough=thorough)) for size in sizes]
    starts = first_starts(sketches[0], groups)
    if not work or (len(starts[1]) == len(groups) and likelihood.cost < 3e5):
        return starts
    for size, sketch in zip(sizes, sketches, strict=True):
        if sketch is not sketches[0] or len(starts[1]) > len(groups) or len(sizes) == 1:
            weight = float(np.max(observed.rows.total))
            margin = 2 + 1e-4 * weight if thorough else weight / np.sqrt(size)
            starts = _promising(_climb(sketch, starts, [], tolerance=1e-3), sketch, margin)
    return starts


def _on_edge(likelihood: Likelihood, edge: Edge, groups: Array) -> Solution:
    on_edge = Likelihood(edge.model, likelihood.observed)
    return lifted(likelihood, edge, on_edge, search(on_edge, groups))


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


def search(likelihood: Likelihood, groups: Array, starts: Starts | None = None) -> Solution:
    """The maximum for each of `groups`. With `starts`, those are the only ones."""
    if solution := _by_closed_form(likelihood, groups):
        return solution
    count = likelihood.observed.groups
    edges = [_on_edge(likelihood, edge, groups) for edge in likelihood.model.edges()]
    heights = [edge.heights(count) for edge in edges]
    if not likelihood.model.size:
        starts = np.empty((0, len(groups))), groups
    climbs = _climb(likelihood, starts or _warm_starts(likelihood, groups), heights)
    if not edges and len(climbs.problems) == len(groups) and everywhere(climbs.outcome == MAXIMUM):
        return Solution([Branch(likelihood, climbs, climbs.point.theta)])

    impossible = ~np.isin(groups, climbs.problems[climbs.outcome != IMPOSSIBLE])
    if likelihood.model.size and len(lost := groups[impossible]):
        first = np.unique(climbs.problems, return_index=True)
        theta = scanned(likelihood, climbs.start[:, first[1][np.searchsorted(first[0], lost)]], lost)
        climbs = Climbs.joined([climbs, _climb(likelihood, (theta, lost), heights)])
    for edge, height in zip(edges, heights, strict=True):
        if doubtful := edge.among(doubtful_edges(climbs, height)):
            inside = np.hstack([branch.inside for branch in doubtful])
            problems = np.concatenate([branch.groups for branch in doubtful])
            climbs = Climbs.joined([climbs, _climb(likelihood, (inside, problems), heights)])
    return verdict(likelihood, groups, climbs, edges)
