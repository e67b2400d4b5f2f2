"""How `auto` chooses between Wald and profile intervals, and corrects both for a small sample.

The thresholds are the cheapest that keep the promised coverage; `benchmarks/coverage.py` measures it.
"""

from functools import lru_cache

import numpy as np
from scipy import special

from thetahat.core.arrays import Array, Real, anywhere, everywhere
from thetahat.core.families.pivots import per_count
from thetahat.core.inference.asked import Asked
from thetahat.core.inference.question import Question
from thetahat.core.inference.wald import Linearised
from thetahat.core.models.layout import Layout
from thetahat.core.models.model import Model

_WALD_FOR_ALL_FROM = 1_000
"""Events, from which Wald also serves quantiles and other targets that are far from linear, and truncated data.

A family whose own parameters need hundreds of events needs five times as many for its quantiles.
"""
_WALD_FOR_ONE_SIDE_FROM = 10_000
"""Wald misses more on one side than on the other, and only a two-sided interval gains by the balance."""
_MOST_LOG_ERROR = 0.26
"""A shape, a rate or a share that is known less well than this has a lopsided likelihood, whatever n is."""
_SHARING = 0.5
_MOST_PROFILE_WORK = 3e9
"""Multiplications, past which a regression keeps to Wald. Other models have few targets, and get ten times as many."""


def _events_for_parameters(question: Question, events: Real) -> Real:
    """From how many events Wald serves the parameters."""
    model, observed = question.branch.likelihood.model, question.likelihood.observed
    usual = max(model.family.wald_from, 15 * model.size if model.regress else 0)
    if question.asked.bound != "both":
        return max(usual, _WALD_FOR_ONE_SIDE_FROM)
    if question.on_edge:
        return max(usual, _WALD_FOR_ALL_FROM)
    if observed.complete:
        return usual
    # The more is censored, the further out a scale or a location lies: it comes to act like a far quantile.
    if_censored = usual * (question.likelihood.weight(question.branch.groups) / events) ** 2
    is_truncated = question.has_rows_in([term for term in observed.terms if term.sign < 0])
    return np.maximum(usual, np.minimum(np.where(is_truncated, np.inf, if_censored), _WALD_FOR_ALL_FROM))


@lru_cache(maxsize=512)
def _vague_from(layout: Layout) -> Array:
    """For each scalar coordinate that is a shape, the variance from which it is vague. A scale or an end never is."""
    family = layout.family
    domains = [(family.parameters[name], name in (family.lower_end, family.upper_end)) for name in layout.scalars]
    units = [d.unit if isinstance(d.unit, float) and not (d.has_units or is_end) else np.inf for d, is_end in domains]
    return np.array([(_MOST_LOG_ERROR * unit) ** 2 for unit in units]).reshape(-1, 1)


def _leans_on_a_vague_shape(model: Model, line: Linearised) -> Array | None:
    """Which targets take half their variance from such a shape, and so share its lopsided likelihood."""
    variances = line.covariance.diagonal().T[model.coefficients :]
    if not anywhere(is_vague := variances > _vague_from(model.layout)):
        return None
    shared = np.einsum("tip,ijp->tjp", line.gradient, line.covariance[:, model.coefficients :])
    return np.asarray((is_vague & (shared**2 > 0.5 * variances * line.spread[:, None] ** 2)).any(axis=1))


def wald_suffices(question: Question, events: Real) -> Array:
    """For each target and group."""
    likelihood, targets, line = question.branch.likelihood, question.targets, question.line
    model, enough_for_parameters = likelihood.model, events >= _events_for_parameters(question, events)
    for_others = _WALD_FOR_ALL_FROM * (5 if model.family.wald_from >= 500 else 1)
    enough_for_others = enough_for_parameters & (events >= for_others)
    suffices = np.empty(line.spread.shape, dtype=bool)
    for i, target in enumerate(targets):
        is_exempt = target.domain.has_units or target.domain.is_real_line or target.section == "quantiles"
        well_known = line.spread[i] < (np.inf if is_exempt else _MOST_LOG_ERROR)
        suffices[i] = well_known & (enough_for_parameters if target.section == "parameters" else enough_for_others)
    if (leaning := _leans_on_a_vague_shape(model, line)) is not None:
        suffices &= ~leaning
    if model.regress and model.family.support.discrete:
        # A rare outcome or level leaves a coefficient with few events, however many rows there are.
        suffices &= np.einsum("iip->ip", line.covariance)[: model.coefficients].max(axis=0) < 0.5
    if everywhere(suffices):
        return suffices
    work = 30 * len(targets) * likelihood.cost / likelihood.observed.groups
    return np.isfinite(line.spread) if work > _MOST_PROFILE_WORK * (1 if model.regress else 10) else suffices


def corrected(level: float, n: Real, freedom: Real) -> tuple[Real, Real]:
    """In place of the normal quantile: for Wald, and for the signed root of the likelihood ratio.

    They make both exact for a normal mean or regression on n rows, and carry that to any model that estimates a spread.
    """
    t = per_count(lambda count: special.stdtrit(count, level), freedom)
    return t * np.sqrt(n / freedom), np.sign(t) * np.sqrt(n * np.log1p(t * t / freedom))


def critical_values(model: Model, events: Real, asked: Asked) -> list[tuple[int, Real, Real]]:
    """Each side that is wanted, with its critical value for Wald and for the signed root."""
    side, level = asked.sides[-1]
    if asked.method in ("wald", "profile") or len(model.layout.coordinates) < 2:
        wald = root = special.ndtri(level)
    else:
        freedom = np.maximum(events - model.size + (len(model.layout.coordinates) == 2), 2)
        wald, root = corrected(level, np.maximum(events, freedom), freedom)
        if (count := len(model.layout.coordinates)) > 3:
            # Parts of a model that share the rows, as in a mixture, each see only some. The factor is by simulation.
            factor = np.sqrt(1 + _SHARING * count**2 / np.maximum(events, 4 * count))
            wald, root = wald * factor, root * factor
    return [(0, -wald, -root), (1, wald, root)] if asked.bound == "both" else [(side, wald, root)]


def near_an_end(
    jumps: Array, spread: Array, roots: list[tuple[int, Real]], confidence: float
) -> tuple[Array, list[tuple[int, Real]]]:
    """Which targets feel the error of an estimated end of the support, and the `roots` that allow for it.

    That error is exponential, with a mean of `jumps`. Once it is half the normal error, `spread`, twice the drop in
    the log-likelihood is close to chi-square with two degrees of freedom, not one.
    """
    share, at_end = np.fmin(np.square(2 * jumps / spread), 1), -2 * np.log1p(-confidence)
    moved = [(side, np.sign(root) * np.sqrt(root**2 + share * (at_end - root**2))) for side, root in roots]
    return share > 0.02, moved
