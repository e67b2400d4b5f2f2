"""Users' own densities, against SciPy and algebra; and the parser, against Python's."""

import math
import random

import numpy as np
import pytest
from scipy import optimize, special, stats

from thetahat import InvalidRequest, ThetahatError, TooLarge, fit
from thetahat.core.calculus.graph import symbol
from thetahat.core.calculus.program import Program
from thetahat.core.models.formula import FUNCTIONS, parse

POSITIVE = {"lower": 0}
WEIBULL = {
    "log_density": "log(shape / scale) + (shape - 1) * log(x / scale) - (x / scale)^shape",
    "parameters": {"shape": POSITIVE, "scale": POSITIVE},
    "support": POSITIVE,
}
WRITTEN = {
    "weibull": (WEIBULL, stats.weibull_min(1.7)),
    "gamma": (
        WEIBULL | {"log_density": "(shape - 1) * log(x) - x / scale - lgamma(shape) - shape * log(scale)"},
        stats.gamma(3),
    ),
    "normal": (
        {
            "density": "exp(-(x - mean)^2 / (2 * sd^2)) / (sd * sqrt(2 * pi))",
            "parameters": {"mean": {}, "sd": POSITIVE},
        },
        stats.norm(40, 1),
    ),
    "gumbel": (
        {
            "log_density": "-(x - location) / scale - exp(-(x - location) / scale) - log(scale)",
            "parameters": {"location": {}, "scale": POSITIVE},
        },
        stats.gumbel_r(-7, 1),
    ),
    "laplace": (
        {"density": "exp(-abs(x - location) / scale) / (2 * scale)", "parameters": {"location": {}, "scale": POSITIVE}},
        stats.laplace(3, 1),
    ),
}


@pytest.mark.parametrize("units", [1e-9, 1, 1e9])
@pytest.mark.parametrize("name", WRITTEN)
def test_a_formula_equals_its_built_in_family_in_any_units(name, units):
    model, distribution = WRITTEN[name]
    x = units * distribution.rvs(61, random_state=1)
    ours, built_in = (fit(each, x, interval_method="wald") for each in (model, name))
    assert ours.estimate == pytest.approx(built_in.estimate, rel=1e-9, abs=0)
    assert ours.log_likelihood == pytest.approx(built_in.log_likelihood, abs=1e-9)
    assert ours.standard_errors == pytest.approx(built_in.standard_errors, rel=1e-5, abs=0)


@pytest.mark.parametrize("cdf", [None, "1 - exp(-(x / scale)^shape)"])
def test_censoring_truncation_and_quantiles_need_no_cdf(cdf):
    lives = stats.weibull_min(1.7, scale=300).rvs(80, random_state=2)
    lives = lives[lives > 60]
    x, running = np.minimum(lives, 400), lives > 400

    def loss(logs):
        weibull = stats.weibull_min(np.exp(logs[0]), scale=np.exp(logs[1]))
        return -np.sum(np.where(running, weibull.logsf(x), weibull.logpdf(x)) - weibull.logsf(60))

    best = optimize.minimize(loss, [0.5, 5.7], method="Nelder-Mead", options={"xatol": 1e-8, "fatol": 1e-12})
    fields = {"right_censored": running, "truncated_below": 60, "quantiles": [0.1], "interval_method": "wald"}
    result = fit(WEIBULL | {"cdf": cdf}, x, **fields)
    shape, scale = np.exp(best.x)
    assert result.log_likelihood == pytest.approx(-best.fun, abs=1e-7)
    assert result.estimate == pytest.approx({"shape": shape, "scale": scale}, rel=1e-6)
    assert result.quantiles[0].value == pytest.approx(stats.weibull_min.ppf(0.1, shape, scale=scale), rel=1e-6)


def test_a_kink_in_the_log_of_x():
    x = np.random.default_rng(3).lognormal(5, 2, 41)
    model = {"log_density": "-abs(log(x) - m) / b - log(2 * b * x)", "parameters": {"m": {}, "b": POSITIVE}}
    result, middle = fit(model | {"support": POSITIVE}, x), np.median(np.log(x))
    assert result.estimate == pytest.approx({"m": middle, "b": abs(np.log(x) - middle).mean()}, rel=1e-7)


def test_a_density_on_an_interval():
    x = np.array([0.2, 0.55, 0.7, 0.9, 0.96])
    model = {"log_density": "log(a) + (a - 1) * log(x)", "parameters": {"a": POSITIVE}}
    result = fit(model | {"support": {"lower": 0, "upper": 1}}, x, quantiles=[0.5])
    a = -1 / np.log(x).mean()
    assert result.estimate["a"] == pytest.approx(a, rel=1e-10)
    assert result.standard_errors["a"] == pytest.approx(a / math.sqrt(5), rel=1e-6)
    assert result.quantiles[0].value == pytest.approx(0.5 ** (1 / a), rel=1e-7)


