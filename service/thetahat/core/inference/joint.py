"""Intervals for a model of labels or vectors. Its profiles run on small charts, with the same code as any other."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy import special

from thetahat.core.arrays import Array, Real, anywhere, stack
from thetahat.core.budget import check_size, check_time
from thetahat.core.calculus.derivatives import derivative
from thetahat.core.calculus.domain import REAL, Domain
from thetahat.core.calculus.graph import Expr, as_expr, substitute, symbol
from thetahat.core.calculus.program import Program
from thetahat.core.data.observed import Observed
from thetahat.core.data.rows import Rows
from thetahat.core.errors import TooLarge
from thetahat.core.families.base import Family
from thetahat.core.families.joint import Chart, Form, Joint
from thetahat.core.inference.asked import Asked
from thetahat.core.inference.bootstrap import is_usable, percentiles, resampled_groups, resamples
from thetahat.core.inference.curve import Ridge
from thetahat.core.inference.intervals import METHODS
from thetahat.core.inference.policy import corrected
from thetahat.core.inference.targets import Target
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.models.formula import parse
from thetahat.core.models.model import Model
from thetahat.core.solver.surface import ascend

_MOST_COORDINATES, _MOST_PROFILES, _MOST_NAMES = 24, 5_000, 20_000
_WALD_FROM, _CELLS_AT_ONCE = 1_000, 2_000_000
_ITSELF = symbol("used 0")


@dataclass
class Fitted:
    """Groups that each have a maximum."""

    joint: Joint
    rows: Rows
    summary: Array
    values: Array

    @property
    def n(self) -> Array:
        return np.atleast_1d(self.rows.total)


@dataclass
class Formula:
    """A function of the parameters at `indices`, which it knows as `used 0`, `used 1`, and so on."""

    indices: list[int]
    expr: Expr = _ITSELF
    domain: Domain = REAL

    @property
    def symbols(self) -> list[Expr]:
        return [symbol(f"used {i}") for i in range(len(self.indices))]

    def at(self, values: Array, *, slopes: bool = False) -> Array:
        outputs = [derivative(self.expr, node) for node in self.symbols] if slopes else [self.expr]
        return stack(Program(self.symbols, outputs)(list(values[self.indices])), values.shape[1])


def formulas_of(joint: Joint, derived: Mapping[str, str]) -> list[Formula]:
    if derived and len(joint.names) > _MOST_NAMES:
        raise TooLarge(f"`derived` is for models of up to {_MOST_NAMES:,} parameters.", "derived")
    nodes, formulas = {name: symbol(f"entry {i}") for i, name in enumerate(joint.names if derived else ())}, []
    for name, text in derived.items():
        check_time()
        expr = parse(text, nodes, "derived", name)
        formula = Formula([i for i, node in enumerate(nodes.values()) if node.value in expr.symbols])
        renamed = {nodes[joint.names[i]]: node for i, node in zip(formula.indices, formula.symbols, strict=True)}
        formulas.append(replace(formula, expr=substitute(expr, renamed)))
    return formulas


class _Charted(Family):
    """A chart as a family whose constants are fixed parameters. A group is one row, with the weight of all."""

    def __init__(self, form: Form, size: int, constants: int) -> None:
        self.form, self.size = form, size
        self.parameters = dict.fromkeys(map(str, range(size + constants)), REAL)

    def log_density(self, x: Real, *args: Real) -> Real:
        return self.form(args[: self.size], args[self.size :])[0]


_charted = lru_cache(maxsize=64)(_Charted)


def ridge_of(charts: list[Chart], formula: Formula, n: Array, errors: Array, name: str = "") -> Ridge:
    """The groups of several `charts` of one form, one after another. `errors` are the formula's standard errors."""
    constants, top, inside = (np.hstack([getattr(c, part) for c in charts]) for part in ("constants", "top", "inside"))
    (size, count), form = top.shape, charts[0].form
    fixed = {str(i): row if count > 1 else row[0] for i, row in enumerate(constants, start=size)}
    model = Model(_charted(form, size, len(constants)), fixed)
    rows = Rows({"x": np.zeros(count)}, np.tile(n, len(charts)), np.arange(count + 1))
    likelihood, groups = Likelihood(model, Observed(rows, model.family.support)), np.arange(count)
    arguments = list(model.layout.values.values())
    parameters = form(arguments[:size], arguments[size:])[1]
    value = substitute(
        formula.expr, {s: parameters[at] for s, at in zip(formula.symbols, charts[0].places, strict=True)}
    )
    target = Target("derived", name, value, as_expr(formula.domain.free(value)), formula.domain)
    spread = errors / formula.domain.slope(target.evaluate(likelihood, top, groups, order=0)[1])
    return Ridge(likelihood, target, inside, likelihood(top, groups).value, spread, anywhere(top != inside))


