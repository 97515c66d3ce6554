"""The view `load_history`, and the failures behind it."""

import re

import pytest

from dvflow.errors import DvflowError
from dvflow.landing.handler import LandingHandler
from dvflow.ledger.outcomes import Outcomes
from dvflow.model.columns import TEXT, Column
from dvflow.runner.run import run_units
from tests.released.format_1 import story
from tests.released.vaults import restore
from tests.runner.test_failures import TWO_SOURCES
from tests.support.counting import counting
from tests.support.lab import CUSTOMERS, ROOT
from tests.support.manual import blocks

WITH_MART = CUSTOMERS + "marts: [{name: numbers, sql: numbers.sql, materialize: table}]\n"


def failures(lab):
    query = "SELECT unit_id, run_id, is_still_failing FROM dvflow.load_history WHERE status = 'failed'"
    return lab.rows(f"{query} ORDER BY finished_at")


def errors(lab):
    return [error for (error,) in lab.rows("SELECT error FROM dvflow.load_history WHERE status = 'failed'")]


def fail_landing(monkeypatch, before=lambda session: None):
    def fail(handler, session, result):
        before(session)
        raise DvflowError("The share is not mounted", "Mount it.")

    monkeypatch.setattr(LandingHandler, "run", fail)


def loaded(lab, manifest=CUSTOMERS):
    lab.manifest(manifest).deliver(1, "a,x")
    lab.run()
    return lab


@pytest.mark.engines("duckdb", "postgres")
@pytest.mark.slow_when(engine=["duckdb"])
def test_after_a_migration_every_kind_of_unit_has_the_counts_that_its_run_reported(lab):
    restore(lab)
    story.customers(lab, 9, "c7,Gus,gus@example.com,700,Porto", "c8,Hal,hal@example.com,much,Porto")
    story.accounts(lab, 9, "a1,c7,c7|c2,premium")
    story.payments(lab, (6, 9, "p3", 31))
    story.clicks(lab, (4, 9, "v1"))
    story.events(lab, ("e4", 9, "c7"))
    result = lab.run(expect=story.HELD, run_id="today")
    worked = [unit for unit in result.units if unit.status == "loaded"]
    assert {"landing", "hub", "satellite", "business_vault", "pit", "dedup_refresh"} <= {unit.kind for unit in worked}
    rows = lab.rows(
        "SELECT unit_id, target, SUM(deliveries), SUM(rows_read), SUM(rows_inserted), SUM(rows_trapped)"
        " FROM dvflow.load_history WHERE run_id = 'today' AND seconds > 0 GROUP BY unit_id, target"
    )
    assert sorted(rows) == sorted(
        (unit.id, unit.target, unit.deliveries, unit.rows_read, unit.rows_inserted, unit.rows_trapped)
        for unit in worked
    )
    assert lab.count("dvflow.load_history WHERE run_id <> 'today' AND unit_id = 'land_accounts'") == 2
    assert lab.count("staging.load_process") == lab.count("dvflow.loads")


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_rolled_back_failure_is_shown_without_its_value_until_it_is_mended(lab):
    lab.write("numbers.sql", "SELECT CAST(name AS INTEGER) AS n FROM vault.vc_sat_profile")
    lab.manifest(WITH_MART).edit("delivery: delta", "delivery: delta\n    where: name <> '1'")
    lab.deliver(1, "a,Private", "f,1", ",2")
    (failed,) = lab.run(expect=1, run_id="first").failed
    lab.run(expect=1, run_id="second")
    assert "Private" in failed.error
    assert failures(lab) == [(failed.id, "first", True), (failed.id, "second", True)]
    assert all("numbers.sql" in error and "Private" not in error for error in errors(lab))
    assert re.search(f"FAILING {failed.id} since .* in run second: The mart", lab.cli("status").out)
    assert lab.cli("status", "--source", "customers", "--json").json["failures"] == []

    failing_now, by_day = [sql for sql in blocks(ROOT / "docs/operations.md", "sql") if "load_history" in sql]
    assert [row[:2] for row in lab.rows(failing_now)] == [(failed.id, 2)]
    work = {unit_id: counts for unit_id, _, _, *counts in lab.rows(by_day)}
    assert (work["land_customers"], work["sat_profile"]) == ([1, 1, 0], [1, 0, 0])
    assert lab.value("SELECT SUM(rows_filtered) FROM dvflow.load_history") == 1

    lab.deliver(2, "a,7")
    lab.run(run_id="third")
    assert lab.rows(failing_now) == []
    assert lab.count(f"dvflow.load_history WHERE unit_id = '{failed.id}' AND run_id = 'third' AND seconds > 0") == 1
    (shown,) = lab.cli("status", "--json").json["failures"]
    assert (shown["run_id"], shown["failing_since"]) == ("second", None)
    assert f"Mended: {failed.id}" in lab.cli("status").out


