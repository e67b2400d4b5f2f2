"""What is timed: the data, our call, the peers and the target."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special, stats

import thetahat
from benchmarks import hand_written, peers
from benchmarks.peers import iminuit_peer, scipy_groups, scipy_peer, surpyval_peer

MILLION, GROUP_SIZE = 1_000_000, 50


@dataclass(frozen=True)
class Workload:
    name: str
    rows: int
    draw: Callable
    """(generator, rows) -> the data fields."""
    ours: Callable
    """(**data) -> the log-likelihood, or one for each fit."""
    target: float
    """How many times faster than the fastest of `peers` we mean to be."""
    peers: Sequence


def complete(distribution):
    return lambda random, rows: {"observations": distribution.rvs(rows, random_state=random).astype(float)}


def censored(distribution):
    """Each unit has its own end of observation, which comes first for about 30%."""

    def draw(random, rows):
        lives, ends = distribution.rvs((2, rows), random_state=random)
        ends *= np.quantile(lives / ends, 0.7)
        return {"observations": np.minimum(lives, ends), "right_censored": lives > ends}

    return draw


def grouped(distribution):
    def draw(random, rows):
        groups = np.arange(rows // GROUP_SIZE).repeat(GROUP_SIZE)
        return complete(distribution)(random, len(groups)) | {"groups": groups}

    return draw


def two_normals(random, rows):
    return {"observations": np.where(random.random(rows) < 0.4, random.normal(0, 1, rows), random.normal(4, 1.5, rows))}


def _covariates(random, rows):
    matrix = random.normal(size=(10, rows))
    return {f"x{i}": column for i, column in enumerate(matrix)}, np.linspace(-0.4, 0.5, 10) @ matrix


def weibull_regression(random, rows):
    covariates, effect = _covariates(random, rows)
    data = censored(WEIBULL)(random, rows)
    return data | {"observations": data["observations"] * np.exp(effect), "covariates": covariates}


def logistic_regression(random, rows):
    covariates, effect = _covariates(random, rows)
    return {"observations": (random.random(rows) < special.expit(effect - 0.3)).astype(float), "covariates": covariates}


def fit(model, **options):
    return lambda **data: thetahat.fit(model, **data, **options).log_likelihood


def fit_groups(model):
    return lambda **data: thetahat.fit_groups(model, **data).log_likelihood


def rank(observations):
    heights = {entry.model: entry.log_likelihood for entry in thetahat.compare(observations, models=[*RANKED]).ranking}
    return np.array([heights[name] for name in RANKED])


WEIBULL, GAMMA = stats.weibull_min(1.7, scale=300), stats.gamma(2.5, scale=40)
WEIBULL_FORMULA = {
    "log_density": "log(shape / scale) + (shape - 1) * log(x / scale) - (x / scale)^shape",
    "parameters": {"shape": {"lower": 0}, "scale": {"lower": 0}},
    "support": {"lower": 0},
}
FROM_ZERO = {"floc": 0}
RANKED = {
    "normal": (stats.norm, {}),
    "lognormal": (stats.lognorm, FROM_ZERO),
    "exponential": (stats.expon, FROM_ZERO),
    "gamma": (stats.gamma, FROM_ZERO),
    "inverse_gamma": (stats.invgamma, FROM_ZERO),
    "weibull": (stats.weibull_min, FROM_ZERO),
    "loglogistic": (stats.fisk, FROM_ZERO),
    "rayleigh": (stats.rayleigh, FROM_ZERO),
    "inverse_gaussian": (stats.invgauss, FROM_ZERO),
    "pareto": (stats.pareto, FROM_ZERO),
    "laplace": (stats.laplace, {}),
    "logistic": (stats.logistic, {}),
    "cauchy": (stats.cauchy, {}),
    "gumbel": (stats.gumbel_r, {}),
    "student_t": (stats.t, {}),
    "gev": (stats.genextreme, {}),
}
SCIPY_WEIBULL, SCIPY_GAMMA = scipy_peer(stats.weibull_min, floc=0), scipy_peer(stats.gamma, floc=0)


def _large(name, draw, model, target, *rivals):
    return Workload(f"{name}, 1M", MILLION, draw, fit(model), target, rivals)


def _weibull(name, rows, target, *rivals, model="weibull", **options):
    return Workload(name, rows, complete(WEIBULL), fit(model, **options), target, rivals)


def _groups(model, distribution, target, *rivals):
    name = f"{model}, 10,000 groups of {GROUP_SIZE}"
    return Workload(name, 10_000 * GROUP_SIZE, grouped(distribution), fit_groups(model), target, rivals)


def _variant(workload, suffix, **changes):
    return replace(workload, name=workload.name.replace("1M", suffix), **changes)


_NUMERICAL = [
    _large("weibull", complete(WEIBULL), "weibull", 40, SCIPY_WEIBULL, peers.SURVREG),
    _large("student_t", complete(stats.t(4, 10, 2)), "student_t", 40, peers.STATSMODELS_T, scipy_peer(stats.t)),
    _large("gev", complete(stats.genextreme(-0.15, 30, 8)), "gev", 400, scipy_peer(stats.genextreme)),
    _large(
        "censored weibull", censored(WEIBULL), "weibull", 25, peers.SURVREG, SCIPY_WEIBULL, surpyval_peer("Weibull")
    ),
    _large("censored gamma", censored(GAMMA), "gamma", 10, surpyval_peer("Gamma"), SCIPY_GAMMA),
    _large(
        "negative_binomial",
        complete(stats.nbinom(2, 0.25)),
        "negative_binomial",
        200,
        peers.THETA_ML,
        peers.STATSMODELS_NEGATIVE_BINOMIAL,
    ),
    _large("mixture", two_normals, {"mixture": "normal", "components": 2}, 50, peers.MCLUST, peers.SCIKIT_MIXTURE),
    _large("weibull regression on 10", weibull_regression, "weibull", 15, peers.SURVREG),
]
_WRITTEN = ("weibull", "student_t", "gev", "weibull", "censored_gamma", "negative_binomial", "two_normals")
_BY_HAND = [iminuit_peer(getattr(hand_written, name)) for name in _WRITTEN]

WORKLOADS = [
    *_NUMERICAL,
    _large("logistic regression on 10", logistic_regression, "bernoulli", 1.5, peers.SCIKIT_LOGISTIC),
    _large("normal", complete(stats.norm(10, 2)), "normal", 1, scipy_peer(stats.norm)),
    _large("gamma", complete(GAMMA), "gamma", 1, SCIPY_GAMMA),
    *(_variant(workload, "10k", rows=10_000, target=5) for workload in _NUMERICAL),
    *(
        _variant(workload, "1M, by hand", target=6, peers=[peer])
        for workload, peer in zip(_NUMERICAL, _BY_HAND, strict=False)
    ),
    _groups("weibull", WEIBULL, 30, peers.SURVREG_GROUPS, scipy_groups(stats.weibull_min, floc=0)),
    _groups("gamma", GAMMA, 15, scipy_groups(stats.gamma, floc=0)),
    _weibull(
        "1,000 bootstrap refits, weibull, 200 rows",
        200,
        30,
        peers.SURVREG_BOOTSTRAP,
        peers.SCIPY_BOOTSTRAP,
        interval_method="bootstrap",
        replicates=1_000,
    ),
    Workload("rank 16 families, 10k", 10_000, complete(GAMMA), rank, 30, [peers.scipy_ranking(RANKED.values())]),
    _weibull("weibull, 100 rows", 100, 6, SCIPY_WEIBULL),
    _weibull("profile intervals, weibull, 100 rows", 100, 10, peers.BBMLE, interval_method="profile"),
    _weibull("weibull as a formula, 1M", MILLION, 0.5, peers.BUILT_IN_WEIBULL, model=WEIBULL_FORMULA),
]
