"""Running a graph as a flat list of numpy calls."""

import operator
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from thetahat.core.arrays import Array, Real, stack
from thetahat.core.calculus.blocks import BLOCK_ROWS
from thetahat.core.calculus.graph import CONSTANT, Expr, in_order

_UNARY, _MANY = -1, -2
_UFUNCS: dict[Any, np.ufunc] = {
    operator.add: np.add,
    operator.sub: np.subtract,
    operator.mul: np.multiply,
    operator.truediv: np.divide,
    operator.neg: np.negative,
    abs: np.absolute,
} | {function: function for function in (np.exp, np.log, np.log1p, np.sqrt, np.sin, np.cos)}
_WORTH_SCRATCH = 1_500
_WORTH_ARRAYS = 4
"""Up to this many problems, numpy is faster on each one's scalars than on arrays of them all."""


class _Scratch(threading.local):
    """Arrays that start on a cache line, which numpy's own do not. Writing to them is twice as fast."""

    def __init__(self) -> None:
        self._whole: list[Array] = []
        self._cut: list[Array] = []

    def arrays(self, count: int, size: int) -> list[Array]:
        while len(self._whole) < count:
            memory = np.empty(BLOCK_ROWS + 8)
            self._whole.append(memory[-memory.ctypes.data % 64 // 8 :])
        if len(self._cut) < count or len(self._cut[0]) != size:
            self._cut = [array[:size] for array in self._whole[:count]]
        return self._cut


_scratch = _Scratch()


class Program:
    """Computes `outputs` from `inputs`, which are symbols or any nodes whose values the caller already has."""

    def __init__(self, inputs: Sequence[Expr], outputs: Sequence[Expr]) -> None:
        slot = {node: index for index, node in enumerate(inputs)}
        nodes = in_order(outputs, slot)
        self._initial: list[Real] = []
        for node in nodes:
            if node.op is CONSTANT:
                slot[node] = len(inputs) + len(self._initial)
                self._initial.append(node.value)
        calls = [node for node in nodes if node.op is not CONSTANT]
        last_use = {arg: node for node in calls for arg in node.args} | dict.fromkeys(outputs)

        # A result takes over the slot of a dead temporary, which frees that array while it is still in cache.
        vacant: list[int] = []
        made = set(calls)
        self._steps: list[tuple[Callable[..., Real], int, Any, int]] = []
        for node in calls:
            if not node.args:
                raise KeyError(f"no input for the symbol {node.value}")
            vacant += [slot[arg] for arg in dict.fromkeys(node.args) if last_use[arg] is node and arg in made]
            sources = [slot[arg] for arg in node.args]
            if not vacant:
                vacant.append(len(inputs) + len(self._initial))
                self._initial.append(None)
            slot[node] = vacant.pop()
            first, second = (*sources, _UNARY)[:2] if len(sources) <= 2 else (sources, _MANY)
            self._steps.append((node.op.evaluate, slot[node], first, second))
        self._outputs = [slot[node] for node in outputs]
        self._first_temporary = len(inputs) + len(nodes) - len(calls)
        # The derivatives of a costly function hand an argument on as their result, which scratch would not survive.
        self._can_use_scratch = not any(node.op.costly for node in calls)
        self.cost = sum(500 if node.op.costly else 1 for node in calls)
        """Roughly, the work per element in multiplications."""

    def __call__(self, inputs: list[Real]) -> list[Real]:
        slots = inputs + self._initial
        for function, target, first, second in self._steps:
            if second >= 0:
                slots[target] = function(slots[first], slots[second])
            elif second == _UNARY:
                slots[target] = function(slots[first])
            else:
                slots[target] = function(*[slots[source] for source in first])
        return [slots[index] for index in self._outputs]

    def as_table(self, inputs: list[Real], count: int) -> Array:
        """A row for each output, from inputs that are scalars or have an entry for each of `count` problems."""
        if count == 1:
            return np.array(self(inputs))[:, None]
        if count > _WORTH_ARRAYS:
            return stack(self(inputs), count)
        columns = [value if isinstance(value, np.ndarray) else [value] * count for value in inputs]
        return np.array([self(list(own)) for own in zip(*columns, strict=True)]).T

    def over_rows(self, inputs: list[Real], size: int) -> list[Real]:
        """For a program whose arithmetic is all on arrays of `size`. Its outputs last until the next such call."""
        first_temporary = self._first_temporary
        if not (self._can_use_scratch and _WORTH_SCRATCH <= size <= BLOCK_ROWS):
            return self(inputs)
        slots = inputs + self._initial
        scratch = _scratch.arrays(len(slots) - first_temporary + 1, size)
        for function, target, first, second in self._steps:
            if second == _MANY:
                slots[target] = function(*[slots[source] for source in first])
            elif (ufunc := _UFUNCS.get(function)) is None:
                slots[target] = function(slots[first]) if second == _UNARY else function(slots[first], slots[second])
            elif second == _UNARY:
                slots[target] = ufunc(slots[first], scratch[target - first_temporary])
            else:
                slots[target] = ufunc(slots[first], slots[second], scratch[target - first_temporary])
        return [slots[index] for index in self._outputs]
