import pytest

from dvflow import ManifestError
from tests.support import orders
from tests.support.lab import CUSTOMERS

JOINED = "FROM vault.vh_sat_profile s JOIN hub_customer h ON h.dv_hashkey_hub_customer = s.dv_hashkey_hub_customer"
SIZES = (
    CUSTOMERS
    + "business_satellites:\n  - {name: size, parent: customer, rule: size.sql, attributes: {size: integer}}\n"
)
SIZE = (
    f"SELECT h.customer_id, h.dv_collisioncode, s.dv_applied_timestamp, LENGTH(s.name) AS size"
    f" {JOINED} WHERE s.name <> 'skip'; -- end"
)


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_late_or_corrected_row_reaches_the_rule_at_its_own_time(lab):
    lab.manifest(SIZES.replace("{badge: crm}]", "{badge: crm, bkcc_value: sap}]")).write("size.sql", SIZE)
    lab.deliver(1, "a,x", "b,x")
    lab.deliver(3, "a,y")
    lab.run()
    lab.deliver(2, "a,long")
    lab.deliver(1, "a,x", "b,skip")
    lab.run()
    assert lab.history("sat_bv_size", "size") == {"A": [(1, 1), (2, 4), (3, 1)]}
    lab.deliver(4, "a,y")
    assert lab.run().units[-1].status == "idle"
    lab.write("size.sql", SIZE.replace("LENGTH(", "10 * LENGTH("))
    lab.run()
    assert lab.history("sat_bv_size", "size")["A"][0] == (1, 10)
    lab.assert_sound()


def test_business_hubs_links_rules_on_rules_and_landed_rules(lab):
    lab.manifest(
        SIZES
        + """\
  - {name: twice, parent: customer, rule: twice.sql, attributes: {size: integer}}
  - {name: score, parent: customer, table: ml.scores, attributes: {score: float}}
  - {name: weight, parent: named, rule: weight.sql, attributes: {weight: integer}}
business_hubs: [{name: label, business_key: label, rule: label.sql}]
business_links:
  - {name: named, rule: label.sql, \
participants: [{hub: customer, bk_column: customer_id}, {hub: label, bk_column: label}]}
"""
    )
    lab.write("size.sql", SIZE)
    lab.write(
        "twice.sql",
        "WITH s AS (SELECT customer_id, dv_applied_timestamp, 2 * size AS size FROM bv_size) SELECT * FROM s",
    )
    lab.write("label.sql", f"SELECT h.customer_id, s.name AS label, s.dv_applied_timestamp {JOINED}")
    lab.write("weight.sql", "SELECT customer_id, label, dv_applied_timestamp, 7 AS weight FROM staging.bv_named")
    lab.sql("CREATE SCHEMA ml", "CREATE TABLE ml.scores (customer_id TEXT, dv_applied_timestamp DATE, score FLOAT)")
    lab.deliver(1, "a,xyz")
    depends = {unit.id: unit.depends_on for unit in lab.project.units}
    assert {"sat_bv_size", "hub_label"} <= {*depends["sat_bv_twice"], *depends["lnk_named"]}
    lab.run()
    lab.sql("INSERT INTO ml.scores VALUES ('a', '2024-01-02', 0.5)")
    lab.run()
    assert lab.history("sat_bv_twice", "size") == {"A": [(1, 6)]}
    assert lab.history("sat_bv_score", "score") == {"A": [(2, 0.5)]}
    assert lab.rows("SELECT label FROM vault.hub_label") == [("XYZ",)]
    assert (lab.count("vault.lnk_named"), lab.count("vault.vc_sat_bv_weight")) == (1, 1)
    assert lab.project.check(lab.db) == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("AS size", "AS size, s.dv_hashdiff", "dvflow does all the hashing"),
        ("s.dv_applied_timestamp", "now() AS dv_applied_timestamp", "reads the clock"),
        ("s.dv_applied_timestamp", "s.dv_load_timestamp AS dv_applied_timestamp", "at their load time"),
        ("vh_sat_profile", "vh_sat_profil", "Did you mean 'vh_sat_profile'"),
        ("vh_sat_profile", "sat_profile", "Read vh_sat_profile"),
        ("vh_sat_profile", "vh_sat_bv_size", "cycle"),
        ("AS size", "AS sise", "does not yield 'size'"),
        ("-- end", "DROP TABLE x", "2 statements"),
    ],
)
def test_a_rule_that_breaks_the_doctrine_is_a_manifest_error(duck, old, new, message):
    duck.manifest(SIZES).write("size.sql", SIZE.replace(old, new))
    with pytest.raises(ManifestError, match=message):
        duck.project.plan()


