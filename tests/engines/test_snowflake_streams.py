"""Streams on upserted tables and on views, against fakesnow and the shim."""

import random
import re

import pytest
from snowflake.connector.errors import ProgrammingError

from dvflow.operations.waiting import source_waiting
from tests.support import orders, snowflake
from tests.support.feeds import (
    FEED,
    PRODUCTS,
    append,
    create_feed,
    create_products,
    event,
    reject_codes,
    statuses,
    timeline,
    upsert,
)
from tests.support.snowflake_shim import fail_with, once

pytestmark = [
    pytest.mark.engines("snowflake"),
    pytest.mark.skipif(snowflake.REAL_CONNECTION is not None, reason="Reaches into the fake"),
]
STREAM = "STAGING.STR_ERP_PRODUCTS_TO_LANDING"
ON_VIEW = PRODUCTS.replace("raw.products", "raw.replica")


def start(lab, manifest=PRODUCTS, view=None):
    create_products(lab, manifest).sql(
        "INSERT INTO raw.products VALUES ('a', 1, '2024-01-10', NULL), ('b', 1, '2024-01-10', NULL)"
    )
    if view:
        lab.sql(f"CREATE VIEW raw.replica AS {view}")
    return land(lab)


def land(lab, expect=0, **options):
    return lab.run(expect, select="kind:landing", **options).units[0]


def scans(account):
    """Whether the source was read since this was last asked."""
    found = any(re.search(r'FROM "RAW"\.', sql) for sql in account.log)
    account.log.clear()
    return found


def landed(lab):
    """Each landed row after the first delivery, as its key and its price or 'absence'."""
    rows = lab.rows(
        "SELECT sku, price, dv_row_kind FROM landing.products WHERE dv_delivery_id > 1"
        " ORDER BY dv_delivery_id, sku, price"
    )
    return [(sku, kind or price) for sku, price, kind in rows]


def has_work(lab):
    workspace = lab.workspace
    with workspace.session(lab.db) as session:
        return source_waiting(
            session, workspace.source_model("products"), workspace.plan(select="kind:landing")
        ).has_work


def test_the_stand_in_gives_net_changes(lab):
    lab.sql(
        "CREATE SCHEMA raw",
        "CREATE TABLE raw.t AS SELECT * FROM (VALUES ('kept', 1), ('changed', 1), ('gone', 1)) v (id, n)",
        "CREATE STREAM raw.s ON TABLE raw.t",
        "INSERT INTO raw.t VALUES ('new', 1), ('brief', 1)",
        "UPDATE raw.t SET n = 2 WHERE id IN ('changed', 'new')",
        "DELETE FROM raw.t WHERE id IN ('gone', 'brief')",
    )
    assert lab.rows("SELECT id, n, METADATA$ACTION, METADATA$ISUPDATE FROM raw.s ORDER BY 1, 2") == [
        *[("changed", 1, "DELETE", True), ("changed", 2, "INSERT", True)],
        *[("gone", 1, "DELETE", False), ("new", 2, "INSERT", False)],
    ]


def test_after_the_first_read_only_the_stream_is_read_and_a_cursor_is_not_used(lab, account):
    start(lab, PRODUCTS.replace("    ignore:", "    cursor: {column: _synced_at}\n    ignore:"))
    assert scans(account)
    assert (has_work(lab), land(lab).rows_read, "BEGIN" in account.log) == (False, 0, False)
    lab.sql(
        "UPDATE raw.products SET price = 2, _synced_at = '2000-01-01' WHERE sku = 'a'",
        "DELETE FROM raw.products WHERE sku = 'b'",
    )
    assert has_work(lab)
    once(account, 'INSERT INTO "DVFLOW"."ARRIVALS"', fail_with(625))  # the offset must go back with the rows
    land(lab)
    lab.sql("UPDATE raw.products SET _synced_at = '2024-02-01'")
    lab.run()
    assert (has_work(lab), scans(account), lab.count("dvflow.deliveries")) == (False, False, 2)
    assert (timeline(lab)["A"], statuses(lab)["B"]) == ([(10, 1), ("read", 2)], [(10, "I"), ("read", "D")])


