"""Expression graphs: arithmetic on symbols builds a graph with shared subexpressions."""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from thetahat.core.arrays import Array, Real


@dataclass(frozen=True, eq=False)
class Op:
    """A function that computes on numbers and builds a node on expressions."""

    name: str
    evaluate: Callable[..., Real]
    partial: Callable[..., Real] | None = None
    """`partial(i, node, *args)` is the derivative in argument i. None: the function is piecewise constant."""
    costly: bool = False
    """Whether a row costs far more than a sort would."""

    def __call__(self, *args: Real) -> Real:
        for arg in args:
            if isinstance(arg, Expr):
                break
        else:
            return self.evaluate(*args)
        nodes = tuple(map(as_expr, args))
        if all(node.op is CONSTANT for node in nodes):
            with np.errstate(all="ignore"):
                return as_expr(self.evaluate(*(node.value for node in nodes)))
        return _intern(self, nodes)


class Expr:
    """A node. Equal expressions are the same object, so `is` compares them."""

    __slots__ = ("__weakref__", "args", "op", "symbols", "value")
    __array_ufunc__ = None  # Makes a numpy scalar on the left defer to the operators below.

    def __init__(self, op: Op, args: tuple[Expr, ...], value: Any) -> None:
        self.op, self.args, self.value = op, args, value
        self.symbols: frozenset[str] = frozenset([value] if op is SYMBOL else ()).union(*(a.symbols for a in args))

    def __add__(self, other: Real) -> Expr:
        return _add(self, as_expr(other))

    def __radd__(self, other: Real) -> Expr:
        return _add(as_expr(other), self)

    def __sub__(self, other: Real) -> Expr:
        return _subtract(self, as_expr(other))

    def __rsub__(self, other: Real) -> Expr:
        return _subtract(as_expr(other), self)

    def __mul__(self, other: Real) -> Expr:
        return _multiply(self, as_expr(other))

    def __rmul__(self, other: Real) -> Expr:
        return _multiply(as_expr(other), self)

    def __truediv__(self, other: Real) -> Expr:
        return _divide(self, as_expr(other))

    def __rtruediv__(self, other: Real) -> Expr:
        return _divide(as_expr(other), self)

    def __pow__(self, other: Real) -> Expr:
        return _power(self, as_expr(other))

    def __rpow__(self, other: Real) -> Expr:
        return _power(as_expr(other), self)

    def __neg__(self) -> Expr:
        return self.args[0] if self.op is NEGATE else as_expr(NEGATE(self))

    def __abs__(self) -> Expr:
        return as_expr(ABS(self))

    def __lt__(self, other: Real) -> Real:
        return LESS(self, other)

    def __gt__(self, other: Real) -> Real:
        return LESS(other, self)

    def __le__(self, other: Real) -> Real:
        return AT_MOST(self, other)

    def __ge__(self, other: Real) -> Real:
        return AT_MOST(other, self)

    def __bool__(self) -> bool:
        raise TypeError("An expression has no truth value: use where().")


def unary(name: str, evaluate: Callable[..., Real], slope: Callable[[Expr, Expr], Real]) -> Op:
    """A function of one argument x, whose derivative is `slope(x, f(x))`."""
    return Op(name, evaluate, lambda _, node, x: slope(x, node))


def _where(condition: Array, a: Real, b: Real) -> Real:
    return np.asarray(np.where(condition, a, b))[()]


def _sigmoid(x: Real) -> Real:
    return 1 / (1 + np.exp(-x))


def _softplus(x: Real) -> Real:
    return np.maximum(x, 0) + np.log1p(np.exp(-abs(x)))


CONSTANT = Op("constant", float)
SYMBOL = Op("symbol", str)
ADD = Op("add", operator.add, lambda *_: 1)
SUBTRACT = Op("subtract", operator.sub, lambda i, *_: -1 if i else 1)
MULTIPLY = Op("multiply", operator.mul, lambda i, _, a, b: a if i else b)
DIVIDE = Op("divide", operator.truediv, lambda i, node, _, b: -node / b if i else 1 / b)
POWER = Op("power", np.power, lambda _, __, base, exponent: exponent * base ** (exponent - 1))
NEGATE = unary("negate", operator.neg, lambda *_: -1)
SIGN = Op("sign", np.sign)
ABS = unary("abs", abs, lambda x, _: SIGN(x))
LESS = Op("less", operator.lt)
AT_MOST = Op("at_most", operator.le)
WHERE = Op("where", _where)
LOG = unary("log", np.log, lambda x, _: 1 / x)
EXP = unary("exp", np.exp, lambda _, y: y)
SIGMOID: Op = unary("sigmoid", _sigmoid, lambda x, y: y * SIGMOID(-x))
SOFTPLUS = unary("softplus", _softplus, lambda x, _: SIGMOID(x))

_nodes: WeakValueDictionary[tuple[Any, ...], Expr] = WeakValueDictionary()
_interning = threading.Lock()


def _intern(op: Op, args: tuple[Expr, ...], value: Any = None) -> Expr:
    # Keyed by identity, so that the table keeps nothing alive. A node holds its arguments, so the ids stay valid.
    key = (id(op), value, *map(id, args))
    with _interning:
        node = _nodes.get(key)
        if node is None:
            node = _nodes[key] = Expr(op, args, value)
    return node


