"""One history gives the same `vh_` views as full snapshots, as a change feed and as an upserted table.

In tests/support, table_history.py makes the history from a seed, table_ways.py delivers it, table_model.py says what
the views must show, and table_vault.py compares the two. `make histories` tries new seeds, with random features.
"""

import os
import random

import pytest

from tests.support.small_loads import loads_counted_as_small
from tests.support.table_history import TableHistory
from tests.support.table_model import expected_views
from tests.support.table_vault import assert_views_are
from tests.support.table_ways import Feed, Snapshots, Upserts

FEED_FEATURES = ["markers", "rejects", "retraction", "retention", "late satellites", "replay"]
UPSERT_FEATURES = ["cursor", "soft deletes", "read time", "rejects", "retention", "late satellites", "replay"]
# By name: the way, the features that it always has, and those that it may have.
WAYS = {
    "snapshots": (Snapshots, ["files"], ["rejects"]),
    "kappa_feed": (Feed, [], FEED_FEATURES),
    "file_feed": (Feed, ["files"], FEED_FEATURES),
    "upserts": (Upserts, [], UPSERT_FEATURES),
}
SEED = 9
FIXED_FEATURES = {
    "snapshots": [],
    "kappa_feed": ["markers", "rejects", "retraction"],
    "file_feed": ["markers", "rejects", "retraction", "retention"],
    "upserts": ["cursor"],
}

# `make histories` passes an empty value for what it was not given.
HISTORIES_PER_WAY = os.environ.get("DVFLOW_HISTORIES")
SEED_TO_REPLAY = os.environ.get("DVFLOW_SEED")


def check_history(lab, name, seed, features):
    way_class, fixed_features, _ = WAYS[name]
    way = way_class(lab, TableHistory(seed), seed, [*fixed_features, *features])
    try:
        with loads_counted_as_small(0.5, seed):
            way.play()
    finally:
        # pytest shows this only if the test fails.
        print(f"The history, with {way.features}:", *way.steps, sep="\n")
    rejects = lab.rows("SELECT error_code, lsn FROM errors.err_lines")
    assert not rejects, rejects
    assert_views_are(lab, expected_views(way.states, is_snapshots=way.is_snapshots), way.day_of)
    lab.assert_sound()


def drawn_features(name, seed):
    chance = random.Random(f"features {seed}")
    features = [feature for feature in WAYS[name][2] if chance.random() < 0.5]
    # What retention has removed, no later satellite can have.
    return [f for f in features if f not in ("late satellites", "replay") or "retention" not in features]


@pytest.mark.parametrize("way", FIXED_FEATURES)
@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
@pytest.mark.slow_when(way=["file_feed"])
def test_one_history_gives_the_same_views_in_each_way(lab, way):
    # The others take several times as long as PostgreSQL to plan a load. `make histories` loads often on DuckDB too.
    loads = [] if lab.engine == "postgres" else ["one load"]
    check_history(lab, way, SEED, FIXED_FEATURES[way] + loads)


@pytest.mark.slow
@pytest.mark.skipif(not (HISTORIES_PER_WAY or SEED_TO_REPLAY), reason="Run `make histories` to try fresh seeds")
@pytest.mark.parametrize("way", WAYS)
def test_fresh_histories(new_lab, engine, way):
    seeds = [SEED_TO_REPLAY] if SEED_TO_REPLAY else random.SystemRandom().sample(range(10**9), int(HISTORIES_PER_WAY))
    for seed in map(int, seeds):
        try:
            check_history(new_lab(), way, seed, drawn_features(way, seed))
        except Exception:
            print(f"\nSeed {seed} failed. To replay it: make histories SEED={seed} ARGS=\"-k '{engine}-{way}'\"")
            raise
