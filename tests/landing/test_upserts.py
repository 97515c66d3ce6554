"""A table that a replication tool updates in place."""

import random

import pytest

from tests.support.feeds import PRODUCTS, create_products, reject_codes, statuses, timeline, upsert
from tests.support.rejects import export, resubmit

WITH_CURSOR = PRODUCTS.replace("    ignore:", "    cursor: {column: _synced_at, lookback: 2d}\n    ignore:")


def start(lab, manifest=PRODUCTS):
    create_products(lab, manifest)
    upsert(lab, "a", 1, 10)
    upsert(lab, "b", 1, 10)
    lab.run()
    return lab


def remove(lab, condition):
    lab.sql(f"DELETE FROM raw.products WHERE {condition}")


@pytest.mark.parametrize("manifest", [PRODUCTS, WITH_CURSOR], ids=["whole", "cursor"])
@pytest.mark.slow_when(engine=["snowflake"], manifest=[PRODUCTS])
def test_only_changes_land_and_a_row_that_leaves_is_deleted_at_the_read(lab, manifest):
    start(lab, manifest)
    upsert(lab, "a", 2, 11)
    lab.run()
    upsert(lab, "a", 1, 10, synced=12)
    remove(lab, "sku = 'b'")
    lab.run()
    upsert(lab, "b", 1, 10, synced=13)
    lab.run()
    assert timeline(lab) == {"A": [(10, 1), (11, 2), ("read", 1)], "B": [(10, 1)]}
    assert statuses(lab) == {"A": [(10, "I")], "B": [(10, "I"), ("read", "D"), ("read", "I")]}
    assert lab.count("landing.products") == 6
    lab.assert_sound()


def test_a_resync_that_only_restamps_the_rows_is_no_delivery(duck):
    start(duck).sql("UPDATE raw.products SET _synced_at = '2024-01-20'")
    result = duck.run()
    assert (result.rows_inserted, duck.count("dvflow.deliveries")) == (0, 1)
    assert [unit.new_columns for unit in result.units if unit.new_columns] == []
    assert "_synced_at" not in duck.cli("drift").text


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_table_without_a_timestamp_is_dated_by_its_reads(lab):
    start(lab, PRODUCTS.replace("{column: updated_at}", "read"))
    upsert(lab, "a", 2, 10)
    lab.run()
    assert timeline(lab) == {"A": [("read", 1), ("read", 2)], "B": [("read", 1)]}
    lab.assert_sound()


def test_a_delete_flag_that_flips_is_dated_when_it_is_seen(duck):
    flagged = PRODUCTS.replace("delivery: full", "deleted_when: _deleted").replace(
        "sku: text", "sku: text, _deleted: boolean"
    )
    create_products(duck, flagged)
    upsert(duck, "a", 1, 10)
    duck.sql("ALTER TABLE raw.products ADD COLUMN _deleted BOOLEAN")
    duck.run()
    duck.sql("UPDATE raw.products SET _deleted = TRUE")
    duck.run()
    assert (statuses(duck), timeline(duck)) == ({"A": [(10, "I"), ("read", "D")]}, {"A": [(10, 1)]})


def test_a_row_that_comes_to_fail_the_filter_has_left_the_table(duck):
    start(duck, WITH_CURSOR.replace("    ignore:", "    where: price < 100\n    ignore:"))
    upsert(duck, "a", 500, 11)
    duck.run()
    assert statuses(duck)["A"] == [(10, "I"), ("read", "D")]
    duck.assert_sound()


@pytest.mark.engines("duckdb", "postgres")
def test_two_rows_of_one_key_are_trapped_until_one_is_left(lab):
    start(lab).sql("INSERT INTO raw.products VALUES ('a', 2, '2024-01-11', NULL)")
    lab.run()
    upsert(lab, "b", 3, 12)
    lab.run()
    assert reject_codes(lab, "products") == ["E_DUPLICATE_KEY"] * 2
    assert (timeline(lab)["A"], statuses(lab)["A"]) == ([(10, 1)], [(10, "I")])
    remove(lab, "sku = 'a' AND price = 1")
    lab.run()
    assert (timeline(lab)["A"], statuses(lab)["A"]) == ([(10, 1), ("read", 2)], [(10, "I")])
    lab.assert_sound()


def test_a_bad_row_is_one_reject_and_deletes_nothing(duck):
    upsert(start(duck), "a", -1, 11)
    for number in (12, 13):
        upsert(duck, "b", number, number)
        duck.run()
    assert (duck.count("errors.err_products_history"), statuses(duck)["A"]) == (1, [(10, "I")])
    resubmit(duck, [row | {"price": "5"} for row in export(duck)])
    duck.run()
    assert timeline(duck)["A"] == [(10, 1), (11, 5)]


@pytest.mark.engines("duckdb", "postgres")
def test_a_row_without_a_key_suspends_the_deletions_of_its_read(lab):
    start(lab)
    upsert(lab, "c", 1, 10)
    lab.run()
    lab.sql("UPDATE raw.products SET sku = NULL, price = 2, updated_at = '2024-01-11' WHERE sku = 'a'")
    remove(lab, "sku = 'b'")
    lab.run()
    assert statuses(lab) == {key: [(10, "I")] for key in "ABC"}
    lab.assert_sound()
    resubmit(lab, [row | {"sku": "a"} for row in export(lab)])
    lab.run()
    assert (statuses(lab)["A"], statuses(lab)["B"]) == ([(10, "I")], [(10, "I"), ("read", "D")])
    assert timeline(lab)["A"] == [(10, 1), (11, 2)]
    lab.assert_sound()