def symbol(name: str) -> Expr:
    return _intern(SYMBOL, (), name)


def as_expr(value: Real) -> Expr:
    # numpy's floats give inf or NaN where Python's would raise.
    return value if isinstance(value, Expr) else _intern(CONSTANT, (), np.float64(value))


ZERO, ONE, MINUS_ONE, TWO = map(as_expr, (0, 1, -1, 2))


def is_a(value: Real, op: Op) -> bool:
    return isinstance(value, Expr) and value.op is op


def log(x: Real) -> Real:
    """The natural log. It undoes a parameter's transform symbolically, which keeps digits and saves work."""
    if is_a(x, EXP):
        return x.args[0]
    if is_a(x, SIGMOID):
        return -SOFTPLUS(-x.args[0])
    if is_a(x, ADD) and ONE in x.args and (other := x.args[x.args[0] is ONE]).op is EXP:
        return SOFTPLUS(other.args[0])
    if is_a(x, MULTIPLY) and x.args[1].op in (EXP, SIGMOID):
        return log(x.args[0]) + log(x.args[1])
    return LOG(x)


def where(condition: Real, if_true: Real, if_false: Real) -> Real:
    """Choose by row. A NaN in the branch that is not chosen reaches neither the value nor its derivatives."""
    if isinstance(if_true, Expr) and if_true is if_false:
        return if_true
    if is_a(condition, CONSTANT):
        return as_expr(if_true if condition.value else if_false)
    return WHERE(condition, if_true, if_false)


def _add(a: Expr, b: Expr) -> Expr:
    if a is ZERO or b is ZERO:
        return b if a is ZERO else a
    if b.op is SUBTRACT and b.args[1] is a:
        return b.args[0]
    return _subtract(a, b.args[0]) if b.op is NEGATE else as_expr(ADD(a, b))


def _subtract(a: Expr, b: Expr) -> Expr:
    if a is ZERO or b is ZERO:
        return -b if a is ZERO else a
    if a is ONE and b.op is SIGMOID:
        return as_expr(SIGMOID(-b.args[0]))
    if b.op is MULTIPLY and b.args[0] is a and b.args[1].op is SIGMOID:
        return a * (1 - b.args[1])
    if a.op is ADD and b in a.args:
        return a.args[1 - a.args.index(b)]
    return _add(a, b.args[0]) if b.op is NEGATE else as_expr(SUBTRACT(a, b))


def _multiply(a: Expr, b: Expr) -> Expr:
    for one, other in ((a, b), (b, a)):
        if one is ZERO or other is ONE:
            return one
        if one is MINUS_ONE:
            return -other
    if a.op is NEGATE:
        return -(a.args[0] * b)
    if b.op is NEGATE:
        return -(a * b.args[0])
    if a.op is EXP and b.op is EXP and (exponent := a.args[0] + b.args[0]).op is SYMBOL:
        return as_expr(EXP(exponent))
    return as_expr(MULTIPLY(a, b))


def _divide(a: Expr, b: Expr) -> Expr:
    if a is ZERO or b is ONE:
        return a
    if b.op is EXP:
        return a * EXP(-b.args[0])  # type: ignore[no-any-return]
    return -(a.args[0] / b) if a.op is NEGATE else as_expr(DIVIDE(a, b))


def _power(base: Expr, exponent: Expr) -> Expr:
    if exponent is ZERO:
        return ONE
    if exponent is ONE or exponent is TWO:
        return base if exponent is ONE else base * base
    if exponent.op is CONSTANT and base.op is not EXP:
        return as_expr(POWER(base, exponent))
    return as_expr(EXP(exponent * log(base)))


_BUILDERS: dict[Op, Callable[..., Real]] = {
    ADD: _add,
    SUBTRACT: _subtract,
    MULTIPLY: _multiply,
    DIVIDE: _divide,
    NEGATE: operator.neg,
    LOG: log,
    WHERE: where,
}


def total(terms: Sequence[Real]) -> Real:
    """A sum as a balanced tree, so that a long one stays shallow."""
    if len(terms) <= 1:
        return terms[0] if terms else ZERO
    return total(terms[: len(terms) // 2]) + total(terms[len(terms) // 2 :])


def in_order(outputs: Iterable[Expr], known: Container[Expr] = ()) -> list[Expr]:
    """Every node that `outputs` need, arguments first, leaving out what is `known`."""
    order: dict[Expr, None] = {}
    pending = list(outputs)[::-1]
    while pending:
        node = pending[-1]
        if node in order or node in known:
            pending.pop()
        elif waiting := [arg for arg in node.args if arg not in order and arg not in known]:
            pending += waiting[::-1]
        else:
            order[pending.pop()] = None
    return list(order)


def rewrite(expr: Expr, rule: Callable[[Expr], Expr]) -> Expr:
    """Rebuild `expr` from the leaves up, passing each rebuilt node through `rule`."""
    rebuilt: dict[Expr, Expr] = {}
    for node in in_order([expr]):
        args = tuple(rebuilt[arg] for arg in node.args)
        rebuilt[node] = rule(node if args == node.args else _BUILDERS.get(node.op, node.op)(*args))
    return rebuilt[expr]


def substitute(expr: Expr, values: Mapping[Expr, Real]) -> Expr:
    """`expr` with symbols replaced."""
    return rewrite(expr, lambda node: as_expr(values.get(node, node)))
