"""A likelihood, a distribution or an estimator, at parameters that the caller chose."""

from dataclasses import dataclass

from thetahat.core.arrays import Array
from thetahat.core.results import Result
from thetahat.core.results.fit import Matrix


@dataclass(slots=True)
class LikelihoodCurve(Result):
    """The profile likelihood of one parameter: at each of its values, the others are at their best."""

    parameter: str
    """Its name."""
    values: list[float]
    """Ascending. They reach past both ends of the interval, or far along an open one."""
    log_likelihood: list[float]
    """At each value."""
    estimate: float | None
    """The MLE, which is among `values`. Null where it runs off to a limit."""
    maximum: float
    """The log-likelihood at the MLE."""


@dataclass(slots=True)
class LikelihoodValue(Result):
    """The likelihood at `parameters`; without them, at the MLE."""

    log_likelihood: float | None
    """The natural log, with all constants. Null where the data are impossible."""
    likelihood: float | None
    """0 where the data are impossible. Null when a double cannot hold it."""
    with_respect_to: list[str] | None = None
    """The order of `gradient` and `hessian`. It leaves out what is fixed, and the last of shares that add up to 1.
    Null without `parameters`."""
    gradient: list[float | None] | None = None
    """Of the log-likelihood, on the parameters' own scales. An entry is null on an edge, at a kink, or where the data
    are impossible. Null without `parameters`, or where there are too many to list."""
    hessian: Matrix | None = None
    """Its second derivatives. Null where `gradient` is."""
    curve: LikelihoodCurve | None = None
    """Null unless it was asked for."""


@dataclass(slots=True)
class Distribution(Result):
    """A distribution with known parameters."""

    parameters: dict[str, float]
    """All of them. With `marginal` or `given`, those of that normal, indexed from 1 again."""
    density: list[float | None]
    """At each of `at`; the mass, if it is discrete. Null where it is infinite."""
    log_density: list[float | None]
    """Null where the density is 0 or infinite."""
    cdf: list[float | None] | None
    """P(X <= x) at each of `at`. Null for labels and vectors."""
    survival: list[float | None] | None
    """P(X > x) at each of `at`. Null for labels and vectors."""
    quantiles: list[float | None]
    """The least x whose CDF reaches each probability. Null where a double cannot hold it."""
    probability_between: float | None
    """P(a < X <= b). Null without `between`."""
    mean: float | list[float | None] | None
    """For several coordinates, that of each. Null where it is infinite or undefined, and for labels."""
    second_moment: float | list[float | None] | None
    """The mean of X^2, in the form of `mean`."""
    variance: float | list[float | None] | None
    """In the form of `mean`."""


@dataclass(slots=True)
class Draws:
    observations: Array
    """Numbers, labels, or a row for each vector."""


@dataclass(slots=True)
class SampleSizeResult(Result):
    """How the MLE did on the simulated samples of one size."""

    n: int
    """The size."""
    bias: dict[str, float | None]
    """The mean of the estimate minus the truth, over the fits in which it is finite. Null if there is none."""
    rmse: dict[str, float | None]
    """The root of the mean squared error, over the same fits."""
    coverage: dict[str, float | None]
    """The share of the fits whose interval holds the truth. Null if every one failed."""
    failed: int
    """How many samples had no maximum."""
    at_limit: int
    """How many fits ended at a limit, where a parameter runs off."""


@dataclass(slots=True)
class Consistency(Result):
    """The estimator closing in on the truth as n grows."""

    parameters: dict[str, float]
    """The truth. A mixture's components are in the order that a fit gives them."""
    replicates: int
    """How many samples of each size were drawn."""
    confidence: float
    """The level of the intervals."""
    results: list[SampleSizeResult]
    """One for each of `sample_sizes`."""
