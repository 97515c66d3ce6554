"""Compares each satellite of a story's vault with the model, on every day.

Values that differ only in padding are the same state, so text is compared without it.
"""

from collections import defaultdict

from tests.support.lab import day
from tests.support.model import CUSTOMER, CUSTOMER_AND_CARD, CUSTOMER_AND_STORE
from tests.support.story import DAYS

HUB_JOINS = "JOIN vault.hub_customer c ON c.dv_hashkey_hub_customer = s.dv_hashkey_hub_customer"
LINK_JOINS = """
    JOIN vault.lnk_visit l ON l.dv_hashkey_lnk_visit = s.dv_hashkey_lnk_visit
    JOIN vault.hub_customer c ON c.dv_hashkey_hub_customer = l.dv_hashkey_hub_customer
    JOIN vault.hub_store t ON t.dv_hashkey_hub_store = l.dv_hashkey_hub_store
"""


def assert_agrees(lab, model):
    assert_standard_agrees(lab, model)
    assert_children_agree(lab, model, "sat_child")
    assert_children_agree(lab, model, "sat_event")
    assert_members_agree(lab, model, "sat_members")
    assert_members_agree(lab, model, "sat_all_members")
    assert_effectivity_agrees(lab, model)
    assert_record_tracking_agrees(lab, model)
    assert_extended_tracking_agrees(lab, model)
    if model.is_full:
        assert_status_tracking_agrees(lab, model)


def assert_standard_agrees(lab, model):
    for until, states in read_states(lab, "sat_standard", ["c.customer"], ["TRIM(s.tier)"]):
        tiers = {customer: tier for (customer,), [(tier,)] in states.items()}
        assert tiers == model.tiers(until, CUSTOMER), f"sat_standard on day {until}"


def assert_children_agree(lab, model, table):
    for until, states in read_states(lab, table, ["c.customer", "s.dv_childkey"], ["TRIM(s.card)", "TRIM(s.tier)"]):
        tiers = {(customer, card): tier for (customer, _), [(card, tier)] in states.items()}
        assert tiers == model.tiers(until, CUSTOMER_AND_CARD), f"{table} on day {until}"


def assert_members_agree(lab, model, table):
    for until, states in read_states(lab, table, ["c.customer"], ["TRIM(s.card)", "s.store"]):
        expected = {(customer,): sorted(members) for customer, members in model.members(until).items()}
        assert states == expected, f"{table} on day {until}"


def assert_effectivity_agrees(lab, model):
    dates = ["s.dv_start_date", "s.dv_end_date"]
    for until, states in read_states(lab, "sat_effectivity", ["c.customer", "t.store"], dates, LINK_JOINS):
        starts = {pair: start.day for pair, [(start, end)] in states.items() if end.year == 9999}
        assert starts == model.relationships(until), f"sat_effectivity on day {until}"


def assert_record_tracking_agrees(lab, model):
    for until, states in read_states(lab, "sat_seen", ["c.customer"], ["s.dv_hashdiff"]):
        assert {customer for (customer,) in states} == model.customers_seen(until), f"sat_seen on day {until}"


def assert_extended_tracking_agrees(lab, model):
    """Compare the hashdiffs in force on each day, and also those recorded as delivered for that very day.

    The second are the evidence that restores what followed a late delivery, so an unchanged one must be there too.
    """
    # The tracker names a child by its digest alone.
    cards = dict(lab.rows("SELECT dv_childkey, TRIM(card) FROM vault.sat_child WHERE NOT dv_is_void AND dv_sid > 0"))
    key_columns = ["c.customer", "s.dv_record_target", "s.dv_childkey"]
    value_columns = ["s.dv_hashdiff", "s.dv_applied_timestamp", "s.dv_delivery_id"]
    for until, states in read_states(lab, "sat_tracker", key_columns, value_columns):
        in_force = {}
        delivered = {}
        for (customer, target, child_key), [(hashdiff, applied, delivery_id)] in states.items():
            key = (customer, target, cards.get(child_key))
            assert key not in in_force, f"sat_tracker has two timelines for {key}"
            in_force[key] = hashdiff.hex()
            # A row without a delivery only supersedes one that lost its evidence.
            if applied == day(until) and delivery_id is not None:
                delivered[key] = hashdiff.hex()
        assert in_force == model.tracked_hashdiffs(until), f"sat_tracker on day {until}"
        assert delivered == model.delivered_hashdiffs(until), f"sat_tracker's rows of day {until}"


def assert_status_tracking_agrees(lab, model):
    for until, states in read_states(lab, "sat_status", ["c.customer"], ["s.dv_status"]):
        statuses = {customer: status for (customer,), [(status,)] in states.items()}
        assert statuses == model.statuses(until, CUSTOMER), f"sat_status on day {until}"
    for until, states in read_states(lab, "sat_link_status", ["c.customer", "t.store"], ["s.dv_status"], LINK_JOINS):
        statuses = {pair: status for pair, [(status,)] in states.items()}
        assert statuses == model.statuses(until, CUSTOMER_AND_STORE), f"sat_link_status on day {until}"


def read_states(lab, table, key_columns, value_columns, joins=HUB_JOINS):
    """Yield each day with the satellite's states on that day: by key, the values of the rows in force.

    They are the rows with the greatest applied and load timestamps among those applied by that day. A key whose row
    is void has no state. This reads the table itself, so that it does not rely on dvflow's views.
    """
    rows = lab.rows(
        f"SELECT s.dv_applied_timestamp, s.dv_load_timestamp, s.dv_is_void, {', '.join(key_columns + value_columns)}"
        f" FROM vault.{table} s {joins}"
    )
    versions = defaultdict(list)
    for applied, loaded, is_void, *columns in rows:
        key = tuple(columns[: len(key_columns)])
        version = versions[applied, loaded, key]
        if not is_void:
            version.append(tuple(columns[len(key_columns) :]))
    for until in DAYS:
        latest = {}
        for (applied, _, key), values in sorted(versions.items()):
            if applied <= day(until):
                latest[key] = values
        yield until, {key: sorted(values, key=repr) for key, values in latest.items() if values}
