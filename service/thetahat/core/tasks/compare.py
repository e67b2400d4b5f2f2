"""Fit several models to one sample, and rank them."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Unpack, cast, get_args

import numpy as np

from thetahat.core.arrays import everywhere
from thetahat.core.budget import check_time
from thetahat.core.data.rows import Rows
from thetahat.core.data.sample import Sample, flattened, read_sample
from thetahat.core.errors import InvalidRequest, NoMLE, NotConverged, OutsideSupport, ThetahatError, TooLarge
from thetahat.core.families import registry
from thetahat.core.families.base import Family
from thetahat.core.inference.asked import Asked, one_of, read_asked
from thetahat.core.inference.goodness import Judge, poor_fit
from thetahat.core.inference.nesting import likelihood_ratio_tests
from thetahat.core.models.spec import build_model, family_of
from thetahat.core.results.compare import Comparison, Criterion, GoodnessOfFit, RankedFit, Skipped
from thetahat.core.results.fit import Fit, Notice
from thetahat.core.tasks.fields import Column, DataFields, ModelSpec, given
from thetahat.core.tasks.report import report
from thetahat.core.tasks.solving import solve

MOST_MODELS = 100
_FIT_FIELDS = [field.name for field in dataclasses.fields(Fit)]


class CompareFields(DataFields, total=False):
    models: Sequence[ModelSpec] | None
    criterion: Criterion | None
    replicates: int | None
    seed: int | None


class _Candidate(NamedTuple):
    spec: Any
    family: Family


class _Entry(NamedTuple):
    score: float
    family: Family
    fit: Fit
    goodness: GoodnessOfFit


def _placed(error: ThetahatError, index: int) -> ThetahatError:
    """An error in `model`, moved to its entry in `models`."""
    return type(error)(error.detail, "models", index, *error.place[1:]) if error.place[:1] == ("model",) else error


def _listed(specs: Any) -> list[_Candidate]:
    if not isinstance(specs, list | tuple) or not specs:
        raise InvalidRequest("Expected a list of one or more models. Leave it out to try all that suit.", "models")
    if len(specs) > MOST_MODELS:
        raise TooLarge(f"A request may compare {MOST_MODELS} models.", "models")
    candidates: list[_Candidate] = []
    for index, spec in enumerate(specs):
        try:
            family = family_of(spec)
        except ThetahatError as error:
            raise _placed(error, index) from None
        if not isinstance(family, Family):
            raise InvalidRequest(f"Only distributions of one number are ranked. {family.name} is not.", "models", index)
        if spec in specs[:index]:
            raise InvalidRequest("This model is listed twice, which would double its weight.", "models", index)
        if candidates and family.support.discrete != candidates[0].family.support.discrete:
            raise InvalidRequest(
                f"Of {candidates[0].family.name} and {family.name}, one is discrete and one continuous, and a mass "
                "cannot be ranked against a density. List models of one kind.",
                "models",
                index,
            )
        candidates.append(_Candidate(spec, family))
    return candidates


def _are_counts(rows: Rows) -> bool:
    if rows.minimum < 0 or not rows.x[0].is_integer():
        return False
    return all(everywhere(ends == np.floor(ends)) for ends in rows.only(["x", "interval_upper"]).columns.values())


def _suited(rows: Rows) -> list[_Candidate]:
    """Nothing in the numbers says that they are angles, so those families have to be asked for."""
    has_trials, has_exposure = "trials" in rows.columns, "exposure" in rows.columns
    discrete = has_trials or has_exposure or _are_counts(rows)
    return [
        _Candidate(name, family)
        for name, family in registry().items()
        if isinstance(family, Family)
        and (family.support.discrete, family.needs_trials) == (discrete, has_trials)
        and not family.support.circular
    ]


def _entry(candidate: _Candidate, sample: Sample, criterion: str, judge: Judge) -> _Entry:
    solved = solve(*build_model(candidate.family, sample, {}))
    fit = report(candidate.spec, solved.likelihood, solved.only(), Asked())
    fit.dropped = sample.dropped
    if (score := getattr(fit, criterion)) is None:
        raise InvalidRequest("AICc needs at least 2 more observations than free parameters. Use aic.", "criterion")
    return _Entry(score, candidate.family, fit, judge(solved.likelihood, solved.only()))


def _nothing_fits(candidates: list[_Candidate], errors: Sequence[ThetahatError]) -> ThetahatError:
    if len({(error.code, error.place) for error in errors}) == 1:
        return errors[0]
    reasons = [f"{candidate.family.name}: {error.detail}" for candidate, error in zip(candidates, errors, strict=True)]
    return NoMLE(f"No model has a fit to these data. {' '.join(reasons[:3])}")


def _notices(best: _Entry, fields: Mapping[str, Any]) -> Iterator[Notice]:
    if best.family.support.discrete and not fields.keys() & {"models", "trials", "exposure"}:
        yield Notice(
            "discrete_assumed",
            "The observations are whole numbers from 0 up, so they were taken as counts. If they are rounded "
            'measurements, list continuous families in `models`, such as ["weibull", "gamma", "lognormal"].',
        )
    if evidence := poor_fit(best.goodness):
        yield Notice(
            "poor_fit",
            f"Even the best model, {best.family.name}, fits poorly: {evidence}. Look at a plot. A mixture, "
            "covariates, or sending rounded values as intervals may help.",
        )


def _ranking(entries: list[_Entry]) -> list[RankedFit]:
    deltas = [entry.score - entries[0].score for entry in entries]
    total = sum(math.exp(-delta / 2) for delta in deltas)
    return [
        RankedFit(
            *(getattr(entry.fit, name) for name in _FIT_FIELDS),
            delta=delta,
            akaike_weight=math.exp(-delta / 2) / total,
            goodness_of_fit=entry.goodness,
        )
        for entry, delta in zip(entries, deltas, strict=True)
    ]


@np.errstate(all="ignore")
def compare(observations: Column, **options: Unpack[CompareFields]) -> Comparison:
    """Every family that suits the data, or those in `models`, best first. `replicates` adds p-values.

    >>> compare([0, 0, 0, 1, 0, 9, 2, 0, 14, 1], models=["poisson", "negative_binomial"]).ranking[0].model
    'negative_binomial'
    """
    fields = given(options, CompareFields)
    criterion, asked = one_of(fields, "criterion", *get_args(Criterion)), read_asked(fields)
    candidates = _listed(fields["models"]) if "models" in fields else []
    are_tosses = isinstance(observations, str) or {c.family.observes for c in candidates} == {"tosses"}
    sample = flattened(read_sample(observations, "tosses" if are_tosses else "numbers", fields))
    candidates = candidates or _suited(sample.compact)
    if len({candidate.family.support.circular for candidate in candidates}) > 1 and np.ptp(sample.rows.x) > 2 * np.pi:
        raise InvalidRequest(
            "These data span more than a turn, so a model of angles cannot be ranked with others.", "models"
        )

    judge = Judge(sample.compact, asked.replicates if "replicates" in fields else 0, asked.seed, len(candidates))
    entries, skipped, errors = [], [], []
    for index, candidate in enumerate(candidates):
        check_time()
        try:
            entries.append(_entry(candidate, sample, criterion, judge))
        except (InvalidRequest, OutsideSupport, NoMLE, NotConverged) as error:
            if error.place[:1] == ("model",):
                raise _placed(error, index) from None
            skipped.append(Skipped(candidate.spec, error.code, error.detail))
            errors.append(error)
    if not entries:
        raise _nothing_fits(candidates, errors)
    entries.sort(key=lambda entry: entry.score)
    return Comparison(
        cast(Criterion, criterion),
        "discrete" if entries[0].family.support.discrete else "continuous",
        _ranking(entries),
        skipped,
        list(likelihood_ratio_tests([(entry.family, entry.fit) for entry in entries])),
        list(_notices(entries[0], fields)),
    )
