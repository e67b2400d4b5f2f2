"""A file's bytes as the library's arguments, and group fits as CSV. Importing this package loads polars."""

from thetahat.tables.errors import TableError
from thetahat.tables.export import groups_csv
from thetahat.tables.fields import data_fields
from thetahat.tables.formats import read_table
from thetahat.tables.table import Table

__all__ = ["Table", "TableError", "data_fields", "groups_csv", "read_table"]
