"""Maximum likelihood estimation: a verified maximum, or a plain reason why there is none."""

from thetahat.core.errors import (
    DeadlineExceeded,
    InvalidRequest,
    NoMLE,
    NotConverged,
    OutsideSupport,
    ThetahatError,
    TooLarge,
    UnknownModel,
)
from thetahat.core.tasks.catalogue import model, models
from thetahat.core.tasks.compare import compare
from thetahat.core.tasks.distribution import distribution
from thetahat.core.tasks.fit import fit
from thetahat.core.tasks.groups import fit_groups
from thetahat.core.tasks.likelihood import likelihood
from thetahat.core.tasks.simulate import consistency, sample

__all__ = [
    "DeadlineExceeded",
    "InvalidRequest",
    "NoMLE",
    "NotConverged",
    "OutsideSupport",
    "ThetahatError",
    "TooLarge",
    "UnknownModel",
    "compare",
    "consistency",
    "distribution",
    "fit",
    "fit_groups",
    "likelihood",
    "model",
    "models",
    "sample",
]
