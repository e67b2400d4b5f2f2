"""Changes to a request that must not change its answer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import thetahat
from tests.core.references import FAMILIES, each_family, known, named, request_for
from thetahat.core.families.base import Family

MEASURED = ("observations", "interval_upper", "truncated_below", "truncated_above")
"""The fields that are in the units of the data."""


def fit(request, **changes):
    return thetahat.fit(**request | changes, interval_method="wald")


def rows_of(request, index):
    return {name: value[index] if isinstance(value, np.ndarray) else value for name, value in request.items()}


def numbers(values):
    return np.array(list(values), dtype=float)


def assert_same(one, other):
    assert (one.status, one.n) == (other.status, other.n)
    assert one.log_likelihood == pytest.approx(other.log_likelihood, rel=1e-10, abs=1e-8)
    if one.status != "non_unique":
        assert_allclose(numbers(one.estimate.values()), numbers(other.estimate.values()), rtol=1e-6, atol=1e-8)
        assert_allclose(numbers(one.standard_errors.values()), numbers(other.standard_errors.values()), rtol=1e-5)


def assert_moves_with_the_data(request, factor, shift):
    """The quantiles move with the data, and the log-likelihood only by the Jacobian."""
    # Rounded first, so that the shift loses nothing.
    request = request | {name: request[name] + shift - shift for name in MEASURED if name in request}
    moved = {name: request[name] * factor + shift for name in MEASURED if name in request}
    before, after = (fit(request | changes, quantiles=[0.2, 0.9]) for changes in ({}, moved))
    exact = np.ones(len(request["observations"])) - request.get("right_censored", 0)
    assert after.status == before.status
    assert after.log_likelihood + exact.sum() * np.log(factor) == pytest.approx(
        before.log_likelihood, abs=1e-5 if shift else 1e-7
    )
    if before.status != "non_unique":
        ends = [
            numbers(v for point in each.quantiles for v in (point.value, point.lower, point.upper))
            for each in (before, after)
        ]
        assert_allclose((ends[1] - shift) / factor, ends[0], rtol=1e-5, atol=1e-5 * np.ptp(request["observations"]))


SCALABLE = [family for family in FAMILIES if not family.support.discrete and family.support.upper == np.inf]
SHIFTABLE = [family for family in SCALABLE if family.support.is_real_line and not family.defaults]


@each_family(SCALABLE)
@pytest.mark.parametrize(("feature", "factor"), [("complete", 1e9), ("right censored", 1e-9)])
def test_units_change_nothing(family, feature, factor):
    assert_moves_with_the_data(request_for(family, feature, rows=151), factor, 0)


@each_family(SHIFTABLE)
def test_a_shift_to_timestamps_changes_nothing(family):
    request = request_for(family, "complete", rows=151)
    assert_moves_with_the_data(request | {"observations": 100 * request["observations"]}, 1, 1.7e9)


@each_family()
def test_weights_equal_repeats_in_any_order(family):
    request = request_for(family, "all at once", rows=150)
    repeated = np.random.default_rng(0).permutation(np.arange(150).repeat(request["weights"].astype(int)))
    assert_same(fit(request), fit(rows_of(request, repeated), weights=None))


@each_family()
def test_a_row_of_weight_0_is_left_out(family):
    request = request_for(family, "weights", rows=150)
    weights = np.where(np.arange(150) % 7 == 0, 0, request["weights"])
    assert_same(fit(request, weights=weights), fit(rows_of(request, weights > 0)))


@each_family()
@pytest.mark.parametrize("feature", ["complete", "all at once"])
def test_a_batch_equals_single_fits(family, feature):
    request = request_for(family, feature, rows=200)
    groups = np.random.default_rng(0).choice(["a", "b", "c"], 200, p=[0.6, 0.37, 0.03])
    batch = thetahat.fit_groups(**request, groups=groups, interval_method="wald")
    assert sorted([*batch.groups, *batch.errors]) == ["a", "b", "c"]
    for label, error in batch.errors.items():
        with pytest.raises(type(error)):
            fit(rows_of(request, groups == label))
    for index, label in enumerate(batch.groups):
        single = fit(rows_of(request, groups == label))
        assert (batch.status[index], batch.n[index]) == (single.status, single.n)
        assert batch.log_likelihood[index] == pytest.approx(single.log_likelihood, rel=1e-10, abs=1e-8)
        if single.status != "non_unique":
            for ours, theirs in ((batch.estimate, single.estimate), (batch.standard_errors, single.standard_errors)):
                assert_allclose([ours[name][index] for name in theirs], numbers(theirs.values()), rtol=1e-5, atol=1e-8)


@each_family()
def test_long_data_give_what_their_weights_do(family):
    """Long data are sketched, collapsed and read in blocks; short data are not."""
    request = request_for(family, "right censored", rows=150)
    assert_same(fit(request, weights=np.full(150, 140.0)), fit(rows_of(request, np.tile(np.arange(150), 140))))


@each_family([family for family in FAMILIES if type(family).closed_form is not Family.closed_form])
def test_a_closed_form_equals_newton(family, monkeypatch):
    request, truth = request_for(family, "weights", rows=151), named(family, family.examples[0])
    choices = [{}, *({name: value} for name, value in truth.items() if len(truth) > 1)]
    closed = [fit(request, fixed=fixed) for fixed in choices]
    assert (closed[0].solver.method, closed[0].solver.iterations) == ("closed_form", 0)
    assert all(each.solver.iterations == 0 for each in closed if each.solver.method == "closed_form")

    # Some families start from their closed form, so the climb starts from the truth.
    start = np.array(family.examples[0], dtype=float)
    monkeypatch.setattr(type(family), "closed_form", lambda *_: None)
    if not family.lower_end:
        monkeypatch.setattr(type(family), "starts", lambda *_: [tuple(start)])
    for fixed, expected in zip(choices, closed, strict=True):
        climbed = fit(request, fixed=fixed)
        assert climbed.solver.method == "newton"
        assert_same(climbed, expected)


@each_family([family for family in FAMILIES if family.nests])
def test_a_nested_family_is_this_one_with_parameters_fixed(family):
    for name, fixed in family.nests.items():
        request = request_for(thetahat.core.families.named(name), "right censored", rows=150) | known(family)
        nested = fit(request, model=family.name, fixed=fixed)
        assert nested.log_likelihood == pytest.approx(fit(request).log_likelihood, rel=1e-10)
