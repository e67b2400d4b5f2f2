"""Fit one model to each of many groups, as one batch. No Python object is built for a group that has a fit."""

from typing import Any, Unpack

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.budget import check_size
from thetahat.core.data.columns import label_text
from thetahat.core.data.sample import Sample, read_sample
from thetahat.core.errors import InvalidRequest, ThetahatError
from thetahat.core.families.base import Family
from thetahat.core.inference.asked import Asked, read_asked
from thetahat.core.inference.criteria import criteria
from thetahat.core.inference.intervals import METHODS, answers
from thetahat.core.inference.joint import JointAnswers, formulas_of
from thetahat.core.inference.targets import Target, targets_of, trials_for
from thetahat.core.models.spec import family_of
from thetahat.core.results import groups as results
from thetahat.core.tasks.fields import Column, FitFields, ModelSpec, given
from thetahat.core.tasks.joint import JointSolved, solve_joint
from thetahat.core.tasks.preparing import assumed, prepare
from thetahat.core.tasks.report import STATUSES, statuses
from thetahat.core.tasks.solving import Solved, solve


def _nulled(values: Array) -> Array:
    return np.where(np.isfinite(values), values, np.nan)


def _place(fits: results.GroupFits, targets: list[Target], table: Array, codes: Array) -> None:
    """Put each target's columns where they belong. `table` holds its value, standard error and two ends."""
    names = np.array(METHODS, dtype=object)
    for target, value, error, lower, upper, code in zip(targets, *table, codes, strict=True):
        key, interval = target.key, (lower, upper, names[code])
        home = fits if target.point is None else fits.predictions[target.point]
        if not isinstance(key, str):
            if target.section == "quantiles":
                home.quantiles.append(results.QuantileColumns(*interval, key, value))
            else:
                home.probabilities_at.append(results.ProbabilityColumns(*interval, value, key))
        elif isinstance(home, results.PredictionColumns):
            home.parameters[key] = results.EstimatedColumns(*interval, value, error)
        elif target.section == "derived":
            fits.derived[key] = results.EstimatedColumns(*interval, value, error)
        else:
            fits.estimate[key] = value
            if not target.is_fixed:
                fits.standard_errors[key], fits.intervals[key] = error, results.IntervalColumns(*interval)


def group_errors(sample: Sample, errors: dict[int, ThetahatError]) -> dict[str, ThetahatError]:
    empty = InvalidRequest("This group has no row left: each has a missing value or a weight of 0.")
    by_label = {label_text((sample.labels or [])[group]): errors[group] for group in sorted(errors)}
    return by_label | dict.fromkeys(map(label_text, sample.empty_labels), empty)


def _without_estimates(
    spec: Any, sample: Sample, errors: dict[int, ThetahatError], n: Array, height: Array, free: Real, status: Array
) -> results.GroupFits:
    """The arrays have an entry for each group that is not in `errors`."""
    labels = sample.labels or []
    aic, aicc, bic = map(_nulled, criteria(height, free, n))
    return results.GroupFits(
        model=spec,
        groups=[label for group, label in enumerate(labels) if group not in errors] if errors else labels,
        n=n,
        status=np.array(STATUSES, dtype=object)[status],
        limit=np.full(len(n), None),
        log_likelihood=height,
        aic=aic,
        aicc=aicc,
        bic=bic,
        estimate={},
        standard_errors={},
        intervals={},
        quantiles=[],
        probabilities_at=[],
        derived={},
        predictions=[],
        errors=group_errors(sample, errors),
        dropped=sample.dropped,
    )


def group_report(spec: Any, sample: Sample, solved: Solved, asked: Asked) -> results.GroupFits:
    likelihood, model, count = solved.likelihood, solved.likelihood.model, sample.rows.groups
    trials = trials_for(model, sample.rows, asked)
    targets = targets_of(model, model, asked, trials)
    table, codes = np.empty((4, len(targets), count)), np.zeros((len(targets), count), dtype=np.int8)
    height, status, limit = np.empty(count), np.zeros(count, dtype=np.int8), np.full(count, None)
    for branch in solved.branches:
        found, own = (
            answers(likelihood, branch, asked, trials),
            branch.groups if len(solved.branches) > 1 or solved.errors else slice(None),
        )
        table[0][:, own], table[1][:, own], table[2:, :, own], codes[:, own] = (
            found.value,
            found.error,
            found.ends,
            found.method,
        )
        height[own], status[own] = branch.top.point.value, statuses(model, branch)
        if branch.likelihood.model.renamed is not None:
            limit[own] = branch.likelihood.model.family.name

    fitted = np.delete(np.arange(count), list(solved.errors)) if solved.errors else slice(None)
    n = np.atleast_1d(likelihood.observed.rows.total)[fitted]
    fits = _without_estimates(spec, sample, solved.errors, n, height[fitted], model.size, status[fitted])
    fits.limit = limit[fitted]
    fits.predictions = [results.PredictionColumns(dict(at), {}, [], []) for at in asked.predict_at]
    _place(fits, targets, _nulled(table[:, :, fitted]), codes[:, fitted])
    return fits


def _joint_group_report(spec: Any, solved: JointSolved, asked: Asked) -> results.GroupFits:
    joint, fitted, size = solved.joint, solved.fitted, len(solved.joint.names)
    formulas, n = formulas_of(joint, asked.derived), fitted.n * joint.per_row
    check_size("cells", 5 * (size + len(formulas)) * len(n), "groups")
    status = np.broadcast_to(joint.overfits(fitted.values), len(n)).astype(np.int8)
    fits = _without_estimates(spec, solved.sample, solved.errors, n, solved.height, joint.free(fitted.values), status)
    if len(n):
        found = JointAnswers(fitted, formulas, asked)
        (value, error, lower, upper), methods = map(_nulled, (found.value, found.error, *found.ends)), found.method
        intervals = list(zip(lower, upper, np.array(METHODS, dtype=object)[methods], strict=True))
        for i, name in enumerate(joint.names):
            fits.estimate[name], fits.standard_errors[name] = value[i], error[i]
            fits.intervals[name] = results.IntervalColumns(*intervals[i])
        for i, name in enumerate(asked.derived, start=size):
            fits.derived[name] = results.EstimatedColumns(*intervals[i], value[i], error[i])
    return fits


@np.errstate(all="ignore")
def fit_groups(
    model: ModelSpec, observations: Column, groups: Column, **options: Unpack[FitFields]
) -> results.GroupFits:
    """A fit for each label in `groups`, as columns. A group that has none is in `errors`, and spoils no other."""
    fields = given(options, FitFields)
    family, asked = assumed(family_of(model), fields), read_asked(fields)
    if groups is None:
        raise InvalidRequest("Give a label for each row.", "groups")
    if asked.prior:
        raise InvalidRequest("A `prior` is for a single fit. Leave it out, and rely on each group's interval.", "prior")
    sample = read_sample(observations, family.observes, fields, groups)
    if not isinstance(family, Family):
        return _joint_group_report(model, solve_joint(family, sample), asked)
    built, sample = prepare(family, sample, fields, asked)
    wanted = max(len(asked.predict_at), 1) * (built.size + len(asked.quantiles) + len(asked.probabilities_at))
    check_size("cells", sample.rows.groups * (built.size + 4) * (wanted + len(asked.derived)), "groups")
    return group_report(model, sample, solve(built, sample), asked)
