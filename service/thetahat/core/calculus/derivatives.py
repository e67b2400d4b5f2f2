"""Exact derivatives of expressions."""

from collections.abc import Sequence

from thetahat.core.calculus.graph import ONE, WHERE, ZERO, Expr, in_order, total, where


def derivatives(outputs: Sequence[Expr], variable: Expr) -> list[Expr]:
    """The derivative of each output in a symbol, by the chain rule."""
    slopes = {variable: ONE}
    for node in in_order(outputs):
        if variable.value not in node.symbols:
            continue
        inner = [slopes.get(arg, ZERO) for arg in node.args]
        if node.op is WHERE:
            slopes[node] = where(node.args[0], inner[1], inner[2])
        elif (partial := node.op.partial) is not None:
            slopes[node] = total([partial(i, node, *node.args) * d for i, d in enumerate(inner) if d is not ZERO])
    return [slopes.get(output, ZERO) for output in outputs]


def derivative(expr: Expr, variable: Expr) -> Expr:
    return derivatives([expr], variable)[0]


def jet(expr: Expr, variables: Sequence[Expr]) -> tuple[list[Expr], list[list[Expr]]]:
    """The gradient and the Hessian."""
    gradient = [derivative(expr, variable) for variable in variables]
    lower = [derivatives(gradient[: i + 1], variable) for i, variable in enumerate(variables)]
    size = range(len(variables))
    return gradient, [[lower[max(i, j)][min(i, j)] for j in size] for i in size]
