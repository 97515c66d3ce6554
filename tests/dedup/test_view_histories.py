"""A source that reads a dedup view lands only what has changed, and answers as if each read had landed whole."""

import os
import random

import pytest

from dvflow.landing.readers.changed_rows import ChangedRows
from dvflow.runner.run import run_unit
from dvflow.session import RunOptions
from tests.support.dedup_source import Lines
from tests.support.lab import day

SETS = ("multi_active", "effectivity")
BY_READ = {"applied_timestamp": "read"}
CASES = {
    "rows": (["standard", "child", "event", "record_tracking", "extended_tracking"], {}),
    "sets": ([*SETS, "every_set", "child"], {}),
    "sets by read": (SETS, BY_READ),
    "snapshots": (["child", "status", "ending", "multi_active", "record_tracking"], {"delivery": "full"}),
    "ranked": (["standard", "multi_active"], {"order_by": ["amount"]}),
    "unique": (["child"], {"checks": [{"column": "amount", "unique": True}]}),
    "filtered": (["standard", "multi_active"], {"where": "amount <> 2"}),
    "rows by read": (["standard", "child"], BY_READ),
    "staged": ([], {"persistent_staging": {"key": ["order_no", "line"], "filter": "amount <> 2"}}),
    "staged by read": ([], {"persistent_staging": {"key": ["order_no"]}, "order_by": ["line"]} | BY_READ),
    "staged snapshots": (
        [],
        {"persistent_staging": {"key": ["order_no", "line"], "detect_deletes": True}, "delivery": "full"},
    ),
    "feed": (["child", "status", *SETS], {"key": ["order_no", "line"], "deleted_when": "amount = 2"}),
}
SEEDS = range(int(os.environ.get("DVFLOW_HISTORIES", "1")))


def random_history(seed, *, has_bad_rows):
    """Batches of raw rows, each with the ids that are purged before it. Values are few, so that states come back."""
    chance, rows = random.Random(seed), []

    def row():
        if rows and chance.random() < 0.3:
            return chance.choice(rows)
        is_bad = has_bad_rows and chance.random() < 0.12
        order, line = chance.choice("abcdeA"), chance.randint(1, 3)
        amount, at = chance.randint(1, 3) + line * chance.randint(0, 9), chance.randint(1, 3)
        if is_bad:
            order, amount, at = chance.choice([(order, -1, at), (order, -1, at), (None, amount, at), (order, 1, None)])
        rows.append((order, line, chance.choice("xy"), amount, at))
        return rows[-1]

    batches = [([], [row() for _ in range(16)])]
    for _ in range(5):
        purged = [chance.randint(1, len(rows))] * (chance.random() < 0.25)
        batches.append((purged, [row() for _ in range(chance.randint(1, 3))]))
    return batches


def load(lab, case, history):
    """What the vault answers after each batch, and how many rows have landed."""
    satellites, settings = CASES[case]
    key = ["order_no", "line", "changed"] if case.endswith(("snapshots", "feed")) else ["order_no", "line"]
    lines, answers = Lines(lab, satellites, dedup_key=key, **settings), []
    for number, (purged, rows) in enumerate(history, 10):
        for row_id in purged:
            lab.sql(f"DELETE FROM raw.lines_raw WHERE _id = {row_id}")
        lines.append(*rows)
        workspace = lab.workspace
        with workspace.session(lab.db, RunOptions(read_at=day(number))) as session:
            for unit in workspace.units:
                assert not run_unit(session, unit).held
        answers.append(lines.answers())
        if number == 12:
            lab.cli("dismiss", "--source", "lines", "--all-rejects", "--reason", "known", expect=None)
    assert lab.project.check(lab.db) == []
    return answers, lab.count("landing.lines")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
@pytest.mark.slow_when(case=list(CASES)[3:])
def test_random_histories_answer_as_whole_reads_do(new_lab, monkeypatch, case, seed):
    history = random_history(f"{case} {seed}", has_bad_rows=seed % 3 < 2)
    answers, landed = load(new_lab(), case, history)
    monkeypatch.setattr(ChangedRows, "_always_lands_whole", lambda _: True)
    expected, landed_whole = load(new_lab(), case, history)
    assert answers == expected, history
    assert landed < landed_whole or seed > 0  # a few histories have cause to land whole at each read
