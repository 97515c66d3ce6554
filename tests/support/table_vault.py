"""A vault with every type of satellite over the table of table_history.py, and its comparison with the model."""

from collections import Counter
from datetime import datetime

from tests.support.agreement import HUB_JOINS, LINK_JOINS

HEAD = """
name: three_ways
badges: [{badge: shop}]
hubs:
  - {name: line, business_key: [line, part]}
  - {name: customer, business_key: customer}
  - {name: store, business_key: store}
hub_sources: [{hub: line, source: lines, bk_column: [line, part]}]
links:
  - {name: visit, source: lines, participants: [{hub: customer, bk_column: customer}, {hub: store, bk_column: store}]}
"""
# A `Line`, and then what its carrier adds.
COLUMNS = {
    **dict.fromkeys(["line", "part", "customer", "tier", "store", "card", "note"], "text"),
    **dict.fromkeys(["began", "ended"], "timestamp"),
    "revision": "integer",
    "op": "text",
    "applied_at": "timestamp",
    **dict.fromkeys(["lsn", "old_line", "old_part"], "text"),
}
PARENTS = {
    "line": ("n.line, n.part", "JOIN vault.hub_line n ON n.dv_hashkey_hub_line = s.dv_hashkey_hub_line"),
    "customer": ("c.customer", HUB_JOINS),
    "visit": ("c.customer, t.store", LINK_JOINS),
}
DATES = "dv_start_date, dv_end_date"
MEMBERS = "type: multi_active, sequence: [card], attributes: [note]"
# By satellite: its parent, the rest of its manifest entry, and the columns that are compared.
SATELLITES = {
    "note": ("line", "attributes: [note]", "note"),
    "tier": ("customer", "attributes: [tier]", "tier"),
    "child": ("customer", "type: dependent_child, dependent_key: [card], attributes: [tier]", "card, tier"),
    "event": ("customer", "type: non_historised, identity: [revision], attributes: [store]", "revision, store"),
    "nameless_event": ("customer", "type: non_historised, attributes: [store]", "store"),
    "members": ("customer", MEMBERS, "card, note"),
    "all_members": ("customer", f"{MEMBERS}, variant: standard", "card, note"),
    "line_status": ("line", "type: status_tracking", "dv_status"),
    "customer_status": ("customer", "type: status_tracking", "dv_status"),
    "visit_status": ("visit", "type: status_tracking", "dv_status"),
    "driven": ("visit", "type: effectivity, driver_keys: [customer]", DATES),
    "ending": ("visit", "type: effectivity, driver_keys: [customer], ends_on_absence: true", DATES),
    "driverless": ("visit", "type: effectivity", DATES),
    "dated": ("visit", "type: effectivity, start_date: began, end_date: ended", DATES),
    "driven_until": ("visit", "type: effectivity, driver_keys: [customer], end_date: ended", DATES),
    "seen": ("customer", "type: record_tracking", "s.dv_applied_timestamp"),
    "tracker": ("customer", "type: extended_tracking", "dv_record_target, dv_hashdiff"),
}


def manifest(settings, columns, satellites):
    checks = "checks: [{column: op, accepted_values: [c, u, d, t]}]"
    lines = [HEAD, "sources:", "  - name: lines", *(f"    {line}" for line in ["badge: shop", *settings, checks])]
    lines += ["    columns:", *(f"      {name}: {column_type}" for name, column_type in columns.items()), "satellites:"]
    for name in satellites:
        parent, entry, _ = SATELLITES[name]
        lines.append(f"  - {{name: {name}, source: lines, parent: {parent}, {entry}}}")
    return "\n".join([*lines, ""])


def assert_views_are(lab, expected, day_of):
    """`day_of` turns a time in the vault into the model's."""
    with lab.connection() as engine:
        for name, (parent, _, columns) in SATELLITES.items():
            keys, joins = PARENTS[parent]
            interval = "s.dv_applied_timestamp, s.dv_applied_timestamp_end"
            rows = engine.rows(f"SELECT {keys}, {columns}, {interval} FROM vault.vh_sat_{name} s {joins}")
            found = Counter(tuple(comparable(value, day_of) for value in row) for row in rows)
            wanted = Counter(expected[name])
            assert found == wanted, f"vh_sat_{name} lacks {list(wanted - found)}, and has too {list(found - wanted)}"


def comparable(value, day_of):
    if isinstance(value, datetime):
        return day_of(value)
    return bytes(value) if isinstance(value, bytearray | memoryview) else value
