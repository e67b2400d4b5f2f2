"""Asking which columns a table has."""

from dataclasses import dataclass

from thetahat.api.schemas.base import Schema
from thetahat.core.results import Result


class ColumnsRequest(Schema):
    """A table as text. Send any other as `file`, in a form."""

    text: str
    """CSV or TSV."""


@dataclass
class TableColumn(Result):
    """One column of a table."""

    name: str
    """What to send in a data field to choose it."""
    first_cells: list[str]
    """A few cells from its top, as text, each cut to 100 characters."""


@dataclass
class TableColumns(Result):
    """The columns of a table, as every route that takes a file would read them."""

    columns: list[TableColumn]
    """From left to right. At most the first 1,000."""
