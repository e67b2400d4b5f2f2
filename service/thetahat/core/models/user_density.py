"""A family that a user writes as a formula."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from thetahat.core.arrays import Real
from thetahat.core.calculus.domain import Domain, Support
from thetahat.core.calculus.functions import log, log1p, where
from thetahat.core.calculus.graph import DIVIDE, MULTIPLY, POWER, Expr, as_expr, substitute, symbol
from thetahat.core.calculus.program import Program
from thetahat.core.data.columns import number
from thetahat.core.data.rows import Rows
from thetahat.core.errors import InvalidRequest, TooLarge, quoted, suggestion
from thetahat.core.families.base import Family, Known, Values
from thetahat.core.models.formula import FUNCTIONS, parse

_X = symbol("formula x")
_MOST_PARAMETERS, _MOST_GUESSES = 12, 200
_TOLERANCE = 1e-5
Range = tuple[str, float, float, float | None]
"""A parameter's name, ends and start."""


def _function(expr: Expr, symbols: Sequence[Expr]) -> Callable[..., Real]:
    program = Program(symbols, [expr])

    def function(*args: Real) -> Real:
        if any(isinstance(arg, Expr) for arg in args):
            return substitute(expr, dict(zip(symbols, args, strict=True)))
        return program(list(args))[0] + np.zeros(np.broadcast(*args).shape)

    return function


def _is_positive(expr: Expr, positive: frozenset[Expr]) -> bool:
    """Whether it is plain from its form that `expr` is never negative."""
    if not expr.args:
        return expr in positive or (not expr.symbols and expr.value >= 0)
    if expr.op.name in ("add", "multiply", "divide", "power"):
        return all(_is_positive(arg, positive) for arg in expr.args[: 1 if expr.op is POWER else 2])
    return expr.op.name in ("exp", "sqrt", "abs", "sigmoid", "erfc")


def _log_density(density: Expr, positive: frozenset[Expr]) -> Real:
    """The log of a product as a sum of logs, which cannot underflow where the product would."""
    if density.op in (MULTIPLY, DIVIDE) and any(_is_positive(arg, positive) for arg in density.args):
        left, right = (_log_density(arg, positive) for arg in density.args)
        return left + right if density.op is MULTIPLY else left - right
    if density.op is POWER and _is_positive(density, positive):
        return density.args[1] * _log_density(density.args[0], positive)
    return log(density)


class UserDensity(Family):
    guesses = multimodal = True
    collapses = False
    wald_from = 1_000
    no_maximum = "Check the formula and the parameters' ranges, or give `start` values."

    def __init__(
        self, field: str, text: str, cdf: str | None, ranges: tuple[Range, ...], support: Range, discrete: bool
    ):
        self.name, self.density, self._field = "this density", text, field
        self.parameters = {
            name: Domain(low, high, unit=None if low == -math.inf and high == math.inf else 1.0)
            for name, low, high, _ in ranges
        }
        self._starts = [start for *_, start in ranges]
        _, low, high, _ = support
        self.support = Support(low, high, tuple(end for end in (low, high) if math.isfinite(end)), discrete=discrete)
        names = {"x": _X} | {name: symbol(f"formula parameter {i}") for i, name in enumerate(self.parameters)}
        symbols = list(names.values())
        expr = parse(text, names, "model", field)
        for name, node in names.items():
            if name != "x" and node.value not in expr.symbols:
                raise InvalidRequest(
                    f"The formula does not use {quoted(name)}. Remove it.", "model", "parameters", name
                )
        if field == "density":
            lows = [low, *(domain.lower for domain in self.parameters.values())]
            expr = as_expr(_log_density(expr, frozenset(s for s, end in zip(symbols, lows, strict=True) if end >= 0)))
        self._log_density = _function(expr, symbols)
        self._cdf = None if cdf is None else _function(parse(cdf, names, "model", "cdf"), symbols)

    def log_density(self, *args: Real) -> Real:
        return self._log_density(*args)

    def log_cdf(self, *args: Real) -> Real:
        return super().log_cdf(*args) if self._cdf is None else log(self._cdf(*args))

    def log_survival(self, *args: Real) -> Real:
        if self._cdf is None:
            return super().log_survival(*args)
        cdf = self._cdf(*args)
        return where(cdf < 1, log1p(-cdf), -math.inf)

    def starts(self, data: Rows, known: Known) -> Sequence[Values]:
        """Nothing says what a parameter means, so each is tried as a location, a scale, a rate and a pure number."""
        size, spread = data.with_x(abs(data.x)).median, data.half_spread
        logs = data.with_x(np.log(np.maximum(abs(data.x), 1e-300))).median

        def guesses(domain: Domain) -> list[Real]:
            if domain.is_real_line:
                return [0.1, data.median, logs, 1.0, -1.0, 1 / size, -1 / size, np.log(spread), data.minimum - spread]
            if math.isinf(domain.lower) or math.isinf(domain.upper):
                sign, end = (1, domain.lower) if math.isinf(domain.upper) else (-1, domain.upper)
                return [end + sign * v for v in (1.0, size, 1 / size, spread, 4.0, spread**2, 0.05 / size)]
            return [domain.natural(free) for free in (0.0, 3.0, -3.0)]

        options = [[known[name]] if name in known else guesses(domain) for name, domain in self.parameters.items()]
        if math.prod(map(len, options)) <= _MOST_GUESSES:
            blind = list(product(*options))
        else:
            picks = np.random.default_rng(0).geometric(0.4, (_MOST_GUESSES, len(options))) - 1
            blind = [tuple(values[i % len(values)] for values, i in zip(options, row, strict=True)) for row in picks]
        # The first start is always followed: it holds what the user gave.
        first = tuple(
            values[0] if start is None else start for values, start in zip(options, self._starts, strict=True)
        )
        return [first, *blind]

    def verify(self, *values: Real) -> None:
        total = float(np.exp(self.integrals.expectations(lambda _: [], self.last(), *values)[0]))
        at = ", ".join(f"{name} = {value:.6g}" for name, value in zip(self.parameters, values, strict=True))
        if not abs(total - 1) <= _TOLERANCE:
            verb = "sums" if self.support.discrete else "integrates"
            detail = f"At {at}, the density {verb} to {total:.6g} over its support, not to 1."
            raise InvalidRequest(f"{detail} Add the normalising constant, or correct `support`.", "model", self._field)
        if self._cdf is not None:
            points = self.quantile(np.array([0.1, 0.5, 0.9]), *values)
            integrated = np.exp(Family.log_cdf(self, points, *values))
            if not np.all(abs(integrated - self._cdf(points, *values)) <= 10 * _TOLERANCE):
                raise InvalidRequest(f"At {at}, `cdf` is not the integral of the density.", "model", "cdf")


