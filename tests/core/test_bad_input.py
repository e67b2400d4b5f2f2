"""Bad input to the library gets an error that names its place and its cure."""

import math

import numpy as np
import pytest

import thetahat
from thetahat import InvalidRequest, OutsideSupport, ThetahatError, UnknownModel, fit

X, NAN = [1.0, 2.0, 4.0], math.nan
INVALID = [
    ({"observations": []}, "observations", "at least one"),
    ({"observations": None}, "observations", "list"),
    ({"observations": 3.0}, "observations", "list"),
    ({"observations": "1,2,3"}, "observations", "list"),
    ({"observations": {"a": 1}}, "observations", "list"),
    ({"observations": np.ones((2, 2))}, "observations", "flat"),
    ({"observations": [1, NAN, 3]}, "observations/1", "drop"),
    ({"observations": [1, 2, None]}, "observations/2", "drop"),
    ({"observations": np.ma.masked_equal([1.0, -999, 3], -999)}, "observations/1", "drop"),
    ({"observations": [1, math.inf, 3]}, "observations/1", "finite"),
    ({"observations": [1, "2", 3]}, "observations/1", "number"),
    ({"observations": [1, True, 3]}, "observations/1", "number"),
    ({"observations": [1, [2], 3]}, "observations/1", "number"),
    ({"observations": [1, 2j, 3]}, "observations/1", "number"),
    ({"observations": [1, 10**400]}, "observations", "too large"),
    ({"observations": [None, None], "missing": "drop"}, "observations", "No row is left"),
    ({"model": "bernoulli", "observations": "HTX"}, "observations", "Toss 3"),
    ({"model": "bernoulli", "observations": ["HT", "H"]}, "observations/1", "same"),
    ({"weigths": X}, "weigths", "'weights'"),
    ({"weights": [1, 2]}, "weights", "one for each row"),
    ({"weights": [1, -1, 1]}, "weights/1", "0 or more"),
    ({"weights": [1, NAN, 1]}, "weights/1", "missing"),
    ({"weights": [0, 0, 0]}, "observations", "weight of 0"),
    ({"weights": [1e308] * 3}, "weights", "Scale"),
    ({"right_censored": [0, 2, 0]}, "right_censored/1", "true or false"),
    ({"right_censored": [0, 1, 0], "left_censored": [0, 1, 0]}, "left_censored/1", "only one way"),
    ({"interval_upper": [None, 2, None]}, "interval_upper/1", "above"),
    ({"truncated_below": 1.5}, "observations/0", "window"),
    ({"truncated_above": [5, 5, 3]}, "observations/2", "window"),
    ({"truncated_below": 3, "truncated_above": 3}, "truncated_above", "above"),
    ({"truncated_below": "0"}, "truncated_below", "Expected"),
    ({"model": "poisson", "truncated_below": 1}, "observations/0", "X > truncated_below"),
    ({"trials": 5}, "trials", "Leave it out"),
    ({"model": "binomial"}, "trials", "needs"),
    ({"model": "binomial", "trials": [5, 4.5, 5]}, "trials/1", "whole"),
    ({"exposure": 2}, "exposure", "count"),
    ({"model": "poisson", "exposure": [1, 0, 1]}, "exposure/1", "above 0"),
    ({"missing": "skip"}, "missing", "drop"),
    ({"fixed": {"shap": 1}}, "fixed/shap", "'shape'"),
    ({"fixed": {"shape": -1}}, "fixed/shape", "(0, inf)"),
    ({"fixed": {"shape": NAN}}, "fixed/shape", "finite"),
    ({"fixed": [1]}, "fixed", "map"),
    ({"model": "uniform", "fixed": {"lower": 5, "upper": 0}}, "fixed/upper", "above"),
    ({"assumption": "general"}, "assumption", "bernoulli"),
    ({"prior": {"alpha": 1, "beta": 1}}, "prior", "bernoulli"),
    ({"confidence": 95}, "confidence", "0.95"),
    ({"bound": "left"}, "bound", "lower"),
    ({"interval_method": "exact"}, "interval_method", "profile"),
    ({"interval_method": "bootstrap", "replicates": 0}, "replicates", "whole"),
    ({"quantiles": [0.5, 1.5]}, "quantiles/1", "between"),
    ({"quantiles": 0.5}, "quantiles", "list"),
    ({"probabilities_at": [NAN]}, "probabilities_at/0", "finite"),
    ({"derived": {"a": "shap"}}, "derived/a", "'shape'"),
    ({"derived": ["shape"]}, "derived", "map"),
    ({"seed": -1}, "seed", "whole"),
    ({"regress": "shape"}, "regress", "covariates"),
    ({"covariates": [X]}, "covariates", "map"),
    ({"covariates": np.ones((3, 2))}, "covariates", "map"),
    ({"covariates": {"a": [1, 2]}}, "covariates/a", "one for each row"),
    ({"covariates": {"a": [1, "b", 3]}}, "covariates/a/1", "not both"),
    ({"covariates": {"a": [1, None, 3]}}, "covariates/a/1", "missing"),
    ({"covariates": {"intercept": [1, 0, 3]}}, "covariates", "Rename"),
    ({"covariates": {"a": [1, 0, 3]}, "regress": "rate"}, "regress", "shape, scale"),
    ({"covariates": {"a": list("xyx")}, "baselines": {"a": "z"}}, "baselines/a", "no level"),
    ({"covariates": {"a": list("xyx")}, "baselines": ["a"]}, "baselines", "map"),
    ({"covariates": {"a": list("xyx")}, "predict_at": [{"a": "z"}]}, "predict_at/0/a", "no level"),
    ({"covariates": {"a": list("xyx")}, "predict_at": [{}]}, "predict_at/0", "'a'"),
    ({"model": {"mixture": "normal", "components": 11}}, "model/components", "2 to 10"),
    ({"model": {"mixture": "normal"}}, "model/components", "2 to 10"),
    ({"model": {"mixture": "normal", "component": 2}}, "model/component", "'components'"),
    ({"model": {"mixture": "uniform", "components": 2}}, "model/mixture", "uniform"),
    ({"model": {"mixture": "normal", "components": 2}, "fixed": {"weight[1]": 0.5}}, "fixed/weight[1]", "weights"),
]
OUTSIDE = [
    ({"model": "bernoulli", "observations": [0, 1, 2]}, "observations/2", "0 to 1"),
    ({"model": "poisson", "observations": [1, 2.5]}, "observations/1", "whole numbers"),
    ({"model": "geometric", "observations": [1, 0]}, "observations/1", "from 1"),
    ({"model": "binomial", "trials": 3}, "observations/2", "trials"),
    ({"observations": [1, 0, 2]}, "observations/1", "left_censored"),
    ({"observations": [1, None, 2, -2], "missing": "drop"}, "observations/3", "-2"),
    ({"observations": [0, 1, 2], "left_censored": [True, False, False]}, "observations/0", "no possible value"),
    ({"model": "beta", "observations": [0.5, 1]}, "observations/1", "right_censored"),
    ({"model": "pareto", "fixed": {"minimum": 1.5}}, "observations/0", "1.5"),
    ({"model": "generalized_pareto", "observations": [1, -1]}, "observations/1", "[0, inf)"),
]
UNKNOWN = [
    ({"model": "wiebull"}, "model", "'weibull'"),
    ({"model": "Normal"}, "model", "'normal'"),
    ({"model": None}, "model", "no model"),
    ({"model": {"mixture": "gama", "components": 2}}, "model/mixture", "'gamma'"),
]
CASES = [
    (kind, *case)
    for kind, cases in ((InvalidRequest, INVALID), (OutsideSupport, OUTSIDE), (UnknownModel, UNKNOWN))
    for case in cases
]


