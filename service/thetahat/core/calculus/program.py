"""Running a graph as a flat list of numpy calls."""

from collections.abc import Callable, Sequence
from typing import Any

from thetahat.core.arrays import Real
from thetahat.core.calculus.graph import CONSTANT, Expr, in_order

_UNARY, _MANY = -1, -2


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
        self._steps: list[tuple[Callable[..., Real], int, Any, int]] = []
        for node in calls:
            if not node.args:
                raise KeyError(f"no input for the symbol {node.value}")
            vacant += [slot[arg] for arg in dict.fromkeys(node.args) if last_use[arg] is node]
            sources = [slot[arg] for arg in node.args]
            if not vacant:
                vacant.append(len(inputs) + len(self._initial))
                self._initial.append(None)
            slot[node] = vacant.pop()
            first, second = (*sources, _UNARY)[:2] if len(sources) <= 2 else (sources, _MANY)
            self._steps.append((node.op.evaluate, slot[node], first, second))
        self._outputs = [slot[node] for node in outputs]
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
