"""Group fits as CSV."""

import csv
import io

import numpy as np
import pytest

import thetahat
from thetahat import tables


def rows_of(fits):
    return list(csv.DictReader(io.StringIO(tables.groups_csv(fits).decode("utf-8-sig"), newline="")))


def test_each_group_has_a_row_and_a_failed_one_says_why():
    fits = thetahat.fit_groups(
        "normal",
        [4, 1, 2, 6, 10, 14],
        groups=["alone", "Köln", "Köln", "Köln", "b", "b"],
        quantiles=[0.5],
        probabilities_at=[12],
        derived={"twice": "2 * mean"},
    )
    first, second, failed = rows_of(fits)
    assert (first["group"], first["status"], first["error"]) == ("Köln", "maximum", "")
    assert float(first["mean"]) == pytest.approx(3)
    assert first["n"] == "3"
    assert float(first["sd"]) == pytest.approx(np.sqrt(14 / 3))
    assert float(second["mean_standard_error"]) == pytest.approx(2 / np.sqrt(2))
    assert float(second["quantile[0.5]_lower"]) < float(second["quantile[0.5]"]) == pytest.approx(12)
    assert float(second["probability_at[12]"]) == pytest.approx(0.5)
    assert float(second["twice"]) == pytest.approx(24)
    assert (failed["group"], failed["status"], failed["mean"]) == ("alone", "no_mle", "")
    assert failed["error"] == fits.errors["alone"].detail


@pytest.mark.parametrize(
    ("label", "cell"),
    [
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("+1", "'+1"),
        ("-2+3", "'-2+3"),
        ("\t=1", "'\t'=1"),
        ("a;=1", "a;'=1"),
        ("007", "'007"),
        ("12345678901234567", "'12345678901234567"),
        ('a, "b"', 'a, "b"'),
        ("12", "12"),
    ],
)
def test_labels_stay_text(label, cell):
    for observations in ([1, 2], [1, 1]):
        fits = thetahat.fit_groups("normal", [*observations, 3, 4], groups=[label, label, "z", "z"])
        assert {row["group"] for row in rows_of(fits)} == {cell, "z"}


def test_a_users_name_stays_text_in_the_header():
    fits = thetahat.fit_groups("normal", [1, 2], groups=["a", "a"], derived={"=x": "mean"})
    assert float(rows_of(fits)[0]["'=x"]) == pytest.approx(1.5)
