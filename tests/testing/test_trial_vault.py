from decimal import Decimal

import polars as pl
import pytest

from dvflow import DvflowError
from tests.support import feeds, orders
from tests.support.lab import CUSTOMERS, ROOT, day
from tests.support.pushed import FULL_PUSHED

BANK = ROOT / "examples" / "bank"


def test_a_rule_on_a_dedup_view_and_sample_files(trial_vault):
    vault = trial_vault(BANK / "vault.yaml")
    with pytest.raises(AssertionError, match="payments_raw"):
        vault.run()
    vault.sql((BANK / "seed.sql").read_text())
    vault.deliver("accounts", BANK / "data/accounts/2024-01-03.csv")
    vault.deliver("events", [{"event": {"id": "e", "type": 1, "at": "2024-01-01T08:00:00Z", "account": "A1"}}])
    vault.run()
    assert vault.sql("SELECT balance FROM vault.vc_sat_bv_balance ORDER BY 1") == [(85,), (Decimal("349.50"),)]
    assert vault.sql(
        "SELECT COUNT(*) FROM landing.accounts"
        " UNION ALL SELECT COUNT(*) FROM vault.vc_sat_bv_nh_account_stream ORDER BY 1"
    ) == [(1,), (3,)]


def test_a_source_that_snowflake_ingests_is_a_plain_table(duck, trial_vault):
    duck.manifest(
        orders.ORDERS.replace("    columns: {", "    ingest: {stage: raw.inbox, format: csv}\n    columns: {")
    )
    vault = trial_vault(duck.path)
    vault.deliver("orders", [{"order_no": "o'1", "placed_at": day(1)}, {"order_no": "o2", "placed_at": "never"}])
    vault.run()
    assert vault.sql("SELECT COUNT(*) FROM vault.hub_order") == [(1,)]
    assert [(one["order_no"], one["error_code"]) for one in vault.rejects("orders")] == [("o2", "E_TYPE")]


def test_mistakes_are_raised_and_no_one_is_alerted(duck, hook, trial_vault):
    vault = trial_vault(duck.manifest(f"{CUSTOMERS}alerts: [{{name: ops, url: '{hook.url}'}}]").path)
    with pytest.raises(DvflowError, match="Did you mean 'name'"):
        vault.deliver("customers", [{"nam": "x"}], "2024-01-01")
    with pytest.raises(DvflowError, match="Add applied="):
        vault.deliver("customers", [{"id": "a"}])
    with pytest.raises(DvflowError, match="is held"):
        vault.deliver("customers", duck.deliver(1, "a", header="id"))
    vault.deliver("customers", [{"id": "a", "name": "x"}], day(2))
    assert (vault.run().rows_inserted, hook.heard) == (2, [])


def test_a_sample_file_takes_the_time_that_it_is_given(trial_vault):
    vault = trial_vault(BANK / "vault.yaml")
    vault.deliver("accounts", BANK / "data/accounts/2024-01-03.csv", applied=day(9))
    assert vault.sql("SELECT DISTINCT dv_applied_timestamp FROM landing.accounts") == [(day(9),)]


def statuses(vault, table):
    return vault.sql(f"SELECT day(dv_applied_timestamp), dv_status FROM vault.vh_sat_{table} ORDER BY 1, 2")


def test_a_pushed_source_takes_rows_or_a_frame(duck, trial_vault):
    vault = trial_vault(duck.manifest(FULL_PUSHED).path)
    vault.deliver("customers", [{"id": "a"}], day(1))
    vault.deliver("customers", pl.DataFrame({"id": ["b"], "name": ["Bo"]}), day(2))
    with pytest.raises(DvflowError, match="is held"):
        vault.deliver("customers", [], day(3))
    vault.run()
    assert statuses(vault, "status") == [(1, "I"), (2, "D"), (2, "I")]


def test_a_change_feed_takes_deletions_that_have_only_a_key(duck, trial_vault):
    vault = trial_vault(duck.manifest(feeds.FEED).path)
    vault.deliver("lines", [{"op": "d", "line_id": "a", "committed_at": day(3)}])
    vault.deliver("lines", [{"op": "c", "line_id": "a", "order_no": "o1", "committed_at": day(1)}])
    vault.run()
    assert (statuses(vault, "line_status"), vault.rejects("lines")) == ([(1, "I"), (3, "D")], [])


@pytest.mark.parametrize("applied_timestamp", ["{column: updated_at}", "read"])
def test_an_upserted_table_is_read_at_the_times_that_are_given(duck, trial_vault, applied_timestamp):
    cursor = f"{applied_timestamp}\n    cursor: {{column: synced, lookback: 1h}}"
    vault = trial_vault(duck.manifest(feeds.PRODUCTS.replace("{column: updated_at}", cursor)).path)
    a, b = ({"sku": sku, "price": 1, "updated_at": day(1), "synced": day(1), "_synced_at": day(1)} for sku in "ab")
    vault.deliver("products", [a, b], day(1))
    vault.deliver("products", [a | {"price": 2}], day(5))
    with pytest.raises(DvflowError, match="in order"):
        vault.deliver("products", [a], day(4))
    vault.run()
    assert statuses(vault, "status") == [(1, "I"), (1, "I"), (5, "D")]
    assert vault.sql("SELECT dv_applied_timestamp FROM vault.vh_sat_price WHERE price = 2") == [(day(5),)]


def test_an_overwritten_table_applies_at_its_read_which_is_now_unless_a_time_is_given(duck, trial_vault):
    table = "table: raw.customers\n    landing: overwrite\n    applied_timestamp: read"
    vault = trial_vault(duck.manifest(FULL_PUSHED.replace("pushed: true", table)).path)
    vault.deliver("customers", [{"id": "a", "name": "then"}], day(1))
    vault.deliver("customers", [{"id": "a", "name": "now"}])
    vault.run()
    history = f"SELECT name, dv_applied_timestamp = '{day(1)}' FROM vault.vh_sat_profile ORDER BY dv_applied_timestamp"
    assert vault.sql(history) == [("then", True), ("now", False)]
