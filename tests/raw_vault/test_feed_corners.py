"""Where a change feed meets other features: parents with several rows, retention, markers, arrays and edits."""

import pytest

from dvflow import ManifestError, Project
from tests.support.feeds import FEED, append, create_feed, event, feed, items, presence, reject_codes, relationships

MARKED = FEED.replace("item: text", "item: {type: text, unchanged_marker: same}")
ORDER_AMOUNT = "  - {name: order_amount, parent: order, source: lines, attributes: [amount]}\n"


def only(manifest, *satellites):
    """The manifest with no other satellites than these, which saves time."""
    head, entries = manifest.split("satellites:\n")
    kept = [entry for entry in entries.splitlines(True) if any(f"name: {name}," in entry for name in satellites)]
    return f"{head}satellites:\n{''.join(kept)}"


def retract_last(lab):
    last = lab.value("SELECT MAX(delivery_id) FROM dvflow.deliveries WHERE kind = 'table'")
    lab.cli("retract", "--delivery", last, "--reason", "a test")
    lab.run()


def test_of_a_parents_rows_the_one_that_changed_last_speaks(duck):
    create_feed(duck, only(FEED) + ORDER_AMOUNT)
    feed(duck, event(1, "c", "a", amount=1, lsn="9"), event(1, "c", "b", amount=2, lsn="10"), event(2, "d", "b"))
    assert duck.history("sat_order_amount", "amount", "order") == {"O1": [(1, 2), (2, 1)]}


def test_a_file_that_gives_a_missing_value_releases_the_keys_of_its_row(duck):
    duck.manifest(only(MARKED, "part_of").replace("table: raw.lines\n    mode: kappa", "files: lines/*"))
    header = "op,line_id,order_no,item,amount,lsn,committed_at"
    duck.deliver(1, "u,a,o2,same,,,2024-01-02", header=header, source="lines")
    duck.run()
    duck.deliver(2, "c,a,o1,pen,,,2024-01-01", header=header, source="lines")
    duck.run()
    assert relationships(duck) == [("A", "O1", 1, 2), ("A", "O2", 2, None)]


def test_unchanged_values_follow_a_row_that_another_key_gets_trapped_and_released(duck):
    create_feed(duck, only(MARKED, "line") + ORDER_AMOUNT)
    feed(duck, event(1, "c", item="pen"), event(2, "u", item="ink", amount=1), event(3, "u", item="same"))
    feed(duck, event(2, "c", "b", "cap", amount=2))
    assert (reject_codes(duck), items(duck)) == (["E_CONFLICT"] * 2, {"A": [(1, "pen")]})
    retract_last(duck)
    assert (reject_codes(duck), items(duck)) == ([], {"A": [(1, "pen"), (2, "ink"), (3, "ink")]})


@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
def test_a_satellite_that_is_added_after_retention_starts_with_the_rows_that_were_kept(lab):
    create_feed(lab, only(FEED, "line") + "retention: {landing: 2d}\n")
    feed(lab, event(1, "c", "a", "pen"), event(1, "c", "b", "ink"), event(2, "d", "b"))
    feed(lab, event(10, "c", "c", "cap"))
    lab.manifest(only(FEED, "line", "line_status") + "retention: {landing: 2d}\n").run()
    assert presence(lab) == {"A": [(2, "I")], "C": [(10, "I")]}
    lab.assert_sound()


def test_a_retracted_key_that_never_reached_its_hub_is_no_orphan(duck):
    append(create_feed(duck, only(FEED, "line")), event(1, "c", item="pen"))
    duck.run(select=["kind:landing", "kind:satellite"])
    retract_last(duck)
    assert (duck.count("vault.hub_line"), duck.project.check(duck.db)) == (0, [])


def test_a_relationship_without_a_driver_ends_when_its_row_moves_in_a_feed_without_deletions(duck):
    manifest = only(FEED, "part_of").replace("    deleted_when: \"op = 'd'\"\n", "")
    create_feed(duck, manifest.replace(", driver_keys: [line], ends_on_absence: true", ", end_date: ended_at"))
    duck.edit("lsn: text", "lsn: text\n      ended_at: {type: timestamp, optional: true}")
    feed(duck, event(1, "c"), event(2, "u", order_no="o2"))
    assert relationships(duck) == [("A", "O1", 1, 2), ("A", "O2", 2, None)]


def test_a_driver_that_was_gone_replaces_its_relationships_when_it_returns(duck):
    create_feed(duck, only(FEED, "part_of").replace(", ends_on_absence: true", ""))
    feed(duck, event(1, "c"), event(2, "d"))
    feed(duck, event(3, "c", order_no="o2"), event(4, "d"), event(5, "c", order_no="o3"))
    assert relationships(duck) == [("A", "O1", 1, 3), ("A", "O2", 3, 5), ("A", "O3", 5, None)]


