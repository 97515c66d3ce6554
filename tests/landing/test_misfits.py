"""A reject says why a value does not fit, and the setting that it names then loads the row."""

import json
from datetime import date, datetime
from decimal import Decimal

import pytest

from dvflow.errors import UsageError
from dvflow.plan.window import utc
from dvflow.testing import TrialVault
from tests.intake.workbooks import Shown, xlsx
from tests.support.lab import CUSTOMERS
from tests.support.rejects import export, resubmit

MANIFEST = """
name: shop
badges: [{badge: crm}]
sources:
  - name: customers
    badge: crm
    files: customers/*
    applied_timestamp: filename
    timezone: Europe/Berlin
    read: {}
    columns:
      id: text
      name: {type: text, optional: true}
      credit: {type: "decimal(24,2)", optional: true}
      born: {type: date, optional: true}
      seen: {type: timestamp, optional: true}
      doc: {type: json, optional: true}
      paid: {type: timestamp, path: doc.paid}
      total: {type: "decimal(24,2)", path: doc.total}
hubs: [{name: customer, business_key: customer_id}]
hub_sources: [{hub: customer, source: customers, bk_column: id}]
satellites:
  - {name: profile, parent: customer, source: customers, attributes: [name, credit, born, seen, paid, total]}
"""
SETTINGS = "read: {null_values: [NULL], first_year: 1950, epoch: milliseconds}"
MOMENT = datetime(2024, 3, 9, 16, 0, 0, 123_000)
ROWS = [
    {"id": "a", "name": "NULL", "credit": "NULL"},
    {"id": "b", "born": "1/23/64"},
    {"id": "c", "born": "1/2/64", "credit": 1.25},
    {"id": "d", "seen": 1710000000123, "doc": {"paid": 1710000000123}},
    {"id": "e", "name": "NULL"},
]
LOADED = {
    "a": (None, None, None, None, None),
    "b": (None, None, date(1964, 1, 23), None, None),
    "c": (None, Decimal("1.25"), date(1964, 1, 2), None, None),
    "d": (None, None, None, MOMENT, MOMENT),
}


def deliver(lab, rows):
    lab.write("customers/2024-01-01.json", json.dumps(rows))


def reasons(lab):
    return dict(lab.rows("SELECT id, error_reason FROM errors.err_customers"))


def landed(lab):
    rows = lab.rows("SELECT id, name, credit, born, seen, paid FROM landing.customers WHERE NOT dv_is_trapped")
    return {key: tuple(values) for key, *values in rows}


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_reject_names_the_cause_and_the_setting(lab):
    causes = [
        ("credit", "\\N", "null_values"),
        ("born", "N/A", "null_values"),
        ("seen", "0000-00-00 00:00:00", "null_values"),
        ("born", "23-JAN-24", "first_year"),
        ("seen", "1/23/24 2:30 PM", "first_year"),
        ("seen", 1710000000123, "epoch"),
        ("doc", {"paid": 1710000000123}, "epoch"),
        ("born", 45352, "spreadsheet"),
        ("born", "01/23/2024", "date_order"),
        ("credit", "1.5", "decimal_mark"),
        ("credit", 434.99999999999994, "It would be rounded: it has more decimals than the type keeps"),
        ("credit", "1e22", "too large"),
        ("credit", "12,50 €", "currency"),
        ("credit", "12.5%", "percent sign"),
        ("born", "2024-03-01 08:00", "time of day"),
    ]
    lab.manifest(MANIFEST).edit("read: {}", 'read: {date_order: day_first, decimal_mark: ","}')
    rows = [{"id": str(number), column: value} for number, (column, value, _) in enumerate(causes)]
    deliver(lab, [*rows, {"id": "other", "born": "31/02/2024"}])
    lab.run(select="kind:landing")
    found = reasons(lab)
    assert found.pop("other") == "born is not a valid date"
    for number, (column, value, cause) in enumerate(causes):
        assert found[str(number)].startswith(f"{column.replace('doc', 'paid')} is not a valid ")
        assert cause in found[str(number)]
        assert str(value) not in found[str(number)]


