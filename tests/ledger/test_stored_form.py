"""Fixed examples of what is stored. A change to one of them needs a migration."""

import hashlib
import json
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from dvflow.landing import notices, pending_rows
from dvflow.model.columns import TEXT, Column
from dvflow.model.fingerprints import fingerprint
from dvflow.model.relation import Schema
from tests.released.alerts import received
from tests.support.lab import CUSTOMERS

KEY = {
    "array": [],
    "collision_code": ["default"],
    "key_columns": ["id"],
    "key_treatment": ["standard"],
    "tenant": ["default"],
}
HASHING = {"algorithm": "sha1", "recipe": "dvflow", "tenant": False, "upper_hashdiffs": False}
DEDUP = "name: shop\ntemplates: mine\ndedup: [{name: trades, table: raw.trades_raw, key: [k], version: v3}]"


def test_a_fingerprint_is_the_digest_of_sorted_json():
    facts = {"b": Schema("raw").relation("t"), "a": (datetime(2024, 1, 2), timedelta(minutes=1))}
    text = b'[{"a": ["2024-01-02T00:00:00", 60.0], "b": [null, "raw", "t"]}, 1]'
    assert fingerprint(facts, 1) == hashlib.sha256(text).hexdigest()
    with pytest.raises(TypeError, match="List its fields"):
        fingerprint(Column("id", TEXT))


def test_a_sources_definition_and_the_names_of_its_keys(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,x")
    duck.run()
    assert json.loads(duck.value("SELECT hashing FROM dvflow.format")) == HASHING
    assert duck.value("SELECT distinct_keys FROM dvflow.deliveries") == '["dv_hashkey_hub_customer"]'
    definition = json.loads(duck.value("SELECT definition FROM dvflow.deployments"))
    assert definition["inputs"] == {"hub_customer__customers": [json.dumps(KEY)]}
    assert definition["payloads"] == {"sat_profile": ["name", "credit"]}
    assert definition["fixed"] == {
        "source:customers": {
            "applied_column": None,
            "badge": "crm",
            "delivery": "delta",
            "hashing": HASHING,
            "order_by": [],
            "pools_deliveries": False,
            "schemas": ["landing", "vault", "errors"],
            "timezone": "UTC",
        },
        "column:id": {"protection": None, "type": "text"},
        "column:name": {"protection": None, "type": "text"},
        "column:credit": {"protection": None, "type": "decimal(8,2)"},
        "hub_customer": {"business_key": ["customer_id"], "place": "vault.hub_customer"},
        "dv_hashkey_hub_customer": KEY,
        "sat_profile": {
            **KEY,
            "child_key": [],
            "driver_keys": [],
            "parent": "hub_customer",
            "place": "vault.sat_profile",
            "sequence": [],
            "type": "standard",
            "variant": "delta",
        },
    }


def test_the_fingerprint_of_a_table_row(lab):
    lab.manifest(CUSTOMERS.replace("files: customers/*", "table: raw.c").replace("filename", "{column: seen}"))
    lab.edit("      id: text", "      seen: date\n      id: text")
    lab.sql(
        "CREATE SCHEMA raw",
        "CREATE TABLE raw.c (seen DATE, name TEXT, id TEXT, credit DECIMAL(8,2))",
        "INSERT INTO raw.c VALUES ('2024-01-02', 'x|y', 'a', NULL)",
    )
    lab.run()
    expected = hashlib.md5(b"id=a||name=x|_y||seen=2024-01-02||").digest()
    assert lab.value("SELECT dv_fingerprint FROM dvflow.seen_customers") == expected


def test_rewording_the_messages_changes_no_finding(duck, monkeypatch):
    duck.manifest(CUSTOMERS + 'alerts: [{name: team, callback: "tests.released.alerts:receive"}]')
    received.clear()
    type_rules = pending_rows.PendingRows._type_rules
    monkeypatch.setattr(
        pending_rows.PendingRows,
        "_type_rules",
        lambda rows: (replace(rule, reason=f"Fault {number}") for number, rule in enumerate(type_rules(rows))),
    )
    duck.deliver(1, "a,x,much,1", "b,y,little,2", header="id,name,credit,tier")
    duck.write("customers/undated.csv", "id,name\n")
    duck.run(expect=3)
    assert sorted(alert.kind for alert in received) == ["drift", "held", "rejects"]
    assert "credit was retyped" in next(alert.body for alert in received if alert.kind == "drift")

    received.clear()
    notice = notices.Notice
    monkeypatch.setattr(notices, "Notice", lambda key, text, **rest: notice(key, "Other words", **rest))
    duck.run(expect=3)
    assert received == []


def test_a_dedup_entry_is_built_again_only_for_its_own_templates(duck):
    duck.manifest(DEDUP).write("mine/unused.txt", "")
    duck.sql(
        "CREATE SCHEMA raw",
        "CREATE TABLE raw.trades_raw AS SELECT range AS _id, TIMESTAMP '2024-01-01' AS _ingested_at, range % 5 AS k"
        " FROM range(10)",
    )
    rows_read = [duck.run().units[0].rows_read]
    for template in ("staging/base.sql", "dedup/consumer.sql"):
        duck.write(f"mine/{template}", f'{{% extends "dvflow/{template}" %}}')
        rows_read.append(duck.run().units[0].rows_read)
    assert rows_read == [10, 0, 10]
    assert duck.count("raw.trades") == 5
