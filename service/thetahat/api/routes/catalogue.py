"""The families."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Path

import thetahat
from thetahat.api.problems import Refusal
from thetahat.core.errors import UnknownModel
from thetahat.core.results import Result
from thetahat.core.results.catalogue import ModelInfo

router = APIRouter(tags=["Models"])


@dataclass
class Catalogue(Result):
    """Every built-in family."""

    models: list[ModelInfo]
    """One entry for each."""


@router.get("/v1/models", operation_id="listModels", summary="List the families", response_description="The families.")
async def list_models() -> Catalogue:
    """Each family with its parameters, support and density, and its SciPy and R equivalents."""
    return Catalogue(thetahat.models())


@router.get(
    "/v1/models/{name}", operation_id="getModel", summary="Describe a family", response_description="The family."
)
async def get_model(name: Annotated[str, Path(description="The family's name.", examples=["weibull"])]) -> ModelInfo:
    """One entry of the list. An unknown name gets a 404 with the nearest names."""
    try:
        return thetahat.model(name)
    except UnknownModel as error:
        raise Refusal("not_found", error.detail) from None
