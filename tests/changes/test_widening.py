"""A wider type is applied in place, and makes no version."""

from datetime import datetime
from decimal import Decimal

import pytest

from tests.support.lab import CUSTOMERS, Lab

HEADER = "id,name,credit"
EVERY_TABLE = """
name: shop
badges: [{badge: crm}]
hash: {recipe: RECIPE}
sources:
  - name: customers
    badge: crm
    files: customers/*
    delivery: full
    timezone: Europe/Berlin
    applied_timestamp: filename
    persistent_staging: {key: [id]}
    columns: {id: text, value: "TYPE"}
hubs: [{name: customer, business_key: customer_id}]
hub_sources: [{hub: customer, source: customers, bk_column: id}]
satellites:
  - {name: plain, parent: customer, source: customers, attributes: [value]}
  - {name: members, type: multi_active, parent: customer, source: customers, sequence: [value]}
  - {name: events, type: dependent_child, parent: customer, source: customers, dependent_key: [value]}
"""
DOUBLED = """
SELECT h.customer_id, s.dv_applied_timestamp, s.credit * 2 AS doubled
FROM vault.vh_sat_profile s JOIN vault.hub_customer h ON h.dv_hashkey_hub_customer = s.dv_hashkey_hub_customer
"""
WIDENINGS = {
    "digits": (["decimal(4,2)", "decimal(9,2)"], "5.5", "12345.5"),
    "scale": (["decimal(4,2)", "decimal(9,4)"], "5.5", "5.5001"),
    "integer": (["integer", "decimal(12,2)"], "-7", "-7.25"),
    "date": (["date", "timestamp"], "2024-07-01", "2024-07-01 08:00"),
    "decimal to text": (["decimal(4,2)", "text"], "5.5", "five"),
    "timestamp to text": (["timestamp", "text"], "2024-07-01 08:00", "soon"),
    "boolean to text": (["boolean", "text"], "yes", "maybe"),
    "float to text": (["float", "text"], "0.1", "n/a"),
    "three times": (["integer", "decimal(9,1)", "decimal(12,3)", "text"], "7", "seven"),
}


def row_counts(lab):
    tables = ("vault.sat_plain", "vault.sat_members", "vault.sat_events", "staging.psa_customers")
    return [lab.count(table) for table in tables]


@pytest.mark.parametrize("case", WIDENINGS)
@pytest.mark.slow_when(engine=["duckdb"], case=[case for case in WIDENINGS if case != "date"])
@pytest.mark.slow_when(engine=["snowflake"], case=[case for case in WIDENINGS if case != "timestamp to text"])
def test_no_key_gets_a_version_in_order_or_late(lab: Lab, case, recipe="dvflow"):
    (first, *wider), value, new_value = WIDENINGS[case]
    manifest = EVERY_TABLE.replace("RECIPE", recipe)
    if first == "float":  # which no key may be
        manifest = manifest.replace("sequence: [value]", "sequence: [kind], attributes: [value]")
        manifest = manifest.replace("dependent_key: [value]", "dependent_key: [kind], attributes: [value]")
        manifest = manifest.replace('value: "TYPE"', 'value: "TYPE", kind: {type: text, expression: "\'k\'"}')
    lab.manifest(manifest.replace("TYPE", first)).deliver(5, f"a,{value}", header="id,value")
    lab.run()
    before = row_counts(lab)
    for step, type_name in enumerate(wider):
        lab.manifest(manifest.replace("TYPE", type_name))
        assert {edit.effect for edit in lab.project.diff(lab.db)} == {"safe"}
        lab.deliver(20 + step, f"a,{value}", header="id,value")
        lab.run()
        lab.deliver(10 + step, f"a,{value}", header="id,value")
        lab.run()
        assert row_counts(lab) == before
    lab.deliver(28, f"a,{new_value}", header="id,value")
    lab.run()
    assert lab.count("vault.vh_sat_plain") == lab.count("vault.vh_sat_members") == 2
    lab.assert_sound()


@pytest.mark.engines("postgres")
@pytest.mark.parametrize("recipe", ["dvos", "automate_dv", "datavault4dbt"])
def test_nor_under_another_recipe(lab, recipe):
    test_no_key_gets_a_version_in_order_or_late(lab, "timestamp to text", recipe)


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_date_becomes_midnight_in_the_sources_zone(lab):
    manifest = EVERY_TABLE.replace("RECIPE", "dvflow")
    lab.manifest(manifest.replace("TYPE", "date")).deliver(5, "a,2024-07-01", header="id,value")
    lab.run()
    lab.manifest(manifest.replace("TYPE", "timestamp")).run()
    assert lab.value("SELECT value FROM vault.vc_sat_plain") == datetime(2024, 6, 30, 22)


