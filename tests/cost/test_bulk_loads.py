"""The shortcuts that large deliveries take when they come in order."""

import pytest

from dvflow.engines.postgres.driver import PostgresEngine
from dvflow.raw_vault import handler, shared_staging
from tests.raw_vault.test_any_order import play_and_compare
from tests.support.counting import counting
from tests.support.model import Row
from tests.support.story import CASES, DAYS, Story

ORDERS = """
name: shop
badges: [{badge: erp}]
sources:
  - name: orders
    badge: erp
    files: orders/*.csv
    delivery: full
    applied_timestamp: filename
    columns: {order_no: text, customer: text, status: text, note: text}
hubs: [{name: customer, business_key: customer_id}, {name: order, business_key: order_id}]
links:
  - name: purchase
    source: orders
    participants: [{hub: customer, bk_column: customer}, {hub: order, bk_column: order_no}]
satellites:
  - {name: status, parent: order, source: orders, attributes: [status]}
  - {name: note, parent: order, source: orders, attributes: [note]}
"""


@pytest.fixture(autouse=True)
def every_delivery_is_large(monkeypatch):
    monkeypatch.setattr(shared_staging, "ROWS_WORTH_SHARING", 1)
    monkeypatch.setattr(handler, "ROWS_WORTH_A_LOOK", 1)


class DayByDay(Story):
    """Delivers each day in turn, with one row for each customer, and loads after the days in `load_after`."""

    def __init__(self, lab, source, seed, load_after, customers):
        super().__init__(lab, source, seed)
        self.load_after, self.customers = load_after, customers

    def play(self):
        self.set_up()
        for number in DAYS:
            self.deliver([self.random_row(customer, number) for customer in self.customers(self.chance, number)])
            if number in self.load_after:
                self.load_all()

    def random_row(self, customer, number):
        choice = self.chance.choice
        return Row(
            customer, choice("PPPQ"), number, choice(["x", "x", "x", None]), choice("1112"), 0, choice(range(9)) > 0
        )


def mostly_the_same(chance, _):
    return chance.sample("ABCDEFGH", 6)


def always_new(_, number):
    return [f"{letter}{number}" for letter in "ABC"]


@pytest.mark.engines("postgres")
@pytest.mark.parametrize("case", ["full files", "overwritten snapshots", "delta files"])
@pytest.mark.slow_when(case=["overwritten snapshots"])
def test_loaders_that_share_staged_rows_agree_with_the_model(lab, case):
    story = DayByDay(lab, CASES[case], case, DAYS, mostly_the_same)
    with counting() as work:
        play_and_compare(story, story.model)
    inserts = [sql for sql in work.statements if sql.startswith('INSERT INTO "vault"') and "dv_kept_" in sql]
    assert len(inserts) >= 4 * len(DAYS)


@pytest.mark.slow_when(engine=["duckdb"], is_sorted=[True])
@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
@pytest.mark.parametrize(("customers", "is_sorted"), [(always_new, False), (mostly_the_same, True)])
def test_a_backlog_is_sorted_only_if_a_key_repeats(lab, customers, is_sorted):
    story = DayByDay(lab, CASES["delta files"], 0, (3, 5), customers)
    with counting() as work:
        play_and_compare(story, story.model)
    inserts = [sql for sql in work.statements if sql.lower().startswith('insert into "vault"."sat_standard"')]
    loads = [sql for sql in inserts if "dv_rows" in sql]
    assert ["LAG(" in sql for sql in loads] == [is_sorted, is_sorted]


@pytest.mark.engines("postgres")
def test_a_snapshot_is_hashed_once_and_the_next_only_where_it_differs(lab):
    def digests(number, changed):
        lines = [f"o{n},c{n % 50},{'late' if n < changed else 'new'},note {n}" for n in range(1000)]
        lab.deliver(number, *lines, header="order_no,customer,status,note", source="orders")
        with counting() as work:
            lab.run()
        return work.digests

    lab.manifest(ORDERS)
    hashes_of_a_row = 5
    assert digests(1, changed=0) == pytest.approx(1000 * hashes_of_a_row, abs=2)
    assert digests(2, changed=10) == pytest.approx(10 * hashes_of_a_row, abs=2)
    assert (lab.count("vault.vh_sat_status"), lab.count("vault.vh_sat_note")) == (1010, 1000)
    lab.assert_sound()


@pytest.mark.engines("postgres")
def test_a_loader_that_runs_alone_hashes_only_what_it_needs(lab):
    lab.manifest(ORDERS)
    lab.deliver(1, *(f"o{n},c1,new," for n in range(100)), header="order_no,customer,status,note", source="orders")
    lab.run(select="kind:landing")
    with counting() as work:
        lab.run(select="hub_order__orders")
    assert (work.digests, lab.count("vault.hub_order")) == (100, 100)


@pytest.mark.engines("postgres")
def test_snapshots_are_not_compared_in_the_servers_shared_memory(lab, monkeypatch):
    keep_rows, plans = PostgresEngine.keep_rows, []

    def keep_and_explain(engine, query, *arguments, **options):
        engine.execute("SET LOCAL parallel_setup_cost = 0; SET LOCAL min_parallel_table_scan_size = 0")
        table = keep_rows(engine, query, *arguments, **options)
        plans.append(str(engine.rows(f"EXPLAIN {query}")))
        return table

    monkeypatch.setattr(PostgresEngine, "keep_rows", keep_and_explain)
    lab.manifest(ORDERS)
    for number in (1, 2):
        lines = [f"o{n},c1,new," for n in range(2000)]
        lab.deliver(number, *lines, header="order_no,customer,status,note", source="orders")
        lab.run()
    assert "Gather" in plans[0]
    assert "Anti Join" in plans[-1]
    assert "Parallel Hash" not in plans[-1]
