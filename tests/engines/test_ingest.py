"""The files that `ingest` loads: which are held, how a hold ends, and when a sensor sees work."""

import json

import pytest

from dvflow.landing.notices import notices
from dvflow.operations.waiting import source_waiting
from dvflow.plan.derive import landing_unit
from tests.support import orders, snowflake
from tests.support.lab import cli
from tests.support.snowflake_shim import fail_with, once
from tests.support.staged import HEADER, deploy, held, land, landed, manifest, objects, put

pytestmark = [
    pytest.mark.engines("snowflake"),
    pytest.mark.skipif(snowflake.REAL_CONNECTION is not None, reason="Reaches into the fake"),
    pytest.mark.usefixtures("account"),
]
PIPE = "format: csv, method: pipe"
EXTERNAL = "format: json, method: external_table, url: 's3://bucket/in/'"
LACKING = "order_no,state,placed_at"
ALIAS = ("status: text", "status: {type: text, aliases: [state]}")


def ask(lab):
    workspace = lab.workspace
    model = workspace.source_model("orders")
    with workspace.session(lab.db) as session:
        return source_waiting(session, model, [landing_unit(model)])


def record(order, **values):
    return json.dumps({"order_no": order, "placed_at": "2024-01-01", **values})


@pytest.mark.parametrize(
    ("settings", "mode"),
    [("format: csv", "kappa"), (PIPE, "kappa"), (PIPE, "batch"), ("format: csv, url: 's3://bucket/in'", "batch")],
)
@pytest.mark.slow_when(mode=["batch"])
def test_a_file_that_lacks_a_column_is_held_alone_until_the_manifest_is_mended(lab, settings, mode):
    deploy(lab, settings, mode)
    put(lab, "a.csv", HEADER, "o2,,2024-01-01")  # an empty column is no missing one
    put(lab, "it's/b.csv", LACKING, "o1,new,2024-01-01")
    result = land(lab, expect=3)
    assert (held(result), landed(lab)) == (["it's/b.csv"], ["o2"])
    assert "lacks the column 'status'" in result.held[0].reason
    assert not ask(lab).has_work
    put(lab, "c.csv", HEADER, "o3,new,2024-01-01")
    assert (held(land(lab, expect=3)), landed(lab)) == (["it's/b.csv"], ["o2", "o3"])
    lab.edit(*ALIAS)
    lab.run()
    assert orders.statuses(lab) == [(1, "new")]
    lab.run(select="kind:landing", rescan=True)
    assert (landed(lab), lab.count("raw.orders")) == (["o1", "o2", "o3"], 3)


@pytest.mark.slow
@pytest.mark.parametrize(("settings", "mode"), [("format: csv", "kappa"), (PIPE, "kappa"), (PIPE, "batch")])
def test_a_hold_ends_when_the_file_is_mended_or_dismissed(lab, settings, mode):
    deploy(lab, settings, mode)
    put(lab, "a.csv", LACKING, "x1,new,2024-01-01")
    put(lab, "b.csv", LACKING, "x2,new,2024-01-01")
    assert held(land(lab, expect=3)) == ["a.csv", "b.csv"]
    assert "@raw.inbox/a.csv" in lab.cli("status", expect=None).text
    with lab.workspace.session(lab.db) as session:
        alerts = notices(session, session.vault.source_models["orders"], "held")
    assert [alert.text for alert in alerts] == ["@raw.inbox/a.csv is held", "@raw.inbox/b.csv is held"]
    put(lab, "a.csv", HEADER, "o1,new,2024-01-01")
    assert ask(lab).has_work
    assert held(land(lab, expect=3)) == ["b.csv"]
    lab.cli("dismiss", "--source", "orders", "--delivery", "b.csv", "--reason", "wrong export")
    lab.edit(*ALIAS)
    lab.run(select="kind:landing", rescan=True)
    assert landed(lab) == ["o1"]


def test_the_sensor_rests_until_a_file_arrives(lab):
    deploy(lab)
    put(lab, "a.csv", HEADER, "o1,new,2024-01-01")
    land(lab)
    idle = ask(lab)
    put(lab, "b.csv", HEADER, "o2,new,2024-01-01")
    busy = ask(lab)
    assert (idle.has_work, busy.has_work, idle.token != busy.token) == (False, True, True)


