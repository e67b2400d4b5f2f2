"""xlsx, Parquet and Arrow, and the limits on size."""

import datetime
import io
import random
import zipfile
from decimal import Decimal

import polars as pl
import pyarrow.ipc
import pyarrow.parquet
import pytest

from thetahat import tables
from thetahat.core.budget import Budget
from thetahat.core.errors import ThetahatError, TooLarge

FRAME = pl.DataFrame({"site": [12, 7, 12], "Hours": [1 / 3, 1.25e-12, 1e22], "running": [False, True, False]})
NAMES = {"observations": "hours", "right_censored": "running", "groups": "site"}
EXPECTED = {
    "observations": [1 / 3, 1.25e-12, 1e22],
    "right_censored": [False, True, False],
    "groups": ["12", "7", "12"],
}


def _pyarrow_ipc(new):
    def write(frame, output):
        table = frame.to_arrow()
        with new(output, table.schema, options=pyarrow.ipc.IpcWriteOptions(compression="zstd")) as writer:
            writer.write_table(table, max_chunksize=max(2, frame.height // 3))

    return write


WRITERS = {
    "parquet": pl.DataFrame.write_parquet,
    "parquet by pyarrow": lambda frame, output: pyarrow.parquet.write_table(
        frame.to_arrow(), output, compression="zstd"
    ),
    "arrow": pl.DataFrame.write_ipc,
    "arrow, lz4": lambda frame, output: frame.write_ipc(output, compression="lz4"),
    "arrow stream": lambda frame, output: frame.write_ipc_stream(output, compression="zstd"),
    "arrow by pyarrow": _pyarrow_ipc(pyarrow.ipc.new_file),
    "arrow stream by pyarrow": _pyarrow_ipc(pyarrow.ipc.new_stream),
    "xlsx": pl.DataFrame.write_excel,
    "csv": pl.DataFrame.write_csv,
}


def saved(frame, form="parquet"):
    output = io.BytesIO()
    WRITERS[form](frame, output)
    return output.getvalue()


@pytest.mark.parametrize("form", WRITERS)
def test_every_format_gives_the_same_fields_to_the_last_digit(read, form):
    assert read(saved(FRAME, form), **NAMES) == EXPECTED


@pytest.mark.parametrize("form", ["parquet", "arrow stream"])
def test_stored_types(read, refusal, form):
    frame = pl.DataFrame(
        {
            "decimal": [Decimal("1.5"), None],
            "text": ["1,5", "2"],
            "level": pl.Series(["b", "a"], dtype=pl.Enum(["a", "b", "c"])),
            "id": [2**60 + 1, 2**60],
            "whole": [2.0, 0.5],
            "day": [datetime.date(2024, 1, 2), None],
            "list": [[1], [2]],
            "^.*$": [3, 4],
        }
    )
    data = saved(frame, form)
    assert read(data, observations="decimal", weights="text") == {"observations": [1.5, None], "weights": [1.5, 2]}
    groups = {name: read(data, observations="^.*$", groups=name)["groups"] for name in ("level", "id", "whole", "day")}
    assert groups == {
        "level": ["b", "a"],
        "id": ["1152921504606846977", "1152921504606846976"],
        "whole": ["2", "0.5"],
        "day": ["2024-01-02", None],
    }
    assert "type Date" in refusal(data, observations="day").detail
    assert "type List" in refusal(data, observations="list").detail
    assert refusal(data, observations="level").row == 1


def test_a_sheet_with_titles_margins_and_text_numbers(read, workbook):
    rows = [[], [None, "Fan test"], [], [None, "site", "hours"], [None, "007", 0.1], [], [None, "A", " 1,234.5 "]]
    assert read(workbook(data=rows), groups="site") == {"observations": [0.1, 1234.5], "groups": ["007", "A"]}


@pytest.mark.parametrize(
    "edit",
    [
        lambda sheet: sheet.write(1500, 0, "<5"),
        lambda sheet: sheet.write(1500, 0, True),
        lambda sheet: sheet.write(1500, 0, datetime.date(2024, 1, 2)),
        lambda sheet: sheet.write_formula(1500, 0, "=1/0", None, "#DIV/0!"),
    ],
)
def test_a_late_cell_of_another_type_is_placed(refusal, workbook, edit):
    error = refusal(workbook(edit, data=[[], ["x"], *[[1.234]] * 1600]))
    assert (error.row, error.column) == (1501, "x")


def test_a_sheets_own_numbers_are_untouched_by_the_mark_of_its_text(read, refusal, workbook):
    assert read(workbook(data=[["x"], [1.234], ["2,5"], [-0.001]]))["observations"] == [1.234, 2.5, -0.001]
    data = workbook(data=[["x"], [1.234], ["2.500"]])
    assert refusal(data).row == 3
    assert read(data, decimal="comma")["observations"] == [1.234, 2500]
    assert read(data, decimal="point")["observations"] == [1.234, 2.5]


def test_choosing_a_sheet(read, refusal, workbook):
    data = workbook(Empty=[], Notes=[["Read me"]], March=[["x"], [1], [2]], April=[["x"], [3], [4]])
    assert read(data)["observations"] == [1, 2]
    assert read(data, sheet="april")["observations"] == read(data, sheet="4")["observations"] == [3, 4]
    assert "'April'" in refusal(data, sheet="Apri").detail
    assert "'April'" in refusal(data, observations="y").detail
    assert "empty" in refusal(data, sheet="Empty").detail


@pytest.mark.parametrize("form", WRITERS)
def test_the_limit_on_rows_is_exact(read, form):
    data = saved(pl.DataFrame({"x": range(1000)}), form)
    with Budget(limits={"rows": 1000}).applied():
        assert read(data)["observations"] == list(range(1000))
    with Budget(limits={"rows": 999}).applied(), pytest.raises(TooLarge, match="1,000 rows"):
        read(data)


@pytest.mark.parametrize("form", [form for form in WRITERS if form not in ("csv", "arrow")])
def test_a_small_file_that_expands_is_refused(read, form):
    data = saved(pl.DataFrame({"x": [f"{row}{' ' * 30_000}." for row in range(100)]}), form)
    assert len(data) < 100_000
    with Budget(limits={"cells": 300_000}).applied(), pytest.raises(TooLarge, match="expands to 3 MB"):
        read(data)


def test_a_stray_far_cell_is_refused_before_the_sheet_is_loaded(read, workbook):
    data = workbook(lambda sheet: sheet.write("Z100000", 1), data=[["x"], [1], [2]])
    with Budget(limits={"cells": 1_000_000}).applied(), pytest.raises(TooLarge, match="row 100,000"):
        tables.read_table(data)


def test_another_zip_archive_is_named(refusal):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        archive.writestr("data.csv", "1\n2\n")
    assert "zip archive" in refusal(output.getvalue()).detail


@pytest.mark.parametrize("form", [form for form in WRITERS if form != "csv"])
def test_a_file_cut_short_is_refused(refusal, form):
    assert "damaged" in refusal(saved(FRAME, form)[:-30], **NAMES).detail


def test_mangled_text_gives_an_answer_or_a_plain_error(read):
    draw = random.Random(0)
    pieces = [*'1205.,,;\t"\n\n\r -<e', "x", "g", "NA", "é", "yes", "Total", "\x1f"]
    answered = 0
    for _ in range(300):
        text = "x,g\n1,a\n" * draw.randrange(2) + "".join(draw.choices(pieces, k=draw.randrange(12)))
        try:
            fields = read(text, **draw.choice([{}, {"groups": "g"}, {"covariates": ["g"]}, {"model": "bernoulli"}]))
        except ThetahatError:
            continue
        answered += 1
        assert len(fields["observations"]) <= len(text.replace("\r", "\n").split("\n"))
    assert answered > 20
