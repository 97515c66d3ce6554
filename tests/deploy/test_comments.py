"""The manifest's descriptions are the warehouse's comments, and follow every edit."""

import re

import pytest

from dvflow.errors import DvflowError
from dvflow.operations.scripts import scripts
from dvflow.runner import publishing
from tests.support.counting import counting
from tests.support.described import AWKWARD, MART_SQL, MARTS, ORDERS, PIT, RULE, RULE_SQL, SHOP, comments
from tests.support.lab import cli

SATELLITE = ("vault.sat_profile", "vault.vc_sat_profile", "vault.vh_sat_profile")
WITH_SOURCE_COLUMNS = ("landing.customers", "errors.err_customers", "errors.err_customers_history")
ALL = {
    "landing.customers": "The export",
    "vault.hub_customer": "Who buys",
    "vault.hub_customer.customer_id": "The number",
    **dict.fromkeys(SATELLITE, "The profile"),
    **{f"{table}.id": "The number" for table in WITH_SOURCE_COLUMNS},
    **{f"{table}.name": AWKWARD for table in (*SATELLITE, *WITH_SOURCE_COLUMNS)},
    **{f"{table}.credit": "In euros" for table in (*SATELLITE, *WITH_SOURCE_COLUMNS)},
}
not_in_ci_on_snowflake = pytest.mark.slow_when(engine=["snowflake"])
in_ci_only_on_duckdb = pytest.mark.slow_when(engine=["postgres", "snowflake"])


def loaded(lab, manifest=SHOP):
    lab.manifest(manifest).deliver(1, "1,Ann,5", header="id,name,credit")
    assert "comments and keys" not in lab.cli("run").text
    return lab


def by_hand(lab, table, column, text):
    if lab.engine == "snowflake":
        schema, name = table.upper().split(".")
        lab.sql(f"""ALTER TABLE "{schema}"."{name}" ALTER COLUMN "{column.upper()}" COMMENT '{text}'""")
    else:
        lab.sql(f"COMMENT ON COLUMN {table}.{column} IS '{text}'")


def statements(lab, *command):
    with counting() as work:
        lab.cli(*command)
    return work.statements


def test_comments_are_written_edited_and_removed(lab):
    assert comments(loaded(lab)) == ALL
    by_hand(lab, "vault.sat_profile", "note", "Mine")
    by_hand(lab, "landing.customers", "credit", "Mine too")
    lab.edit(", description: In euros", "")
    lab.edit("The profile", "Name and credit")
    lab.edit(", description: Who buys", "")
    changes = lab.cli("diff", "--json").json["changes"]
    assert {change["effect"] for change in changes} == {"safe"}
    assert {change["object"] for change in changes} == {*SATELLITE, *WITH_SOURCE_COLUMNS, "vault.hub_customer"}

    sent = statements(lab, "run")
    assert not [sql for sql in sent if re.match(r"CREATE(?! OR ALTER)|DROP|INSERT(?!.*comments)", sql, re.I)]
    kept = {name: text for name, text in ALL.items() if text not in ("In euros", "Who buys")}
    mine = {"vault.sat_profile.note": "Mine", "landing.customers.credit": "Mine too"}
    assert comments(lab) == kept | dict.fromkeys(SATELLITE, "Name and credit") | mine
    assert lab.cli("diff", "--json").json["changes"] == []


@in_ci_only_on_duckdb
def test_an_idle_run_costs_the_same_with_descriptions_and_without(new_lab):
    def idle_statements(manifest):
        lab = loaded(new_lab(), manifest + PIT)
        return len(statements(lab, "run")), len(statements(lab, "run", "--select", "sat_profile"))

    assert idle_statements(ORDERS) == idle_statements(re.sub(r"(, |    )description: (\".*\"|[\w ]+)", "", ORDERS))


def test_an_idle_source_of_many_follows_an_edit_and_the_last_description_can_go(duck):
    loaded(duck, ORDERS)
    # The buyer's description is about the order, and not about the hub's key.
    assert comments(duck)["vault.hub_customer.customer_id"] == "The number"
    assert comments(duck)["vault.lnk_placed"] == "Who ordered what"
    duck.edit(", description: The number", "")
    duck.run()
    assert "vault.hub_customer.customer_id" not in comments(duck)
    duck.manifest(re.sub(r"(, |    )description: (\".*\"|[\w ]+)", "", ORDERS)).run()
    assert comments(duck) == {}


@not_in_ci_on_snowflake
def test_widening_and_rebuilding_keep_the_comments(lab):
    loaded(lab).edit("type: integer", "type: text")
    lab.run()
    assert comments(lab) == ALL
    lab.edit("[name, credit, note]", "[name, note]")
    lab.cli("rebuild")
    lab.edit("[name, note]", "[credit, name, note]")
    lab.cli("rebuild")
    assert comments(lab) == ALL