_user_density = lru_cache(maxsize=64)(UserDensity)


def checked_keys(spec: Any, allowed: Sequence[str], *place: str) -> dict[str, Any]:
    """The entries of a nested object that are not None."""
    if not isinstance(spec, Mapping):
        raise InvalidRequest(f"Expected an object with any of: {', '.join(allowed)}.", *place)
    for key in spec:
        if key not in allowed:
            raise InvalidRequest(f"There is no field {quoted(key)} here. {suggestion(key, allowed)}", *place, str(key))
    return {key: value for key, value in spec.items() if value is not None}


def _range(name: str, given: Mapping[str, Any], *place: str) -> Range:
    low, high, start = (
        float(number(given[key], *place, key)) if key in given else None for key in ("lower", "upper", "start")
    )
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    if low >= high:
        raise InvalidRequest("`upper` must be above `lower`.", *place, "upper")
    if start is not None and not low < start < high:
        raise InvalidRequest("`start` must lie between `lower` and `upper`.", *place, "start")
    return name, low, high, start


def user_density(description: Any) -> Family:
    spec = checked_keys(description, ("log_density", "density", "cdf", "parameters", "support"), "model")
    field = "density" if "density" in spec else "log_density"
    if ("density" in spec) == ("log_density" in spec):
        raise InvalidRequest("Give one of `log_density` and `density`, or `mixture` and `components`.", "model")
    if not isinstance(parameters := spec.get("parameters"), Mapping) or not parameters:
        raise InvalidRequest('List the parameters, as in {"a": {"lower": 0}}.', "model", "parameters")
    if len(parameters) > _MOST_PARAMETERS:
        raise TooLarge(f"A density has at most {_MOST_PARAMETERS} parameters.", "model", "parameters")
    ranges = []
    for name, given in parameters.items():
        place = "model", "parameters", str(name)
        if not isinstance(name, str) or not name.isidentifier() or name == "x" or name in FUNCTIONS:
            raise InvalidRequest("A parameter's name is a word, other than x and the functions' names.", *place)
        ranges.append(_range(name, checked_keys(given or {}, ("lower", "upper", "start"), *place), *place))
    given = checked_keys(spec.get("support", {}), ("lower", "upper", "discrete"), "model", "support")
    discrete = bool(given.pop("discrete", False))
    support = _range("x", {"lower": 0} | given if discrete else given, "model", "support")
    if discrete and not all((abs(end) < 2**52 and end.is_integer()) or end == math.inf for end in support[1:3]):
        raise InvalidRequest("The ends of a discrete support are whole numbers.", "model", "support")
    for key in (field, "cdf"):
        if key in spec:
            # Parsed here too, since the limits on size hold for each request, and what follows is cached.
            parse(spec[key], dict.fromkeys(["x", *parameters], _X), "model", key)
    return _user_density(field, spec[field], spec.get("cdf"), tuple(ranges), support, discrete)
