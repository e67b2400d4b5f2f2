"""Telling a file's format from its content."""

from thetahat.tables.columnar import ArrowTable, ParquetTable
from thetahat.tables.delimited import DelimitedTable
from thetahat.tables.errors import TableError
from thetahat.tables.metadata import ARROW_FILE, ARROW_MESSAGE
from thetahat.tables.table import Table
from thetahat.tables.workbook import WorkbookTable

_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password. Save it as .xlsx, without a password",
    b"\x1f\x8b": "compressed with gzip. Send it uncompressed, or as Parquet",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Send it uncompressed, or as Parquet",
    b"%PDF-": "a PDF. Send CSV, TSV, xlsx, Parquet or Arrow",
}


def read_table(data: bytes, *, sheet: str | None = None) -> Table:
    """Open a CSV, TSV, xlsx, Parquet or Arrow file. `sheet` names a workbook's sheet, or numbers it from 1."""
    if data.startswith(b"PK\x03\x04"):
        return WorkbookTable(data, sheet)
    if sheet is not None:
        raise TableError("Only an xlsx workbook has sheets. Leave `sheet` out.", "sheet")
    # A column may be called PAR1 or ARROW1, but no text holds the zero bytes of these formats.
    if data.startswith(b"PAR1") and b"\0" in data:
        return ParquetTable(data)
    if data.startswith((ARROW_FILE, ARROW_MESSAGE)):
        return ArrowTable(data)
    for signature, description in _UNREADABLE.items():
        if data.startswith(signature):
            raise TableError(f"This file is {description}.", "file")
    return DelimitedTable(data)
