"""Distributions in mpmath, under SciPy's names. Each tail has a form that does not cancel where it is small."""

from collections import namedtuple

import mpmath as mp
from mpmath import exp, expm1, log, log1p, ncdf, npdf, pi, sqrt

from tests.core.references import evaluated

Precise = namedtuple("Precise", "density cdf sf")


def _placed(standard):
    """With `loc` and `scale`."""

    def distribution(*shapes, loc=0, scale=1, **named):
        density, cdf, sf = standard(*shapes, **named)
        return Precise(
            lambda x: density((x - loc) / scale) / scale,
            lambda x: cdf((x - loc) / scale),
            lambda x: sf((x - loc) / scale),
        )

    return distribution


def _by_hazard(cumulative, hazard, lowest=0, highest=mp.inf):
    def clipped(z):
        return 0 if z <= lowest else mp.inf if z >= highest else cumulative(z)

    return lambda z: hazard(z) * exp(-clipped(z)), lambda z: -expm1(-clipped(z)), lambda z: exp(-clipped(z))


def _symmetric(density, cdf):
    return density, cdf, lambda z: cdf(-z)


def _through(standard, change, slope, *, falls=False):
    """X such that change(X) has the distribution `standard`."""
    density, below, above = standard
    below, above = (above, below) if falls else (below, above)
    return lambda z: density(change(z)) * slope(z), lambda z: below(change(z)), lambda z: above(change(z))


def _nearer(small, is_lower):
    """Both tails, from the one that is the smaller."""
    return lambda z: small(z) if is_lower(z) else 1 - small(z), lambda z: 1 - small(z) if is_lower(z) else small(z)


def _fraction(first, numerator, denominator):
    """1 / (first + numerator(1) / (denominator(1) + ...)), by Lentz's method. mpmath's fail at large shapes."""
    value = ratio = first
    inverse, k = 0, 0
    while k < 2 or abs(ratio * inverse - 1) > 100 * mp.eps:
        k += 1
        top, bottom = numerator(k), denominator(k)
        inverse, ratio = 1 / (bottom + top * inverse), bottom + top / ratio
        value *= ratio * inverse
    return 1 / value


def _gamma(a):
    def density(z):
        return exp((a - 1) * log(z) - z - mp.loggamma(a))

    def small(z):
        if z < a + 20:
            return z * density(z) / a * mp.hyp1f1(1, a + 1, z, maxterms=10**6)
        return z * density(z) * _fraction(z + 1 - a, lambda k: k * (a - k), lambda k: z + 2 * k + 1 - a)

    return density, *_nearer(small, lambda z: z < a + 20)


def _beta(a, b):
    def density(z):
        return exp((a - 1) * log(z) + (b - 1) * log1p(-z) - mp.loggamma(a) - mp.loggamma(b) + mp.loggamma(a + b))

    def lower(a, b, z):
        def numerator(k):
            m = k // 2
            return (-(a + m) * (a + b + m) if k % 2 else m * (b - m)) * z / ((a + k - 1) * (a + k))

        return _fraction(mp.mpf(1), numerator, lambda _: 1) / a

    def is_lower(z):
        return z < (a + 1) / (a + b + 2)

    def small(z):
        return z * (1 - z) * density(z) * (lower(a, b, z) if is_lower(z) else lower(b, a, 1 - z))

    return density, *_nearer(small, is_lower)


def _student(df):
    def density(z):
        return (1 + z * z / df) ** (-(df + 1) / 2) / (sqrt(df) * mp.beta(df / 2, 0.5))

    def cdf(z):
        return mp.mpf(0.5) if z == 0 else 1 - cdf(-z) if z > 0 else _beta(df / 2, 0.5)[1](df / (df + z * z)) / 2

    return _symmetric(density, cdf)


def _extreme_value(c):
    def change(z):
        return (1 - c * z) ** (1 / c) if c * z < 1 else 0 if c > 0 else mp.inf

    return _through(_weibull(1), change, lambda z: change(z) / (1 - c * z), falls=True)


