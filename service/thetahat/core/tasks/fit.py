"""Fit one model to one sample."""

from typing import Unpack

import numpy as np

from thetahat.core.data.sample import read_sample
from thetahat.core.families.base import Family
from thetahat.core.inference.asked import read_asked
from thetahat.core.models.spec import family_of
from thetahat.core.results.fit import Fit
from thetahat.core.tasks.fields import Column, FitFields, ModelSpec, given
from thetahat.core.tasks.joint import joint_report, solve_joint
from thetahat.core.tasks.preparing import assumed, prepare
from thetahat.core.tasks.report import report
from thetahat.core.tasks.solving import solve


@np.errstate(all="ignore")
def fit(model: ModelSpec, observations: Column, **options: Unpack[FitFields]) -> Fit:
    """The maximum likelihood estimate with its uncertainty, or a `ThetahatError` that says why there is none.

    >>> fit("bernoulli", "TTHTHTTH").estimate
    {'p': 0.375}
    """
    fields = given(options, FitFields)
    family, asked = assumed(family_of(model), fields), read_asked(fields)
    sample = read_sample(observations, family.observes, fields)
    if not isinstance(family, Family):
        return joint_report(model, solve_joint(family, sample), asked)
    solved = solve(*prepare(family, sample, fields, asked))
    tosses = len(sample.rows.x) if sample.rows.x.ndim > 1 else None
    result = report(model, solved.likelihood, solved.only(), asked, tosses)
    result.dropped = sample.dropped
    return result
