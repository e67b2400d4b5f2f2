"""Between a model and its edges: starts just inside an edge, and giving up on climbs that are bound for one."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from thetahat.core.arrays import Array, Real, anywhere
from thetahat.core.data.observed import Observed
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Family
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.likelihood.point import Point
from thetahat.core.likelihood.sums import of_groups
from thetahat.core.models.model import Edge
from thetahat.core.solver.newton import CLIMBING, DEGENERATE, NEAR_EDGE, Watcher
from thetahat.core.solver.solution import Solution
from thetahat.core.solver.steps import Step


class _Summaries:
    def __init__(self, observed: Observed, groups: Array) -> None:
        self._observed, self._groups = observed, groups

    def __getattr__(self, name: str) -> Any:
        observed = self._observed
        if name in ("minimum", "maximum") and not observed.is_uncensored:
            # The likelihood has a spike only where an end of the support can close in on an exact row.
            extreme, is_upper = getattr(observed.exact, name), name == "maximum"
            summary = np.where(extreme == observed.ends[is_upper], extreme, -np.inf if is_upper else np.inf)
        else:
            summary = getattr(observed.outline, name)
        return summary[self._groups] if np.ndim(summary) else summary


def summaries(likelihood: Likelihood, groups: Array) -> Rows:
    """The data's summaries, with an entry for each problem and not for each group."""
    return cast(Rows, _Summaries(likelihood.observed, groups))


def _just_inside(likelihood: Likelihood, edge: Edge, values: Array, groups: Array) -> Array:
    if edge.limit:
        return likelihood.free(edge.limit.near(*values), groups)
    family, name = likelihood.model.family, edge.pinned
    index, domain = list(family.parameters).index(name or ""), family.parameters[name or ""]
    room: Real = 1.0
    if name in (family.lower_end, family.upper_end):
        lowest, highest = of_groups(list(likelihood.observed.ends), groups)
        room = np.minimum(abs(highest - lowest) + 1e-9 * abs(values[index]), values[index] - domain.lower)
    is_top = name == family.lower_end or (name != family.upper_end and values[index][0] == domain.upper)
    values = values.copy()
    values[index] += (-1 if is_top else 1) * np.maximum(
        room / (7 * likelihood.weight(groups) + 7), 2 * np.spacing(values[index])
    )
    return likelihood.free(values, groups)


def lifted(likelihood: Likelihood, edge: Edge, on_edge: Likelihood, solution: Solution) -> Solution:
    """`solution`, found `on_edge`, with each branch's `inside` in the coordinates of `likelihood`."""
    branches, slopes = [], slice(1, likelihood.model.coefficients)
    for branch in solution.branches:
        inside = _just_inside(likelihood, edge, on_edge.natural(branch.inside, branch.groups), branch.groups)
        if likelihood.model.regress:
            moved = branch.inside + np.eye(len(branch.inside))[:, :1]
            ratio = _just_inside(likelihood, edge, on_edge.natural(moved, branch.groups), branch.groups)[0] - inside[0]
            inside[slopes] = np.sign(ratio) * branch.inside[slopes]
        branches.append(replace(branch, inside=inside))
    return Solution(branches)


def watcher(likelihood: Likelihood, edge_heights: list[Array]) -> Watcher | None:
    family = likelihood.model.family
    # The family's test compares parameters with the data, which means nothing while covariates move them.
    can_degenerate = type(family).is_degenerate is not Family.is_degenerate and not likelihood.model.regress
    if not edge_heights and not can_degenerate:
        return None

    def watch(point: Point, step: Step, groups: Array) -> Array:
        outcome = np.full(len(groups), CLIMBING)
        if anywhere(striding := step.definite & (step.size > 0.7) & (step.decrement < 0.5)):
            # Towards an edge the value is height - c exp(-t): each step is 1, and the decrement equals the gap.
            for heights in edge_heights:
                gap = heights[groups] - point.value
                outcome[striding & (abs(gap - step.decrement) < 0.05 * gap)] = NEAR_EDGE
        if can_degenerate:
            outcome[family.is_degenerate(summaries(likelihood, groups), *likelihood.natural(point.theta, groups))] = (
                DEGENERATE
            )
        return outcome

    return watch