@pytest.mark.slow
def test_bad_files_are_held_until_they_are_removed_and_an_empty_one_is_not(lab):
    deploy(lab)
    bad = [put(lab, "a.csv", HEADER, "\xff,\xff,\xff"), put(lab, "b.csv", HEADER, "x,new,2024-01-01,extra")]
    put(lab, "c.csv", HEADER)
    put(lab, "d.csv", HEADER, "o1,new,2024-01-01")
    assert (held(land(lab, expect=3)), landed(lab)) == (["a.csv", "b.csv"], ["o1"])
    for path in bad:
        path.unlink()
    assert land(lab).held == []


@pytest.mark.slow
def test_a_file_older_than_the_load_history_loads_once_even_if_a_run_dies_after_the_copy(lab, account):
    deploy(lab)
    put(lab, "a.csv", HEADER, "o1,new,2024-01-01", days_old=100)
    once(account, 'INSERT INTO "DVFLOW"."ARRIVALS"', fail_with(604))
    land(lab, expect=1)
    land(lab)
    assert (landed(lab), lab.count("raw.orders")) == (["o1"], 1)


@pytest.mark.slow
def test_a_run_copies_what_a_pipe_has_missed_and_a_late_event_lands_nothing_twice(lab):
    deploy(lab, PIPE)
    put(lab, "young.csv", HEADER, "o2,new,2024-01-01", notify=False)
    put(lab, "old.csv", HEADER, "o1,new,2024-01-01", days_old=1, notify=False)
    (warning,) = land(lab).units[0].warnings
    assert ("old.csv" in warning, landed(lab), ask(lab).has_work) == (True, ["o1"], False)
    with lab.connection() as engine:
        for name in ("young.csv", "old.csv"):
            engine.run(f"NOTIFY @raw.inbox '{name}'")
    land(lab)
    assert (landed(lab), lab.count("raw.orders")) == (["o1", "o2"], 3)


@pytest.mark.slow
def test_a_piped_file_that_is_gone_before_a_run_has_looked_is_held_for_an_empty_column(lab):
    deploy(lab, PIPE)
    put(lab, "a.csv", HEADER, "o1,,2024-01-01").unlink()
    put(lab, "b.csv", HEADER, "o2,new,2024-01-01").unlink()
    assert "cannot tell" in land(lab, expect=3).held[0].reason
    lab.edit("status: text", "status: {type: text, optional: true}")
    land(lab)
    assert landed(lab) == ["o1", "o2"]


def test_an_external_table_holds_a_file_and_gains_a_column_without_landing_a_row_again(lab):
    deploy(lab, EXTERNAL, "batch")
    put(lab, "a.json", record("o2", status="new", note="x"))
    put(lab, "b.json", record("o1", state="new"))
    assert (held(land(lab, expect=3)), landed(lab), ask(lab).has_work) == (["b.json"], ["o2"], False)
    lab.edit(ALIAS[0], f"{ALIAS[1]}, note: {{type: text, optional: true}}")
    land(lab)
    assert landed(lab) == ["o1", "o2"]
    put(lab, "c.json", record("o3", status="new"))
    assert ask(lab).has_work


@pytest.mark.slow
def test_an_overwritten_external_table_is_held_whole(lab):
    deploy(lab, EXTERNAL, "batch\n    landing: overwrite")
    put(lab, "a.json", record("o1", status="new"))
    put(lab, "b.json", record("o2"))
    assert ("b.json" in land(lab, expect=3).held[0].reason, landed(lab)) == (True, [])
    put(lab, "b.json", record("o2", status="new"))
    land(lab)
    assert landed(lab) == ["o1", "o2"]


def test_an_external_table_without_a_url_needs_an_external_stage_that_exists(lab):
    manifest(lab, "format: json, method: external_table", "batch")
    assert "needs an external stage" in lab.cli("deploy", expect=1).text
    assert objects(lab).stages == {}
    cli("sql", lab.path, "--dialect", "snowflake", "--out", lab.directory / "out")
    assert "CREATE STAGE" not in (lab.directory / "out/deploy/2_orders.sql").read_text()
    assert "GRANT USAGE ON STAGE" in cli("grants", lab.path, "--dialect", "snowflake", "--loader", "l").out
