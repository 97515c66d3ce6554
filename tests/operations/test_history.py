import os
import subprocess
import sys

import pytest

from tests.support.lab import CUSTOMERS, FULL_CUSTOMERS


def versions(lab, *arguments):
    found = lab.cli("history", "--hub", "customer", *arguments, "--json").json["versions"]
    return [(one["applied"][8:10], one["satellite"], one["changed"], one["delivery"][-6:]) for one in found]


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_keys_changes_name_their_deliveries(lab):
    lab.manifest(FULL_CUSTOMERS).deliver(1, "o'a,x", "b,y")
    lab.deliver(2, "o'a,z", "b,y")
    lab.deliver(3, "b,y")
    lab.run()
    timeline = [
        ("01", "sat_profile", ["name", "credit"], "01.csv"),
        ("01", "sat_status", ["dv_status"], "01.csv"),
        ("02", "sat_profile", ["name"], "02.csv"),
        ("03", "sat_status", ["dv_status"], "03.csv"),
    ]
    assert versions(lab, "o'a") == timeline
    assert versions(lab, "O'A", "--as-of", "2024-01-02") == timeline[1:3]
    assert "has no key" in lab.cli("history", "--hub", "customer", "nobody", expect=1).err


def test_personal_data_is_shown_only_on_request(duck):
    copy = "business_satellites: [{name: copy, parent: customer, rule: copy.sql, attributes: {name: text}}]"
    duck.manifest(CUSTOMERS.replace("name: text", "name: {type: text, pii: true}") + copy).deliver(1, "a,Secret")
    duck.write("copy.sql", "SELECT 'a' AS customer_id, dv_applied_timestamp, name FROM vh_sat_profile_pii")
    duck.run()
    assert "Secret" not in duck.cli("history", "--hub", "customer", "a").text
    assert "Secret" in duck.cli("history", "--hub", "customer", "a", "--show-pii").out


def test_a_collision_code_and_the_end_of_a_state_are_shown(duck):
    duck.manifest(FULL_CUSTOMERS.replace("{badge: crm}", "{badge: crm, bkcc_value: sales}"))
    duck.edit("attributes: [name, credit]", "type: multi_active, sequence: [name], attributes: [credit]")
    duck.deliver(1, "a,x")
    duck.deliver(2, "b,x")
    duck.run()
    shown = duck.cli("history", "--hub", "customer", "a").out
    assert "A (sales)" in shown and "(no state)" in shown


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_link_is_followed_in_each_of_the_hub_s_roles(lab):
    roles = "[{hub: customer, role: sender, bk_column: id}, {hub: customer, role: taker, bk_column: name}]"
    lab.manifest(
        CUSTOMERS
        + "  - {name: paying, type: effectivity, parent: pays, source: customers, driver_keys: [sender]}\n"
        + f"links: [{{name: pays, source: customers, participants: {roles}}}]"
    )
    lab.deliver(1, "a,b", "b,c", "c,d")
    lab.run()
    found = lab.cli("history", "--hub", "customer", "b", "--json").json["versions"]
    assert [(one["satellite"], one["of"]) for one in found] == [
        ("sat_paying", "A, B"),
        ("sat_paying", "B, C"),
        ("sat_profile", "B"),
    ]


def test_an_ascii_locale_shows_other_letters_as_escapes(duck):
    duck.manifest(CUSTOMERS).deliver(1, "é,Łódź")
    duck.run()
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": ""}
    command = [sys.executable, "-m", "dvflow", "history", duck.path, "--db", duck.db, "--hub", "customer", "é".encode()]
    shown = subprocess.run(command, env=os.environ | ascii_only, capture_output=True, text=True)
    assert shown.returncode == 0, shown.stderr
    assert r"\u0141\xf3d\u017a" in shown.stdout


def test_values_are_exact_and_personal_ones_are_withheld_in_both_forms(lab):
    columns = 'tiny: "decimal(30,10)"\n      big: integer\n      at: timestamp\n      doc: json\n      note: text'
    manifest = CUSTOMERS.replace("name: text", f"name: {{type: text, pii: true}}\n      {columns}")
    lab.manifest(manifest.replace("[name, credit]", "[name, tiny, big, at, doc, note]"))
    row = "a,Secret,0.0000000001,9007199254740993,2024-01-01 08:00:00.000001,[null],NULL"
    lab.deliver(1, row, header="id,name,tiny,big,at,doc,note")
    lab.run()
    found = lab.cli("history", "--hub", "customer", "a", "--json").json["versions"]
    assert found[0]["values"] | found[1]["values"] == {
        "name": "***",
        "tiny": "0.0000000001",
        "big": 9007199254740993,
        "at": "2024-01-01T08:00:00.000001",
        "doc": [None] if lab.engine == "postgres" else "[null]",
        "note": "NULL",
    }
    shown = lab.cli("history", "--hub", "customer", "a").out
    for line in ("name: ***", "tiny: 0.0000000001", "big: 9007199254740993", "doc: [null]", "note: 'NULL'"):
        assert f"    {line}\n" in shown
