import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from dvflow.report import contents
from tests.report import large_model
from tests.support import bank
from tests.support.counting import counting
from tests.support.lab import CUSTOMERS, Lab

pytestmark = pytest.mark.xdist_group("report")  # so that one browser serves them all

WIDTHS = (320, 799, 800, 1366, 2560)  # the layout changes at 800
PERSONAL = CUSTOMERS.replace("name: text", "name: {type: text, pii: true}")
ODD_NAME = "<img src=v> #100% größer"
ORDER_HUB = "vault.hub_international_order_master"

VISIBLE = ".filter(element => element.checkVisibility())"
# The texts that reach beyond the window, or beyond any block around them.
CUT_OFF = """() => {
  const faults = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls"] : [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (!text.data.trim() || !text.parentElement.checkVisibility()) continue;
    range.selectNode(text);
    const inner = range.getBoundingClientRect();
    for (let block = text.parentElement; block && inner.width; block = block.parentElement) {
      const outer = block.getBoundingClientRect();
      const overhang = Math.max(outer.left - inner.left, inner.right - outer.right, inner.bottom - outer.bottom - 2);
      if (block.clientWidth && overhang > 1) faults.push(text.data);
    }
  }
  return faults;
}"""
# The boxes of the diagram that an edge or another box runs into.
COVERED = """() => {
  const shapes = [...document.querySelectorAll(".diagram :is(.box, path)")];
  const overlap = (a, b) =>
    a.left + 1 < b.right && b.left + 1 < a.right && a.top <= b.bottom && b.top <= a.bottom;
  const isCovered = box =>
    shapes.some(shape => shape !== box && overlap(box.getBoundingClientRect(), shape.getBoundingClientRect()));
  return shapes.filter(shape => shape.matches(".box") && isCovered(shape)).map(box => box.dataset.table);
}"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a report. A script error, or a request for anything but the file itself, fails the test."""
    faults = []

    def opened(path, table="", **options):
        page = browser.new_page(**{"viewport": {"width": 1600, "height": 900}, **options})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url))
        page.goto(f"{path.as_uri()}#{table}")
        return page

    yield opened
    for context in browser.contexts:
        context.close()
    assert faults == []


def report(lab):
    lab.cli("report", "--out", lab.directory / "report.html")
    return lab.directory / "report.html"


def lab_in(directory):
    return Lab(directory, "duckdb", str(directory / "test.duckdb"))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return report(large_model.write(lab_in(tmp_path_factory.mktemp("large"))))


@pytest.fixture(scope="module")
def bank_report(tmp_path_factory):
    return report(bank.install(lab_in(tmp_path_factory.mktemp("bank"))))


def shown(page, selector):
    """The ids of the tables whose boxes can be seen there."""
    return page.evaluate(f"[...document.querySelectorAll('{selector} .box')]{VISIBLE}.map(box => box.dataset.table)")


def assert_nothing_is_cut_off(page):
    page.locator("details").evaluate_all("all => all.forEach(details => details.open = true)")
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate(CUT_OFF) == [], width


def test_what_needs_attention_comes_first_and_text_stays_text(duck, visit):
    duck.manifest(PERSONAL).deliver(2, "a,Annabel,1", ",Keyless,1", header="id,name,<img src=x>")
    duck.run()
    duck.deliver(1, "a,Annabel,1", header="id,name,<img src=x>")
    duck.deliver(3, "Annabel", header="name", suffix="_" + "long" * 30)
    duck.run(expect=3)
    duck.manifest(
        PERSONAL + "marts:\n"
        "  - {name: broken, sql: broken.sql, description: '</script><img src=w>'}\n"
        "  - {name: misfit, sql: misfit.sql, materialize: table}\n"
        f"  - {{name: odd, sql: odd.sql, reads: ['raw.{ODD_NAME}']}}\n"
    )
    duck.sql("CREATE SCHEMA raw", f'CREATE TABLE raw."{ODD_NAME}" AS SELECT 1 AS n')
    duck.write("broken.sql", 'SELECT "<img src=y>" AS n FROM vault.hub_customer')
    duck.write("misfit.sql", "SELECT CAST(name AS INTEGER) AS n FROM vault.vc_sat_profile_pii")
    duck.write("odd.sql", f'SELECT n AS "<img src=u>" FROM raw."{ODD_NAME}"')
    duck.run(expect=1, run_id="<img src=z>")
    path = report(duck)
    assert "Annabel" not in path.read_text()
    assert "Keyless" not in path.read_text()

    page = visit(path, "marts.broken")
    findings = page.locator("main > :first-child .findings > li")
    assert findings.locator("> b").all_inner_texts() == ["Failed", "Failed", "Held", "Rejects", "Drift"]
    failure = findings.filter(has_text="broken").inner_text()
    assert all(words in failure for words in ("failing since", "<img src=y>", "<img src=z>"))
    assert "the manifest lacks: <img src=x>" in findings.last.inner_text()
    assert "fails on a value" in findings.filter(has_text="misfit").inner_text()
    assert "</script><img src=w>" in page.locator("article:target").inner_text()
    assert [page.locator(f".timeline .{state}").count() for state in ("landed", "late", "held")] == [1, 1, 1]
    assert float(page.locator("tr[data-about='vault.sat_profile'] td").nth(2).text_content()) > 0
    assert_nothing_is_cut_off(page)

    page.locator(".diagram .outside").click()
    expect(page.locator("article:target h3")).to_have_text(f"raw.{ODD_NAME}")
    expect(page.locator("path.near")).to_have_count(1)
    page.locator("article:target .read-by a").click()
    expect(page.locator("article:target .columns")).to_have_text("<img src=u>")
    assert page.locator("img").count() == 0


