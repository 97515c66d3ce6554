"""A Kappa run on Snowflake: where its loads read, what keeps its streams fresh, and how many statements it sends."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from dvflow.engines.snowflake.driver import SnowflakeEngine
from dvflow.errors import TransientError
from dvflow.operations.waiting import source_waiting
from tests.support import orders, snowflake
from tests.support.lab import day
from tests.support.snowflake_shim import fail_with, once
from tests.support.snowflake_streams import let_days_pass

pytestmark = [
    pytest.mark.engines("snowflake"),
    pytest.mark.skipif(snowflake.REAL_CONNECTION is not None, reason="Reaches into the fake"),
]
STREAM = "STAGING.STR_ERP_ORDERS_TO_SAT_ORDER_STATUS_DV_HASHKEY_HUB_ORDER"
NEW, PAID, SENT = (1, "new"), (2, "paid"), (3, "sent")


def start(lab, manifest=orders.ORDERS):
    orders.create(lab.manifest(manifest))
    orders.add(lab, ("o1", "new", 1))
    lab.run()
    return lab


@pytest.fixture
def kappa(lab, account):
    start(lab)
    account.log.clear()
    return lab


def land(lab, *rows):
    orders.add(lab, *rows)
    lab.run(select="kind:landing")


def read_stream(account, table="SAT_ORDER_STATUS"):
    """For each load of the table since this was last asked, whether it took its rows from its stream."""
    inserts = [sql for sql in account.log if sql.startswith(f'INSERT INTO "VAULT"."{table}"')]
    account.log.clear()
    return ['FROM "STAGING"."STR_' in sql for sql in inserts]


def assert_settled(lab, *history):
    assert orders.statuses(lab) == list(history)
    assert lab.count("vault.sat_order_status") == len(history) + 1
    assert not lab.value(f"SELECT SYSTEM$STREAM_HAS_DATA('{STREAM}')")


def before_next_lock(monkeypatch, rival):
    """The rival runs whole after the next transaction has begun, and before that takes its lock."""
    lock = SnowflakeEngine._lock

    def after_rival(engine, targets):
        monkeypatch.setattr(SnowflakeEngine, "_lock", lock)
        with ThreadPoolExecutor(1) as pool:  # so that the checker does not take the test's SQL for this run's
            pool.submit(rival).result()
        lock(engine, targets)

    monkeypatch.setattr(SnowflakeEngine, "_lock", after_rival)


def test_a_batch_reads_its_streams_in_38_statements_and_an_idle_run_sends_4(kappa, account):
    orders.add(kappa, ("o1", "paid", 2), ("o2", "new", 2))
    account.log.clear()
    assert [unit.rows_inserted for unit in kappa.run().units if unit.kind in ("hub", "satellite")] == [1, 2]
    assert len(account.log) <= 38
    assert not [sql for sql in account.log if "0 = 1" in sql or '"STG_' in sql]
    assert read_stream(account) == [True]
    idle_runs = []
    for _ in range(2):
        assert kappa.run().rows_inserted == 0
        idle_runs.append(list(account.log))
        account.log.clear()
    assert len(idle_runs[0]) <= 4
    # What is neither SHOW nor a poll must be fit for the result cache.
    assert idle_runs[0] == idle_runs[1]
    assert not re.search("information_schema|SYSDATE", "".join(idle_runs[0]))


@pytest.mark.slow
def test_an_idle_run_of_several_sources_sends_4_and_still_notices_what_is_wrong(lab, account):
    again = orders.ORDERS.partition("sources:\n")[2].partition("hubs:")[0].replace("name: orders", "name: copies")
    manifest = orders.ORDERS.replace("hubs:", again + "hubs:")
    start(lab, manifest.replace("hub_sources: [", "hub_sources: [{hub: order, source: copies, bk_column: order_no}, "))
    lab.sql("ALTER TABLE raw.orders ADD COLUMN channel TEXT")
    orders.add(lab, ("o1", "paid", 2))
    lab.run(jobs=2)
    account.log.clear()
    assert [unit.new_columns for unit in lab.run().units if unit.kind == "landing"] == [["CHANNEL"]] * 2
    assert len(account.log) <= 4
    lab.sql("DROP VIEW vault.vc_sat_order_status")
    lab.run()
    assert lab.count("vault.vc_sat_order_status") == 1
    lab.sql("DELETE FROM raw.orders")
    assert "2 rows already read are gone" in lab.run(expect=1).failed[0].error


@pytest.mark.parametrize("rows", ["more", "fewer", "other"])
@pytest.mark.slow_when(rows=["more", "fewer"])
def test_a_stream_that_does_not_hold_exactly_the_claim_is_moved_and_not_read(kappa, account, rows):
    land(kappa, ("o1", "secret" if rows == "other" else "paid", 2))
    if rows == "more":
        kappa.project.backfill(kappa.db, start=day(2), end=day(3))
    elif rows == "fewer":
        kappa.sql(f"CREATE OR REPLACE STREAM {STREAM} ON VIEW staging.stg_erp_orders APPEND_ONLY = TRUE")
    else:  # as an erasure changes a row
        kappa.sql("UPDATE landing.orders SET status = 'paid' WHERE status = 'secret'")
        assert kappa.value(f"SELECT status FROM {STREAM}") == "secret"
    account.log.clear()
    for number, status, is_read in ((3, "sent", False), (4, "back", True)):
        orders.add(kappa, ("o1", status, number))
        kappa.run()
        assert read_stream(account) == [is_read]
    assert_settled(kappa, NEW, PAID, SENT, (4, "back"))


@pytest.mark.slow
def test_rows_that_left_landing_fail_the_load_although_the_stream_has_them(kappa):
    land(kappa, ("o1", "paid", 2))
    kappa.sql("DELETE FROM landing.orders WHERE status = 'paid'")
    assert kappa.count(STREAM) == 1
    assert "no longer has the 1 rows" in kappa.run(expect=1).failed[0].error


def test_a_rival_that_lands_between_begin_and_the_lock_is_not_landed_again(kappa, monkeypatch):
    orders.add(kappa, ("o1", "paid", 2))
    before_next_lock(monkeypatch, lambda: land(kappa, ("o1", "sent", 3)))
    kappa.run()
    assert kappa.count("landing.orders") == 3
    assert_settled(kappa, NEW, PAID, SENT)


@pytest.mark.slow
@pytest.mark.parametrize("rival", ["lands", "loads", "loads and lands"])
def test_a_loader_whose_stream_is_older_than_its_claim_goes_by_the_ledger(kappa, account, monkeypatch, rival):
    def interfere():
        if "loads" in rival:
            kappa.run(select="kind:satellite")
        if "lands" in rival:
            land(kappa, ("o1", "sent", 3))
        account.log.clear()

    land(kappa, ("o1", "paid", 2))
    before_next_lock(monkeypatch, interfere)
    kappa.run(select="kind:satellite")
    assert read_stream(account) == ([False] if "lands" in rival else [])
    kappa.run()
    assert_settled(kappa, NEW, PAID, *([SENT] if "lands" in rival else []))


@pytest.mark.slow
def test_no_commit_whose_answer_is_lost_is_repeated_or_left_uncounted(kappa, monkeypatch):
    commit, lost = SnowflakeEngine._commit, set()

    def lose_first_answer(engine, targets):
        commit(engine, targets)
        if targets and targets[0] not in lost:
            lost.add(targets[0])
            raise TransientError("The connection was lost")

    orders.add(kappa, ("o1", "paid", 2))
    monkeypatch.setattr(SnowflakeEngine, "_commit", lose_first_answer)
    counts = [(unit.rows_read, unit.rows_inserted) for unit in kappa.run().units if unit.rows_read]
    assert (len(lost), counts, kappa.count("landing.orders")) == (3, [(1, 1), (1, 0), (1, 1)], 2)
    assert_settled(kappa, NEW, PAID)


@pytest.mark.parametrize("before", ['"DVFLOW"."DV_RAW"', '"DVFLOW"."CONSUMED"'])
@pytest.mark.slow_when(before=['"DVFLOW"."DV_RAW"'])
def test_the_last_insert_notices_that_the_server_has_taken_the_lock_away(kappa, account, before):
    orders.add(kappa, ("o1", "paid", 2))
    once(account, f"INSERT INTO {before}", lambda session: session.end("ROLLBACK"))
    kappa.run()
    assert account.log.count("ROLLBACK") == 1
    assert_settled(kappa, NEW, PAID)


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["stale", "stale without ddl", "stale after the poll", "not granted"])
def test_a_loader_does_without_a_stream_that_cannot_be_read(kappa, account, fault):
    def make_stale(_=None):
        account.streams[STREAM].is_stale = True

    def refuse_stream(session, sql):
        if f'FROM "STAGING"."{STREAM.partition(".")[2]}"' in sql:
            fail_with(3001)(session)

    orders.add(kappa, ("o1", "paid", 2))
    if fault == "stale after the poll":
        once(account, "BEGIN", make_stale)
    elif fault == "not granted":
        account.intercept = refuse_stream
    else:
        make_stale()
    warnings = kappa.run(ddl=fault != "stale without ddl").units[-1].warnings
    assert ("by the ledger alone" in "".join(warnings)) == (fault != "stale")
    assert orders.statuses(kappa) == [NEW, PAID]
    account.intercept = None
    kappa.run()
    orders.add(kappa, ("o1", "sent", 3))
    kappa.run()
    assert read_stream(account) == [False, True]
    assert_settled(kappa, NEW, PAID, SENT)


@pytest.mark.slow
def test_a_role_that_cannot_see_a_stream_is_told_of_the_grants(kappa):
    """SHOW STREAMS leaves out a stream on which the role has no privilege, just as one that was dropped."""
    kappa.sql(f"DROP STREAM IF EXISTS {STREAM}")
    orders.add(kappa, ("o1", "paid", 2))
    assert "dvflow grants" in "".join(kappa.run(ddl=False).units[-1].warnings)
    assert orders.statuses(kappa) == [NEW, PAID]
    kappa.sql("DROP STREAM IF EXISTS STAGING.STR_ERP_ORDERS_TO_LANDING")
    assert "dvflow grants" in kappa.run(expect=1, ddl=False).failed[0].error


def test_a_run_or_a_sensor_keeps_every_stream_of_a_quiet_source_fresh(kappa, account):
    workspace = kappa.workspace
    let_days_pass(account, 10)
    kappa.run(select="kind:hub")
    let_days_pass(account, 10)
    with workspace.session(kappa.db) as session:
        assert not source_waiting(session, workspace.source_model("orders"), workspace.plan(select="kind:hub")).has_work
    let_days_pass(account, 10)
    assert [stream.is_stale for stream in account.streams.values()] == [False] * 3
    let_days_pass(account, 10)
    assert [stream.is_stale for stream in account.streams.values()] == [True] * 3


@pytest.mark.slow
@pytest.mark.parametrize("delivery", ["delta", "full"])
def test_every_kind_of_loader_answers_from_its_stream_as_on_duckdb(lab, duck, account, delivery):
    manifest = orders.ORDERS.replace("    mode:", f"    delivery: {delivery}\n    mode:")
    manifest = manifest.replace("hubs: [", "hubs: [{name: state, business_key: state_id}, ") + (
        "  - {name: seen, type: record_tracking, parent: order, source: orders}\n"
        "  - {name: eff, type: effectivity, parent: order_state, source: orders, driver_keys: [order]}\n"
        "links:\n  - name: order_state\n    source: orders\n"
        "    participants: [{hub: order, bk_column: order_no}, {hub: state, bk_column: status}]\n"
    )
    for one in (duck, lab):
        start(one, manifest)
        account.log.clear()
        orders.add(one, ("o1", "sent", 3), ("o2", "new", 3), (None, "lost", 3), ("o1", "new", 4))
        one.run()
    assert not [sql for sql in account.log if "0 = 1" in sql]
    assert read_stream(account, "SAT_EFF") == [True]
    for one in (duck, lab):
        orders.add(one, ("o1", "paid", 2))
        one.run()
    assert set(read_stream(account, "SAT_EFF")) == {False}
    for table in ("sat_order_status", "sat_seen", "sat_eff"):
        query = f"SELECT dv_applied_timestamp, dv_hashdiff FROM vault.vh_{table}"
        assert sorted(lab.rows(query)) == sorted(duck.rows(query))
    assert lab.project.check(lab.db) == []


@pytest.mark.parametrize("kind", ["table", "view"])
@pytest.mark.slow_when(kind=["view"])
def test_a_table_without_a_stream_is_read_only_after_a_commit_to_it(lab, account, kind):
    manifest = orders.ORDERS.replace("    mode: kappa\n", "")
    orders.create(lab.manifest(manifest.replace("raw.orders", "raw.shown") if kind == "view" else manifest))
    lab.sql("CREATE VIEW raw.shown AS SELECT * FROM raw.orders WHERE status = 'new'")
    land(lab, ("o1", "new", 1), ("o1", "paid", 2))
    account.log.clear()
    lab.run(select="kind:landing")
    assert any('FROM "RAW"' in sql for sql in account.log) == (kind == "view")
    if kind == "view":  # no table changes
        lab.sql("CREATE OR REPLACE VIEW raw.shown AS SELECT * FROM raw.orders")
    else:
        lab.sql("UPDATE raw.orders SET status = 'sent' WHERE status = 'paid'")
    assert lab.run(select="kind:landing").units[0].rows_read == 1
