"""The likelihood itself: its value and derivatives at given parameters, and one parameter's profile."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from thetahat.core.arrays import Array, Real
from thetahat.core.data.observed import observe
from thetahat.core.data.sample import Sample, flattened, read_sample
from thetahat.core.data.support import support_errors
from thetahat.core.errors import InvalidRequest, quoted, suggestion
from thetahat.core.families.base import Family
from thetahat.core.families.joint import Joint
from thetahat.core.inference.asked import Asked, read_asked
from thetahat.core.inference.criteria import plain_likelihood
from thetahat.core.inference.curve import Ridge
from thetahat.core.inference.joint import Formula, chart_of, ridge_of, too_large_to_profile
from thetahat.core.inference.targets import targets_of
from thetahat.core.inference.wald import linearised
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.models.design import Design
from thetahat.core.models.model import Model
from thetahat.core.models.parameters import all_values, parameter_map, require
from thetahat.core.models.spec import build_model, checked_values, family_of
from thetahat.core.results.evaluation import LikelihoodCurve, LikelihoodValue
from thetahat.core.solver.kinks import smoothing_width
from thetahat.core.tasks.fields import Column, ModelFields, ModelSpec, given
from thetahat.core.tasks.joint import MOST_LISTED, JointSolved, solve_joint
from thetahat.core.tasks.preparing import assumed
from thetahat.core.tasks.report import finite, finite_rows
from thetahat.core.tasks.solving import Solved, solve


class LikelihoodFields(ModelFields, total=False):
    parameters: Mapping[str, float | None] | None
    curve: str | None
    confidence: float | None


def _index_of(name: Any, names: list[str]) -> int:
    if name not in names:
        raise InvalidRequest(f"{quoted(name)} is no free parameter. {suggestion(name, names)}", "curve")
    return names.index(name)


def _free_names(model: Model) -> list[str]:
    return [str(target.key) for target in targets_of(model, model, Asked(), 0.0) if not target.is_fixed]


def profile_curve(solved: Solved, name: str, confidence: float) -> LikelihoodCurve:
    """The profile of a parameter or a coefficient, for a sample that is already solved."""
    likelihood, model, branch = solved.likelihood, solved.likelihood.model, solved.only()
    index, on_edge = _index_of(name, _free_names(model)), branch.likelihood.model is not model
    target, as_found = (
        [target for target in targets_of(model, written_in, Asked(), 0.0) if not target.is_fixed][index]
        for written_in in (model, branch.likelihood.model)
    )
    if target.is_confounded:
        raise InvalidRequest("Collinear covariates leave this coefficient undetermined. Drop one of them.", "curve")
    line, top = linearised(replace(branch, exact=None), [as_found]), branch.top.point.value
    if likelihood.kinked:
        likelihood = likelihood.smoothed(smoothing_width(likelihood, 1e-6))
    ridge = Ridge(likelihood, target, branch.inside, top, line.spread[0], on_edge)
    return ridge.curve(line.value.item(), top.item() + 0.0, confidence)


def _value(height: float, names: list[str], slopes: tuple[Array, Array] | None) -> LikelihoodValue:
    possible = bool(np.isfinite(height))
    value = LikelihoodValue(height + 0.0, plain_likelihood(height)) if possible else LikelihoodValue(None, 0.0)
    value.with_respect_to = names
    if slopes:
        gradient, hessian = (table if possible else table * np.nan for table in slopes)
        value.gradient, value.hessian = finite(gradient.tolist()), finite_rows(hessian)
    return value


def _working_coefficients(design: Design, names: list[str], given: Mapping[str, Real]) -> tuple[Array, Array]:
    """The solver's coefficients, and their derivatives in the named ones."""
    require(names, given)
    named, kept = np.array([given[name] for name in names]), [name not in design.dependent for name in design.names]
    for name, is_kept in zip(names, kept, strict=True):
        if given[name] and not is_kept:
            detail = "This covariate is a combination of the others. Drop it, or give it 0, as a fit does."
            raise InvalidRequest(detail, "parameters", name)
    centring = np.eye(len(names))
    centring[0, 1:] = design.centres[1:]
    inverse = np.linalg.inv(design.basis[:, kept].T)
    return inverse @ (centring @ named)[kept], inverse @ centring[kept] * np.where(kept, 1, np.nan)


