"""`dvflow diff` gives the same judgement with and without a database, and the one that a run acts on."""

import pytest

from dvflow import Project
from tests.support import bank
from tests.support.lab import CUSTOMERS, cli

EDITS = {
    "new attribute": (
        [("name: text", "name: text\n      tier: {type: text, optional: true}"), ("credit]", "credit, tier]")],
        "safe",
    ),
    "new check": (
        [("    columns:", "    checks: [{code: E_RICH, rule: credit < 50, reason: Rich}]\n    columns:")],
        "safe",
    ),
    "new satellite": (
        [("satellites:\n", "satellites:\n  - {type: status_tracking, parent: customer, source: customers}\n")],
        "safe",
    ),
    "wider": ([("decimal(4,2)", "decimal(8,3)")], "safe"),
    "narrower": ([("decimal(4,2)", "decimal(3,1)")], "rebuild"),
    "business key": ([("business_key: customer_id", "business_key: number")], "rebuild"),
    "delivery": ([("delivery: full", "delivery: delta")], "rebuild"),
    "badge": ([("crm", "sales")], "rebuild"),
    "schema": ([("name: shop", "name: shop\nschemas: {vault: core}")], "refused"),
}


@pytest.mark.engines("postgres")
@pytest.mark.parametrize("case", EDITS)
def test_one_judgement(shop, case):
    replacements, effect = EDITS[case]
    old = shop.write("old.yaml", shop.path.read_text())
    for replacement in replacements:
        shop.edit(*replacement)
    code = int(effect != "safe")
    with_database = shop.cli("diff", "--json", expect=code).json["changes"]
    without = cli("diff", shop.path, "--against", old, "--json")
    assert (without.code, without.json["changes"]) == (code, with_database)
    assert {change["effect"] for change in with_database} == {effect}
    result = shop.run(expect=code)
    if code:
        assert with_database[0]["change"] in result.failed[0].error
        shop.cli("rebuild", expect=int(effect == "refused"))
    if effect != "refused":
        assert shop.cli("diff").out == "No changes.\n"
        shop.assert_sound()


def test_a_loaded_vault_has_no_changes_and_a_missing_one_is_not_made(duck):
    bank.install(duck)
    missing = duck.directory / "missing.duckdb"
    assert {edit.effect for edit in duck.project.diff(missing)} == {"safe"}
    assert not missing.exists()
    duck.run()
    assert duck.project.diff(duck.db) == duck.project.diff(against=duck.project) == []


def test_it_says_what_a_removal_leaves_behind(duck):
    from tests.support.lab import CUSTOMERS

    old = Project.load(duck.write("old.yaml", CUSTOMERS))
    duck.manifest("name: shop\ndedup: [{name: trades, table: raw.trades_raw, key: [id], version: v2}]")
    removed = next(edit for edit in duck.project.diff(against=old) if edit.object == "source customers")
    assert removed.outcome.endswith("landing.customers, its rejects, hub_customer and sat_profile.")


def test_the_plan_fits_a_terminal_and_markdown_keeps_text_as_text(duck):
    from tests.support.lab import CUSTOMERS

    old = duck.write("old.yaml", CUSTOMERS)
    duck.manifest(
        CUSTOMERS.replace("[name, credit]", "[credit, name]").replace(
            "name: text", "name: {type: text, aliases: [Full Name]}"
        )
    )
    plan = cli("diff", duck.path, "--against", old).out
    assert "~ vault.sat_profile" in plan
    assert plan.endswith(f"\n  dvflow rebuild {duck.path}\n")
    row = cli("diff", duck.path, "--against", old, "--markdown").out.splitlines()[4]
    assert row.startswith(r"| **rebuild** | vault.sat\_profile | The attributes of sat\_profile were \[name, credit\]")


@pytest.mark.engines("postgres")
def test_a_run_names_each_condition_that_fails_on_a_landed_value(shop):
    shop.edit("delivery: full", "delivery: full\n    where: CAST(name AS INTEGER) > 0")
    assert "'where' was edited, and cannot be computed" in shop.run(expect=1).failed[0].error


def test_the_last_line_has_the_command_that_applies_the_edits(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    duck.run()
    duck.edit("      name: text\n", "")
    duck.edit("name: profile", "name: money")
    duck.edit("[name, credit]", "[credit]")
    assert duck.cli("diff").out.splitlines()[-1] == f"  dvflow deploy {duck.path} --db {duck.db}"


def test_an_attribute_that_moves_is_not_said_to_lose_its_past(duck):
    duck.manifest(CUSTOMERS + "  - {name: money, parent: customer, source: customers, attributes: [credit]}\n")
    duck.deliver(1, "a,Ann")
    duck.run()
    duck.edit("[credit]", "[credit, name]")
    duck.edit("[name, credit]", "[credit]")
    assert "Stored rows have NULL" not in duck.cli("diff", expect=1).out


def test_a_column_that_becomes_personal_is_named_once(duck):
    old = Project.load(duck.write("old.yaml", CUSTOMERS))
    duck.manifest(CUSTOMERS.replace("name: text", "name: {type: text, pii: true}"))
    changes = [edit.change for edit in duck.project.diff(against=old)]
    assert [change for change in changes if "personal" in change] == ["The column name is now personal."]
