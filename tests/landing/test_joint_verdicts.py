"""In an appended table, where the runs fell between the rows never changes an answer."""

import pytest

from tests.support.orders import ORDERS, add, create, statuses
from tests.support.rejects import export, resubmit


def rejected(lab):
    return sorted(status for (status,) in lab.rows("SELECT status FROM errors.err_orders"))


def contradict(lab):
    create(lab.manifest(ORDERS))
    add(lab, ("o1", "new", 1), ("o1", "paid", 2))
    lab.run()
    add(lab, ("o1", "lost", 2))
    lab.run()


@pytest.mark.engines("duckdb", "postgres", "snowflake", "databricks")
@pytest.mark.slow_when(engine=["databricks"])
def test_a_row_that_contradicts_a_loaded_one_gets_both_trapped(lab):
    contradict(lab)
    assert statuses(lab) == [(1, "new")]
    assert rejected(lab) == ["lost", "paid"]
    add(lab, ("o1", "paid", 2))
    lab.run()
    assert statuses(lab) == [(1, "new")]
    assert rejected(lab) == ["lost", "paid", "paid"]
    lab.assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_resubmitted_row_settles_a_conflict_between_runs(lab):
    contradict(lab)
    resubmit(lab, [row for row in export(lab) if row["status"] == "paid"])
    lab.run()
    assert statuses(lab) == [(1, "new"), (2, "paid")]
    assert rejected(lab) == ["lost"]
    lab.assert_sound()


@pytest.mark.engines("duckdb", "postgres", "snowflake", "databricks")
@pytest.mark.slow_when(engine=["snowflake", "databricks"])
def test_retracting_the_contradiction_lets_the_first_row_stand(lab):
    contradict(lab)
    lab.cli("retract", "--delivery", "2", "--reason", "a test row")
    lab.run()
    assert statuses(lab) == [(1, "new"), (2, "paid")]
    assert rejected(lab) == []
    lab.assert_sound()


def test_a_repeated_row_is_no_conflict(duck):
    create(duck.manifest(ORDERS))
    for _ in range(2):
        add(duck, ("o1", "new", 1))
        duck.run()
    assert (statuses(duck), rejected(duck)) == ([(1, "new")], [])


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_multi_active_set_is_not_cut_by_a_run(lab):
    lines = ORDERS.replace("status: text,", "status: text, line: text,")
    lab.manifest(lines.replace("attributes: [status]", "type: multi_active, sequence: [line], attributes: [status]"))
    create(lab)
    lab.sql("ALTER TABLE raw.orders ADD COLUMN line TEXT")
    for status, line in (("packed", 1), ("sent", 2)):
        lab.sql(f"INSERT INTO raw.orders VALUES ('o1', '{status}', '2024-01-01', '{line}')")
        lab.run()
    assert statuses(lab) == [(1, "packed"), (1, "sent")]
    lab.assert_sound()


@pytest.mark.engines("duckdb", "postgres")
def test_an_overwritten_snapshot_whose_rows_differ_in_time_is_held(lab):
    create(lab.manifest(ORDERS.replace("mode: kappa", "landing: overwrite\n    delivery: full")))
    add(lab, ("o1", "new", 1), ("o2", "new", 2))
    (held,) = lab.run(expect=3).held
    assert "differ in placed_at" in held.reason and "delivery: delta" in held.reason
    assert lab.count("landing.orders") == 0
    lab.sql("UPDATE raw.orders SET placed_at = '2024-01-02'")
    lab.run()
    assert statuses(lab) == [(2, "new")]
