"""Tables laid out by people: rows of text cells, with titles, blank rows and perhaps no header."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from thetahat.core.errors import quoted
from thetahat.tables.errors import TableError
from thetahat.tables.layout import MAX_COLUMNS, Layout, Row, find_layout, layout_with
from thetahat.tables.numbers import Notation
from thetahat.tables.spelling import folded, is_value, marks_of
from thetahat.tables.table import Form, Table

TAIL_ROWS = 6
EMPTY = "empty"
_TOTAL = re.compile(r"(?:grand |sub-?)?totals?|sum|summe|gesamt")
_STATISTIC = re.compile(r"mean|average|avg|median")


def is_blank(column: str, dtype: pl.DataType) -> pl.Expr:
    cells = pl.col(column)
    return cells.is_null() | (cells.str.strip_chars() == "") if dtype == pl.String else cells.is_null()


class Grid(Table):
    """In its frames, a column's name is its index."""

    def __init__(self, head: list[Row]) -> None:
        super().__init__()
        self._head = head
        self._use(find_layout(head))

    def _use(self, layout: Layout) -> None:
        if max(len(layout.names), layout.usual_width) > MAX_COLUMNS:
            raise TableError(f"The file has over {MAX_COLUMNS:,} columns. Put each observation on a row.", "file")
        self._layout, self.names, self._first_row = layout, layout.names, layout.first_row

    @abstractmethod
    def _text(self) -> pl.LazyFrame:
        """Every cell from the first row of data on."""

    @abstractmethod
    def _tail(self) -> list[Row]:
        """The last rows that are not blank. Their numbers mean nothing."""

    def _collect(self, forms: Mapping[int, Form], notation: Notation) -> pl.DataFrame:
        """These columns, and `EMPTY`: whether the row has no cell at all."""
        return self._select(self._text(), forms).collect()

    @staticmethod
    def _select(cells: pl.LazyFrame, columns: Iterable[int]) -> pl.LazyFrame:
        return cells.select(*map(str, columns), pl.all_horizontal(pl.all().is_null()).alias(EMPTY))

    def _marks_shown(self) -> frozenset[str]:
        marks = (marks_of(cell) for row in self._layout.body for cell in row.cells)
        return frozenset().union(*(mark for mark in marks if len(mark) == 1))

    def sample(self, column: int) -> list[str]:
        return [row.cell(column) for row in self._layout.body]

    def expect(self, names: Sequence[str]) -> None:
        names = [name for name in names if not re.fullmatch(r"column\d+", folded(name))]
        self._use(layout_with(names, self._head, self._layout))

    def describe(self) -> str:
        header = self._layout.header
        where = f"The header is row {header.number}." if header else "The file has no header."
        return f"{where} {super().describe()}"

    def read(self, forms: Mapping[int, Form], notation: Notation) -> dict[int, pl.Series]:
        self._require_rows(len(self._layout.body))
        frame = self._collect(forms, notation)
        blank, self._kept = self._blank_rows(frame, forms), None
        if blank.any():
            self._kept = np.flatnonzero(~blank.to_numpy())
            frame = frame.filter(~blank)
        self._require_rows(frame.height)
        self._refuse_summary(frame.height, forms)
        return {column: frame[str(column)] for column in forms}

    def _blank_rows(self, frame: pl.DataFrame, forms: Mapping[int, Form]) -> pl.Series:
        # Looking through every column for rows of mere spaces is slow, and needed only if this one has such a cell.
        probe = min(map(str, forms), key=lambda column: frame.schema[column] == pl.String)
        if frame.select((is_blank(probe, frame.schema[probe]) & ~pl.col(EMPTY)).any()).item():
            cells = self._text()
            spaces = [is_blank(column, dtype) for column, dtype in cells.collect_schema().items()]
            return cells.select(pl.all_horizontal(spaces)).collect().to_series()
        return frame[EMPTY]

    def _require_rows(self, count: int) -> None:
        if not count:
            raise TableError(f"The file has no rows of data. {self.describe()}", "file")

    def _refuse_summary(self, height: int, forms: Mapping[int, Form]) -> None:
        """A total under the data would pass for one more observation."""
        tail = self._tail()[-height:]
        earlier = self._layout.body[: height - len(tail)]
        for index, row in enumerate(tail, height - len(tail)):
            column, label = next((column, cell) for column, cell in enumerate(row.cells) if cell)
            word = label.lower().rstrip(":")
            if (
                (_TOTAL.fullmatch(word) or (_STATISTIC.fullmatch(word) and column not in forms))
                and any(map(is_value, row.cells))
                and sum(other.cell(column) == label for other in earlier + tail) == 1
            ):
                detail = f"{quoted(label)} looks like a summary of the rows above. Delete the row, or relabel it."
                raise TableError(detail, "file", row=self.row_number(index))
