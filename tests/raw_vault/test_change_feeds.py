"""A change feed gives the answers that full snapshots of its table would."""

import pytest

from tests.support.feeds import FEED, append, create_feed, event, feed, items, presence, reject_codes, relationships
from tests.support.rejects import export, resubmit


def sets(lab):
    return lab.history("sat_order_items", "item", "order")


def test_a_history_with_deletions_moves_and_late_rows(lab):
    create_feed(lab)
    feed(lab, event(1, "c", "a", "pen"), event(1, "c", "b", "ink"), event(5, "d", "a"), event(6, "d", "b"))
    feed(lab, event(3, "u", "a", "nib", order_no="o2"), event(3, "before", "a", "pen"), event(7, "c", "a", "nib"))
    assert items(lab) == {"A": [(1, "pen"), (3, "nib")], "B": [(1, "ink")]}
    assert presence(lab) == {"A": [(1, "I"), (5, "D"), (7, "I")], "B": [(1, "I"), (6, "D")]}
    assert presence(lab, "order") == {"O1": [(1, "I"), (6, "D"), (7, "I")], "O2": [(3, "I"), (5, "D")]}
    assert sets(lab) == {"O1": [(1, "ink"), (1, "pen"), (3, "ink"), (7, "nib")], "O2": [(3, "nib")]}
    assert relationships(lab) == [("A", "O1", 1, 3), ("B", "O1", 1, 6), ("A", "O2", 3, 5), ("A", "O1", 7, None)]
    lab.assert_sound()


@pytest.mark.parametrize("batches", [[[1, 2, 3]], [[1], [2], [3]], [[2], [3], [1]]])
@pytest.mark.slow_when(batches=[[[1], [2], [3]]])
def test_present_absent_present_however_batched(duck, batches):
    events = {1: event(1, "c", item="A"), 2: event(2, "d"), 3: event(3, "c", item="A")}
    create_feed(duck)
    for batch in batches:
        feed(duck, *map(events.get, batch))
    assert (presence(duck), items(duck)) == ({"A": [(1, "I"), (2, "D"), (3, "I")]}, {"A": [(1, "A")]})


def test_repeated_and_replayed_events_add_nothing(duck):
    history = [event(1, "c", item="A"), event(2, "u", item="B"), event(3, "u", item="A"), event(4, "d")]
    feed(create_feed(duck), *history, history[0])
    assert items(duck) == {"A": [(1, "A"), (2, "B"), (3, "A")]}
    again = feed(duck, *history, event(5, "d"), event(6, "d"))
    assert [unit.rows_inserted for unit in again.units if unit.kind != "landing" and unit.rows_inserted] == []
    assert (presence(duck), reject_codes(duck)) == ({"A": [(1, "I"), (4, "D")]}, [])


def test_a_state_that_comes_again_makes_no_row_and_nulls_stay(duck):
    feed(create_feed(duck), event(1, "c"), event(2, "u", item="A"))
    feed(duck, event(3, "u", item="A"), event(4, "u", item="A"), event(5, "u"))
    assert items(duck) == {"A": [(1, None), (2, "A"), (5, None)]}
    assert duck.count("vault.sat_line WHERE dv_sid > 0") == 3


def test_a_relationship_that_comes_back_has_three_spells(duck):
    feed(create_feed(duck), *(event(n, "u", order_no=order) for n, order in enumerate(["x", "y", "x"], 1)))
    assert relationships(duck) == [("A", "X", 1, 2), ("A", "Y", 2, 3), ("A", "X", 3, None)]


def test_the_parts_of_a_key_do_not_run_together(duck):
    create_feed(duck, FEED.replace("key: [line_id]", "key: [line_id, item]"))
    feed(duck, event(1, "c", "a", "bc"), event(1, "c", "ab", "c"), event(2, "d", "a", "bc"))
    assert presence(duck) == {"A": [(1, "I"), (2, "D")], "AB": [(1, "I")]}


