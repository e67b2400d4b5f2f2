"""Users' formulas as expression graphs. The text is parsed, never run: only the nodes listed here mean anything."""

import ast
import keyword
import math
import operator
import re
import unicodedata
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from thetahat.core.arrays import Real
from thetahat.core.budget import check_size
from thetahat.core.calculus import functions, gamma
from thetahat.core.calculus.graph import Expr, as_expr
from thetahat.core.errors import InvalidRequest, TooLarge, quoted, suggestion

FUNCTIONS: dict[str, Callable[[Expr], Real]] = {
    **{name: getattr(functions, name) for name in "exp log log1p expm1 sqrt sin cos tanh erf erfc sigmoid".split()},  # noqa: SIM905
    "abs": abs,
    "lgamma": gamma.lgamma,
}
CONSTANTS = {"pi": math.pi, "e": math.e}
_OPERATORS: dict[type, Callable[..., Real]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: lambda value: value,
}
_MOST_CHARACTERS, _MOST_NODES, _MOST_DEPTH = 20_000, 600, 60
_WORD = re.compile(r"""("[^"]*"|'[^']*')|(?<![\w.])([^\W\d]\w*)""")
_ALLOWED = f"A formula has numbers, names, + - * / ** ^, and the functions {', '.join(sorted(FUNCTIONS))}."


def _as_python(text: str) -> tuple[str, list[int]]:
    """`text` in Python's syntax, and for each character of that, its place in `text`.

    `^` needs the precedence of `**`, and a parameter may be called `lambda`.
    """
    pieces: list[str] = [" " if character.isspace() else "**" if character == "^" else character for character in text]
    for match in _WORD.finditer(text):
        if match[1]:
            pieces[match.start() : match.end()] = match[1]
        elif keyword.iskeyword(match[2]):
            pieces[match.end() - 1] += "__"
    start = next((i for i, piece in enumerate(pieces) if piece != " "), len(pieces))
    places = [i for i, piece in enumerate(pieces[start:], start) for _ in piece]
    return "".join(pieces[start:]), [*places, len(text)]


class _Reader:
    def __init__(self, text: str, names: Mapping[str, Real], place: tuple[str | int, ...]) -> None:
        self._source, self._places = _as_python(text)
        # Python's parser normalises names, so that the micro sign and the letter mu are one.
        self._names = {**CONSTANTS, **names, **{unicodedata.normalize("NFKC", k): v for k, v in names.items()}}
        self._place = place

    def _error(self, detail: str, offset: int) -> InvalidRequest:
        position = self._places[max(min(offset, len(self._places) - 1), 0)] + 1
        return InvalidRequest(f"At character {position}: {detail}", *self._place)

    def _error_at(self, node: ast.expr, detail: str) -> InvalidRequest:
        return self._error(detail, len(self._source.encode()[: node.col_offset].decode()))

    def read(self) -> Expr:
        if unreadable := re.search(r"[#\\\x00-\x1f\ud800-\udfff]", self._source):
            raise self._error(f"this character has no meaning. {_ALLOWED}", unreadable.start())
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self._source, mode="eval")
        except SyntaxError as error:
            offset = error.offset - 1 if error.offset else len(self._source)
            raise self._error(
                "the formula cannot be read. Close each bracket, and write 2*x, not 2x.", offset
            ) from None
        except (RecursionError, MemoryError, ValueError):
            raise TooLarge("This formula is nested too deeply.", *self._place) from None
        if sum(isinstance(node, ast.expr) for node in ast.walk(tree)) > _MOST_NODES:
            raise TooLarge(f"This formula has more than {_MOST_NODES} numbers, names and operations.", *self._place)
        return self._convert(tree.body, 0)

    def _convert(self, node: ast.expr, depth: int) -> Expr:
        if depth > _MOST_DEPTH:
            raise TooLarge(f"This formula is nested more than {_MOST_DEPTH} deep.", *self._place)
        match node:
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                if not value < 1e308:
                    raise self._error_at(node, "this number is too large.")
                return as_expr(value)
            case ast.Name():
                return self._named(node, self._word(node))
            case ast.Subscript(value=ast.Name() as vector, slice=index):
                return self._named(node, f"{self._word(vector)}[{self._index(index)}]")
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                return as_expr(_OPERATORS[type(op)](self._convert(operand, depth + 1)))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return as_expr(_OPERATORS[type(op)](self._convert(left, depth + 1), self._convert(right, depth + 1)))
            case ast.Call(func=ast.Name() as function, args=arguments, keywords=keywords):
                if (name := self._word(function)) not in FUNCTIONS:
                    raise self._error_at(node, f"{quoted(name)} is no function. {suggestion(name, FUNCTIONS)}")
                if len(arguments) != 1 or keywords:
                    raise self._error_at(node, f"{name} takes one argument.")
                return as_expr(FUNCTIONS[name](self._convert(arguments[0], depth + 1)))
        raise self._error_at(node, f"this is not allowed. {_ALLOWED}")

    def _word(self, node: ast.Name) -> str:
        return node.id[:-2] if node.id.endswith("__") and keyword.iskeyword(node.id[:-2]) else node.id

    def _index(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(value=str() | int() as value):
                return str(value)
            case ast.Name():
                return self._word(node)
            case ast.Tuple(elts=parts):
                return ",".join(map(self._index, parts))
        raise self._error_at(node, 'an index is a number, a name or quoted text, as in log_scale["sex=male"].')

    def _named(self, node: ast.expr, name: str) -> Expr:
        if name not in self._names:
            raise self._error_at(node, f"{quoted(name)} is not known here. {suggestion(name, self._names)}")
        return as_expr(self._names[name])


def parse(text: Any, names: Mapping[str, Real], *place: str | int) -> Expr:
    """`text` as a graph in which each of `names` stands for its value."""
    if not isinstance(text, str):
        raise InvalidRequest("Expected a formula, as text.", *place)
    check_size("formula_length", len(text), *place)
    if len(text) > _MOST_CHARACTERS:
        raise TooLarge(f"This formula is longer than {_MOST_CHARACTERS:,} characters.", *place)
    return _Reader(text, names, place).read()
