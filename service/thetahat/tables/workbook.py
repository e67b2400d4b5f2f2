"""Excel workbooks (xlsx)."""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping

import fastexcel
import polars as pl

from thetahat.core.budget import check_size, check_time
from thetahat.core.errors import quoted, suggestion
from thetahat.tables.errors import TableError, check_expanded, reading
from thetahat.tables.grid import TAIL_ROWS, Grid, is_blank
from thetahat.tables.layout import HEAD_ROWS, Row, filled_rows
from thetahat.tables.numbers import Notation
from thetahat.tables.spelling import folded, is_value
from thetahat.tables.table import Form
from thetahat.tables.words import float_labels

_BYTES_PER_CELL = 64
"""A sheet is held as a full rectangle, however few of its cells are filled."""
_BLOCK_BYTES = 1 << 22
_REFERENCE = r"""\sr\s*=\s*["'](?P<letters>[A-Za-z]+)(?P<row>[0-9]+)["']"""
_FILLED_CELL = rf"<(?:\w+:)?c(?:\s[^>]*)?{_REFERENCE}(?:[^>]*[^/>])?>"
_ERROR_CELL = re.compile(rb""" t=["']e["'](?=[^<>]*><)""")


def _check_extent(xml: bytes) -> None:
    """One stray cell in a far corner makes a small file need gigabytes."""
    rows = columns = 0
    for start in range(0, len(xml), _BLOCK_BYTES):
        check_time()
        # Blocks overlap, so that no tag falls between two.
        block = pl.Series([xml[start : start + _BLOCK_BYTES + 1024].decode(errors="replace")])
        tags = block.str.extract_all(_FILLED_CELL).explode()
        places = tags.str.extract_groups(_REFERENCE).struct.unnest().drop_nulls()
        if places.height:
            columns = max(columns, *map(_column_number, places["letters"].unique()))
            rows = max(rows, places.select(pl.col("row").cast(pl.Int64).max()).item())
    check_expanded(rows * columns * _BYTES_PER_CELL, f"A sheet reaches row {rows:,} and column {columns:,}. ")


def _column_number(letters: str) -> int:
    return sum((int(letter, 36) - 9) * 26**power for power, letter in enumerate(reversed(letters[-8:])))


def _unpacked(data: bytes) -> bytes:
    """The workbook's XML, uncompressed and checked for size.

    Cells such as #DIV/0! become text on the way, or fastexcel would read them as empty.
    """
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as packed, zipfile.ZipFile(output, "w") as unpacked:
        if "xl/workbook.xml" not in packed.namelist():
            raise TableError("This zip archive is not an xlsx workbook. Send xlsx, or the CSV file itself.", "file")
        parts = [part for part in packed.infolist() if part.filename.endswith((".xml", ".rels"))]
        check_expanded(sum(part.file_size for part in parts))
        for part in parts:
            with packed.open(part) as stream:
                xml = stream.read(part.file_size)
            if b"sheetData" in xml:
                _check_extent(xml)
                xml = _ERROR_CELL.sub(b' t="str"', xml)
            unpacked.writestr(part.filename, xml)
            check_time()
    return output.getvalue()


def _chosen(sheet: str, names: list[str]) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    if (name := (by_number | {folded(name): name for name in names}).get(folded(sheet))) is None:
        raise TableError(f"There is no sheet {quoted(sheet)}. {suggestion(sheet, names)}", "sheet")
    return sheet if sheet in names else name


def _filled(cells: pl.DataFrame, limit: int, *, last: bool = False) -> list[Row]:
    if not cells.width:
        return []
    blank = pl.all_horizontal(is_blank(column, dtype) for column, dtype in cells.schema.items())
    rows = cells.with_row_index(offset=1).filter(~blank)
    return filled_rows((row[0], row[1:]) for row in (rows.tail(limit) if last else rows.head(limit)).iter_rows())


class WorkbookTable(Grid):
    def __init__(self, data: bytes, sheet: str | None) -> None:
        with reading("xlsx"):
            self._book = fastexcel.read_excel(_unpacked(data))
            self._sheet, self._cells = self._choose(sheet)
        super().__init__(_filled(self._cells, HEAD_ROWS))

    def _load(self, name: str, dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
        check_time()
        return self._book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)

    def _sheets(self, sheet: str | None) -> Iterator[tuple[str, pl.DataFrame]]:
        names = self._book.sheet_names
        for name in names if sheet is None else [_chosen(sheet, names)]:
            loaded = self._load(name, "string")
            if sheet is not None or loaded.visible == "visible":
                yield name, _numbered(loaded)

    def _choose(self, sheet: str | None) -> tuple[str, pl.DataFrame]:
        """The sheet asked for; else the first visible one with values, which passes over a cover of notes."""
        longest = "", pl.DataFrame()
        for name, cells in self._sheets(sheet):
            if sum(any(map(is_value, row.cells)) for row in _filled(cells, HEAD_ROWS)) > 1:
                return name, cells
            if cells.height > longest[1].height:
                longest = name, cells
        return longest

    def notation(self, decimal: str | None) -> Notation:
        # Numbers are often left as text because they came from another locale, so neither mark is presumed.
        return Notation(stated=decimal, usual=",")

    def describe(self) -> str:
        others = ", ".join([quoted(name) for name in self._book.sheet_names if name != self._sheet][:20])
        hint = f" This is sheet {quoted(self._sheet)}; `sheet` can choose another: {others}." if others else ""
        return super().describe() + hint

    def _text(self) -> pl.LazyFrame:
        return self._cells.lazy().slice(self._first_row - 1)

    def _collect(self, forms: Mapping[int, Form], notation: Notation) -> pl.DataFrame:
        check_size("rows", self._cells.height - self._first_row + 1, "file")
        # As text, fastexcel rounds numbers to nine decimals. As floats, it drops most text and parses the rest.
        # As booleans, it drops all text, and so shows which cells are the sheet's own numbers.
        with reading("xlsx"):
            floats, typed = (_numbered(self._load(self._sheet, dtype)) for dtype in ("float", "boolean"))
        exact = []
        for column, form in forms.items():
            text, number = pl.col(str(column)), floats[:, column]
            spelt = _without_mark(number) if form.startswith("numbers") else float_labels(number)
            is_number = text.cast(pl.Float64, strict=False).is_not_null() & typed[:, column].is_not_null()
            exact.append(pl.when(is_number).then(spelt).otherwise(text).alias(str(column)))
        return self._select(self._cells.lazy().with_columns(exact).slice(self._first_row - 1), forms).collect()

    def _tail(self) -> list[Row]:
        return _filled(self._cells, TAIL_ROWS, last=True)


def _without_mark(numbers: pl.Series) -> pl.Series:
    """1.25 as 125e-2, which reads the same whichever decimal mark the text cells beside it use."""
    text = float_labels(numbers)
    parts = text.str.extract_groups(r"^(?P<whole>-?\d+)\.(?P<fraction>\d+)(?:e(?P<power>.+))?$").struct.unnest()
    power = pl.col("power").cast(pl.Int64).fill_null(0) - pl.col("fraction").str.len_bytes()
    return parts.select(pl.format("{}{}e{}", "whole", "fraction", power).fill_null(text)).to_series()


def _numbered(sheet: fastexcel.ExcelSheet) -> pl.DataFrame:
    cells = pl.DataFrame(sheet) if sheet.width else pl.DataFrame()
    cells.columns = [str(index) for index in range(cells.width)]
    return cells
