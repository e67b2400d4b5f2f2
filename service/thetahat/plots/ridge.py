"""A fit, and the profile likelihood of one of its parameters."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from thetahat.core.errors import InvalidRequest
from thetahat.core.families.base import Family
from thetahat.core.inference.asked import Asked, read_asked
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.models.spec import family_of
from thetahat.core.results.evaluation import LikelihoodCurve
from thetahat.core.results.fit import Fit
from thetahat.core.solver.search import search
from thetahat.core.tasks.fields import Column, ModelSpec
from thetahat.core.tasks.fit import fit as fit_model
from thetahat.core.tasks.likelihood import LikelihoodFields, likelihood, profile_curve
from thetahat.core.tasks.preparing import assumed
from thetahat.core.tasks.report import report
from thetahat.core.tasks.solving import Solved
from thetahat.plots.solving import solved_fit

_LONG_FROM = 20_000
_SKETCH_ROWS = 2_000
_MOST_STRETCH = 1.25


def _first_free(fit: Fit) -> str:
    if not fit.intervals:
        raise InvalidRequest("Every parameter is fixed, so the likelihood is one number. Free one.", "fixed")
    return min(fit.intervals, key=lambda name: fit.estimate[name] is None)


def _by_sketch(solved: Solved, fit: Fit, name: str, confidence: float) -> LikelihoodCurve | None:
    """A profile takes hundreds of passes, so long data lend it only their estimate, standard error and maximum.

    A sketch gives the rest: the small departure from a parabola. None where the sketch is unlike the data.
    """
    model, observed = solved.likelihood.model, solved.likelihood.observed
    estimate, error = fit.estimate.get(name), fit.standard_errors.get(name)
    if observed.size < _LONG_FROM or estimate is None or not error:
        return None
    sketch = Likelihood(model, observed.sketch(_SKETCH_ROWS, thorough=True))
    branches = search(sketch, solved.only().groups).branches
    if not branches:
        return None
    rough = report(fit.model, sketch, branches[0], Asked(method="wald"))
    centre, spread = rough.estimate[name], rough.standard_errors[name]
    if (
        rough.status != fit.status
        or centre is None
        or not spread
        or abs(np.log(error / spread)) > np.log(_MOST_STRETCH)
    ):
        return None
    curve = profile_curve(Solved(sketch, branches, {}), name, confidence)
    return replace(
        curve,
        values=[estimate + (value - centre) * error / spread for value in curve.values],
        log_likelihood=[height - curve.maximum + fit.log_likelihood for height in curve.log_likelihood],
        estimate=estimate,
        maximum=fit.log_likelihood,
    )


def fit_and_profile(
    model: ModelSpec, observations: Column, fields: Mapping[str, Any], name: str | None
) -> tuple[Fit, LikelihoodCurve]:
    """Without a `name`, the profile is that of the first free parameter."""
    family, asked = assumed(family_of(model), fields), read_asked(fields)
    if not isinstance(family, Family):
        fit = fit_model(model, observations, **fields)
        shared = {key: value for key, value in fields.items() if key in LikelihoodFields.__optional_keys__}
        shared["curve"] = name or _first_free(fit)
        curve = likelihood(model, observations, **shared).curve
        assert curve is not None
        return fit, curve
    solved, fit = solved_fit(model, family, observations, fields)
    name = name or _first_free(fit)
    return fit, _by_sketch(solved, fit, name, asked.confidence) or profile_curve(solved, name, asked.confidence)
