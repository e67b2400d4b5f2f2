"""A JSON body to Python values.

A long list of numbers, of booleans or of rows of numbers goes to an array a piece at a time. That takes a quarter of
the memory of a list, can stop at a limit or a deadline, and lets other threads run between pieces.
"""

import codecs
import re
import secrets
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
import orjson
import pydantic_core

from thetahat.api.problems import Refusal
from thetahat.api.schemas.fit import COLUMN_FIELDS
from thetahat.api.settings import variable
from thetahat.core.arrays import Array
from thetahat.core.budget import check_size, check_time
from thetahat.core.errors import TooLarge

_PIECE = 65_536
_LONG_INTEGER = re.compile(rb"[\[,]\s*-?\d{16,}\s*[,\]]")
_ROWS = re.compile(rb"\[\s*\[")
_COLUMN_START = re.compile(rb'"(?:%b)"\s*:\s*(?=\[)' % "|".join(sorted(COLUMN_FIELDS)).encode())
_split_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def parse_json(body: bytes, max_values: int) -> Any:
    """`max_values` bounds the values that become Python objects, which take up to 30 times the room of their text."""
    # Windows tools put a byte order mark before the JSON that they save.
    body = body.removeprefix(codecs.BOM_UTF8)
    if len(body) > _PIECE:
        reader = _Reader(max_values, len(body))
        if (members := reader.outer_members(body)) is not None:
            # A syntax error is found again below, at its place in the whole body.
            with suppress(Refusal):
                return {name: reader.field(name, text) for name, text in members.items()}
    return _Reader(max_values, len(body)).value(body)


class _Reader:
    def __init__(self, max_values: int, size: int) -> None:
        self.max_values = max_values
        self.may_pass_limit = size > max_values
        self.values = self.cells = 0

    def field(self, name: str, text: Any) -> Any:
        if name not in COLUMN_FIELDS or len(text) <= _PIECE:
            return self.value(bytes(text))
        if name == "covariates" and (columns := self.members(memoryview(text))) is not None:
            return {key: self.column(memoryview(column), name, key) for key, column in columns.items()}
        return self.column(memoryview(text), name)

    def outer_members(self, body: bytes) -> dict[str, Any] | None:
        """As `members`, but long flat columns are not scanned, which would take half as long as reading them."""
        rest, columns = _without_flat_columns(body)
        if columns and (members := self.members(memoryview(rest))) is not None:
            restored = {
                name: columns.pop(bytes(text), text) if len(text) < 64 else text for name, text in members.items()
            }
            # One that is left over was no member of the outer object.
            if not columns:
                return restored
        return self.members(memoryview(body))

    def members(self, text: memoryview) -> dict[str, msgspec.Raw] | None:
        """The members of an object, still as text. None for anything else, which `value` then reads or explains."""
        self._check_room(self.values + self._count(text, b":"))
        try:
            return _split_object(text)
        except (ValueError, RecursionError):
            return None

    def column(self, text: memoryview, *place: str) -> Any:
        array = self._array(text, *place) if len(text) > _PIECE and text[0] == ord("[") else None
        return self.value(bytes(text)) if array is None else array

    def value(self, text: bytes) -> Any:
        self.values += self._count(text, b",:[{")
        self._check_room(self.values)
        try:
            # NaN and Infinity are let through, so that the schema can say where they are.
            return pydantic_core.from_json(text, allow_inf_nan=True)
        except ValueError as error:
            raise Refusal("malformed_body", f"The body is not valid JSON: {error}.") from None

    def _array(self, text: memoryview, *place: str) -> Array | None:
        """A valid JSON list as an array, or None where an array would retype or round one of its values."""
        of_rows = place == ("observations",) and _ROWS.match(text) is not None
        parts: list[Array] = []
        rows = cells = 0
        for piece in _pieces(text, b"]," if of_rows else b","):
            part = _rows_array(piece) if of_rows else _flat_array(piece)
            if part is None or (parts and _layout(part) != _layout(parts[0])):
                return None
            parts.append(part)
            rows, cells = rows + len(part), cells + part.size
            check_time()
            check_size("rows", rows, *place)
            check_size("cells", self.cells + cells, *place)
        array = np.concatenate(parts)
        # Whole numbers this large may be labels, which a double would merge.
        if array.dtype.kind == "f" and any(map(_passes_whole_doubles, parts)) and _LONG_INTEGER.search(text):
            return None
        self.cells += cells
        return array

    def _count(self, text: bytes | memoryview, marks: bytes) -> int:
        if not self.may_pass_limit:
            return 0
        codes, step = np.frombuffer(text, np.uint8), 4 * _PIECE
        return sum(
            int(np.count_nonzero(codes[i : i + step] == mark)) for i in range(0, len(codes), step) for mark in marks
        )

    def _check_room(self, values: int) -> None:
        if values > self.max_values:
            raise TooLarge(
                f"The body holds about {values:,} JSON values outside plain lists of numbers; the limit is "
                f"{self.max_values:,} ({variable('max_json_values')}). Upload the data as a file instead."
            )


