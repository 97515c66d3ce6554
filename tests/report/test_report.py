import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.lab import CUSTOMERS


@pytest.fixture
def open_report(duck):
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))

        def opened():
            duck.cli("report", "--out", duck.directory / "report.html")
            page.goto((duck.directory / "report.html").as_uri())
            return page

        yield opened
    assert faults == []


def test_late_and_held_deliveries_are_marked_and_text_stays_text(duck, open_report):
    duck.manifest(CUSTOMERS).deliver(2, "a,x,1", ",keyless,1", header="id,name,<img src=x>")
    duck.run()
    duck.deliver(1, "a,w")
    duck.deliver(3, "x", header="name")
    duck.run(expect=3)
    duck.manifest(CUSTOMERS + "marts: [{name: broken, sql: broken.sql}]")
    duck.write("broken.sql", 'SELECT "<img src=y>" AS n FROM vault.hub_customer')
    duck.run(expect=1, run_id="<img src=z>")
    page = open_report()
    assert [page.locator(f".timeline .{state}").count() for state in ("landed", "late", "held")] == [1, 1, 1]
    text = page.locator("body").text_content()
    assert "<img src=x> was added" in text
    assert "Rejects: 1" in text
    assert "keyless" not in text
    failure = page.locator(".failures tr[data-name]").text_content()
    assert all(words in failure for words in ("failing since", "<img src=y>", "<img src=z>"))
    assert page.locator("img").count() == 0
    assert float(page.locator("tr[data-name=sat_profile] td").nth(2).text_content()) > 0


def test_one_unit_of_a_thousand_is_found(duck, open_report):
    more = (f"  - {{name: s{n}, parent: customer, source: customers, attributes: [name]}}\n" for n in range(996))
    duck.manifest(CUSTOMERS + "".join(more))
    page = open_report()
    units = page.locator(".graph").last
    assert units.locator("g").count() == 1000
    page.get_by_label("Find").fill("sat_s777")
    assert units.locator("g:not(.faint)").all_text_contents()[-2:] == ["hub_customer__customers", "sat_s777"]
    assert units.evaluate("graph => graph.parentNode.scrollTop") > 10_000
