"""Why there is no maximum, in plain words."""

import numpy as np

from thetahat.core.arrays import Array, Real, anywhere
from thetahat.core.data.observed import Observed
from thetahat.core.data.rows import Rows
from thetahat.core.errors import InvalidRequest, NoMLE, NotConverged, OutsideSupport, ThetahatError, quoted
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.models.mixture import Mixture
from thetahat.core.models.model import Model
from thetahat.core.solver.climbing import weakest_directions
from thetahat.core.solver.newton import DEGENERATE, DIVERGED, IMPOSSIBLE, NEAR_EDGE, RAN_OFF, STALLED, Climbs
from thetahat.core.solver.starts import least_squares, shifts_data

_VAST = 1e140


def _magnitude(rows: Rows) -> Array:
    return np.atleast_1d(np.maximum(rows.maximum, -rows.minimum))


def _out_of_range() -> InvalidRequest:
    detail = "The observations pass 1e140, or are all under 1e-140, where a double cannot hold their squares."
    return InvalidRequest(f"{detail} Send them in other units, or send their logs.", "observations")


def _is_constant(observed: Observed) -> Real:
    rows = observed.exact
    # The first and the last row of a group nearly always settle it.
    alike = rows.x[0] == rows.x[-1] if rows.groups == 1 else rows.x[rows.offsets[:-1]] == rows.x[rows.offsets[1:] - 1]
    return alike & (rows.minimum == rows.maximum) if anywhere(alike) else False


def _fits_exactly(model: Model, observed: Observed) -> Real:
    rows = observed.sketch(1_000, thorough=False).points if observed.size > 5_000 * observed.groups else observed.exact
    residuals = least_squares(model, rows)[1]
    size = np.sqrt(rows.mean_square(0.0)) if model.family.support.lower < 0 else abs(residuals.mean)
    return residuals.sd <= 1e-12 * size


def plain_causes(model: Model, observed: Observed) -> dict[int, ThetahatError]:
    """The groups that can be seen to have no maximum without a search."""
    family, causes = model.family, []
    if (
        not observed.complete
        and model.size
        and not family.support.discrete
        and not model.fixed.keys() - family.defaults.keys()
    ):
        total = observed.rows.total
        cure = "so the data bound the distribution from one side only. Send one event, or a value on the other side."
        causes.append((observed.total_of("above") >= total, f"Every row is right-censored, {cure}"))
        causes.append((observed.total_of("at_most") >= total, f"Every row is left-censored, {cure}"))
    if not observed.is_uncensored and model.size:
        is_blank = observed.total_of("exact", "above", "at_most", "between") + 0 * observed.rows.total == 0
        causes.append((is_blank, "Every row is censored so that it allows any value. Send rows that say something."))
    if family.collapses and not family.support.discrete and not model.fixed and observed.is_uncensored:
        cure = (
            "the likelihood grows without bound as the spread shrinks to 0. "
            "Send more data, fix the spread with `fixed`, or send rounded values as intervals."
        )
        causes.append((_is_constant(observed), f"There is only one distinct value, so {cure}"))
        if shifts_data(model):
            causes.append((_fits_exactly(model, observed), f"The covariates fit the observations exactly, so {cure}"))
    errors: dict[int, ThetahatError] = {
        group: NoMLE(detail, "observations")
        for mask, detail in reversed(causes)
        if anywhere(mask)
        for group in np.flatnonzero(mask).tolist()
    }
    # Squares that underflow lose digits without a sign, so tiny data are refused before the search.
    if anywhere(abs(observed.rows.mean) < 1 / _VAST):
        size = _magnitude(observed.rows)
        errors |= dict.fromkeys(np.flatnonzero((size > 0) & (size < 1 / _VAST)).tolist(), _out_of_range())
    return errors


