"""The three ways to give a model."""

from typing import Annotated, Any

from pydantic import Discriminator, Tag
from typing_extensions import TypeAliasType

from thetahat.api.schemas.base import UNION_TAG, Schema, Short


class MixtureModel(Schema):
    """A finite mixture. Its components are ordered by their medians."""

    mixture: str
    """The family of every component."""
    components: int
    """How many, from 2 to 10."""


class FormulaParameter(Schema):
    """A parameter of your own density."""

    lower: float | None = None
    """It stays above this. Unbounded by default."""
    upper: float | None = None
    """It stays below this. Unbounded by default."""
    start: float | None = None
    """A first guess. Never required."""


class FormulaSupport(Schema):
    """The values that an observation can take."""

    lower: float | None = None
    """The lower end. Unbounded by default."""
    upper: float | None = None
    """The upper end. Unbounded by default."""
    discrete: bool | None = None
    """Whole numbers only, so that the formula gives masses. False by default."""


class FormulaModel(Schema):
    """Your own density, which must integrate or sum to 1.

    A formula has numbers, `x`, the parameters, `pi`, `e`, `+ - * /`, `**` or `^`, and
    `exp log log1p expm1 sqrt abs sin cos tanh erf erfc lgamma sigmoid`.
    """

    log_density: str | None = None
    """The log of the density, such as `log(a) + (a - 1) * log(x)`. Give this or `density`."""
    density: str | None = None
    """The density itself."""
    cdf: str | None = None
    """P(X <= x). Without it, censoring, truncation and quantiles use quadrature."""
    parameters: Annotated[dict[str, FormulaParameter], Short]
    """Each parameter by name, with its bounds."""
    support: FormulaSupport | None = None
    """The whole real line by default."""


_FAMILY, _MIXTURE, _FORMULA = (UNION_TAG + kind for kind in ("family", "mixture", "formula"))


def _kind(value: Any) -> str | None:
    if isinstance(value, dict):
        return _MIXTURE if "mixture" in value or "components" in value else _FORMULA
    return _FAMILY if isinstance(value, str) else None


Model = TypeAliasType(
    "Model",
    Annotated[
        Annotated[str, Tag(_FAMILY)] | Annotated[MixtureModel, Tag(_MIXTURE)] | Annotated[FormulaModel, Tag(_FORMULA)],
        Discriminator(
            _kind,
            custom_error_type="model_kind",
            custom_error_message="Expected the name of a family, or an object for a mixture or a formula",
        ),
    ],
)
