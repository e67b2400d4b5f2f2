"""One row's share of the log-likelihood, differentiated and staged. Each form is built once and then reused."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from thetahat.core.calculus.anchoring import anchored
from thetahat.core.calculus.derivatives import derivative, jet
from thetahat.core.calculus.functions import sqrt, where
from thetahat.core.calculus.graph import ABS, Expr, as_expr, in_order, rewrite, symbol
from thetahat.core.calculus.staging import StagedSum
from thetahat.core.data.observed import TermKind
from thetahat.core.families.pointwise import log_mass
from thetahat.core.models.layout import PREDICTOR, SMOOTHING, TYPICAL, Layout

Mode = Literal["value", "smooth", "sharp"]
"""`smooth` rounds each kink off, for climbing. `sharp` leaves it, and takes its curvature from the squared score."""

X, UPPER, TRIALS, EXPOSURE, WEIGHT = map(symbol, ("x", "upper", "trials", "exposure", "weight"))


@dataclass(frozen=True)
class Summand:
    staged: StagedSum
    """Sums: the value, the gradient and the Hessian in the scalars. By row: each derivative in the predictor."""
    columns: list[str]
    kinked: bool
    anchored: bool


def _log_probability(layout: Layout, kind: TermKind) -> Expr:
    family = layout.family
    arguments = [*layout.in_row(EXPOSURE), *([TRIALS] if family.needs_trials else [])]
    if kind == "between":
        return as_expr(log_mass(family, X, UPPER, *arguments))
    function = {"exact": family.log_density, "above": family.log_survival, "at_most": family.log_cdf}[kind]
    return as_expr(function(X, *arguments))


def _is_kink(node: Expr, changing: frozenset[str]) -> bool:
    return node.op is ABS and bool(node.symbols & changing) and bool(node.symbols & {X.value, UPPER.value})


def _rounded(kink: Expr) -> Expr:
    """|u| as a hyperbola whose bend is `SMOOTHING` wide, in the units of x."""
    u = kink.args[0]
    width = SMOOTHING * (derivative(u, X) + derivative(u, UPPER))
    return as_expr(sqrt(u * u + width * width))


def _sharp_jet(expr: Expr, coordinates: list[Expr], changing: frozenset[str]) -> tuple[list[Expr], list[list[Expr]]]:
    """A kink's curvature is all at one point. Its expectation, the squared score, stands in for it."""
    gradient, hessian = jet(expr, coordinates)
    one_sided = rewrite(expr, lambda n: where(n.args[0] < 0, -n.args[0], n.args[0]) if _is_kink(n, changing) else n)
    at_kinks = frozenset[str]().union(*(node.symbols for node in in_order([expr]) if _is_kink(node, changing)))
    scores = {i: derivative(one_sided, node) for i, node in enumerate(coordinates) if node.value in at_kinks}
    for i in scores:
        for j in scores:
            hessian[i][j] = -(scores[min(i, j)] * scores[max(i, j)])
    return gradient, hessian


@lru_cache(maxsize=1024)
def summand(layout: Layout, kind: TermKind, weighted: bool, mode: Mode) -> Summand:
    coordinates = list(layout.coordinates.values())
    changing = frozenset(node.value for node in coordinates)
    expr = _log_probability(layout, kind)
    columns = [node for node in (X, UPPER, TRIALS, EXPOSURE) if node is X or node.value in expr.symbols]
    if layout.family.support.lower >= 0 and not layout.family.support.discrete:
        varying = frozenset(node.value for node in [*columns, PREDICTOR])
        expr = anchored(expr, X, TYPICAL, varying, changing, deviances=not layout.family.multimodal)
    kinked = any(_is_kink(node, changing) for node in in_order([expr]))
    if kinked and mode == "smooth":
        expr = rewrite(expr, lambda node: _rounded(node) if _is_kink(node, changing) else node)

    sums, by_row = [expr], []
    if mode != "value":
        gradient, hessian = _sharp_jet(expr, coordinates, changing) if mode == "sharp" else jet(expr, coordinates)
        first = 1 if layout.regress else 0
        sums += [*gradient[first:], *(entry for row in hessian[first:] for entry in row[first:])]
        by_row = [gradient[0], *hessian[0]] if layout.regress else []
    staged = StagedSum(
        sums,
        by_row,
        columns=[*columns, WEIGHT] if weighted else columns,
        weight=WEIGHT if weighted else None,
        constants=layout.constants,
        variables=layout.variables,
        predictors=[PREDICTOR] if layout.regress else [],
    )
    return Summand(staged, [node.value for node in columns], kinked, TYPICAL.value in expr.symbols)
