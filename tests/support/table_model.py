"""What each `vh_` view must show for a table's successive states, in plain Python. It shares no code with dvflow.

A timeline function yields, for each day, the satellite's states: by key, the set of rows that the view shows.
"""

from collections import defaultdict
from datetime import datetime
from operator import attrgetter

from tests.support.lab import day
from tests.support.model import hashdiff, set_hashdiff

OPEN = datetime(9999, 12, 31)


def expected_views(states, *, is_snapshots):
    """Satellites that keep every observation see all rows of a snapshot, and only the changes of a feed."""
    before = [set(), *states[:-1]]
    new_rows = states if is_snapshots else [now - then for then, now in zip(before, states, strict=True)]
    moved_rows = states if is_snapshots else [now ^ then for then, now in zip(before, states, strict=True)]
    timelines = {
        "note": last_values(states, line_key, "note"),
        "tier": last_values(states, customer_key, "tier"),
        "child": last_values(states, attrgetter("customer", "card"), "tier"),
        "event": last_values(states, attrgetter("customer", "revision"), "store"),
        "nameless_event": nameless_events(new_rows),
        "members": members(states),
        "all_members": members(states),
        "line_status": statuses(states, line_key),
        "customer_status": statuses(states, customer_key),
        "visit_status": statuses(states, visit_key),
        "driven": relationships(states, ends_on_absence=False),
        "ending": relationships(states),
        "driverless": relationships(states),
        "dated": relationships(states, has_start=True, has_end=True),
        "driven_until": relationships(states, ends_on_absence=False, has_end=True),
        "seen": sightings(states, moved_rows),
        "tracker": tracked_hashdiffs(states),
    }
    return {name: intervals(timeline) for name, timeline in timelines.items()}


def line_key(row):
    return row.line, row.part or "-1"


def customer_key(row):
    return (row.customer,)


def visit_key(row):
    return row.customer, row.store or "-1"


def grouped(rows, key_of):
    """The row that changed last comes last in its group."""
    groups = defaultdict(list)
    for row in sorted(rows, key=attrgetter("revision")):
        groups[key_of(row)].append(row)
    return groups


def intervals(timeline):
    """Return the view's rows, each with the first day of its state and the first day of the next."""
    rows, current = [], {}
    for number, states in enumerate(timeline, 1):
        for key in current.keys() | states.keys():
            start, state = current.get(key, (None, set()))
            if states.get(key, set()) != state:
                rows += [(*row, start, day(number)) for row in state]
                current[key] = day(number), states.get(key, set())
    return rows + [(*row, start, OPEN) for start, state in current.values() for row in state]


def last_values(states, key_of, attribute):
    known = {}
    for rows in states:
        known |= {key: {(*key, getattr(group[-1], attribute))} for key, group in grouped(rows, key_of).items()}
        yield known


def nameless_events(new_rows):
    known = {}
    for number, rows in enumerate(new_rows):
        known |= {(row.customer, row.store, number): {(row.customer, row.store)} for row in rows}
        yield known


def members(states):
    for rows in states:
        groups = grouped(rows, customer_key)
        yield {key: {(*key, row.card, row.note) for row in group} for key, group in groups.items()}


def statuses(states, key_of):
    known = {}
    for rows in states:
        known = {key: {(*key, "D")} for key in known} | {key: {(*key, "I")} for key in map(key_of, rows)}
        yield known


def sightings(states, moved_rows):
    """Each sighting is a state of its own, so the day is among its values."""
    known = {}
    for number, (rows, moved) in enumerate(zip(states, moved_rows, strict=True), 1):
        keys = set(map(customer_key, rows)) & set(map(customer_key, moved))
        known |= {key: {(*key, day(number))} for key in keys}
        yield known


def tracked_hashdiffs(states):
    known = {}
    for rows in states:
        for (customer,), group in grouped(rows, customer_key).items():
            digests = {("sat_child", row.card): hashdiff(row.card, row.tier) for row in group}
            digests["sat_tier", None] = hashdiff(group[-1].tier)
            for table in ("sat_members", "sat_all_members"):
                digests[table, None] = set_hashdiff({(row.card, row.note) for row in group})
            for (table, child), digest in digests.items():
                known[customer, table, child] = {(customer, table, bytes.fromhex(digest))}
        yield known


def relationships(states, *, ends_on_absence=True, has_start=False, has_end=False):
    """The customer drives. Of several rows for one visit, the one that began last speaks, then the longest."""
    spans = {}
    for number, rows in enumerate(states, 1):
        now, delivered = day(number), grouped(rows, visit_key)
        customers = {row.customer for row in rows}
        for visit, (start, end) in spans.items():
            if visit not in delivered and (ends_on_absence or visit[0] in customers):
                spans[visit] = start, min(end, now)
        for visit, group in delivered.items():
            start, end = max(
                ((has_start and row.began) or datetime.min, (has_end and row.ended) or OPEN) for row in group
            )
            if start == datetime.min:
                start, old_end = spans.get(visit, (min(now, end), end))
                if old_end <= now < end:
                    start = now
            spans[visit] = start, end
        yield {visit: {(*visit, *span)} for visit, span in spans.items()}
