"""What no engine here can run must at least parse."""

import pytest

from tests.support import family, orders, sp500
from tests.support.checker import grammar
from tests.support.checker.scripts import script_violations
from tests.support.lab import ROOT, cli
from tests.support.mart_story import MartStory
from tests.support.sql_text import split
from tests.support.story import CASES

BANK = ROOT / "examples/bank/vault.yaml"
CHANGING = """
name: staff
badges: [{badge: hr}]
sources:
  - name: moves
    badge: hr
    table: raw.moves
    mode: kappa
    key: [id]
    previous_key: [old_id]
    deleted_when: "op = 'd'"
    truncated_when: "op = 't'"
    where: "op <> 'before'"
    applied_timestamp: {column: moved_at}
    order_by: [lsn]
    ignore: ["_*"]
    columns:
      {id: text, old_id: text, op: text, lsn: text, moved_at: timestamp, note: {type: text, unchanged_marker: same},
       office: {type: text, expression: "'main'"}}
  - name: postings
    badge: hr
    table: raw.postings
    landing: upsert
    key: [id]
    delivery: full
    applied_timestamp: read
    cursor: {column: _synced_at, lookback: 1h}
    columns: {id: text, office: text, began_on: date, ended_on: date}
hubs: [{name: person, business_key: person_id}, {name: office, business_key: office_id}]
links:
  - {name: move, source: moves, participants: &both [{hub: person, bk_column: id}, {hub: office, bk_column: office}]}
  - {name: posting, source: postings, participants: *both}
satellites:
  - {type: effectivity, parent: move, source: moves, driver_keys: [person], ends_on_absence: true}
  - {type: effectivity, parent: posting, source: postings, start_date: began_on, end_date: ended_on}
"""


def assert_parse(texts, dialect):
    assert texts
    faults = []
    for name, text in texts.items():
        if dialect == "snowflake":
            faults += [f"{name}: {fault}" for sql in split(text) for fault in grammar.snowflake_faults(sql)]
        else:
            faults += [f"{name}: {fault}" for fault in grammar.faults_of(text, dialect)]
    assert not faults, "\n".join(faults)


def written(manifest, directory, *arguments):
    outcome = cli("sql", manifest, "--out", directory / "out", *arguments)
    assert outcome.code == 0, outcome.text
    return {str(path.relative_to(directory)): path.read_text() for path in sorted(directory.glob("out/**/*.sql"))}


@pytest.mark.parametrize("manifest", [sp500.MANIFEST, BANK], ids=["sp500", "bank"])
@pytest.mark.slow_when(manifest=[sp500.MANIFEST])
def test_snowflake_scripts(manifest, tmp_path):
    assert_parse(written(manifest, tmp_path, "--dialect", "snowflake"), "snowflake")


@pytest.mark.slow
def test_snowflake_scripts_and_grants_for_changing_sources(duck):
    texts = written(duck.manifest(CHANGING).path, duck.directory, "--dialect", "snowflake")
    texts["grants"] = cli("grants", duck.path, "--dialect", "snowflake", "--loader", "l", "--inspector", "i").out
    assert "APPEND_ONLY = FALSE" in texts["out/deploy/2_postings.sql"]
    assert 'GRANT SELECT ON STREAM "STAGING"."STR_HR_POSTINGS_TO_LANDING"' in texts["grants"]
    assert_parse(texts, "snowflake")


@pytest.mark.parametrize("case", ["changing sources", *CASES])
@pytest.mark.slow_when(case=["kappa", "appended snapshots", "overwritten snapshots"])
def test_scripts_keep_the_rules(duck, case):
    if case in CASES:
        MartStory(duck, CASES[case], seed=0).set_up()
    else:
        duck.manifest(CHANGING)
    assert script_violations(written(duck.path, duck.directory, "--dialect", "snowflake")) == []


def test_snowflake_dimensions_and_bridges(duck):
    MartStory(duck, CASES["full files"], seed=0).set_up()
    texts = written(duck.path, duck.directory, "--dialect", "snowflake")
    marts = {name: text for name, text in texts.items() if name.endswith(("dim_history.sql", "brg_cards.sql"))}
    assert len(marts) == 2
    assert_parse(marts, "snowflake")


def test_snowflake_grants():
    roles = ["--loader", "l", "--reader", "r", "--pii-reader", "p", "--admin", "a"]
    assert_parse({"grants": cli("grants", BANK, "--dialect", "snowflake", *roles).out}, "snowflake")


@pytest.mark.parametrize(("dialect", "known_as"), [("snowflake", "snowflake"), ("fabric", "tsql")])
def test_families(duck, dialect, known_as):
    texts = written(duck.manifest(family.FAMILY).path, duck.directory, "--dialect", dialect)
    assert_parse({name: text for name, text in texts.items() if "lakehouse" not in name}, known_as)


@pytest.mark.parametrize(
    ("method", "mode", "schedule"),
    [
        ("pipe", "kappa", "triggered"),
        ("pipe", "batch", "5 MINUTES"),
        ("copy", "kappa", None),
        ("external_table", "batch", None),
    ],
)
@pytest.mark.slow_when(method=["copy"])
@pytest.mark.slow_when(schedule=["5 MINUTES"])
def test_snowflake_tasks_and_ingestion(duck, method, mode, schedule):
    ingest = f"    ingest: {{stage: raw.inbox, format: parquet, method: {method}}}\n    columns: {{"
    duck.manifest(orders.ORDERS.replace("    columns: {", ingest).replace("kappa", mode))
    texts = written(duck.path, duck.directory, "--dialect", "snowflake", *(["--tasks", schedule] if schedule else []))
    assert_parse(texts, "snowflake")


def test_snowflake_masking(duck):
    duck.manifest(orders.ORDERS.replace("status: text", "status: {type: text, pii: true}"))
    script = cli("grants", duck.path, "--dialect", "snowflake", "--loader", "l", "--pii-reader", "p").out
    assert "SET MASKING POLICY" in script
    assert_parse({"grants": script}, "snowflake")
