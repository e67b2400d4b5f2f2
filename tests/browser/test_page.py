"""The page at `/`, used as a person would. Expected values come from algebra and SciPy."""

import re

import numpy as np
import pytest
import xlsxwriter
from playwright.sync_api import expect
from scipy import stats

from tests.api.servers import running_service

MARKUP = "<img src=x onerror=alert(1)> $\\frac$ it's $HOME"
LIFETIMES = "hours;running\n100,5;no\n299,5;no\n600;yes\n200;no\n"
MEAN_LIFE = 1200 / 3


@pytest.mark.parametrize("text", ["2 4 4 4 5 5 7 9", "[2, 4, 4, 4, 5, 5, 7, 9]", "2\n4\n4\n4\n5\n5\n7\n9\n"])
def test_pasted_numbers(visitor, text):
    visitor.paste(text)
    visitor.fit("normal")
    assert visitor.estimates() == {"mean": 5, "sd": 2}
    lower, upper = stats.ttest_1samp([2, 4, 4, 4, 5, 5, 7, 9], 0).confidence_interval()
    assert visitor.rows()["mean"][1] == f"{lower:.4g} to {upper:.4g}"
    assert "Density: normal" in visitor.plot_words()


def test_pasted_flips_show_the_parameter_counts_and_a_warning(visitor):
    visitor.paste("H H H")
    visitor.page.keyboard.press("Control+Enter")
    visitor.wait()
    assert visitor.estimates() == {"p": 1}
    assert list(visitor.rows("counts-table").values()) == [["1"], ["3"], ["2^3 - 1 = 7"]]
    expect(visitor.page.locator("#warnings")).to_contain_text("prior")


@pytest.mark.parametrize(
    ("example", "model"),
    [("Coin", "bernoulli"), ("Lifetimes", "weibull"), ("Floods", "gev"), ("Latencies", "lognormal")],
)
def test_an_example_has_a_fit_and_every_plot(visitor, example, model):
    visitor.click(example)
    expect(visitor.page.locator("#fit-title")).to_have_text(model)
    titles = set()
    for tab in (tabs := visitor.page.locator("#plot-kinds button").all()):
        tab.click()
        titles |= {words for words in visitor.plot_words() if words.endswith(f": {model}")}
    assert len(titles) == len(tabs) >= 2


def test_an_uploaded_file_with_censoring_and_its_curl(visitor, tmp_path):
    (path := tmp_path / "Bob's fans; 1, 2.csv").write_text(LIFETIMES)
    visitor.upload(path)
    visitor.choose("Still running", "running")
    visitor.fit("exponential")
    assert visitor.estimates() == {"rate": 1 / MEAN_LIFE}
    assert "hours" in visitor.plot_words()
    assert visitor.run_copied_curl(tmp_path)["estimate"] == {"rate": pytest.approx(1 / MEAN_LIFE)}


def test_a_workbook_with_two_sheets_and_two_columns_of_numbers(visitor, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "gauges.xlsx") as book:
        for name, flows in (("North", [1, 3]), ("South", [10, 30])):
            sheet = book.add_worksheet(name)
            sheet.write_column("A1", ["year", 2001, 2002])
            sheet.write_column("B1", ["flow", *flows])
    visitor.upload(path)
    visitor.page.get_by_label("Sheet").fill("South")
    visitor.fit("normal")
    expect(visitor.error_beside("observations")).to_have_text("Choose the column to fit.")
    visitor.choose("Column to fit", "flow")
    visitor.fit()
    assert visitor.estimates() == {"mean": 20, "sd": 10}


def test_a_dropped_file(visitor):
    carried = visitor.page.evaluate_handle(
        "text => { const carried = new DataTransfer(); carried.items.add(new File([text], 'a.csv')); return carried }",
        "size\n1\n3\n",
    )
    visitor.page.dispatch_event("#data", "drop", {"dataTransfer": carried})
    visitor.fit("normal")
    assert visitor.estimates() == {"mean": 2, "sd": 1}


