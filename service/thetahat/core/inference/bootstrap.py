"""The percentile bootstrap. Whole rows are resampled, so each keeps its censoring, window and covariates."""

from collections.abc import Callable, Iterator

import numpy as np

from thetahat.core.arrays import Array
from thetahat.core.budget import check_size, check_time
from thetahat.core.data.observed import Observed
from thetahat.core.data.rows import Rows
from thetahat.core.errors import InvalidRequest
from thetahat.core.inference.asked import Asked
from thetahat.core.inference.targets import Target
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.models.model import Model
from thetahat.core.solver.diagnosis import plain_causes
from thetahat.core.solver.search import search
from thetahat.core.solver.solution import Branch

_ROWS_AT_ONCE = 500_000


def resamples(rows: Rows, replicates: int, seed: int) -> Iterator[Rows]:
    """Resamples of one group, as the groups of a few batches. A weight of 3 is resampled like three rows."""
    if not 2 <= (n := round(float(rows.total))) < 2**62:
        raise InvalidRequest("The bootstrap needs weights that count rows, and add up to 2 or more.", "weights")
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


def refitted(likelihood: Likelihood, near: Array) -> list[Branch]:
    """The fits of data that are like those whose maximum is `near`. Groups that have none are left out."""
    usable = np.ones(likelihood.observed.groups, dtype=bool)
    usable[list(plain_causes(likelihood.model, likelihood.observed))] = False
    if not len(groups := np.flatnonzero(usable)):
        return []
    solution = search(likelihood, groups, (near.repeat(len(groups), axis=1), groups))
    if not solution.failures:
        return solution.branches
    return (
        solution.branches
        + search(likelihood, np.sort(np.concatenate([c.problems for c in solution.failures]))).branches
    )


def percentiles(estimates: Array, asked: Asked) -> Array:
    """From (targets, replicates), with NaN for those that failed, to (2, targets)."""
    ordered, count = np.sort(estimates, axis=1), np.count_nonzero(~np.isnan(estimates), axis=1)
    ends = np.full((2, len(estimates)), np.nan)
    for side, level in enumerate(asked.levels):
        if level is not None:
            rank = np.clip(np.ceil(level * (count + 1) - 0.5).astype(int) - 1, 0, np.maximum(count - 1, 0))
            ends[side] = ordered[np.arange(len(estimates)), rank]
    return ends


def bootstrap(
    likelihood: Likelihood, group: int, near: Array, targets_in: Callable[[Model], list[Target]], asked: Asked
) -> tuple[Array, int]:
    """Each target's interval for one group, as (2, targets), and how many replicates failed."""
    model, observed = likelihood.model, likelihood.observed
    check_size("simulated_rows", observed.rows.size * asked.replicates, "replicates")
    batches, fitted = [], 0
    for rows in resamples(observed.rows.group(group), asked.replicates, asked.seed):
        again = Likelihood(model, Observed(rows, observed.support))
        estimates = np.full((len(targets_in(model)), rows.groups), np.nan)
        for branch in refitted(again, near):
            fitted += len(branch.groups)
            for i, target in enumerate(targets_in(branch.likelihood.model)):
                value, working = target.evaluate(branch.likelihood, branch.top.point.theta, branch.groups, order=0)
                value = working if target.is_angle else value
                if branch.likelihood.model.renamed is not None and np.isnan(value).all():
                    value = np.inf * targets_in(model)[i].evaluate(again, branch.inside, branch.groups, order=0)[0]
                estimates[i, branch.groups] = value
        batches.append(estimates)
    return percentiles(np.hstack(batches), asked), asked.replicates - fitted
