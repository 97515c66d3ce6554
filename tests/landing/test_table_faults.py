"""What happens to a source's table over the years: bad rows that stay, renamed columns and lost rows."""

import pytest

from tests.support.feeds import PRODUCTS, create_products, statuses, timeline, upsert
from tests.support.orders import ORDERS, add, create
from tests.support.rejects import export, resubmit

OVERWRITTEN = PRODUCTS.replace("landing: upsert\n    key: [sku]", "landing: overwrite")


def with_bad_row(lab, manifest):
    create_products(lab, manifest)
    upsert(lab, "a", 1, 1)
    upsert(lab, "b", 1, 1)
    lab.run()
    upsert(lab, "a", -1, 1)
    lab.run()


def read_again(lab, *prices):
    for price in prices:
        upsert(lab, "b", price, 1)
        lab.run()


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_bad_row_that_stays_in_an_overwritten_table_is_one_reject(lab):
    with_bad_row(lab, OVERWRITTEN.replace("{column: updated_at}", "read"))
    read_again(lab, 2)
    resubmit(lab, [row | {"price": "5"} for row in export(lab)])
    read_again(lab, 3)
    assert (lab.count("errors.err_products_history"), lab.count("errors.err_products")) == (1, 0)
    assert (timeline(lab)["A"], statuses(lab)["A"]) == ([("read", 1), ("read", 5)], [("read", "I")])
    lab.assert_sound()


def test_a_dismissed_row_stays_dismissed_and_another_fault_is_a_new_reject(duck):
    with_bad_row(duck, OVERWRITTEN)
    duck.cli("dismiss", "--all-rejects", "--reason", "known")
    read_again(duck, 2, 3)
    assert (duck.count("errors.err_products_history"), duck.count("errors.err_products")) == (1, 0)
    upsert(duck, "a", -2, 1)
    duck.run()
    assert duck.rows("SELECT price FROM errors.err_products") == [("-2",)]
    duck.assert_sound()


def test_a_correction_reaches_the_snapshot_that_is_in_force(duck):
    with_bad_row(duck, OVERWRITTEN)
    read_again(duck, 2)
    resubmit(duck, [row | {"price": "5"} for row in export(duck)])
    duck.run()
    assert timeline(duck) == {"A": [(1, 5)], "B": [(1, 2)]}
    read_again(duck, 3)
    assert duck.count("errors.err_products") == 1  # that read replaced the snapshot, and the correction with it
    duck.assert_sound()


@pytest.mark.engines("duckdb", "postgres")
def test_renamed_columns_are_no_truncation(lab):
    create(lab.manifest(ORDERS))
    lab.sql("ALTER TABLE raw.orders ADD COLUMN note TEXT DEFAULT 'x'")
    add(lab, ("o1", "new", 1), ("o1", "new", 1))
    lab.run()
    lab.sql("ALTER TABLE raw.orders RENAME status TO state", "ALTER TABLE raw.orders RENAME note TO remark")
    lab.run(expect=3)
    lab.edit("status: text", "status: {type: text, aliases: [state, phase]}")
    assert lab.run().rows_inserted == 0
    lab.sql(
        "ALTER TABLE raw.orders RENAME state TO phase", "INSERT INTO raw.orders VALUES ('o2', 'new', '2024-01-02', 'x')"
    )
    lab.run()
    assert (lab.count("landing.orders"), lab.count("vault.hub_order")) == (3, 2)


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_stopped_source_shows_in_status_and_raises_one_alert(lab, monkeypatch):
    lab.write("stop_receiver.py", "told = []\n\n\ndef tell(alert):\n    told.append(alert)\n")
    monkeypatch.syspath_prepend(lab.directory)
    told = __import__("stop_receiver").told
    told.clear()
    create(lab.manifest(ORDERS + "alerts: [{name: team, callback: 'stop_receiver:tell'}]\n"))
    add(lab, ("o1", "new", 1), ("o2", "new", 2))
    lab.run()
    lab.sql("DELETE FROM raw.orders WHERE order_no = 'o1'")
    for _ in range(2):
        lab.run(expect=1)
    assert [(alert.kind, "dvflow recover" in alert.body) for alert in told] == [("stale_stream", True)]
    assert "recover" in lab.cli("status", expect=None).text
    lab.cli("recover")
    status = lab.cli("status").text
    assert "has stopped" not in status
    assert "Mended: land_orders" in status