@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
def test_retake_lands_the_rows_that_new_settings_mend(lab):
    deliver(lab.manifest(MANIFEST), [*ROWS, {"id": "f", "credit": "1.125"}])
    assert lab.run(select="kind:landing").rows_trapped == 5
    lab.edit("read: {}", SETTINGS.replace("}", ', decimal_mark: ","}'))
    assert "4 rows accepted" in lab.cli("retake").out
    assert landed(lab) == LOADED | {"e": ("NULL", None, None, None, None)}
    assert list(reasons(lab)) == ["f"]


def test_an_export_is_read_under_new_settings_where_nobody_edited_it(duck):
    deliver(duck.manifest(MANIFEST), ROWS[:4])
    duck.run(select="kind:landing")
    rows = export(duck)
    duck.edit("read: {}", SETTINGS)
    rows[1]["name"], rows[2]["seen"] = "NULL", "45352"
    resubmit(duck, rows)
    assert landed(duck) == {key: LOADED[key] for key in "abd"}
    assert list(reasons(duck)) == ["c"]


def test_a_rebuild_reads_rejects_and_landed_text_under_new_settings(duck):
    deliver(duck.manifest(MANIFEST), ROWS)
    duck.run()
    duck.edit("read: {}", SETTINGS)
    duck.cli("rebuild", "--select", "kind:landing")
    assert landed(duck) == LOADED | {"e": LOADED["a"]}
    duck.assert_sound()


@pytest.mark.slow
def test_a_rebuild_turns_a_column_of_numbers_into_times(duck):
    deliver(
        duck.manifest(MANIFEST.replace("seen: {type: timestamp", "seen: {type: integer")), [ROWS[3] | {"doc": None}]
    )
    duck.run()
    duck.manifest(MANIFEST.replace("read: {}", SETTINGS)).cli("rebuild")
    assert duck.value("SELECT seen FROM vault.vc_sat_profile") == MOMENT


def test_retake_asks_for_an_order_that_the_rejects_do_not_prove(duck):
    deliver(duck.manifest(MANIFEST), [{"id": "a", "born": "23.01.24"}, {"id": "b", "born": "23-JAN-24"}])
    duck.run(select="kind:landing")
    duck.edit("read: {}", "read: {first_year: 1950}")
    assert "date_order" in duck.cli("retake").text
    assert list(landed(duck)) == ["b"]
    duck.edit("1950", "1950, date_order: day_first")
    duck.cli("retake")
    assert landed(duck)["a"] == landed(duck)["b"]


@pytest.mark.slow
def test_retake_follows_a_corrected_decimal_mark_and_order(duck):
    duck.manifest(MANIFEST).edit("read: {}", 'read: {date_order: day_first, decimal_mark: ","}')
    deliver(duck, [{"id": "c", "born": "01/23/1964", "credit": "1.25"}])
    duck.run(select="kind:landing")
    duck.edit('day_first, decimal_mark: ","', 'month_first, decimal_mark: "."')
    duck.cli("retake")
    assert landed(duck) == {"c": (None, Decimal("1.25"), date(1964, 1, 23), None, None)}


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_number_at_a_path_keeps_every_digit(lab):
    totals = ["12345678901234567890.12", "1.0e2", '"1.5E+2"', "1.00000000000000000001"]
    lines = [f'{{"id": "{n}", "doc": {{"note": "a \\" 1e5", "total": {total}}}}}' for n, total in enumerate(totals)]
    lab.manifest(MANIFEST).write("customers/2024-01-01.jsonl", "\n".join(lines))
    lab.run(select="kind:landing")
    found = lab.rows("SELECT total FROM landing.customers ORDER BY id")
    assert found == [(Decimal(totals[0]),), (100,), (150,), (None,)]


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_tables_text_and_floats_load_if_they_fit(lab):
    lab.manifest(MANIFEST.replace("read: {}", "").replace("files: customers/*", "table: raw.customers"))
    lab.edit("applied_timestamp: filename", "applied_timestamp: {column: seen}")
    rows = [
        ("a", "434.99999999999994", "2024-03-09 17:00:00.1230009"),
        ("b", "434.999999999", "2024-03-09"),
        ("c", "1", "NULL"),
        ("d", "1", "0001-01-01T00:00+01:00"),
        ("e", "1", "9999-12-31T23:59-01:00"),
    ]
    selects = (
        f"SELECT '{key}' AS id, CAST('{credit}' AS FLOAT8) AS credit, '{seen}' AS seen" for key, credit, seen in rows
    )
    lab.sql("CREATE SCHEMA IF NOT EXISTS raw", f"CREATE TABLE raw.customers AS {' UNION ALL '.join(selects)}")
    lab.run(select="kind:landing")
    assert landed(lab) == {"a": (None, 435, None, MOMENT, None)}
    found = reasons(lab)
    assert "rounded" in found["b"]
    assert "before the year 1" in found["d"]
    assert (found["c"], found["e"]) == ("seen is not a valid timestamp", "seen is not in the years 1 to 9999")


