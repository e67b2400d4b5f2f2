"""Putting one maximum and its intervals into a `Fit`."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from thetahat.core.arrays import Array
from thetahat.core.data.rows import Rows
from thetahat.core.inference.asked import Asked
from thetahat.core.inference.criteria import by_assumption, criteria, plain_likelihood
from thetahat.core.inference.intervals import METHODS, Answers, answers
from thetahat.core.inference.posterior import posterior
from thetahat.core.inference.targets import Target, targets_of, trials_for
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.models.model import Model
from thetahat.core.results import fit as results
from thetahat.core.solver.newton import FLAT
from thetahat.core.solver.solution import Branch
from thetahat.core.solver.steps import inverted
from thetahat.core.tasks.notices import notices

STATUSES: tuple[results.Status, ...] = ("maximum", "boundary", "non_unique")


def finite(values: Iterable[float]) -> list[float | None]:
    """Plain floats, with None for what JSON cannot hold."""
    return [value if math.isfinite(value) else None for value in values]


def finite_rows(matrix: Array) -> results.Matrix:
    return [finite(row) for row in matrix.tolist()]


def whole_if_so(n: float) -> int | float:
    return int(n) if n.is_integer() and n <= 2**53 else n


def statuses(model: Model, branch: Branch) -> Array:
    """Indices into `STATUSES`."""
    is_flat = (branch.top.outcome == FLAT) | bool(model.design and model.design.dependent)
    return np.where(is_flat, 2, int(branch.likelihood.model is not model))


def _curvature(
    likelihood: Likelihood, branch: Branch, found: Answers, free: list[int], names: list[str]
) -> tuple[results.Covariance, list[float | None], results.Matrix]:
    """The covariance, and the gradient and Hessian, on the parameters' own scales."""
    line, point = found.line, branch.top.point
    jacobian = (line.gradient[:, :, 0] * line.slope).take(free, axis=0)
    covariance = jacobian.dot(line.covariance[:, :, 0]).dot(jacobian.T)
    errors, spreads = found.error.ravel().tolist(), line.spread.ravel().tolist()
    if unusable := [row for row, i in enumerate(free) if not math.isfinite(errors[i])]:
        covariance[unusable], covariance[:, unusable] = np.nan, np.nan
    moves = [row for row, i in enumerate(free) if math.isfinite(spreads[i])]
    # Column j of the inverse is how the coordinates move with parameter j; NaN for one that is held on an edge.
    if len(moves) == len(free) == len(point.theta) and not branch.likelihood.kinked:
        inverse = inverted(jacobian)
    else:
        inverse = np.full(jacobian.T.shape, np.nan)
        if len(moves) == len(point.theta) and not branch.likelihood.kinked:
            inverse[:, moves] = inverted(jacobian[moves])
    gradient, hessian = point.gradient[:, 0].dot(inverse), inverse.T.dot(point.hessian[:, :, 0]).dot(inverse)
    if not len(point.theta):
        gradient, hessian = gradient * np.nan, hessian * np.nan
    return results.Covariance(names, finite_rows(covariance)), finite(gradient.tolist()), finite_rows(hessian)


def _limit(branch: Branch) -> results.Limit | None:
    model = branch.likelihood.model
    if model.renamed is None:
        return None
    itself = Model(model.family, model.fixed, model.exposure, model.regress, model.design, model.pins)
    values = {
        str(target.key): float(target.evaluate(branch.likelihood, branch.top.point.theta, branch.groups, order=0)[0])
        for target in targets_of(itself, itself, Asked(), 0.0)
    }
    return results.Limit(model.family.name, dict(zip(values, finite(values.values()), strict=True)))


def _common_trials(rows: Rows) -> float | None:
    trials = rows.columns.get("trials")
    return None if trials is None or trials.min() != trials.max() else float(trials[0])


def _place(fit: results.Fit, targets: list[Target], found: Answers) -> None:
    """Put each target's answer where it belongs."""
    columns = (finite(table[:, 0].tolist()) for table in (found.value, found.error, *found.ends))
    for target, code, value, error, lower, upper in zip(targets, found.method[:, 0].tolist(), *columns, strict=True):
        method, key = METHODS[code], target.key
        home = fit if target.point is None else fit.predictions[target.point]
        if not isinstance(key, str):
            if target.section == "quantiles":
                home.quantiles.append(results.CurvePoint(key, value, lower, upper, method))
            else:
                home.probabilities_at.append(results.CurvePoint(value, key, lower, upper, method))
        elif isinstance(home, results.Prediction):
            home.parameters[key] = results.Estimated(value, error, lower, upper, method)
        elif target.section == "derived":
            fit.derived[key] = results.Estimated(value, error, lower, upper, method)
        else:
            fit.estimate[key] = value
            if not target.is_fixed:
                fit.standard_errors[key], fit.intervals[key] = error, results.Interval(lower, upper, method)


def report(spec: Any, likelihood: Likelihood, branch: Branch, asked: Asked, tosses: int | None = None) -> results.Fit:
    """`tosses` is the length of a sequence, where the observations are rows of tosses."""
    model, family, rows = likelihood.model, likelihood.model.family, likelihood.observed.rows
    trials = trials_for(model, rows, asked)
    targets, found = targets_of(model, model, asked, trials), answers(likelihood, branch, asked, trials)
    own = [i for i, target in enumerate(targets) if target.section == "parameters" and target.point is None]
    free = [i for i in own if not targets[i].is_fixed and (targets[i].forms or targets[i].key in family.parameters)]
    covariance, gradient, hessian = _curvature(likelihood, branch, found, free, [str(targets[i].key) for i in free])
    height, n, steps = branch.top.point.value.item() + 0.0, float(rows.total), branch.top.iterations.item()
    assumptions = by_assumption(
        model.size, None if model.regress else tosses or n, family.outcomes(_common_trials(rows))
    )
    aic, aicc, bic = finite(map(float, criteria(height, model.size, n)))
    fit = results.Fit(
        model=spec,
        n=whole_if_so(n),
        estimate={},
        log_likelihood=height,
        likelihood=plain_likelihood(height),
        parameter_count=results.ParameterCount(
            model.size, len(model.fixed), model.size + len(model.fixed), assumptions
        ),
        standard_errors={},
        intervals={},
        covariance=covariance,
        aic=aic,
        aicc=aicc,
        bic=bic,
        status=STATUSES[statuses(model, branch).item()],
        solver=results.SolverReport(
            "newton" if branch.exact is None or steps else "closed_form", steps, gradient, hessian, not family.unbounded
        ),
        warnings=list(notices(likelihood, branch, found, asked)),
        limit=_limit(branch),
        predictions=[results.Prediction(dict(at), {}, [], []) for at in asked.predict_at],
    )
    _place(fit, targets, found)
    if asked.method == "bootstrap":
        fit.bootstrap = results.BootstrapReport(asked.replicates, found.failed_replicates)
    if asked.prior and (counts := family.successes(likelihood.observed.exact)):
        fit.posterior = posterior(float(counts[0]), float(counts[1]), asked.prior, asked)
    return fit
