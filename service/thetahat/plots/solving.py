"""A fit together with the solved likelihood behind it, for the plots that need both."""

from collections.abc import Mapping
from typing import Any

from thetahat.core.data.sample import read_sample
from thetahat.core.families.base import Family
from thetahat.core.inference.asked import read_asked
from thetahat.core.results.fit import Fit
from thetahat.core.tasks.fields import Column, ModelSpec
from thetahat.core.tasks.preparing import prepare
from thetahat.core.tasks.report import report
from thetahat.core.tasks.solving import Solved, solve


def solved_fit(model: ModelSpec, family: Family, observations: Column, fields: Mapping[str, Any]) -> tuple[Solved, Fit]:
    asked = read_asked(fields)
    solved = solve(*prepare(family, read_sample(observations, family.observes, fields), fields, asked))
    return solved, report(model, solved.likelihood, solved.only(), asked)
