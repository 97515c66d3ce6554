"""A fault of one storage fails only its source, and a fault of one file holds only that file."""

import json
import logging
import os
from pathlib import Path

import pytest

from dvflow.errors import TransientError
from dvflow.intake.files import find_files
from dvflow.intake.found_file import StorageError
from dvflow.operations.waiting import source_waiting
from tests.intake.support import read_bytes, source_of
from tests.support.lab import CUSTOMERS

REMOTE = CUSTOMERS.replace("customers/*", "drop://hunter2@in/*")
TWO_SOURCES = REMOTE.replace(
    "hubs:", "  - {name: leads, badge: crm, files: leads/*, applied_timestamp: filename, columns: {id: text}}\nhubs:"
).replace("bk_column: id}]", "bk_column: id}, {hub: customer, source: leads, bk_column: id}]")
FIRST, SECOND = "in/2024-01-01.csv", "in/2024-01-02.csv"


class EndpointConnectionError(Exception):
    """As with most drivers, it is no OSError."""


class DriverError(Exception):
    def __init__(self, text="", status=None):
        super().__init__(text)
        self.status = status


@pytest.fixture
def remote(duck, drop):
    drop.put(FIRST, "id,name\na,Ann\n", ETag="1")
    drop.put(SECOND, "id,name\nb,Bob\n", ETag="2")
    return duck.manifest(REMOTE)


@pytest.mark.parametrize("action", [("ls", "in"), ("open", FIRST)])
def test_a_storage_that_is_down_fails_only_its_source_and_shows_no_secret(remote, drop, action, caplog):
    caplog.set_level(logging.DEBUG, logger="dvflow")
    remote.manifest(TWO_SOURCES).deliver(1, "z", header="id", source="leads")
    drop.fail(*action, EndpointConnectionError("Refused by https://me:hunter2@host/in?sig=hunter3"))
    (failed,) = [unit for unit in remote.run(expect=1).units if unit.status == "failed"]
    assert (failed.id, failed.is_transient) == ("land_customers", True)
    assert "EndpointConnectionError" in failed.error
    assert "hunter" not in failed.error + caplog.text
    assert remote.rows("SELECT customer_id FROM vault.hub_customer") == [("Z",)]
    drop.faults.clear()
    remote.run()
    assert remote.history() == {"A": [(1, "Ann")], "B": [(2, "Bob")]}


def test_a_pattern_that_matches_nothing_is_reported_without_its_token(duck, drop):
    assert duck.manifest(REMOTE).run().units[0].warnings == ["No file matches drop://in/*"]


def test_a_sensor_takes_a_storage_that_is_down_for_work(remote, drop):
    remote.run()
    workspace = remote.workspace
    with workspace.session(remote.db) as session:
        question = (session, workspace.source_model("customers"), workspace.units)
        assert not source_waiting(*question).has_work
        drop.fail("ls", "in", EndpointConnectionError())
        assert source_waiting(*question).has_work


@pytest.mark.parametrize(
    ("error", "may_pass"),
    [(TimeoutError(), True), (DriverError(status=503), True), (DriverError(), False), (PermissionError(), False)],
)
def test_a_folder_that_cannot_be_listed_is_not_taken_for_an_empty_one(drop, error, may_pass):
    drop.put("in/a/1.csv", "")
    drop.put("in/b/1.csv", "")
    drop.fail("ls", "in/b", error)
    with pytest.raises(StorageError, match="cannot be listed") as raised:
        find_files(Path(), "drop://in/*/*.csv")
    assert isinstance(raised.value, TransientError) == may_pass


def test_a_local_folder_that_may_not_be_read_is_not_taken_for_an_empty_one(tmp_path, monkeypatch):
    (tmp_path / "in/closed").mkdir(parents=True)
    monkeypatch.setattr(os, "access", lambda path, mode: path.name != "closed")  # root may read any folder
    with pytest.raises(StorageError, match="in/closed/ may not be read"):
        find_files(tmp_path, "in/*/*.csv")


def test_a_missing_driver_is_named():
    with pytest.raises(StorageError, match="Install its fsspec driver"):
        find_files(Path(), "nosuch://in/*")


def test_a_passing_failure_is_tried_again_even_while_bytes_are_compared(remote, drop):
    drop.put(FIRST, "id,name\na,Ann\n")
    remote.run()
    drop.put(FIRST, "id,name\na,Amy\n")
    drop.fail("open", FIRST, ConnectionResetError(), times=1)
    remote.run()
    assert remote.history()["A"] == [(1, "Amy")]


def test_a_file_that_the_storage_refuses_is_held_and_later_ones_go_on(remote, drop):
    drop.fail("open", FIRST, DriverError("archived, key hunter2", status=409))
    (held,) = remote.run(expect=3).held
    assert "DriverError" in held.reason and "hunter2" not in held.reason
    assert remote.history() == {"B": [(2, "Bob")]}


def test_a_remote_file_that_vanishes_is_not_held(remote, drop):
    drop.faults["open", FIRST] = lambda: drop.files.pop(FIRST, None)
    assert "was removed before it could be read" in remote.run().units[0].warnings[0]
    assert remote.history() == {"B": [(2, "Bob")]}


def test_a_download_that_is_cut_short_is_not_loaded(drop):
    drop.put(FIRST, "id,name\na,Ann\n", ETag="1", size=20)
    with pytest.raises(TransientError, match="only 14 of the 20 bytes"):
        find_files(Path(), "drop://in/*")[0].digest()


def test_a_huge_row_holds_its_file_and_later_files_load(duck):
    huge = {
        "value.csv": ("id,name\na," + "x" * 3_000_000 + "\n", "longer than the limit"),
        "value.jsonl": (json.dumps({"id": "a", "name": "x" * 1_100_000}), "beyond the limit"),
        "record.jsonl": ('{"id": "a",' + " " * 17_000_000 + '"name": "x"}', "beyond the limit"),
        "number.jsonl": ('{"id": "a", "name": ' + "1" * 100_000 + "}", "digits"),
        "nesting.jsonl": ('{"id": "a", "name": ' + "[" * 5000 + "]" * 5000 + "}", "64 deep"),
    }
    for name, (text, _) in huge.items():
        duck.write(f"customers/2024-01-01_{name}", text)
    duck.manifest(CUSTOMERS).deliver(2, "b,Bob")
    reasons = {held.path.partition("_")[2]: held.reason for held in duck.run(expect=3).held}
    assert all(expected in reasons[name] for name, (_, expected) in huge.items())
    assert duck.history() == {"B": [(2, "Bob")]}


def test_digits_and_brackets_in_a_json_string_are_only_text(tmp_path):
    value = '\\"' + "[" * 2000 + "1" * 5000 + "\\"
    lines = (json.dumps({"id": value}) + "\n") * 30
    assert read_bytes(tmp_path, lines, source_of("id"), "a.jsonl").values == [(value,)] * 30
