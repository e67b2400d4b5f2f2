"""Derivatives by differencing, for the few special functions that have no closed-form derivative in their shapes."""

from collections.abc import Callable, Sequence
from functools import partial

from thetahat.core.arrays import Real
from thetahat.core.calculus.derivatives import derivative
from thetahat.core.calculus.graph import Expr, Op, substitute, symbol

STEP = 5e-3
"""For a shape on the log scale: five points then give about ten digits of both derivatives."""


def differenced(
    evaluate: Callable[..., Real],
    arity: int,
    steps: Callable[..., Sequence[Real]] = lambda *_: (STEP,),
    slope: Callable[..., Real] | None = None,
) -> Op:
    """A function `f(*shapes, point, *data)` that can be differentiated twice.

    Its shapes are differenced, each by its entry in `steps(*args)`. `slope(f, *args)` is its exact derivative
    in `point`.
    """
    dummies = [symbol(f"argument {i}") for i in range(arity)]
    shapes = len(steps(*dummies))

    def differences(args: Sequence[Expr], *axes: int) -> tuple[Real, Real]:
        """Five-point first and second differences, moving one step along all of `axes` at once."""
        sizes = steps(*args)
        at = {
            k: function(*(arg + k * sizes[i] if i in axes else arg for i, arg in enumerate(args))) for k in range(-2, 3)
        }
        first = (8 * (at[1] - at[-1]) - (at[2] - at[-2])) / 12
        return first, (16 * (at[1] + at[-1]) - (at[2] + at[-2]) - 30 * at[0]) / 12

    def first_partial(i: int, node: Expr, *args: Expr) -> Real:
        if i < shapes:
            return firsts[i](differences(args, i)[0] / steps(*args)[i], *args)
        assert slope is not None
        return slope(node, *args)

    def second_partial(i: int, position: int, _: Expr, __: Expr, *args: Expr) -> Real:
        j, sizes = position - 1, steps(*args)
        if j < 0:
            return 0
        if j >= shapes:
            mixed = derivative(first_partial(j, function(*dummies), *dummies), dummies[i])
            return substitute(mixed, dict(zip(dummies, args, strict=True)))
        bend = differences(args, i, j)[1]
        if i != j:
            bend = (bend - differences(args, i)[1] - differences(args, j)[1]) / 2
        return bend / (sizes[i] * sizes[j])

    function = Op("differenced", evaluate, first_partial, costly=True)
    # A first derivative passes its stencil's value through, and is differentiated by the rules above.
    firsts = [Op("first difference", lambda value, *_: value, partial(second_partial, i)) for i in range(shapes)]
    return function