@pytest.mark.engines("duckdb", "postgres")
@pytest.mark.slow_when(engine=["duckdb"])
def test_the_end_of_time_in_a_western_zone_survives_history_and_a_rebuild(lab):
    deliver(lab.manifest(MANIFEST.replace("Europe/Berlin", "America/Lima")), [{"id": "a", "seen": "9999-12-31 23:59"}])
    lab.run()
    before = lab.value("SELECT dv_hashdiff FROM vault.vc_sat_profile")
    assert "10000-01-01" in lab.cli("history", "--hub", "customer", "a", "--json").out
    lab.cli("rebuild", "--select", "kind:landing")
    assert lab.value("SELECT dv_hashdiff FROM vault.vc_sat_profile") == before


@pytest.mark.slow
def test_a_pushed_or_trial_row_is_read_under_the_settings(duck):
    duck.manifest(MANIFEST).edit("read: {}", SETTINGS)
    vault = TrialVault(duck.path, duck.directory / "trial")
    vault.deliver("customers", ROWS[:4], applied="2024-01-01")
    assert vault.rejects("customers") == []
    duck.edit("files: customers/*\n    applied_timestamp: filename", "pushed: true")
    duck.project.deliver("customers", ROWS[:4], db=duck.db, applied_timestamp="2024-01-01")
    assert landed(duck) == LOADED


def test_a_column_counts_as_retyped_whatever_its_rejects_add_to_their_reason(duck):
    rows = [{"id": str(number), "credit": text} for number, text in enumerate(["N/A", "5%", "low"])]
    deliver(duck.manifest(MANIFEST), rows)
    duck.run(select="kind:landing")
    assert "retyped" in duck.cli("drift", expect=None).out


def test_a_given_time_beyond_the_calendar_is_refused():
    with pytest.raises(UsageError, match="years 1 to 9999"):
        utc("0001-01-01T00:00+01:00")


@pytest.mark.parametrize("origin", ["files: customers/*", "table: raw.customers", "pushed: true"])
def test_a_decimal_with_room_for_all_digits_of_a_float_keeps_them(duck, origin):
    duck.manifest(CUSTOMERS.replace("files: customers/*", origin).replace("decimal(8,2)", "decimal(38,18)"))
    duck.edit("applied_timestamp: filename", "applied_timestamp: {column: seen}")
    duck.edit("name: text", "name: text\n      seen: date")
    row = {"id": "a", "name": "x", "seen": "2024-01-01", "credit": 0.8765432109876543}
    query = "SELECT 'a' AS id, 'x' AS name, '2024-01-01' AS seen, CAST('0.8765432109876543' AS DOUBLE) AS credit"
    if origin.startswith("pushed"):
        duck.project.deliver("customers", [row], db=duck.db)
    else:
        duck.sql("CREATE SCHEMA IF NOT EXISTS raw", f"CREATE TABLE raw.customers AS {query}")
        duck.sql(f"COPY raw.customers TO '{duck.write('customers/a.parquet', b'')}'")
        duck.run(select="kind:landing")
    assert duck.value("SELECT credit FROM landing.customers") == Decimal("0.8765432109876543")


def test_a_spreadsheets_number_for_a_day_is_never_taken_for_an_epoch(duck):
    cells = {"a": Shown(45352.5, "yyyy-mm-dd hh:mm"), "b": 1709294400000, "c": 45352.5, "d": 45352}
    duck.manifest(MANIFEST).write("customers/2024-01-01.xlsx", xlsx([["id", "seen"], *cells.items()]))
    duck.edit("read: {}", SETTINGS)
    duck.run(select="kind:landing")
    assert "0 rows accepted" in duck.cli("retake").out
    assert list(landed(duck)) == ["a", "b"]
    assert {key: "number for a day" in reason for key, reason in reasons(duck).items()} == {"c": True, "d": True}
