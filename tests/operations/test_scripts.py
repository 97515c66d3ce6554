"""`dvflow sql` and `dvflow doctor`."""

import pytest

from dvflow.engines import DIALECTS
from dvflow.operations.scripts import scripts
from tests.support import orders
from tests.support.lab import CUSTOMERS, cli


def test_the_deploy_scripts_make_a_vault_that_runs_without_ddl(lab):
    orders.create(lab.manifest(orders.ORDERS))
    vault = lab.workspace.vault
    with lab.connection() as engine:
        for path, statements in scripts(vault, DIALECTS[lab.engine](vault.settings.schemas.ledger)):
            for statement in statements if path.startswith("deploy/") else ():
                engine.execute(statement)
    orders.add(lab, ("o1", "new", 1))
    lab.run(ddl=False)
    assert orders.statuses(lab) == [(1, "new")]


@pytest.mark.parametrize("dialect", sorted(set(DIALECTS) - {"fabric"}))
def test_sql_writes_files_and_opens_nothing(duck, dialect):
    out = duck.manifest(CUSTOMERS).directory / "out"
    assert cli("sql", duck.path, "--dialect", dialect, "--out", out).code == 0
    assert {"load/sat_profile.sql", "deploy/2_customers.sql"} <= {str(path.relative_to(out)) for path in out.rglob("*")}
    assert not list(duck.directory.glob("*.duckdb"))


def test_the_doctor_finds_nothing_wrong_and_leaves_nothing(lab):
    outcome = cli("doctor", "--db", lab.db)
    diagnoses = 6 if lab.engine == "snowflake" else 5  # which also has masking
    assert (outcome.code, outcome.out.count("ok ")) == (0, diagnoses), outcome.text
    assert lab.rows("SELECT 1 FROM information_schema.tables WHERE LOWER(table_schema) LIKE '%doctor%'") == []


def test_one_manifest_serves_other_schemas(lab, monkeypatch):
    monkeypatch.setenv("STAGE", "prod")
    lab.manifest(CUSTOMERS + "schemas: {vault: 'dv_${STAGE:-dev}', ledger: '${STAGE}_ledger'}").deliver(1, "a,x")
    lab.run()
    assert (lab.count("dv_prod.hub_customer"), lab.count("prod_ledger.loads")) == (1, 2)
