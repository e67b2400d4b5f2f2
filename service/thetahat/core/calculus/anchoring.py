"""Splitting functions of (data x parameters) into a data part and a parameter part, without losing digits.

log(x / scale) = log(x) - log(scale) takes the log out of the solver's loop, but cancels when x is a timestamp.
Measuring both sides from a typical x does not: log(x / typical) + log(typical / scale).
"""

from thetahat.core.calculus.functions import deviance, log
from thetahat.core.calculus.graph import ADD, DIVIDE, LOG, MULTIPLY, ONE, SUBTRACT, Expr, as_expr, rewrite, substitute


def anchored(
    expr: Expr, x: Expr, typical: Expr, by_row: frozenset[str], changing: frozenset[str], *, deviances: bool
) -> Expr:
    """`expr`, with its logs measured from x = `typical`; and its `deviances`, which must then be least near there."""
    splittable, one_signed = (LOG, deviance) if deviances else (LOG,), (x, 1 / x, 1 - x)
    logs: set[Expr] = set()

    def separate(node: Expr) -> tuple[Expr, Expr] | None:
        """`node` as (a function of x) * (a value per problem), if it has that form."""
        if not node.symbols & by_row:
            return ONE, node
        if node.symbols & by_row == x.symbols and not node.symbols & changing:
            return node, ONE
        if node.op in (MULTIPLY, DIVIDE) and (a := separate(node.args[0])) and (b := separate(node.args[1])):
            return (a[0] * b[0], a[1] * b[1]) if node.op is MULTIPLY else (a[0] / b[0], a[1] / b[1])
        return None

    def rule(node: Expr) -> Expr:
        if node.op is SUBTRACT and node.args[0] in logs and not node.args[1].symbols & by_row:
            # log(x) - log(scale): the two large parts cancel once for each problem, and not in every row.
            small, large = node.args[0].args
            return small + (large - node.args[1])
        if node.op not in splittable or not (parts := separate(node.args[0])) or parts[0] not in one_signed:
            return node
        data, rest = parts
        anchor = substitute(data, {x: typical})
        near_one, remainder = data * (1 / anchor), anchor * rest
        if node.op is LOG:
            if (split := as_expr(LOG(near_one) + log(remainder))).op is ADD:
                logs.add(split)
            return split
        return as_expr((near_one - 1) - LOG(near_one) + deviance(remainder) + (near_one - 1) * (remainder - 1))

    return rewrite(expr, rule)
