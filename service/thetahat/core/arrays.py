"""Array types and helpers. Throughout the core, the last axis runs over the problems of a batch."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Real: TypeAlias = Any
"""A number, an array or a symbolic expression: a formula is written once and serves all three."""


def stack(values: Sequence[Real], size: int) -> Array:
    """One row for each of `values`, which are scalars or arrays of `size`."""
    table = np.empty((len(values), size))
    for index, value in enumerate(values):
        table[index] = value
    return table


vecdot: Callable[..., Array] = np.vecdot
"""numpy's type stubs lack its `axis`."""


def anywhere(mask: Real) -> bool:
    """`mask.any()` at a fraction of its overhead, which dominates a small fit. A plain truth value will do too."""
    return bool(np.count_nonzero(mask) if type(mask) is np.ndarray and mask.size != 1 else mask)


def everywhere(mask: Real) -> bool:
    return bool(np.count_nonzero(mask) == mask.size if type(mask) is np.ndarray and mask.size != 1 else mask)


def piecewise(condition: Real, if_true: Callable[..., Real], if_false: Callable[..., Real], *arguments: Real) -> Real:
    """Like `np.where`, but each branch is computed only where it is used."""
    if not anywhere(condition):
        return if_false(*arguments)
    if everywhere(condition):
        return if_true(*arguments)
    condition, *columns = np.broadcast_arrays(condition, *arguments)
    result = np.empty(condition.shape)
    for mask, branch in ((condition, if_true), (~condition, if_false)):
        result[mask] = branch(*(column[mask] for column in columns))
    return result


def consecutive(starts: Array, counts: Array) -> Array:
    """The ranges `start, start + 1, ...`, each of its count, joined end to end."""
    ends = np.cumsum(counts)
    index: Array = np.repeat(starts - (ends - counts), counts)
    index += np.arange(len(index))
    return index
