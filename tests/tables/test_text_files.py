"""A text file as people save it reads as a clean one does, or is refused at the cell at fault."""

import pytest

from thetahat import tables

CLEAN = "site,hours,running\nKöln,1450.5,false\nOslo,460.25,true\nKöln,11500,false\n"
NAMES = {"observations": "hours", "right_censored": "running", "groups": "site"}
EXPECTED = {
    "observations": [1450.5, 460.25, 11500],
    "right_censored": [False, True, False],
    "groups": ["Köln", "Oslo", "Köln"],
}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "quoted decimal commas": CLEAN.replace("1450.5", '"1450,5"').replace("460.25", '"460,25"'),
    "thousands commas": CLEAN.replace("1450.5", '"1,450.5"').replace("11500", '"11,500"'),
    "thousands points": GERMAN.replace("1450", "1.450").replace("11500", "11.500"),
    "thousands spaces": GERMAN.replace("1450", "1\u202f450").replace("11500", "11 500"),
    "thousands apostrophes": CLEAN.replace("1450", "1'450"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CRCRLF": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "titles": "Fan test\nExported 2024-03-01\n\n" + CLEAN,
    "title with commas": "Fans, all sites, March\n" + GERMAN,
    "title as wide as the table": "Fans, all sites, March\n" + CLEAN,
    "padded title": "Fan test,,\nTemperature,20,\n,,\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n"),
    "rows of separators and spaces": CLEAN.replace("\n", "\n,,\n , ,  \n"),
    "spaces and case": CLEAN.replace("site,hours,running", " Site ,HOURS, Running"),
    "line break in a name": CLEAN.replace("running", '"run\nning"'),
    "padded cells": CLEAN.replace(",", " , "),
    "space before quotes": 'hours, running, site\n1450.5, no, "Köln"\n460.25, yes, "Oslo"\n11500, no, Köln\n',
    "trailing separators": CLEAN.replace("e\n", "e,\n"),
    "yes and no": CLEAN.replace("false", "No").replace("true", "YES"),
    "1 and 0": CLEAN.replace("false", "0").replace("true", "1"),
    "stray quotes": 'site,hours,running,note\nKöln,1450.5,0,5" fan\nOslo,460.25,1\nKöln,11500,0,6" fan\n',
    "notes on two lines": 'site,hours,running,note\nKöln,1450.5,0,"a\nb, c"\nOslo,460.25,1,\nKöln,11500,0,\n',
}


@pytest.mark.parametrize("form", FORMS)
def test_reads_as_the_clean_file(read, form):
    assert read(FORMS[form], **NAMES) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "hours\n1.5\n2\n3.25\n",
        "1.5\n2\n3.25",
        "hours\n1,5\n2\n3,25\n",
        "Fan test\nhours\n1.5\n2\n3.25\n",
        "Report, 2024\n\nhours\n1,5\n2\n3,25\n",
        "hours\n1.5\n\n  \n2\n3.25\n\n",
        "x^2\n1.5\n2\n3.25\n",
        "PAR1\n1.5\n2\n3.25\n",
        "T\n1.5\n2\n3.25\n",
        ",hours\n0,1.5\n1,2\n2,3.25\n",
        ",0\n0,1.5\n1,2\n2,3.25\n",
        "day,site,hours\n2024-01-01,A1,1.5\n2024-01-02,B,2\n2024-01-03,C,3.25\n",
        "A;1,5\nB;2\nC;3,25\n",
    ],
)
def test_one_usable_column_needs_no_name(read, text):
    assert read(text) == {"observations": [1.5, 2, 3.25]}


def test_columns_without_a_header_are_numbered(read):
    assert read("1,5\n2,7\n", observations="column_2", weights="Column 1") == {
        "observations": [5, 7],
        "weights": [1, 2],
    }


def test_a_name_may_be_a_number(read):
    assert read("site,2023,2024\nA,1,2\nB,3,4\n", observations="2024") == {"observations": [2, 4]}


@pytest.mark.parametrize("names", [{}, {"observations": "minutes"}])
def test_a_wrong_or_absent_name_lists_the_columns(refusal, names):
    error = refusal("id,hours\n1,5\n2,7\n", **names)
    assert "'id', 'hours'" in error.detail
    assert error.place == ("observations",)


def test_a_flawed_column_is_not_passed_over_for_ids(refusal):
    assert "Set `observations`" in refusal("id,mass\n1,5 kg\n2,7 kg\n").detail


def test_twin_names_are_told_apart_or_refused(read, refusal):
    assert read("x,X\n1,2\n", observations="X") == {"observations": [2]}
    assert "column_1 or column_2" in refusal("x,x\n1,2\n", observations="x").detail