@pytest.mark.engines("duckdb", "postgres")
def test_positions_at_one_time_are_compared_as_numbers(lab):
    create_feed(lab)
    feed(lab, event(1, "d", "a", lsn="10"), event(1, "c", "b", "new", lsn="0/100"))
    feed(lab, event(1, "c", "a", "old", lsn="9"), event(1, "d", "b", lsn="0/FF"))
    assert (presence(lab), items(lab)) == ({"B": [(1, "I")]}, {"B": [(1, "new")]})


def test_hexadecimal_positions_keep_their_order_where_one_has_no_letter(duck):
    feed(create_feed(duck), event(1, "c", item="old", lsn="000F"), event(1, "u", item="new", lsn="0010"))
    assert items(duck) == {"A": [(1, "new")]}


def test_rows_of_one_time_and_position_that_differ_are_trapped(duck):
    feed(create_feed(duck), event(1, "c", item="A"), event(2, "u", item="B"), event(1, "c", "b", "A"))
    feed(duck, event(2, "u", item="C"), event(1, "d", "b"))
    assert reject_codes(duck) == ["E_CONFLICT"] * 4
    assert (items(duck), presence(duck)) == ({"A": [(1, "A")]}, {"A": [(1, "I")]})
    assert sets(duck) == {"O1": [(1, "A")]}
    duck.assert_sound()


def test_a_deletion_needs_only_its_key_and_time(duck):
    create_feed(duck, FEED.replace("checks: [", "checks: [{column: item, not_null: true}, "))
    feed(duck, event(1, "c", item="A"))
    duck.sql("INSERT INTO raw.lines VALUES ('d', 'a', 'filler', NULL, 'filler', NULL, '2024-01-02')")
    feed(duck, event(2, "d", "never seen"))
    assert (reject_codes(duck), relationships(duck)) == ([], [("A", "O1", 1, 2)])
    assert [duck.count(f"vault.{table}") for table in ("hub_line", "hub_order", "lnk_part_of")] == [1, 1, 1]


def test_bad_events_are_trapped_and_count_once_corrected(duck):
    feed(create_feed(duck), event(1, "c", item="A"), event(1, "c", "b", "B"))
    result = feed(duck, event(2, "d", None), event(3, "x", "b", "C"), event(3, "before", None), event(3, None, None))
    (landing,) = (unit for unit in result.units if unit.rows_trapped)
    assert (landing.rows_read, landing.rows_inserted, landing.rows_trapped, landing.rows_filtered) == (4, 0, 2, 2)
    assert reject_codes(duck) == ["E_ACCEPTED_VALUES", "E_NULL_KEY"]
    assert presence(duck) == {"A": [(1, "I")], "B": [(1, "I")]}
    resubmit(duck, [row | ({"line_id": "a"} if row["op"] == "d" else {"op": "u"}) for row in export(duck)])
    duck.run()
    assert (presence(duck)["A"], items(duck)["B"]) == ([(1, "I"), (2, "D")], [(1, "B"), (3, "C")])
    duck.assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_retracted_deletion_or_move_never_happened(lab):
    feed(create_feed(lab), event(1, "c", "a", "pen"), event(1, "c", "b", "ink"))
    feed(lab, event(2, "d", "a"), event(2, "u", "b", "ink", order_no="o2"))
    lab.cli("retract", "--delivery", "2", "--reason", "a test")
    lab.run()
    assert presence(lab, "order") == {"O1": [(1, "I")]}
    assert sets(lab) == {"O1": [(1, "ink"), (1, "pen")]}
    assert relationships(lab) == [("A", "O1", 1, None), ("B", "O1", 1, None)]
    lab.assert_sound()


def test_backfills_in_any_order_give_the_same_history(duck):
    create_feed(duck)
    for one in (event(1, "c", "a", "pen"), event(2, "c", "b", "ink"), event(3, "d", "a")):
        append(duck, one)
        duck.run(select="kind:landing")
    for first in (3, 1, 2):
        duck.cli("backfill", "--from", f"2024-01-0{first}", "--to", f"2024-01-0{first + 1}")
    assert sets(duck) == {"O1": [(1, "pen"), (2, "ink"), (2, "pen"), (3, "ink")]}
    duck.assert_sound()


