import json
import random
from decimal import Decimal
from typing import get_args

import pytest

from dvflow.model.marts import Relationship
from tests.support.lab import day

EVENTS = """
name: app
badges: [{badge: web}]
sources:
  - name: events
    badge: web
    table: raw.events
    mode: kappa
    applied_timestamp: {column: happened}
    columns: {body: json, happened: timestamp, who: {type: text, path: body.user}}
  - {name: logins, badge: web, files: logins/*, applied_timestamp: filename, columns: {device: text, who: text}}
hubs: [{name: customer, business_key: customer_id}]
hub_sources: [{hub: customer, source: events, bk_column: who}]
links:
  - name: same
    source: logins
    participants: [{hub: customer, role: device, bk_column: device}, {hub: customer, role: person, bk_column: who}]
activity_streams:
  - entity: customer
    source: events
    payload: body
    event_id: id
    event_code: kind
    anonymous_id: device
    same_as: {link: same, anonymous: device, known: person}
    activities:
      - {code: v, name: visit, attributes: {page: on.page, campaign: on.campaign}}
"""
BUY = "      - {code: b, name: buy, revenue: total}\n"


def send(lab, *events):
    lab.sql("CREATE SCHEMA IF NOT EXISTS raw", "CREATE TABLE IF NOT EXISTS raw.events (body TEXT, happened TIMESTAMP)")
    values = (f"('{json.dumps(event)}', '{day(number)}')" for number, event in events)
    lab.sql(f"INSERT INTO raw.events VALUES {', '.join(values)}")


def stream(lab):
    columns = "activity_id, customer_id, activity, anonymous_customer_id, revenue_impact, dv_applied_timestamp"
    return [
        (*row[:-1], row[-1].day)
        for row in lab.rows(f"SELECT {columns} FROM vault.vc_sat_bv_nh_customer_stream ORDER BY 1")
    ]


def test_events_load_once_and_resolve(lab):
    visit = {"id": "1", "kind": "v", "device": "d1", "on": {"page": "home", "secret": 1}}
    bad = [{"kind": "v", "user": "ann"}, {"id": "x" * 51, "kind": "v", "user": "ann"}]
    send(
        lab.manifest(EVENTS),
        (1, visit),
        (2, {"id": "2", "kind": "b", "user": "ann", "total": 0.1}),
        *((1, one) for one in bad),
    )
    assert lab.run().rows_trapped == 2
    assert stream(lab) == [("1", "D1", "visit", "d1", None, 1)]
    features = lab.value("SELECT feature_json FROM vault.vc_sat_bv_nh_customer_stream")
    assert (features if isinstance(features, dict) else json.loads(features)) == {"page": "home", "campaign": None}
    send(lab, (1, visit), (4, visit), (5, {"id": "3", "kind": "b", "user": "ann", "total": "a lot"}))
    lab.deliver(6, "d1,ann", header="device,who", source="logins")
    lab.manifest(EVENTS + BUY)
    assert lab.run().rows_trapped == 1
    assert stream(lab) == [("1", "ANN", "visit", "d1", None, 1), ("2", "ANN", "buy", None, Decimal("0.10"), 2)]
    assert lab.count("vault.vh_sat_nh_rv_customer_web") == 2
    assert lab.rows("SELECT activity FROM vault.sat_bv_nh_customer_stream WHERE dv_sid = 0") == [("GHOST",)]


@pytest.mark.slow_when(engine=["snowflake"])
def test_every_relationship_against_plain_python(lab):
    chance = random.Random(7)
    events = [
        (chance.randint(1, 6), f"{id:02}", chance.choice("ab"), chance.choice("vb"), chance.randint(1, 9))
        for id in range(30)
    ]
    appended = (
        f"{{name: {name}, activity: buy, relationship: {name}{', aggregate: sum' * name.startswith('agg')}}}"
        for name in get_args(Relationship)
    )
    lab.manifest(
        f"{EVENTS}{BUY}"
        f"activity_marts: [{{name: m, entity: customer, activity: visit, append: [{', '.join(appended)}]}}]"
    )
    send(lab, *((t, {"id": id, "user": who, "kind": kind, "total": total}) for t, id, who, kind, total in events))
    lab.run()
    expected = []
    for t, id, who, _, _ in sorted((one for one in events if one[3] == "v"), key=lambda one: one[1]):
        visits, buys = (sorted(one for one in events if one[2:4] == (who, kind)) for kind in "vb")
        position = [one[1] for one in visits].index(id)
        repeated = visits[position + 1][0] if visits[position + 1 :] else 99
        spans = {"ever": (0, 99), "before": (0, t), "after": (t, 99), "between": (t, repeated)}
        row = [id, position + 1, len(visits)]
        for name in get_args(Relationship):
            low, high = spans[name.rpartition("_")[2]]
            totals = [one[4] for one in buys if low < one[0] < high]
            row.append(
                {"first": totals[0], "last": totals[-1], "aggregate": sum(totals)}[name.split("_")[0]]
                if totals
                else None
            )
        expected.append(tuple(row))
    columns = f"activity_id, activity_occurrence, activity_count, {', '.join(get_args(Relationship))}"
    assert lab.rows(f"SELECT {columns} FROM marts.dt_customer_stream_m ORDER BY 1") == expected
