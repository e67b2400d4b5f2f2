"""Each field takes from its column what the library expects."""

import pytest

from thetahat import tables


def test_a_bound_is_a_column_or_one_number(read):
    fields = read("x,entry,upper\n5,1,\n7,,9\n", truncated_below="entry", truncated_above="1e3", interval_upper="upper")
    assert fields == {
        "observations": [5, 7],
        "truncated_below": [1, None],
        "truncated_above": 1000,
        "interval_upper": [None, 9],
    }


def test_a_column_may_serve_twice(read):
    assert read("x\n1\n2\n", observations="x", groups="x") == {"observations": [1, 2], "groups": ["1", "2"]}


def test_a_bad_flag_is_placed(refusal):
    error = refusal("x,c\n1,yes\n2,no\n3,2\n", right_censored="c")
    assert (error.row, error.column) == (4, "c")


def test_a_missing_flag_stays_missing(read):
    assert read("x,c\n1,yes\n2,\n3,NA\n4,0\n", left_censored="c")["left_censored"] == [1, None, None, 0]


def test_labels_stay_text_in_order_of_first_appearance():
    table = tables.read_table(b"x,g\n1,7\n2,007\n3, 7 \n4,NA\n5,\n6,None\n")
    groups = tables.data_fields(table, {"groups": "g"})["groups"]
    assert (groups.levels, groups.codes.tolist()) == (["7", "007", "NA", "None"], [0, 1, 0, 2, -1, 3])
    assert tables.data_fields(table, {"groups": "g", "missing": "drop"})["groups"].levels == ["7", "007", "None"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("H\nT\nh\n", [1, 0, 1]),
        ("T\nH\nH\n", [0, 1, 1]),
        ("toss\nHeads\ntails\nNA\n", [1, 0, None]),
        ("y\n1\n0\n1\n", [1, 0, 1]),
        ("yes\nno\nno\n", [1, 0, 0]),
        ("y\nyes\nno\n", [1, 0]),
        ("heads\ntrue\nfalse\n", [1, 0]),
        ("H,first\nT,second\nH,third\n", [1, 0, 1]),
        ("passed\nT\nF\nT\n", [1, 0, 1]),
        ("id,won\n1,TRUE\n2,FALSE\n3,TRUE\n4,TRUE\n", [1, 0, 1, 1]),
        ("tosses\n011\n001\n", ["011", "001"]),
        ("HTH\nHHH\n", ["HTH", "HHH"]),
        ("TTHTH", ["TTHTH"]),
    ],
)
def test_tosses(read, text, expected):
    assert read(text, model="bernoulli") == {"observations": expected}


def test_a_bad_toss_is_placed(refusal):
    assert refusal("toss\n1\n0\n2\n", model="bernoulli").row == 4


@pytest.mark.parametrize("top", ["colour\n", "", "Survey 2024\n\ncolour\n"])
def test_labels_as_observations(read, top):
    assert read(top + "Blue\nRed\nBlue\n", model="categorical") == {"observations": ["Blue", "Red", "Blue"]}


def test_vectors():
    table = tables.read_table(b"id,a,b\n1,1,2\n2,3,4\n")
    fields = tables.data_fields(table, {"model": "multivariate_normal", "observations": ["b", "a"]})
    assert fields["observations"].tolist() == [[2, 1], [4, 3]]
    assert table.locate(("observations", 1, 1)) == (3, "a")
    assert table.locate(("observations", 1)) == (3, "b")


def test_only_vectors_take_several_columns(refusal):
    assert "one column" in refusal("a,b\n1,2\n", model="normal", observations=["a", "b"]).detail


def test_covariates_are_numbers_flags_or_labels(read):
    text = "x;dose;sex;smokes;band\n1;0,5;F;yes;18-24\n2;NA;M;no;65+\n3;2;F;no;18-24\n"
    assert read(text, covariates=["dose", "sex", "smokes", "band"])["covariates"] == {
        "dose": [0.5, None, 2],
        "sex": ["F", "M", "F"],
        "smokes": [1, 0, 0],
        "band": ["18-24", "65+", "18-24"],
    }


def test_a_flawed_covariate_becomes_labels_only_on_request(read, refusal):
    text = "x,children\n1,1\n2,2\n3,3+\n"
    assert refusal(text, covariates=["children"]).row == 4
    assert read(text, covariates=["children"], baselines={"children": 1})["covariates"] == {
        "children": ["1", "2", "3+"]
    }


@pytest.mark.parametrize("run", [1, 50])
def test_many_labels_in_runs_or_mixed(read, run):
    labels = [f"unit {row // run * 7 % 23}" for row in range(3000)]
    assert read("x,g\n" + "".join(f"1,{label}\n" for label in labels), groups="g")["groups"] == labels


def test_a_late_flag_or_covariate_of_another_spelling(read, refusal):
    text = "x,c,d,age\n" + "1,true,0,3\n" * 200
    fields = read(text + "1,no,yes,NA\n", right_censored="c", left_censored="d", covariates=["age"])
    assert (fields["right_censored"][-1], fields["left_censored"][-1]) == (False, True)
    assert fields["covariates"]["age"][-1] is None
    assert refusal(text + "1,true,2,3\n", observations="x", left_censored="d").row == 202
