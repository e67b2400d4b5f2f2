"""Finding the header and the first row of data among the first rows of a text file or sheet."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from thetahat.tables.errors import TableError
from thetahat.tables.spelling import MISSING, TOSS_SEQUENCE, folded, is_number_in_words, is_toss, is_value

HEAD_ROWS = 100
MAX_COLUMNS = 16_384
_NOT_IN_A_WORD = re.compile(r"[ =:`]")


class Row(NamedTuple):
    """A row that is not blank, with its cells stripped."""

    number: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Layout:
    header: Row | None
    body: list[Row]
    """The first rows of data."""

    @property
    def first_row(self) -> int:
        return self.header.number + 1 if self.header else self.body[0].number

    @property
    def usual_width(self) -> int:
        widths = Counter(len(row.cells) for row in self.body)
        return widths.most_common(1)[0][0] if widths else 0

    @property
    def names(self) -> list[str]:
        """A name for each column, which is empty where the file gives none."""
        return self.header.cells if self.header else [""] * self.usual_width


def filled_rows(numbered: Iterable[tuple[int, Sequence[str | None]]], limit: int = HEAD_ROWS) -> list[Row]:
    rows = (Row(number, [(cell or "").strip() for cell in cells]) for number, cells in numbered)
    return list(islice((row for row in rows if any(row.cells)), limit))


def find_layout(head: list[Row]) -> Layout:
    """Titles come first, then perhaps a header, then data. No row with a value in a usual column is passed over."""
    if not head:
        raise TableError("The file is empty.", "file")
    # The later rows show what data look like, however many titles there are.
    typical = head[len(head) // 2 :]
    filled = Counter(column for row in typical for column, cell in enumerate(row.cells) if cell)
    usual = sorted(column for column, count in filled.items() if 2 * count > len(typical)) or sorted(filled)
    numeric = [column for column in usual if _mostly_values([row.cell(column) for row in typical])]

    def spans(row: Row) -> bool:
        # An exported index column has no name.
        return all(row.cell(column) for column in usual[1:] or usual)

    def names_columns(index: int) -> bool:
        row = head[index]
        if _is_pandas_header(head[index : index + 2]):
            return True
        if not spans(row) or any(is_value(row.cell(column)) for column in usual):
            return False
        if numeric:
            cells = [row.cell(column) for column in numeric]
            return not all(cell.lower() in MISSING or is_number_in_words(cell) for cell in cells)
        columns = [[later.cell(column) for later in head[index:]] for column in usual]
        return not (any(map(_are_tosses, columns)) or all(cells[0] in cells[1:] for cells in columns))

    def is_title(index: int) -> bool:
        row = head[index]
        if index + 2 >= len(head) or not names_columns(index + 1):
            return False
        is_phrase = len(usual) == len(numeric) == 1 and bool(_NOT_IN_A_WORD.search(" ".join(row.cells).strip()))
        set_apart = head[index + 1].number > row.number + 1 and head[index + 2].number == head[index + 1].number + 1
        return is_phrase or set_apart or row.cells[0].startswith("#")

    for index, row in enumerate(head):
        if names_columns(index):
            if not is_title(index):
                return Layout(row, head[index + 1 :])
        elif spans(row):
            break
    first = next(i for i, row in enumerate(head) if i == index or any(is_value(row.cell(c)) for c in usual))
    return Layout(None, head[first:])


def layout_with(names: Iterable[str], head: list[Row], found: Layout) -> Layout:
    """The layout whose header holds all `names`, since the user's word settles what the rows alone cannot.

    A name that is really a cell of data, or a column's position, must not cost the rows above it.
    """
    wanted = set(map(folded, names))
    if wanted <= set(map(folded, found.names)) or wanted & {str(number) for number in range(len(found.names) + 1)}:
        return found
    for index, row in enumerate(head):
        if wanted <= set(map(folded, row.cells)):
            is_data = any(map(is_value, row.cells)) and row.number > (found.header or found.body[0]).number
            recurs = any(wanted <= set(map(folded, later.cells)) for later in head[index + 1 :])
            return found if is_data or recurs else Layout(row, head[index + 1 :])
    return found


def _is_pandas_header(rows: list[Row]) -> bool:
    """Whether the first row numbers the columns from 0, beside an index that does the same for the rows."""
    corner, *names = rows[0].cells
    return not corner and names == [str(number) for number in range(len(names))] and rows[-1].cells[0] == "0"


def _mostly_values(cells: list[str]) -> bool:
    present = [cell for cell in cells if cell.lower() not in MISSING]
    return bool(present) and 2 * sum(map(is_value, present)) >= len(present)


def _are_tosses(cells: list[str]) -> bool:
    """Whether all are spelt one way. A name such as `y` or `heads` above yes and no makes a third word."""
    words = {cell.lower() for cell in cells} - MISSING
    if len(words) > 2:
        return all(map(TOSS_SEQUENCE.fullmatch, words))
    return bool(words) and all(map(is_toss, words))
