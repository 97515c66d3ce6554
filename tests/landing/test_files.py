"""However a file was saved, the vault is that of the clean file."""

import gzip
import io
import json
import os
import time
from datetime import date, datetime
from decimal import Decimal

import duckdb
import fsspec
import openpyxl
import pytest

from tests.support.lab import CUSTOMERS, FULL_CUSTOMERS

TYPED = CUSTOMERS.replace(
    "      name: text", "      name: text\n      born: date\n      seen: timestamp\n      active: boolean"
)
TYPED = TYPED.replace("[name, credit]", "[name, credit, born, seen, active]")
HEADER = ["id", "name", "credit", "born", "seen", "active"]
ROWS = [
    ("007", "Zoë", Decimal("1234.50"), date(1980, 2, 13), datetime(2024, 3, 1, 13, 5), True),
    ("NA", "NULL", Decimal("-7.00"), date(1990, 3, 4), datetime(2024, 3, 2, 0, 0, 1), False),
]
CLEAN = "\n".join(",".join(map(str, row)) for row in [HEADER, *ROWS]) + "\n"


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def records():
    return [
        json.dumps(dict(zip(HEADER, row, strict=True)), default=str).replace('"1234.50"', "1234.50") for row in ROWS
    ]


SAVED = {
    "german.csv": "sep=;\r\nKunden\r\n\r\nID;Name;Credit;Born;Seen;Active\r\n"
    "007;Zoë;1.234,5;13.02.1980;01.03.2024 13:05;WAHR\r\n"
    "NA;NULL;7-;4.3.1990;02.03.2024 00:00:01;FALSCH\r\n".encode("cp1252"),
    "american.txt": "id\tname\tcredit\tborn\tseen\tactive\r007\tZoë\t1,234.50\t2/13/1980\t3/1/2024 1:05 PM\tYes\r"
    "NA\tNULL\t(7)\tMarch 4, 1990\t2024/03/02 12:00:01 AM\tNo\r".encode("utf-16"),
    "clean.csv.gz": gzip.compress(CLEAN.encode()),
    "book.xlsx": workbook([["Notes"]], [["Customers"], [], HEADER, *ROWS]),
    "array.json": f"[{','.join(records())}]".encode("utf-8-sig"),
    "lines.jsonl": "\r\n\r\n".join(records()).encode(),
}


def loaded(lab):
    return lab.rows(
        "SELECT customer_id, name, credit, born, seen, active FROM vault.vc_sat_profile"
        " JOIN vault.hub_customer USING (dv_hashkey_hub_customer) ORDER BY 1"
    )


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it(duck, name):
    duck.manifest(TYPED).write(f"customers/2024-01-01_{name}", SAVED[name])
    if name == "german.csv":
        duck.edit("    columns:", "    read: {encoding: cp1252}\n    columns:")
    duck.run()
    assert loaded(duck) == ROWS


def test_parquet_with_a_source_time_zone(lab):
    lab.manifest(TYPED.replace("    columns:", "    timezone: Europe/Berlin\n    columns:"))
    clean = lab.write("clean.csv", CLEAN)
    (lab.directory / "customers").mkdir()
    duckdb.execute(f"COPY (FROM '{clean}' LIMIT 1) TO '{lab.directory}/customers/2024-07-01.parquet'")
    lab.write("customers/2024-07-02.csv", f"{','.join(HEADER)}\nNA,x,1,1990-03-04,2024-07-01 12:00,no\n")
    lab.run()
    assert lab.rows("SELECT dv_applied_timestamp, seen FROM vault.vc_sat_profile ORDER BY 1") == [
        (datetime(2024, 6, 30, 22), datetime(2024, 3, 1, 12, 5)),
        (datetime(2024, 7, 1, 22), datetime(2024, 7, 1, 10)),
    ]


@pytest.mark.parametrize(
    ("old", "new", "setting", "position", "value"),
    [
        ("1980-02-13", "01/02/1980", "date_order: day_first", 3, date(1980, 2, 1)),
        ("1234.50", '"1,230"', 'decimal_mark: ","', 2, Decimal("1.23")),
    ],
)
def test_what_is_ambiguous_is_held_until_a_setting_settles_it(duck, old, new, setting, position, value):
    duck.manifest(TYPED).write("customers/2024-01-01.csv", CLEAN.replace(old, new).replace("-7.00", "-7"))
    assert setting.partition(":")[0] in duck.run(expect=3).held[0].reason
    assert duck.count("landing.customers") == 0
    duck.edit("    columns:", f"    read: {{{setting}}}\n    columns:")
    duck.run()
    assert loaded(duck)[0][position] == value