@pytest.mark.parametrize(("kind", "fields", "place", "cure"), CASES, ids=[case[2] for case in CASES])
def test_an_error_names_its_place_and_cure(kind, fields, place, cure):
    with pytest.raises(kind) as caught:
        fit(**{"model": "weibull", "observations": X} | fields)
    assert str(caught.value).startswith(f"{place}: ")
    assert cure in caught.value.detail


@pytest.mark.parametrize("units", [1e-300, 1e-160, 1e160, 1e300])
@pytest.mark.parametrize("model", ["normal", "logistic", "student_t"])
def test_data_at_the_ends_of_a_doubles_range_are_fitted_rightly_or_refused(model, units):
    x = np.array([-3.0, -0.4, 0.1, 0.3, 0.9, 1.3, 7.0])
    try:
        height = thetahat.fit(model, x * units).log_likelihood
    except thetahat.InvalidRequest as error:
        assert "other units" in error.detail  # noqa: PT017
    else:
        assert height + len(x) * np.log(units) == pytest.approx(thetahat.fit(model, x).log_likelihood)


def test_dropped_rows_are_counted():
    result = fit("exponential", [1, None, 3, 100, NAN], weights=[1, 1, 1, None, 1], missing="drop")
    assert (result.n, result.dropped, result.estimate) == (2, 3, {"rate": pytest.approx(0.5)})


def test_a_bad_row_spoils_only_its_group_and_keeps_its_position():
    result = thetahat.fit_groups("exponential", [1, 2, 3, -1], list("abab"))
    assert (result.groups, result.errors["b"].place) == (["a"], ("observations", 3))
    assert result.estimate["rate"] == pytest.approx([0.5])


def test_the_callers_arrays_are_left_alone():
    random = np.random.default_rng(0)
    fields = {
        "observations": random.weibull(2, 5_000),
        "weights": random.random(5_000),
        "right_censored": random.random(5_000) < 0.3,
    }
    for column in fields.values():
        column.flags.writeable = False
    assert fit("gamma", **fields).status == "maximum"


FIELDS = sorted({"model", "observations", *thetahat.core.tasks.fields.FitFields.__optional_keys__})
ODD = [
    True,
    -1,
    2.5,
    10**400,
    NAN,
    "",
    "x",
    b"x",
    [],
    [[]],
    [None] * 3,
    ["a"] * 3,
    [{}],
    {},
    {1: 2},
    {"a": None},
    {1, 2},
]
ODD += [np.array(1.0), np.ones((3, 2)), np.array(X), iter(X), object()]


@pytest.mark.parametrize("name", FIELDS)
def test_no_value_of_the_wrong_type_crashes(name):
    crashes = []
    for base in ({"model": "weibull"}, {"model": "poisson", "covariates": {"a": list("xyx")}}):
        for value in ODD:
            try:
                fit(**base | {"observations": X, "interval_method": "wald"} | {name: value})
            except ThetahatError:
                pass
            except Exception as error:
                crashes.append(f"{value!r:.30}: {error!r:.80}")
    assert not crashes
