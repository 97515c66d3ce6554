import pytest

from tests.support import orders
from tests.support.lab import CUSTOMERS, FULL_CUSTOMERS
from tests.support.rejects import export, resubmit

CHECKED = CUSTOMERS.replace(
    "hubs:",
    """\
    checks:
      - {code: E_CREDIT, rule: "credit <> 13 -- unlucky", reason: "It's unlucky"}
      - {column: credit, min: 0, max: 100}
      - {column: name, not_null: true, unique: true, pattern: '[a-z]\\d?'}
      - {column: id, accepted_values: [a, b, c, d, e, f, g, h, "o'x"]}
hubs:""",
)
DATED = (
    FULL_CUSTOMERS.replace("filename", "{column: as_of}")
    .replace("      id: text", "      id: text\n      as_of: date")
    .replace("hubs:", "    checks: [{column: as_of, max: 2030-01-01}]\nhubs:")
)


def test_each_kind_of_check(lab):
    lines = ["a,a,13", "b,b,-1", "c,c,101", "d,,1", "e,x,1", "f,x,1", "g,G,1", "z,z,1", "o'x,h1,"]
    lab.manifest(CHECKED).deliver(1, *lines, header="id,name,credit")
    lab.run()
    assert dict(lab.rows("SELECT id, error_code FROM errors.err_customers")) == {
        "a": "E_CREDIT",
        "b": "E_RANGE",
        "c": "E_RANGE",
        "d": "E_NOT_NULL",
        "e": "E_UNIQUE",
        "f": "E_UNIQUE",
        "g": "E_PATTERN",
        "z": "E_ACCEPTED_VALUES",
    }
    assert lab.history() == {"O'X": [(1, "h1")]}


def test_a_corrected_row_lands_at_its_original_time(lab):
    lab.manifest(CUSTOMERS).deliver(
        1, "007,=cmd|' /C calc'!A0,x", "b,'quoted,x", "c,Smith, Inc.,1", header="id,name,credit"
    )
    lab.deliver(2, "007,later")
    lab.run()
    rows = export(lab)
    assert [(row["id"], row["name"]) for row in rows[:2]] == [("'007", "'=cmd|' /C calc'!A0"), ("b", "''quoted")]
    rows[0]["credit"] = "5"
    assert "1 row accepted, and 2 trapped again" in resubmit(lab, rows).out
    assert "already settled" in resubmit(lab, rows).out
    again = export(lab)
    assert [row["error_code"] for row in again] == ["E_TYPE", "E_EXTRA_VALUES"]
    again[0]["credit"], again[1]["name"], again[1]["credit"] = "1", "Smith, Inc.", "1"
    resubmit(lab, again)
    lab.run()
    assert lab.history() == {
        "007": [(1, "=cmd|' /C calc'!A0"), (2, "later")],
        "B": [(1, "'quoted")],
        "C": [(1, "Smith, Inc.")],
    }
    assert lab.count("errors.err_customers") == 0
    assert lab.rows("SELECT dv_outcome, COUNT(*) FROM errors.err_customers_history GROUP BY 1") == [("resubmitted", 5)]


@pytest.mark.parametrize(
    ("id", "cause"), [("d9r9", "no open reject d9r9"), ("", "no dv_reject_id"), ("d1r2", "more than once")]
)
def test_a_wrong_id_stops_the_whole_resubmission(duck, id, cause):
    duck.manifest(CUSTOMERS).deliver(1, ",x", ",y")
    duck.run()
    rows = [row | {"id": "mended"} for row in export(duck)]
    rows[1]["dv_reject_id"] = id
    assert cause in resubmit(duck, rows, expect=2).err
    assert duck.count("errors.err_customers") == 2


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_streams_reject_blocks_nothing_and_can_be_resubmitted(lab):
    orders.create(lab.manifest(orders.ORDERS))
    orders.add(lab, (None, "new", 1), ("o1", "paid", 2))
    lab.run()
    resubmit(lab, [row | {"order_no": "o1"} for row in export(lab)])
    lab.run()
    assert orders.statuses(lab) == [(1, "new"), (2, "paid")]


def test_a_held_read_of_a_table_can_be_dismissed(duck):
    orders.create(
        duck.manifest(orders.ORDERS.replace("    columns:", "    hold_when: {trapped_rows: 0}\n    columns:"))
    )
    orders.add(duck, (None, "new", 1), ("o1", "lost", 1))
    duck.run(expect=3)
    duck.cli("dismiss", "--delivery", "raw.orders", "--reason", "A test run")
    orders.add(duck, ("o1", "paid", 2))
    duck.run()
    assert orders.statuses(duck) == [(2, "paid")]


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_resubmitted_row_must_be_unique_in_its_delivery(lab):
    lab.manifest(CHECKED).deliver(1, "a,x", "b,", "c,")
    lab.run()
    resubmit(lab, [row | {"name": name} for row, name in zip(export(lab), "xy", strict=True)])
    assert lab.rows("SELECT id, error_code FROM errors.err_customers") == [("b", "E_UNIQUE")]