def _without_flat_columns(body: bytes) -> tuple[bytes, dict[bytes, memoryview]]:
    """The body with a random string in place of each long list that holds no list or string; and those lists."""
    view, columns, kept_up_to, position = memoryview(body), {}, 0, 0
    kept: list[bytes | memoryview] = []
    for _ in COLUMN_FIELDS:
        if not (found := _COLUMN_START.search(body, position, position + _PIECE)):
            break
        start = position = found.end()
        end = body.find(b"]", start) + 1
        if end - start > _PIECE and body.find(b'"', start, end) < 0 and body.find(b"[", start + 1, end) < 0:
            stand_in = b'"%b"' % secrets.token_hex(16).encode()
            kept += [view[kept_up_to:start], stand_in]
            columns[stand_in], kept_up_to, position = view[start:end], end, end
    return b"".join([*kept, view[kept_up_to:]]) if columns else body, columns


def _passes_whole_doubles(part: Array) -> bool:
    return bool(np.fmax.reduce(np.abs(part), None, dtype=float) >= 2**53)


def _pieces(text: memoryview, separator: bytes) -> Iterator[bytes]:
    """A list's text as several shorter lists. A cut that falls inside an entry leaves a piece that is not JSON."""
    start, end = 1, len(text) - 1
    while start < end:
        piece = bytes(text[start : min(start + _PIECE, end)])
        if start + len(piece) < end:
            piece = piece[: max(piece.rfind(separator) + len(separator) - 1, 0)]
        yield b"[%b]" % piece
        start += len(piece) + 1


def _layout(part: Array) -> tuple[bool, tuple[int, ...]]:
    return part.dtype.kind == "b", part.shape[1:]


def _entries(piece: bytes) -> list[Any]:
    """Empty unless the piece is JSON with no string or object in it."""
    try:
        return [] if b'"' in piece or b"{" in piece else orjson.loads(piece)
    except orjson.JSONDecodeError:
        return []


def _flat_array(piece: bytes) -> Array | None:
    """JSON spells each kind of value with its own letters, so no value has to be inspected."""
    if piece.find(b"[", 1) > 0 or not (values := _entries(piece)):
        return None
    if b"t" in piece or b"f" in piece:
        return np.array(values) if set(map(type, values)) == {bool} else None
    if b"n" in piece:
        return np.array(values, dtype=float)
    kind = "d" if b"." in piece or b"e" in piece or b"E" in piece else "q"
    try:
        return np.frombuffer(struct.pack(f"{len(values)}{kind}", *values), kind)
    except struct.error:
        return None


def _rows_array(piece: bytes) -> Array | None:
    if b"t" in piece or b"f" in piece:
        return None
    try:
        array = np.array(_entries(piece), dtype=float)
    except ValueError:
        return None
    return array if array.ndim == 2 and array.size else None