REPLACED = "CREATE OR REPLACE TABLE raw.products AS SELECT * FROM raw.products"
SWAPPED = ("ALTER TABLE raw.products RENAME TO raw.old", "CREATE TABLE raw.products AS SELECT * FROM raw.old")


@pytest.mark.parametrize(
    "event", ["replaced", "swapped", "dropped", "new column", "renamed column", "rescan", "unreadable"]
)
@pytest.mark.slow_when(event=["replaced", "dropped", "new column", "renamed column", "rescan", "unreadable"])
def test_the_table_is_compared_once_where_the_stream_cannot_tell(lab, account, event):
    start(lab)
    statements = {
        "replaced": [REPLACED],
        "swapped": SWAPPED,
        "new column": ["ALTER TABLE raw.products ADD COLUMN colour TEXT"],
        "renamed column": ["ALTER TABLE raw.products RENAME COLUMN _synced_at TO synced"],
    }
    lab.sql(*statements.get(event, ()), "DELETE FROM raw.products WHERE sku = 'b'")
    if event == "dropped":
        del account.streams[STREAM]
    if event == "unreadable":
        once(account, 'INSERT INTO "DVFLOW"."DV_RAW"', fail_with(100072))
    scans(account)
    land(lab, rescan=event == "rescan")
    if event == "unreadable":
        land(lab)
    assert scans(account)
    lab.sql("UPDATE raw.products SET price = 2")
    land(lab)
    assert (scans(account), landed(lab)) == (False, [("b", "absence"), ("a", 2)])


@pytest.mark.slow
def test_a_run_that_dies_between_the_stream_and_the_comparison_loses_nothing(lab, account):
    start(lab)
    lab.sql("INSERT INTO raw.products VALUES ('a', 2, '2024-01-11', NULL), ('c', 1, '2024-01-11', NULL)")

    def refuse_scans(_, sql):
        if 'FROM "RAW"' in sql:
            raise ProgrammingError(msg="Cancelled", errno=604, sqlstate="57014")

    account.intercept = refuse_scans
    land(lab, expect=1)
    account.intercept = None
    assert has_work(lab)
    land(lab)
    assert (landed(lab), reject_codes(lab, "products")) == ([("a", 1), ("a", 2), ("c", 1)], ["E_DUPLICATE_KEY"] * 2)


def test_a_row_that_the_comparison_saw_but_the_stream_nets_away_is_still_deleted(lab, account):
    create_products(lab).cli("deploy")
    upsert(lab, "a", 1, 10)

    def insert_after_the_transaction_began(session):
        session.raw("INSERT INTO raw.products VALUES ('brief', 1, '2024-01-10', NULL)")
        account.commits["RAW.PRODUCTS"] += 1

    once(account, "UPDATE", insert_after_the_transaction_began)
    assert land(lab).rows_read == 2
    lab.sql("DELETE FROM raw.products WHERE sku = 'brief'")
    land(lab)
    assert landed(lab) == [("brief", "absence")]


@pytest.mark.slow
def test_without_ddl_a_stale_stream_is_reported_and_left_to_deploy(lab, account):
    start(lab)
    lab.sql(REPLACED, "DELETE FROM raw.products WHERE sku = 'b'")
    account.log.clear()
    assert "dvflow deploy" in land(lab, ddl=False).warnings[0]
    assert not [sql for sql in account.log if re.match("CREATE.* STREAM", sql)]
    assert "is stale. Nothing is lost" in lab.cli("status").out
    lab.cli("deploy")
    land(lab, ddl=False)
    upsert(lab, "a", 2, 11)
    scans(account)
    assert (land(lab, ddl=False).warnings, scans(account)) == ([], False)
    assert landed(lab) == [("b", "absence"), ("a", 2)]


