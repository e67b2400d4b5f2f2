"""What can be wrong with a file."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from thetahat.core.budget import check_size
from thetahat.core.errors import InvalidRequest, ThetahatError, TooLarge, quoted


class TableError(InvalidRequest):
    """`row` is numbered as a spreadsheet shows it; `place` names the form field to change, if there is one."""

    def __init__(self, detail: str, *place: str | int, row: int | None = None, column: str | None = None) -> None:
        if row is not None:
            detail = f"Row {row}{'' if column is None else f', column {quoted(column)}'}: {detail}"
        super().__init__(detail, *place)
        self.row, self.column = row, column


class CellError(Exception):
    """A cell at fault, by its index in a column. The table turns that into a row number."""

    def __init__(self, detail: str, index: int) -> None:
        self.detail, self.index = detail, index


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """Report a parser's failure as a damaged file: on bad bytes they raise many types, and some panic."""
    try:
        yield
    except ThetahatError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        raise TableError(f"This {kind} file is damaged or cut short. Save or export it again.", "file") from error


def check_expanded(size: int, cause: str = "") -> None:
    """Refuse compressed content that would take more memory than the largest table of doubles allowed."""
    try:
        check_size("cells", size / 8)
    except TooLarge as error:
        detail = f"{cause}The file expands to {size / 1e6:,.0f} MB, and each 8 bytes count as a cell. {error.detail}"
        raise TooLarge(detail, "file") from None
