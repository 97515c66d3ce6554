import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from dvflow.engines import open_engine, parse_address
from dvflow.engines.postgres import pooling
from dvflow.errors import TransientError, UsageError
from dvflow.model.columns import TEXT, Column
from dvflow.model.vault import Settings
from tests.support.lab import CUSTOMERS, cli
from tests.support.pgbouncer import pgbouncer

pytestmark = pytest.mark.engines("postgres")
REMEDY = "pool_mode = session"


@pytest.fixture
def short_waits(monkeypatch):
    monkeypatch.setattr(pooling, "_SECONDS_FOR_SECOND_CLIENT", 0.3)
    monkeypatch.setattr(pooling, "_SECONDS_FOR_NOTIFICATION", 0.1)


def connect(url):
    return closing(open_engine(parse_address(url), Settings()))


def open_two_sessions(url):
    with psycopg.connect(url) as first, psycopg.connect(url) as second:
        first.execute("SELECT 1")
        second.execute("SELECT 1")


@pytest.mark.parametrize(
    "settings",
    [
        {"pool_mode": "transaction"},
        {"pool_mode": "transaction", "default_pool_size": 1},
        {"pool_mode": "transaction", "server_round_robin": 1},
        {"pool_mode": "transaction", "server_reset_query_always": 1},
        {"pool_mode": "statement"},
    ],
    ids=lambda settings: "-".join(f"{name}={value}" for name, value in settings.items()),
)
def test_a_pool_that_shares_sessions_is_refused_before_anything_is_written(lab, short_waits, settings):
    lab.manifest(CUSTOMERS).deliver(1, "a,x")
    with pgbouncer(lab.db, **settings) as url:
        if "server_round_robin" in settings:
            open_two_sessions(url)
        for command, code in (("run", 2), ("deploy", 2), ("status", 2), ("doctor", 1)):
            outcome = cli(command, lab.path, "--db", url)
            assert (outcome.code, REMEDY in outcome.text) == (code, True), outcome.text
        with psycopg.connect(url, autocommit=True) as next_client:
            assert next_client.execute("SHOW statement_timeout").fetchall() == [("0",)]
    assert lab.value("SELECT COUNT(*) FROM pg_namespace WHERE nspname !~ '^(pg_|public|information_schema)'") == 0


def test_a_pool_in_session_mode_loads_on_sessions_that_others_have_used(lab):
    lab.manifest(CUSTOMERS + "database: pooled").deliver(1, "a,x")  # the pooler's name for the database
    lab.deliver(2, "a,y", "b,z")
    with pgbouncer(lab.db, pool_mode="session") as url:
        with psycopg.connect(url) as earlier_client:
            earlier_client.execute("CREATE TEMPORARY TABLE theirs AS SELECT 1")
        for arguments in (("run", "--jobs", "2"), ("check",), ("doctor",)):
            outcome = cli(*arguments, lab.path, "--db", url)
            assert outcome.code == 0, outcome.text
    assert lab.history() == {"A": [(1, "x"), (2, "y")], "B": [(2, "z")]}


def test_a_pool_in_session_mode_needs_only_one_session(lab, short_waits):
    with pgbouncer(lab.db, pool_mode="session", default_pool_size=1) as url, connect(url) as engine:
        assert engine.value("SHOW TimeZone") == "UTC"


def test_a_pool_in_session_mode_that_is_full_names_the_remedy(lab):
    with (
        pgbouncer(lab.db, pool_mode="session", default_pool_size=1, query_wait_timeout=0.5) as url,
        psycopg.connect(url) as other_client,
    ):
        other_client.execute("SELECT 1")
        with pytest.raises(TransientError, match="Enlarge the pool"):
            connect(url)


def test_a_pool_whose_mode_cannot_be_checked_is_not_used(lab):
    with (
        pgbouncer(lab.db, pool_mode="transaction", max_client_conn=1) as url,
        pytest.raises(TransientError, match="max_client_conn"),
    ):
        connect(url)


def test_two_idle_poolers_behind_one_address_are_refused(lab, short_waits):
    """Each client then keeps seeing a session of its own, just as in session mode."""
    with (
        pgbouncer(lab.db, pool_mode="transaction") as url,
        pgbouncer(lab.db, pool_mode="transaction") as second_url,
        psycopg.connect(url, autocommit=True) as connection,
    ):
        assert not pooling.has_own_session(connection, second_url, parse_address(url))
        assert connection.execute("SELECT pg_listening_channels()").fetchall() == []


def test_a_busy_pool_is_always_refused_and_its_other_clients_notice_nothing(lab, short_waits):
    is_done = threading.Event()

    def settings_seen(url):
        seen = set()
        with psycopg.connect(url, autocommit=True, prepare_threshold=None) as client:
            while not is_done.is_set():
                seen.add(client.execute("SELECT CURRENT_SETTING('statement_timeout'), PG_SLEEP(0.001)").fetchone()[0])
        return seen

    with pgbouncer(lab.db, pool_mode="transaction", default_pool_size=3) as url, ThreadPoolExecutor() as threads:
        others = [threads.submit(settings_seen, url) for _ in range(2)]
        try:
            for _ in range(20):
                with pytest.raises(UsageError, match=REMEDY):
                    connect(url)
        finally:
            is_done.set()
        assert [other.result() for other in others] == [{"0"}, {"0"}]


def test_a_shared_session_that_goes_unnoticed_at_first_is_never_written_through(lab, monkeypatch):
    monkeypatch.setattr(pooling, "has_own_session", lambda *_: True)  # as if the mode were changed after the check
    lab.sql("CREATE TABLE public.landed (id TEXT)")
    columns = [Column("id", TEXT)]
    with pgbouncer(lab.db, pool_mode="transaction", default_pool_size=1) as url, connect(url) as first:
        first.upload("dv_raw", columns, "SELECT 'first' AS id")
        with connect(url) as second:
            second.upload("dv_raw", columns, "SELECT 'second' AS id")
            landing = "INSERT INTO public.landed SELECT id FROM pg_temp.dv_raw"
            with pytest.raises(UsageError, match=REMEDY):
                first.execute(landing)
            with pytest.raises(UsageError, match=REMEDY), first.transaction():
                first.execute(landing)
            with pytest.raises(UsageError, match=REMEDY):
                first.upload("dv_raw", columns, "SELECT 'first' AS id")
            assert second.rows("SELECT id FROM pg_temp.dv_raw") == [("second",)]
    assert lab.count("public.landed") == 0