def chart_of(fitted: Fitted, indices: list[int]) -> Chart | None:
    chart = fitted.joint.chart(indices, fitted.n, fitted.summary, fitted.values)
    return chart if len(chart.top) <= _MOST_COORDINATES else None


def too_large_to_profile(place: str) -> TooLarge:
    detail = f"A profile of this model can follow {_MOST_PROFILES:,} parameters, each tied to {_MOST_COORDINATES}."
    return TooLarge(f"{detail} Rely on the `auto` or `bootstrap` intervals.", place)


class JointAnswers:
    """Tables with a row for each parameter, then each formula, and a column for each group."""

    def __init__(self, fitted: Fitted, formulas: list[Formula], asked: Asked) -> None:
        self._fitted, self._formulas, self._asked = fitted, formulas, asked
        joint, values, size = fitted.joint, fitted.values, len(fitted.values)
        self._sides = asked.sides
        self.value = np.vstack([values, *(formula.at(values) for formula in formulas)])
        variances = [joint.covariance(values, np.arange(size), np.arange(size)), *map(self._variance, formulas)]
        self.error = np.sqrt(np.vstack(variances) / fitted.n)
        self.error[~(self.error > 0)] = np.nan
        self.ends = np.full((2, *self.value.shape), np.nan)
        self.method = np.zeros(self.value.shape, dtype=np.int8)
        self.failed_replicates = 0

        pending = np.ones(self.value.shape, dtype=bool)
        if asked.method == "bootstrap":
            self._resample(pending)
        if asked.method in ("auto", "bootstrap"):
            self._pivots(pending)
        if anywhere(pending):
            self._asymptotic(pending)
        if asked.bound == "both":
            self.ends[0], self.ends[1] = np.minimum(self.ends[0], self.value), np.maximum(self.ends[1], self.value)

    def _variance(self, formula: Formula) -> Array:
        values, index = self._fitted.values, np.array(formula.indices, dtype=np.intp)
        slopes, variance = formula.at(values, slopes=True), np.zeros(values.shape[1])
        for one, slope in zip(index, slopes, strict=True):
            variance += slope * (self._fitted.joint.covariance(values, np.full_like(index, one), index) * slopes).sum(0)
        return variance

    def _formula(self, i: int) -> Formula:
        size = len(self._fitted.values)
        return Formula([i], domain=self._fitted.joint.domain(i)) if i < size else self._formulas[i - size]

    def _resample(self, pending: Array) -> None:
        joint, asked = self._fitted.joint, self._asked
        check_size("simulated_rows", self._fitted.rows.x.size * asked.replicates, "replicates")
        check_size("cells", len(self.value) * asked.replicates, "replicates")
        for group, own in resampled_groups(self._fitted.rows, np.arange(self._fitted.rows.groups)):
            batches, at_once = [], max(_CELLS_AT_ONCE // (own.x.size + len(self.value)), 1)
            for done in range(0, asked.replicates, at_once):
                for rows in resamples(own, min(at_once, asked.replicates - done), asked.seed + (done << 64)):
                    top = joint.maximum(rows, joint.summarise(rows), ascend)
                    batches.append(np.vstack([top.values, *(formula.at(top.values) for formula in self._formulas)]))
                    batches[-1][:, list(top.errors)] = np.nan
                    self.failed_replicates += len(top.errors)
            self.ends[:, :, group] = percentiles(np.hstack(batches), asked)
        usable = is_usable(self.ends, self.error)
        self.method[usable], pending[usable] = METHODS.index("bootstrap"), False

    def _pivots(self, pending: Array) -> None:
        fitted, size = self._fitted, len(self._fitted.values)
        bounds = np.array([fitted.joint.bounds(fitted.rows, fitted.values, level) for _, level in self._sides])
        given = pending[:size] & ~np.isnan(bounds).any(axis=0)
        for (side, _), bound in zip(self._sides, bounds, strict=True):
            np.copyto(self.ends[side, :size], bound, where=given)
        self.method[:size][given], pending[:size][given] = METHODS.index(fitted.joint.pivot_method), False

    def _critical(self, level: float) -> tuple[Array, Array]:
        """For Wald and for the signed root, by group. `auto` corrects them as it would for a slope."""
        n = self._fitted.n
        if self._asked.method in ("wald", "profile") or not self._fitted.joint.estimates_spread:
            return (np.full(len(n), special.ndtri(level)),) * 2
        freedom = np.maximum(n - 2, 1)
        return corrected(level, freedom + 2, freedom)

    def _asymptotic(self, pending: Array) -> None:
        """Wald intervals, and profile intervals where those are wanted or Wald has nothing to go on."""
        method, critical = self._asked.method, [(side, *self._critical(level)) for side, level in self._sides]
        by_domain = defaultdict(list)
        for i in np.flatnonzero(pending.any(axis=1)).tolist():
            by_domain[self._formula(i).domain].append(i)
        for domain, own in by_domain.items():
            working = domain.free(self.value[own])
            for side, wald, _ in critical:
                ends = domain.natural(working + wald * self.error[own] / domain.slope(working))
                self.ends[side, own] = np.where(pending[own], ends, self.ends[side, own])

        wanted = pending & np.isnan(self.error)
        if method != "wald":
            wanted |= pending & ((method == "profile") | (self._fitted.n < _WALD_FROM))
        if np.count_nonzero(wanted[: len(self._fitted.values)].any(axis=1)) > _MOST_PROFILES:
            if method == "profile":
                raise too_large_to_profile("interval_method")
            wanted[: len(self._fitted.values)] = False
            self._pivots(pending & np.isnan(self.error))
        self._profile(wanted, [(side, root) for side, _, root in critical])

    def _profile(self, wanted: Array, roots: list[tuple[int, Array]]) -> None:
        alike: dict[tuple[object, ...], list[tuple[int, Chart]]] = defaultdict(list)
        for i in np.flatnonzero(wanted.any(axis=1)).tolist():
            check_time()
            formula = self._formula(i)
            if not formula.indices:
                self.ends[[side for side, _ in roots], i] = self.value[i]
            elif chart := chart_of(self._fitted, formula.indices):
                alike[formula.expr, formula.domain, len(chart.top), *chart.places].append((i, chart))
            elif self._asked.method == "profile":
                raise too_large_to_profile("interval_method")
        for members in alike.values():
            own, charts = np.array([i for i, _ in members]), [chart for _, chart in members]
            formula = self._formula(own[0])
            ridge = ridge_of(charts, formula, self._fitted.n, self.error[own].ravel())
            chosen = np.flatnonzero(wanted[own].ravel() & np.isfinite(ridge.centre + ridge.reach) & (ridge.reach > 0))
            at_once = max(_CELLS_AT_ONCE // (10 * len(ridge.inside) ** 2), 1)
            for first in range(0, len(chosen), at_once):
                problems = chosen[first : first + at_once]
                member, group = np.divmod(problems, len(self._fitted.n))
                ends = ridge.ends(np.tile(problems, len(roots)), np.concatenate([root[group] for _, root in roots]))
                for (side, _), end in zip(roots, ends.reshape(len(roots), -1), strict=True):
                    self.ends[side, own[member], group] = formula.domain.natural(end)
                self.method[own[member], group] = METHODS.index("profile")
