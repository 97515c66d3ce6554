"""Reads what users read of a story's vault: the `vc_` and `vh_` views, and the open rejects."""

from collections import defaultdict
from datetime import datetime

from tests.support.agreement import HUB_JOINS, LINK_JOINS, read_states
from tests.support.lab import day
from tests.support.story import DAYS

CUSTOMER = ["c.customer"]
CHILD = ["c.customer", "s.dv_childkey"]
VISIT = ["c.customer", "t.store"]
# By satellite: its key columns, its value columns, and the joins that give the business keys.
SATELLITES = {
    "sat_standard": (CUSTOMER, ["s.dv_hashdiff", "s.tier"], HUB_JOINS),
    "sat_child": (CHILD, ["s.dv_hashdiff", "s.card", "s.tier"], HUB_JOINS),
    "sat_event": (CHILD, ["s.dv_hashdiff", "s.card", "s.tier"], HUB_JOINS),
    "sat_members": (CUSTOMER, ["s.dv_hashdiff", "s.dv_sequence", "s.card", "s.store"], HUB_JOINS),
    "sat_all_members": (CUSTOMER, ["s.dv_hashdiff", "s.dv_sequence", "s.card", "s.store"], HUB_JOINS),
    "sat_effectivity": (VISIT, ["s.dv_start_date", "s.dv_end_date"], LINK_JOINS),
}
STATUS_SATELLITES = {
    "sat_status": (CUSTOMER, ["s.dv_status"], HUB_JOINS),
    "sat_link_status": (VISIT, ["s.dv_status"], LINK_JOINS),
}


def satellites_of(model):
    return SATELLITES | STATUS_SATELLITES if model.is_full else SATELLITES


def read_views(lab, model):
    """Return the rows of each view, padding included. Two tellings of one plot must give the same."""
    views = {}
    for table, (key_columns, value_columns, joins) in satellites_of(model).items():
        columns = ", ".join([*key_columns, *value_columns])
        current = f"SELECT {columns} FROM vault.vc_{table} s {joins}"
        interval = "s.dv_applied_timestamp, s.dv_applied_timestamp_end"
        history = f"SELECT {columns}, {interval} FROM vault.vh_{table} s {joins}"
        views[f"vc_{table}"] = sorted(lab.rows(current), key=repr)
        views[f"vh_{table}"] = sorted(lab.rows(history), key=repr)
    return views


def assert_views_agree(lab, model, views):
    """The views show the states that `assert_agrees` compares with the model, and none equal to the one before."""
    for table, (key_columns, value_columns, joins) in satellites_of(model).items():
        states_by_day = dict(read_states(lab, table, key_columns, value_columns, joins))
        current = [(*key, *values) for key, state in states_by_day[DAYS[-1]].items() for values in state]
        assert unpadded(views[f"vc_{table}"]) == unpadded(current), f"vc_{table}"
        assert unpadded(views[f"vh_{table}"]) == unpadded(intervals(states_by_day)), f"vh_{table}"


def intervals(states_by_day):
    """Return a row for each key, value and span of days in which the key's state did not change."""
    changes_by_key = defaultdict(list)
    before = {}
    for until, states in states_by_day.items():
        for key in before.keys() | states.keys():
            if unpadded(states.get(key, [])) != unpadded(before.get(key, [])):
                changes_by_key[key].append((day(until), states.get(key, [])))
        before = states
    rows = []
    for key, changes in changes_by_key.items():
        ends = [start for start, _ in changes[1:]] + [datetime(9999, 12, 31)]
        for (start, state), end in zip(changes, ends, strict=True):
            rows += [(*key, *values, start, end) for values in state]
    return rows


def unpadded(rows):
    trimmed = [tuple(value.strip(" ") if isinstance(value, str) else value for value in row) for row in rows]
    return sorted(trimmed, key=repr)


def assert_rejects_agree(lab, model):
    open_serials = {int(serial) for (serial,) in lab.rows("SELECT serial FROM errors.err_visits")}
    assert open_serials == {row.serial for row in model.trapped_rows()}, "the open rejects"
