"""What the catalogue says of a family."""

from dataclasses import dataclass

from thetahat.core.results import Result


@dataclass(slots=True)
class ParameterInfo(Result):
    """One parameter of a family."""

    name: str
    """As it appears in `estimate`."""
    range: str
    """The values that it can take, such as `(0, inf)`."""


@dataclass(slots=True)
class ModelInfo(Result):
    """One family."""

    name: str
    """What to send as `model`."""
    description: str
    """What it is for."""
    parameters: list[ParameterInfo]
    """In the order of `estimate`."""
    support: str
    """The values that an observation can take."""
    discrete: bool
    """Whether it gives masses, not densities."""
    density: str
    """Its density or mass function."""
    closed_form: str | None
    """The estimator for complete data. Null where the maximum is found numerically."""
    composes_with: list[str]
    """Of `weights`, `fixed`, `censoring`, `truncation`, `quantiles`, `trials`, `exposure`, `covariates`, `mixture`,
    `groups`."""
    coefficient: str | None
    """The name of its regression coefficients, such as `log_scale`. Null where `regress` must choose, or cannot."""
    limits: list[str]
    """The families that it turns into as parameters run off."""
    scipy: str | None
    """The same distribution in `scipy.stats`. Null where there is none."""
    r: str | None
    """The same distribution in R. Null where there is none."""
