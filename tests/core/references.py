"""The registry's families as other software computes them, through the SciPy expression that each declares."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from benchmarks.wide_features import TRIALS, features_of
from thetahat.core.families import registry
from thetahat.core.families.base import Family

FAMILIES = [family for family in registry().values() if isinstance(family, Family)]
_NOT_IN_SCIPY = {
    "zero_inflated_poisson": "inflated(poisson(mu=rate), zero_probability)",
    "zero_inflated_negative_binomial": "inflated(nbinom(n=size, p=size / (size + mean)), zero_probability)",
}


def each_family(families=FAMILIES):
    return pytest.mark.parametrize("family", families, ids=[family.name for family in families])


def each_example(families=FAMILIES):
    """`values` holds the parameters, then any trials."""
    cases = [(family, example) for family in families for example in family.examples]
    return pytest.mark.parametrize(
        ("family", "values"),
        [(family, tuple(map(np.float64, (*example, *[TRIALS] * family.needs_trials)))) for family, example in cases],
        ids=[f"{family.name}{example}".replace(" ", "") for family, example in cases],
    )


def known(family):
    """The fields that go with any request to this family."""
    return {"trials": TRIALS} if family.needs_trials else {}


def named(family, values):
    return dict(zip(family.parameters, map(float, values), strict=False))


def request_for(family, feature, rows=80, seed=1):
    """A seeded request, or None if the family cannot have the feature."""
    requests = features_of(family, rows, np.random.default_rng(seed), [f"={feature}"])
    return next((request for _, request in requests), None)


def evaluated(family, values, namespace):
    """The family's SciPy expression, with SciPy's names taken from `namespace`."""
    expression = family.scipy or _NOT_IN_SCIPY.get(family.name)
    if expression is None:
        pytest.skip("declares no SciPy equivalent")
    arguments = dict(zip([*family.parameters, "trials"], values, strict=False))
    # A parameter may share its name with a distribution, as in beta(a=alpha, b=beta).
    outer, _, rest = expression.partition("(")
    if outer not in namespace:
        pytest.skip(f"no reference for {outer}")
    return eval(f"outer({rest}", {"outer": namespace[outer]}, namespace | arguments)


def _bound(distribution, *args, **kwargs):
    """As a frozen distribution, which costs a millisecond to make."""
    methods = {name: name for name in ("cdf", "sf", "ppf")}
    methods["log_density"] = "logpmf" if isinstance(distribution, stats.rv_discrete) else "logpdf"

    def call(method, x):
        return getattr(distribution, method)(x, *args, **kwargs)

    moments = partial(distribution.stats, *args, **kwargs)
    return SimpleNamespace(moments=moments, **{name: partial(call, method) for name, method in methods.items()})


def _von_mises(kappa, loc):
    """SciPy's CDF starts opposite the mean, and ours at -pi."""
    circle = _bound(stats.vonmises, kappa, loc)
    return SimpleNamespace(
        log_density=circle.log_density,
        cdf=lambda x: circle.cdf(x) - circle.cdf(-np.pi),
        sf=lambda x: circle.cdf(np.pi) - circle.cdf(x),
    )


def _inflated(counts, share):
    share = np.where((share >= 0) & (share < 1), share, np.nan)

    def moments():
        mean, variance = counts.moments()
        return (1 - share) * mean, (1 - share) * (variance + mean**2) - ((1 - share) * mean) ** 2

    return SimpleNamespace(
        log_density=lambda x: np.log(share * (x == 0) + (1 - share) * np.exp(counts.log_density(x))),
        cdf=lambda x: share * (x >= 0) + (1 - share) * counts.cdf(x),
        sf=lambda x: share * (x < 0) + (1 - share) * counts.sf(x),
        moments=moments,
    )


def _summed(distribution, *args, **kwargs):
    """With tails that add up the masses in one call, where SciPy's loop over the points."""
    bound = _bound(distribution, *args, **kwargs)

    def cdf(x):
        counts = np.arange(TRIALS + 1).reshape(-1, *[1] * np.broadcast(x, *args, *kwargs.values()).ndim)
        return np.sum(np.exp(bound.log_density(counts)) * (counts <= x), axis=0)

    return SimpleNamespace(**vars(bound) | {"cdf": cdf, "sf": lambda x: 1 - cdf(x)})


_SCIPY = {
    name: partial(_bound, member)
    for name, member in vars(stats).items()
    if isinstance(member, stats.rv_continuous | stats.rv_discrete)
} | {"exp": np.exp, "vonmises": _von_mises, "inflated": _inflated, "betabinom": partial(_summed, stats.betabinom)}


def in_scipy(family, values):
    """Has `log_density`, `cdf` and `sf`; and `ppf` and `moments` where SciPy has them."""
    return evaluated(family, values, _SCIPY)