def test_a_table_that_cannot_be_read_gives_away_no_value(duck):
    duck.manifest(PERSONAL.replace("files: customers/*", "table: raw.customers").replace("filename", "read"))
    duck.sql(
        "CREATE SCHEMA raw",
        "CREATE TABLE raw.people AS SELECT 'a' AS id, '1' AS name",
        "CREATE VIEW raw.customers AS SELECT id, CAST(name AS INTEGER) AS name FROM raw.people",
    )
    duck.run()
    duck.sql("INSERT INTO raw.people VALUES ('b', 'Annabel')")
    text = report(duck).read_text()
    assert "Needs attention" in text
    assert "Annabel" not in text


def test_an_undeployed_source_that_cannot_be_listed_is_only_a_warning(duck):
    duck.manifest(CUSTOMERS.replace("customers/*", "nodriver://bucket/*"))
    for text in (report(duck).read_text(), duck.cli("status").out):
        assert "Not deployed yet" in text
        assert "Files at nodriver:// cannot be reached" in text


def test_a_sound_vault_shows_row_counts_and_no_empty_part(duck, visit):
    duck.manifest(
        CUSTOMERS + "dimensions: [{name: customer, hub: customer, satellites: [profile], description: Who buys.}]"
    ).deliver(1, "a,x", "b,y")
    duck.run()
    with counting() as work:
        page = visit(report(duck), "marts.dim_customer")
    assert len([sql for sql in work.statements if '"hub_customer"' in sql or '"dim_customer"' in sql]) == 1
    assert page.locator("#attention").count() == 0
    assert page.locator(".index h3").all_text_contents() == ["Sources", "Hubs", "Satellites", "Dimensions and marts"]
    chosen = page.locator("article:target")
    expect(chosen.locator(".chosen")).to_have_text("marts.dim_customer dimension · 2 rows Who buys.")
    assert "credit decimal(8,2)" in chosen.locator(".columns").inner_text()
    assert chosen.locator(".read-by").count() == 0


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_table_that_cannot_be_counted_costs_no_other_count(lab):
    lab.manifest(CUSTOMERS).deliver(1, "a,x", "b,y")
    lab.run()
    workspace = lab.workspace
    hub, absent, satellite = map(workspace.vault.settings.schemas.vault.relation, ("hub_customer", "no", "sat_profile"))
    with workspace.reading(lab.db) as session:
        assert contents._row_counts(session.engine, [hub, absent, satellite]) == {hub: 2, satellite: 3}


def test_the_diagram_has_every_kind_of_table_and_no_edge_behind_a_box(bank_report, visit):
    page = visit(bank_report, "marts.pit_account")
    kinds = set(page.locator(".diagram .figures").all_inner_texts())
    assert kinds >= {"dedup entry", "business satellite", "PIT", "bridge", "activity table", "activity mart"}
    reads = {"vault.hub_account", "vault.sat_account_terms", "vault.sat_bv_balance"}
    assert set(shown(page, "article .reads")) == reads
    assert set(page.locator("path.near").evaluate_all("edges => edges.map(edge => edge.dataset.from)")) == reads
    for width in (1366, 2560):
        page.set_viewport_size({"width": width, "height": 900})
        assert len(shown(page, ".diagram")) == 21
        assert page.evaluate(COVERED) == []
    assert_nothing_is_cut_off(page)
    page.set_viewport_size({"width": 320, "height": 900})
    assert len(shown(page, ".index")) == 21


