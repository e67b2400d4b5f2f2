"""How large a Parquet or Arrow file is once expanded. Polars does not say, so their metadata are read here."""

import io
import struct
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from thetahat.core.budget import check_time


def parquet_column_bytes(data: bytes) -> Counter[str]:
    """The uncompressed size of each column, from the footer. The field numbers are those of parquet.thrift."""
    (length,) = struct.unpack("<I", data[-8:-4])
    footer = _thrift_struct(io.BytesIO(data[-8 - length : -8]))
    sizes: Counter[str] = Counter()
    for row_group in footer[4]:
        for chunk in row_group[1]:
            sizes[chunk[3][3][0].decode()] += chunk[3][6]
    return sizes


def _varint(stream: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value


def _thrift_struct(stream: io.BytesIO) -> dict[int, Any]:
    """A struct in Thrift's compact protocol, by field number."""
    fields, number = {}, 0
    while byte := stream.read(1)[0]:
        step, kind = divmod(byte, 16)
        number = number + step if step else _thrift_value(stream, 4)
        fields[number] = kind == 1 if kind <= 2 else _thrift_value(stream, kind)
    return fields


def _thrift_value(stream: io.BytesIO, kind: int) -> Any:
    match kind:
        case 1 | 2 | 3:  # a boolean in a list, or a byte
            return stream.read(1)[0]
        case 4 | 5 | 6:  # integers, zigzag-coded
            value = _varint(stream)
            return (value >> 1) ^ -(value & 1)
        case 7:
            return struct.unpack("<d", stream.read(8))[0]
        case 8:
            return stream.read(_varint(stream))
        case 9 | 10:  # a list or a set
            count, element = divmod(stream.read(1)[0], 16)
            return [_thrift_value(stream, element) for _ in range(_varint(stream) if count == 15 else count)]
        case 12:
            check_time()
            return _thrift_struct(stream)
    raise ValueError("unknown Thrift type")


class _FlatTable(NamedTuple):
    """A FlatBuffers table, whose fields are found by their slots."""

    data: bytes
    start: int

    def _unpack(self, code: str, position: int) -> int:
        return int(struct.unpack_from("<" + code, self.data, position)[0])

    def position(self, slot: int) -> int:
        """Where a field is, or 0 if it is absent."""
        slots = self.start - self._unpack("i", self.start)
        offset = self._unpack("H", slots + 4 + 2 * slot) if 4 + 2 * slot < self._unpack("H", slots) else 0
        return offset and self.start + offset

    def number(self, slot: int, code: str) -> int:
        position = self.position(slot)
        return position and self._unpack(code, position)

    def table(self, slot: int) -> "_FlatTable":
        return _FlatTable(self.data, self.position(slot) + self.number(slot, "I"))

    def structs(self, slot: int, layout: str) -> list[tuple[int, ...]]:
        if not self.position(slot):
            return []
        start = self.table(slot).start
        end = start + 4 + struct.calcsize(layout) * self._unpack("I", start)
        return list(struct.iter_unpack(layout, self.data[start + 4 : end]))


def _flat_root(data: bytes, start: int) -> _FlatTable:
    return _FlatTable(data, start + struct.unpack_from("<I", data, start)[0])


ARROW_FILE, ARROW_MESSAGE = b"ARROW1\0\0", b"\xff\xff\xff\xff"
_DICTIONARY_BATCH, _RECORD_BATCH = 2, 3


def _arrow_messages(data: bytes) -> Iterator[tuple[_FlatTable, int]]:
    """Each message, and where its body starts. A file lists them in its footer; a stream has them end to end."""
    if data.startswith(ARROW_FILE):
        footer = _flat_root(data, len(data) - 10 - struct.unpack("<I", data[-10:-6])[0])
        for start, length, _ in footer.structs(2, "<qi4xq") + footer.structs(3, "<qi4xq"):
            yield _flat_root(data, start + 8), start + length
        return
    start = 0
    while start < len(data) and (length := struct.unpack_from("<I", data, start + 4)[0]):
        message, body = _flat_root(data, start + 8), start + 8 + length
        yield message, body
        start = body + message.number(3, "Q")
    if start > len(data):
        raise EOFError


def arrow_size(data: bytes) -> tuple[int, int]:
    """The number of rows and the uncompressed bytes. The slots are those of Arrow's File.fbs and Message.fbs."""
    rows = size = 0
    for message, body in _arrow_messages(data):
        check_time()
        kind = message.number(1, "B")
        if kind not in (_DICTIONARY_BATCH, _RECORD_BATCH):
            continue
        batch = message.table(2) if kind == _RECORD_BATCH else message.table(2).table(1)
        rows += batch.number(0, "Q") if kind == _RECORD_BATCH else 0
        is_compressed = batch.position(3)
        for offset, stored in batch.structs(2, "<qq"):
            # A compressed buffer starts with its expanded length.
            size += max(stored, struct.unpack_from("<q", data, body + offset)[0] if is_compressed and stored else 0)
    return rows, size
