"""Late data, reruns and corrections, one case at a time."""

import pytest

from tests.support.lab import CUSTOMERS, FULL_CUSTOMERS, day

PHONES = CUSTOMERS.replace("attributes: [name, credit]}", "type: multi_active, sequence: [name], attributes: [credit]}")
OWNERS = """
name: shop
badges: [{badge: crm}]
sources:
  - name: customers
    badge: crm
    files: customers/*
    applied_timestamp: filename
    columns: {id: text, name: text, region: {type: text, optional: true}}
hubs: [{name: customer, business_key: customer_id}, {name: agent, business_key: agent_id}]
links:
  - name: served
    source: customers
    participants: [{hub: customer, bk_column: id}, {hub: agent, bk_column: name}]
satellites: [{type: effectivity, parent: served, source: customers, driver_keys: [customer]}]
"""


def spells(lab):
    return [
        (agent, start.day, None if end.year == 9999 else end.day)
        for agent, start, end in lab.rows(
            "SELECT a.agent_id, s.dv_start_date, MIN(s.dv_end_date) FROM vault.vh_sat_served_eff s"
            " JOIN vault.lnk_served l ON l.dv_hashkey_lnk_served = s.dv_hashkey_lnk_served"
            " JOIN vault.hub_agent a ON a.dv_hashkey_hub_agent = l.dv_hashkey_hub_agent GROUP BY 1, 2 ORDER BY 2, 1"
        )
    ]


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_late_delivery_takes_its_place_and_what_followed_is_restored(lab):
    lab.manifest(CUSTOMERS)
    lab.deliver(1, "c,A")
    lab.deliver(3, "c,A")
    lab.run()
    assert lab.count("vault.sat_profile") == 2  # with the ghost
    lab.deliver(2, "c,B")
    lab.run()
    assert lab.history() == {"C": [(1, "A"), (2, "B"), (3, "A")]}
    assert lab.rows("SELECT name FROM vault.vc_sat_profile") == [("A",)]
    lab.assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_batches_reruns_repeats_and_case(lab):
    lab.manifest(CUSTOMERS.replace("filename", "{column: at}").replace("id: text", "id: text\n      at: date"))
    header = "id,name,at"
    lab.deliver(1, "c,A,2024-01-01", "c,B,2024-01-02", "c,B,2024-01-02", "d,smith,2024-01-01", header=header)
    lab.run()
    lab.deliver(
        2, "c,B,2024-01-02", "c,A,2024-01-03", "d,Smith,2024-01-02", "e,1,2024-01-01", "e,2,2024-01-01", header=header
    )
    assert lab.run().rows_trapped == 2
    assert lab.history() == {"C": [(1, "A"), (2, "B"), (3, "A")], "D": [(1, "smith"), (2, "Smith")]}
    assert lab.count("vault.sat_profile") == 6
    assert lab.rows("SELECT DISTINCT error_code, id FROM errors.err_customers") == [("E_CONFLICT", "e")]
    lab.assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_corrected_snapshot_supersedes_what_it_no_longer_says(lab):
    lab.manifest(FULL_CUSTOMERS)
    lab.deliver(1, "a,1", "b,1")
    lab.deliver(2, "a,2", "typo,1")
    lab.run()
    lab.deliver(2, "a,1", "b,1")
    lab.run()
    assert lab.history() == {"A": [(1, "1")], "B": [(1, "1")]}
    assert lab.history("sat_status", "dv_status") == {"A": [(1, "I")], "B": [(1, "I")]}
    assert lab.value("SELECT COUNT(*) FROM vault.sat_profile WHERE dv_is_void") == 1
    lab.assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_set_that_shrinks_returns_and_vanishes(lab):
    lab.manifest(PHONES.replace("delta", "full"))
    lab.deliver(1, "c,x", "c,y", "c,y", "d,z")
    lab.run()
    lab.deliver(2, "c,x", "d,z")
    lab.deliver(3, "c,y", "c,x")
    lab.run()
    assert lab.history()["C"] == [(1, "x"), (1, "y"), (2, "x"), (3, "x"), (3, "y")]
    assert lab.rows("SELECT name, dv_sequence FROM vault.vc_sat_profile ORDER BY 1") == [("x", 1), ("y", 2)]
    traced = (
        "SELECT COUNT(*) FROM vault.sat_profile JOIN staging.load_process ON process_start_date = dv_load_timestamp"
    )
    assert lab.value(f"{traced} AND process_name = 'sat_profile'") == lab.count("vault.sat_profile") - 1


def test_the_standard_variant_stores_the_set_on_every_delivery(duck):
    duck.manifest(PHONES.replace("type: multi_active", "type: multi_active, variant: standard"))
    duck.deliver(1, "c,x", "c,y")
    duck.deliver(2, "c,x", "c,y")
    duck.run()
    assert duck.count("vault.sat_profile") == 5
    assert duck.history() == {"C": [(1, "x"), (1, "y")]}


@pytest.mark.parametrize("order", [(1, 2, 3), (3, 1, 2)])
@pytest.mark.slow_when(engine=["snowflake"])
def test_a_relationship_that_returns_has_intervals_of_its_own(lab, order):
    lab.manifest(OWNERS)
    for number in order:
        lab.deliver(number, f"c,C{2 - number % 2}")
        if order[0] != 1:
            lab.run()
    lab.run()
    assert spells(lab) == [("C1", 1, 2), ("C2", 2, 3), ("C1", 3, None)]


