"""The Bayesian answer for a chance of success with a beta prior."""

from scipy import special

from thetahat.core.inference.asked import Asked
from thetahat.core.results.fit import Posterior


def posterior(successes: float, trials: float, prior: tuple[float, float], asked: Asked) -> Posterior:
    alpha, beta = prior[0] + successes, prior[1] + (trials - successes)
    mode: float | None
    if alpha > 1 and beta > 1:
        mode = (alpha - 1) / (alpha + beta - 2)
    else:
        mode = None if max(alpha, beta) < 1 or alpha == beta else float(alpha > beta)
    ends = [None if level is None else float(special.betaincinv(alpha, beta, level)) for level in asked.levels]
    lower, upper = (end if end == end else None for end in ends)
    return Posterior(alpha, beta, alpha / (alpha + beta), mode, lower, upper)