@pytest.mark.parametrize(
    ("text", "as_point", "as_comma"),
    [
        ("x\n1,234\n2,500\n", [1234, 2500], [1.234, 2.5]),
        ('id,x\n1,"1,234"\n2,7\n', [1234, 7], [1.234, 7]),
        ("id;x\n1;1.234\n2;7\n", [1.234, 7], [1234, 7]),
    ],
)
def test_an_ambiguous_column_is_refused_until_the_mark_is_given(read, refusal, text, as_point, as_comma):
    error = refusal(text, observations="x")
    assert (error.row, error.column) == (2, "x")
    assert "`decimal`" in error.detail
    assert read(text, observations="x", decimal="point")["observations"] == as_point
    assert read(text, observations="x", decimal="comma")["observations"] == as_comma


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1.234\n2.500\n", [1.234, 2.5]),
        ("x\n1,234\n0,500\n", [1.234, 0.5]),
        ('x\n"1,234"\n"1,234,567"\n', [1234, 1234567]),
        ('x\n"12,34,567"\n\u22125\n1e-3\n', [1234567, -5, 0.001]),
        ("x;y\n1,234;0,5\n", [1.234]),
        ("x;y\n1.234;0,5\n", [1234]),
        ("x\ty\n1,234\t0.5\n", [1234]),
        ('x,ids\n1.234,"1,2"\n', [1.234]),
        ("x\n" + "1,234\n" * 200 + "1,5\n", [1.234] * 200 + [1.5]),
    ],
)
def test_other_cells_settle_the_decimal_mark(read, text, expected):
    assert read(text, observations="x")["observations"] == expected


@pytest.mark.parametrize("cell", ["<5", "12 kg", "5%", "#DIV/0!", "-", "1.2.3", '"1,5"', "true"])
def test_a_late_cell_that_is_no_number_is_placed(refusal, cell):
    text = "Title\n\nid,x\n" + "1,2.5\n\n" * 2000 + f"1,{cell}\n1,2\n"
    error = refusal(text, observations="x", missing="drop")
    assert (error.row, error.column) == (4004, "x")
    assert cell.strip('"') in error.detail


@pytest.mark.parametrize("cell", ["<5", "#DIV/0!", "about 1.5", "12 kg"])
def test_a_flawed_first_value_is_not_taken_for_a_header(refusal, cell):
    assert refusal(f"{cell}\n1\n2\n3\n").row == 1


def test_a_word_among_numbers_is_not_taken_for_a_header(refusal):
    assert refusal("1\n2\nfailed\n3\n4\n").row == 3
    assert refusal("hours\nfailed\n3\n4\n").row == 2


def test_a_late_decimal_or_accent_is_kept(read):
    data = ("g,x\n" + "a,1\n" * 100_000 + "é,1.5\n").encode("cp1252")
    fields = read(data, observations="x", groups="g")
    assert (fields["groups"][-1], fields["observations"][-1]) == ("é", 1.5)


def test_missing_cells_keep_their_rows_and_can_be_located():
    table = tables.read_table(b"Title\nid,x,age\n1,5,1\n\n2,,2\n3,n/a,3\n4, NA ,4\n")
    fields = tables.data_fields(table, {"observations": "X", "covariates": ["Age"]})
    assert str(fields["observations"].tolist()) == "[5.0, nan, nan, nan]"
    assert table.locate(("observations", 1)) == (5, "x")
    assert table.locate(("covariates", "Age", 3)) == (7, "age")
    assert table.locate(("observations",)) is None
    assert table.locate(("quantiles", 0)) is None


@pytest.mark.parametrize(
    ("text", "row", "cause"),
    [
        ("x,y\n1,2\n3,4\n1,234,5\n6,7\n", 4, "more cells"),
        ("x,y\n1,\n3,\n1,234,\n6,\n", 4, "more cells"),
        ("x,y\n1,5,2\n3,5,4\n", 2, "more cells"),
        ('x,y\n1,a\n2,"b\n3,c\n4,d\n', 3, "quotation mark"),
        ('"x"\n"11"\n"12"\n"135', 4, "quotation mark"),
        ("y,x\na,1\nb,2\n\nTotal,3\n\n", 5, "summary"),
        ("y,x\na,1\nb,2\nMean:,1.5\nSD,0.7\n", 4, "summary"),
        ("y,x\na,1\ny,x\nb,2\n", 3, "not a number"),
    ],
)
def test_a_row_that_would_mislead_is_refused(refusal, text, row, cause):
    error = refusal(text, observations="x")
    assert error.row == row
    assert cause in error.detail


def test_a_label_may_look_like_a_summary(read):
    assert read("g,x\nA,1\nTotal,2\nTotal,3\n", groups="g")["observations"] == [1, 2, 3]
    assert read("g,x\nGood,1\nAverage,2\n", groups="g")["observations"] == [1, 2]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b" \n,,\n", "no rows"),
        (b"hours\n", "no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not xlsx"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", ".xls"),
        (b"\x1f\x8b\x08\0", "gzip"),
        (b"1," * 200_000, "each observation on a row"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_with_no_table_says_why(refusal, data, cause):
    assert cause in refusal(data).detail


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("label", ["µ", "€", "±§", "ÄÖÜ", "é", "\u2013"])
def test_short_labels_survive_every_encoding(read, label, encoding):
    assert read(f"x,g\n1,{label}\n".encode(encoding), groups="g")["groups"] == [label]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("1,5\n2,7\n3,9\n", "1"),
        ("1,5\n2,7\n3,9\n", "7"),
        ("site,n\nOslo,1\nRome,2\n", "Oslo"),
        ("c\nA\nB\nB\nA\n", "B"),
    ],
)
def test_naming_a_cell_of_data_costs_no_rows(refusal, text, name):
    assert "There is no column" in refusal(text, observations=name).detail


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_quoted_empty_cell_is_a_missing_value_even_alone_on_its_row(read, end):
    assert read(end.join(["hours", "1.5", '""', "", "  ", "2.5", ""])) == {"observations": [1.5, None, 2.5]}
    assert read(end.join(["vote", "a", '""', "", "b"]), model="categorical") == {"observations": ["a", None, "b"]}