def test_no_value_is_rounded_or_cut(lab):
    lines = [
        "a,,0.125,,,",
        "b,,1000000,,,",
        "c,,,2023-02-29,,",
        "d,,,2024-01-01 08:00,,",
        "e,,,,2024-01-01 24:00:01,",
    ]
    lab.manifest(TYPED).deliver(
        1, *lines, "f,,,1/2/80,,", "g,,,,,maybe", "h,,999999.990,2024-02-29,,", header=",".join(HEADER)
    )
    assert lab.run().rows_trapped == 7
    assert loaded(lab) == [("H", None, Decimal("999999.99"), date(2024, 2, 29), None, None)]
    assert lab.value("SELECT credit FROM errors.err_customers WHERE id = 'a'") == "0.125"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '[{"id": "a", "name": "x"}, {"id": "b"', "cut off"),
        ("a.json", '{"id": "a", "id": "b", "name": "x"}', "twice"),
        ("a.json", '{"id": "a", "name": ' + "[" * 100 + "]" * 100 + "}", "nested"),
        ("a.xlsx", workbook([["id", "name"], ["a", "x"]])[:-100], "cut off"),
        ("a.xlsx", workbook([["id", "name"], ["a", "=1+1"]]), "never been calculated"),
        ("a.xlsx", workbook([["id", "name"]], [["id", "name"]]), "sheet: NAME"),
        ("a.csv", "id\na\n", "lacks the column 'name'"),
    ],
    ids=range(7),
)
def test_a_broken_file_is_held_and_the_others_go_on(duck, name, content, cause):
    duck.manifest(CUSTOMERS).write(f"customers/2024-01-01{name}", content)
    duck.deliver(2, "b,fine")
    for _ in range(2):
        assert cause in duck.cli("run", expect=3).out
    assert duck.history() == {"B": [(2, "fine")]}


def test_rows_inside_a_json_document_on_object_storage(duck):
    url = f"memory://{duck.directory.name}"
    duck.manifest(
        CUSTOMERS.replace("customers/*", f"{url}/*.json\n    read: {{records: data.rows}}\n    marker: '{{stem}}.done'")
    )
    storage = fsspec.filesystem("memory")
    storage.pipe(f"{url}/2024-01-01.json", b'{"data": {"rows": [{"id": 7, "name": {"first": 1.10}}]}}')
    assert "marker" in duck.run().units[0].warnings[0]
    storage.pipe(f"{url}/2024-01-01.done", b"")
    duck.run()
    assert duck.history() == {"7": [(1, '{"first":1.10}')]}
    duck.assert_sound()


def test_a_file_settles_and_is_dated_by_its_modification(duck):
    path = duck.manifest(CUSTOMERS.replace("filename", "modified\n    settle: 1h")).deliver(1, "a,x")
    assert duck.run().rows_inserted == 0
    os.utime(path, (time.time(), 1_704_240_000))
    duck.run()
    assert duck.history() == {"A": [(3, "x")]}


def test_the_same_file_loads_once_and_changed_bytes_are_a_correction(duck):
    path = duck.manifest(CUSTOMERS).deliver(1, "a,x")
    duck.deliver(1, "a,x", suffix=" copy")
    duck.deliver(2, "a,x")
    assert duck.run().units[0].deliveries == 2
    path.touch()
    assert duck.run().rows_inserted == 0
    duck.deliver(1, "a,y")
    duck.run()
    path.unlink()
    duck.assert_sound()
    assert duck.history() == {"A": [(1, "y"), (2, "x")]}


def test_a_file_held_for_its_name_is_free_once_renamed(duck):
    path = duck.manifest(CUSTOMERS).write("customers/latest.csv", "id,name\na,x\n")
    duck.run(expect=3)
    path.rename(path.with_name("2024-01-01.csv"))
    assert duck.run().rows_inserted == 3


@pytest.mark.slow_when(engine=["snowflake"])
def test_thresholds_hold_a_whole_delivery(lab):
    lab.manifest(
        FULL_CUSTOMERS.replace(
            "    columns:", "    hold_when: {trapped_share: 30%, lost_keys_share: 0.5}\n    columns:"
        )
    )
    lab.deliver(1, "a,1", "b,1", "c,1", ",keyless")
    lab.deliver(2, "a,2", "b,2", ",keyless")
    lab.deliver(3, "a,3")
    lab.deliver(4)
    reasons = [held.reason for held in lab.run(expect=3).held]
    assert ["1 of its 3 rows" in reasons[0], "2 of the 3 keys" in reasons[1], "no rows" in reasons[2]] == [True] * 3
    assert (lab.count("landing.customers"), lab.count("errors.err_customers")) == (4, 1)


@pytest.mark.parametrize("suffix", ["json", "xlsx"])
def test_a_decimal_mark_applies_to_text_and_not_to_stored_numbers(duck, suffix):
    duck.manifest(CUSTOMERS.replace("8,2", "8,3"))
    rows = [{"id": "a", "name": 0.5, "credit": "1,250"}, {"id": "b", "name": "x", "credit": 1.251}]
    path = duck.write(f"customers/2024-01-01.{suffix}", json.dumps(rows))
    if suffix == "xlsx":
        workbook = openpyxl.Workbook()
        for row in [rows[0], *(row.values() for row in rows)]:
            workbook.active.append(list(row))
        workbook.save(path)
    assert "decimal_mark" in duck.run(expect=3).held[0].reason
    duck.edit("    columns:", '    read: {decimal_mark: ","}\n    columns:')
    duck.run()
    assert duck.rows("SELECT name, credit * 1000 FROM vault.vc_sat_profile ORDER BY 2") == [("0.5", 1250), ("x", 1251)]