def test_finding_the_best_and_looking_at_another(visitor, tmp_path):
    x = stats.expon.ppf((np.arange(200) + 0.5) / 200).round(4)
    visitor.paste(" ".join(map(str, x)))
    visitor.fit()
    ranking = visitor.rows("ranking-table")
    assert next(iter(ranking)) == "exponential"
    deltas = [float(cells[0].replace(",", "")) for cells in ranking.values()]
    assert deltas == sorted(deltas)
    assert visitor.estimates() == {"rate": pytest.approx(1 / x.mean(), rel=1e-3)}
    visitor.page.get_by_role("button", name="Show all").click()
    visitor.click("normal")
    assert "Density: normal" in visitor.plot_words()
    assert visitor.run_copied_curl(tmp_path)["estimate"] == pytest.approx({"mean": x.mean(), "sd": x.std()})


@pytest.mark.parametrize(
    ("data", "quantiles", "field", "words"),
    [
        ("", "", "data", "Paste some data"),
        ("3 4 x 5", "", "data", "Value 3, “x”, is not a number"),
        ("1,5 2,5 3,5", "", "data", "A comma between digits"),
        ("3 4 -1 5", "", "data", "Value 3: -1 is outside the support"),
        ("size\n3\n<5\n4", "", "observations", "<5"),
        ("3 3 3", "", "data", "only one distinct value"),
        ("3 4 5", "0.5 99", "quantiles", "Value 2"),
    ],
)
def test_an_error_stands_beside_its_field(visitor, data, quantiles, field, words):
    page = visitor.page
    visitor.paste(data)
    page.get_by_text("More options").click()
    page.get_by_label("Quantiles").fill(quantiles)
    visitor.fit("gamma")
    expect(visitor.error_beside(field)).to_contain_text(words)
    expect(page.locator(f"#{field}")).to_be_focused()
    expect(page.locator(f"#{field}")).to_have_accessible_description(re.compile(re.escape(words)))
    visitor.click("Coin")
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize("how", ["button", "Escape"])
def test_a_long_job_shows_that_it_works_and_can_be_cancelled(visitor, how):
    page, held = visitor.page, []
    page.route("**/v1/fit", lambda route: held.append(route), times=1)
    with page.expect_request("**/v1/fit"):
        visitor.click("Coin")
    expect(page.get_by_role("status")).to_have_text("Fitting…")
    with page.expect_event("requestfailed"):
        visitor.click("Cancel") if how == "button" else page.keyboard.press(how)
    expect(page.get_by_role("status")).to_have_text("Cancelled.")
    expect(page.locator("#fit")).to_be_hidden()
    visitor.fit()
    assert visitor.estimates() == {"p": 3 / 8}


def test_a_drawing_that_ends_late_leaves_the_next_one_on_show(visitor):
    page = visitor.page
    page.evaluate("""() => {
        const decode = Image.prototype.decode;
        Image.prototype.decode = () => new Promise((resolve) => {
            Image.prototype.decode = decode;
            window.finishFirst = resolve;
        });
    }""")
    with page.expect_response("**/v1/plot"):
        visitor.click("Lifetimes")
    page.evaluate("async () => { while (!window.finishFirst) await new Promise(requestAnimationFrame); }")
    visitor.click("CDF")
    expect(page.locator("#plot img")).to_be_visible()
    page.evaluate("async () => { window.finishFirst(); await new Promise(requestAnimationFrame); }")
    assert page.locator("#plot img").count() == 1
    assert "CDF" in page.locator("#plot img").get_attribute("alt")