def _at(model: Model, sample: Sample, parameters: dict[str, Real]) -> LikelihoodValue:
    family, names = model.family, _free_names(model)
    for name, value in model.fixed.items():
        if parameters.setdefault(name, value) != value:
            raise InvalidRequest(f"`fixed` sets this parameter to {value:.15g}.", "parameters", name)
    theta, chain, coefficients = np.empty(0), np.empty((0, 0)), list[str]()
    if model.design and model.regress:
        coefficients = names[: len(model.design.names)]
        theta, chain = _working_coefficients(model.design, coefficients, parameters)
        if wrong := next((name for name in parameters if name not in (*names, *model.fixed)), None):
            raise InvalidRequest(
                f"{quoted(wrong)} is no parameter here. {suggestion(wrong, names)}", "parameters", wrong
            )
        parameters = {name: value for name, value in parameters.items() if name not in coefficients}
        # A stand-in for the regressed parameter, at the middle of the covariates.
        parameters[model.regress] = family.parameters[model.regress].natural(np.clip(theta[0], -30, 30))
    values = all_values(family, parameters)
    family.verify(*values.values())
    if errors := support_errors(sample, model.support, family.name):
        raise errors[0]

    scalars, observed = model.layout.scalars, observe(sample, model.support)
    pins = tuple((name, float(values[name])) for name in scalars if values[name] in family.parameters[name].edges)
    held = replace(model, pins=pins, as_given=True)
    theta = np.append(theta, [values[name] for name in held.layout.scalars])
    point = Likelihood(held, observed)(theta[:, None], np.zeros(1, dtype=np.intp))
    height = point.value.item()
    if family.lower_end:
        lowest, highest = observed.ends
        if values[family.lower_end] > lowest or values.get(family.upper_end or "", np.inf) < highest:
            height = -np.inf

    names = [*coefficients, *scalars]
    moving = np.array([index for index, name in enumerate(names) if name not in dict(pins)], dtype=np.intp)
    gradient, hessian = point.gradient[:, 0], point.hessian[:, :, 0]
    if width := len(chain):
        gradient = np.append(gradient[:width] @ chain, gradient[width:])
        for _ in range(2):
            hessian = np.hstack([hessian[:, :width] @ chain, hessian[:, width:]]).T
    slopes = np.full(len(names), np.nan), np.full((len(names), len(names)), np.nan)
    slopes[0][moving], slopes[1][np.ix_(moving, moving)] = gradient, hessian
    return _value(height, names, slopes)


def _with_defaults(family: Family, fields: dict[str, Any], parameters: Mapping[str, Real]) -> dict[str, Any]:
    """A parameter that is never estimated, such as a threshold, is fixed wherever `parameters` puts it."""
    known, fixed = {name: parameters[name] for name in family.defaults if name in parameters}, fields.get("fixed", {})
    checked_values(family, known, "parameters")
    return fields | {"fixed": {**known, **fixed}} if isinstance(fixed, Mapping) else fields


def _joint_at(joint: Joint, sample: Sample, parameters: Mapping[str, Real]) -> LikelihoodValue:
    if errors := joint.faults(sample):
        raise errors[0]
    joint, rows = joint.read(sample)
    joint, values = joint.at(parameters)
    slopes = None
    if joint.listed <= MOST_LISTED:
        slopes = joint.derivatives(rows.total, joint.summarise(rows)[:, 0], values)
    return _value(float(rows.sum(joint.log_density(rows.x, values))), joint.names[: joint.listed], slopes)


def _joint_curve(solved: JointSolved, name: str, confidence: float) -> LikelihoodCurve:
    joint, fitted = solved.joint, solved.fitted
    index = _index_of(name, joint.names)
    if not (chart := chart_of(fitted, [index])):
        raise too_large_to_profile("curve")
    error = np.sqrt(joint.covariance(fitted.values, np.array([index]), np.array([index]))[0] / fitted.n)
    ridge = ridge_of([chart], Formula([index], domain=joint.domain(index)), fitted.n, error, name)
    return ridge.curve(fitted.values[index].item(), solved.height.item(), confidence)


@np.errstate(all="ignore")
def likelihood(model: ModelSpec, observations: Column, **options: Unpack[LikelihoodFields]) -> LikelihoodValue:
    """The log-likelihood and its derivatives at `parameters`, and the profile of the parameter that `curve` names.

    >>> likelihood("bernoulli", "HHTHH", parameters={"p": 0.5}).gradient
    [6.0]
    """
    fields = given(options, LikelihoodFields)
    family, confidence, name = assumed(family_of(model), fields), read_asked(fields).confidence, fields.get("curve")
    if name is None and "parameters" not in fields:
        raise InvalidRequest("Give `parameters`, or a parameter's name as `curve`, or both.", "parameters")
    parameters = parameter_map(fields["parameters"]) if "parameters" in fields else None
    sample = read_sample(observations, family.observes, fields)
    if isinstance(family, Family):
        built, sample = build_model(family, flattened(sample), _with_defaults(family, fields, parameters or {}))
        value = None if parameters is None else _at(built, sample, parameters)
        if name is not None:
            _index_of(name, _free_names(built))
        curve = None if name is None else profile_curve(solve(built, sample), name, confidence)
    else:
        value = None if parameters is None else _joint_at(family, sample, parameters)
        curve = None if name is None else _joint_curve(solve_joint(family, sample).only(), name, confidence)
    if curve:
        value = value or LikelihoodValue(curve.maximum, plain_likelihood(curve.maximum))
        value.curve = curve
    assert value is not None
    return value