def test_a_renamed_column_loses_the_comment_that_the_manifest_has_lost(duck):
    loaded(duck).edit("credit: {type: integer, optional: true, description: In euros}", "limit: {type: integer}")
    duck.edit("limit: {type: integer}", "limit: {type: integer, optional: true, aliases: [credit]}")
    duck.edit("name, credit", "name, limit")
    duck.run()
    assert "In euros" not in comments(duck).values()


@in_ci_only_on_duckdb
def test_a_rule_and_a_mart_have_comments_and_an_edit_of_them_redefines_nothing(lab):
    lab.write("size.sql", RULE_SQL)
    loaded(lab, SHOP + RULE + PIT)
    assert (comments(lab)["vault.sat_bv_size"], comments(lab)["vault.vc_sat_bv_size.letters"]) == (
        "How long",
        "Of the name",
    )
    old = lab.write("old.yaml", lab.path.read_text())
    for text in ("Of the name", "Who buys", "The profile", "The export"):
        lab.edit(text, f"{text} really")
    for changes in (lab.cli("diff", "--json"), cli("diff", lab.path, "--against", old, "--json")):
        assert len(changes.json["changes"]) == 8
        assert all(change["change"].startswith("The description of") for change in changes.json["changes"])
    loads = lab.count("dvflow.loads")
    lab.run()
    assert (lab.count("dvflow.loads"), comments(lab)["vault.sat_bv_size.letters"]) == (loads, "Of the name really")


@not_in_ci_on_snowflake
def test_marts_and_reference_tables_have_their_comments_again_when_they_are_made_anew(lab):
    lab.write("mart.sql", MART_SQL)
    wanted = {
        "marts.dim_customer": "Each span",
        "marts.dim_customer.credit": "In euros",
        "marts.shown": "A view",
        "marts.kept": "A table",
        "vault.vc_ref_level": "The levels",
        "vault.ref_level.id": "The number",
    }
    assert comments(loaded(lab, SHOP + MARTS)).items() >= wanted.items()
    lab.write("mart.sql", MART_SQL.replace("name", "name, credit"))
    lab.edit("type: integer", "type: text")
    lab.edit("materialize: table, ", "")
    lab.run()
    assert comments(lab).items() >= wanted.items()
    lab.edit("Each span", "All spans")
    lab.edit("A view", "One view")
    assert not [
        sql for sql in statements(lab, "run") if re.match(r"CREATE(?! OR ALTER)|DROP|INSERT(?!.*comments)", sql, re.I)
    ]
    assert comments(lab).items() >= (wanted | {"marts.dim_customer": "All spans", "marts.shown": "One view"}).items()


def test_a_run_without_ddl_goes_on_and_a_deploy_then_writes_the_comments(duck):
    loaded(duck).edit("Who buys", "Who pays")
    duck.deliver(2, "2,Bob")
    duck.cli("run", "--no-ddl")
    assert (duck.count("vault.hub_customer"), comments(duck)) == (2, ALL)
    assert duck.cli("deploy", "--dry-run").out == """COMMENT ON TABLE "vault"."hub_customer" IS 'Who pays';\n"""
    by_hand(duck, "vault.sat_profile", "credit", "The manifest wins")
    duck.cli("deploy")
    assert comments(duck) == ALL | {"vault.hub_customer": "Who pays"}


def test_comments_that_fail_stop_no_load_and_are_tried_again(duck, monkeypatch):
    def refuse(*_):
        raise DvflowError("It must be the owner", "")

    duck.manifest(SHOP).deliver(1, "1,Ann")
    with monkeypatch.context() as patch:
        patch.setattr(publishing, "comment_statements", refuse)
        assert "could not be written. It must be the owner" in duck.cli("run").text
    assert duck.count("vault.hub_customer") == 1
    duck.run()
    assert comments(duck) == ALL


@in_ci_only_on_duckdb
def test_a_table_with_the_user_s_own_names(lab):
    loaded(lab, SHOP + "tables: [{name: sat_profile, stored_as: Raw.S_Cust, column_names: {credit: Credit Limit}}]")
    stored = {"raw.s_cust": "The profile", "raw.s_cust.name": AWKWARD, "raw.s_cust.credit limit": "In euros"}
    assert comments(lab) == ALL | stored


@in_ci_only_on_duckdb
def test_the_scripts_write_the_comments_and_a_later_run_can_remove_them(lab):
    with lab.manifest(SHOP).connection() as engine:
        files = dict(scripts(lab.workspace.vault, engine.dialect))
    lab.sql(*(sql for path in sorted(files) if path.startswith("deploy/") for sql in files[path]))
    assert comments(lab) == ALL
    assert not [sql for sql in statements(lab, "run") if re.match("COMMENT|ALTER|DELETE", sql)]
    lab.edit(", description: Who buys", "")
    lab.run()
    assert "vault.hub_customer" not in comments(lab)
