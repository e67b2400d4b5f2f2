"""The path that every task shares: a family and a sample -> the maximum for each group, or why it has none."""

from dataclasses import dataclass

import numpy as np

from thetahat.core.arrays import Array
from thetahat.core.data.observed import observe
from thetahat.core.data.sample import Sample
from thetahat.core.data.support import support_errors
from thetahat.core.errors import ThetahatError
from thetahat.core.families.base import Family
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.models.model import Model
from thetahat.core.solver.diagnosis import explained, plain_causes
from thetahat.core.solver.search import search
from thetahat.core.solver.solution import Branch, Solution
from thetahat.core.solver.starts import first_starts

_ONE_GROUP = np.zeros(1, dtype=np.intp)


@dataclass(slots=True)
class Solved:
    likelihood: Likelihood
    """Of the model that was asked for."""
    branches: list[Branch]
    errors: dict[int, ThetahatError]

    def only(self) -> Branch:
        """The maximum of a sample that has one group."""
        if self.errors:
            raise self.errors[0]
        return self.branches[0]


def _verify(likelihood: Likelihood, solution: Solution, groups: Array) -> None:
    """Check that a user's density is one. A density that is not explains a failed search, so that is checked too."""
    family = likelihood.model.family
    if type(family).verify is Family.verify:
        return
    if solution.branches:
        values = solution.branches[0].values()[:, 0]
    else:
        theta, problems = first_starts(likelihood, groups[:1])
        if not len(possible := np.flatnonzero(likelihood(theta, problems).is_finite())):
            return
        values = likelihood.natural(theta, problems)[:, possible[0]]
    family.verify(*values)


def solve(model: Model, sample: Sample) -> Solved:
    """`model` and `sample` are as `build_model` gives them."""
    support, count = model.support, sample.rows.groups
    errors = support_errors(sample, support, model.family.name)
    if count == 1 and errors:
        raise errors[0]
    likelihood = Likelihood(model, observe(sample, support))
    errors = plain_causes(model, likelihood.observed) | errors
    groups = _ONE_GROUP if count == 1 and not errors else np.delete(np.arange(count), list(errors))
    if not len(groups):
        return Solved(likelihood, [], errors)
    solution = search(likelihood, groups)
    _verify(likelihood, solution, groups)
    for climbs in solution.failures:
        for index, group in enumerate(climbs.problems.tolist()):
            errors[group] = explained(likelihood, climbs.take(np.array([index])))
    return Solved(likelihood, solution.branches, errors)
