"""Sources that something else fills."""

import hashlib

import psycopg
import pytest

from tests.support.orders import ORDERS, add, create, statuses


def test_each_kappa_loader_has_its_own_offset(lab):
    create(lab.manifest(ORDERS))
    add(lab, ("o1", "new", 1))
    lab.run(exclude="kind:satellite")
    add(lab, ("o1", "paid", 3))
    lab.run(exclude="kind:satellite")
    assert lab.cli("status", "--json").json["sources"][0]["pending"] == {"sat_order_status": 2}
    add(lab, ("o1", "held", 2), (None, "keyless", 2))
    assert lab.run().rows_trapped == 1
    assert statuses(lab) == [(1, "new"), (2, "held"), (3, "paid")]
    lab.assert_sound()


@pytest.mark.engines("postgres")
def test_a_row_that_commits_late_is_not_skipped(lab):
    create(lab.manifest(ORDERS))
    with psycopg.connect(lab.db) as slow:
        slow.execute("INSERT INTO raw.orders VALUES ('o1', 'first', '2024-01-01')")
        add(lab, ("o1", "second", 2))
        lab.run()
    lab.run()
    assert statuses(lab) == [(1, "first"), (2, "second")]


@pytest.mark.parametrize("damage", ["truncated", "replaced"])
def test_a_damaged_kappa_table_stops_its_source_until_it_is_recovered(lab, damage):
    create(lab.manifest(ORDERS))
    add(lab, ("o1", "new", 1), ("o1", "paid", 2), ("o1", "packed", 3))
    lab.run()
    if damage == "replaced":
        lab.sql("DROP TABLE raw.orders")
        create(lab)
    else:
        lab.sql("DELETE FROM raw.orders")
    add(lab, ("o1", "paid", 2), ("o1", "sent", 4))
    assert "dvflow recover" in lab.run(expect=1).failed[0].error
    lab.cli("recover")
    add(lab, ("o1", "done", 5))
    lab.run()
    assert [status for _, status in statuses(lab)] == ["new", "paid", "packed", "sent", "done"]
    assert lab.count("landing.orders") == 5


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_new_column_in_the_table_is_kept_and_reloads_nothing(lab):
    create(lab.manifest(ORDERS))
    add(lab, ("o1", "new", 1))
    lab.run()
    lab.sql("ALTER TABLE raw.orders ADD COLUMN channel TEXT")
    lab.sql("INSERT INTO raw.orders VALUES ('o1', 'paid', '2024-01-02', 'web')")
    landing = lab.run().units[0]
    assert ([name.lower() for name in landing.new_columns], landing.rows_read) == (["channel"], 1)
    assert "web" in lab.value("SELECT MAX(dv_unmapped) FROM landing.orders")


def test_an_overwritten_table_is_a_delivery_at_each_change(lab):
    create(lab.manifest(ORDERS.replace("mode: kappa", "landing: overwrite\n    delivery: full")))
    add(lab, ("o1", "new", 1))
    lab.run()
    lab.sql("DELETE FROM raw.orders")
    assert "empty" in lab.run(expect=3).held[0].reason
    add(lab, ("o1", "paid", 2))
    lab.run()
    assert statuses(lab) == [(1, "new"), (2, "paid")]
    assert lab.run().units[0].status == "idle"


@pytest.mark.slow_when(engine=["snowflake"])
def test_absences_wait_until_a_snapshot_is_complete(lab):
    counted(lab, "COUNT(CASE WHEN status = 'last' THEN 1 END) > 0")
    add(lab, ("o1", "x", 1), ("o2", "x", 1), ("o3", "last", 1), ("o1", "x", 2))
    lab.run()
    assert lab.value("SELECT COUNT(*) FROM vault.sat_present WHERE dv_status = 'D'") == 0
    add(lab, ("o3", "last", 2))
    lab.run()
    gone = {key for key, states in lab.history("sat_present", "dv_status", "order").items() if (2, "D") in states}
    assert gone == {"O2"}


def test_a_missing_table_blocks_only_its_own_source(duck):
    duck.manifest(ORDERS)
    result = duck.run(expect=1)
    assert "raw.orders, which does not exist" in result.failed[0].error
    assert {unit.status for unit in result.units[1:]} == {"blocked"}


def counted(lab, condition):
    lab.manifest(ORDERS + "  - {name: present, type: status_tracking, parent: order, source: orders}\n")
    lab.edit("mode: kappa", f"delivery: full\n    complete_when: {condition}")
    create(lab)


