"""Cases that users of replication tools report, and that belong to no one tool's shape."""

import json

import pytest

from tests.support.feeds import FEED, create_feed, event, feed, items, presence, reject_codes, relationships
from tests.support.lab import CUSTOMERS

IN_FILES = FEED.replace("table: raw.lines\n    mode: kappa", "files: lines/*")
INSERT = {
    "op": "c",
    "line_id": "a",
    "order_no": "o1",
    "item": "pen",
    "amount": 1,
    "lsn": 1,
    "committed_at": "2024-01-01",
}


def test_a_deletion_that_carries_an_old_updated_at_counts_from_its_change_time(duck):
    create_feed(duck, FEED.replace("    columns:\n", "    columns:\n      updated_at: timestamp\n"))
    duck.sql("ALTER TABLE raw.lines ADD COLUMN updated_at TIMESTAMP DEFAULT '2024-01-01'")
    feed(duck, event(1, "c", item="pen"), event(5, "d", item="pen"))
    assert (presence(duck), relationships(duck)) == ({"A": [(1, "I"), (5, "D")]}, [("A", "O1", 1, 5)])


def test_a_deletion_without_a_time_of_its_own_is_trapped(duck):
    create_feed(duck, FEED.replace("    order_by: [lsn]\n", ""))
    duck.sql("INSERT INTO raw.lines (op, line_id) VALUES ('d', 'b')")
    feed(duck, event(1, "c", "a", "pen"), event(1, "d", "a", "pen"), event(1, "c", "b", "ink"))
    assert reject_codes(duck) == ["E_CONFLICT", "E_CONFLICT", "E_NO_TIMESTAMP"]
    assert presence(duck) == {"B": [(1, "I")]}


def test_a_deletion_that_arrives_before_its_insert(duck):
    feed(create_feed(duck), event(3, "d"))
    assert presence(duck) == {}
    feed(duck, event(1, "c", item="pen"))
    assert (presence(duck), relationships(duck)) == ({"A": [(1, "I"), (3, "D")]}, [("A", "O1", 1, 3)])


def test_a_tombstone_that_no_filter_expects_is_trapped(duck):
    duck.manifest(IN_FILES.replace("    where: \"op <> 'before'\"\n", ""))
    duck.write("lines/1.jsonl", f"null\n{json.dumps(INSERT)}\n")
    duck.run()
    assert (reject_codes(duck), items(duck)) == (["E_NO_TIMESTAMP"], {"A": [(1, "pen")]})


@pytest.mark.parametrize(("manifest", "record"), [(CUSTOMERS, "null"), (IN_FILES, "7")], ids=["no feed", "no null"])
def test_any_other_record_that_is_no_object_holds_its_file(duck, manifest, record):
    duck.manifest(manifest.replace("lines/*", "customers/*")).write("customers/2024-01-01.jsonl", f"{record}\n")
    assert "Record 1 on line 1 is not a JSON object" in duck.run(expect=3).held[0].reason
