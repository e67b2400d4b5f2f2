"""The page, in the chromium on PATH, against a real server on loopback."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.visitor import Visitor

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.fail("These tests need chromium on PATH.", pytrace=False)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--no-proxy-server", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens a page. A script error, a blocked resource or a request to any other host fails the test."""

    @contextmanager
    def visiting(server, path="/", **options):
        faults = []

        def refuse(route):
            faults.append(f"asked for {route.request.url}")
            route.abort()

        def note(message):
            # The browser logs every 4xx answer, which the tests cause on purpose.
            if message.type == "error" and "responded with a status of 4" not in message.text:
                faults.append(message.text)

        with browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options) as context:
            context.route(lambda url: not url.removeprefix("blob:").startswith(f"{server.url}/"), refuse)
            page = context.new_page()
            page.on("pageerror", lambda error: faults.append(str(error)))
            page.on("console", note)
            page.goto(server.url + path)
            yield Visitor(page)
        assert faults == []

    return visiting


@pytest.fixture
def visitor(visit, server):
    with visit(server) as visitor:
        yield visitor
