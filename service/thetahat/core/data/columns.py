"""Turning what a caller sends into arrays, with errors that name the value at fault."""

import math
from numbers import Real as RealNumber
from typing import Any

import numpy as np

from thetahat.core.arrays import Array, anywhere
from thetahat.core.errors import InvalidRequest, quoted

Place = str | int


def _is_number(value: object) -> bool:
    return isinstance(value, RealNumber) and not isinstance(value, bool)


def number(value: Any, *place: Place) -> np.float64:
    """One finite number."""
    try:
        if _is_number(value) and math.isfinite(value):
            return np.float64(value)
    except OverflowError:
        pass
    raise InvalidRequest("Expected a finite number.", *place)


def as_array(values: Any, *place: Place) -> Array:
    """A one-dimensional array that has retyped nothing: a list of mixed kinds stays objects."""
    if isinstance(values, list | tuple):
        kinds = set(map(type, values))
        if kinds <= {float, int} or kinds == {bool}:
            try:
                return np.array(values, dtype=float if float in kinds else None)
            except OverflowError:
                pass
        return np.fromiter(values, dtype=object, count=len(values))
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(values), np.nan if values.dtype.kind == "f" else np.array(None), values)
    array = np.asarray(values)
    if array.ndim != 1:
        raise InvalidRequest("Expected a flat list, with one value for each row.", *place)
    return array


def numbers(values: Any, *place: Place, booleans: bool = False) -> Array:
    """A column of floats, with NaN for what is missing."""
    array = as_array(values, *place)
    if array.dtype.kind in ("fiub" if booleans else "fiu"):
        return np.ascontiguousarray(array, dtype=float)
    entries = array.tolist()
    allowed = {float, int, type(None)} | ({bool} if booleans else set())
    if not set(map(type, entries)) <= allowed:
        for index, value in enumerate(entries):
            if not (type(value) in allowed or _is_number(value)):
                raise InvalidRequest(f"Expected a number, not {quoted(value)}.", *place, index)
    try:
        return np.array(entries, dtype=float)
    except OverflowError:
        raise InvalidRequest("A number is too large for a double.", *place) from None


def finite_numbers(values: Any, *place: Place) -> Array:
    array = numbers(values, *place)
    if anywhere(bad := ~np.isfinite(array)):
        raise InvalidRequest("Expected a finite number.", *place, int(bad.argmax()))
    return array


def vectors(values: Any, *place: Place) -> Array:
    """Rows of equally many numbers, as a matrix."""
    if hasattr(values, "columns"):  # A data frame.
        values = np.asarray(values)
    if type(values) is np.ndarray and values.ndim == 2 and values.dtype.kind in "fiu":
        return np.asarray(values, dtype=float)
    rows = values.tolist() if isinstance(values, np.ndarray) else values
    if not isinstance(rows, list | tuple):
        raise InvalidRequest("Expected a list of rows, such as [[1.2, 3.4], [5.6, 7.8]].", *place)
    width = next((len(row) for row in rows if isinstance(row, list | tuple | np.ndarray)), 0)
    for index, row in enumerate(rows):
        if not width or (row is not None and (not isinstance(row, list | tuple | np.ndarray) or len(row) != width)):
            raise InvalidRequest(f"Expected a row of {width or 'several'} numbers.", *place, index)
    try:
        cells = numbers([cell for row in rows for cell in ([None] * width if row is None else row)])
    except InvalidRequest as error:
        raise InvalidRequest(
            error.detail, *place, *(divmod(int(error.place[0]), width) if error.place else ())
        ) from None
    return cells.reshape(len(rows), width)


def flags(values: Any, *place: Place) -> Array:
    """A column of booleans; or of 0, 1 and NaN if some are missing."""
    array = as_array(values, *place)
    if array.dtype.kind == "b":
        return array
    array = numbers(array, *place, booleans=True)
    if anywhere(bad := (array != 0) & (array != 1) & ~np.isnan(array)):
        raise InvalidRequest("Expected true or false.", *place, int(bad.argmax()))
    return array


class Labels:
    """A column of labels: row i holds `levels[codes[i]]`, or nothing where the code is -1.

    A reader that already has this form can pass it wherever labels are expected.
    """

    def __init__(self, levels: list[Any], codes: Array) -> None:
        self.levels, self.codes = levels, codes

    def __len__(self) -> int:
        return len(self.codes)


def label_text(label: Any) -> str:
    """A label as it appears in a name: as JSON spells it, without quotes."""
    if isinstance(label, bool):
        return str(label).lower()
    return str(int(label)) if isinstance(label, float) and label.is_integer() and abs(label) < 2**53 else str(label)


