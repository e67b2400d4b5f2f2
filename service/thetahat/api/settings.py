"""What an operator can set, each by a `THETAHAT_*` environment variable."""

from typing import Annotated, Any, Literal, get_args

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from thetahat.core.budget import Quantity

_PREFIX = "THETAHAT_"
_PORT = 8000


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, frozen=True, hide_input_in_errors=True, allow_inf_nan=False)

    host: str = "127.0.0.1"
    port: int = Field(default=_PORT, ge=0, le=65535)
    workers: PositiveInt = 1

    max_body_bytes: PositiveInt = 256 * 2**20
    max_json_values: PositiveInt = 15_000_000
    max_rows: PositiveInt = 10_000_000
    max_groups: PositiveInt = 1_000_000
    max_covariate_columns: PositiveInt = 200
    max_replicates: PositiveInt = 10_000
    max_cells: PositiveInt = 50_000_000
    max_simulated_rows: PositiveInt = 200_000_000
    max_formula_length: PositiveInt = 2_000
    max_seconds: PositiveFloat = 30

    fit_slots: PositiveInt = 2
    queue_length: NonNegativeInt = 32
    queue_seconds: PositiveFloat = 30
    upload_idle_seconds: PositiveFloat = 10
    upload_min_rate: PositiveInt = 16_384
    drain_delay_seconds: NonNegativeInt = 0

    api_keys: Annotated[tuple[str, ...], NoDecode] = Field(default=(), repr=False)
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()
    log_level: Literal["info", "warning", "error"] = "info"

    @field_validator("api_keys", "cors_origins", mode="before")
    @classmethod
    def _split_at_commas(cls, value: Any) -> Any:
        return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value

    @field_validator("port", mode="before")
    @classmethod
    def _ignore_service_link(cls, value: Any) -> Any:
        # Kubernetes sets THETAHAT_PORT to a URL in every pod beside a Service named thetahat.
        return _PORT if str(value).startswith("tcp://") else value

    @property
    def limits(self) -> dict[Quantity, int]:
        return {quantity: getattr(self, f"max_{quantity}") for quantity in get_args(Quantity)}


def variable(setting: str) -> str:
    """The environment variable behind a field of `Settings`."""
    return _PREFIX + setting.upper()


def limit_variable(quantity: str) -> str:
    return variable(f"max_{quantity}")
