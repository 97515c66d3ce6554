"""The command as a whole: what it takes, what it writes and says, and how it fails."""

import gzip
import re
import runpy
import shutil

import openpyxl
import pytest

from tests.support.lab import ROOT, cli, day


def shop_samples(lab):
    data = ROOT / "examples/shop/data"
    return [
        lab.write("customers-2024-01-01.csv", (data / "customers/2024-01-01.csv").read_bytes()),
        lab.write("orders-2024-01-02.csv", (data / "orders/2024-01-02.csv").read_bytes()),
    ]


def test_two_small_files_give_two_hubs_a_link_and_suggestions_that_work(duck, start):
    shop = start(duck, *shop_samples(duck))
    assert shop.keys == {"customer": "customer_id", "order": "order_no"}
    assert shop.links == {"customer_order": ["customer_id>customer", "order_no>order"]}
    assert [one["name"] for one in shop.written["satellites"]] == ["customer_details", "order_details"]
    assert shop.said.endswith(f"dvflow run '{shop.path}'")
    shop.path.write_text(re.sub(r"(?m)^( *)# (?=dimensions:|- |  )", r"\1", shop.path.read_text()))
    shop.load()
    assert shop.rows("SELECT customer_id, city FROM marts.dim_customer ORDER BY 1") == [("C1", "Oslo"), ("C2", "Rome")]
    assert shop.count("vault.vc_sat_customer_order_eff") == 2


def test_the_output_fits_80_columns_and_names_each_guess(duck, monkeypatch):
    monkeypatch.chdir(duck.directory)
    out = cli("init", "new", "--from", duck.write("a.csv", "id,born\n1,1/23/64\n")).out
    assert max(map(len, out.splitlines())) < 80
    assert "applied_timestamp is modified" in out
    assert "first_year is 1950" in out


@pytest.mark.slow
def test_the_dag_and_the_definitions_load(duck, start):
    duck.sql("CREATE SCHEMA raw", "CREATE TABLE raw.shops AS SELECT 1 AS id, 'x' AS name")
    project = start(duck, "raw.shops", options=["--db", duck.db])
    dag = runpy.run_path(str(project.directory / "dags/vault.py"))["dag"]
    assert (dag.dag_id, bool(dag.tasks)) == ("my_new_vault", True)
    definitions = runpy.run_path(str(project.directory / "definitions.py"))["defs"]
    assert definitions.resolve_implicit_global_asset_job_def().execute_in_process().success
    assert duck.count("vault.hub_shop") == 1


@pytest.mark.parametrize(
    ("date", "companies"), [("2012-12-27", 497), pytest.param("2026-08-08", 503, marks=pytest.mark.slow)]
)
def test_a_snapshot_runs_with_no_edit(duck, start, date, companies):
    lab = start(duck, ROOT / f"data/sp500/{date}.csv")
    lab.run()
    assert lab.value("SELECT COUNT(symbol) FROM vault.hub_sp500") == companies
    assert lab.count("vault.vc_sat_sp500_details") == companies


@pytest.mark.slow
def test_several_formats_become_several_sources(duck, start):
    book = openpyxl.Workbook()
    for row in (["Stock list"], [], ["Name", "SKU"], ["Nut", "007"], ["Bolt", "008"]):
        book.active.append(row)
    book.save(duck.directory / "parts.xlsx")
    first_orders = "Order No;Total;Placed\n1;2.50;2024-01-01\n2;3.10;2024-01-01\n"
    lab = start(
        duck,
        duck.directory / "parts.xlsx",
        duck.write("orders-2024-01-01.csv", first_orders.encode("utf-16")),
        duck.write("orders-2024-01-02.csv", "Order No,Total,Placed,Note\n1,4.00,2024-01-01,late\n"),
        duck.write("calls.jsonl.gz", gzip.compress(b'{"who": "a", "note": "x"}\n' * 2 + b'{"who": "a", "note": "y"}')),
    )
    lab.load()
    assert lab.rows("SELECT sku FROM vault.hub_part ORDER BY 1") == [("007",), ("008",)]
    assert lab.value("SELECT CAST(SUM(total) AS TEXT) FROM vault.vc_sat_order_details") == "7.10"
    assert lab.rows("SELECT note FROM vault.vc_sat_call_details ORDER BY 1") == [("x",), ("y",)]


def test_each_sheet_with_rows_is_a_source_and_they_share_the_workbook(duck, start):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheets = {
        "Customers": [["customer_id", "name"], ["C1", "Acme"]],
        "Orders": [["order_no", "customer_id", "total"], ["O1", "C1", 5], ["O2", "C1", "#N/A"]],
        "Empty": [],
    }
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(duck.directory / "shop-2024-01-01.xlsx")
    lab = start(duck, duck.directory / "shop-2024-01-01.xlsx")
    assert [(one["name"], one["files"], one["read"]) for one in lab.written["sources"]] == [
        ("customers", "data/shop/*", {"sheet": "Customers"}),
        ("orders", "data/shop/*", {"sheet": "Orders", "null_values": ["#N/A"]}),
    ]
    assert "Left out the sheet 'Sheet'" in lab.said
    lab.run(select="kind:landing")
    assert lab.rows("SELECT order_no, total FROM landing.orders ORDER BY 1") == [("O1", 5), ("O2", None)]


