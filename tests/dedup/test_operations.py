import psycopg
import pytest

from dvflow import ManifestError
from tests.support import snowflake, snowflake_shim
from tests.support.lab import cli
from tests.support.trades import append, create, manifest

ROWS = [(1, 1, 1, "x"), (2, 2, 1, "x"), (3, 1, 2, "x")]


def ids(lab):
    return [id for (id,) in lab.rows("SELECT _id FROM raw.trades ORDER BY 1")]


def test_the_view_its_columns_and_its_coverage(lab):
    create(lab.manifest(manifest("v3, is_duplicate_column: true, ranking: [_ingested_at asc]")))
    append(lab, ROWS)
    lab.cli("deploy")
    assert ids(lab) == []
    assert "never been refreshed" in lab.cli("coverage", expect=1).out
    lab.run()
    assert ids(lab) == [1, 3]
    with lab.connection() as engine:
        names = [column.name.lower() for column in engine.columns(lab.project.units[0].relation)]
    assert names == ["_id", "_ingested_at", "a", "b", "_is_duplicate", "_dedup_finished_at"]
    lab.cli("coverage", "--up-to", "2024-02-01")
    assert lab.cli("coverage", "--up-to", "2100-01-01", "--json", expect=1).json["dedup"][0]["behind"] > 0
    assert "is covered to" in lab.cli("status").out
    assert lab.rows("SELECT name, refreshes FROM dvflow.dedup_health") == [("trades", 1)]
    lab.sql("DELETE FROM dvflow.dedups")
    assert ids(lab) == []
    lab.manifest(manifest("v2, seam: 2024-01-02")).run()
    assert ids(lab) == [2, 3]


@pytest.mark.parametrize("table", ["raw.trades_raw", "raw.trades"])
@pytest.mark.slow_when(engine=["snowflake"])
def test_a_cutover_compares_first_and_can_be_undone(lab, table):
    create(lab.manifest(manifest("v1", table)), flags=True, table=table)
    append(lab, ROWS, table)
    lab.run()
    lab.manifest(manifest("v3, ranking: [_id asc]"))
    assert "dvflow cutover" in lab.run(expect=1).failed[0].error
    assert "nothing was switched" in lab.cli("cutover", expect=1).err
    lab.manifest(manifest("v3")).cli("cutover")
    assert ids(lab) == [2, 3]
    append(lab, [(4, 3, 2, "x")])
    lab.run()
    assert ids(lab) == [2, 4]
    lab.manifest(manifest("v1", table)).cli("cutover", "--undo")
    lab.run()
    assert lab.rows("SELECT _id FROM raw.trades WHERE NOT _is_duplicate ORDER BY 1") == [(2,), (4,)]


@pytest.mark.engines("duckdb", "postgres")
def test_deleted_rows_rebuild_and_a_repeated_id_is_refused(lab):
    create(lab.manifest(manifest("v3")))
    append(lab, ROWS)
    lab.run()
    lab.sql("DELETE FROM raw.trades_raw WHERE _id = 2")
    lab.run()
    assert ids(lab) == [1, 3]
    append(lab, [(3, 9, 5, "x")])
    assert "NULL or repeated" in lab.run(expect=1).failed[0].error


@pytest.mark.engines("postgres")
def test_real_roles_see_the_view_alone_and_keep_it_through_a_cutover(lab):
    loader, reader, admin = (f"{kind}_{lab.db.rpartition('/')[2]}" for kind in ("loader", "reader", "admin"))
    create(lab.manifest(manifest("v3")), flags=True, table="raw.trades")
    append(lab, ROWS, "raw.trades")
    lab.sql(*(f"CREATE ROLE {role} LOGIN" for role in (loader, reader, admin)))
    lab.sql(f"GRANT USAGE ON SCHEMA raw TO {reader}", f"GRANT SELECT ON raw.trades TO {reader}")
    lab.cli("cutover")
    lab.cli("probe-access", "--reader", reader)
    lab.sql(
        cli("grants", lab.path, "--dialect", "postgres", "--loader", loader, "--reader", reader, "--admin", admin).out
    )
    append(lab, [(4, 3, 2, "x")])
    assert lab.project.run(lab.db.replace("postgres@", f"{loader}@"), ddl=False).exit_code == 0
    with psycopg.connect(lab.db.replace("postgres@", f"{reader}@")) as connection:
        assert connection.execute("SELECT _id FROM raw.trades ORDER BY 1").fetchall() == [(2,), (4,)]
    assert lab.value("SELECT viewowner FROM pg_views WHERE viewname = 'dedup_health'") == admin
    lab.sql(
        f"GRANT SELECT ON raw.trades_dup TO {reader}",
        f"ALTER DEFAULT PRIVILEGES IN SCHEMA raw GRANT SELECT ON TABLES TO {reader}",
    )
    faults = lab.cli("probe-access", "--reader", reader, expect=1).out
    assert "can read raw.trades_dup" in faults
    assert "future tables" in faults


@pytest.mark.engines("snowflake")
@pytest.mark.skipif(snowflake.REAL_CONNECTION is not None, reason="Reaches into the fake")
def test_a_dynamic_table_is_verified(lab):
    account = snowflake_shim.account(lab.db.rpartition("=")[2])
    create(lab.manifest(manifest("v2, lag: 5m")))
    lab.cli("deploy")
    (made,) = [sql for sql in account.log if "DYNAMIC TABLE" in sql]
    assert "TARGET_LAG = '300 seconds'\nWAREHOUSE = \"WH\"\nREFRESH_MODE = INCREMENTAL\nINITIALIZE = ON_CREATE" in made
    table = account.dynamic["RAW.TRADES_DEDUP"]
    table.action = "FULL"
    assert [bool(lab.run().units[0].warnings) for _ in range(2)] == [False, True]
    table.state = "SUSPENDED"
    assert "SUSPENDED" in lab.run(expect=1).failed[0].error
    lab.cli("probe-access", "--reader", "analyst", expect=1)
    assert "USE SECONDARY ROLES NONE" in account.log


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ("v1}, {name: other, table: raw.trades_raw, key: a", "cannot run beside"),
        ("v3, reader_tables: ['raw.*']", "future tables"),
        ("v3, reader_tables: [raw.trades_dup]", "would show duplicates"),
        ("v1, seam: 2024-01-01", "no seam"),
    ],
)
def test_manifest_errors(duck, shape, message):
    with pytest.raises(ManifestError, match=message):
        duck.manifest(manifest(shape)).project.plan()


@pytest.mark.engines("duckdb", "postgres")
@pytest.mark.parametrize("id_type", ["BIGINT", "TEXT"])
def test_a_purge_does_not_hide_a_late_row(lab, id_type):
    create(lab.manifest(manifest("v3")))
    lab.sql(f"ALTER TABLE raw.trades_raw ALTER COLUMN _id TYPE {id_type}")
    append(lab, ROWS)
    lab.run()
    lab.sql("DELETE FROM raw.trades_raw WHERE a = 2")
    append(lab, [(4, 1, 9, "x")])
    lab.run()
    assert list(map(int, ids(lab))) == [2, 4]


def test_v1_refuses_another_key_until_its_flags_are_cleared(duck):
    create(duck.manifest(manifest("v1")), flags=True)
    append(duck, ROWS)
    duck.run()
    duck.edit("[a, b]", "[b]")
    assert "flagged by the key [a, b]" in duck.run(expect=1).failed[0].error
    duck.sql("UPDATE raw.trades_raw SET _dedup_finished_at = NULL")
    duck.run()
    assert ids(duck) == [2]