def test_a_rule_that_contradicts_itself_loads_nothing(duck):
    duck.manifest(SIZES).write("size.sql", SIZE.replace("h.customer_id,", "'a' AS customer_id,"))
    duck.deliver(1, "a,x", "b,xx")
    assert "different rows for one key and time" in duck.run(expect=1).failed[0].error
    assert duck.count("vault.vh_sat_bv_size") == 0


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_snopit_is_repaired_and_rewrites_only_what_changed(lab):
    lab.manifest(
        CUSTOMERS
        + "pits: [{name: c, type: snopit, parent: customer, satellites: profile, start: 2024-01-01, every: 2d}]"
    )
    lab.deliver(1, "a,1", "b,1")
    lab.deliver(5, "a,5")
    lab.run()
    lab.deliver(3, "a,3", "c,3")
    assert lab.run().units[-1].rows_inserted == 2 + 3
    query = (
        "SELECT h.customer_id, s.name FROM marts.snopit_c p JOIN vault.hub_customer h USING (dv_hashkey_hub_customer)"
        " JOIN vault.sat_profile s ON s.dv_sid = p.sat_profile_sid ORDER BY 1, p.dv_snapshot_timestamp"
    )
    assert [name for _, name in lab.rows(query)] == ["1", "3", "5", "1", "1", "1", None, "3", "3"]
    lab.cli("retract", "--delivery", "2024-01-05.csv", "--reason", "wrong")
    assert [name for _, name in lab.rows(query)] == ["1", "3", "1", "1", None, "3"]


def test_a_rule_takes_the_only_collision_code_of_its_hub(duck):
    duck.manifest(SIZES.replace("{badge: crm}]", "{badge: crm, bkcc_value: sap}]")).deliver(1, "a,x")
    duck.write("size.sql", SIZE.replace("h.dv_collisioncode, ", ""))
    duck.run()
    assert duck.history("sat_bv_size", "size") == {"A": [(1, 1)]}


def test_a_rule_reads_a_pit_of_a_business_satellite_up_to_the_newest_delivery(duck):
    duck.manifest(
        SIZES
        + "  - {name: days, parent: customer, rule: days.sql, attributes: {number: integer}}\n"
        + "pits: [{name: c, parent: customer, satellites: [profile, size], start: 2024-01-01, every: 1d}]"
    )
    duck.write("size.sql", SIZE)
    duck.write(
        "days.sql",
        "SELECT 'a' AS customer_id, dv_snapshot_timestamp AS dv_applied_timestamp,"
        " DAY(dv_snapshot_timestamp) AS number FROM pit_c",
    )
    for number in (1, 3):
        duck.deliver(number, "a,x")
        duck.run()
    assert duck.history("sat_bv_days", "number") == {"A": [(1, 1), (2, 2), (3, 3)]}


def test_a_pit_reaches_the_newest_accepted_row_of_a_delivery_with_rejects(duck):
    pit = "pits: [{name: o, parent: order, satellites: [order_status], start: 2024-01-01, every: 1d}]"
    orders.create(duck.manifest(orders.ORDERS + pit))
    orders.add(duck, ("o1", "new", 1), ("o1", "new", 3), (None, "new", 9))
    duck.run()
    assert duck.value("SELECT DAY(MAX(dv_snapshot_timestamp)) FROM marts.pit_o") == 3
