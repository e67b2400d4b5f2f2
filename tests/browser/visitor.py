"""What a person does on the page, and what they then see."""

import json
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import expect


class Visitor:
    def __init__(self, page):
        self.page = page

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def paste(self, text):
        self.page.get_by_label("Data", exact=True).fill(text)
        if text:
            expect(self.page.locator("#data-summary:not(:empty), #error")).to_be_visible()

    def upload(self, path):
        with self.page.expect_file_chooser() as chooser:
            self.click("Choose a file")
        chooser.value.set_files(path)
        expect(self.page.locator("#data-summary")).to_contain_text("A table")

    def choose(self, label, option):
        self.page.get_by_label(label).select_option(option)

    def fit(self, model=None):
        if model:
            self.choose("Model", model)
        self.click("Fit")
        self.wait()

    def wait(self):
        expect(self.page.locator("#cancel")).to_be_hidden()

    def rows(self, table="estimates"):
        """Each row's cells, by its heading."""
        rows = [row.locator("th, td").all_text_contents() for row in self.page.locator(f"#{table} tbody tr").all()]
        return {heading: cells for heading, *cells in rows}

    def estimates(self):
        return {
            name: float(cells[0].replace(",", "").replace("\N{MINUS SIGN}", "-")) for name, cells in self.rows().items()
        }

    def error_beside(self, field):
        return self.page.locator(f"[data-field={field}]").get_by_role("alert")

    def plot_words(self):
        """The text in the plot on show, by way of saving it."""
        self.wait()
        assert self.page.locator("#plot img").evaluate("image => image.naturalWidth") > 0
        with self.page.expect_download() as download:
            self.page.get_by_role("link", name="Save as SVG").click()
        return [text.text for text in ElementTree.parse(Path(download.value.path())).iterfind(".//{*}text")]

    def run_copied_curl(self, folder, **variables):
        """The answer to the last request in what the Copy button copies."""
        self.click("Copy")
        expect(self.page.locator("#copy")).to_have_text("Copied")
        script = self.page.evaluate("navigator.clipboard.readText()")
        environment = os.environ | {"no_proxy": "127.0.0.1", **variables}
        printed = subprocess.check_output(["sh", "-e"], input=script, text=True, cwd=folder, env=environment)
        while printed:
            answer, end = json.JSONDecoder().raw_decode(printed)
            printed = printed[end:].strip()
        return answer