def test_by_keyboard_alone(visitor):
    page, keyboard = visitor.page, visitor.page.keyboard

    def tab_to(selector):
        for _ in range(20):
            keyboard.press("Tab")
            if page.locator(f"{selector}:focus-visible").count():
                return
        pytest.fail(f"Tab never reaches {selector}.")

    expect(page.locator("#model optgroup")).to_have_count(2)
    tab_to("#data")
    keyboard.type("1 2 6")
    tab_to("#model")
    keyboard.type("poisson")
    tab_to("#run")
    keyboard.press("Enter")
    expect(page.locator("#fit-title")).to_be_focused()
    assert visitor.estimates() == {"rate": 3}
    tab_to("[value=cdf]")
    keyboard.press("Space")
    expect(page.get_by_alt_text("CDF plot of the poisson fit")).to_be_visible()
    tab_to("#copy")
    keyboard.press("Enter")
    expect(page.locator("#copy")).to_have_text("Copied")


def test_on_a_phone_nothing_runs_off_the_screen(visit, server):
    with visit(server, viewport={"width": 320, "height": 640}, is_mobile=True, has_touch=True) as visitor:
        visitor.page.get_by_role("button", name="Latencies").tap()
        expect(visitor.page.locator("#plot img")).to_be_visible()
        expect(visitor.page.locator("#fit-title")).to_be_in_viewport()
        visitor.page.get_by_text("More options").tap()
        assert visitor.page.evaluate("document.documentElement.scrollWidth") == 320


def test_with_bearer_keys(visit, tmp_path):
    with running_service(api_keys="open-sesame") as server, visit(server) as visitor:
        expect(visitor.error_beside("key")).to_contain_text("needs a key")
        visitor.page.get_by_label("API key").fill("wrong")
        expect(visitor.error_beside("key")).to_contain_text("not accepted")
        visitor.page.get_by_label("API key").fill("open-sesame")
        expect(visitor.page.locator("#model optgroup")).to_have_count(2)
        visitor.click("Lifetimes")
        assert "Density: weibull" in visitor.plot_words()
        assert "open-sesame" not in visitor.page.content()
        assert visitor.page.evaluate("localStorage.length + sessionStorage.length + document.cookie.length") == 0
        answer = visitor.run_copied_curl(tmp_path, THETAHAT_KEY="open-sesame")
        assert answer["estimate"]["shape"] == pytest.approx(visitor.estimates()["shape"], rel=1e-3)


def test_curl_for_more_numbers_than_one_argument_holds(visitor, tmp_path):
    visitor.paste(" ".join(map(str, range(30_001))))
    visitor.fit("normal")
    assert visitor.run_copied_curl(tmp_path)["estimate"]["mean"] == pytest.approx(15_000)


def test_markup_in_a_column_name_and_a_label_stays_text(visitor, tmp_path):
    page, label = visitor.page, "<b>$x^2$</b> `id`"
    visitor.paste(f"{MARKUP}\tsize\n{label}\t1\nEND\t2\n{label}\t3\n{label}\t4\n")
    visitor.choose("Column to fit", MARKUP)
    visitor.fit("categorical")
    assert visitor.estimates() == {f"probabilities[{label}]": 0.75, "probabilities[END]": 0.25}
    words = visitor.plot_words()
    assert label in words
    assert any(text.startswith(MARKUP[:36]) for text in words)
    assert visitor.run_copied_curl(tmp_path)["estimate"][f"probabilities[{label}]"] == 0.75

    visitor.fit("normal")
    expect(visitor.error_beside("observations")).to_contain_text("<b>$x^2$</b>")
    expect(page.locator("main b, main img:not(#plot img)")).to_have_count(0)


def test_the_api_reference_renders_and_runs_with_nothing_from_elsewhere(visit, server):
    with visit(server, "/docs") as visitor:
        operation = visitor.page.locator("#operations-Fit-fit")
        operation.get_by_text("Fit a model").click()
        visitor.click("Try it out")
        visitor.click("Execute")
        expect(operation.locator(".live-responses-table")).to_contain_text('"status": "maximum"')