def test_a_discrete_density_with_zeros_unseen():
    model = {
        "log_density": "x * log(lambda) - lambda - lgamma(x + 1)",
        "parameters": {"lambda": POSITIVE},
        "support": {"lower": 0, "discrete": True},
    }
    x = [1, 1, 2, 3, 1, 4, 2]
    rate = optimize.brentq(lambda rate: rate / -math.expm1(-rate) - np.mean(x), 0.1, 9, xtol=1e-14)
    assert fit(model, x, truncated_below=0).estimate["lambda"] == pytest.approx(rate, rel=1e-8)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"log_density": "log(2) + " + WEIBULL["log_density"]}, "integrates to 2 "),
        ({"cdf": "1 - exp(-x / scale)^shape"}, "`cdf` is not the integral"),
        ({"log_density": "log(shape) + 2x"}, "At character 14"),
        ({"log_density": "x^shape * scael"}, "At character 11: 'scael' is not known here. Did you mean 'scale'"),
        ({"log_density": "shape * ln(scale)"}, "At character 9: 'ln' is no function"),
        ({"log_density": "shape * scale.real"}, "At character 9: this is not allowed"),
        ({"log_density": "__import__('os')"}, "is no function"),
        ({"log_density": "-shape * x"}, "does not use 'scale'"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(change, said):
    with pytest.raises(InvalidRequest) as caught:
        fit(WEIBULL | change, [1.0, 2.0, 2.5, 4.0])
    assert said in caught.value.detail


@pytest.mark.parametrize("text", ["x + " * 10_000 + "x", "(" * 300 + "x" + ")" * 300, "exp(" * 70 + "x" + ")" * 70])
def test_an_enormous_formula_is_refused(text):
    with pytest.raises((TooLarge, InvalidRequest)):
        parse(text, {"x": symbol("x")})


def random_formula(generator, depth):
    if depth == 0 or generator.random() < 0.15:
        return generator.choice(["x", "a", "x", "a", "pi", "2", "0.5", "1", "1e-3"])
    left, right = random_formula(generator, depth - 1), random_formula(generator, depth - 1)
    operator = generator.choice(["+", "-", "*", "/", "^", "**"])
    forms = f"{left} {operator} {right}", f"({left}){operator}({right})", f"{generator.choice([*FUNCTIONS])}({left})"
    return generator.choice([*forms, f"-{left}"])


def test_random_formulas_mean_what_they_do_in_python():
    generator, symbols = random.Random(0), {"x": symbol("x"), "a": symbol("a")}
    in_python = vars(math) | {"abs": abs, "sigmoid": special.expit}
    compared = 0
    for _ in range(1_500):
        text, point = random_formula(generator, 3), {"x": generator.uniform(0.1, 3), "a": generator.uniform(0.1, 3)}
        with np.errstate(all="ignore"):
            (ours,) = Program([*symbols.values()], [parse(text, symbols)])([*map(np.float64, point.values())])
            try:
                # Floats, since Python would raise whole numbers to towering powers exactly.
                theirs = eval(text.replace("^", "**").replace("2", "2.0"), in_python | point)
            except (ArithmeticError, TypeError, ValueError):
                continue
        if isinstance(theirs, int | float) and np.isfinite(theirs):
            assert ours == pytest.approx(theirs, rel=1e-7, abs=1e-12), (text, point)
            compared += 1
    assert compared > 1_000


def test_no_text_crashes_the_parser_or_a_fit():
    generator = random.Random(1)
    noise = [
        *"()[]{}.,:;'\"\\#@=<>!~%&|^*/ \n\t\0é²",
        "lambda",
        " if ",
        "9" * 400,
        "1e999",
        "1j",
        "\ud800",
        "x",
        "f'{x}'",
    ]
    refused = 0
    for trial in range(600):
        text = f"log(a) - a * x + 0.1 * ({random_formula(generator, 2)})"
        for _ in range(0 if trial < 40 else generator.randint(1, 3)):
            at = generator.randrange(len(text))
            text = text[:at] + generator.choice(noise) + text[at + generator.randint(0, 2) :]
        try:
            fit({"log_density": text, "parameters": {"a": POSITIVE}, "support": POSITIVE}, [0.4, 1, 2.5])
        except ThetahatError:
            refused += 1
    assert 400 < refused < 600