def test_a_folder_with_dated_folders_parts_and_glob_characters(duck, start):
    for date, name in (("2024-01-01", "x"), ("2024-01-02", "y")):
        duck.write(f"in [1]/users/dt={date}/part-00000.csv", f"id,name\n1,{name}\n")
        duck.write(f"in [1]/users/dt={date}/part-00001.csv", "")
        duck.write(f"in [1]/users/dt={date}/_SUCCESS", "")
    duck.write("in [1]/README.md", "# Exports")
    lab = start(duck, duck.directory / "in [1]")
    assert "README.md, which is not named like a data file" in lab.said
    lab.load()
    found = lab.rows("SELECT dv_applied_timestamp, name FROM vault.vh_sat_user_details ORDER BY 1")
    assert found == [(day(1), "x"), (day(2), "y")]


def test_files_are_one_source_only_if_names_and_columns_agree(duck, start):
    duck.write("table1.csv", "id,name\n1,x\n")
    duck.write("table2.csv", "id,price\n1,2\n")
    duck.write("sales1.csv", "id,total\n1,2\n")
    duck.write("sales2.csv", "id,total\n2,2\n")
    duck.write("клиенты.csv", "id,city\n2,x\n")
    lab = start(duck, duck.directory / "*.csv")
    assert [source["name"] for source in lab.written["sources"]] == ["sales", "table1", "table2", "items"]


@pytest.mark.parametrize("content", [b"", b"%PDF-1", b"PK\x03\x04cut", b'"id","name"\n"1","cut o'])
def test_a_bad_sample_leaves_nothing_behind(duck, content):
    outcome = cli("init", duck.directory / "new", "--from", duck.write("a.csv", content))
    assert (outcome.code, "a.csv" in outcome.err, (duck.directory / "new").exists()) == (2, True, False)
    assert "vault.yaml" not in outcome.text


def test_a_full_disk_leaves_nothing_behind(duck, monkeypatch):
    def move_until_full(source, target):
        shutil.copytree(source, target) if source.is_dir() else shutil.copy(source, target)
        if len(list(target.parent.iterdir())) > 2:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(shutil, "move", move_until_full)
    outcome = cli("init", duck.directory / "new/deep", "--from", duck.write("a.csv", "id\n1\n"))
    assert (outcome.code, "No space left" in outcome.err, (duck.directory / "new").exists()) == (2, True, False)


def test_nothing_is_overwritten(duck):
    assert "not an empty directory" in cli("init", duck.directory, "--from", duck.write("a.csv", "id\n1\n")).err


@pytest.mark.parametrize(
    ("option", "message"),
    [("encoding", "Write KEY=VALUE"), ("encodng=x", "Did you mean 'encoding'"), ("encoding=x", "Unknown encoding")],
)
def test_a_wrong_read_option_is_refused(duck, option, message):
    outcome = cli("init", duck.directory / "new", "--from", duck.write("a.csv", "id\n1\n"), "--read", option)
    assert (outcome.code, message in outcome.err) == (2, True)


def test_a_table_of_changes_runs_with_no_edit(lab, start):
    lab.sql(
        "CREATE SCHEMA raw",
        "CREATE TABLE raw.accounts (opened DATE, account_no INTEGER, balance DECIMAL(8,2), updated_at TIMESTAMP)",
        "INSERT INTO raw.accounts VALUES ('2020-05-01', 1, 2.5, '2024-01-01'), ('2020-05-01', 1, 3, '2024-01-02')",
    )
    assert "has no table raw.acounts" in cli("init", lab.directory / "new", "--from", "raw.acounts", "--db", lab.db).err
    start(lab, "raw.accounts", options=["--db", lab.db]).load()
    assert lab.rows("SELECT account_no FROM vault.hub_account") == [("1",)]
    found = lab.rows("SELECT dv_applied_timestamp, balance FROM vault.vh_sat_account_details ORDER BY 1")
    assert found == [(day(1), 2.5), (day(2), 3)]


@pytest.mark.slow
def test_a_table_in_a_layers_schema_is_dated_by_when_its_rows_were_true(duck, start):
    duck.sql(
        "CREATE SCHEMA landing",
        "CREATE TABLE landing.people (id TEXT, birth_date DATE, valid_until DATE, created_at DATE, big DECIMAL(38,0))",
        f"INSERT INTO landing.people VALUES ('a', '1980-01-01', '9999-12-31', '2024-01-03', {10**20})",
    )
    start(duck, "landing.people", options=["--db", duck.db]).load()
    assert duck.rows("SELECT dv_applied_timestamp, big FROM vault.vc_sat_person_details") == [(day(3), 10**20)]


def test_a_key_that_repeats_beyond_the_first_rows_is_not_taken(duck, start, monkeypatch):
    monkeypatch.setattr("dvflow.scaffold.from_tables._ROWS_SAMPLED", 30)
    duck.sql(
        "CREATE SCHEMA raw", "CREATE TABLE raw.stock AS SELECT range % 40 AS sku, range // 40 AS shop_id FROM range(80)"
    )
    assert start(duck, "raw.stock", options=["--db", duck.db]).keys == {"stock": ["sku", "shop_id"]}
