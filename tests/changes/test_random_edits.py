"""For random histories and random edits, a rebuilt vault answers as a fresh load under the new manifest does."""

import os
import random

import pytest

from dvflow import DvflowError
from dvflow.engines.base import Engine
from tests.support.remodelling import EDITS, ORIGINS, History, answers, edited

HISTORIES = int(os.environ.get("DVFLOW_HISTORIES") or 0)


class Killed(BaseException):
    pass


def loaded_and_fresh(new_lab, origin, edits, seed):
    """Returns a history whose manifest has just been edited, and one that had that manifest all along."""
    loaded, fresh = History(new_lab(), origin, seed), History(new_lab(), origin, seed, edits)
    loaded.play()
    fresh.play(loads=False)
    loaded.lab.manifest(edited(origin, edits))
    return loaded, fresh


def assert_alike(loaded, fresh, rebuilt):
    """A hub or link that was not rebuilt still has the keys of retracted deliveries, and its PIT has rows for them."""
    found, expected = answers(loaded.lab), answers(fresh.lab)
    for name in ("hub_customer", "hub_store", "lnk_visit", "pit_customer"):
        if f"vault.{name.replace('pit', 'hub')}" not in rebuilt:
            found[name] = [row for row in found[name] if row in expected[name]]
    assert found == expected


def assert_goes_on_alike(loaded, fresh, rebuilt):
    assert_alike(loaded, fresh, rebuilt)
    assert loaded.lab.project.diff(loaded.lab.db) == []
    loaded.lab.assert_sound()
    loaded.play(1)
    fresh.play(1)
    assert_alike(loaded, fresh, rebuilt)


def check_rebuild(new_lab, origin, edits, seed):
    loaded, fresh = loaded_and_fresh(new_lab, origin, edits, seed)
    refusal = loaded.lab.run(expect=1).failed[0].error
    assert "dvflow rebuild" in refusal
    assert_goes_on_alike(loaded, fresh, loaded.lab.project.rebuild(loaded.lab.db).kept)


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
@pytest.mark.slow_when(edit=["collision code", "recipe", "attribute order", "time zone", "type", "filter", "split"])
def test_each_edit(new_lab, engine, edit):
    check_rebuild(new_lab, random.Random(edit).choice(list(ORIGINS)), [edit], edit)


def random_case(seed):
    chance = random.Random(seed)
    return chance.choice(list(ORIGINS)), chance.sample(list(EDITS), 3), seed


@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
def test_several_edits_at_once(new_lab, engine):
    check_rebuild(new_lab, "kappa", ["algorithm", "split", "time zone", "type"], engine)


@pytest.mark.slow
@pytest.mark.skipif(not HISTORIES, reason="Run `make histories` to try fresh seeds")
def test_fresh_histories(new_lab, engine):
    for seed in random.SystemRandom().sample(range(10**9), HISTORIES):
        print("The case:", random_case(seed))
        check_rebuild(new_lab, *random_case(seed))


@pytest.mark.parametrize("stride", [23, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
def test_a_rebuild_that_is_killed_at_any_statement_shows_no_part(new_lab, engine, monkeypatch, stride):
    """Each try dies `stride` statements later than the one before, until one gets through."""
    origin, edits = "full files", ["key treatment", "attribute order", "time zone"]
    loaded, fresh = loaded_and_fresh(new_lab, origin, edits, 7)
    lab, real_run = loaded.lab, Engine.run
    old, new = answers(lab), answers(fresh.lab)
    assert old != new
    rebuilt = lab.project.rebuild(lab.db, dry_run=True).tables
    kills = 0
    while True:
        kills += 1
        countdown = iter(range(kills * stride - 1, -1, -1))

        def run(engine, sql, countdown=countdown):
            left = next(countdown, None)
            if left is None and sql != "ROLLBACK" and "advisory_unlock" not in sql:
                raise Killed  # a dead process cleans nothing up
            return real_run(engine, sql)

        with monkeypatch.context() as patch:
            patch.setattr(Engine, "run", run)
            try:
                lab.project.rebuild(lab.db)
                break
            except Killed:
                pass
        seen = answers(lab)
        assert seen in (old, new), f"after {kills * stride} statements"
        if seen == old:
            with pytest.raises(DvflowError, match="dvflow rebuild"):
                lab.project.retract("visits", 1, reason="to see that nothing may write", db=lab.db)
    assert kills > 100 // stride
    assert_goes_on_alike(loaded, fresh, rebuilt)
