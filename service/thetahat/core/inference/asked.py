"""What a request wants to know beside the estimate, checked before any work is done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from thetahat.core.budget import check_size
from thetahat.core.data.columns import finite_numbers, number
from thetahat.core.errors import InvalidRequest, TooLarge

MOST_TARGETS = 2_000
DEFAULT_SEED = 0


@dataclass(frozen=True)
class Asked:
    confidence: float = 0.95
    bound: str = "both"
    method: str = "auto"
    replicates: int = 1_000
    seed: int = DEFAULT_SEED
    quantiles: Sequence[float] = ()
    probabilities_at: Sequence[float] = ()
    derived: Mapping[str, str] = field(default_factory=dict)
    predict_at: Sequence[Mapping[str, Any]] = ()
    prior: tuple[float, float] | None = None

    @property
    def levels(self) -> tuple[float | None, float | None]:
        """For the lower and the upper end: the chance that it falls above the truth, or None if it is not wanted."""
        miss = 1 - self.confidence
        if self.bound == "both":
            return miss / 2, 1 - miss / 2
        return (miss, None) if self.bound == "lower" else (None, self.confidence)

    @property
    def sides(self) -> list[tuple[int, float]]:
        """The ends that are wanted, 0 for the lower and 1 for the upper, each with its level."""
        return [(side, level) for side, level in enumerate(self.levels) if level is not None]


_DEFAULT = Asked()
_FIELDS = frozenset(Asked.__annotations__) | {"interval_method"}


def one_of(fields: Mapping[str, Any], name: str, *choices: str) -> str:
    """The first choice is the default."""
    if (choice := fields.get(name, choices[0])) not in choices:
        raise InvalidRequest(f"`{name}` is one of: {', '.join(choices)}.", name)
    return str(choice)


def whole_number(value: Any, least: int, *place: str | int) -> int:
    if isinstance(value, bool) or not (isinstance(value, int) or number(value, *place).is_integer()) or value < least:
        raise InvalidRequest(f"Expected a whole number from {least} up.", *place)
    return int(value)


def probabilities(values: Any, name: str) -> list[float]:
    checked: list[float] = finite_numbers(values, name).tolist()
    for index, probability in enumerate(checked):
        if not 0 < probability < 1:
            raise InvalidRequest("A probability lies between 0 and 1: the 99th percentile is 0.99.", name, index)
    return checked


def _prior(given: Any) -> tuple[float, float]:
    if not isinstance(given, Mapping) or set(given) != {"alpha", "beta"}:
        raise InvalidRequest('Expected {"alpha": ..., "beta": ...}.', "prior")
    for name in given:
        if not 0 < number(given[name], "prior", name) < 1e100:
            raise InvalidRequest("Expected a number above 0, and below 1e100.", "prior", name)
    return float(given["alpha"]), float(given["beta"])


def read_asked(fields: Mapping[str, Any]) -> Asked:
    if _FIELDS.isdisjoint(fields):
        return _DEFAULT
    if not 1e-9 <= (confidence := float(number(fields.get("confidence", 0.95), "confidence"))) <= 1 - 1e-12:
        raise InvalidRequest("`confidence` lies between 0 and 1: 95% is 0.95.", "confidence")
    if not isinstance(derived := fields.get("derived", {}), Mapping):
        raise InvalidRequest("Expected a map from names to formulas.", "derived")
    if not isinstance(predict_at := fields.get("predict_at", ()), list | tuple):
        raise InvalidRequest("Expected a list of maps from covariates to values.", "predict_at")
    asked = Asked(
        confidence,
        one_of(fields, "bound", "both", "lower", "upper"),
        one_of(fields, "interval_method", "auto", "wald", "profile", "bootstrap"),
        whole_number(fields.get("replicates", _DEFAULT.replicates), 2, "replicates"),
        whole_number(fields.get("seed", DEFAULT_SEED), 0, "seed"),
        probabilities(fields.get("quantiles", ()), "quantiles"),
        finite_numbers(fields.get("probabilities_at", ()), "probabilities_at").tolist(),
        derived,
        predict_at,
        _prior(fields["prior"]) if "prior" in fields else None,
    )
    if "replicates" in fields:
        check_size("replicates", asked.replicates, "replicates")
    on_curve = len(asked.quantiles) + len(asked.probabilities_at)
    if max(len(predict_at), 1) * (on_curve + 1) + len(derived) > MOST_TARGETS:
        raise TooLarge(
            f"A request may ask for {MOST_TARGETS:,} quantiles, probabilities, derived values and predictions."
        )
    return asked
