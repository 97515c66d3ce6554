"""A file is the same delivery after it has moved, and every action that names it still finds it."""

import gzip
import logging
import shutil

import pytest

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


@pytest.mark.slow_when(engine=["snowflake"])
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


def withdrawn_file(lab, how, manifest=CUSTOMERS):
    """Loads a wrong file for the second day, which is then corrected or retracted."""
    lab.manifest(manifest).deliver(1, "a,right")
    wrong = lab.deliver(2, "a,wrong")
    lab.run()
    if how == "retracted":
        lab.cli("retract", "--delivery", wrong.name, "--reason", "wrong")
    else:
        lab.deliver(2, "a,right", suffix="_v2")
    lab.run()
    return wrong


@pytest.mark.parametrize("how", ["corrected", "retracted"])
def test_compressing_a_file_does_not_bring_it_back(duck, how):
    wrong = withdrawn_file(duck, how)
    duck.write(f"customers/{wrong.name}.gz", gzip.compress(wrong.read_bytes()))
    wrong.unlink()
    duck.run()
    assert duck.history() == {"A": [(1, "right")]}


def test_a_withdrawn_file_that_is_compressed_into_an_archive_is_held(duck):
    wrong = withdrawn_file(duck, "retracted", CUSTOMERS.replace("customers/*", "customers/**/*.csv*"))
    duck.write(f"customers/done/{wrong.name}.gz", gzip.compress(wrong.read_bytes()))
    wrong.unlink()
    assert "moved or sent again" in duck.run(expect=3).held[0].reason


def test_a_compressed_file_with_other_content_is_a_correction(duck):
    withdrawn_file(duck, "retracted").unlink()
    duck.write("customers/2024-01-02.csv.gz", gzip.compress(b"id,name\na,new\n"))
    duck.run()
    assert duck.history() == {"A": [(1, "right"), (2, "new")]}


@pytest.mark.parametrize(("how", "parts"), [("corrected", "false"), ("retracted", "false"), ("retracted", "true")])
def test_a_withdrawn_file_that_is_copied_to_an_archive_and_removed_is_held(duck, how, parts):
    wrong = withdrawn_file(duck, how, CUSTOMERS.replace("customers/*", f"customers/**/*.csv\n    parts: {parts}"))
    archived = duck.write(f"customers/done/{wrong.name}", wrong.read_bytes())
    wrong.unlink()
    assert "moved or sent again" in duck.run(expect=3).held[0].reason
    assert duck.history() == {"A": [(1, "right")]}
    archived.rename(archived.with_name("2024-01-02_again.csv"))
    duck.run()
    assert duck.history() == {"A": [(1, "right"), (2, "wrong")]}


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

    log = logging.getLogger("dvflow.ledger")
    caplog.set_level(logging.INFO, logger="dvflow.ledger")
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
