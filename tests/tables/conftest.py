import io

import numpy as np
import pytest
import xlsxwriter

from thetahat import tables
from thetahat.core.data.columns import Labels


def _plain(value):
    if isinstance(value, dict):
        return {name: _plain(entry) for name, entry in value.items()}
    if isinstance(value, Labels):
        return [None if code < 0 else value.levels[code] for code in value.codes]
    if isinstance(value, np.ndarray):
        return np.where(np.isnan(value), None, value).tolist()
    return value


@pytest.fixture
def read():
    """A file's library arguments as lists, with None for what is missing."""

    def read(data, sheet=None, **names):
        table = tables.read_table(data.encode() if isinstance(data, str) else data, sheet=sheet)
        return _plain(tables.data_fields(table, names))

    return read


@pytest.fixture
def refusal(read):
    def refusal(data, **names):
        with pytest.raises(tables.TableError) as caught:
            read(data, **names)
        return caught.value

    return refusal


@pytest.fixture
def workbook():
    """An xlsx file from each sheet's rows. `edit` may add to the last sheet."""

    def workbook(edit=None, **sheets):
        output = io.BytesIO()
        with xlsxwriter.Workbook(output, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
            if edit:
                edit(sheet)
        return output.getvalue()

    return workbook
