"""A replay gives the vault that a load under today's manifest would."""

from datetime import date

import pytest

from tests.support.lab import CUSTOMERS
from tests.support.rejects import export, resubmit

COMMAS = CUSTOMERS.replace("    columns:", '    read: {decimal_mark: ","}\n    columns:')


def map_and_replay(lab, expect=0, **columns):
    lines = "".join(f"\n      {name}: {{{details}, optional: true}}" for name, details in columns.items())
    lab.edit("      name: text", f"      name: text{lines}")
    lab.edit("[name, credit]", f"[name, credit, {', '.join(columns)}]")
    return replay(lab, expect)


def replay(lab, expect=0):
    return lab.cli("backfill", "--from", "2024-01-01", "--to", "2024-02-01", "--replay", expect=expect)


@pytest.mark.slow_when(engine=["snowflake"])
def test_values_are_respelled_and_protected(lab):
    lines = "a;x;1.250;25.12.1990;ann@example.com;1990-05-17", "b;x;12,50;;;"
    lab.manifest(COMMAS + "tokens: {path: tokens.sqlite}").deliver(1, *lines, header="id;name;kg;since;mail;born")
    lab.run()
    protected = {"mail": "type: text, tokenise: true", "born": "type: date, obfuscate: year"}
    map_and_replay(lab, kg='type: "decimal(8,2)"', since="type: date", **protected)
    (light, *nothing), (heavy, since, mail, born) = lab.rows(
        "SELECT kg, since, mail, born FROM vault.vh_sat_profile ORDER BY kg"
    )
    assert (light, heavy, since, born, nothing) == (12.5, 1250, date(1990, 12, 25), date(1990, 1, 1), [None] * 3)
    assert mail.startswith("tok_")


@pytest.mark.parametrize(("number", "code", "kg"), [("12.5", 0, 12.5), ("1.251", 1, None)])
def test_a_json_number_is_not_read_by_the_decimal_comma(duck, number, code, kg):
    duck.manifest(COMMAS).write("customers/2024-01-01.json", f'[{{"id": "a", "name": "x", "kg": {number}}}]')
    duck.run()
    map_and_replay(duck, code, kg='type: "decimal(8,3)"')
    assert duck.history(column="kg") == {"A": [(1, kg)]}


def test_it_is_refused_beyond_the_limits_on_trapped_rows(duck):
    duck.manifest(CUSTOMERS.replace("hubs:", "    hold_when: {trapped_rows: 0}\nhubs:"))
    duck.deliver(1, "a,x,heavy", header="id,name,kg")
    duck.run()
    assert "E_TYPE" in map_and_replay(duck, 1, kg="type: integer").text
    assert duck.history() == {"A": [(1, "x")]}


def test_a_row_that_was_trapped_meanwhile_gets_its_values(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,x,Oslo", ",y,Rome", header="id,name,city")
    duck.run()
    map_and_replay(duck, city="type: text")
    resubmit(duck, [row | {"id": "b"} for row in export(duck)])
    duck.run()
    assert duck.history(column="city") == {"A": [(1, "Oslo")], "B": [(1, "Rome")]}
    duck.assert_sound()


def test_a_new_alias_reaches_the_deliveries_that_used_it(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,x,5", header="id,name,credit")
    duck.deliver(2, "a,x,5", header="id,name,Limit")
    duck.run()
    duck.edit("optional: true}", "optional: true, aliases: [Limit]}")
    replay(duck)
    replay(duck)
    assert duck.history(column="credit") == {"A": [(1, 5)]}
    assert duck.count("landing.customers") == 3