@pytest.mark.parametrize(
    ("view", "is_tracked"),
    [
        ("SELECT sku, price, updated_at FROM raw.products WHERE price < 100", True),
        ("SELECT DISTINCT sku, price, updated_at FROM raw.products WHERE price < 100", False),
        ("SELECT * FROM raw.products WHERE price < 100 AND updated_at < CURRENT_DATE", False),
    ],
    ids=["filter", "distinct", "clock"],
)
@pytest.mark.slow_when(is_tracked=[True])
def test_an_upserted_view_is_compared_only_if_no_stream_can_track_it(lab, account, view, is_tracked):
    warnings = start(lab, ON_VIEW, view).warnings
    assert ("No stream can track the view" in "".join(warnings)) != is_tracked
    lab.sql("UPDATE raw.products SET price = 500 WHERE sku = 'b'")
    scans(account)
    land(lab)
    assert (scans(account), landed(lab)) == (not is_tracked, [("b", "absence")])


@pytest.mark.slow
def test_check_finds_what_a_stream_has_missed_but_not_what_it_holds(lab, account):
    start(lab)
    lab.run()
    lab.sql("DELETE FROM raw.products WHERE sku = 'b'")
    assert lab.project.check(lab.db) == []
    lab.sql(f"INSERT INTO raw.products SELECT sku, price, updated_at, _synced_at FROM {STREAM} WHERE 0 = 1")
    assert "--rescan" in lab.cli("check", expect=1).text
    land(lab, rescan=True)
    assert landed(lab) == [("b", "absence")]


@pytest.mark.slow
def test_a_kappa_source_may_be_a_view_that_snowflake_can_track(lab, account):
    orders.create(lab.manifest(orders.ORDERS.replace("raw.orders", "raw.feed")))
    lab.sql("CREATE VIEW raw.feed AS SELECT DISTINCT * FROM raw.orders")
    error = lab.run(expect=1).failed[0].error
    assert ("No stream can track the view raw.feed" in error, "mode: batch" in error) == (True, True)
    lab.sql("CREATE OR REPLACE VIEW raw.feed AS SELECT * FROM raw.orders WHERE status <> 'draft'")
    orders.add(lab, ("o1", "new", 1))
    land(lab)
    orders.add(lab, ("o1", "draft", 2), ("o1", "paid", 3))
    lab.run()
    assert orders.statuses(lab) == [(1, "new"), (3, "paid")]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_random_changes_land_as_a_whole_comparison_lands_them(lab, duck, account, seed):
    chance = random.Random(seed)
    for one in (lab, duck):
        start(one)
    for _ in range(12):
        statements = []
        for _ in range(chance.randint(1, 3)):
            sku, price, number = chance.choice("bcd"), chance.choice([1, 2, -1]), chance.randint(10, 12)
            choices = [
                f"INSERT INTO raw.products VALUES ('{sku}', {price}, '2024-01-{number}', NULL)",
                f"UPDATE raw.products SET price = {price} WHERE sku = '{sku}'",
                f"DELETE FROM raw.products WHERE sku = '{sku}'",
                f"DELETE FROM raw.products WHERE sku <> 'a' AND price = {price}",
            ]
            statements.append(chance.choice(choices))
        for one in (lab, duck):
            one.sql(*statements)
            land(one)
    assert (landed(lab), reject_codes(lab, "products")) == (landed(duck), reject_codes(duck, "products"))
    for one in (lab, duck):
        one.run()
    assert (timeline(lab), statuses(lab)) == (timeline(duck), statuses(duck))


@pytest.mark.slow
def test_retention_and_unchanged_values_keep_the_checkers_rules(lab, account):
    start(lab, PRODUCTS + "retention: {landing: 2d}\n")
    lab.sql("UPDATE raw.products SET price = 99, updated_at = '2024-01-20' WHERE sku = 'a'")
    lab.run()
    land(lab)
    create_feed(lab, FEED.replace("item: text", "item: {type: text, unchanged_marker: same}"))
    append(lab, event(1, "c", item="pen"), event(2, "u", item="same"))
    land(lab)
    assert lab.rows("SELECT item FROM landing.lines") == [("pen",), ("pen",)]
    assert any(sql.startswith('DELETE FROM "LANDING"') for sql in account.log)