def labels(values: Any, *place: Place) -> Labels:
    """Levels in order of first appearance."""
    if isinstance(values, Labels):
        return values
    array = values if isinstance(values, list) else as_array(values, *place)
    if isinstance(array, np.ndarray) and array.dtype.kind in "iubU" and len(array):
        # Data often come group by group, and then only the head of each run needs sorting.
        heads = np.append(0, np.flatnonzero(array[1:] != array[:-1]) + 1)
        levels, first, codes = np.unique(array[heads], return_index=True, return_inverse=True)
        order = np.argsort(first)
        return Labels(levels[order].tolist(), np.argsort(order)[codes].repeat(np.diff(heads, append=len(array))))
    entries = array if isinstance(array, list) else array.tolist()
    kinds = set(map(type, entries)) - {type(None)}
    if not all(issubclass(kind, str | RealNumber) for kind in kinds):
        index = next(i for i, value in enumerate(entries) if not isinstance(value, str | RealNumber | None))
        raise InvalidRequest("A label is a string, a number or a boolean.", *place, index)
    if len(kinds) > 1:
        # Otherwise 1 and true would be one level, and 1 and "1" two levels of one name.
        entries = [None if value is None or value != value else label_text(value) for value in entries]
    present = [value for value in dict.fromkeys(entries) if value is not None and value == value]
    code = {level: index for index, level in enumerate(present)}
    return Labels(present, np.fromiter((code.get(value, -1) for value in entries), np.intp, len(entries)))


def numbers_or_labels(values: Any, *place: Place) -> Array | Labels:
    """A covariate. Booleans count as 0 and 1."""
    if isinstance(values, Labels):
        return values
    array = as_array(values, *place)
    if array.dtype.kind == "O":
        entries = array.tolist()
        is_text = [isinstance(value, str) for value in entries]
        if any(is_text):
            for index, value in enumerate(entries):
                if not is_text[index] and value is not None and value == value:
                    odd = index if 2 * sum(is_text) > len(entries) else is_text.index(True)
                    raise InvalidRequest("A covariate holds either numbers or labels, not both.", *place, odd)
            return labels(entries, *place)
    return labels(array, *place) if array.dtype.kind in "UT" else numbers(array, *place, booleans=True)


_TOSS_VALUES = np.full(256, np.nan)
_TOSS_VALUES[list(b"Hh1")], _TOSS_VALUES[list(b"Tt0")] = 1, 0
_SEPARATORS = dict.fromkeys(map(ord, " ,\t\r\n"))


def _toss_string(text: str, *place: Place) -> Array:
    letters = text.translate(_SEPARATORS)
    values: Array = _TOSS_VALUES[np.frombuffer(letters.encode("ascii", "replace"), np.uint8)]
    if anywhere(bad := np.isnan(values)):
        index = int(bad.argmax())
        raise InvalidRequest(f"Toss {index + 1} is {quoted(letters[index])}. Use H and T, or 1 and 0.", *place)
    return values


def tosses(values: Any, *place: Place) -> Array:
    """One sequence of tosses as a vector, or M rows of N as a matrix."""
    if isinstance(values, str):
        return _toss_string(values, *place)
    if isinstance(values, Labels):
        values = [None if code < 0 else values.levels[code] for code in values.codes.tolist()]
    if isinstance(values, np.ndarray) and values.ndim == 2:
        return numbers(values.ravel(), *place, booleans=True).reshape(values.shape)
    array = as_array(values, *place)
    entries = array.tolist() if array.dtype.kind in "OUT" else []
    if not any(isinstance(entry, str | list | tuple | np.ndarray) for entry in entries):
        return numbers(array, *place, booleans=True)

    read: dict[str, Array] = {}
    rows: list[Array | None] = []
    for index, entry in enumerate(entries):
        if isinstance(entry, str):
            if entry not in read:
                read[entry] = _toss_string(entry, *place, index)
            rows.append(read[entry])
        elif entry is None:
            rows.append(None)
        else:
            rows.append(
                tosses(entry if isinstance(entry, list | tuple | np.ndarray) else [entry], *place, index).ravel()
            )
    width = next(len(row) for row in rows if row is not None)
    for index, row in enumerate(rows):
        if row is not None and (len(row) != width or not width):
            raise InvalidRequest(f"This row has {len(row)} tosses. Every row needs the same, from 1 up.", *place, index)
    absent = np.full(width, np.nan)
    table = np.array([absent if row is None else row for row in rows])
    return table[:, 0] if width == 1 else table
