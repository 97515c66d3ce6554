"""A value that nobody edited comes back from an export as it was. A corrected one is read as meant, or refused."""

import csv
import io
import json
import re
from datetime import date, datetime
from decimal import Decimal

import duckdb
import openpyxl
import pytest

from dvflow.engines.local import sharing_local_duckdb
from dvflow.errors import HeldError
from dvflow.intake.exports import UNCHANGED, read_export, write_export
from dvflow.intake.header import match_header
from dvflow.model.columns import BOOLEAN, DATE, FLOAT, INTEGER, JSON, TEXT, TIMESTAMP, Column, ColumnType
from dvflow.model.reject import Reject
from dvflow.model.source import Badge, FileOrigin, Reading, Source
from dvflow.testing import TrialVault
from tests.intake.support import run, source_of
from tests.landing.test_replay import COMMAS, map_and_replay
from tests.support.lab import CUSTOMERS, day
from tests.support.rejects import export, resubmit

DECIMAL = ColumnType("decimal", 30, 10)
MANIFEST = """
name: shop
badges: [{badge: crm}]
sources:
  - name: customers
    badge: crm
    ORIGIN
    timezone: Europe/Berlin
    applied_timestamp: {column: seen}
    columns: {id: text, code: text, big: integer, rate: "decimal(9,3)", ratio: float, ok: boolean, due: date,
      seen: timestamp, doc: json, kg: float}
hubs: [{name: customer, business_key: customer_id}]
hub_sources: [{hub: customer, source: customers, bk_column: id}]
satellites:
  - {name: profile, parent: customer, source: customers, attributes: [code, big, rate, ratio, ok, due, seen, doc, kg]}
"""
HEADER = ["id", "code", "big", "rate", "ratio", "ok", "due", "seen", "doc", "kg"]
VALUES = ["007", 123456789012345, 1.125, 0.30000000000000004, True, date(2024, 3, 1), datetime(2024, 1, 2, 8, 0, 30)]
ROW = (
    "'007' AS code, 123456789012345 AS big, 1.125 AS rate, CAST('0.30000000000000004' AS FLOAT8) AS ratio, TRUE AS ok,"
    " DATE '2024-03-01' AS due, TIMESTAMP '2024-01-02 08:00:30' AS seen, '[1.50]' AS doc, 2.5 AS kg"
)
TWINS = f"SELECT 'a' AS id, {ROW} UNION ALL SELECT NULL, {ROW}"


def saved(rows, mark, date_format):
    """The file that a spreadsheet saves, having read the numbers, dates and booleans that have no guard."""

    def cell(text):
        if re.fullmatch(r"-?\d+([.,]\d+)?", text):
            return f"{float(text.replace(',', '.')):.10G}".replace(".", mark)
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return date.fromisoformat(text).strftime(date_format)
        return text.upper() if text in ("true", "false") else text

    text = io.StringIO()
    writer = csv.writer(text, delimiter=";" if mark == "," else ",")
    writer.writerows([rows[0], *(map(cell, row.values()) for row in rows)])
    return text.getvalue()


def assert_twins_agree(lab, mark, date_format):
    """The row without a key gets one in a spreadsheet, and must then equal the row that was never trapped."""
    lab.run()
    lab.cli("resubmit", lab.write("fixed.csv", saved([row | {"id": "b"} for row in export(lab)], mark, date_format)))
    lab.run()
    first, second = lab.rows(f"SELECT {', '.join(HEADER[1:])}, dv_hashdiff FROM vault.vc_sat_profile")
    assert first == second
    assert first[:3] == ("007", 123456789012345, Decimal("1.125"))


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet", "xlsx"])
def test_every_type_survives_a_spreadsheet_with_other_conventions(duck, suffix):
    origin = 'files: "in.*"\n    read: {decimal_mark: ",", date_order: day_first, encoding: utf-16, delimiter: "|"}'
    duck.manifest(MANIFEST.replace("ORIGIN", origin))
    path, rows = duck.directory / f"in.{suffix}", [[key, *VALUES, "[1.50]", 2.5] for key in ("a", None)]
    if suffix == "csv":
        line = "|007|123456789012345|1,125|0,30000000000000004|wahr|01.03.2024|02.01.2024 08:00:30|[1.50]|2,5\n"
        path.write_text(f"{'|'.join(HEADER)}\na{line}{line}", "utf-16")
    elif suffix == "json":
        path.write_text(json.dumps([dict(zip(HEADER, row, strict=True)) for row in rows], default=str), "utf-16")
    elif suffix == "parquet":
        duckdb.sql(TWINS).write_parquet(str(path))
    else:
        workbook_of([HEADER, *rows]).save(path)
    assert_twins_agree(duck, ".", "%m/%d/%Y")


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_tables_values_survive_a_spreadsheet(lab):
    lab.manifest(MANIFEST.replace("ORIGIN", "table: raw.customers"))
    lab.sql("CREATE SCHEMA IF NOT EXISTS raw", f"CREATE TABLE raw.customers AS {TWINS}")
    assert_twins_agree(lab, ",", "%d.%m.%y")