def test_a_source_that_reads_the_vault_closes_no_cycle(duck, visit):
    again = "  - {name: again, badge: crm, table: vault.vc_sat_profile, landing: overwrite, applied_timestamp: read,"
    duck.manifest(CUSTOMERS).edit("hubs: [", again + " columns: {name: text}}\nhubs: [")
    duck.edit("bk_column: id}", "bk_column: id}, {hub: customer, source: again, bk_column: name}")
    page = visit(report(duck), "landing.again")
    assert shown(page, "article") == ["vault.sat_profile", "vault.hub_customer"]
    assert page.evaluate(COVERED) == []


def test_long_names_are_not_cut_off(large, visit):
    page = visit(large, ORDER_HUB)
    assert len(shown(page, ".index")) == 112
    assert_nothing_is_cut_off(page)


def test_search_finds_tables_columns_and_sources(large, visit):
    page = visit(large)
    search = page.locator("input")
    search.fill("LNK_ order")
    assert shown(page, ".index") == ["vault.lnk_invoice_belongs_to_order", "vault.lnk_order_belongs_to_customer"]
    search.fill("ticket_remark")
    assert len(shown(page, ".index")) == 4  # the source, its satellites and the dimension
    reasons = page.locator(".reason:not(:empty)").all_inner_texts()
    assert reasons == ["column ticket_remark_as_entered_by_the_responsible_clerk"] * 4
    search.fill("nightly_claim_extract sat_")
    assert [table.startswith("vault.sat_claim") for table in shown(page, ".index")] == [True, True]
    search.fill("timestamp")  # which only the metadata columns have
    expect(page.locator("[role=status]")).to_have_text("0 of 112 tables")
    assert page.locator(".index").inner_text() == ""
    search.fill("")
    assert len(shown(page, ".index")) == 112


def test_the_keyboard_walks_from_a_table_to_its_neighbours(large, visit):
    page = visit(large)
    page.keyboard.press("/")
    page.keyboard.type("hub_international_order")
    page.keyboard.press("Enter")
    expect(page.locator("article:target")).to_be_focused()
    assert page.url.endswith(f"#{ORDER_HUB}")
    assert shown(page, "article .reads") == ["landing.nightly_order_extract", "landing.nightly_invoice_extract"]
    read_by = shown(page, "article .read-by")
    assert len(read_by) == 5
    assert {"vault.lnk_invoice_belongs_to_order", "marts.dim_international_order_master"} < set(read_by)
    for key in ("Tab", "Tab", "Enter"):  # past Close, to the first table that it reads
        page.keyboard.press(key)
    expect(page.locator("article:target h3")).to_have_text("landing.nightly_order_extract")
    page.go_back()
    expect(page.locator("article:target h3")).to_have_text(ORDER_HUB)
    page.keyboard.press("Escape")
    expect(page.locator(f"[id='{ORDER_HUB}']")).to_be_hidden()
    expect(page.locator(f".index [data-table='{ORDER_HUB}']")).to_be_focused()


def test_a_table_can_be_chosen_without_javascript_and_in_the_dark(large, visit):
    page = visit(large, java_script_enabled=False, color_scheme="dark")
    assert not page.locator("input").is_visible()
    page.locator(f".index [data-table='{ORDER_HUB}']").click()
    assert len(shown(page, "article .read-by")) == 5
    colours = page.evaluate("['color', 'backgroundColor'].map(name => getComputedStyle(document.body)[name])")
    text, paper = (min(map(int, colour[4:-1].split(","))) for colour in colours)
    assert text - paper > 150


@pytest.mark.slow
def test_one_table_of_a_thousand_is_found(duck, visit):
    more = (f"  - {{name: s{n}, parent: customer, source: customers, attributes: [name]}}\n" for n in range(997))
    page = visit(report(duck.manifest(CUSTOMERS + "".join(more))), "vault.hub_customer")
    assert page.locator("article:target summary").inner_text() == "990 more"
    page.locator("input").fill("sat_s777")
    assert shown(page, ".index") == ["vault.sat_s777"]
    expect(page.locator("[role=status]")).to_have_text("1 of 1,000 tables")
