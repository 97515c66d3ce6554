"""The commands that only read need no right to write."""

import os
import re
import shutil
import subprocess
import sys

import duckdb
import pytest

from dvflow.engines.base import Engine
from dvflow.errors import DvflowError
from tests.support import bank, orders
from tests.support.lab import CUSTOMERS, cli

SHOP = (
    CUSTOMERS.replace("name: text", "name: {type: text, pii: true}").replace(
        "    delivery: delta\n", "    persistent_staging: {key: [id]}\n"
    )
    + "timeouts: {lock: 1s}\n"
)
HOLD_OPEN = "import duckdb, sys; held = duckdb.connect(sys.argv[1], read_only=True); print(flush=True); input()"
WITHOUT_WRITING = """
import os, sys
from dvflow.cli import main

assert not os.access(sys.argv[1], os.W_OK) and not os.access(os.path.dirname(sys.argv[1]), os.W_OK)
sys.exit(max(main(command.split("\\t")) for command in sys.argv[2:]))
"""


def reading_commands(lab, db):
    options = [
        ["status", "--deliveries"],
        ["check"],
        ["history", "--hub", "customer", "a"],
        ["report", "--out", lab.directory / "report.html"],
        ["rejects"],
        ["rejects", "--export", lab.directory / "rejects.csv"],
        ["drift"],
        ["profile"],
        ["deploy", "--dry-run"],
        ["backfill", "--from", "2024-01-01", "--to", "2025-01-01", "--dry-run"],
    ]
    return [[name, str(lab.path), "--db", str(db), *map(str, rest)] for name, *rest in options]


def load(lab):
    lab.manifest(SHOP).deliver(1, "a,Ann,1,Oslo", "b,Bo,much,Rome", header="id,name,credit,city")
    lab.run()
    lab.deliver(2, "a,Anne")


def assert_all_answer(lab, db):
    for command in reading_commands(lab, db):
        outcome = cli(*command)
        assert outcome.code == 0, (command, outcome.text)
    assert "much" in (lab.directory / "rejects.csv").read_text()


def grant(lab, kind):
    """Makes a role with what `dvflow grants` prints for it and nothing else, and returns its address."""
    database = lab.db.rpartition("/")[2]
    role = f"{kind}_{database}"
    lab.sql(f"CREATE ROLE {role} LOGIN", cli("grants", lab.path, "--dialect", "postgres", f"--{kind}", role).out)
    if kind == "inspector":
        lab.sql(
            f"REVOKE TEMPORARY, CREATE ON DATABASE {database} FROM PUBLIC",
            f"ALTER ROLE {role} SET default_transaction_read_only = on",
        )
    return lab.db.replace("postgres@", f"{role}@")


def test_a_read_only_file_in_a_read_only_folder(duck):
    # Permissions bind root only once it has given up its capabilities.
    as_user = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    if as_user and not shutil.which("setpriv"):
        pytest.skip("As root, this test needs setpriv")
    load(duck)
    archive = duck.directory / "archive"
    archive.mkdir()
    db = shutil.copy(duck.db, archive / "shop.duckdb")
    attached = shutil.copy(duck.db, archive / "vault.duckdb")  # named like a schema, so it is opened in another way
    (archive / "vault.duckdb.lock").touch()
    files = set(archive.iterdir())
    for file in files:
        file.chmod(0o444)
    archive.chmod(0o555)
    commands = ["\t".join(command) for command in [*reading_commands(duck, db), reading_commands(duck, attached)[0]]]
    done = subprocess.run(
        [*as_user, sys.executable, "-c", WITHOUT_WRITING, db, *commands], capture_output=True, text=True
    )
    archive.chmod(0o755)
    assert done.returncode == 0, done.stderr
    assert "much" in (duck.directory / "rejects.csv").read_text()
    assert set(archive.iterdir()) == files


def test_a_file_that_another_program_is_reading(duck):
    load(duck)
    orders.create(duck)
    orders.add(duck, ("o1", "new", 1))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD_OPEN, duck.db], **pipes) as dashboard:
        assert dashboard.stdout.readline()
        assert duck.cli("status", "--json").json["sources"][0]["loaded"] == 1
        assert duck.project.check(duck.db) == []
        started = cli("init", duck.directory / "new", "--from", "raw.orders", "--db", duck.db)
        assert started.code == 0, started.text
        dashboard.communicate(b"\n")


