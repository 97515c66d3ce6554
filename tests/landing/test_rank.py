"""Deliveries for one time rank by when they were first seen, whatever their names and however long they were held."""

import os

import pytest

from tests.support.lab import CUSTOMERS, FULL_CUSTOMERS


def written_at(path, second):
    os.utime(path, (1_700_000_000 + second,) * 2)


def test_files_seen_together_rank_by_modification_time_and_then_by_path(duck):
    duck.manifest(CUSTOMERS)
    written_at(duck.deliver(1, "a,original", "b,original", suffix="_z"), 1)
    written_at(duck.deliver(1, "a,corrected", "b,corrected", suffix="_a"), 2)
    written_at(duck.deliver(1, "b,last by name", suffix="_b"), 2)
    duck.run()
    assert duck.history() == {"A": [(1, "corrected")], "B": [(1, "last by name")]}


def test_a_file_seen_later_wins_although_it_is_older(duck):
    duck.manifest(CUSTOMERS)
    written_at(duck.deliver(1, "a,seen first", suffix="_z"), 2)
    duck.run()
    written_at(duck.deliver(1, "a,seen later", suffix="_a"), 1)
    duck.run()
    assert duck.history() == {"A": [(1, "seen later")]}


@pytest.mark.parametrize("manifest", [CUSTOMERS, FULL_CUSTOMERS], ids=["delta", "full"])
@pytest.mark.slow_when(engine=["snowflake"])
def test_a_held_file_does_not_outrank_its_correction_when_it_loads(lab, manifest):
    lab.manifest(manifest)
    lab.deliver(1, "a,original", "b,only here", header="id,full_name")
    lab.run(expect=3)
    lab.deliver(1, "a,corrected", suffix="_fix")
    lab.run(expect=3)
    lab.edit("name: text", "name: {type: text, aliases: [full_name]}")
    lab.run()
    others = {"B": [(1, "only here")]} if manifest == CUSTOMERS else {}
    assert lab.history() == {"A": [(1, "corrected")], **others}
    lab.assert_sound()


def test_a_held_file_that_is_delivered_again_ranks_as_the_new_file_that_it_is(duck):
    duck.manifest(CUSTOMERS)
    duck.deliver(1, "a,original", header="id,full_name")
    duck.run(expect=3)
    duck.deliver(1, "a,corrected", suffix="_fix")
    duck.run(expect=3)
    duck.deliver(1, "a,sent again")
    duck.run()
    assert duck.history() == {"A": [(1, "sent again")]}


@pytest.mark.parametrize("runs_between", [True, False])
def test_a_new_file_takes_a_correction_back(duck, runs_between):
    duck.manifest(CUSTOMERS)
    for second, name in enumerate(["red", "blue", "red"]):
        written_at(duck.deliver(1, f"a,{name}", suffix=f"_v{second}"), second)
        if runs_between:
            duck.run()
    duck.run()
    assert duck.history() == {"A": [(1, "red")]}
    duck.assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_correction_that_only_removes_padding_replaces_the_value(lab):
    lab.manifest(CUSTOMERS)
    lab.write("customers/2024-01-01_a.jsonl", '{"id": "a", "name": "red   "}')
    lab.run()
    lab.write("customers/2024-01-01_b.jsonl", '{"id": "a", "name": "red"}')
    lab.run()
    assert lab.history() == {"A": [(1, "red")]}
    lab.cli("retract", "--delivery", "2024-01-01_b.jsonl", "--reason", "wrong")
    lab.run()
    assert lab.history() == {"A": [(1, "red   ")]}
    lab.assert_sound()
