"""Real dlt pipelines into DuckDB, followed with the page's manifests."""

import random
from datetime import UTC, datetime

import pytest

from tests.support.lab import day
from tests.support.replication import held_at, manifest, names, statuses


@pytest.fixture
def load(duck, monkeypatch):
    """Runs a pipeline that writes rows to raw.customers in the vault's database, and then dvflow."""
    monkeypatch.setenv("RUNTIME__DLTHUB_TELEMETRY", "false")
    monkeypatch.setenv("PROVIDERS__ENABLE_AIRFLOW_SECRETS", "false")
    for name in ("DLT_DATA_DIR", "DLT_PROJECT_DIR", "DLT_LOCAL_DIR"):
        monkeypatch.setenv(name, str(duck.directory / "dlt"))
    import dlt  # only now, since it reads its settings once

    # Even with telemetry off, dlt writes an id to this folder, which no setting moves.
    monkeypatch.setattr("dlt.common.runtime.run_context.global_dir", lambda: str(duck.directory / "dlt"))
    pipeline = dlt.pipeline("crm", destination=dlt.destinations.duckdb(duck.db), dataset_name="raw")
    assert not pipeline.run_context.runtime_config.dlthub_telemetry
    assert pipeline.working_dir.startswith(str(duck.directory))

    def run(rows, **hints):
        pipeline.run(dlt.resource(rows, name="customers", **hints))
        return duck.run()

    yield run
    pipeline.deactivate()


def test_after_each_merge_the_vault_equals_the_table(duck, load):
    duck.manifest(manifest("dlt merge").replace("- _dlt_*", "- _dlt_*\n  - gone\n  - position"))
    columns = {"gone": {"hard_delete": True}, "position": {"dedup_sort": "desc"}}
    hints = {"write_disposition": "merge", "primary_key": "id", "columns": columns}
    dice, table, held = random.Random(1), {}, {}
    for _ in range(5):
        rows = []
        for position in range(12):
            key, name, gone = dice.randrange(8), dice.choice(["Ann", "Bo", "Cy", None]), dice.random() < 0.35
            rows.append({"id": key, "name": name, "gone": gone, "position": position})
            table = {other: row for other, row in table.items() if other != key} | ({} if gone else {key: (name,)})
        assert [unit.new_columns for unit in load(rows, **hints).units if unit.new_columns] == []
        assert {key: (name,) for key, name in duck.rows("SELECT id, name FROM raw.customers")} == table
        held[datetime.now(UTC).replace(tzinfo=None)] = table

    assert {moment: held_at(duck, moment) for moment in held} == held
    assert any("IDI" in "".join(status for _, status in spells) for spells in statuses(duck).values())
    # The same rows again get new values in dlt's own columns.
    assert load(rows, **hints).rows_inserted == 0
    duck.assert_sound()


def test_the_open_versions_of_an_scd2_table(duck, load):
    duck.manifest(manifest("dlt scd2"))
    for number, table in enumerate([{1: "Ann", 2: "Bo"}, {1: "Anna"}, {1: "Ann", 2: "Bo"}], 1):
        disposition = {"disposition": "merge", "strategy": "scd2", "boundary_timestamp": day(number).isoformat()}
        load([{"id": key, "name": name} for key, name in table.items()], write_disposition=disposition)
    assert names(duck) == {1: [(1, "Ann"), (2, "Anna"), (3, "Ann")], 2: [(1, "Bo")]}
    assert statuses(duck) == {1: [(1, "I")], 2: [(1, "I"), ("read", "D"), ("read", "I")]}
    duck.assert_sound()
