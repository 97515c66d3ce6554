"""`unchanged_marker`: a value that means "as in this key's row before"."""

import pytest

from tests.support.feeds import FEED, create_feed, event, feed, items, reject_codes
from tests.support.rejects import export, resubmit

MARKED = FEED.replace("item: text", "item: {type: text, unchanged_marker: same}").replace(
    "amount: integer", "amount: {type: integer, unchanged_marker: same}"
)


def amounts(lab):
    return lab.history("sat_line", "amount", "line")


@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
def test_the_earlier_value_is_kept_and_follows_a_late_row(lab):
    create_feed(lab, MARKED.replace("checks: [", "checks: [{column: amount, not_null: true}, "))
    repeated = event(3, "u", item="same", amount=2)
    feed(lab, event(1, "c", item="pen", amount=1), repeated, event(4, "u", item="same", amount="same"))
    assert items(lab) == {"A": [(1, "pen"), (3, "pen")]}
    feed(lab, event(2, "u", item="ink", amount="same"), repeated)
    assert (items(lab), amounts(lab)) == ({"A": [(1, "pen"), (2, "ink"), (3, "ink")]}, {"A": [(1, 1), (2, 1), (3, 2)]})
    assert reject_codes(lab) == []
    lab.assert_sound()


@pytest.mark.engines("duckdb", "postgres")
@pytest.mark.slow_when(engine=["duckdb"])
def test_a_row_is_trapped_for_as_long_as_its_value_is_unknown(lab):
    assert feed(create_feed(lab, MARKED), event(2, "u", item="same", amount=2)).rows_trapped == 1
    assert (reject_codes(lab), items(lab)) == (["E_UNKNOWN_VALUE"], {})
    feed(lab, event(1, "c", item="pen", amount=1, order_no="o0"))
    assert (reject_codes(lab), items(lab)) == ([], {"A": [(1, "pen"), (2, "pen")]})
    assert lab.count("vault.lnk_part_of") == 2
    lab.assert_sound()
    (first,) = lab.rows("SELECT MAX(delivery_id) FROM dvflow.deliveries WHERE kind = 'table'")[0]
    lab.cli("retract", "--delivery", first, "--reason", "a test")
    lab.run()
    assert (reject_codes(lab), items(lab)) == (["E_UNKNOWN_VALUE"], {})
    lab.assert_sound()


def test_no_value_is_taken_from_before_a_deletion(duck):
    feed(create_feed(duck, MARKED), event(1, "c", item="pen"), event(2, "d"), event(3, "c", item="same"))
    (reject,) = export(duck)
    assert (reject["error_code"], reject["item"]) == ("E_UNKNOWN_VALUE", "same")
    resubmit(duck, [reject | {"item": "ink"}])
    feed(duck, event(4, "u", item="same", amount=7))
    assert items(duck) == {"A": [(1, "pen"), (3, "ink"), (4, "ink")]}
    duck.assert_sound()


def test_a_filled_value_outlives_the_row_that_stated_it(duck):
    create_feed(duck, MARKED + "retention: {landing: 2d}\n")
    feed(duck, event(1, "c", item="pen"), event(2, "u", item="same", amount=1))
    feed(duck, event(10, "c", "b", "ink"))
    duck.run()
    feed(duck, event(11, "u", item="same", amount=2))
    assert (items(duck)["A"], reject_codes(duck)) == ([(1, "pen"), (2, "pen"), (11, "pen")], [])


@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
def test_a_value_follows_its_row_through_changes_of_key(lab):
    create_feed(lab, MARKED.replace("    columns:\n", "    previous_key: [old_id]\n    columns:\n      old_id: text\n"))
    lab.sql("ALTER TABLE raw.lines ADD COLUMN old_id TEXT")
    for number, old, new in [(3, "k", "l"), (3, "k", "l"), (4, "l", "m"), (5, "m", "m")]:
        lab.sql(f"INSERT INTO raw.lines VALUES ('u', '{new}', 'o1', 'same', '1', NULL, '2024-01-0{number}', '{old}')")
    lab.run()
    assert reject_codes(lab) == ["E_UNKNOWN_VALUE"] * 4
    feed(lab, event(1, "c", "k", "pen", amount=1))
    assert (reject_codes(lab), items(lab)) == ([], {"K": [(1, "pen")], "L": [(3, "pen")], "M": [(4, "pen")]})
    feed(lab, event(2, "u", "k", "ink", amount=1))
    assert items(lab) == {"K": [(1, "pen"), (2, "ink")], "L": [(3, "ink")], "M": [(4, "ink")]}
    lab.assert_sound()
