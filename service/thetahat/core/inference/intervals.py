"""One implementation of intervals, for every target: each gets the first method that serves it."""

from dataclasses import dataclass

import numpy as np

from thetahat.core.arrays import Array, anywhere, everywhere
from thetahat.core.calculus.functions import wrap
from thetahat.core.inference.asked import Asked
from thetahat.core.inference.asymptotic import fill_asymptotic
from thetahat.core.inference.bootstrap import bootstrap, is_usable
from thetahat.core.inference.exact import complete_among_others, fill_exact
from thetahat.core.inference.question import Question
from thetahat.core.inference.wald import Linearised
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.likelihood.sums import of_groups
from thetahat.core.results.fit import Method
from thetahat.core.solver.solution import Branch

METHODS: tuple[Method, ...] = ("wald", "profile", "exact", "wilson", "bootstrap")


@dataclass(slots=True)
class Answers:
    """Tables with a row for each target and a column for each group of a branch. NaN or inf stands for null."""

    line: Linearised
    value: Array
    error: Array
    ends: Array
    """(2, targets, groups)."""
    method: Array
    """Indices into `METHODS`."""
    failed_replicates: int = 0


def _tidy(question: Question, ends: Array) -> None:
    """Keep each interval inside its range, and around its estimate."""
    value, bound = question.line.value, question.asked.bound
    unknown = np.isnan(ends) if anywhere(np.isnan(ends)) else None
    any_stray = bound == "both" and anywhere((ends[0] > value) | (ends[1] < value))
    for i, target in enumerate(question.targets):
        domain = target.domain
        if target.is_fixed or target.is_confounded:
            ends[:, i] = value[i] if target.is_fixed else np.nan
            continue
        if unknown is not None:
            ends[:, i] = np.where(unknown[:, i], [[domain.lower], [domain.upper]], ends[:, i])
        if (outer := question.end_of_support(target)) is not None:
            limit = of_groups(list(question.likelihood.observed.ends), question.branch.groups)[outer]
            ends[:, i] = (np.maximum if outer else np.minimum)(ends[:, i], limit)
        if target.is_angle:
            whole_circle = ~(ends[1, i] - ends[0, i] < 2 * np.pi) & (bound == "both")
            ends[:, i] = np.where(whole_circle, [[-np.pi], [np.pi]], wrap(ends[:, i]))
        elif any_stray:
            ends[0, i], ends[1, i] = np.fmin(ends[0, i], value[i]), np.fmax(ends[1, i], value[i])
        if target.is_whole:
            # Adding 0 turns -0.0 into 0.0.
            value[i] = np.ceil(value[i] - 1e-9) + 0.0
            ends[:, i] = np.maximum(np.ceil(ends[:, i] - 1e-9), domain.lower + 1) + 0.0
    if bound != "both":
        ends[int(bound == "lower")] = np.nan


def answers(likelihood: Likelihood, branch: Branch, asked: Asked, trials: float) -> Answers:
    """Every target's estimate, standard error and interval. `likelihood` is that of the model that was asked for."""
    question, family = Question(likelihood, branch, asked, trials), likelihood.model.family
    value, error = question.line.value, question.standard_errors()
    found = Answers(question.line, value, error, np.empty((2, *value.shape)), np.zeros(value.shape, dtype=np.int8))
    pending = [i for i, target in enumerate(question.targets) if not (target.is_fixed or target.is_confounded)]
    if not likelihood.model.size:
        found.ends[:], pending = value, []
    resampled = None
    if asked.method == "bootstrap" and pending:
        resampled, found.failed_replicates = bootstrap(question)
        usable = is_usable(resampled, error)
        pending = [i for i in pending if not everywhere(usable[i])]
    takes_pivots = asked.method in ("auto", "bootstrap") and bool(pending)
    if takes_pivots and (done := fill_exact(question, pending, found.ends)):
        found.method[done] = METHODS.index(family.pivot_method)
        pending = sorted(set(pending).difference(done))
    if pending and (profiled := fill_asymptotic(question, pending, error, found.ends)) is not None:
        found.method[profiled] = METHODS.index("profile")
    if takes_pivots and (complete := complete_among_others(question)):
        columns, own = complete
        ends = found.ends[:, :, columns]
        done = fill_exact(own, pending, ends)
        found.ends[:, :, columns] = ends
        found.method[np.ix_(np.array(done, dtype=np.intp), columns)] = METHODS.index(family.pivot_method)
    if resampled is not None:
        found.ends[:, usable], found.method[usable] = resampled[:, usable], METHODS.index("bootstrap")
    _tidy(question, found.ends)
    return found
