import gzip

import openpyxl
import pytest

from tests.support.lab import ROOT, Lab, cli, day


def start(duck, *files):
    lab = Lab(duck.directory / "My new vault", "duckdb", duck.db)
    outcome = cli("init", lab.directory, "--from", *files)
    assert outcome.code == 0, outcome.text
    lab.run()
    return lab


@pytest.mark.parametrize(("day", "companies"), [("2012-12-27", 497), ("2026-08-08", 503)])
def test_a_snapshot_runs_with_no_edit(duck, day, companies):
    lab = start(duck, ROOT / f"data/sp500/{day}.csv")
    assert lab.value("SELECT COUNT(symbol) FROM vault.hub_sp500") == companies
    assert lab.count("vault.vc_sat_sp500_details") == companies


def test_several_formats_become_several_sources(duck):
    book = openpyxl.Workbook()
    for row in (["Stock list"], [], ["Name", "SKU"], ["Nut", "007"], ["Bolt", "008"]):
        book.active.append(row)
    book.save(duck.directory / "parts.xlsx")
    lab = start(
        duck,
        duck.directory / "parts.xlsx",
        duck.write(
            "orders-2024-01-01.csv", "Order No;Total;Placed\n1;2.50;2024-01-01\n2;3.10;2024-01-01\n".encode("utf-16")
        ),
        duck.write("orders-2024-01-02.csv", "Order No,Total,Placed,Note\n1,4.00,2024-01-01,late\n"),
        duck.write("calls.jsonl.gz", gzip.compress(b'{"who": "a", "tag": "x"}\n' * 2 + b'{"who": "a", "tag": "y"}')),
    )
    assert lab.rows("SELECT sku FROM vault.hub_parts ORDER BY 1") == [("007",), ("008",)]
    assert lab.value("SELECT CAST(SUM(total) AS TEXT) FROM vault.vc_sat_orders_details") == "7.10"
    assert lab.rows("SELECT tag FROM vault.vc_sat_calls_details ORDER BY 1") == [("x",), ("y",)]


@pytest.mark.parametrize("content", [b"", b"%PDF-1", b"PK\x03\x04cut"])
def test_a_bad_sample_leaves_nothing_behind(duck, content):
    outcome = cli("init", duck.directory / "new", "--from", duck.write("a.csv", content))
    assert (outcome.code, "a.csv" in outcome.err, (duck.directory / "new").exists()) == (2, True, False)


def test_nothing_is_overwritten(duck):
    assert "not an empty directory" in cli("init", duck.directory, "--from", duck.write("a.csv", "id\n1\n")).err


def test_a_table_of_changes_runs_with_no_edit(lab):
    lab.sql(
        "CREATE SCHEMA raw",
        "CREATE TABLE raw.accounts (opened DATE, account_no INTEGER, balance DECIMAL(8,2), updated_at TIMESTAMP)",
        "INSERT INTO raw.accounts VALUES ('2020-05-01', 1, 2.5, '2024-01-01'), ('2020-05-01', 1, 3, '2024-01-02')",
    )
    assert "has no table raw.acounts" in cli("init", lab.directory / "new", "--from", "raw.acounts", "--db", lab.db).err
    assert cli("init", lab.directory / "new", "--from", "raw.accounts", "--db", lab.db).code == 0
    Lab(lab.directory / "new", lab.engine, lab.db).run()
    assert lab.rows("SELECT account_no FROM vault.hub_accounts") == [("1",)]
    found = lab.rows("SELECT dv_applied_timestamp, balance FROM vault.vh_sat_accounts_details ORDER BY 1")
    assert found == [(day(1), 2.5), (day(2), 3)]


def test_an_unnamed_index_column_does_not_hide_the_header(duck):
    sample = duck.write("firms.csv", ",id,name\n0,C1,Acme\n1,C2,Bolt\n")
    assert cli("init", duck.directory / "new", "--from", sample).code == 0
    Lab(duck.directory / "new", "duckdb", duck.db).run()
    assert duck.rows("SELECT id, name FROM landing.firms ORDER BY 1") == [("C1", "Acme"), ("C2", "Bolt")]


def test_a_pair_of_keys_wrapped_json_and_phone_numbers(duck):
    lines = "order_id,line_no,price,phone\n1,1,2.50,+4712345678\n1,2,3.50,+4712345678\n2,1,4.50,+4787654321\n"
    users = '{"meta": {"page": 1}, "data": [{"id": "a", "city": "Oslo"}, {"id": "b", "city": "Rome"}]}'
    lab = start(duck, duck.write("lines.csv", lines), duck.write("users.json", users))
    assert lab.rows("SELECT order_id, line_no FROM vault.hub_lines ORDER BY 1, 2") == [
        ("1", "1"),
        ("1", "2"),
        ("2", "1"),
    ]
    assert lab.value("SELECT MIN(phone) FROM vault.vc_sat_lines_details") == "+4712345678"
    assert lab.rows("SELECT id FROM vault.hub_users ORDER BY 1") == [("A",), ("B",)]


def test_numbered_files_of_different_kinds_are_not_merged(duck):
    files = duck.write("table1.csv", "id,name\n1,x\n"), duck.write("table2.csv", "id,price\n1,2\n")
    assert "a name of its own" in cli("init", duck.directory / "new", "--from", *files).err


def test_a_table_in_a_layers_schema_is_dated_by_when_its_rows_were_true(duck):
    duck.sql(
        "CREATE SCHEMA landing",
        "CREATE TABLE landing.people (id TEXT, birth_date DATE, valid_until DATE, created_at DATE, big DECIMAL(38,0))",
        f"INSERT INTO landing.people VALUES ('a', '1980-01-01', '9999-12-31', '2024-01-03', {10**20})",
    )
    assert cli("init", duck.directory / "new", "--from", "landing.people", "--db", duck.db).code == 0
    Lab(duck.directory / "new", "duckdb", duck.db).run()
    assert duck.rows("SELECT dv_applied_timestamp, big FROM vault.vc_sat_people_details") == [(day(3), 10**20)]


def test_a_key_is_unique_in_every_sample_and_a_lone_record_is_a_row(duck):
    lab = start(
        duck,
        duck.write("sales-2024-01-01.csv", "shop_id,sale_id,note\n1,1,x\n1,2,y\n"),
        duck.write("sales-2024-01-02.csv", "shop_id,sale_id,note\n1,3,z\n"),
        duck.write("basket.json", '{"basket_id": 7, "lines": [{"sku": "a"}]}'),
    )
    assert (lab.count("vault.hub_sales"), lab.value("SELECT basket_id FROM vault.hub_basket")) == (3, "7")
