"""Where to climb from. Nobody is ever asked."""

from collections.abc import Sequence

import numpy as np

from thetahat.core.arrays import Array, Real, everywhere
from thetahat.core.calculus.blocks import plan
from thetahat.core.calculus.domain import SCALE
from thetahat.core.data.rows import Rows
from thetahat.core.families.base import Values
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.models.model import Model
from thetahat.core.solver.steps import solve_definite

Starts = tuple[Array, Array]
"""Coordinates with a column for each start, and the group that each is for."""

_GUESSES_KEPT = 3
_SUBSETS, _SUBSETS_KEPT = 30, 5
_LADDER = np.array([0, *(sign * size for size in (0.3, 1, 2, 4, 8, 16, 32) for sign in (1, -1))])


def coordinates(likelihood: Likelihood, candidates: Sequence[Values], groups: Array) -> Starts:
    """Each of `candidates`, whose entries are scalars or have a value for every group, for each of `groups`."""
    if len(candidates) == 1 and likelihood.observed.groups == 1:
        return likelihood.free(
            [np.float64(value) if not np.ndim(value) else value for value in candidates[0]], groups
        ), groups
    table = np.empty((len(candidates[0]), len(candidates), likelihood.observed.groups))
    for j, values in enumerate(candidates):
        for i, value in enumerate(values):
            table[i, j] = value
    problems = np.tile(groups, len(candidates))
    return likelihood.free(table[:, :, groups].reshape(len(table), -1), problems), problems


def shifts_data(model: Model) -> bool:
    """Whether the regression moves x, or log x, along: then least squares is a good start."""
    if not model.regress or model.family.support.discrete:
        return False
    domain = model.family.parameters[model.regress]
    return isinstance(domain.unit, str) or (domain is SCALE and model.regress == model.family.regress)


def least_squares(model: Model, points: Rows, emphasis: Real = 1.0) -> tuple[Array, Rows]:
    """The slopes for each group, and the data with their effect taken out. `emphasis` multiplies the weights."""
    is_location = isinstance(model.family.parameters[model.regress or ""].unit, str)
    in_logs = not is_location or model.family.support.lower == 0
    floor = points.spread(1e-300 + 1e-6 * abs(points.mean))
    y = np.log(np.where(points.x > 0, points.x, floor)) if in_logs else points.x
    design = points.columns["design"]
    weights = emphasis * (np.ones(points.size) if points.weights is None else points.weights)
    centred = y - points.spread(points.average(y))
    gram, moments = np.zeros((len(design), len(design), points.groups)), np.zeros((len(design), points.groups))
    blocks = plan(points.offsets, np.arange(points.groups), len(design))
    for block in blocks:
        gram[:, :, block.problems] += block.gram(design[:, block.rows], weights[block.rows])
        moments[:, block.problems] += block.project(design[:, block.rows], weights[block.rows] * centred[block.rows])
    gram += 1e-14 * np.eye(len(design))[:, :, None] * gram[0, 0]
    solution, definite = solve_definite(gram, moments[:, None])
    slopes = np.where(definite, solution[:, 0], 0)
    slopes[0] = 0
    residuals = y.copy()
    for block in blocks:
        residuals[block.rows] -= block.predict(design[:, block.rows], slopes)
    return slopes, points.with_x(np.exp(residuals) if in_logs else residuals)


def _best_of(likelihood: Likelihood, theta: Array, groups: Array, count: int) -> Array:
    """Of candidates (coordinates, candidates, groups), the `count` best for each group."""
    problems = np.tile(groups, theta.shape[1])
    values = likelihood(theta.reshape(len(theta), -1), problems).value.reshape(theta.shape[1:])
    order = np.argsort(np.where(np.isfinite(values), -values, np.inf), axis=0, stable=True)[:count]
    return np.take_along_axis(theta, order[None], axis=1)


def _by_value(likelihood: Likelihood, size: int) -> Likelihood:
    observed = likelihood.observed
    few = observed.sketch(size, thorough=False) if observed.size > 4 * size * observed.groups else observed
    return Likelihood(likelihood.model, few, "value")


def scanned(likelihood: Likelihood, theta: Array, groups: Array) -> Array:
    """Better starts, found by trying each coordinate in turn at every order of magnitude."""
    model, values = likelihood.model, _by_value(likelihood, 300)
    theta = np.nan_to_num(theta, posinf=0, neginf=0)
    points = likelihood.observed.outline
    spread: Real = np.broadcast_to(points.maximum - points.minimum + 1e-3 * abs(points.mean) + 1e-300, points.groups)[
        groups
    ]
    names = [model.regress] * model.coefficients + model.layout.scalars
    for index in [i for i in range(model.size) if not 0 < i < model.coefficients] * 2:
        unit = model.layout.domains[names[index] or ""].unit
        trials = np.repeat(theta[:, None], len(_LADDER), axis=1)
        trials[index] += _LADDER[:, None] * (unit if isinstance(unit, float) else spread / 4)
        theta = _best_of(values, trials, groups, 1)[:, 0]
    return theta


def _declared(likelihood: Likelihood, groups: Array, emphasis: Real = 1.0, most: int | None = None) -> Starts:
    """The family's own starts, after least squares where that serves a regression."""
    model, points = likelihood.model, likelihood.observed.points
    slopes = None
    if shifts_data(model):
        slopes, points = least_squares(model, points, emphasis)
    theta, problems = coordinates(likelihood, model.family.starts(points, model.fixed)[:most], groups)
    if slopes is not None:
        theta[: model.coefficients] += slopes[:, problems]
    return theta, problems


def _through_few_rows(likelihood: Likelihood, groups: Array) -> Array:
    """The best of many regressions that each heed only a few rows, and so can pass the outliers by."""
    points = likelihood.observed.points
    place = np.arange(points.size) - points.offsets[:-1].repeat(points.counts)
    # Drawn by place in the group, so that a group is treated as it would be alone.
    draws = np.random.default_rng(0).random((place.max() + 1, _SUBSETS))
    power = points.spread(np.maximum(2 * points.counts / likelihood.model.coefficients, 8).squeeze()[()])
    trials = [_declared(likelihood, groups, 1e-9 + column[place] ** power, most=1)[0] for column in draws.T]
    return _best_of(_by_value(likelihood, 500), np.stack(trials, axis=1), groups, _SUBSETS_KEPT)


def first_starts(likelihood: Likelihood, groups: Array) -> Starts:
    model = likelihood.model
    theta, problems = _declared(likelihood, groups)
    if model.family.resists_outliers and model.coefficients > 1 and shifts_data(model):
        theta = np.hstack([theta, _through_few_rows(likelihood, groups).reshape(len(theta), -1)])
        problems = np.append(problems, np.tile(groups, _SUBSETS_KEPT))
    if model.family.guesses and len(problems) > len(groups):
        guesses = np.nan_to_num(theta, posinf=0, neginf=0).reshape(len(theta), -1, len(groups))
        best = _best_of(_by_value(likelihood, 60), guesses[:, 1:], groups, _GUESSES_KEPT)
        theta = np.concatenate([guesses[:, :1], best], axis=1).reshape(len(theta), -1)
        return theta, problems[: theta.shape[1]]
    if not everywhere(usable := np.isfinite(np.add.reduce(theta))):
        # A group with no usable start keeps its first, for the scan to mend.
        mend = np.flatnonzero(~np.isin(groups, problems[usable]))
        if len(mend):
            theta[:, mend], usable[mend] = scanned(likelihood, theta[:, mend], groups[mend]), True
        return theta[:, usable], problems[usable]
    return theta, problems
