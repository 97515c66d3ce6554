"""Every shape against "the latest row for each key", with a reader looking on after every statement."""

import random

import psycopg
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from dvflow.engines.base import Engine
from dvflow.errors import DvflowError
from tests.support.lab import cli, day
from tests.support.trades import append, create, manifest

SHAPES = ["v1, batch_rows: 5", "v2", "v3", "v2, seam: 2024-01-04", "v3, seam: 2024-01-04"]


def winners(rows):
    return sorted({(a, b): id for id, _, a, b in sorted(rows, key=lambda row: (row[1], row[0]))}.values())


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.slow_when(engine=["snowflake"], shape=[shape for shape in SHAPES if "seam" not in shape])
@pytest.mark.slow_when(engine=["duckdb", "snowflake"], shape=["v2", "v2, seam: 2024-01-04"])
def test_random_appends_seam_moves_and_crashes(new_lab, engine, shape, monkeypatch):
    real = Engine.run

    @settings(max_examples=1 if engine == "snowflake" else 2, phases=[Phase.generate])
    @given(st.integers())
    def tell(seed):
        chance, lab, rows = random.Random(f"{seed}{shape}{engine}"), new_lab(), []
        create(lab.manifest(manifest(shape)), zoned=chance.random() < 0.5, flags=shape.startswith("v1"))
        lab.cli("deploy")

        def assert_no_duplicate(read):
            keys = read("SELECT a, b FROM raw.trades")
            assert len(keys) == len(set(keys))

        def watched(running, sql):
            reply = real(running, sql)
            if not sql.startswith(("SELECT", "SHOW", "DESCRIBE", "ROLLBACK")):
                if engine != "duckdb":  # there, no reader gets in while a writer has the file
                    assert_no_duplicate(lambda query: real(reader, query).rows)
                if chance.random() < 0.04:
                    raise DvflowError("A crash")
            return reply

        for _ in range(4):
            ids = range(len(rows), len(rows) + chance.randint(1, 12))
            new = [
                (id, chance.randint(1, 7), chance.choice([1, 2, 3, None]), chance.choice(["x", "y", None]))
                for id in ids
            ]
            append(lab, new)
            rows += new
            assert_no_duplicate(lab.rows)
            with (
                lab.connection() if engine != "duckdb" else monkeypatch.context() as reader,
                monkeypatch.context() as patch,
            ):
                patch.setattr(Engine, "run", watched)
                lab.project.run(lab.db)
                if "seam" in shape:
                    moving = ("move-seam", lab.path, "--db", lab.db, "--to", day(chance.randint(1, 8)))
                    assert "Unexpected" not in cli(*moving).err
            assert_no_duplicate(lab.rows)
        lab.run()
        assert [id for (id,) in lab.rows("SELECT _id FROM raw.trades ORDER BY 1")] == winners(rows)

    tell()


@pytest.mark.engines("postgres")
def test_a_row_that_commits_late_is_invisible_until_a_refresh_has_seen_it(lab):
    create(lab.manifest(manifest("v3")))
    append(lab, [(1, 5, 1, "x")])
    with psycopg.connect(lab.db) as slow:
        slow.execute("INSERT INTO raw.trades_raw VALUES (2, '2024-01-01', 1, 'x'), (3, '2024-01-01', 2, 'x')")
        lab.run()
    assert lab.rows("SELECT _id FROM raw.trades") == [(1,)]
    lab.run()
    assert lab.rows("SELECT _id FROM raw.trades ORDER BY 1") == [(1,), (3,)]
