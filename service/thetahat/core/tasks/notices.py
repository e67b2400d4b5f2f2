"""The warnings that go with a fit."""

from collections.abc import Iterator

import numpy as np

from thetahat.core.calculus.graph import Expr
from thetahat.core.errors import quoted
from thetahat.core.inference.asked import Asked
from thetahat.core.inference.intervals import Answers
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.results.fit import Notice
from thetahat.core.solver.diagnosis import undetermined_covariates
from thetahat.core.solver.newton import FLAT
from thetahat.core.solver.solution import Branch

_FEW_EVENTS = 5


def _on_edge(likelihood: Likelihood, branch: Branch) -> Iterator[Notice]:
    family, found = likelihood.model.family, branch.likelihood.model
    if found.renamed is not None:
        running = " and ".join(name for name in family.parameters if name not in found.renamed)
        yield Notice(
            "limit",
            f"The likelihood is highest as {running} run{'' if ' and ' in running else 's'} off, where {family.name} "
            f"becomes {found.family.name}. That fit is in `limit`.",
        )
    for name, end in found.pins:
        if isinstance(end, Expr):
            continue
        if abs(branch.top.point.value.item()) < 1e-9:
            cure = (
                "Send a `prior`, or rely on the interval."
                if family.successes(likelihood.observed.exact)
                else "Rely on the interval."
            )
            message = f"With {name} = {end:g}, the fit calls every outcome but the one seen impossible. {cure}"
            yield Notice("overfit", message)
        else:
            yield Notice("boundary", f"{name} is on the edge of its range, at {end:g}, so it has no standard error.")


def _flat_top(likelihood: Likelihood, branch: Branch) -> Iterator[Notice]:
    model = likelihood.model
    if model.design and model.design.dependent:
        parts = [
            f"{quoted(name)} is {'a combination of ' + ', '.join(map(quoted, others)) if others else 'always 0'}"
            for name, others in list(model.design.dependent.items())[:10]
        ]
        cure = "Many sets of coefficients fit as well; this one gives each such column 0. Drop them."
        yield Notice("non_unique", f"The covariates are collinear: {'; '.join(parts)}. {cure}")
    elif branch.top.outcome.item() == FLAT:
        description = model.family.flat_top or ""
        if names := undetermined_covariates(branch.likelihood, branch.top):
            description = f"The data do not determine the coefficient of {', '.join(map(quoted, names[:10]))}."
        elif branch.exact is not None:
            description += " They are {:.15g} and {:.15g}.".format(*likelihood.observed.exact.quantile_range(0.5))
        yield Notice("non_unique", f"{description} The estimate is one of the maximisers.")


def notices(likelihood: Likelihood, branch: Branch, answers: Answers, asked: Asked) -> Iterator[Notice]:
    model, observed = likelihood.model, likelihood.observed
    if branch.likelihood.model is not model:
        yield from _on_edge(likelihood, branch)
    yield from _flat_top(likelihood, branch)
    if model.family.unbounded and np.any(branch.likelihood.model.family.is_irregular(*branch.values())):
        yield Notice(
            "irregular",
            "The support ends so abruptly that the usual theory fails: there are no standard errors, "
            "and the intervals are rough.",
        )
    if not observed.is_uncensored and observed.events < _FEW_EVENTS:
        yield Notice("few_events", "Nearly every row is censored, so the fit rests on few events, and on the model.")
    if failed := answers.failed_replicates:
        yield Notice(
            "bootstrap_failures", f"{failed:,} of {asked.replicates:,} resamples had no maximum, and were left out."
        )