@pytest.mark.parametrize("kind", ["array", "null"])
def test_a_row_that_is_trapped_later_takes_back_keys_that_its_reject_does_not_show(duck, kind):
    manifest = only(FEED, "order_status")
    if kind == "array":
        manifest = manifest.replace("bk_column: order_no", "bk_column: order_no, unravel: delimited, separator: ';'")
        manifest += "  - {name: orders, parent: line, source: lines, attributes: [order_no]}\n"
    else:
        manifest = manifest.replace("parent: order,", "parent: order, allow_null_key: true,")
    feed(create_feed(duck, manifest), event(1, "c", order_no="o1;o2" if kind == "array" else None))
    assert presence(duck, "order")
    feed(duck, event(1, "c", order_no="o3"))
    assert (reject_codes(duck), presence(duck, "order")) == (["E_CONFLICT"] * 2, {})


@pytest.mark.parametrize(
    ("old", "new"),
    [("'before' THEN 'skip'", "'before' THEN 'keep'"), ("'d' THEN 'gone'", "'d' THEN 'keep'")],
    ids=["filtered", "deletion"],
)
def test_an_edited_expression_is_judged_by_the_rows_that_it_filtered_or_deleted(duck, old, new):
    verdict = "CASE op WHEN 'before' THEN 'skip' WHEN 'd' THEN 'gone' ELSE 'keep' END"
    manifest = only(FEED, "line").replace("op = 'd'", "verdict = 'gone'").replace("op <> 'before'", "verdict <> 'skip'")
    create_feed(
        duck, manifest.replace("lsn: text", f'lsn: text\n      verdict: {{type: text, expression: "{verdict}"}}')
    )
    feed(duck, event(1, "c"), event(2, "before"), event(3, "d"))
    duck.edit(old, new)
    assert "gives another result for 1 of the rows" in duck.cli("run", expect=None).text


def test_a_previous_key_that_could_never_equal_a_tokenised_key_is_refused(duck):
    columns = "line_id: {type: text, tokenise: true}\n      old_id: text"
    duck.manifest(
        FEED.replace("line_id: text", columns).replace("    order_by:", "    previous_key: [old_id]\n    order_by:")
    )
    with pytest.raises(ManifestError, match="'old_id' holds values of 'line_id'"):
        Project.load(duck.path)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("bk_column: order_no", "bk_column: item, unravel: delimited", "'item' is part of a key"),
        (
            "item: {type: text, unchanged_marker: same}",
            "doc: {type: json, unchanged_marker: same}\n      item: {type: text, path: doc.item}",
            "Another column has a path into 'doc'",
        ),
    ],
    ids=["array", "path"],
)
def test_a_marker_is_refused_where_other_values_are_taken_from_its_column(duck, old, new, cause):
    with pytest.raises(ManifestError, match=cause):
        Project.load(duck.manifest(only(MARKED, "line").replace(old, new)).path)


@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
def test_an_event_that_is_sent_again_after_a_column_was_mapped_is_no_conflict(lab):
    manifest = only(FEED, "line")
    create_feed(lab, manifest.replace("      amount: integer\n", "").replace("item, amount", "item"))
    feed(lab, event(1, "c", item="pen", amount=1))
    lab.manifest(manifest)
    feed(lab, event(1, "c", item="pen", amount=1))
    lab.cli("backfill", "--replay", "--from", "2024-01-01", "--to", "2024-01-02")
    assert (reject_codes(lab), lab.history("sat_line", "amount", "line")) == ([], {"A": [(1, 1)]})
    feed(lab, event(1, "c", item="pen", amount=2))
    assert reject_codes(lab) == ["E_CONFLICT"] * 3


@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
def test_a_row_that_was_trapped_during_a_replay_counts_once_it_is_released(lab):
    manifest = only(MARKED, "line")
    create_feed(lab, manifest.replace("      amount: integer\n", "").replace("item, amount", "item"))
    feed(lab, event(2, "u", item="same", amount=2), event(2, "c", "b", "ink", amount=3))
    lab.manifest(manifest).cli("backfill", "--replay", "--from", "2024-01-01", "--to", "2024-01-03")
    feed(lab, event(1, "c", item="pen", amount=1))
    assert lab.history("sat_line", "amount", "line") == {"A": [(1, 1), (2, 2)], "B": [(2, 3)]}
    lab.assert_sound()
