"""Fitting a model of labels or vectors, and putting its maximum into a `Fit`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from thetahat.core.arrays import Array
from thetahat.core.budget import check_size, check_time
from thetahat.core.data.sample import Sample
from thetahat.core.errors import ThetahatError
from thetahat.core.families.joint import Joint
from thetahat.core.inference.asked import Asked
from thetahat.core.inference.criteria import by_assumption, criteria, plain_likelihood
from thetahat.core.inference.intervals import METHODS
from thetahat.core.inference.joint import Fitted, JointAnswers, formulas_of
from thetahat.core.results import fit as results
from thetahat.core.solver.surface import ascend
from thetahat.core.tasks.report import finite, finite_rows, whole_if_so

MOST_LISTED = 500
"""The most parameters for which a matrix is returned."""


@dataclass
class JointSolved:
    sample: Sample
    joint: Joint
    fitted: Fitted
    height: Array
    """Like `fitted`, it leaves out the groups in `errors`."""
    iterations: int
    errors: dict[int, ThetahatError]

    def only(self) -> Self:
        if self.errors:
            raise self.errors[0]
        return self


def solve_joint(joint: Joint, sample: Sample) -> JointSolved:
    errors = joint.faults(sample)
    if errors and sample.labels is None:
        raise errors[0]
    joint, rows = joint.read(sample)
    check_size("cells", 5 * len(joint.names) * rows.groups, "groups" if rows.groups > 1 else "observations")
    summary = joint.summarise(rows)
    top = joint.maximum(rows, summary, ascend)
    errors = top.errors | errors
    good = np.delete(np.arange(rows.groups), list(errors))
    fitted = Fitted(joint, rows.chosen(good) if errors else rows, summary[:, good], top.values[:, good])
    return JointSolved(sample, joint, fitted, top.height[good] + 0.0, top.iterations, errors)


def _notices(fitted: Fitted, failed: int, asked: Asked) -> Iterator[results.Notice]:
    if np.any(fitted.joint.overfits(fitted.values)):
        message = "The fit calls some outcomes impossible, only because they were not seen."
        yield results.Notice("overfit", f"{message} Rely on the intervals, send more data, or use fewer parameters.")
    if failed:
        message = f"{failed:,} of {asked.replicates:,} resamples had no maximum, and were left out."
        yield results.Notice("bootstrap_failures", message)


def joint_report(spec: Any, solved: JointSolved, asked: Asked) -> results.Fit:
    joint, fitted = solved.only().joint, solved.fitted
    found, names = JointAnswers(fitted, formulas_of(joint, asked.derived), asked), joint.names
    value, error, lower, upper = (finite(table[:, 0].tolist()) for table in (found.value, found.error, *found.ends))
    methods, count = [METHODS[code] for code in found.method[:, 0].tolist()], fitted.n.item()
    check_time()
    height, n, free = solved.height.item(), count * joint.per_row, np.asarray(joint.free(fitted.values)).item()
    aic, aicc, bic = finite(map(float, criteria(height, free, n)))
    (each, outcomes), countable = joint.iid_count(), free if np.isfinite(free) else None
    assumptions = by_assumption(each, joint.per_row if joint.observes == "tosses" else n, outcomes)

    covariance = None
    solver = results.SolverReport("newton" if joint.is_numerical else "closed_form", solved.iterations, [], [], True)
    if joint.listed <= MOST_LISTED:
        index = np.arange(joint.listed)
        matrix = joint.covariance(fitted.values, index[:, None], index)[:, :, 0] / count
        covariance = results.Covariance(names[: joint.listed], finite_rows(matrix))
        gradient, hessian = joint.derivatives(count, fitted.summary[:, 0], fitted.values[:, 0])
        solver.gradient, solver.hessian = finite(gradient.tolist()), finite_rows(hessian)
    return results.Fit(
        model=spec,
        n=whole_if_so(n),
        estimate=dict(zip(names, value, strict=False)),
        log_likelihood=height,
        likelihood=plain_likelihood(height),
        parameter_count=results.ParameterCount(countable, 0, countable, assumptions),
        standard_errors=dict(zip(names, error, strict=False)),
        intervals=dict(zip(names, map(results.Interval, lower, upper, methods), strict=False)),
        covariance=covariance,
        aic=aic,
        aicc=aicc,
        bic=bic,
        status="boundary" if np.any(joint.overfits(fitted.values)) else "maximum",
        solver=solver,
        warnings=list(_notices(fitted, found.failed_replicates, asked)),
        dropped=solved.sample.dropped,
        derived={
            name: results.Estimated(value[i], error[i], lower[i], upper[i], methods[i])
            for i, name in enumerate(asked.derived, start=len(names))
        },
        bootstrap=results.BootstrapReport(asked.replicates, found.failed_replicates)
        if asked.method == "bootstrap"
        else None,
    )
