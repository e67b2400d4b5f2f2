"""Wald intervals, and profile intervals where those are wanted or Wald has nothing to go on."""

import numpy as np

from thetahat.core.arrays import Array, Real, anywhere, everywhere
from thetahat.core.calculus.graph import Expr
from thetahat.core.inference.crossings import crossings
from thetahat.core.inference.policy import critical_values, near_an_end, wald_suffices
from thetahat.core.inference.profile import Profiles, origins
from thetahat.core.inference.question import Question
from thetahat.core.inference.targets import evaluated
from thetahat.core.likelihood.sums import of_groups
from thetahat.core.solver.kinks import smoothing_width

_PROFILE_ROWS_AT_ONCE = 2_000_000


def fill_asymptotic(question: Question, pending: list[int], error: Array, ends: Array) -> Array | None:
    """Fill in `ends` for the `pending` targets. Gives a table of those that were profiled, if any were."""
    asked, line, likelihood = question.asked, question.line, question.likelihood
    events = of_groups([likelihood.observed.events], question.branch.groups)[0]
    sides = critical_values(likelihood.model, events, asked)
    for side, wald, _ in sides:
        working = line.working + wald * line.spread
        for i in pending:
            ends[side, i] = question.targets[i].domain.natural(working[i])

    by_wald, roots = np.isfinite(error) & (asked.method != "profile"), [(side, root) for side, _, root in sides]
    if asked.method != "wald":
        by_wald &= wald_suffices(question, events)
    if asked.method in ("auto", "bootstrap") and question.on_edge and (jumps := _jumps(question)) is not None:
        matters, roots = near_an_end(jumps, line.spread, roots, asked.confidence)
        by_wald &= ~matters
    if everywhere(by_wald[pending]):
        return None
    wanted = np.zeros_like(by_wald)
    wanted[pending] = ~by_wald[pending]
    _fill_profiled(question, wanted, roots, ends)
    return wanted


def _jumps(question: Question) -> Array | None:
    """How far each target moves as the ends of the support leave the data by one unit of log-likelihood."""
    likelihood, branch, model = question.likelihood, question.branch, question.likelihood.model
    names = [name for name, end in branch.likelihood.model.pins if isinstance(end, Expr)]
    if not (at_ends := [model.coefficients + model.layout.scalars.index(name) for name in names]):
        return None
    gradient = evaluated(question.targets_in(model), likelihood, branch.inside, branch.groups)[2]
    slope = likelihood(branch.inside, branch.groups).gradient
    return np.asarray(np.linalg.norm(gradient[:, at_ends] / slope[at_ends], axis=1))


def _fill_profiled(question: Question, wanted: Array, roots: list[tuple[int, Real]], ends: Array) -> None:
    """`roots` are the signed roots of the likelihood ratio at which each side ends."""
    likelihood, branch, targets = question.likelihood, question.branch, question.targets_in(question.likelihood.model)
    signed = np.full(ends.shape, np.nan)
    for side, root in roots:
        signed[side] = root
    ends[:, wanted] = np.nan
    if likelihood.kinked:
        likelihood = likelihood.smoothed(smoothing_width(likelihood, 1e-4))
    start, top, centre, reach = branch.inside, branch.top.point.value, question.line.working, question.line.spread
    if question.on_edge or likelihood.model.family.multimodal or anywhere(np.isnan(reach[wanted])):
        least = top - np.nanmin(signed**2, axis=(0, 1)) / 4 if question.on_edge else top - np.inf
        start, centre, reach = origins(likelihood, targets, start, branch.groups, least, reach)
    is_constant = wanted & (reach == 0) & [[target.section == "derived"] for target in targets]
    ends[:, is_constant] = centre[is_constant]
    is_possible = wanted & np.isfinite(centre + reach) & (reach > 0)
    problems = np.nonzero((is_possible & ~np.isnan(signed)).transpose(1, 2, 0))
    rows = likelihood.observed.size / likelihood.observed.groups + 10 * likelihood.model.size**2
    at_once = max(int(_PROFILE_ROWS_AT_ONCE / rows), 2)
    for first in range(0, len(problems[0]), at_once):
        i, j, sides = (index[first : first + at_once] for index in problems)
        own = signed[sides, i, j]
        profiles = Profiles(likelihood, targets, i, branch.groups[j], centre[i, j], np.copysign(reach[i, j], own))
        ends[sides, i, j] = crossings(profiles, start[:, j], top[j], abs(own))
    for index in np.flatnonzero(wanted.any(axis=1)).tolist():
        np.copyto(ends[:, index], targets[index].domain.natural(ends[:, index]), where=wanted[index])