@pytest.mark.slow_when(engine=["snowflake"])
def test_the_rows_that_were_too_large_are_taken_again_and_the_others_stay(shop):
    shop.deliver(4, "a,Ann,lots", "b,Bob,8", header=HEADER)
    shop.run()
    shop.edit("decimal(4,2)", "decimal(10,3)")
    (edit,) = shop.project.diff(shop.db)
    assert "dvflow retake --source customers" in edit.outcome
    assert "1 row accepted" in shop.cli("retake").out
    shop.run()
    assert shop.history(column="credit")["C"] == [(1, Decimal("1234.5"))]
    assert shop.rows("SELECT dv_reject_id, credit FROM errors.err_customers") == [("d3r2", "lots")]
    shop.assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_rules_marts_and_users_views_follow(shop):
    shop.write("doubled.sql", DOUBLED)
    attributes = '{doubled: "decimal(4,2)"}'
    rule = f"business_satellites: [{{name: doubled, parent: customer, rule: doubled.sql, attributes: {attributes}}}]\n"
    shop.edit("satellites:", f"{rule}satellites:")
    shop.run()
    shop.sql("CREATE SCHEMA reports", "CREATE VIEW reports.credits AS SELECT name, credit FROM vault.vc_sat_profile")
    before = shop.count("vault.sat_bv_doubled")
    shop.edit("decimal(4,2)", "decimal(10,3)")
    assert shop.run().rows_inserted == 0
    shop.deliver(4, "a,Ann,5.5", "b,Bob,4000.125", header=HEADER)
    shop.run()
    assert shop.count("vault.sat_bv_doubled") == before + 1
    assert shop.value("SELECT MAX(doubled) FROM vault.vc_sat_bv_doubled") == Decimal("8000.25")
    assert shop.value("SELECT MAX(credit) FROM reports.credits") == Decimal("4000.125")
    shop.assert_sound()


@pytest.mark.engines("postgres")
@pytest.mark.parametrize(
    ("old", "new", "value", "effect"),
    [
        ("integer", "text", "7", "safe"),
        ("decimal(4,2)", "decimal(9,2)", "7", "safe"),
        ("decimal(4,2)", "decimal(9,3)", "7", "rebuild"),
        ("date", "timestamp", "2024-01-01", "rebuild"),
        ("integer", "decimal(3,0)", "7000", "rebuild"),
    ],
)
def test_a_key_is_widened_in_place_only_if_its_hash_stays(lab, old, new, value, effect):
    manifest = EVERY_TABLE.replace("RECIPE", "dvflow").replace("TYPE", "text")
    lab.manifest(manifest.replace("id: text", f'id: "{old}"')).deliver(1, f"{value},x", header="id,value")
    lab.run()
    lab.manifest(manifest.replace("id: text", f'id: "{new}"'))
    assert [edit.effect for edit in lab.project.diff(lab.db)] == [effect]
    lab.cli("rebuild")
    lab.deliver(2, f"{value},x", header="id,value")
    assert [unit.id for unit in lab.run().units if unit.rows_inserted and unit.kind != "landing"] == []
    lab.assert_sound()


@pytest.mark.parametrize(
    ("expression", "effect"), [("CAST(value AS TEXT)", "rebuild"), ("CAST(EXTRACT(YEAR FROM value) AS TEXT)", "safe")]
)
def test_a_key_that_is_computed_from_a_widened_column_stays_one_key(duck, expression, effect):
    manifest = EVERY_TABLE.replace("RECIPE", "dvflow").replace("TYPE", "date")
    duck.manifest(manifest.replace("id: text", f'id: {{type: text, expression: "{expression}"}}'))
    duck.deliver(1, "2024-07-01", header="value")
    duck.run()
    duck.edit('"date"', "timestamp")
    assert {edit.effect for edit in duck.project.diff(duck.db)} == {"safe", effect}
    duck.cli("rebuild")
    duck.deliver(2, "2024-07-01", header="value")
    duck.run()
    assert duck.count("vault.vc_sat_plain") == 1


@pytest.mark.engines("duckdb", "postgres")
def test_a_condition_that_the_new_type_breaks_stops_the_widening(shop):
    shop.edit("delivery: full", "delivery: full\n    where: credit > 0 OR name = 'Cy'")
    shop.run()
    shop.edit('"decimal(4,2)"', "text")
    assert "With the new type of credit, 'where' cannot be computed" in shop.run(expect=1).failed[0].error
    shop.edit("credit > 0", "credit <> '0'")
    shop.run()
    shop.assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_two_spellings_of_a_widened_child_key_conflict(lab):
    manifest = CUSTOMERS.replace("name: text", "name: text\n      line: integer")
    lab.manifest(manifest.replace("attributes:", "type: dependent_child, dependent_key: [line], attributes:"))
    lab.deliver(1, "a,Ann,7", header="id,name,line")
    lab.run()
    lab.edit("line: integer", "line: text")
    lab.deliver(2, "a,Anne,007", "a,Annie,7", "b,Bob,007", "b,Bob,7", "b,Bob,x", header="id,name,line")
    assert lab.run().rows_trapped == 2
    assert lab.history() == {"A": [(1, "Ann")], "B": [(2, "Bob"), (2, "Bob")]}
    lab.assert_sound()
