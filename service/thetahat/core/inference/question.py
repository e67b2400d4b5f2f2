"""What every method of making intervals starts from."""

import numpy as np

from thetahat.core.arrays import Array, Real, anywhere
from thetahat.core.data.observed import Term
from thetahat.core.inference.asked import Asked
from thetahat.core.inference.targets import Target, targets_of
from thetahat.core.inference.wald import linearised
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.models.model import Model
from thetahat.core.solver.solution import Branch


class Question:
    """The maxima of a `branch`, and the targets that are wanted. `likelihood` is of the model that was asked for.

    Tables have a row for each target and a column for each group. A table of ends has the lower, then the upper.
    """

    def __init__(self, likelihood: Likelihood, branch: Branch, asked: Asked, trials: float) -> None:
        self.likelihood, self.branch, self.asked, self._trials = likelihood, branch, asked, trials
        self.on_edge = branch.likelihood.model is not likelihood.model
        self.targets = self.targets_in(branch.likelihood.model)
        self.line = linearised(branch, self.targets)

    def targets_in(self, model: Model) -> list[Target]:
        return targets_of(self.likelihood.model, model, self.asked, self._trials)

    def among(self, columns: Array) -> "Question":
        return Question(self.likelihood, self.branch.take(columns), self.asked, self._trials)

    def has_rows_in(self, terms: list[Term]) -> Real:
        """For each group. What one group gets must not depend on the rows of the others."""
        return sum(term.rows.counts[self.branch.groups] for term in terms) > 0

    def end_of_support(self, target: Target) -> int | None:
        """0 if the target is the lower end of the support, and 1 if it is the upper."""
        family = self.likelihood.model.family
        if not family.lower_end or target.section != "parameters":
            return None
        return 0 if target.key == family.lower_end else 1 if target.key == family.upper_end else None

    def standard_errors(self) -> Array:
        """NaN where their theory does not hold."""
        family = self.branch.likelihood.model.family
        error: Array = self.line.spread * self.line.slope
        if family.unbounded and anywhere(irregular := family.is_irregular(*self.branch.values())):
            error[:, irregular] = np.nan
        for i, target in enumerate(self.targets):
            if target.is_confounded or (family.ends_reached and self.end_of_support(target) is not None):
                error[i] = np.nan
        return error
