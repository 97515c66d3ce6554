"""A file is the same delivery after it has moved, and every action that names it still finds it."""

import logging
import shutil

from tests.support.lab import CUSTOMERS


def move_folder(lab, copy=False):
    """A copy gets new modification times, as a move to another disk or bucket does."""
    old, new = lab.directory / "customers", lab.directory / "archive"
    if copy:
        shutil.copytree(old, new, copy_function=shutil.copyfile)
        shutil.rmtree(old)
    else:
        old.rename(new)
    lab.edit("customers/*", "archive/*")


def test_a_retracted_file_stays_retracted_when_its_folder_moves(lab):
    lab.manifest(CUSTOMERS)
    lab.deliver(1, "a,right")
    lab.deliver(2, "a,wrong")
    lab.run()
    lab.cli("retract", "--delivery", "2024-01-02.csv", "--reason", "wrong")
    move_folder(lab, copy=True)
    assert lab.run().units[0].rows_read == 0
    assert lab.history() == {"A": [(1, "right")]}


def test_a_move_does_not_let_an_original_outrank_its_correction(duck):
    duck.manifest(CUSTOMERS)
    duck.deliver(1, "a,original", suffix="_z")
    duck.run()
    duck.deliver(1, "a,corrected", suffix="_a")
    duck.run()
    move_folder(duck, copy=True)
    assert duck.run().units[0].rows_read == 0
    assert duck.history() == {"A": [(1, "corrected")]}


def test_a_moved_file_is_retracted_by_its_new_path(duck):
    duck.manifest(CUSTOMERS)
    duck.deliver(1, "a,right")
    duck.deliver(2, "a,wrong")
    duck.run()
    move_folder(duck)
    duck.run()
    duck.cli("retract", "--delivery", "archive/2024-01-02.csv", "--reason", "wrong")
    duck.run()
    assert duck.history() == {"A": [(1, "right")]}


def test_a_dismissed_file_stays_dismissed_and_a_held_one_is_held_once_after_a_move(duck):
    duck.manifest(CUSTOMERS)
    duck.deliver(1, "a", header="id")
    duck.deliver(2, "b", header="id")
    duck.run(expect=3)
    duck.cli("dismiss", "--delivery", "2024-01-01.csv", "--reason", "unwanted")
    move_folder(duck)
    assert [held.path for held in duck.run(expect=3).held] == ["archive/2024-01-02.csv"]


def test_a_file_that_is_renamed_to_get_a_date_is_held_no_more(duck):
    duck.manifest(CUSTOMERS)
    undated = duck.write("customers/export.csv", "id,name\na,Ann\n")
    duck.run(expect=3)
    undated.rename(undated.with_name("2024-01-01.csv"))
    duck.run()
    assert duck.history() == {"A": [(1, "Ann")]}


def test_a_file_that_vanishes_before_it_is_read_was_never_delivered(duck, caplog):
    duck.manifest(CUSTOMERS)
    duck.deliver(1, "a,Ann")
    second = duck.deliver(2, "a,Anna")

    def remove_second(record):
        if record.getMessage().startswith("Landing"):
            second.unlink(missing_ok=True)
        return True

    log = logging.getLogger("dvflow")
    caplog.set_level(logging.INFO, logger="dvflow")
    log.addFilter(remove_second)
    try:
        result = duck.run()
    finally:
        log.removeFilter(remove_second)
    assert "2024-01-02.csv was removed before it could be read" in result.units[0].warnings[0]
    assert duck.history() == {"A": [(1, "Ann")]}
    duck.assert_sound()


def test_a_held_file_that_was_read_stays_held_if_it_is_removed(duck):
    duck.manifest(CUSTOMERS)
    incomplete = duck.deliver(1, "a", header="id")
    duck.run(expect=3)
    incomplete.unlink()
    assert len(duck.run(expect=3).held) == 1
    duck.cli("dismiss", "--delivery", "2024-01-01.csv", "--reason", "lost")
    duck.run()
