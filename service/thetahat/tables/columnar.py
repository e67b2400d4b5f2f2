"""Parquet and Arrow, whose columns have names and types already. Their rows are numbered from 1."""

import io
from abc import abstractmethod
from collections.abc import Mapping

import polars as pl

from thetahat.core.budget import check_size
from thetahat.core.errors import quoted
from thetahat.tables.errors import TableError, check_expanded, reading
from thetahat.tables.layout import HEAD_ROWS
from thetahat.tables.metadata import ARROW_FILE, arrow_size, parquet_column_bytes
from thetahat.tables.numbers import Notation
from thetahat.tables.table import Form, Table

_PANDAS_INDEX = "__index_level_0__"


def _is_plain(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype in (pl.Boolean, pl.String, pl.Categorical, pl.Enum, pl.Null)


class ColumnarTable(Table):
    def __init__(self, schema: pl.Schema, rows: int) -> None:
        super().__init__()
        if not rows or not schema:
            raise TableError("The file has no rows of data.", "file")
        self._stored_names, self._dtypes, self._rows = schema.names(), schema.dtypes(), rows
        self.names = ["" if name == _PANDAS_INDEX else name.strip() for name in schema]

    @abstractmethod
    def _load(self, names: list[str], rows: int) -> pl.DataFrame:
        """The first `rows` of these columns."""

    def sample(self, column: int) -> list[str]:
        dtype = self._dtypes[column]
        if not _is_plain(dtype):
            return [str(dtype)]
        cells = self._load([self._stored_names[column]], HEAD_ROWS).to_series()
        return [cell.strip() for cell in cells.cast(pl.String).fill_null("")]

    def read(self, forms: Mapping[int, Form], notation: Notation) -> dict[int, pl.Series]:
        for column, form in forms.items():
            dtype, name = self._dtypes[column], self.columns[column]
            if not (_is_plain(dtype) or (form == "words" and dtype in (pl.Date, pl.Datetime, pl.Time))):
                detail = f"Column {quoted(name)} is of type {dtype.base_type()}. Convert it to numbers or text."
                raise TableError(detail, "file", column=name)
        check_size("cells", self._rows * len(forms), "file")
        frame = self._load([self._stored_names[column] for column in forms], self._rows)
        return dict(zip(forms, frame, strict=True))


class ParquetTable(ColumnarTable):
    def __init__(self, data: bytes) -> None:
        with reading("Parquet"):
            self._sizes = parquet_column_bytes(data)
            self._frame = pl.scan_parquet(data)
            rows = self._frame.select(pl.len()).collect().item()
            check_size("rows", rows, "file")
            super().__init__(self._frame.collect_schema(), rows)

    def _load(self, names: list[str], rows: int) -> pl.DataFrame:
        check_expanded(sum(self._sizes[name] for name in names))
        with reading("Parquet"):
            # By position, since polars takes a name such as * for a pattern.
            return self._frame.select(pl.nth([self._stored_names.index(name) for name in names])).head(rows).collect()


class ArrowTable(ColumnarTable):
    def __init__(self, data: bytes) -> None:
        with reading("Arrow"):
            rows, size = arrow_size(data)
            check_size("rows", rows, "file")
            check_expanded(size)
            self._frame = (pl.read_ipc if data.startswith(ARROW_FILE) else pl.read_ipc_stream)(io.BytesIO(data))
            super().__init__(self._frame.schema, self._frame.height)

    def _load(self, names: list[str], rows: int) -> pl.DataFrame:
        return pl.DataFrame([self._frame.get_column(name).head(rows) for name in names])
