"""The request to rank several models."""

from typing import Annotated

from pydantic import Field

from thetahat.api.schemas.base import Seed, Short
from thetahat.api.schemas.fit import DataRequest
from thetahat.api.schemas.model import Model
from thetahat.core.results.compare import Criterion


class CompareRequest(DataRequest):
    """The data, and the models to rank on them."""

    models: Annotated[list[Model], Short] | None = None
    """Families, mixtures and formulas: all discrete, or all continuous. By default, every family that suits the data,
    where whole numbers from 0 up count as discrete."""
    criterion: Criterion | None = None
    """What to rank by. `aic` by default."""
    replicates: Annotated[int, Field(gt=0, le=2**53 - 1)] | None = None
    """How many samples to simulate from each fit, for p-values of its goodness of fit. None by default."""
    seed: Seed | None = None
    """For those samples. The default is fixed, so equal requests get equal answers."""
