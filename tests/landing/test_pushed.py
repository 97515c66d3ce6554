"""Data that a program hands to `Project.deliver`: when it lands, and when it is a repeat or is held."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from dvflow import DvflowError, ManifestError, TransientError
from dvflow.landing.readers import file_landing
from tests.support.lab import CUSTOMERS, cli, day
from tests.support.pushed import FULL_PUSHED, PUSHED

DATED = PUSHED.replace("    columns:\n", "    applied_timestamp: {column: seen}\n    columns:\n      seen: timestamp\n")
A = [{"id": "a", "name": "A"}, {"id": "k", "name": "kept"}]
B = [{"id": "a", "name": "B"}, {"id": "k", "name": "kept"}]


def push(lab, data, number=None, source="customers"):
    return lab.project.deliver(source, data, applied_timestamp=number and day(number), db=lab.db)


def landed(lab, *deliveries, number=None):
    return [push(lab, data, number).deliveries for data in deliveries]


def names(lab):
    lab.run()
    return [name for _, name in sorted(lab.rows("SELECT dv_applied_timestamp, name FROM vault.vh_sat_profile"))]


@pytest.mark.slow_when(engine=["snowflake"])
def test_snapshots_load_in_any_order_and_a_repeat_lands_nothing(lab):
    lab.manifest(FULL_PUSHED)
    first = push(lab, [*A, {"id": "x", "name": "bad", "credit": "lots", "extra": 1}], 1)
    assert (first.rows_read, first.rows_inserted, first.rows_trapped, first.new_columns) == (3, 2, 1, ["extra"])
    push(lab, A[:1], 3)
    lab.run()
    assert landed(lab, B, B[::-1], number=2) == [1, 0]
    lab.run()
    assert lab.history() == {"A": [(1, "A"), (2, "B"), (3, "A")], "K": [(1, "kept")]}
    assert lab.history("sat_status", "dv_status")["K"] == [(1, "I"), (3, "D")]
    assert lab.project.check(lab.db) == []


@pytest.mark.engines("duckdb", "postgres")
def test_undated_data_applies_now_and_only_a_repeat_of_the_newest_is_dropped(lab):
    lab.manifest(PUSHED)
    before = datetime.now(UTC).replace(tzinfo=None)
    assert landed(lab, A, A, B, A) == [1, 0, 1, 1]
    push(lab, [{"id": "a", "name": "old"}], 1)
    assert "same as delivery 3" in push(lab, A).warnings[0]
    assert [name for name in names(lab) if name != "kept"] == ["old", "A", "B", "A"]
    assert lab.value("SELECT MIN(applied_from) FROM dvflow.deliveries WHERE delivery_id < 4") >= before


@pytest.mark.engines("duckdb", "postgres")
def test_for_one_time_a_repeat_lands_only_to_take_a_correction_back(lab):
    lab.manifest(PUSHED)
    other_keys = [{"id": "z", "name": "Z"}]
    assert landed(lab, A, other_keys, A, B, A, other_keys, number=1) == [1, 1, 0, 1, 1, 0]
    assert sorted(names(lab)) == ["A", "Z", "kept"]


def test_the_same_data_for_another_time_is_new_and_a_time_without_a_zone_is_the_sources(duck):
    duck.manifest(PUSHED.replace("delivery: delta", "timezone: Europe/Berlin"))
    times = ["2024-01-02T01:00", datetime(2024, 1, 2, tzinfo=UTC), day(3).date()]
    results = [duck.project.deliver("customers", A, applied_timestamp=time, db=duck.db) for time in times]
    assert [result.deliveries for result in results] == [1, 0, 1]
    assert duck.rows("SELECT applied_from FROM dvflow.deliveries ORDER BY 1") == [(day(2),), (day(2).replace(hour=23),)]


def test_a_change_feed_in_batches_that_are_retried(duck):
    feed = 'key: [id]\n    deleted_when: "name IS NULL"\n    where: "id <> \'test\'"'
    duck.manifest(DATED.replace("delivery: delta", feed) + FULL_PUSHED.splitlines()[-1])
    first = [{"id": "a", "name": "A", "seen": day(1)}, {"id": "a", "name": "back", "seen": day(3)}]
    second = [{"id": "a", "name": None, "seen": day(2)}, {"id": "test", "name": "x", "seen": day(2)}]
    assert (push(duck, first).deliveries, push(duck, second).rows_filtered) == (1, 1)
    assert landed(duck, first, second) == [0, 0]
    duck.run()
    assert duck.history("sat_status", "dv_status") == {"A": [(1, "I"), (2, "D"), (3, "I")]}
    with pytest.raises(DvflowError, match="from the column seen"):
        push(duck, first, 1)


@pytest.mark.parametrize("number", [None, 1])
def test_a_retracted_delivery_is_as_if_it_had_never_come(duck, number):
    duck.manifest(FULL_PUSHED)
    landed(duck, A, B, number=number)
    duck.cli("retract", "--source", "customers", "--delivery", "2", "--reason", "wrong")
    assert sorted(names(duck)) == ["A", "kept"]
    assert landed(duck, A, B, number=number) == [0, 1]
    assert "B" in names(duck)


def test_held_data_raises_and_every_run_names_it_until_it_is_mended(duck, hook):
    duck.manifest(PUSHED + "alerts: [{name: ops, url: '${HOOK}'}]")
    with pytest.raises(DvflowError, match=r"01T00:00:00 is held.*lacks the column 'name'.*delivered again"):
        push(duck, [{"id": "a", "surname": "A"}], 1)
    assert len(hook.heard) == 1
    push(duck, B, 2)
    assert [held.path for held in duck.run(expect=3).held] == ["pushed/2024-01-01T00:00:00"]
    duck.edit("name: text", "name: {type: text, aliases: [surname]}")
    assert push(duck, [{"id": "a", "surname": "A"}], 1).held == []
    assert names(duck) == ["A", "B", "kept"]


def test_a_hold_ends_with_new_data_in_its_place_or_a_dismissal_and_not_with_a_repeat(duck):
    duck.manifest(PUSHED)
    push(duck, A)
    with pytest.raises(DvflowError, match="is held"):
        push(duck, [{"id": "a"}])
    assert [len(push(duck, data).held) for data in (A, [])] == [1, 1]
    mended = push(duck, B)
    assert (mended.held, "has never landed" in mended.warnings[0]) == ([], True)
    with pytest.raises(DvflowError, match="is held"):
        push(duck, [{"id": "a"}])
    duck.cli("dismiss", "--source", "customers", "--delivery", "pushed/undated", "--reason", "lost")
    assert duck.run().held == []


@pytest.mark.parametrize(
    ("data", "number", "cause"),
    [
        ([], 2, "no rows"),
        ([{"id": "other", "name": "part"}], 1, "deliver them together"),
        ([*A[:1], {"id": "x"}, {"id": "x", "name": "twice"}], 2, "2 of its 3 rows trapped"),
        ([{"id": "a", "name": "x", "NAME": "y"}], 2, "both match"),
    ],
)
def test_a_snapshot_that_would_do_harm_is_held(duck, data, number, cause):
    limit = "    hold_when: {trapped_rows: 1}\n    columns:"
    push(duck.manifest(FULL_PUSHED.replace("    columns:", limit)), A, 1)
    with pytest.raises(DvflowError, match=cause):
        push(duck, data, number)
    assert duck.count("landing.customers") == 2


def test_a_nul_character_traps_only_its_row(duck):
    result = push(duck.manifest(PUSHED), [{"id": "a", "name": "x\0"}, {"id": "b", "name": "y"}], 1)
    assert (result.rows_read, result.rows_trapped) == (2, 1)
    assert "NUL" in duck.value("SELECT error_reason FROM errors.err_customers")


def test_personal_values_are_tokenised(duck):
    duck.manifest(PUSHED.replace("name: text", "name: {type: text, tokenise: true}") + "tokens: {path: tokens.sqlite}")
    assert landed(duck, A, A) == [1, 0]
    assert len(set(names(duck)) - {"A", "kept"}) == 2


@pytest.mark.engines("postgres")
def test_tasks_that_hand_over_the_same_data_together_land_it_once(lab):
    lab.manifest(PUSHED).run()
    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(lambda data: push(lab, data).deliveries, [A] * 3)) == [0, 0, 1]


def test_a_commit_whose_answer_is_lost_counts_once(duck, monkeypatch):
    real = file_landing.under_landing_lock

    def losing(*arguments):
        real(*arguments)
        raise TransientError("The connection is lost")

    monkeypatch.setattr(file_landing, "under_landing_lock", losing)
    assert (push(duck.manifest(PUSHED), A).deliveries, duck.count("landing.customers")) == (1, 2)


def test_every_command_serves_a_pushed_source(duck):
    duck.manifest(PUSHED)
    assert "No file matches" not in duck.cli("run").text
    push(duck, A, 1)
    push(duck, [{"id": "a", "name": "B", "city": "Oslo"}, {"id": None, "name": "keyless"}], 2)
    window = ("--from", "2024-01-01", "--to", "2024-01-02")
    assert "pushed/2024-01-01" in duck.cli("backfill", *window, "--dry-run").out
    duck.cli("backfill", *window)
    assert duck.history()["A"] == [(1, "A")]
    duck.cli("run")
    assert "pushed/2024-01-02" in duck.cli("status", "--deliveries").out
    assert "city" in duck.cli("drift").out
    assert "1 open" in duck.cli("rejects", "--source", "customers").out
    duck.cli("check")
    duck.cli("doctor")
    duck.cli("report", "--out", duck.directory / "report.html")
    assert cli("sql", duck.path, "--dialect", "postgres", "--out", duck.directory / "sql").code == 0
    duck.edit("      id: text\n", "      id: text\n      city: {type: text, optional: true}\n")
    duck.edit("[name, credit]", "[name, credit, city]")
    duck.cli("backfill", "--from", "2024-01-02", "--to", "2024-01-03", "--replay")
    assert duck.history(column="city")["A"] == [(1, None), (2, "Oslo")]
    duck.cli("retract", "--source", "customers", "--delivery", "2024-01-02T00:00:00", "--reason", "wrong")
    assert duck.history()["A"] == [(1, "A")]


def test_wrong_arguments_are_refused_before_the_database_is_touched(duck):
    with pytest.raises(DvflowError, match="not pushed"):
        push(duck.manifest(CUSTOMERS), A)
    with pytest.raises(DvflowError, match="Did you mean 'customers'"):
        push(duck.manifest(PUSHED), A, source="customer")
    for time in ("soon", "", 20240101):
        with pytest.raises(DvflowError, match=r"not a date|Give a date"):
            duck.project.deliver("customers", A, applied_timestamp=time, db=duck.db)
    assert not list(duck.directory.glob("*.duckdb"))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("pushed: true\n    files: a/*", "both 'pushed' and 'files'"),
        ("pushed: true\n    table: raw.a", "both 'pushed' and 'table'"),
        ("pushed: true\n    landing: overwrite", "'landing' is not for a pushed source"),
        ("pushed: true\n    parts: true", "'parts' is not for a pushed source"),
        ("pushed: true\n    read: {sheet: one}", "'sheet' is only for a source of files"),
        ("pushed: true\n    applied_timestamp: filename", "has no file"),
        ("pushed: perhaps", "'pushed' cannot be"),
        ("files: a/*", "Missing key 'applied_timestamp'"),
    ],
)
def test_a_manifest_that_cannot_work_is_refused(duck, keys, message):
    with pytest.raises(ManifestError) as refusal:
        _ = duck.manifest(PUSHED.replace("pushed: true", keys)).project
    assert [message in problem.message for problem in refusal.value.problems] == [True]


def test_a_list_of_dicts_needs_no_frame_library(duck):
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['pandas', 'polars', 'pyarrow', 'numpy', 'pytz']))\n"
        "from dvflow import Project\n"
        f"Project.load(sys.argv[1]).deliver('customers', {A}, db=sys.argv[2])"
    )
    subprocess.run([sys.executable, "-c", program, duck.manifest(PUSHED).path, duck.db], check=True)
    assert duck.count("landing.customers") == 2
