"""The manual is true: its requests run, and get the answers that it shows.

A `sh` block that calls curl is run as it stands. A `json` block straight after it shows part of the answer: some of
its fields, the first entries of its lists, and numbers rounded to the digits shown. A `pycon` block is a doctest.
"""

import doctest
import json
import re
import subprocess
from decimal import Decimal
from pathlib import Path
from typing import get_args

import pytest

from docs import families
from thetahat.api.app import ROUTERS
from thetahat.api.jobs import JobRoute
from thetahat.api.schemas.problem import Code

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text()
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
_REQUEST = re.compile(r"^```sh\n([^`]*\bcurl [^`]*)```\n(?:\n```json\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
_SESSION = re.compile(r"^```pycon\n(.*?)^```", re.MULTILINE | re.DOTALL)


def pages_with(pattern):
    return [name for name, text in PAGES.items() if pattern.search(text)]


def answer_to(script, port, folder):
    """What the script prints, and the status of each of its requests."""
    curl = 'curl() { command curl --silent --noproxy "*" --write-out "%{stderr}%{http_code} " "$@"; }\n'
    script = re.sub(r"(localhost|127\.0\.0\.1):8000", f"127.0.0.1:{port}", script)
    done = subprocess.run(["bash", "-ec", curl + script], cwd=folder, capture_output=True, check=True)
    return done.stdout, set(done.stderr.decode().split())


def as_shown(actual, shown):
    """`actual`, cut and rounded as `shown` is."""
    if isinstance(shown, dict) and isinstance(actual, dict):
        return {key: as_shown(actual[key], part) for key, part in shown.items() if key in actual}
    if isinstance(shown, list) and isinstance(actual, list) and shown:
        return list(map(as_shown, actual, shown))
    if isinstance(shown, Decimal) and isinstance(actual, float):
        return Decimal(actual).quantize(shown)
    return actual


@pytest.mark.parametrize("page", pages_with(_REQUEST))
def test_requests_get_the_answers_shown(server, tmp_path, page):
    for script, text in _REQUEST.findall(PAGES[page]):
        printed, statuses = answer_to(script, server.port, tmp_path)
        shown = json.loads(text or "{}", parse_float=Decimal)
        assert statuses == {str(shown["status"]) if "code" in shown else "200"}, (script, printed)
        if shown:
            assert as_shown(json.loads(printed), shown) == shown, script


@pytest.mark.parametrize("page", pages_with(_SESSION))
def test_python_sessions_print_what_is_shown(page):
    session = doctest.DocTestParser().get_doctest("\n".join(_SESSION.findall(PAGES[page])), {}, page, page, 0)
    assert doctest.DocTestRunner().run(session).failed == 0


def test_the_table_of_families_is_current():
    assert PAGES["docs/families.md"] == families.page(), "Run: python -m docs.families"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_route_and_field_is_in_the_manual():
    routes = [route for router in ROUTERS for route in router.routes if route.path.startswith("/v1/")]
    fields = {name for route in routes if isinstance(route, JobRoute) for name in route.schema.model_fields}
    reference = "".join(PAGES.get(f"docs/{name}.md", "") for name in ("requests", "compare", "plots"))
    assert [route.path for route in routes if f"{route.path}`" not in reference] == []
    assert [name for name in fields if f"`{name}`" not in reference] == []


def test_every_error_and_warning_is_explained():
    source = "".join(path.read_text() for path in (ROOT / "service").rglob("*.py"))
    warnings = set(re.findall(r'Notice\(\s*"(\w+)"', source))
    assert "overfit" in warnings
    assert [code for code in (*warnings, *get_args(Code)) if f"`{code}`" not in PAGES["docs/outcomes.md"]] == []