def test_an_emptied_or_half_filled_table_is_held(duck):
    start(duck, PRODUCTS.replace("    ignore:", "    hold_when: {lost_keys_share: 10%}\n    ignore:"))
    remove(duck, "TRUE")
    assert "is empty" in duck.run(expect=3).held[0].reason
    upsert(duck, "a", 1, 10)
    assert "lost 1 of the 2 keys" in duck.run(expect=3).held[0].reason
    upsert(duck, "b", 1, 10)
    assert duck.run().rows_inserted == 0


@pytest.mark.engines("duckdb", "postgres")
@pytest.mark.parametrize("landing", ["upsert", "append_only"])
def test_check_finds_the_row_that_a_cursor_missed_and_a_rescan_loads_it(lab, landing):
    manifest = WITH_CURSOR.replace("upsert", landing)
    start(lab, manifest if landing == "upsert" else manifest.replace("delivery: full", "deleted_when: price = 99"))
    upsert(lab, "within", 1, 9)
    upsert(lab, "behind", 1, 7)
    lab.run()
    assert sorted(timeline(lab)) == ["A", "B", "WITHIN"]
    assert "--rescan" in lab.cli("check", expect=1).text
    lab.cli("run", "--rescan")
    assert timeline(lab)["BEHIND"] == [(7, 1)]
    lab.assert_sound()


def test_a_cursor_is_not_stalled_by_a_time_in_the_future(duck):
    start(duck, WITH_CURSOR).sql("INSERT INTO raw.products VALUES ('x', 1, '2024-01-10', '2999-01-01')")
    duck.run()
    upsert(duck, "a", 2, 11)
    duck.run()
    assert timeline(duck)["A"] == [(10, 1), (11, 2)]


@pytest.mark.parametrize(
    ("cursor", "cause"), [("synced", "has no column synced"), ("price, lookback: 1h", "does not suit its 'lookback'")]
)
def test_a_cursor_that_cannot_work_holds_the_table(duck, cursor, cause):
    create_products(duck, WITH_CURSOR.replace("_synced_at, lookback: 2d", cursor))
    assert cause in duck.run(expect=3).held[0].reason
    assert cause in duck.cli("status", expect=None).text


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_view_with_id_beside_underscore_id(lab):
    create_products(lab, PRODUCTS.replace("raw.products", "raw.replica").replace("sku", "id"))
    lab.sql("CREATE VIEW raw.replica AS SELECT 7 AS _id, sku AS id, price, updated_at FROM raw.products")
    upsert(lab, "a", 1, 10)
    assert [name.lower() for unit in lab.run().units for name in unit.new_columns] == ["_id"]
    lab.edit("id: text", "id: text, _id: integer")
    upsert(lab, "a", 2, 11)
    lab.run()
    assert (timeline(lab), lab.value("SELECT MAX(_id) FROM landing.products")) == ({"A": [(10, 1), (11, 2)]}, 7)


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_rescan_loads_the_rows_of_a_retracted_read_that_the_table_still_has(lab):
    upsert(start(lab), "a", 2, 11)
    lab.run()
    lab.cli("retract", "--delivery", "2", "--reason", "too early")
    lab.run()
    assert timeline(lab)["A"] == [(10, 1)]
    for _ in range(2):
        lab.run(rescan=True)
    assert (timeline(lab)["A"], lab.count("landing.products")) == ([(10, 1), (11, 2)], 4)


def test_an_undeclared_cursor_column_is_no_drift(duck):
    upsert(create_products(duck, WITH_CURSOR.replace("    ignore: [_synced_at]\n", "")), "a", 1, 10)
    assert [unit.new_columns for unit in duck.run().units if unit.new_columns] == []


@pytest.mark.engines("duckdb", "postgres")
def test_a_cursor_lands_what_whole_reads_do(lab):
    """Two sources read one table, whose rows get old and new times, leave it and share keys."""
    source = PRODUCTS[PRODUCTS.index("  - name: products") : PRODUCTS.index("hubs:")]
    create_products(lab, WITH_CURSOR.replace("hubs:", source.replace("name: products", "name: whole") + "hubs:"))
    chance, long_key = random.Random(3), random.Random(0).randbytes(4000).hex()  # too long for an ordered index
    upsert(lab, "stays", 1, 1)
    for number in range(2, 12):
        sku = chance.choice(["a", "b", long_key])
        upsert(lab, sku, number, chance.randint(1, number), synced=number * 2)
        if number % 4 == 0:
            remove(lab, f"sku = '{chance.choice('ab')}'")
        if number == 9:
            lab.sql(f"INSERT INTO raw.products VALUES ('{sku}', 0, '2024-01-09', '2024-01-18')")
        lab.run(select="kind:landing")
    query = (
        "SELECT dv_delivery_id, sku, price, COALESCE(dv_row_kind, ''), dv_is_trapped,"
        " COALESCE(dv_applied_timestamp = updated_at, FALSE) FROM landing.{} ORDER BY 1, 2, 3"
    )
    rows = lab.rows(query.format("products"))
    assert rows == lab.rows(query.format("whole"))
    assert {row[3:] for row in rows} >= {("", False, True), ("", False, False), ("absence", False, False)}
