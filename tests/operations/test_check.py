"""Each check finds the damage that it is for."""

import pytest

from tests.support.lab import CUSTOMERS

MANIFEST = (
    CUSTOMERS.replace("customer_id}]", "customer_id}, {name: agent, business_key: agent_id}]")
    + """\
  - {name: eff, type: effectivity, parent: served, source: customers, driver_keys: [customer]}
links: [{name: served, source: customers, \
participants: [{hub: customer, bk_column: id}, {hub: agent, bk_column: name}]}]
"""
)
DAMAGE = [
    ("duplicate_keys", "vault.hub_customer", "INSERT INTO vault.hub_customer SELECT * FROM vault.hub_customer"),
    ("duplicate_keys", "vault.lnk_served", "INSERT INTO vault.lnk_served SELECT * FROM vault.lnk_served"),
    (
        "duplicate_versions",
        "vault.sat_profile",
        "INSERT INTO vault.sat_profile SELECT * FROM vault.sat_profile WHERE name = 'A'",
    ),
    ("orphans", "vault.lnk_served", "DELETE FROM vault.hub_agent"),
    ("orphans", "vault.sat_profile", "DELETE FROM vault.hub_customer"),
    ("ghosts", "vault.sat_eff", "DELETE FROM vault.sat_eff WHERE dv_sid = 0"),
    ("overlapping_effectivity", "vault.sat_eff", "DELETE FROM vault.sat_eff WHERE dv_end_date = '2024-01-02'"),
    ("missing_rows", "vault.sat_profile", "DELETE FROM vault.sat_profile WHERE name = 'B'"),
    ("missing_rows", "vault.hub_agent", "DELETE FROM vault.hub_agent WHERE agent_id = 'B'"),
    ("row_counts", "landing.customers", "DELETE FROM errors.rej_customers"),
    ("row_counts", "landing.customers", "UPDATE dvflow.deliveries SET rows_read = 9"),
]


@pytest.mark.engines("duckdb", "postgres")
@pytest.mark.parametrize(("check", "table", "damage"), DAMAGE)
def test_damage_is_found(lab, check, table, damage):
    lab.manifest(MANIFEST).deliver(1, "c,A", ",keyless")
    lab.deliver(2, "c,B")
    lab.run()
    lab.sql(damage)
    findings = lab.cli("check", "--json", expect=1).json["findings"]
    assert (check, table) in {(finding["check"], finding["table"]) for finding in findings}


def test_pending_deliveries_are_no_finding(duck):
    duck.manifest(MANIFEST).deliver(1, "c,A")
    duck.run(select="kind:landing")
    assert duck.cli("check").out == "No findings\n"


def test_checking_creates_no_database(duck):
    assert "not deployed" in duck.manifest(MANIFEST).cli("check", expect=1).err
    assert not list(duck.directory.glob("*.duckdb*"))