def _weibull(c):
    return _by_hazard(lambda z: z**c, lambda z: c * z ** (c - 1))


def _pareto(c):
    return _by_hazard(lambda z: log1p(c * z) / c, lambda z: 1 / (1 + c * z), 0, mp.inf if c > 0 else -1 / c)


def _inverse_gaussian(mu):
    def rest(z):
        return exp(2 / mu) * ncdf(-(z / mu + 1) / sqrt(z))

    return (
        lambda z: npdf((z / mu - 1) / sqrt(z)) / z**1.5,
        lambda z: ncdf((z / mu - 1) / sqrt(z)) + rest(z),
        lambda z: ncdf((1 - z / mu) / sqrt(z)) - rest(z),
    )


def _integral(density, start, end):
    """Cut ever further from `start`, near which most of the mass lies."""
    height, sign = density(start), mp.sign(end - start)
    _, slope, bend = mp.diffs(lambda z: log(density(z)), start, 2)
    width = 1 / (abs(slope) + sqrt(abs(bend)))
    cuts = [start + sign * width * step for step in (0, 2, 5, 12, 36, 120) if width * step < abs(end - start)]
    ends = [end] if mp.isfinite(end) else []
    return abs(mp.quad(lambda z: density(z) / height, cuts + ends, method="gauss-legendre", maxdegree=3)) * height


def _skew_normal(a):
    def density(z):
        return 2 * npdf(z) * ncdf(a * z)

    return density, *_nearer(lambda z: _integral(density, z, -mp.inf if z < 0 else mp.inf), lambda z: z < 0)


def _von_mises(kappa, loc):
    total = 2 * pi * mp.besseli(0, kappa)

    def density(x):
        return exp(kappa * mp.cos(x - loc)) / total

    def between(low, high):
        peak = min(max(loc, low), high)
        return sum(_integral(density, peak, end) for end in (low, high) if end != peak)

    return Precise(density, lambda x: between(-pi, x), lambda x: between(x, pi))


def _listed(mass, n):
    return Precise(
        mass,
        lambda x: mp.fsum(mass(k) for k in range(int(x) + 1)),
        lambda x: mp.fsum(mass(k) for k in range(int(x) + 1, int(n) + 1)),
    )


def _binomial(n, p):
    return _listed(lambda x: mp.binomial(n, x) * p**x * (1 - p) ** (n - x), n)


def _poisson(mu):
    return Precise(lambda x: _gamma(x + 1)[0](mu), lambda x: _gamma(x + 1)[2](mu), lambda x: _gamma(x + 1)[1](mu))


def _negative_binomial(n, p):
    return Precise(
        lambda x: mp.binomial(x + n - 1, x) * p**n * (1 - p) ** x,
        lambda x: _beta(n, x + 1)[1](p),
        lambda x: _beta(n, x + 1)[2](p),
    )


def _zipf(a):
    total = mp.zeta(a)

    def sf(x):
        # At a whole number, mpmath would add up every term before it.
        return mp.zeta(a, x + 1 + (mp.eps * x * 8 if x > 1000 else 0)) / total

    return Precise(lambda x: x**-a / total, lambda x: 1 - sf(x), sf)


def _inflated(counts, share):
    return Precise(
        lambda x: share * (x == 0) + (1 - share) * counts.density(x),
        lambda x: share + (1 - share) * counts.cdf(x),
        lambda x: (1 - share) * counts.sf(x),
    )