def test_a_rule_that_cannot_be_computed_holds_its_delivery_and_quotes_no_value(lab):
    check = '    checks: [{code: E_NUMBER, rule: "CAST(name AS BIGINT) > 0"}]\nhubs:'
    lab.manifest(CUSTOMERS.replace("hubs:", check)).deliver(1, "a,secret")
    lab.deliver(2, "a,2")
    told = lab.cli("run", expect=3).text
    assert "E_NUMBER" in told and "secret" not in told
    assert lab.history() == {"A": [(2, "2")]}


def test_numbers_survive_the_round_trip_under_a_decimal_comma(duck):
    duck.manifest(
        CUSTOMERS.replace("8,2", "8,3").replace("    columns:", '    read: {decimal_mark: ","}\n    columns:')
    )
    duck.deliver(1, ";x;1,250", ";x;-12,5", ";x;1.250", header="id;name;credit")
    duck.run()
    resubmit(duck, [row | {"id": id} for row, id in zip(export(duck), "abc", strict=True)])
    duck.run()
    assert duck.history(column="credit") == {"A": [(1, 1.25)], "B": [(1, -12.5)], "C": [(1, 1250)]}


def test_a_comma_typed_into_an_export_changes_no_other_number(duck):
    duck.manifest(CUSTOMERS.replace("8,2", "8,3")).deliver(1, ",x,1.250", "b,x,?", header="id,name,credit")
    duck.run()
    first, second = export(duck)
    resubmit(duck, [first | {"id": "a"}, second | {"credit": "12,5"}])
    duck.run()
    assert duck.history(column="credit") == {"A": [(1, 1.25)], "B": [(1, 12.5)]}


@pytest.mark.parametrize(
    ("header", "line", "statuses"),
    [
        ("name,id", "Acme, Inc.,{}", {"A": ["I"], "B": ["I"]}),
        ("id,name", "{},Acme, Inc.", {"A": ["I"], "B": ["I", "D"]}),
    ],
)
def test_an_over_long_row_names_its_key_only_if_that_comes_first(duck, header, line, statuses):
    duck.manifest(FULL_CUSTOMERS).deliver(1, "a,x", "b,x")
    duck.deliver(2, line.format("a"), header=header)
    duck.run()
    assert {
        key: [one for _, one in found] for key, found in duck.history("sat_status", "dv_status").items()
    } == statuses


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_timestamp_that_fails_its_check_makes_no_snapshot_and_can_be_corrected(lab):
    lab.manifest(DATED)
    lab.deliver(1, "a,x,2024-01-01", "b,y,2042-01-01", ",z,2024-01-01", header="id,name,as_of")
    lab.run()
    mistyped, keyless = export(lab)
    fixed = [mistyped | {"as_of": "2024-01-01"}, keyless | {"id": "c", "as_of": "2024-01-09"}]
    assert "keeps its applied timestamp" in resubmit(lab, fixed).text
    lab.run()
    assert lab.history("sat_status", "dv_status") == {key: [(1, "I")] for key in "ABC"}


@pytest.mark.parametrize("other_fault", [{}, {"credit": "much"}])
def test_a_timestamp_that_was_corrected_wrongly_can_be_corrected_again(duck, other_fault):
    duck.manifest(DATED).deliver(1, "a,x,2024-01-01", "b,y,", header="id,name,as_of")
    duck.run()
    (timeless,) = export(duck)
    resubmit(duck, [timeless | {"as_of": "2024-01-09"} | other_fault])
    (misdated,) = export(duck)
    assert misdated["error_code"] == ("E_TYPE" if other_fault else "E_NO_SNAPSHOT")
    resubmit(duck, [misdated | {"as_of": "2024-01-01", "credit": ""}])
    duck.run()
    assert duck.history() == {"A": [(1, "x")], "B": [(1, "y")]}
    duck.cli("rebuild", "--select", "source:customers")
    assert duck.history() == {"A": [(1, "x")], "B": [(1, "y")]}


@pytest.mark.parametrize(
    ("header", "sound", "faulty"),
    [
        ("id,name,as_of,credit", "{},x,2024-01-01,1", "b,x,2042-01-01,much"),
        ("id,name,as_of,due", "{},x,2024-01-01,", "b,Acme,2029-01-01,2024-01-01,2024-03-01"),
    ],
)
def test_a_row_trapped_for_another_fault_makes_no_snapshot_of_a_doubtful_time(duck, header, sound, faulty):
    duck.manifest(DATED).deliver(1, sound.format("a"), faulty, header=header)
    assert duck.run().rows_trapped == 1
    assert duck.history("sat_status", "dv_status") == {"A": [(1, "I")]}
    assert duck.count("dvflow.snapshots") == 1