def undetermined_covariates(likelihood: Likelihood, climb: Climbs) -> list[str]:
    """The coefficients, other than the intercept, that change along one climb's direction of least curvature."""
    model = likelihood.model
    if not model.design or model.coefficients < 2:
        return []
    direction, units = (table[:, 0] for table in weakest_directions(likelihood, climb))
    if abs(direction / units)[1 : model.coefficients].max() < 0.02:
        return []
    effects = abs(model.design.forms() @ direction[: model.coefficients]) * model.design.spans
    return [
        name
        for name, effect in zip(model.design.names[1:], effects[1:], strict=True)
        if effect > 0.05 * effects[1:].max()
    ]


def _running(likelihood: Likelihood, climb: Climbs) -> str:
    """The parameters that moved furthest, and where they were going."""
    model, theta = likelihood.model, climb.point.theta
    units = np.broadcast_to(likelihood.units(climb.point, climb.problems), theta.shape)
    start = likelihood.units(likelihood(climb.start, climb.problems), climb.problems)
    travel = model.at_intercept(np.nan_to_num((theta - climb.start) / np.maximum(units, start)))[:, 0]
    phrases = []
    for name, distance in zip(model.layout.coordinates, travel, strict=True):
        if abs(distance) >= 0.5 * abs(travel).max():
            domain = model.layout.domains[name]
            end = domain.upper if distance > 0 else domain.lower
            goal = f"{end:g}".replace("inf", "infinity") if isinstance(end, float) else "its limit"
            phrases.append(f"{name} goes to {goal}")
    return " and ".join(phrases[:4])


def explained(likelihood: Likelihood, climb: Climbs) -> ThetahatError:
    """The error for one failed climb."""
    model, family, outcome = likelihood.model, likelihood.model.family, climb.outcome.item()
    if _magnitude(likelihood.observed.rows)[climb.problems.item()] > _VAST:
        return _out_of_range()
    if outcome == IMPOSSIBLE and not np.isfinite(climb.start).all():
        return NoMLE(f"The likelihood keeps rising towards an edge that is no {family.name}. {family.no_maximum}")
    if outcome == IMPOSSIBLE and (not model.size or family.guesses):
        values = "the fixed parameters" if not model.size else "any parameters that were tried"
        detail = f"Some observation has a density of 0, or none that is finite, at {values}."
        return OutsideSupport(f"{detail} Check the observations and the model.", "observations")
    # With no exact row the likelihood is at most 1, so a climb that was far away and still gaining was only stuck.
    is_stuck = outcome == DIVERGED and not likelihood.observed.exact.counts[climb.problems.item()]
    if is_stuck or outcome in (IMPOSSIBLE, STALLED, NEAR_EDGE):
        return NotConverged(
            "No maximum could be verified: the solver stopped where the slope was not zero. "
            "Look for extreme observations, or try a simpler model or `fixed`."
        )
    if isinstance(family, Mixture):
        if outcome == RAN_OFF and "weight[" not in (running := _running(likelihood, climb)):
            return NoMLE(
                f"The likelihood keeps rising as {running}, so a component is no {family.component.name} any more. "
                "Fix that parameter, ask for fewer components, or mix a simpler family."
            )
        return NoMLE(
            f"Every climb ended with a component that vanishes, repeats another, or is a spike. {family.no_maximum}"
        )
    if outcome == RAN_OFF and (names := undetermined_covariates(likelihood, climb)):
        return NoMLE(
            f"The coefficient of {', '.join(map(quoted, names[:10]))} runs off to infinity: it separates the outcomes, "
            "or marks rows that are all 0 or all censored. Drop that covariate, merge levels, or send more data.",
            "covariates",
        )
    if abs(climb.point.value.item()) < 1e-6:
        return NoMLE(
            f"The likelihood approaches 1 as {_running(likelihood, climb)}: the distribution closes in on values that "
            "agree with every row. Send more data that differ, or fix a parameter."
        )
    rises = "keeps rising" if outcome in (RAN_OFF, DEGENERATE) else "rises without limit"
    hint = "" if likelihood.observed.complete else " Heavy censoring or truncation can leave too little to go on."
    return NoMLE(f"The likelihood {rises} as {_running(likelihood, climb)}. {family.no_maximum}{hint}")