def workbook_of(rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


@pytest.fixture(scope="module", autouse=True)
def one_local_database():
    with sharing_local_duckdb():
        yield


@pytest.fixture
def trip(tmp_path):
    """Export one value, put `returned` in its cell, and give what is read. `cells` replaces or removes other cells."""

    def go(type, stored, returned=None, *, delimiter=",", reason="", suffix="csv", cells=(), path=(), **reading):
        source = Source("s", Badge("b"), FileOrigin("*", Reading(**reading)), (Column("v", type, path=path),))
        rejects = [Reject("d1r2", "E_TYPE" if reason else "E_RULE", reason, day(1), "f.csv", 2, None, {"v": stored})]
        file = tmp_path / f"fix.{suffix}"
        write_export(file, source, rejects)
        if returned is not None:
            with file.open(encoding="utf-8-sig", newline="") as stream:
                (row,) = csv.DictReader(stream)
            row = {name: text for name, text in (row | {"v": returned} | dict(cells)).items() if text is not None}
            with file.open("w", encoding="utf-8", newline="") as stream:
                csv.writer(stream, delimiter=delimiter).writerows([row, row.values()])
            if suffix == "xlsx":
                workbook_of([list(row), list(row.values())]).save(file)
        with read_export(file, source, rejects, None) as corrected:
            return run(f"SELECT v FROM ({corrected.query})")[0][0]

    return go


SEMICOLONS = {"delimiter": ";"}
US = {"cells": {"dv_date_sample": "11/23/2001"}}
GERMAN = {"cells": {"dv_date_sample": "23.11.01"}}
RELEASED = {"cells": {"dv_date_sample": None}}  # the first release wrote no sample
UNGUARDED = {"cells": {"dv_applied_timestamp": "1/1/2024 0:00"}}


@pytest.mark.parametrize(
    ("type", "text"),
    [
        *((TEXT, text) for text in ["=1+1", "'a", "1-2", "SEPT2", "1 PM", "5 €", "WAHR", "Jan 5, 2024", "1E5", "-0"]),
        *((DECIMAL, text) for text in ["1.12345", "1234567890.12", "5%", "1,5"]),
        (DATE, "01/03/24"),
        (JSON, "true"),
    ],
)
def test_a_value_that_a_spreadsheet_would_change_is_guarded(trip, tmp_path, type, text):
    assert trip(type, text) == UNCHANGED
    assert f"'{text}" in (tmp_path / "fix.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("type", "stored", "returned", "options"),
    [
        (DECIMAL, "1.125", "1,125", SEMICOLONS | {"decimal_mark": "."}),
        (DECIMAL, "1.250", "1.25", {"decimal_mark": ","}),
        (DECIMAL, "1.125", 1.125, {"decimal_mark": ",", "suffix": "xlsx"}),
        (DECIMAL, "1.125", "1.125", {}),
        (DECIMAL, "1234.5", "1.234,50", SEMICOLONS),
        (DECIMAL, "0.00001", "1E-05", {}),
        (DECIMAL, "1,250", None, {}),
        (DECIMAL, "1.5 (?)", None, {"decimal_mark": ","}),
        (DATE, "2024-03-01", "3/1/2024", US | {"date_order": "day_first"}),
        (DATE, "2024-03-01", "01.03.24", GERMAN),
        (DATE, "2024-03-01", "01-Mar-24", {}),
        (DATE, "2024-03-01", "45352", {}),
        (DATE, "2024-03-01", "01/03/2024", RELEASED | {"date_order": "day_first"}),
        (DATE, "01/03/2024", None, {"date_order": "day_first"}),
        (TIMESTAMP, "2024-03-13 08:00:00.000000", "3/13/2024 8:00 AM", {}),
        (BOOLEAN, "true", "WAHR", {}),
        (TEXT, "007", "007", {}),
        (TEXT, "'a", "'a", UNGUARDED),
        (TEXT, "a\r\nb", "a\nb", {}),
        (TEXT, " ", "", {}),
        (TEXT, "\u00e9", "e\u0301", {}),
        (TEXT, "a\0b", None, {}),
        pytest.param(TEXT, "x" * 1_000_001, None, {}, id="huge"),
    ],
)
def test_a_value_in_another_spelling_is_unchanged(trip, type, stored, returned, options):
    assert trip(type, stored, returned, **options) == UNCHANGED


@pytest.mark.parametrize(
    ("type", "stored", "returned", "options", "meant"),
    [
        (DECIMAL, "x", "2.125", {}, "2.125"),
        (DECIMAL, "x", "2,125", SEMICOLONS | {"decimal_mark": "."}, "2.125"),
        (DECIMAL, "x", "2,125", {"decimal_mark": ","}, "2.125"),
        (DECIMAL, "x", "2.5", {"decimal_mark": ","}, "2.5"),
        (DECIMAL, "x", "1,234.50", {}, "1234.50"),
        (DECIMAL, "1.125", "1.13", {}, "1.13"),
        (DECIMAL, "1.125", "'1125", {}, "1125"),
        (DECIMAL, "0.30000000000000004", "0.3", {"reason": "v is not a valid decimal"}, "0.3"),
        (INTEGER, "1e3", "1000", {"reason": "v is not a valid integer"}, "1000"),
        (INTEGER, "123456789012", "123456789013", {}, "123456789013"),
        (INTEGER, "5", "", {}, None),
        (FLOAT, "5", "1,125E+20", {}, "1.125E+20"),
        (DATE, "x", "3/1/2024", US | {"date_order": "day_first"}, "2024-03-01"),
        (DATE, "x", "3/1/2024", {"date_order": "day_first"}, "2024-01-03"),
        (DATE, "2024-03-01", "1/3/2024", US, "2024-01-03"),
        (DATE, "01/03/24", "01/03/2024", RELEASED | {"date_order": "day_first"}, "2024-03-01"),
        (BOOLEAN, "maybe", "ja", {}, "true"),
        (TEXT, "007", "'7", {}, "7"),
        (TEXT, "007", "008", {}, "008"),
        (TEXT, "01234", "54321", UNGUARDED, "54321"),
        (TEXT, "007", "'abc", {}, "abc"),
        (TEXT, "Hooft", "'t Hooft", {}, "'t Hooft"),
        (TEXT, "cafÃ©", "café", {}, "café"),
    ],
)
def test_a_correction_is_read_as_it_is_meant(trip, type, stored, returned, options, meant):
    assert trip(type, stored, returned, **options) == meant


@pytest.mark.parametrize(
    ("type", "stored", "returned", "options", "cause"),
    [
        (DECIMAL, "x", "2,125", {"decimal_mark": "."}, "decimal mark or a thousands"),
        (DECIMAL, "1.125", "1.125", {"decimal_mark": ","}, "decimal mark or a thousands"),
        (DECIMAL, "x", "2.125", SEMICOLONS, "decimal mark or a thousands"),
        (DECIMAL, "1125", "1,125", SEMICOLONS, "decimal mark or a thousands"),
        (INTEGER, "x", "1.000", {}, "decimal mark or a thousands"),
        (DECIMAL, "1.125", "1125", {}, "for a thousands separator"),
        (DECIMAL, "1.125", 1125, {"suffix": "xlsx"}, "for a thousands separator"),
        (DECIMAL, "1.1250", "11,250", {"decimal_mark": ","}, "for a thousands separator"),
        (DECIMAL, "1.5", "01. Mai", SEMICOLONS, "for a date"),
        (DECIMAL, "0.1234567891", "0.123456789", {}, "rounded"),
        (INTEGER, "1234567890123456789", "1234567890123450000", {}, "rounded"),
        (INTEGER, "123456789012", "1.23457E+11", {}, "scientific"),
        (FLOAT, "123456789012", "1,23457E+11", SEMICOLONS, "scientific"),
        (DATE, "2024-03-01", "3/1/2024", RELEASED | {"date_order": "day_first"}, "day-first or month-first"),
        (DATE, "x", "3/1/2024", {}, "day-first or month-first"),
        (DATE, "01/03/24", "1/3/2024", US | {"date_order": "day_first"}, "day-first or month-first"),
        (DATE, "1924-03-13", "3/13/24", US, "two digits"),
        (TIMESTAMP, "2024-03-13 08:00:30", "3/13/2024 8:00", {}, "seconds"),
        (TEXT, "007", "7", {}, "leading zeros"),
        (TEXT, "1.50", "1,5", {}, "for a number"),
        (TEXT, "123456789012", "1.23457E+11", {}, "scientific"),
        (TEXT, "1-2", "2-Jan", UNGUARDED, "a date"),
        (TEXT, "=a", "#NAME?", {}, "formula"),
        (TEXT, "'a", "'a", {}, "apostrophes"),
        (TEXT, "Łódź", "?ód?", {}, "encoding"),
        (TEXT, "café", "cafÃ©", {}, "encoding"),
        pytest.param(TEXT, "x" * 40_000, "x" * 32_767, {}, "cut it off", id="long"),
        (JSON, "true", "TRUE", {}, "a boolean"),
        (TEXT, None, "a", {"path": ("doc", "v")}, "taken from 'doc'"),
        (TEXT, "a", "a", {"cells": {"dv_surplus": "b"}}, "slid"),
        (TEXT, "a", "a", {"cells": {"v": None}}, "lacks the column 'v'"),
    ],
)
def test_a_doubtful_cell_is_refused_with_its_cause(trip, type, stored, returned, options, cause):
    with pytest.raises(HeldError, match=cause):
        trip(type, stored, returned, **options)


def test_a_script_computes_with_an_exported_number(duck):
    duck.manifest(CUSTOMERS.replace("8,2", "8,4")).deliver(1, ",x,1.0625", header="id,name,credit")
    duck.run()
    (row,) = export(duck)
    resubmit(duck, [row | {"id": "a", "credit": 2 * float(row["credit"])}])
    duck.run()
    assert duck.history(column="credit") == {"A": [(1, 2.125)]}


def test_a_spreadsheet_alone_does_not_mend_a_row_with_too_many_values(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a, Smith,1.50,2", header="id,name,credit")
    duck.run()
    (row,) = export(duck)
    del row["dv_surplus"]
    assert "1 trapped again" in resubmit(duck, [row | {"name": "Smith", "credit": "1.5"}]).out


def test_only_a_typed_value_is_protected_again(duck):
    columns = "name: {type: text, obfuscate: first(3)}\n      born: {type: date, obfuscate: month}"
    duck.manifest(CUSTOMERS.replace("name: text", columns).replace("[name, credit]", "[name, born]"))
    duck.deliver(1, ",Al Bo,1980-06-17", ",Cy,1980-06-17", header="id,name,born")
    duck.run()
    first, second = export(duck)
    rows = [first | {"id": "a"}, second | {"id": "b", "name": "Cynthia", "born": "1981-02-13"}]
    duck.cli("resubmit", duck.write("fixed.csv", saved(rows, ".", "%m/%d/%Y")))
    duck.run()
    assert duck.history() == {"A": [(1, "Al ")], "B": [(1, "Cyn")]}
    assert duck.history(column="born") == {"A": [(1, date(1980, 6, 1))], "B": [(1, date(1981, 2, 1))]}


@pytest.mark.parametrize(
    ("manifest", "name", "content"),
    [
        (CUSTOMERS, "2024-01-01.csv", "id;name;credit;kg\na;x;1,5;1.251\n"),
        (COMMAS, "2024-01-01.dat", '{"id": "a", "name": "x", "kg": 1.251}'),
    ],
    ids=["proven by another column", "JSON under another name"],
)
def test_a_replay_does_not_guess_a_decimal_mark(duck, manifest, name, content):
    duck.manifest(manifest).write(f"customers/{name}", content)
    duck.run()
    assert "thousands separator" in map_and_replay(duck, 1, kg='type: "decimal(8,3)"').text


def test_a_trial_vault_gives_the_decimal_comma_only_to_numeric_columns(duck):
    vault = TrialVault(duck.manifest(COMMAS).path, duck.directory / "trial")
    vault.deliver("customers", [{"id": "a", "name": 1.5, "credit": 1.5}], applied=day(1))
    assert vault.sql("SELECT name, credit FROM landing.customers") == [("1.5", 1.5)]


@pytest.mark.parametrize(
    "columns",
    [
        ["id", "name", "active"],
        ["id", Column("name", TEXT, pii=True), "active"],
        [Column("name", TEXT, pii=True, optional=True)],
        ["active", Column("name", TEXT, protection="token", optional=True)],
    ],
)
def test_a_row_in_place_of_the_header_is_not_quoted(columns):
    with pytest.raises(HeldError) as held:
        match_header(["Nadine", "nadine@example.com", "active"], source_of(*columns))
    assert "adine" not in str(held.value)
