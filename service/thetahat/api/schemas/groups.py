"""How `core.results.groups` looks on the wire. These only document it: the answer is written from its arrays."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from thetahat.api.schemas.problem import Problem
from thetahat.core.results import Result
from thetahat.core.results.fit import Method, Status

Column = list[float | None]
# Described by their types, since the docstrings of a dataclass's fields are not inherited.
Lower = Annotated[Column, Field(description="Null where it is unbounded, or only an upper bound was asked for.")]
Upper = Annotated[Column, Field(description="Null where it is unbounded, or only a lower bound was asked for.")]
Methods = Annotated[list[Method], Field(description="How each interval was found.")]


@dataclass
class GroupIntervals(Result):
    """A confidence interval for each group."""

    lower: Lower
    upper: Upper
    method: Methods


@dataclass
class GroupQuantiles(GroupIntervals):
    """One quantile of each group, with its interval."""

    probability: float
    """As asked."""
    value: Column
    """Null where it is infinite, or the fit does not determine it."""


@dataclass
class GroupProbabilities(GroupIntervals):
    """The CDF of each group at one point, with its interval."""

    probability: Column
    """Null where the fit does not determine it."""
    value: float
    """As asked."""


@dataclass
class GroupEstimates(GroupIntervals):
    """One function of the parameters for each group, with its interval."""

    value: Column
    """Null where it is infinite or undefined."""
    standard_error: Column
    """By the delta method. Null where that theory does not hold."""


@dataclass
class GroupPredictions(Result):
    """Each group's regression at one setting of the covariates."""

    at: dict[str, float | bool | str]
    """The covariates, as asked."""
    parameters: dict[str, GroupEstimates]
    """The family's parameters there."""
    quantiles: list[GroupQuantiles]
    """The requested quantiles there."""
    probabilities_at: list[GroupProbabilities]
    """The CDF at the requested points there."""


@dataclass
class GroupFits(Result):
    """Many fits, as columns with an entry for each fitted group."""

    model: str | dict[str, Any]
    """The model, as asked."""
    groups: list[float | bool | str]
    """The labels of the fitted groups, in order of first appearance."""
    n: list[float]
    """The number of observations: the sum of the weights."""
    status: list[Status]
    """As for a single fit."""
    limit: list[str | None]
    """The family at whose limit the supremum lies. Null where it lies at none."""
    log_likelihood: list[float]
    """The natural log, with all constants."""
    aic: Column
    """Akaike's criterion. Null where there are over 2^53 parameters."""
    aicc: Column
    """AIC corrected for a small sample. Also null unless n exceeds the free parameters by more than 1."""
    bic: Column
    """The Bayesian criterion. Null where there are over 2^53 parameters."""
    estimate: dict[str, Column]
    """The MLE. Null for a parameter that runs off to `limit`."""
    standard_errors: dict[str, Column]
    """From the observed information. Null where that theory does not hold."""
    intervals: dict[str, GroupIntervals]
    """For each parameter that is not fixed."""
    quantiles: list[GroupQuantiles]
    """The requested quantiles."""
    probabilities_at: list[GroupProbabilities]
    """The CDF at the requested points."""
    derived: dict[str, GroupEstimates]
    """The requested functions of the parameters."""
    predictions: list[GroupPredictions]
    """One for each entry of `predict_at`."""
    errors: dict[str, Problem]
    """Why each other group has no fit, by its label as text."""
    dropped: int
    """How many rows `missing: "drop"` left out."""
