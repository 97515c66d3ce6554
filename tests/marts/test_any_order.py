"""Dimensions, PITs and bridges against the plain-Python model, on random histories that are loaded in any order."""

import os
import random

import pytest

from dvflow.marts import touched
from tests.support.mart_story import MartStory
from tests.support.story import CASES

# `make histories` passes an empty value for what it was not given.
HISTORIES_PER_CASE = os.environ.get("DVFLOW_HISTORIES")
SEED_TO_REPLAY = os.environ.get("DVFLOW_SEED")


def check_history(lab, case, seed):
    story = MartStory(lab, CASES[case], seed)
    try:
        story.play()
    finally:
        # pytest shows this only if the test fails.
        print(f"The history of seed {seed}:", *story.steps, sep="\n")
    lab.assert_sound()


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
@pytest.mark.slow_when(case=["overwritten snapshots", "ordered kappa"])
def test_marts_depend_only_on_what_was_delivered(lab, case, monkeypatch):
    monkeypatch.setattr(touched, "_MOST_LISTED_KEYS", 4)  # so that both forms of the keys' filter are used
    check_history(lab, case, f"marts {case} {lab.engine}")


@pytest.mark.slow
@pytest.mark.skipif(not (HISTORIES_PER_CASE or SEED_TO_REPLAY), reason="Run `make histories` to try fresh seeds")
@pytest.mark.parametrize("case", CASES)
def test_fresh_histories(new_lab, engine, case):
    seeds = [SEED_TO_REPLAY] if SEED_TO_REPLAY else random.SystemRandom().sample(range(10**9), int(HISTORIES_PER_CASE))
    for seed in map(int, seeds):
        check_history(new_lab(), case, seed)