@pytest.mark.engines("duckdb", "postgres")
def test_a_changed_key_ends_the_old_one_and_a_truncation_ends_all(lab):
    keys = "    previous_key: [old_id]\n    truncated_when: \"op = 't'\"\n    columns:\n      old_id: text\n"
    create_feed(lab, FEED.replace("    columns:\n", keys).replace("[c, u, d]", "[c, u, d, t]"))
    lab.sql("ALTER TABLE raw.lines ADD COLUMN old_id TEXT")
    lab.sql("INSERT INTO raw.lines VALUES ('u', 'l', 'o1', 'pen', NULL, NULL, '2024-01-02', 'k')")
    feed(lab, event(1, "c", "k", "pen"), event(5, "t", None, lsn="1"), event(5, "c", "m", "ink", lsn="2"))
    feed(lab, event(3, "c", "late", "nib"))
    assert presence(lab) == {
        "K": [(1, "I"), (2, "D")],
        "L": [(2, "I"), (5, "D")],
        "LATE": [(3, "I"), (5, "D")],
        "M": [(5, "I")],
    }
    lab.assert_sound()


def test_a_feed_in_files_is_corrected_by_a_later_file(duck):
    duck.manifest(FEED.replace("table: raw.lines\n    mode: kappa", "files: lines/*"))
    header = "op,line_id,order_no,item,amount,lsn,committed_at"
    duck.deliver(1, "c,a,o1,pen,,,2024-01-01", "d,a,,,,,2024-01-02", header=header, source="lines")
    duck.run()
    duck.deliver(2, "u,a,o1,ink,,,2024-01-02", header=header, source="lines")
    duck.run()
    assert (presence(duck), items(duck)) == ({"A": [(1, "I")]}, {"A": [(1, "pen"), (2, "ink")]})
    duck.assert_sound()


@pytest.mark.engines("duckdb", "postgres")
def test_retention_keeps_the_row_that_each_key_has(lab):
    create_feed(lab, FEED + "retention: {landing: 2d}\n")
    feed(lab, event(1, "c", "a", "pen"), event(1, "c", "b", "ink"), event(2, "u", "a", "nib"))
    feed(lab, event(10, "c", "c", "cap"))
    lab.run()
    assert lab.count("landing.lines") == 3
    feed(lab, event(11, "d", "b"))
    assert [item for number, item in sets(lab)["O1"] if number == 11] == ["cap", "nib"]
    lab.assert_sound()


def test_a_load_refuses_a_feed_whose_old_rows_were_deleted_by_hand(duck):
    feed(create_feed(duck), event(1, "c", "a", "pen"))
    duck.sql("DELETE FROM landing.lines")
    append(duck, event(2, "c", "b", "ink"))
    assert "no longer has" in duck.run(expect=1).failed[0].error


def test_tracking_satellites_record_the_changes(duck):
    more = """\
  - {name: seen, type: record_tracking, parent: line, source: lines}
  - {name: diffs, type: extended_tracking, parent: line, source: lines}
  - {name: by_item, type: dependent_child, parent: order, source: lines, dependent_key: [item], attributes: [amount]}
  - {name: events, type: non_historised, parent: order, source: lines, attributes: [item]}
"""
    create_feed(duck, FEED + more)
    feed(duck, event(1, "c", "a", "pen", amount=1), event(3, "c", "b", "ink", amount=2), event(4, "d", "a"))
    feed(duck, event(2, "u", "a", "pen", amount=5))
    assert duck.history("sat_seen", "dv_is_void", "line") == {"A": [(1, False), (2, False)], "B": [(3, False)]}
    assert duck.history("sat_by_item", "amount", "order") == {"O1": [(1, 1), (2, 5), (3, 2)]}
    assert duck.history("sat_events", "item", "order") == {"O1": [(1, "pen"), (2, "pen"), (3, "ink")]}
    duck.assert_sound()
