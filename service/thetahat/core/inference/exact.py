"""Intervals from a family's pivots, where the data are complete and a formula gave the estimate."""

from functools import partial

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.families.base import Bound, Family
from thetahat.core.inference.question import Question
from thetahat.core.inference.targets import Target


def _carried_over(question: Question, target: Target, only: Bound, values: list[Real], level: float) -> Real:
    """A quantile or a probability rises or falls with the `only` parameter, so the bounds of that carry over."""
    likelihood, groups, both = question.likelihood, question.branch.groups, []
    named = dict(zip(likelihood.model.family.parameters, values, strict=True))
    for own_level in (level, 1 - level):
        named[likelihood.model.layout.scalars[0]] = only(own_level)
        both.append(target.evaluate(likelihood, likelihood.free(list(named.values()), groups), groups, order=0)[0])
    return np.maximum(*both) if level > 0.5 else np.minimum(*both)


def complete_among_others(question: Question) -> tuple[Array, Question] | None:
    """The columns of the groups that would have had a closed form on their own, and the question for those."""
    model, observed = question.likelihood.model, question.likelihood.observed
    if observed.complete or observed.groups == 1 or model.regress or type(model.family).pivots is Family.pivots:
        return None
    columns = np.flatnonzero(~question.has_rows_in([term for term in observed.terms if term.kind != "exact"]))
    data = observed.exact.chosen(question.branch.groups[columns]) if len(columns) else None
    if data is None or model.family.closed_form(data, model.fixed) is None:
        return None
    own = question.among(columns)
    own.branch.exact = own.branch.values()
    return columns, own


def fill_exact(question: Question, pending: list[int], ends: Array) -> list[int]:
    """Fill in `ends` for those of the `pending` targets that have a pivot, and return them."""
    branch, asked = question.branch, question.asked
    model, observed = question.likelihood.model, question.likelihood.observed
    if branch.exact is None or branch.likelihood.model.family is not model.family:
        return []
    data = observed.exact if len(branch.groups) == observed.exact.groups else observed.exact.chosen(branch.groups)
    values = list(branch.exact[:, 0] if len(branch.groups) == 1 else branch.exact)
    pivots, done = model.family.pivots(data, model.fixed, *values), []

    def pivot_of(target: Target) -> Bound | None:
        if target.section == "parameters":
            return pivots.get(str(target.key))
        if model.size > 1:
            is_quantile = target.section == "quantiles"
            return model.family.quantile_pivot(data, model.fixed, target.key, *values) if is_quantile else None
        if target.section == "derived" or question.on_edge or not (only := pivots.get(model.layout.scalars[0])):
            return None
        return partial(_carried_over, question, target, only, values)

    for i in pending:
        if not (bound := pivot_of(question.targets[i])):
            continue
        done.append(i)
        if asked.bound == "both" and (outer := question.end_of_support(question.targets[i])) is not None:
            # An end of the support is never inside its estimate, so the whole risk goes to the outer side.
            ends[:, i] = question.line.value[i]
            ends[outer, i] = bound(asked.confidence if outer else 1 - asked.confidence)
        else:
            for side, level in asked.sides:
                ends[side, i] = bound(level)
    return done
