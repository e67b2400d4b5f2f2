"""CSV, TSV and their kin."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice

import charset_normalizer
import polars as pl

from thetahat.core.budget import check_size, check_time
from thetahat.tables.errors import TableError, reading
from thetahat.tables.grid import TAIL_ROWS, Grid, is_blank
from thetahat.tables.layout import Row, filled_rows, find_layout
from thetahat.tables.numbers import Notation
from thetahat.tables.spelling import is_toss, marks_of
from thetahat.tables.table import Form

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_HEAD_BYTES = 1 << 18
_ONE_COLUMN = "\x1f"
"""The separator of a file that has none."""
_USUAL_MARK = {",": ".", ";": ","}
_LONE_CR = re.compile(rb"\r[^\n]")


def _as_utf8(data: bytes) -> bytes | None:
    # Tables are not prose, so how tidy a reading looks says nothing: the first encoding that fits is taken.
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    return None if match is None else str(match).encode()


def _framed(data: bytes) -> bytes:
    """Polars takes a first name such as x^2 for compressed data, and misses an open quote on an unended line."""
    start = b" " if data.startswith((b"x\x01", b"x^", b"x\xda")) else b""
    end = b"" if data.endswith(b"\n") else b"\n"
    return b"".join((start, data, end)) if start or end else data


def _records(
    lines: Iterable[str], separator: str, *, first: int = 1, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    number = first - 1
    try:
        for number, cells in enumerate(reader, first):
            yield number, cells
    except csv.Error:
        detail = "A quotation mark is not closed where its cell ends, or a cell has over 131,072 characters."
        raise TableError(detail, "file", row=number + 1) from None


def _split(text: str) -> tuple[str, list[Row]]:
    """The separator that leaves most text as numbers and flags; then the one that finds a header, then more columns."""

    def merit(candidate: tuple[str, list[Row]]) -> tuple[int, bool, int]:
        layout, rows = find_layout(candidate[1]), candidate[1]
        cells = (cell for row in rows[len(rows) // 2 :] for cell in row.cells)
        readable = "".join(cell for cell in cells if marks_of(cell) or is_toss(cell))
        return sum(map(str.isalnum, readable)), layout.header is not None, len(layout.names)

    separators = [_ONE_COLUMN, *(separator for separator in "\t;,|" if separator in text)]
    candidates = [(mark, filled_rows(_records(io.StringIO(text, newline=""), mark))) for mark in separators]
    return max((candidate for candidate in candidates if candidate[1]), key=merit, default=candidates[0])


class DelimitedTable(Grid):
    def __init__(self, content: bytes) -> None:
        data = content if content.isascii() else _as_utf8(content)
        if data is None or b"\0" in data[:_HEAD_BYTES]:
            raise TableError(
                "This is not xlsx, Parquet or Arrow, nor text in UTF-8, Windows-1252 or UTF-16 with a byte order mark. "
                "Save it as CSV in UTF-8.",
                "file",
            )
        if _LONE_CR.search(data, 0, _HEAD_BYTES):
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        self._data = _framed(data)
        end = len(data) if len(data) <= _HEAD_BYTES else data.rfind(b"\n", 0, _HEAD_BYTES)
        if end < 0:
            raise TableError(f"The line has over {_HEAD_BYTES:,} bytes. Put each observation on a row.", "file", row=1)
        self._head_text = data[:end].decode()
        self._separator, head = _split(self._head_text)
        super().__init__(head)

    def notation(self, decimal: str | None) -> Notation:
        return Notation(stated=decimal, usual=_USUAL_MARK.get(self._separator), shown=self._marks_shown())

    def describe(self) -> str:
        hint = ""
        if self._layout.header is None and self._separator == "," and len(self.names) == 2:
            hint = " If each line is one number with a comma in it, put a name above them."
        return super().describe() + hint

    @property
    def _width(self) -> int:
        """More than the header has, where each row ends in a separator."""
        return max(len(self.names), self._layout.usual_width)

    @property
    def _line_count(self) -> int:
        lines = pl.scan_csv(self._data, has_header=False, schema={"line": pl.String}, separator="\0", quote_char=None)
        return int(lines.select(pl.len()).collect().item())

    @property
    def _lines_above(self) -> int:
        """The lines before the first row of data. They outnumber the rows if a name holds a line break."""
        lines = io.StringIO(self._head_text, newline="")
        list(islice(_records(lines, self._separator), self._first_row - 1))
        return self._head_text.count("\n", 0, lines.tell())

    def _scan(self, dtypes: Mapping[int, pl.DataType], mark: str = ".") -> pl.LazyFrame:
        return pl.scan_csv(
            self._data,
            has_header=False,
            separator=self._separator,
            skip_lines=self._lines_above,
            schema={str(column): dtypes.get(column, pl.String()) for column in range(self._width)},
            decimal_comma=mark == ",",
            missing_columns="insert",
        )

    def _text(self) -> pl.LazyFrame:
        return self._scan({})

    def _collect(self, forms: Mapping[int, Form], notation: Notation) -> pl.DataFrame:
        """Try the quickest way first: each fails on what it cannot read exactly."""
        rows = self._line_count - self._first_row + 1
        check_size("rows", rows, "file")
        check_size("cells", rows * self._width, "file")
        # Told to expect commas, polars would still take the point in 1.234 for a decimal mark.
        mark = "," if notation.resolve(",") == "," and b"." not in self._data else "."
        dtypes = {
            column: self._likely_dtype(column, form, notation.resolve(mark) == mark) for column, form in forms.items()
        }
        # Polars keeps the quotes of a cell that starts with a space.
        if not re.search(f'(?m)(^|[{self._separator}]) +"', self._head_text):
            for attempt in (dtypes, {}):
                with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
                    return self._parse(forms, attempt, mark)
                check_time()
        self._rewrite()
        with reading("CSV"):
            return self._parse(forms, {})

    def _blank_rows(self, frame: pl.DataFrame, forms: Mapping[int, Form]) -> pl.Series:
        blank = super()._blank_rows(frame, forms)
        if self._width == 1 and blank.any():
            # pandas writes a lone missing value as "", just so that it is not taken for a blank row.
            return blank & self._text().select(pl.first().ne_missing("")).collect().to_series()
        return blank

    def _likely_dtype(self, column: int, form: Form, knows_mark: bool) -> pl.DataType:
        cells = {cell.lower() for cell in self.sample(column)}
        if form in ("numbers", "numbers or words"):
            is_numeric = form == "numbers" or all(map(marks_of, cells))
            return pl.Float64() if is_numeric and knows_mark else pl.String()
        if form == "flags" and cells <= {"true", "false"}:
            return pl.Boolean()
        return pl.UInt8() if form == "flags" and cells <= {"0", "1"} else pl.String()

    def _parse(self, forms: Mapping[int, Form], dtypes: Mapping[int, pl.DataType], mark: str = ".") -> pl.DataFrame:
        # Every column is parsed, because only then does polars object to a row with too many cells.
        spare = range(len(self.names), self._width)
        frame = self._select(self._scan(dtypes, mark), [*forms, *spare]).collect()
        if spare:
            overflows = frame.select(~pl.all_horizontal(is_blank(str(column), pl.String()) for column in spare))
            if (rows := overflows.to_series().arg_true()).len():
                raise self._too_many_cells(self._first_row + rows[0])
        return frame

    def _rewrite(self) -> None:
        """Put the rows of data in the strict form that polars needs, or name the row that has none."""
        lines = io.TextIOWrapper(io.BytesIO(self._data), encoding="utf-8", newline="")
        rewritten = io.BytesIO()
        output = io.TextIOWrapper(rewritten, encoding="utf-8", newline="")
        writer = csv.writer(output, delimiter=self._separator, lineterminator="\n")
        output.writelines(islice(lines, self._lines_above))
        width = self._width
        for number, cells in _records(lines, self._separator, strict=True, first=self._first_row):
            if len(cells) > width and any(cells):
                raise self._too_many_cells(number)
            writer.writerow(cells[:width])
            if not number % 65_536:
                check_time()
        output.flush()
        self._data = _framed(rewritten.getvalue())

    def _too_many_cells(self, row: int) -> TableError:
        return TableError(
            f"There are more cells than the table's {len(self.names)} columns. "
            f"Put a cell that holds {self._separator!r} in quotation marks, and give every column a name.",
            "file",
            row=row,
        )

    def _tail(self) -> list[Row]:
        end = self._data[-_HEAD_BYTES // 16 :].decode(errors="ignore").rstrip(f"{self._separator} \r\n")
        lines = reversed(end.splitlines())
        # Line by line, since the first may start inside a quoted cell.
        return filled_rows((record for line in lines for record in _records([line], self._separator)), TAIL_ROWS)[::-1]
