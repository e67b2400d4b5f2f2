"""The answer to many fits at once, as columns with an entry for each fitted group.

Columns of numbers are float arrays, in which NaN stands where a single fit has null.
"""

from dataclasses import dataclass
from typing import Any

from thetahat.core.arrays import Array
from thetahat.core.errors import ThetahatError


@dataclass(slots=True)
class IntervalColumns:
    lower: Array
    upper: Array
    method: Array
    """Strings."""


@dataclass(slots=True)
class QuantileColumns(IntervalColumns):
    probability: float
    value: Array


@dataclass(slots=True)
class ProbabilityColumns(IntervalColumns):
    probability: Array
    value: float


@dataclass(slots=True)
class EstimatedColumns(IntervalColumns):
    value: Array
    standard_error: Array


@dataclass(slots=True)
class PredictionColumns:
    at: dict[str, float | bool | str]
    parameters: dict[str, EstimatedColumns]
    quantiles: list[QuantileColumns]
    probabilities_at: list[ProbabilityColumns]


@dataclass(slots=True)
class GroupFits:
    model: str | dict[str, Any]
    groups: list[Any]
    """The labels of the fitted groups, in order of first appearance."""
    n: Array
    status: Array
    """Strings."""
    limit: Array
    """The name of the family at whose limit a group's supremum lies, or None."""
    log_likelihood: Array
    aic: Array
    aicc: Array
    bic: Array
    estimate: dict[str, Array]
    standard_errors: dict[str, Array]
    intervals: dict[str, IntervalColumns]
    quantiles: list[QuantileColumns]
    probabilities_at: list[ProbabilityColumns]
    derived: dict[str, EstimatedColumns]
    predictions: list[PredictionColumns]
    errors: dict[str, ThetahatError]
    """Why each other group has no fit, by its label as text."""
    dropped: int