def deletions(lab):
    return lab.value("SELECT COUNT(*) FROM vault.vh_sat_present WHERE dv_status = 'D'")


@pytest.mark.slow_when(engine=["snowflake"])
def test_an_edit_of_complete_when_counts_at_once(lab):
    counted(lab, "COUNT(*) >= 9")
    add(lab, ("o1", "x", 1), ("o2", "x", 1))
    lab.run()
    add(lab, ("o1", "x", 2))
    lab.run()
    lab.edit("    complete_when: COUNT(*) >= 9\n", "")
    lab.run()
    assert deletions(lab) == 1
    lab.edit("delivery: full", "delivery: full\n    complete_when: COUNT(*) >= 2")
    lab.run()
    assert deletions(lab) == 0


def test_a_snapshot_goes_with_its_rows_after_complete_when_is_removed(duck):
    counted(duck, "COUNT(*) >= 1")
    for number in (1, 2):
        add(duck, ("o1", "x", number))
        duck.run()
    duck.edit("    complete_when: COUNT(*) >= 1\n", "")
    duck.cli("retract", "--delivery", "3", "--reason", "Wrong")
    duck.run()
    assert (duck.count("staging.stg_erp_orders"), deletions(duck)) == (2, 0)


def test_a_replay_does_not_complete_a_snapshot(duck):
    counted(duck, "COUNT(*) >= 2")
    duck.sql("ALTER TABLE raw.orders ADD COLUMN channel TEXT")
    add(duck, ("o1", "x", 1), ("o2", "x", 1), ("o1", "x", 2))
    duck.run()
    duck.edit("status: text", "status: text, channel: text")
    duck.cli("backfill", "--from", "2024-01-01", "--to", "2024-02-01", "--replay")
    add(duck, ("o1", "x", 3))
    duck.run()
    assert (duck.count("landing.orders"), deletions(duck)) == (7, 0)


@pytest.mark.engines("duckdb", "postgres")
def test_infinity_is_a_value_but_no_applied_timestamp(lab):
    create(lab.manifest(ORDERS.replace("status: text", "status: text, due: date").replace("[status]", "[due]")))
    lab.sql(
        "ALTER TABLE raw.orders ADD COLUMN due DATE",
        "INSERT INTO raw.orders VALUES ('o1', 'x', '2024-01-01', NULL), ('o1', 'x', '2024-01-02', 'infinity'),"
        " ('o1', 'x', 'infinity', NULL)",
    )
    lab.run()
    assert lab.rows("SELECT error_code, placed_at FROM errors.err_orders") == [("E_TYPE", "infinity")]
    newest = lab.value("SELECT dv_hashdiff FROM vault.vc_sat_order_status")
    assert newest == hashlib.sha1(b"infinity").digest()


def test_a_zone_named_like_an_offset_has_summer_time(lab):
    create(lab.manifest(ORDERS.replace("mode: kappa", "timezone: CET")))
    lab.sql("INSERT INTO raw.orders VALUES ('o1', 'x', '2024-07-01 12:00:00')")
    lab.run()
    assert lab.value("SELECT dv_applied_timestamp FROM vault.vc_sat_order_status").hour == 10


def test_rows_that_changed_in_an_append_only_table_are_reported(duck):
    create(duck.manifest(ORDERS.replace("mode: kappa", "mode: batch")))
    add(duck, ("o1", "new", 1))
    duck.run()
    duck.sql("UPDATE raw.orders SET status = 'paid'")
    assert "they land again" in duck.run().units[0].warnings[0]


def test_a_float_that_is_declared_decimal_loads_only_if_it_fits_exactly(lab):
    create(
        lab.manifest(ORDERS.replace("status: text", 'status: text, fee: "decimal(16,6)"').replace("[status]", "[fee]"))
    )
    fees = enumerate(["0.00001", "123456789.12", "0.0000001", "1e20"], 1)
    rows = ", ".join(f"('o1', 'x', '2024-01-0{number}', CAST('{fee}' AS DOUBLE PRECISION))" for number, fee in fees)
    lab.sql("ALTER TABLE raw.orders ADD COLUMN fee DOUBLE PRECISION", f"INSERT INTO raw.orders VALUES {rows}")
    assert lab.run().rows_trapped == 2
    assert [str(fee) for _, fee in lab.history("sat_order_status", "fee", "order")["O1"]] == [
        "0.000010",
        "123456789.120000",
    ]
