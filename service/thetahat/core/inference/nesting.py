"""Likelihood-ratio tests between models of which one is a special case of the other."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from scipy import special

from thetahat.core.families.base import Family
from thetahat.core.models.mixture import Mixture
from thetahat.core.results.compare import LikelihoodRatioTest, Reference
from thetahat.core.results.fit import Fit


def _reference(restricted: Family, full: Family) -> Reference | None:
    """How twice the gain is distributed if `restricted` is true; None unless it is nested in `full`."""
    if type(full) is Mixture:
        component, count = (
            (restricted.component, restricted.count) if isinstance(restricted, Mixture) else (restricted, 1)
        )
        return "none" if component is full.component and count < full.count else None
    if held := full.nests.get(restricted.name):
        on_edge = any(value in full.parameters[name].edges for name, value in held.items())
        return "boundary" if on_edge else "chi_square"
    return "boundary" if any(limit.family == restricted.name for limit in full.limits) else None


def _p_value(reference: Reference, statistic: float, freedom: int) -> float | None:
    if reference == "none":
        return None
    tail = float(special.chdtrc(freedom, statistic))
    if reference == "chi_square":
        return tail
    # Half the time the fit stays on the boundary, and gains a degree of freedom less (Self and Liang).
    fewer = float(special.chdtrc(freedom - 1, statistic)) if freedom > 1 else float(statistic == 0)
    return (tail + fewer) / 2


def likelihood_ratio_tests(fits: Sequence[tuple[Family, Fit]]) -> Iterator[LikelihoodRatioTest]:
    for (wide, full), (narrow, restricted) in permutations(fits, 2):
        if reference := _reference(narrow, wide):
            gain = full.log_likelihood - restricted.log_likelihood
            statistic = 2 * gain if gain > 1e-9 + 1e-13 * abs(full.log_likelihood) else 0.0
            freedom = (full.parameter_count.free or 0) - (restricted.parameter_count.free or 0)
            p_value = _p_value(reference, statistic, freedom)
            yield LikelihoodRatioTest(restricted.model, full.model, statistic, freedom, p_value, reference)
