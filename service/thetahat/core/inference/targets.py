"""Anything that gets an interval is a target: a function of the parameters, with a scale on which it is unbounded."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np

from thetahat.core.arrays import Array, Real, stack
from thetahat.core.calculus.derivatives import derivative, jet
from thetahat.core.calculus.domain import PROPORTION, REAL, Domain
from thetahat.core.calculus.functions import exp, floor, where, wrap
from thetahat.core.calculus.graph import Expr, as_expr, is_a, substitute, symbol
from thetahat.core.calculus.program import Program
from thetahat.core.data.rows import Rows
from thetahat.core.errors import InvalidRequest
from thetahat.core.inference.asked import Asked
from thetahat.core.likelihood.likelihood import Likelihood
from thetahat.core.models.formula import parse
from thetahat.core.models.layout import PREDICTOR, Layout
from thetahat.core.models.model import Model

Section = Literal["parameters", "quantiles", "probabilities_at", "derived"]

_ARGUMENT, _TRIALS = symbol("argument"), symbol("target trials")
_UNDEFINED = as_expr(np.nan)


@dataclass(frozen=True, slots=True)
class Target:
    section: Section
    key: str | float
    """A name, a quantile's probability, or the x of a probability."""
    value: Expr
    working: Expr
    """`domain.free(value)`, written so that it keeps its digits."""
    domain: Domain
    point: int | None = None
    """Which entry of `predict_at` it belongs to."""
    forms: tuple[tuple[Expr, Array], ...] = ()
    """Symbols that stand for linear forms in a regression's working coefficients."""
    trials: float = 0.0
    is_whole: bool = False
    """A quantile of counts: `value` interpolates the CDF, and is rounded up at the end."""
    is_angle: bool = False
    is_fixed: bool = False
    is_confounded: bool = False

    @property
    def argument(self) -> Real:
        return np.float64(0 if isinstance(self.key, str) else self.key)

    def evaluate(
        self, likelihood: Likelihood, theta: Array, groups: Array, order: int, argument: Real = None
    ) -> list[Real]:
        """The value and the working value; from order 1 the latter's gradient, and from order 2 its Hessian.

        With an `argument` for each problem, it stands in for the targets that are `alike`.
        """
        model, count = likelihood.model, len(groups)
        width, size = model.coefficients, len(self.forms) + len(model.layout.variables)
        program = _program(self.value, self.working, model.layout, tuple(name for name, _ in self.forms), order)
        forms = [row @ (theta[:width, 0] if count == 1 else theta[:width]) for _, row in self.forms]
        argument = self.argument if argument is None else argument
        value, working, *slopes = program(
            [argument, np.float64(self.trials), *forms, *likelihood.inputs(theta[width:], groups)]
        )
        if not order:
            return [value, working]
        gradient, hessian = stack(slopes[:size], count), stack(slopes[size:], count).reshape(-1, size or 1, count)
        if not width:
            return [value, working, gradient, hessian]
        chain = np.zeros((size, model.size))
        chain[: len(self.forms), :width] = np.reshape([row for _, row in self.forms], (-1, width))
        chain[len(self.forms) :, width:] = np.eye(model.size - width)
        if order == 2:
            hessian = np.einsum("ai,ajp->ijp", chain, np.einsum("abp,bj->ajp", hessian, chain))
        return [value, working, chain.T @ gradient, hessian]


def alike(targets: list[Target]) -> list[slice]:
    """The runs of targets that differ only in their argument, such as the quantiles of one distribution."""
    formulas = [(id(target.value), id(target.working), id(target.forms)) for target in targets]
    cuts = [i for i in range(1, len(targets)) if formulas[i] != formulas[i - 1]]
    return [slice(*ends) for ends in pairwise([0, *cuts, len(targets)])]


def evaluated(targets: list[Target], likelihood: Likelihood, theta: Array, groups: Array) -> tuple[Array, Array, Array]:
    """Tables of the values, the working values, and the gradients of those: (targets, coordinates, groups)."""
    size, count = theta.shape
    value, working, gradient = *np.empty((2, len(targets), count)), np.empty((len(targets), size, count))
    for run in alike(targets):
        first, length = targets[run.start], run.stop - run.start
        if length == 1:
            value[run], working[run], gradient[run], _ = first.evaluate(likelihood, theta, groups, order=1)
            continue
        arguments = np.repeat([target.argument for target in targets[run]], count)
        *found, slopes, _ = first.evaluate(likelihood, np.tile(theta, length), np.tile(groups, length), 1, arguments)
        value[run], working[run] = stack(found, length * count).reshape(2, length, count)
        gradient[run] = slopes.reshape(size, length, count).swapaxes(0, 1)
    return value, working, gradient


@lru_cache(maxsize=2048)
def _program(value: Expr, working: Expr, layout: Layout, forms: tuple[Expr, ...], order: int) -> Program:
    variables, outputs = [*forms, *layout.variables], [value, working]
    if order == 1:
        outputs += [derivative(working, variable) for variable in variables]
    elif order == 2:
        gradient, hessian = jet(working, variables)
        outputs += [*gradient, *(entry for row in hessian for entry in row)]
    return Program([_ARGUMENT, _TRIALS, *variables, *layout.constants], outputs)