@pytest.mark.engines("databricks")
@pytest.mark.slow
def test_without_transactions_a_failure_is_recorded_and_mended(lab, monkeypatch):
    loaded(lab)
    with monkeypatch.context() as patch:
        fail_landing(patch, before=lambda session: session.engine.create_temporary("takes_lease", [Column("n", TEXT)]))
        lab.run(expect=1, run_id="one")
    assert failures(lab) == [("land_customers", "one", True)]
    lab.run(select="land_customers")
    assert failures(lab) == [("land_customers", "one", False)]
    assert lab.count("dvflow.load_history WHERE status = 'loaded' AND seconds BETWEEN 0.001 AND 600") == 3


@pytest.mark.engines("postgres")
def test_only_an_engine_s_words_about_objects_are_kept(lab):
    loaded(lab).sql(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'not %', NEW.name; END $$",
        "CREATE TRIGGER refuse BEFORE INSERT ON vault.sat_profile FOR EACH ROW EXECUTE FUNCTION refuse()",
    )
    lab.deliver(2, "a,Private")
    assert "Private" in lab.run(expect=1).failed[0].error
    lab.sql("ALTER TABLE vault.sat_profile RENAME credit TO debit")
    lab.run(expect=1, jobs=2)
    assert sorted(("Private" in error, "credit" in error) for error in errors(lab)) == [(False, False), (False, True)]


def test_an_idle_run_mends_a_failure_and_then_costs_what_it_did_before(duck, monkeypatch):
    def idle_statements():
        with counting() as work:
            duck.run()
        return work.statements

    loaded(duck, TWO_SOURCES + "retention: {ledger: 30d}")
    before = idle_statements()
    with monkeypatch.context() as patch:
        fail_landing(patch)
        duck.run(expect=1, select="land_customers", run_id="one")
    duck.cli("backfill", "--from", "2020-01-01", "--to", "2020-01-02")
    assert failures(duck) == [("land_customers", "one", True)]
    assert len(idle_statements()) > len(before)
    assert failures(duck) == [("land_customers", "one", False)]
    after = idle_statements()
    assert len(after) == len(before)
    assert not [sql for sql in after if sql.startswith(("INSERT", "UPDATE", "DELETE"))]

    with monkeypatch.context() as patch:
        fail_landing(patch)
        duck.run(expect=1, select="land_customers", run_id="two")
        assert failures(duck) == [("land_customers", "one", False), ("land_customers", "two", True)]
        # Retention applies although the unit never succeeds.
        duck.sql("UPDATE dvflow.outcomes SET finished_at = finished_at - INTERVAL 31 DAY WHERE run_id = 'one'")
        duck.run(expect=1, select="land_customers", run_id="three")
    assert [run_id for _, run_id, _ in failures(duck)] == ["two", "three"]
    duck.sql("UPDATE dvflow.outcomes SET finished_at = finished_at - INTERVAL 31 DAY")
    duck.run()
    assert failures(duck) == []


def test_a_refused_deploy_is_recorded_but_not_in_a_ledger_of_another_vault_or_format(duck):
    duck.manifest(CUSTOMERS).run(expect=1, ddl=False)
    assert duck.count("information_schema.tables") == 0
    loaded(duck).edit("name: shop", "name: other")
    duck.run(expect=1)
    duck.manifest(CUSTOMERS).sql("UPDATE dvflow.format SET format_version = format_version + 1")
    duck.run(expect=1)
    duck.sql("UPDATE dvflow.format SET format_version = format_version - 1")
    assert failures(duck) == []
    duck.manifest(CUSTOMERS + "hash: {algorithm: sha256}")
    assert [unit.error for unit in duck.run(expect=1).failed] == errors(duck)


def test_a_cancelled_run_records_nothing_and_a_failure_to_record_hides_nothing(duck, monkeypatch):
    workspace = loaded(duck).workspace
    fail_landing(monkeypatch, before=lambda session: session.cancel())
    with workspace.session(duck.db) as session:
        assert run_units(session, workspace.units).failed
    fail_landing(monkeypatch)
    monkeypatch.setattr(Outcomes, "record_failure", lambda *_: 1 / 0)
    assert "not mounted" in duck.run(expect=1).failed[0].error
    assert failures(duck) == []


@pytest.mark.engines("postgres")
@pytest.mark.slow
def test_a_locked_ledger_is_tried_once_and_not_for_as_long_as_a_load_would_wait(lab, monkeypatch):
    loaded(lab)
    fail_landing(monkeypatch)
    with lab.connection() as other, other.transaction():
        other.execute("LOCK TABLE dvflow.outcomes")
        with counting() as work:
            assert "not mounted" in lab.run(expect=1).failed[0].error
    assert sum(sql.startswith("INSERT") for sql in work.statements) == 1
    assert failures(lab) == []


def test_a_rebuild_keeps_the_times_of_what_it_lands_again(duck):
    query = "SELECT started_at, seconds FROM dvflow.load_history WHERE unit_id = 'land_customers'"
    before = loaded(duck).rows(query)
    duck.edit("      name: text", "      name: integer")
    duck.cli("rebuild")
    assert duck.rows(query) == before
    assert duck.count("errors.err_customers") == 1
