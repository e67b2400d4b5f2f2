"""The answer to "which distribution fits?"."""

from dataclasses import dataclass
from typing import Any, Literal

from thetahat.core.results import Result
from thetahat.core.results.fit import BootstrapReport, Fit, Notice

Criterion = Literal["aic", "aicc", "bic"]
Reference = Literal["chi_square", "boundary", "none"]


@dataclass(slots=True)
class Statistic(Result):
    """A distance between the data and a fitted model. Lower is better."""

    statistic: float | None
    """Null where it is infinite."""
    p_value: float | None
    """By parametric bootstrap, which allows for estimation. Null without `replicates`, or if none had a fit."""


@dataclass(slots=True)
class ChiSquare(Result):
    """Pearson's statistic, over cells that each expect at least 5 observations."""

    statistic: float | None
    """Null where it is infinite."""
    p_value: float | None
    """By parametric bootstrap, which allows for estimation. Null without `replicates`, or if none had a fit."""
    cells: int
    """How many cells there are."""
    degrees_of_freedom: int | None
    """The cells, less 1, less the family's free parameters. Null where that leaves none."""


@dataclass(slots=True)
class GoodnessOfFit(Result):
    """How far the data are from a fitted model. Each statistic allows for weights, censoring and truncation."""

    kolmogorov_smirnov: Statistic | None
    """The widest gap between the two CDFs. Null for a discrete model."""
    anderson_darling: Statistic | None
    """The squared gap, weighted towards the tails. Null for a discrete model."""
    cramer_von_mises: Statistic | None
    """The squared gap. Null for a discrete model."""
    chi_square: ChiSquare | None
    """Null for a continuous model."""
    bootstrap: BootstrapReport | None
    """The samples behind the p-values. Null without `replicates`."""


@dataclass(slots=True, kw_only=True)
class RankedFit(Fit):
    """A fit, and how it stands among the others."""

    delta: float
    """Its criterion less the best one's."""
    akaike_weight: float
    """exp(-delta / 2), as a share of the sum over the ranking."""
    goodness_of_fit: GoodnessOfFit
    """Whether it fits at all, which a rank does not say."""

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> Any:
        # Pydantic finds no docstring for a field that a dataclass inherits.
        described = handler(schema)
        for field in handler.resolve_ref_schema(described)["properties"].values():
            field.setdefault("description", "As in `Fit`.")
        return described


@dataclass(slots=True)
class Skipped(Result):
    """A model that is not in the ranking."""

    model: str | dict[str, Any]
    """The model, as asked."""
    code: str
    """The error that fitting it alone would give, such as `outside_support` or `no_mle`."""
    reason: str
    """Why, and what to try."""


@dataclass(slots=True)
class LikelihoodRatioTest(Result):
    """Whether a model improves on one of its special cases by more than chance."""

    restricted: str | dict[str, Any]
    """The special case, which a small p-value rejects."""
    full: str | dict[str, Any]
    """The model that holds it."""
    statistic: float
    """Twice the gain in log-likelihood."""
    degrees_of_freedom: int
    """How many more free parameters the full model has."""
    p_value: float | None
    """Null where `reference` is `none`."""
    reference: Reference
    """The statistic's distribution. `chi_square`; `boundary`: half that, and half with a degree of freedom less;
    `none`: a mixture against fewer components, where no chi-square holds."""


@dataclass(slots=True)
class Comparison(Result):
    """Several models fitted to the same data."""

    criterion: Criterion
    """What the ranking is by."""
    kind: Literal["discrete", "continuous"]
    """Whether the likelihoods are masses or densities. The two are never ranked together."""
    ranking: list[RankedFit]
    """The fits, best first."""
    skipped: list[Skipped]
    """The models that have no fit to these data."""
    likelihood_ratio_tests: list[LikelihoodRatioTest]
    """One for each nested pair in the ranking."""
    warnings: list[Notice]
    """Things to know before acting on the ranking, such as `poor_fit`."""