def test_a_composite_driver_and_roles(duck):
    duck.manifest(OWNERS)
    duck.edit("bk_column: name}]", "bk_column: name}, {hub: customer, role: payer, bk_column: region}]")
    duck.edit("{hub: customer, bk_column: id}", "{hub: customer, role: user, bk_column: id}")
    duck.edit(
        "[customer]}]", "[user, payer]}, {type: status_tracking, parent: customer, role: payer, source: customers}]"
    )
    duck.edit("filename", "filename\n    delivery: full")
    duck.deliver(1, "c,A1,n", "c,A2,s", header="id,name,region")
    duck.deliver(2, "c,A3,n", header="id,name,region")
    duck.run()
    assert spells(duck) == [("A1", 1, 2), ("A2", 1, None), ("A3", 2, None)]
    assert duck.history("sat_st_customer_crm", "dv_status") == {"N": [(1, "I")], "S": [(1, "I"), (2, "D")]}
    assert duck.count("vault.hub_customer") == 3


def test_a_non_historised_link_stores_each_event_once(lab):
    lab.manifest(OWNERS.partition("satellites:")[0])
    lab.edit(
        "    participants:", "    type: non_historised\n    identity: [no]\n    attributes: [region]\n    participants:"
    )
    lab.edit("id: text,", "id: text, no: integer,")
    lab.deliver(1, "c,a,1,x", "c,a,2,x", header="id,name,no,region")
    lab.deliver(2, "c,a,2,x", "c,a,3,y", header="id,name,no,region")
    lab.run()
    assert lab.count("vault.lnk_served") == 3
    assert lab.rows("SELECT no, region FROM vault.vc_sat_nh_served ORDER BY 1") == [(1, "x"), (2, "x"), (3, "y")]


def test_a_trapped_row_tells_nothing_until_it_is_dismissed(duck):
    duck.manifest(FULL_CUSTOMERS)
    duck.deliver(1, "a,1", "b,1", "c,1")
    duck.deliver(2, "a,1,bad", "c,1", header="id,name,credit")
    duck.deliver(3, ",nobody", "a,1")
    duck.run()
    assert duck.history("sat_status", "dv_status") == {"A": [(1, "I")], "B": [(1, "I"), (2, "D")], "C": [(1, "I")]}
    duck.cli("dismiss", "--all-rejects", "--reason", "noise")
    duck.run()
    status = duck.history("sat_status", "dv_status")
    assert (status["A"], status["C"]) == ([(1, "I"), (2, "D"), (3, "I")], [(1, "I"), (3, "D")])


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_retraction_deletes_nothing_and_leaves_its_reason(lab):
    lab.manifest(CUSTOMERS)
    lab.deliver(1, "c,A")
    lab.deliver(2, "c,wrong", "d,wrong")
    lab.run()
    lab.cli("retract", "--delivery", "2024-01-02.csv", "--reason", "It's the test system's")
    assert lab.history() == {"C": [(1, "A")]}
    assert lab.value("SELECT COUNT(*) FROM vault.sat_profile WHERE name = 'wrong'") == 2
    assert lab.value("SELECT reason FROM dvflow.deliveries WHERE kind = 'retraction'") == "It's the test system's"
    lab.assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_backfill_takes_its_window_and_leaves_the_rest_pending(lab):
    lab.manifest(CUSTOMERS)
    for number in (1, 2, 3):
        lab.deliver(number, f"c,v{number}")
    window = ("--from", "2024-01-02", "--to", "2024-01-03")
    planned = lab.cli("backfill", *window, "--dry-run", "--json").json["units"]
    assert {path for unit in planned for path in unit["deliveries"]} == {"customers/2024-01-02.csv"}
    lab.cli("backfill", *window)
    assert lab.history() == {"C": [(2, "v2")]}
    lab.run(select="kind:landing")
    assert lab.project.backfill(lab.db, start=day(1), end=day(2)).exit_code == 0
    assert lab.history() == {"C": [(1, "v1"), (2, "v2")]}
    lab.run()
    assert lab.history() == {"C": [(1, "v1"), (2, "v2"), (3, "v3")]}


def test_a_delta_view_shows_the_next_load(lab):
    lab.manifest(CUSTOMERS + "delta_views: true\n")
    lab.deliver(1, "c,A", "d,A")
    lab.run(select="+kind:staging")
    assert (lab.count("staging.delta_sat_profile"), lab.count("staging.delta_hub_customer")) == (2, 2)
    lab.run()
    assert (lab.count("staging.delta_sat_profile"), lab.count("staging.delta_hub_customer")) == (0, 0)


@pytest.mark.slow_when(engine=["snowflake"])
def test_each_effectivity_row_has_the_record_source_of_its_own_row(lab):
    lab.manifest("""
        name: shop
        badges: [{badge: crm}]
        sources:
          - name: sales
            badge: crm
            files: sales/*.csv
            applied_timestamp: filename
            record_source: {column: origin}
            columns: {buyer: text, sale: text, origin: text}
        hubs: [{name: buyer, business_key: buyer}, {name: sale, business_key: sale}]
        links:
          - {name: buys, source: sales, participants: [{hub: buyer, bk_column: buyer}, {hub: sale, bk_column: sale}]}
        satellites: [{name: buys_eff, type: effectivity, parent: buys, source: sales, driver_keys: [sale]}]
    """)
    lab.deliver(1, "ann,s1,web", "bob,s1,shop", header="buyer,sale,origin", source="sales")
    lab.run()
    assert lab.rows(
        "SELECT h.buyer, s.dv_recordsource FROM vault.vc_sat_buys_eff s"
        " JOIN vault.lnk_buys l ON l.dv_hashkey_lnk_buys = s.dv_hashkey_lnk_buys"
        " JOIN vault.hub_buyer h ON h.dv_hashkey_hub_buyer = l.dv_hashkey_hub_buyer ORDER BY 1"
    ) == [("ANN", "web"), ("BOB", "shop")]
