import pytest

from tests.support.lab import CUSTOMERS


def map_city(lab):
    lab.edit("      name: text", "      name: text\n      city: {type: text, optional: true}")
    lab.edit("[name, credit]", "[name, credit, city]")


def test_drift_is_recorded_profiled_and_mapped(lab):
    lab.manifest(CUSTOMERS).deliver(1, "a,x,1", "b,y,2", header="id,name,credit")
    header = "ID,Name,Credit Limit,E-Mail (work)"
    lab.deliver(2, "a,x,1.5,a@example.com", "b,y,,b@example.com", header=header)
    assert lab.run().units[0].new_columns == ["Credit Limit", "E-Mail (work)"]
    (source,) = lab.cli("drift", "--json").json["sources"]
    assert [(one["change"], one["column"]) for one in source["changes"]] == [
        ("added", "Credit Limit"),
        ("added", "E-Mail (work)"),
        ("removed", "credit"),
    ]
    assert [count for _, count in source["column_counts"]["source customers"]] == [3, 4]
    limit, mail = source["new_columns"]
    assert (limit["renames"], limit["profile"]["type"], limit["profile"]["nulls"]) == ("credit", "decimal(18,2)", 1)
    assert (mail["profile"]["pii"], mail["is_likely_key"]) == ("email address", True)
    _, column, _, attributes = mail["mapping"].splitlines()
    lab.edit("      name: text", f"      name: text\n      {column}")
    lab.edit("attributes: [name, credit]", attributes)
    lab.deliver(3, "a,x,,a@example.com", header=header)
    lab.run()
    assert lab.history("sat_profile_pii", "e_mail_work")["A"][-1] == (3, "a@example.com")


def test_a_column_that_stops_fitting_its_type_is_retyped(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,x,high", "b,y,low", header="id,name,credit")
    duck.run()
    assert "most values are not a valid decimal(8,2)" in " ".join(duck.cli("drift").out.split())


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_mapped_column_counts_from_the_next_delivery_unless_replayed(lab):
    lab.manifest(CUSTOMERS).deliver(1, "a,x,Oslo", "b,y,", header="id,name,City")
    lab.run()
    map_city(lab)
    assert "add column" in lab.cli("deploy", "--dry-run").out.lower()
    assert lab.run().rows_inserted == 0
    lab.deliver(2, "a,x,Oslo", "b,y,", header="id,name,City")
    lab.run()
    assert lab.history(column="city") == {"A": [(1, None), (2, "Oslo")], "B": [(1, None)]}
    for _ in range(2):
        lab.cli("backfill", "--from", "2024-01-01", "--to", "2024-02-01", "--replay")
    assert lab.history(column="city") == {"A": [(1, "Oslo")], "B": [(1, None)]}
    assert lab.count("landing.customers") == 6
    lab.assert_sound()


def test_a_deprecated_column_keeps_its_place(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,,5", header="id,name,credit")
    duck.run()
    duck.edit("name: text", "name: {type: text, deprecated: true}")
    duck.deliver(2, "a,5", header="id,credit")
    duck.run()
    assert duck.history(column="credit") == {"A": [(1, 5)]}


def test_a_late_delivery_that_still_has_a_deprecated_column_changes_nothing(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,x")
    duck.deliver(3, "a,x")
    duck.run()
    duck.edit("name: text", "name: {type: text, deprecated: true}")
    duck.deliver(2, "a,x")
    duck.run()
    assert duck.history() == {"A": [(1, "x")]}


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_satellite_added_later_is_filled_from_landing(lab):
    lab.manifest(CUSTOMERS).deliver(1, "a,x")
    lab.deliver(2, "a,y")
    lab.run()
    lab.manifest(CUSTOMERS + "  - {name: names, parent: customer, source: customers, attributes: [name]}\n")
    lab.run()
    assert lab.history("sat_names") == {"A": [(1, "x"), (2, "y")]}


def test_a_later_satellite_refuses_old_rows_that_contradict_it(duck):
    duck.manifest(CUSTOMERS.replace("[name, credit]", "[credit]")).deliver(1, "a,x", "a,y")
    duck.run()
    duck.edit("[credit]}", "[credit]}\n  - {name: names, parent: customer, source: customers, attributes: [name]}")
    assert "landed before sat_names existed" in duck.run(expect=1).failed[0].error


def test_a_satellite_that_comes_back_refuses_rows_that_landed_meanwhile_and_contradict_it(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,x")
    duck.run()
    duck.manifest(CUSTOMERS.replace("profile", "credit").replace("[name, credit]", "[credit]")).deliver(2, "a,x", "a,y")
    duck.run()
    assert "sat_profile" in duck.manifest(CUSTOMERS).run(expect=1).failed[0].error


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("[name, credit]", "[credit, name]", "are now [credit, name]"),
        ("bk_column: id", "bk_column: id, bk_treatment: exact, justification: Codes", "key treatment"),
        ("{badge: crm}]", "{badge: crm, bkcc_value: x}]", "collision code"),
        ("badge: crm", "badge: erp", "badge"),
        ("name: shop", "name: shop\nhash: {algorithm: md5}", "is now md5"),
        ("decimal(8,2)", "decimal(8,3)", "type of column credit"),
        ("delivery: delta", "timezone: Asia/Tokyo", "time zone of source customers"),
        ("filename\n    columns:", "{column: at}\n    columns:\n      at: date", "applied timestamp of source"),
        ("customers,", "clients,", "keeps its source"),
    ],
)
def test_an_edit_that_would_alter_hashes_is_refused(duck, old, new, reason):
    duck.manifest(CUSTOMERS).deliver(1, "a,x")
    duck.run()
    duck.edit(old, new)
    if new == "clients,":
        duck.edit("name: customers", "name: clients")
    assert reason in duck.cli("deploy", expect=1).err
    duck.manifest(CUSTOMERS).assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_any_edit_is_fine_before_the_first_delivery(lab):
    lab.manifest(CUSTOMERS).cli("deploy")
    lab.manifest(CUSTOMERS.replace("[name, credit]", "[credit, name]").replace("8,2", "8,3") + "hash: {algorithm: md5}")
    lab.deliver(1, "a,x,0.125", header="id,name,credit")
    lab.run()
    assert lab.history(column="credit") == {"A": [(1, 0.125)]}


def test_a_dropped_table_is_filled_again_and_a_later_format_is_refused(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,x")
    duck.run()
    duck.sql("DROP TABLE vault.sat_profile")
    duck.run()
    assert duck.history() == {"A": [(1, "x")]}
    assert duck.value("SELECT format_version FROM dvflow.format") == 2
    duck.sql("UPDATE dvflow.format SET format_version = format_version + 1")
    assert "Upgrade dvflow" in duck.run(expect=1).failed[0].error
