"""POST /v1/plot and /v1/columns."""

import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest
from matplotlib.image import imread

from tests.api.expect import pointers, problem
from thetahat import InvalidRequest, plots

HOURS = {"model": "weibull", "observations": [310, 540, 690, 820, 1010, 1170, 1340]}
MARKUP = r"<script>$\frac{a$ &amp; </text>"


def words(response):
    assert response.status_code == 200, response.text
    assert response.headers["content-type"] == "image/svg+xml"
    return [text.text for text in ElementTree.fromstring(response.content).iterfind(".//{*}text")]


def test_a_png_has_twice_the_pixels(client):
    response = client.post("/v1/plot", json=HOURS | {"width": 400, "height": 300}, headers={"Accept": "image/png"})
    assert response.headers["content-type"] == "image/png"
    assert imread(io.BytesIO(response.content)).shape[:2] == (600, 800)


def test_a_file_gives_the_same_bytes_as_json(client):
    table = "hours\n" + "\n".join(map(str, HOURS["observations"]))
    fields = {"model": "weibull", "kind": "qq", "label": "Hours", "width": 500}
    uploaded = client.post("/v1/plot", data=fields, files={"file": table.encode()})
    assert {"Q-Q: weibull", "Hours"} <= set(words(uploaded))
    assert uploaded.content == client.post("/v1/plot", json=HOURS | fields).content


def test_plots_drawn_at_once_do_not_mix():
    def draw(kind):
        return plots.plot(**HOURS, kind=kind, label=kind)

    kinds = ["density", "qq", "likelihood"]
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(draw, kinds)) == list(map(draw, kinds))


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        (HOURS | {"label": MARKUP}, MARKUP),
        (HOURS | {"label": MARKUP, "kind": "qq"}, MARKUP),
        (HOURS | {"label": "a\x00b\x1bc\ufffe"}, "a b c "),
        ({"model": "categorical", "observations": ["<b>$\\x$</b>", "b"]}, "<b>$\\x$</b>"),
        (
            HOURS
            | {"kind": "likelihood", "covariates": {MARKUP: [1, 3, 2, 5, 4, 7, 6]}, "curve": f"log_scale[{MARKUP}]"},
            f"log_scale[{MARKUP}]",
        ),
    ],
)
def test_a_users_text_stays_text(client, fields, shown):
    assert shown in words(client.post("/v1/plot", json=fields))


@pytest.mark.parametrize(
    ("fields", "code", "pointer"),
    [
        ({"kind": "pie"}, "invalid_request", "/kind"),
        ({"width": 20_000}, "invalid_request", "/width"),
        ({"curve": "shape"}, "invalid_request", "/curve"),
        ({"kind": "likelihood", "curve": "shap"}, "invalid_request", "/curve"),
        ({"kind": "likelihood", "fixed": {"shape": 1, "scale": 900}}, "invalid_request", "/fixed"),
        ({"kind": "cdf", "model": "categorical"}, "invalid_request", "/kind"),
        ({"model": "dirichlet", "observations": [[0.2, 0.8], [0.5, 0.5]]}, "invalid_request", "/model"),
        ({"kind": "probability", "observations": [3, -1, 2]}, "outside_support", "/observations/1"),
        ({"kind": "cdf", "model": "poisson", "observations": [-3, -7]}, "outside_support", "/observations/0"),
    ],
)
def test_a_refusal_names_its_field(client, fields, code, pointer):
    assert pointers(problem(client.post("/v1/plot", json=HOURS | fields), 422, code))[0] == pointer


def test_data_with_no_maximum_get_no_plot(client):
    problem(client.post("/v1/plot", json={"model": "normal", "observations": [2, 2], "kind": "cdf"}), 422, "no_mle")


@pytest.mark.parametrize("fields", [{"width": 10}, {"height": "tall"}, {"format": "pdf"}, {"lable": "x"}])
def test_the_library_checks_its_fields_too(fields):
    with pytest.raises(InvalidRequest, match=next(iter(fields))):
        plots.plot(**HOURS, **fields)


def test_matplotlib_is_loaded_by_the_first_plot_and_pyplot_never():
    script = """
import sys, thetahat.api.app
assert "matplotlib" not in sys.modules
from thetahat import plots
plots.plot("normal", [1, 2, 4])
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_columns_are_listed_with_their_first_cells(client):
    table = "hours,running\n412,no\n1500,yes\n"
    expected = [{"name": "hours", "first_cells": ["412", "1500"]}, {"name": "running", "first_cells": ["no", "yes"]}]
    assert client.post("/v1/columns", json={"text": table}).json() == {"columns": expected}
    assert client.post("/v1/columns", files={"file": table.encode()}).json() == {"columns": expected}
    problem(client.post("/v1/columns", files={"file": table.encode()}, data={"shet": "1"}), 422, "invalid_request")


def test_a_name_that_stands_twice_is_listed_in_a_form_that_chooses_one_column(client):
    table = b"x,x\n1,10\n3,30\n"
    second = client.post("/v1/columns", files={"file": table}).json()["columns"][1]["name"]
    fit = client.post("/v1/fit", files={"file": table}, data={"model": "normal", "observations": second}).json()
    assert fit["estimate"] == {"mean": 20, "sd": 10}
