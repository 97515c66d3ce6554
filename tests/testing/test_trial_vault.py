from decimal import Decimal

import pytest

from dvflow import DvflowError
from tests.support import orders
from tests.support.lab import CUSTOMERS, ROOT, day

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
