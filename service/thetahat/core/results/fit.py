"""The answer to one fit."""

from dataclasses import dataclass, field
from typing import Any, Literal

from thetahat.core.results import Result

Status = Literal["maximum", "boundary", "non_unique"]
Method = Literal["exact", "wilson", "wald", "profile", "bootstrap"]
Matrix = list[list[float | None]]


@dataclass(slots=True)
class Notice(Result):
    """Something to know before acting on the answer."""

    code: str
    """A stable name, such as `overfit`."""
    message: str
    """What it means here, and what to try."""


@dataclass(slots=True)
class Count(Result):
    """How many free parameters an assumption needs."""

    formula: str
    """The count as arithmetic, such as `2^8 - 1`."""
    count: int | None
    """Null above 2^53."""
    log10: float | None
    """The count's base-10 log. Null when the count is 0."""


@dataclass(slots=True)
class ByAssumption(Result):
    """Free parameters for N observations of a family with k free parameters and K outcomes."""

    iid: Count | None
    """k: every observation has the same distribution."""
    independent: Count | None
    """N k: each has its own. Null for a regression, or where N is not whole."""
    general: Count | None
    """K^N - 1: any joint distribution. Also null where there are infinitely many outcomes."""


@dataclass(slots=True)
class ParameterCount(Result):
    """How many parameters the model has."""

    free: int | None
    """Estimated from the data. Null above 2^53."""
    fixed: int
    """Given as known."""
    total: int | None
    """Free plus fixed. Null above 2^53."""
    by_assumption: ByAssumption
    """What weaker assumptions would cost."""


@dataclass(slots=True)
class Interval(Result):
    """A confidence interval."""

    lower: float | None
    """Null where it is unbounded, or only an upper bound was asked for."""
    upper: float | None
    """Null where it is unbounded, or only a lower bound was asked for."""
    method: Method
    """How it was found."""


@dataclass(slots=True)
class CurvePoint(Result):
    """A point on the fitted CDF. Its interval is for `value` in `quantiles`, and otherwise for `probability`."""

    probability: float | None
    """P(X <= value). Null where the fit does not determine it."""
    value: float | None
    """On the scale of the data. Null where it is infinite, or the fit does not determine it."""
    lower: float | None
    """Null where it is unbounded, or only an upper bound was asked for."""
    upper: float | None
    """Null where it is unbounded, or only a lower bound was asked for."""
    method: Method
    """How the interval was found."""


@dataclass(slots=True)
class Estimated(Result):
    """A function of the parameters, with its uncertainty."""

    value: float | None
    """Its MLE: the function at the MLE. Null where that is infinite or undefined."""
    standard_error: float | None
    """By the delta method. Null where that theory does not hold."""
    lower: float | None
    """Null where it is unbounded, or only an upper bound was asked for."""
    upper: float | None
    """Null where it is unbounded, or only a lower bound was asked for."""
    method: Method
    """How the interval was found."""


@dataclass(slots=True)
class Prediction(Result):
    """A regression at one setting of its covariates."""

    at: dict[str, float | bool | str]
    """The covariates, as asked."""
    parameters: dict[str, Estimated]
    """The family's parameters there."""
    quantiles: list[CurvePoint]
    """The requested quantiles there."""
    probabilities_at: list[CurvePoint]
    """The CDF at the requested points there."""


@dataclass(slots=True)
class Covariance(Result):
    """The inverse of the observed information."""

    parameters: list[str]
    """The order of the rows and columns."""
    matrix: Matrix
    """On the parameters' own scales. An entry is null where a standard error is."""


@dataclass(slots=True)
class SolverReport(Result):
    """The evidence that the estimate is a maximum."""

    method: Literal["closed_form", "newton"]
    """How the estimate was found."""
    iterations: int
    """Newton steps on the full data."""
    gradient: list[float | None]
    """Of the log-likelihood, in the order of `covariance.parameters`. Null on an edge or at a kink."""
    hessian: Matrix
    """Its second derivatives. Null on an edge or at a kink."""
    global_: bool
    """False where the likelihood is unbounded at a degenerate edge, so that this is the best proper maximum."""


@dataclass(slots=True)
class Limit(Result):
    """The family that the model turns into as parameters run off."""

    model: str
    """Its name."""
    estimate: dict[str, float | None]
    """Its MLE. Null for a parameter that runs off in turn."""


@dataclass(slots=True)
class Posterior(Result):
    """The beta posterior for p."""

    alpha: float
    """The prior's alpha plus the successes."""
    beta: float
    """The prior's beta plus the failures."""
    mean: float
    """The posterior mean."""
    mode: float | None
    """The posterior mode. Null where it is not unique."""
    lower: float | None
    """The lower end of the equal-tailed credible interval. Null where only an upper bound was asked for."""
    upper: float | None
    """Its upper end. Null where only a lower bound was asked for."""


@dataclass(slots=True)
class BootstrapReport(Result):
    """How the resampling went."""

    replicates: int
    """How many resamples were drawn."""
    failed: int
    """How many had no maximum, and were left out."""


@dataclass(slots=True)
class Fit(Result):
    """A verified maximum likelihood estimate."""

    model: str | dict[str, Any]
    """The model, as asked."""
    n: int | float
    """The number of observations: the sum of the weights."""
    estimate: dict[str, float | None]
    """The MLE, fixed parameters included. Null for a parameter that runs off to `limit`."""
    log_likelihood: float
    """The natural log, with all constants."""
    likelihood: float | None
    """Null when a double cannot hold it."""
    parameter_count: ParameterCount
    """How many parameters the model has."""
    standard_errors: dict[str, float | None]
    """From the observed information. Null where that theory does not hold, such as on a boundary."""
    intervals: dict[str, Interval]
    """A confidence interval for each parameter that is not fixed."""
    covariance: Covariance | None
    """Null where there are too many parameters to list it."""
    aic: float | None
    """Akaike's criterion; lower is better. Null where there are over 2^53 parameters."""
    aicc: float | None
    """AIC corrected for a small sample. Also null unless n exceeds the free parameters by more than 1."""
    bic: float | None
    """The Bayesian criterion; lower is better. Null where there are over 2^53 parameters."""
    status: Status
    """`maximum`; `boundary`: on an edge, or at `limit`; `non_unique`: one point of a flat top."""
    solver: SolverReport
    """The evidence that the estimate is a maximum."""
    warnings: list[Notice]
    """Things to know before acting on the answer."""
    dropped: int = 0
    """How many rows `missing: "drop"` left out."""
    limit: Limit | None = None
    """Null unless the supremum is another family."""
    quantiles: list[CurvePoint] = field(default_factory=list)
    """The requested quantiles. For a regression, see `predictions`."""
    probabilities_at: list[CurvePoint] = field(default_factory=list)
    """The CDF at the requested points. For a regression, see `predictions`."""
    derived: dict[str, Estimated] = field(default_factory=dict)
    """The requested functions of the parameters."""
    predictions: list[Prediction] = field(default_factory=list)
    """One for each entry of `predict_at`."""
    posterior: Posterior | None = None
    """Null unless a `prior` was given."""
    bootstrap: BootstrapReport | None = None
    """Null unless the intervals are by bootstrap."""