@lru_cache(maxsize=512)
def _parameters(asked_for: Layout, layout: Layout, renamed: tuple[tuple[str, str], ...] | None) -> list[Target]:
    """The parameters of the model that was `asked_for`, in the coordinates of one on its edge."""
    names = asked_for.family.parameters
    values = layout.values if renamed is None else {ours: layout.values[theirs] for ours, theirs in renamed}
    targets = []
    for name, (value, domain) in asked_for.family.reported(*(values.get(name, _UNDEFINED) for name in names)).items():
        is_fixed = name in names and name not in asked_for.coordinates
        # An angle is unwrapped, so that an interval can pass through pi.
        is_angle = is_a(value, wrap)
        working = value.args[0] if is_angle else value if domain.is_real_line else as_expr(domain.free(value))
        scale = REAL if domain.is_real_line else domain
        targets.append(Target("parameters", name, value, working, scale, is_fixed=is_fixed, is_angle=is_angle))
    return targets


@lru_cache(maxsize=512)
def _quantile(layout: Layout, lower: float, upper: float) -> Target:
    family = layout.family
    arguments = [*layout.values.values(), *([_TRIALS] if family.needs_trials else [])]
    value = family.quantile(_ARGUMENT, *arguments)
    if family.support.discrete:
        below = where(value > lower, exp(family.log_cdf(value - 1, *arguments)), 0.0)
        value = value - 1 + (_ARGUMENT - below) / exp(family.log_density(value, *arguments))
    domain = Domain(lower - family.support.discrete, upper)
    working = as_expr(domain.free(as_expr(value)))
    return Target("quantiles", 0.0, as_expr(value), working, domain, is_whole=family.support.discrete)


@lru_cache(maxsize=512)
def _probability(layout: Layout, lower: float, upper: float) -> Target:
    family = layout.family
    arguments = [*layout.values.values(), *([_TRIALS] if family.needs_trials else [])]
    x = floor(_ARGUMENT) if family.support.discrete else _ARGUMENT
    below, above = family.log_cdf(x, *arguments), family.log_survival(x, *arguments)
    return Target("probabilities_at", 0.0, as_expr(exp(below)), as_expr(below - above), PROPORTION)


def _on_curve(model: Model, asked: Asked, trials: float) -> Iterator[Target]:
    support = model.support
    ends = support.lower, trials if model.family.needs_trials else support.upper
    for probability in asked.quantiles:
        yield replace(_quantile(model.layout, *ends), key=probability, trials=trials)
    for x in asked.probabilities_at:
        if x >= ends[1] or x < ends[0] or (x == ends[0] and not support.discrete):
            certain = as_expr(x >= ends[1])
            yield Target("probabilities_at", x, certain, as_expr(PROPORTION.free(certain)), PROPORTION, is_fixed=True)
        else:
            yield replace(_probability(model.layout, *ends), key=x, trials=trials)


def _coefficients(model: Model, regressed: Target, sign: float | None) -> Iterator[Target]:
    """In place of the `regressed` parameter. `sign` is set where it runs off, and takes only its intercept along."""
    assert model.design is not None
    prefix, confounded = f"{regressed.domain.link}{regressed.key}", model.design.confounded
    for index, (name, row) in enumerate(zip(model.design.names, model.design.forms(), strict=True)):
        form = symbol(f"coefficient {index}")
        value = (sign or 1) * form if index else substitute(regressed.working, {PREDICTOR: form})
        forms = ((form, row),)
        yield Target(
            "parameters", f"{prefix}[{name}]", value, value, REAL, forms=forms, is_confounded=name in confounded
        )


def _derived(formulas: Mapping[str, str], parameters: list[Target]) -> Iterator[Target]:
    for name, text in formulas.items():
        value = parse(text, {str(target.key): target.value for target in parameters}, "derived", name)
        used = [target for target in parameters if target.forms and target.forms[0][0].value in value.symbols]
        forms, is_confounded = tuple(target.forms[0] for target in used), any(target.is_confounded for target in used)
        yield Target("derived", name, value, value, REAL, forms=forms, is_confounded=is_confounded)


def trials_for(model: Model, rows: Rows, asked: Asked) -> float:
    if not model.family.needs_trials or not (asked.quantiles or asked.probabilities_at):
        return 0.0
    if (trials := rows.columns["trials"]).min() != trials.max():
        raise InvalidRequest("Quantiles and probabilities need the same `trials` in every row.", "trials")
    return float(trials[0])


def targets_of(asked_for: Model, model: Model, asked: Asked, trials: float) -> list[Target]:
    """Every target, in one order whichever `model`, the one `asked_for` or one on its edge, they are written in."""
    renamed = None if model.renamed is None else tuple(model.renamed.items())
    plain = _parameters(asked_for.layout, model.layout, renamed)
    if not model.design:
        if not (asked.derived or asked.quantiles or asked.probabilities_at):
            return plain
        return [*plain, *_derived(asked.derived, plain), *_on_curve(model, asked, trials)]

    if (asked.quantiles or asked.probabilities_at) and not asked.predict_at:
        raise InvalidRequest(
            "A regression has a distribution at each setting of its covariates. Add `predict_at`.", "predict_at"
        )
    regressed = next(target for target in plain if target.key == asked_for.regress)
    # A scale that runs off leaves its slopes behind, as those of the limit's rate.
    sign = -1.0 if regressed.value is _UNDEFINED else None
    parameters = [*_coefficients(model, regressed, sign), *(target for target in plain if target is not regressed)]
    targets = [*parameters, *_derived(asked.derived, parameters)]
    for index, point in enumerate(asked.predict_at):
        forms = ((PREDICTOR, model.design.form_at(point, "predict_at", index)),)
        targets += [replace(target, point=index, forms=forms) for target in (*plain, *_on_curve(model, asked, trials))]
    return targets
