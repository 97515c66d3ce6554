"""Random histories, in random order and batches, against the plain-Python model.

In tests/support, story.py makes a history from a seed, model.py says what the vault must then answer, and agreement.py
compares the two. For the plotted cases, plot.py makes the files or rows, and telling.py loads them into two vaults,
with runs, holds and retractions at different points. `make histories HISTORIES=10` tries ten new seeds for each case.
"""

import os
import random

import pytest

from tests.support.agreement import assert_agrees
from tests.support.plot import PLOTTED_CASES, Plot
from tests.support.small_loads import loads_counted_as_small
from tests.support.story import CASES, Story
from tests.support.telling import EventfulTelling, Telling
from tests.support.views import assert_rejects_agree, assert_views_agree, read_views

# When a fresh history fails, add its case and seed here, such as ("ordered kappa", 123456789).
REGRESSIONS = []

# A history takes PostgreSQL a fraction of the time that it takes the others.
FIXED_SEEDS = {
    "duckdb": [0],
    "postgres": [0, -1056958422167889908060402093129728, -1806763772839],
    "snowflake": [0],
}
# With this one, every plot has a retraction, and those of files have holds, corrections and copies or rewritten parts.
PLOT_SEED = 44

# `make histories` passes an empty value for what it was not given.
HISTORIES_PER_CASE = os.environ.get("DVFLOW_HISTORIES")
SEED_TO_REPLAY = os.environ.get("DVFLOW_SEED")


def check_history(new_lab, case, seed):
    if case in CASES:
        story = Story(new_lab(), CASES[case], seed)
        play_and_compare(story, story.model, seed)
    else:
        plot = Plot(PLOTTED_CASES[case], seed)
        eventful_views = play_and_compare(EventfulTelling(new_lab(), plot, seed), plot.model(), seed)
        orderly_views = play_and_compare(Telling(new_lab(), plot, seed), plot.model(), seed)
        for name, rows in orderly_views.items():
            assert eventful_views[name] == rows, f"{name} differs from that of an orderly load"


def play_and_compare(history, model, seed=None):
    """Play a story or a telling, compare its vault with the model, and return the vault's views.

    With a seed, half of the loads count as small.
    """
    try:
        with loads_counted_as_small(0 if seed is None else 0.5, seed):
            history.play()
    finally:
        # pytest shows this only if the test fails.
        print("The history:", *history.steps, sep="\n")
    lab = history.lab
    assert_rejects_agree(lab, model)
    assert_agrees(lab, model)
    views = read_views(lab, model)
    assert_views_agree(lab, model, views)
    lab.assert_sound()
    return views


def without_spaces(case):
    """Return the case as a test id that `pytest -k` can name."""
    return case.replace(" ", "_")


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow_when(engine=["snowflake"], case=[case for case in CASES if case != "kappa"])
@pytest.mark.slow_when(engine=["duckdb"], case=[case for case in CASES if case != "full files"])
@pytest.mark.slow_when(engine=["postgres"], case=["full files"])
def test_the_answer_depends_only_on_what_was_delivered(new_lab, engine, case):
    for seed in FIXED_SEEDS[engine]:
        # With the case and the engine in the seed, no two of these tests have the same history.
        check_history(new_lab, case, f"{seed} {case} {engine}")


@pytest.mark.parametrize("case", PLOTTED_CASES, ids=without_spaces)
@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
@pytest.mark.slow_when(case=["corrected deltas", "snapshots in parts", "cut ordered snapshots"])
def test_the_answer_does_not_depend_on_when_runs_holds_and_retractions_fall(new_lab, engine, case):
    check_history(new_lab, case, f"{PLOT_SEED} {case}")


@pytest.mark.parametrize(("case", "seed"), REGRESSIONS)
def test_histories_that_once_failed(new_lab, case, seed):
    check_history(new_lab, case, seed)


@pytest.mark.slow
@pytest.mark.skipif(not (HISTORIES_PER_CASE or SEED_TO_REPLAY), reason="Run `make histories` to try fresh seeds")
@pytest.mark.parametrize("case", CASES | PLOTTED_CASES, ids=without_spaces)
def test_fresh_histories(new_lab, engine, case):
    if SEED_TO_REPLAY:
        seeds = [int(SEED_TO_REPLAY)]
    else:
        assert int(HISTORIES_PER_CASE) > 0, "DVFLOW_HISTORIES must be at least 1."
        seeds = random.SystemRandom().sample(range(10**9), int(HISTORIES_PER_CASE))
    for seed in seeds:
        try:
            check_history(new_lab, case, seed)
        except Exception:
            print(f'\nSeed {seed} failed in the case "{case}" on {engine}. To replay it:')
            print(f"    make histories SEED={seed} ARGS=\"-k '{engine}-{without_spaces(case)}'\"")
            print(f'To keep it, add ("{case}", {seed}) to REGRESSIONS.')
            raise
