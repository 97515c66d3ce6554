"""What only Snowflake has, against fakesnow and the shim."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from snowflake.connector.errors import ProgrammingError

from dvflow.operations.waiting import source_waiting
from tests.support import orders, snowflake
from tests.support.lab import CUSTOMERS, cli
from tests.support.snowflake_shim import fail_with, once

pytestmark = [
    pytest.mark.engines("snowflake"),
    pytest.mark.skipif(snowflake.REAL_CONNECTION is not None, reason="Reaches into the fake"),
]
CAPTURE = "STAGING.STR_ERP_ORDERS_TO_LANDING"
LOADER = "STAGING.STR_ERP_ORDERS_TO_SAT_ORDER_STATUS_DV_HASHKEY_HUB_ORDER"


@pytest.fixture
def kappa(lab):
    orders.create(lab.manifest(orders.ORDERS))
    orders.add(lab, ("o1", "new", 1))
    return lab


def has_data(lab, stream):
    return lab.value(f"SELECT SYSTEM$STREAM_HAS_DATA('{stream}')")


def test_initial_rows_and_later_ones_load_in_one_run_and_streams_are_made_once(kappa, account):
    kappa.cli("deploy")
    orders.add(kappa, ("o1", "paid", 2))
    kappa.run()
    assert orders.statuses(kappa) == [(1, "new"), (2, "paid")]
    account.log.clear()
    account.streams[CAPTURE].has_false_positive = account.streams[LOADER].has_false_positive = True
    assert kappa.run().rows_inserted == 0
    assert not has_data(kappa, CAPTURE)
    assert not has_data(kappa, LOADER)
    assert not [sql for sql in account.log if re.match("CREATE.* STREAM", sql)]


def test_a_failed_load_keeps_its_offset_and_a_changed_view_its_backlog(kappa, account):
    once(account, 'INSERT INTO "DVFLOW"."LOADS"', fail_with(100038))
    kappa.run(select="+kind:staging")
    assert "100038" in kappa.run(select="kind:satellite", expect=1).failed[0].error
    assert has_data(kappa, LOADER)
    kappa.edit("status: text,", "status: text, channel: {type: text, optional: true},")
    kappa.edit("[status]", "[status, channel]")
    orders.add(kappa, ("o1", "paid", 2))
    kappa.run()
    assert orders.statuses(kappa) == [(1, "new"), (2, "paid")]


def test_stale_streams(kappa, account):
    kappa.run()
    account.streams[CAPTURE].stale_after = datetime.now(UTC) + timedelta(days=1)
    orders.add(kappa, ("o1", "paid", 2))  # or the question itself would keep it fresh
    assert "goes stale at" in kappa.cli("status").out
    account.streams[CAPTURE].is_stale = account.streams[LOADER].is_stale = True
    assert "dvflow recover" in kappa.run(expect=1).failed[0].error
    kappa.cli("recover")
    kappa.run()
    assert orders.statuses(kappa) == [(1, "new"), (2, "paid")]
    assert kappa.count("landing.orders") == 2


@pytest.mark.parametrize("fault", ["lock timeout", "rolled back by the server", "stale read"])
def test_a_worker_that_lacks_its_lock_writes_nothing_and_tries_again(lab, account, fault):
    lab.manifest(CUSTOMERS).deliver(1, "a,x")
    lab.run(exclude="kind:satellite")
    start, action = {
        "lock timeout": ("UPDATE", fail_with(625)),
        "rolled back by the server": ('INSERT INTO "VAULT"', lambda session: session.end("ROLLBACK")),
        "stale read": ('INSERT INTO "DVFLOW"."TURNS"', lambda _: 'DELETE FROM "DVFLOW"."TURNS" WHERE FALSE'),
    }[fault]
    once(account, start, action)
    lab.run()
    assert account.intercept is None
    assert account.log.count("ROLLBACK") == 1
    assert lab.count("vault.sat_profile") == 2


def test_warehouses_tags_and_query_ids(lab, account, monkeypatch):
    from snowflake.connector.connection import SnowflakeConnection

    tags, send = set(), SnowflakeConnection.cmd_query
    monkeypatch.setattr(
        SnowflakeConnection,
        "cmd_query",
        lambda *args, **kwargs: tags.add((kwargs["statement_params"] or {}).get("QUERY_TAG")) or send(*args, **kwargs),
    )
    lab.manifest(CUSTOMERS + "warehouses: {default: small, satellite: large}").deliver(1, "a,x")
    lab.run(run_id="nightly")
    assert [sql for sql in account.log if sql.startswith("USE")][-1] == 'USE WAREHOUSE "LARGE"'
    assert '{"application": "dvflow", "unit": "sat_profile", "run": "nightly"}' in tags
    assert lab.value("SELECT COUNT(DISTINCT query_id) FROM dvflow.loads") == 2
    with lab.connection() as engine:
        engine.cancel()
    assert "SYSTEM$CANCEL_ALL_QUERIES" in account.log[-1]


def test_an_unknown_connection_is_a_usage_error(lab):
    outcome = cli("run", lab.manifest(CUSTOMERS).path, "--db", "snowflake://prod")
    assert (outcome.code, "no connection 'prod'" in outcome.err) == (2, True)


def test_files_are_copied_from_a_stage_and_a_skipped_one_is_named(lab, account):
    ingest = (
        "    ingest: {stage: raw.inbox, format: csv}\n"
        "    record_source: {column: file_name}\n"
        "    columns: {file_name: text, "
    )
    lab.manifest(orders.ORDERS.replace("    columns: {", ingest)).sql("CREATE SCHEMA raw")
    lab.cli("deploy")
    lab.write("good.csv", "order_no,status,placed_at\no1,new,2024-01-01\no2,new,never\n")
    lab.write("bad.csv", b"order_no,status,placed_at\n\xff\xfe,\xff,\xff\n")
    with lab.connection() as engine:
        for name in ("good.csv", "bad.csv"):
            engine.run(f"PUT 'file://{lab.directory / name}' @raw.inbox AUTO_COMPRESS = FALSE")
    result = lab.run(expect=3)
    assert ([held.path.rpartition("/")[2] for held in result.held], result.rows_trapped) == (["bad.csv"], 1)
    assert lab.history("sat_order_status", "dv_recordsource", "order") == {"O1": [(1, "good.csv")]}
    assert "no stages" in cli("validate", lab.path, "--dialect", "postgres").err


def test_an_idle_poll_only_repeats_what_the_result_cache_can_answer(kappa, account):
    kappa.run()
    workspace, polls = kappa.workspace, []
    for _ in range(2):
        account.log.clear()
        with workspace.session(kappa.db) as session:
            assert not source_waiting(session, workspace.source_model("orders"), workspace.units).has_work
        polls.append(list(account.log))
    assert polls[0] == polls[1]
    assert any("SYSTEM$STREAM_HAS_DATA" in sql for sql in polls[0])
    assert not [sql for sql in polls[0] if re.search(r'information_schema|SYSDATE|FROM "(RAW|LANDING|VAULT)"', sql)]


def ingesting(lab):
    ingest = "    ingest: {stage: raw.inbox, format: csv}\n    columns: {"
    lab.manifest(orders.ORDERS.replace("    columns: {", ingest)).sql("CREATE SCHEMA raw")
    lab.cli("deploy")


def put(lab, content):
    with lab.connection() as engine:
        engine.run(f"PUT 'file://{lab.write('a.csv', content)}' @raw.inbox AUTO_COMPRESS = FALSE OVERWRITE = TRUE")


def test_a_malformed_file_is_named_though_an_earlier_one_of_its_name_loaded(lab):
    ingesting(lab)
    put(lab, "order_no,status,placed_at\no1,new,2024-01-01\n")
    lab.run(select="kind:landing")
    lab.sql("UPDATE raw.orders SET file_last_modified = '2024-01-01'")
    put(lab, b"order_no,status,placed_at\n\xff\xfe,\xff,\xff\n")
    assert lab.run(select="kind:landing", expect=3).held[0].path.endswith("a.csv")


def test_a_column_that_schema_evolution_adds_for_another_spelling_is_read(lab):
    ingesting(lab)
    lab.sql(
        'ALTER TABLE raw.orders ADD COLUMN "ORDERNO" VARCHAR',
        "INSERT INTO raw.orders (order_no, orderno, status, placed_at)"
        " VALUES ('o1', NULL, 'new', '2024-01-01'), (NULL, 'o1', 'paid', '2024-01-02')",
    )
    lab.run()
    assert orders.statuses(lab) == [(1, "new"), (2, "paid")]


def test_a_role_that_reads_masked_values_loads_nothing(lab):
    lab.manifest(CUSTOMERS.replace("name: text", "name: {type: text, pii: true}")).cli("deploy")
    script = cli("grants", lab.path, "--dialect", "snowflake", "--loader", "loader").out
    assert '"MASK_PROBE" MODIFY COLUMN "PROBE" SET MASKING POLICY "DVFLOW"."MASK_TEXT"' in script
    lab.deliver(1, "a,Ann")
    lab.run(select="kind:landing")
    lab.sql("UPDATE dvflow.mask_probe SET probe = NULL")  # as the policy shows it
    assert "masked for this role" in lab.run(expect=1).failed[0].error
    assert lab.count("vault.hub_customer") == 0


def test_names_all_have_a_database_or_none_has(lab):
    lab.manifest(orders.ORDERS + "schemas: {staging: other.staging}\n")
    assert "Add 'database'" in cli("validate", lab.path, "--dialect", "snowflake").err
    lab.edit("name: shop", "name: shop\ndatabase: main")
    assert cli("sql", lab.path, "--dialect", "snowflake", "--out", lab.directory / "out").code == 0
    assert '"MAIN"."RAW"."ORDERS"' in (lab.directory / "out/deploy/2_orders.sql").read_text()


def test_a_file_with_a_value_too_long_is_held_without_that_value_and_the_next_one_loads(lab, account):
    def refuse(_):
        raise ProgrammingError(msg="String 'Personal' is too long", errno=100074, sqlstate="54000")

    lab.manifest(CUSTOMERS).deliver(1, "a,Personal")
    lab.deliver(2, "b,x")
    once(account, "PUT ", refuse)  # not at COPY, since the fake keeps the staged files of a table that is replaced
    (held,) = lab.run(expect=3).held
    assert ("too large" in held.reason, "Personal" in held.reason) == (True, False)
    assert lab.history() == {"B": [(2, "x")]}