def test_a_file_that_the_calling_program_has_open(duck):
    load(duck)
    for read_only in (True, False):
        with duckdb.connect(duck.db, read_only=read_only):
            assert duck.project.check(duck.db) == []


@pytest.mark.parametrize("manifest", [CUSTOMERS, orders.ORDERS + "dedup: [{name: d, table: raw.d_raw, key: [id]}]"])
def test_a_missing_file_is_not_created(duck, manifest):
    duck.manifest(manifest)
    for command in reading_commands(duck, duck.db):
        outcome = cli(*command)
        assert "Unexpected" not in outcome.text
        assert outcome.code == 0 or command[0] not in ("status", "report", "deploy", "backfill"), outcome.text
    with pytest.raises(DvflowError, match="not deployed"):
        duck.project.check(duck.db)
    assert list(duck.directory.glob("test.duckdb*")) == []


@pytest.mark.engines("postgres")
def test_the_inspector_can_run_them_and_change_nothing(lab):
    load(lab)
    assert_all_answer(lab, grant(lab, "inspector"))
    granted = "SELECT DISTINCT privilege_type FROM information_schema.table_privileges WHERE grantee LIKE 'inspector%'"
    assert lab.rows(granted) == [("SELECT",)]
    reader = grant(lab, "reader")
    for name in ("status", "check"):  # a role that sees too little gets no empty answer
        outcome = cli(name, lab.path, "--db", reader)
        assert (outcome.code, "permission denied" in outcome.err) == (1, True), outcome.text


@pytest.mark.engines("postgres")
def test_the_inspector_reads_tables_rules_and_dedup_entries(lab):
    bank.install(lab)
    lab.run()
    db = grant(lab, "inspector")
    report = ["report", "--out", lab.directory / "report.html"]
    for name, *rest in (["status"], ["check"], ["coverage"], ["history", "--hub", "account", "A1"], report):
        outcome = cli(name, lab.path, "--db", db, *rest)
        assert outcome.code == 0, outcome.text
        assert "Note:" not in outcome.text


@pytest.mark.engines("postgres")
def test_the_loader_may_trap_a_row_that_a_later_one_contradicts(lab):
    orders.create(lab.manifest(orders.ORDERS))
    lab.cli("deploy")
    db = grant(lab, "loader")
    for status in ("new", "paid"):
        orders.add(lab, ("o1", status, 1))
        outcome = cli("run", lab.path, "--db", db, "--no-ddl")
        assert outcome.code == 0, outcome.text
    assert lab.count("landing.orders WHERE dv_is_trapped") == 2


@pytest.mark.engines("postgres")
def test_the_loader_may_trap_a_row_that_a_later_part_contradicts(lab):
    lab.manifest(CUSTOMERS.replace("delivery: delta", "parts: true")).cli("deploy")
    db = grant(lab, "loader")
    for name in ("Ann", "Anne"):
        lab.deliver(1, f"a,{name}", suffix=f"_{name}")
        outcome = cli("run", lab.path, "--db", db, "--no-ddl")
        assert outcome.code == 0, outcome.text
    assert lab.count("landing.customers WHERE dv_is_trapped") == 2


@pytest.mark.slow
@pytest.mark.engines("snowflake")
def test_on_snowflake_they_only_query_what_the_inspector_is_granted(lab, monkeypatch):
    load(lab)
    script = cli("grants", lab.path, "--dialect", "snowflake", "--loader", "l", "--inspector", "i").out
    granted = set(re.findall(r'GRANT SELECT ON \w+ (\S+) TO ROLE "(?:I|PUBLIC)"', script))
    assert "IS_ROLE_IN_SESSION('I')" in script
    sent, run = [], Engine.run
    monkeypatch.setattr(Engine, "run", lambda engine, sql: sent.append(sql) or run(engine, sql))
    assert_all_answer(lab, lab.db)
    assert {sql.split()[0] for sql in sent} <= {"SELECT", "WITH", "DESCRIBE", "SHOW", "BEGIN", "COMMIT"}
    assert set(re.findall(r'(?:FROM|JOIN|TABLE) ("\w+"\."\w+")', "\n".join(sent))) <= granted


@pytest.mark.slow
@pytest.mark.engines("snowflake")
def test_check_refuses_a_role_that_reads_masked_values(lab):
    load(lab)
    lab.sql("UPDATE dvflow.mask_probe SET probe = NULL")  # as the policy shows it
    assert "--inspector" in lab.cli("check", expect=1).err
