"""A source without work costs a run no statement, and no work is ever taken for none."""

import pytest

from dvflow.ledger.overview import Overview
from tests.support.breadth import ROWS, write_file, write_project
from tests.support.counting import counting

HEARD = []
ALERTS = [{"name": "team", "callback": f"{__name__}:hear", "remind_after": "2h"}]
RULE = "SELECT id, dv_applied_timestamp, 1 AS one FROM vault.hub_s0"
EVERYTHING = {
    "retention": {"landing": "5d", "ledger": "30d"},
    "alerts": ALERTS,
    "business_satellites": [{"name": "one", "parent": "s0", "rule": "rule.sql", "attributes": {"one": "integer"}}],
    "pits": [{"name": "s0", "parent": "s0", "satellites": ["s0"], "start": "2024-01-01"}],
}


def hear(alert):
    HEARD.append((alert.source, alert.kind, alert.is_reminder))


@pytest.fixture(autouse=True)
def _nothing_heard():
    HEARD.clear()


def loaded(lab, sources=2, **sections):
    lab.write("rule.sql", RULE)
    write_project(lab.directory, sources, **sections)
    lab.run()
    return lab


def statements(lab, **options):
    with counting() as work:
        lab.run(**options)
    return work.statements


def busy(result):
    return {unit.id for unit in result.units if unit.status != "idle"}


@pytest.mark.slow_when(engine=["snowflake"])
def test_an_idle_run_sends_as_many_statements_for_more_sources(lab):
    loaded(lab, 3, **EVERYTHING)
    for source in ("s0", "s1", "s2"):  # each then has an open reject, a new column and a gap, all of them reported
        lab.deliver(20, "a,b,no number,d", "e,f,1,g", header="id,c0,c1,extra", source=source)
    lab.run()
    lab.run()
    assert lab.count("dvflow.gaps") == 3
    assert len(statements(lab)) == len(statements(lab, exclude="source:s2"))
    assert len(statements(lab, exclude="kind:business_vault kind:pit")) <= 16


@pytest.mark.engines("duckdb", "postgres")
@pytest.mark.parametrize("jobs", [1, 3])
def test_only_the_source_with_a_new_file_costs_statements(lab, jobs):
    assert len(statements(loaded(lab, 3), jobs=jobs)) <= 6
    write_file(lab.directory, "s1", 2, day=2)
    sent = statements(lab, jobs=jobs)
    assert lab.count("vault.sat_s1") == 2 * ROWS + 1
    assert len([statement for statement in sent if "s2" in statement]) == 2


def test_a_unit_alone_reads_nothing_of_other_sources(duck):
    loaded(duck)
    for unit_id in ("land_s1", "sat_s1"):
        sent = statements(duck, select=unit_id + (",kind:landing" if unit_id == "land_s1" else ""))
        assert len(sent) == 4
        assert not any("s0" in statement for statement in sent)


@pytest.mark.slow_when(engine=["snowflake"])
def test_what_an_earlier_run_left_is_loaded(lab):
    write_project(lab.directory, 2)
    lab.run(exclude="sat_s1")
    assert busy(lab.run()) == {"sat_s1"}


@pytest.mark.engines("postgres")
@pytest.mark.parametrize("question", ["settled_files", "first_pending"])
def test_a_file_that_another_run_lands_meanwhile_is_loaded(lab, monkeypatch, question):
    write_file(loaded(lab).directory, "s1", 2, day=2)
    ask = getattr(Overview, question)

    def ask_and_be_overtaken(overview, subjects):
        answer = ask(overview, subjects)
        lab.run(select="source:s1,kind:landing")
        return answer

    monkeypatch.setattr(Overview, question, ask_and_be_overtaken)
    assert busy(lab.run()) == {"hub_s1__s1", "sat_s1"}


def test_changed_held_and_missing_files_are_reported(duck):
    loaded(duck, 3).deliver(1, "a,b,1", header="id,c0,c1", source="s0")
    held = duck.deliver(2, "a", header="wrong", source="s1")
    (duck.directory / "s2/2024-01-01.csv").unlink()
    assert busy(duck.run(expect=3)) == {"land_s0", "hub_s0__s0", "sat_s0"}
    held.unlink()
    result = duck.run(expect=3)
    assert [held.path for held in result.held] == ["s1/2024-01-02.csv"]
    assert [warning for unit in result.units for warning in unit.warnings] == ["No file matches s2/*.csv"]


def test_a_dropped_table_is_filled_again(duck):
    loaded(duck).sql("DROP TABLE vault.hub_s1")
    assert busy(duck.run()) == {"hub_s1__s1"}


def test_retention_that_falls_due_without_a_new_file_is_applied(duck):
    loaded(duck, retention={"landing": "5d", "ledger": "1d"})
    write_file(duck.directory, "s1", 2, day=20)
    duck.run(select="source:s1,kind:landing")
    duck.run(exclude="kind:landing")
    duck.sql("UPDATE dvflow.arrivals SET seen_at = seen_at - INTERVAL 2 DAY")
    duck.run()
    assert duck.count("landing.s1") == ROWS
    duck.sql("UPDATE dvflow.loads SET finished_at = finished_at - INTERVAL 2 DAY")
    duck.run()
    assert duck.count("dvflow.loads WHERE unit_id = 'sat_s1'") == 1
    duck.sql(
        "INSERT INTO dvflow.arrivals (source, arrival_id, path, status, run_id, seen_at)"
        " VALUES ('s0', 2, 'old', 'empty', 'run', '2020-01-01'), ('s0', 3, 'old', 'empty', 'run', '2020-01-01')"
    )
    duck.run()
    assert duck.count("dvflow.arrivals WHERE path = 'old'") == 1


def test_alerts_that_fall_due_without_a_new_file_are_sent(duck):
    loaded(duck, 4)
    duck.deliver(2, "a,b,no number", "c,d,1", header="id,c0,c1", source="s0")
    duck.deliver(2, "a,b,1,c", header="id,c0,c1,extra", source="s1")
    duck.deliver(2, "a,b,no number", "c,d,nor this", header="id,c0,c1", source="s2")
    duck.run()
    duck.cli("dismiss", "--source", "s2", "--all-rejects", "--reason", "noise")
    duck.edit("  files: s3/*.csv\n", "  files: s3/*.csv\n  expect_every: 1h\n")
    duck.edit("hubs:", f"alerts: {ALERTS}\nhubs:")
    duck.run()
    duck.run()
    assert HEARD == [("s0", "rejects", False), ("s1", "drift", False), ("s2", "drift", False)]
    HEARD.clear()
    duck.sql(
        "UPDATE dvflow.alerts SET sent_at = sent_at - INTERVAL 3 HOUR",
        "UPDATE dvflow.deliveries SET landed_at = landed_at - INTERVAL 3 HOUR",
    )
    duck.run()
    assert HEARD == [("s0", "rejects", True), ("s3", "overdue", False)]


def test_a_busy_source_is_listed_once(duck, monkeypatch):
    from dvflow.landing.readers import files

    write_file(loaded(duck).directory, "s1", 2, day=2)
    patterns, find_files = [], files.find_files
    monkeypatch.setattr(files, "find_files", lambda *given: patterns.append(given[1]) or find_files(*given))
    duck.run()
    assert patterns == ["s0/*.csv", "s1/*.csv"]
