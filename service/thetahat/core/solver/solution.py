"""What a search finds: for each group, a maximum in the model or on one of its edges, or the lack of one."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from thetahat.core.arrays import Array
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.solver.newton import Climbs


@dataclass(slots=True)
class Branch:
    """The groups whose maximum lies in one model: the one asked for, or one on its edge."""

    likelihood: Likelihood
    top: Climbs
    """Its `problems` are the groups."""
    inside: Array
    """Coordinates at or near the maximum, in the model that was searched."""
    exact: Array | None = None
    """The family's parameters, where a closed form gave them."""

    @property
    def groups(self) -> Array:
        return self.top.problems

    def take(self, index: Array) -> Branch:
        exact = None if self.exact is None else self.exact[:, index]
        return replace(self, top=self.top.take(index), inside=self.inside[:, index], exact=exact)

    def values(self) -> Array:
        """The family's parameters, with a regression at its intercept."""
        return self.likelihood.natural(self.top.point.theta, self.groups) if self.exact is None else self.exact


@dataclass(slots=True)
class Solution:
    branches: list[Branch] = field(default_factory=list)
    failures: list[Climbs] = field(default_factory=list)
    """For groups that have no maximum, the climb that best shows why."""

    def heights(self, groups: int) -> Array:
        """The log-likelihood of every group, or -inf."""
        heights = np.full(groups, -np.inf)
        for branch in self.branches:
            heights[branch.groups] = branch.top.point.value
        return heights

    def among(self, wanted: Array) -> list[Branch]:
        """The branches, cut down to the groups that this mask marks."""
        picks = [(branch, np.flatnonzero(wanted[branch.groups])) for branch in self.branches]
        return [branch.take(index) for branch, index in picks if len(index)]
