"""Edits that keep all that is stored: a renamed column, and what is retired or removed."""

from decimal import Decimal

import pytest

from dvflow import DvflowError
from tests.support.lab import CUSTOMERS

HEADER = "id,name,credit"
LOYALTY = "  - {name: loyalty, parent: customer, source: customers, attributes: [credit]}\n"


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_renamed_column_keeps_its_history(shop):
    shop.edit("name: text", "full_name: {type: text, aliases: [name]}")
    shop.edit("[name, credit]", "[full_name, credit]")
    shop.edit("id: text", "number: {type: text, aliases: [id]}")
    shop.edit("bk_column: id", "bk_column: number")
    assert [(edit.change, edit.effect) for edit in shop.project.diff(shop.db)] == [
        ("The column name is now called full_name.", "safe"),
        ("The column id is now called number.", "safe"),
    ]
    shop.deliver(2, "a,Ann,5.5", "b,Bob,7", header=HEADER)
    shop.deliver(4, "a,Anne,5.5", "b,Bob,8", header="number,full_name,credit")
    shop.run()
    assert shop.history(column="full_name") == {"A": [(1, "Ann"), (4, "Anne")], "B": [(1, "Bob"), (3, "Bob")]}
    assert shop.value("SELECT full_name FROM errors.err_customers") == "Cy"
    shop.assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_column_that_is_renamed_and_widened_fills_a_new_satellite(shop):
    shop.edit('credit: "decimal(4,2)"', 'wide: {type: "decimal(14,2)", aliases: [credit]}')
    shop.edit("name: profile", "name: wider")
    shop.edit("[name, credit]", "[wide]")
    shop.run()
    shop.cli("backfill", "--from", "2000-01-01", "--to", "2030-01-01", "--replay")
    assert shop.history("sat_wider", "wide")["B"] == [(1, Decimal(7)), (3, Decimal(8))]
    assert shop.history(column="credit")["B"] == [(1, Decimal(7)), (3, Decimal(8))]


@pytest.mark.engines("duckdb")
def test_a_column_whose_header_has_another_sign_is_no_rename(shop):
    shop.edit('credit: "decimal(4,2)"', 'share: {type: "decimal(4,2)", aliases: ["Credit %"]}')
    shop.edit("[name, credit]", "[name, share]")
    changes = [edit.change for edit in shop.project.diff(shop.db)]
    assert changes
    assert not any("is now called" in change for change in changes)


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_retired_satellite_has_no_unit_traps_nothing_and_catches_up(shop):
    shop.edit("satellites:\n", f"satellites:\n{LOYALTY}")
    shop.edit("[name, credit]}", "[name, credit], retired: true}")
    assert "sat_profile" not in [unit.id for unit in shop.project.units]
    shop.deliver(4, "a,Anne,6", header=HEADER)
    shop.run()
    assert shop.history()["A"] == [(1, "Ann")]
    shop.assert_sound()

    shop.edit(", retired: true", "")
    shop.run()
    assert shop.history()["A"] == [(1, "Ann"), (4, "Anne")]

    shop.edit("[name, credit]}", "[name, credit], retired: true}")
    shop.deliver(5, "a,Ann,9", "a,Annie,9", header=HEADER)
    assert shop.run().rows_trapped == 0


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_rebuild_gives_what_is_retired_the_new_keys_and_no_later_delivery(shop):
    shop.edit("[name, credit]}", "[name, credit], retired: true}")
    shop.deliver(4, "a,Anne,6", header=HEADER)
    shop.run()
    before = shop.history()
    shop.edit("delivery: full", "delivery: full\n    retired: true")
    assert shop.project.units == ()
    with pytest.raises(DvflowError, match="is retired"):
        shop.project.retract("customers", 1, reason="wrong", db=shop.db)
    shop.edit("name: shop", "name: shop\nhash: {algorithm: md5}")
    shop.cli("rebuild")
    assert shop.history() == before
    assert len(shop.value("SELECT dv_hashkey_hub_customer FROM vault.vc_sat_profile WHERE name = 'Ann'")) == 16


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_removed_satellite_stays_readable_and_needs_a_rebuild_only_if_it_has_missed_one(shop):
    profile = "  - {name: profile, parent: customer, source: customers, attributes: [name, credit]}\n"
    shop.edit(profile, LOYALTY)
    left = next(edit for edit in shop.project.diff(shop.db) if edit.object == "vault.sat_profile")
    assert (left.effect, left.outcome) == ("safe", "vault.sat_profile stays, with its rows and its views.")
    shop.run()
    before = shop.history()
    assert before["B"] == [(1, "Bob"), (3, "Bob")]
    shop.edit("name: shop", "name: shop\nhash: {algorithm: md5}")
    shop.cli("rebuild")
    shop.edit(LOYALTY, LOYALTY + profile)
    assert "dvflow rebuild" in shop.run(expect=1).failed[0].error
    assert shop.project.rebuild(shop.db).tables == ("vault.sat_profile",)
    assert shop.history() == before
    shop.assert_sound()


def test_the_advice_for_a_new_column_keeps_the_personal_attributes(duck):
    duck.manifest(CUSTOMERS.replace("name: text", "name: {type: text, pii: true}"))
    duck.deliver(1, "a,Ann,5,gold", header=f"{HEADER},tier")
    duck.run()
    assert "attributes: [credit, name, tier]" in duck.cli("drift", expect=None).out


@pytest.mark.parametrize("is_rebuilt_meanwhile", [False, True])
@pytest.mark.engines("duckdb", "postgres")
def test_a_rebuild_keeps_the_values_of_a_column_that_left_the_manifest(lab, is_rebuilt_meanwhile):
    lab.manifest(CUSTOMERS).deliver(1, "a,Ann,5.5", header=HEADER)
    lab.edit("[name, credit]", "[name]")
    lab.run()
    lab.edit('      credit: {type: "decimal(8,2)", optional: true}\n', "")
    lab.deliver(2, "a,Ann,6", header=HEADER)
    lab.run()
    if is_rebuilt_meanwhile:
        lab.cli("rebuild", "--select", "source:customers")
    lab.manifest(CUSTOMERS.replace("[name, credit]", "[credit, name]")).cli("rebuild")
    assert lab.history(column="credit") == {"A": [(1, Decimal("5.5")), (2, Decimal(6))]}


def test_taking_the_name_of_a_removed_column_needs_a_rebuild(duck):
    duck.manifest(CUSTOMERS.replace("id: text", "id: text\n      label: text"))
    duck.deliver(1, "a,Ann,junk", header="id,name,label")
    duck.deliver(3, "a,Anne,junk", header="id,name,label")
    duck.run()
    duck.manifest(CUSTOMERS).run()
    duck.edit("name: text", "label: {type: text, aliases: [name]}")
    duck.edit("[name, credit]", "[label, credit]")
    assert "An earlier column had that name" in duck.run(expect=1).failed[0].error
    duck.cli("rebuild")
    duck.deliver(2, "a,Annie")
    duck.run()
    assert duck.history(column="label") == {"A": [(1, "Ann"), (2, "Annie"), (3, "Anne")]}
    duck.assert_sound()