_NORMAL, _LOGISTIC = _symmetric(npdf, ncdf), _symmetric(lambda z: mp.sech(z / 2) ** 2 / 4, mp.sigmoid)
_CONTINUOUS = {
    "beta": _beta,
    "cauchy": lambda: _symmetric(lambda z: 1 / (pi * (1 + z * z)), lambda z: mp.atan2(1, -z) / pi),
    "expon": lambda: _weibull(1),
    "fatiguelife": lambda c: _through(_NORMAL, lambda z: (z - 1) / (c * sqrt(z)), lambda z: (z + 1) / (2 * c * z**1.5)),
    "fisk": lambda c: _through(_LOGISTIC, lambda z: c * log(z), lambda z: c / z),
    "gamma": _gamma,
    "genextreme": _extreme_value,
    "genpareto": _pareto,
    "gompertz": lambda c: _by_hazard(lambda z: c * expm1(z), lambda z: c * exp(z)),
    "gumbel_l": lambda: _by_hazard(exp, exp, -mp.inf),
    "gumbel_r": lambda: _through(_weibull(1), lambda z: exp(-z), lambda z: exp(-z), falls=True),
    "halfnorm": lambda: (lambda z: 2 * npdf(z), lambda z: mp.erf(z / sqrt(2)), lambda z: 2 * ncdf(-z)),
    "invgamma": lambda a: _through(_gamma(a), lambda z: 1 / z, lambda z: z**-2, falls=True),
    "invgauss": _inverse_gaussian,
    "laplace": lambda: _symmetric(lambda z: exp(-abs(z)) / 2, lambda z: exp(z) / 2 if z < 0 else 1 - exp(-z) / 2),
    "logistic": lambda: _LOGISTIC,
    "lognorm": lambda s: _through(_NORMAL, lambda z: log(z) / s, lambda z: 1 / (s * z)),
    "lomax": lambda c: _by_hazard(lambda z: c * log1p(z), lambda z: c / (1 + z)),
    "norm": lambda: _NORMAL,
    "pareto": lambda b: _by_hazard(lambda z: b * log(z), lambda z: b / z, 1),
    "rayleigh": lambda: _by_hazard(lambda z: z * z / 2, lambda z: z),
    "skewnorm": _skew_normal,
    "t": _student,
    "uniform": lambda: (lambda _: 1, lambda z: z, lambda z: 1 - z),
    "weibull_min": _weibull,
}
_MPMATH = {name: _placed(standard) for name, standard in _CONTINUOUS.items()} | {
    "bernoulli": lambda p: _binomial(1, p),
    "betabinom": lambda n, a, b: _listed(lambda x: mp.binomial(n, x) * mp.beta(x + a, n - x + b) / mp.beta(a, b), n),
    "binom": _binomial,
    "exp": exp,
    "geom": lambda p: Precise(lambda x: p * (1 - p) ** (x - 1), lambda x: 1 - (1 - p) ** x, lambda x: (1 - p) ** x),
    "inflated": _inflated,
    "nbinom": _negative_binomial,
    "poisson": _poisson,
    "vonmises": _von_mises,
    "zipf": _zipf,
}


def in_mpmath(family, values):
    """Call it, and what it returns, with `mpf` numbers at a raised precision."""
    return evaluated(family, [mp.mpf(value) for value in values], _MPMATH)


def precise_jet(function, point, sizes):
    """The value, gradient and Hessian by central differences, with steps of 1e-10 of `sizes`. Needs 40 digits."""
    steps, count = [mp.mpf(size) / 10**10 for size in sizes], range(len(point))

    def at(sign, *axes):
        return function(*(mp.mpf(point[i]) + sign * steps[i] * (i in axes) for i in count))

    value, sides = at(0), [(at(1, i), at(-1, i)) for i in count]
    bends = [up + down - 2 * value for up, down in sides]
    mixed = {
        (i, j): (at(1, i, j) + at(-1, i, j) - 2 * value - bends[i] - bends[j]) / 2 for i in count for j in range(i)
    }
    mixed |= {(i, i): bends[i] for i in count}
    gradient = [float((up - down) / (2 * step)) for (up, down), step in zip(sides, steps, strict=True)]
    hessian = [[float(mixed[max(i, j), min(i, j)] / (steps[i] * steps[j])) for j in count] for i in count]
    return float(value), gradient, hessian
