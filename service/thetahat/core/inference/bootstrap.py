"""The percentile bootstrap. Whole rows are resampled, so each keeps its censoring, window and covariates."""

from collections.abc import Iterator

import numpy as np

from thetahat.core.arrays import Array
from thetahat.core.budget import check_size, check_time
from thetahat.core.data.observed import Observed
from thetahat.core.data.rows import Rows
from thetahat.core.errors import InvalidRequest
from thetahat.core.inference.asked import Asked
from thetahat.core.inference.question import Question
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.solver.climbing import climb_model
from thetahat.core.solver.diagnosis import plain_causes
from thetahat.core.solver.newton import MAXIMUM
from thetahat.core.solver.search import search
from thetahat.core.solver.solution import Branch, Solution

_ROWS_AT_ONCE = 500_000
_ROUGH_TOLERANCE = 1e-3


def resampled_groups(rows: Rows, groups: Array) -> Iterator[tuple[int, Rows]]:
    """The place in `groups` and the rows of each that can be resampled. A lone group that cannot be is an error."""
    for place, group in enumerate(groups.tolist()):
        if 2 <= round(float((own := rows.group(group)).total)) < 2**62:
            yield place, own
        elif rows.groups == 1:
            raise InvalidRequest("The bootstrap needs 2 or more rows, and any weights must count rows.", "weights")


def resamples(rows: Rows, replicates: int, seed: int) -> Iterator[Rows]:
    """Resamples of one group, as the groups of a few batches. A weight of 3 is resampled like three rows."""
    n = round(float(rows.total))
    generator, at_once = np.random.default_rng(seed), max(_ROWS_AT_ONCE // rows.size, 1)
    for done in range(0, replicates, at_once):
        check_time()
        count = min(at_once, replicates - done)
        if rows.weights is None:
            yield rows.take(generator.integers(0, n, n * count), np.arange(count + 1) * n)
        else:
            times = generator.multinomial(n, rows.weights / rows.total, count)
            drawn = np.flatnonzero(times)
            offsets = np.searchsorted(drawn, np.arange(count + 1) * rows.size)
            yield rows.take(drawn % rows.size, offsets).with_weights(times.ravel()[drawn].astype(float))


def _climbed(likelihood: Likelihood, near: Array, groups: Array) -> Solution:
    """One climb each. Its last step may be long: the error, which is the square of that, is lost in the resampling."""
    climbs = climb_model(likelihood, (near.repeat(len(groups), axis=1), groups), [], tolerance=_ROUGH_TOLERANCE)
    tops, others = (climbs.take(np.flatnonzero((climbs.outcome == MAXIMUM) == is_top)) for is_top in (True, False))
    branches = [Branch(likelihood, tops, tops.point.theta)] if len(tops.problems) else []
    return Solution(branches, [others] if len(others.problems) else [])


def refitted(likelihood: Likelihood, near: Array, *, roughly: bool = False) -> list[Branch]:
    """The fits of data that are like those whose maximum is `near`. Groups that have none are left out.

    `roughly` gives six digits of each estimate, and few of the curvature. It ignores closed forms.
    """
    usable = np.ones(likelihood.observed.groups, dtype=bool)
    usable[list(plain_causes(likelihood.model, likelihood.observed))] = False
    if not len(groups := np.flatnonzero(usable)):
        return []
    if roughly and not any(likelihood.model.edges()):
        solution = _climbed(likelihood, near, groups)
    else:
        solution = search(likelihood, groups, (near.repeat(len(groups), axis=1), groups))
    if not solution.failures:
        return solution.branches
    failed = np.sort(np.concatenate([climbs.problems for climbs in solution.failures]))
    return solution.branches + search(likelihood, failed).branches


def percentiles(estimates: Array, asked: Asked) -> Array:
    """From (targets, replicates), with NaN for those that failed, to (2, targets)."""
    ordered, count = np.sort(estimates, axis=1), np.count_nonzero(~np.isnan(estimates), axis=1)
    ends = np.full((2, len(estimates)), np.nan)
    for side, level in asked.sides:
        rank = np.clip(np.ceil(level * (count + 1) - 0.5).astype(int) - 1, 0, np.maximum(count - 1, 0))
        ends[side] = ordered[np.arange(len(estimates)), rank]
    return ends


def is_usable(ends: Array, error: Array) -> Array:
    """Resampling cannot move an estimate off an edge, or past the end of the data."""
    return np.asarray(np.isfinite(error) & (ends[0] != ends[1]) & ~np.isnan(ends).all(axis=0))


def _estimates(question: Question, rows: Rows, near: Array) -> tuple[Array, int]:
    """Each target in each of the resamples in `rows`, and how many of those have a fit."""
    model = question.likelihood.model
    again = Likelihood(model, Observed(rows, question.likelihood.observed.support))
    estimates, fitted = np.full((len(question.targets), rows.groups), np.nan), 0
    for branch in refitted(again, near, roughly=question.branch.exact is None):
        fitted += len(branch.groups)
        for i, target in enumerate(question.targets_in(branch.likelihood.model)):
            value, working = target.evaluate(branch.likelihood, branch.top.point.theta, branch.groups, order=0)
            if branch.likelihood.model.renamed is not None and np.isnan(value).all():
                # It has run off in this limit, to the side that it is on just inside.
                value = np.inf * question.targets_in(model)[i].evaluate(again, branch.inside, branch.groups, 0)[0]
            estimates[i, branch.groups] = working if target.is_angle else value
    return estimates, fitted


def bootstrap(question: Question) -> tuple[Array, int]:
    """A table of ends, and how many replicates failed."""
    asked, branch, every_row = question.asked, question.branch, question.likelihood.observed.rows
    check_size("simulated_rows", every_row.size * asked.replicates, "replicates")
    ends, failed = np.full((2, *question.line.value.shape), np.nan), asked.replicates * len(branch.groups)
    for column, own in resampled_groups(every_row, branch.groups):
        near = branch.inside[:, column, None]
        batches = [_estimates(question, rows, near) for rows in resamples(own, asked.replicates, asked.seed)]
        ends[:, :, column] = percentiles(np.hstack([estimates for estimates, _ in batches]), asked)
        failed -= sum(fitted for _, fitted in batches)
    return ends, failed
