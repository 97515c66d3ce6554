"""Samples in the shapes that replication tools document. In each, Ann becomes Anna on day 2, and Bo leaves on day 3."""

import json
from datetime import UTC

import pytest

from tests.support.lab import day

D1, D2, D3 = (f"2024-01-0{number} 00:00:00" for number in (1, 2, 3))
M1, M2, M3 = (int(day(number).replace(tzinfo=UTC).timestamp() * 1000) for number in (1, 2, 3))
FEEDS = {
    "Debezium": f"""id,name,__op,__deleted,__lsn,__source_ts_ms,__table
        1,Ann,c,false,1,{M1},t\n2,Bo,c,false,2,{M1},t\n1,Anna,u,false,3,{M2},t\n2,,d,true,4,{M3},t""",
    "AWS DMS": f"""Op,committed_at,AR_H_CHANGE_SEQ,id,name
        I,{D1},1,1,Ann\nI,{D1},2,2,Bo\nU,{D2},3,1,Anna\nD,{D3},4,2,""",
    "Airbyte": f"""_airbyte_raw_id,id,name,_ab_cdc_updated_at,_ab_cdc_deleted_at,_ab_cdc_lsn
        a,1,Ann,{D1},,1\nb,2,Bo,{D1},,2\nc,1,Anna,{D2},,3\nd,2,,{D3},{D3},4""",
    "SQL Server CDC": f"""__$start_lsn,__$seqval,__$operation,__$command_id,committed_at,id,name
        0A,x,2,1,{D1},1,Ann\n0A,x,2,2,{D1},2,Bo\n0B,x,3,1,{D2},1,Ann\n0B,x,4,1,{D2},1,Anna\n0C,x,1,1,{D3},2,Bo""",
    "Delta's change data feed": f"""id,name,_change_type,_commit_version,_commit_timestamp
        1,Ann,insert,1,{D1}\n2,Bo,insert,1,{D1}\n1,Ann,update_preimage,2,{D2}\n1,Anna,update_postimage,2,{D2}
        2,Bo,delete,3,{D3}""",
    "a Snowflake stream": f"""id,name,METADATA$ACTION,METADATA$ISUPDATE,METADATA$ROW_ID,read_at
        1,Ann,INSERT,false,a,{D1}\n2,Bo,INSERT,false,b,{D1}\n1,Ann,DELETE,true,a,{D2}\n1,Anna,INSERT,true,a,{D2}
        2,Bo,DELETE,false,b,{D3}""",
}
# Tables that are updated in place: the tool's columns, their first values, and the changes.
UPSERTED = {
    "Fivetran": (
        "_fivetran_deleted BOOLEAN, _fivetran_synced TIMESTAMP",
        f"FALSE, '{D1}'",
        "UPDATE raw.customers SET _fivetran_deleted = TRUE WHERE id = 2",
    ),
    "Fivetran history": (
        "_fivetran_active BOOLEAN, _fivetran_start TIMESTAMP, _fivetran_synced TIMESTAMP",
        f"TRUE, '{D1}', '{D1}'",
        "UPDATE raw.customers SET _fivetran_active = FALSE WHERE id = 2",
    ),
    "dlt merge": ("_dlt_load_id TEXT, _dlt_id TEXT", "'1.5', uuid()", "DELETE FROM raw.customers WHERE id = 2"),
    "dlt scd2": (
        "_dlt_valid_from TIMESTAMP, _dlt_valid_to TIMESTAMP, _dlt_id TEXT",
        f"'{D1}', NULL, uuid()",
        f"UPDATE raw.customers SET _dlt_valid_to = '{D3}' WHERE id = 2",
    ),
    "Airbyte dedup": (
        "_airbyte_extracted_at TIMESTAMP, _ab_cdc_updated_at TIMESTAMP, _ab_cdc_deleted_at TIMESTAMP",
        f"'{D1}', '{D1}', NULL",
        "DELETE FROM raw.customers WHERE id = 2",
    ),
}


def assert_history(lab):
    assert not any(unit.new_columns for unit in lab.load().units)
    assert lab.history("sat_customer_details") == {"1": [(1, "Ann"), (2, "Anna")], "2": [(1, "Bo")]}
    assert lab.history("sat_customer_status", "dv_status") == {"1": [(1, "I")], "2": [(1, "I"), (3, "D")]}


def started(lab, start, path, form):
    if form == "file":
        return start(lab, path)
    lab.sql("CREATE SCHEMA raw", f"CREATE TABLE raw.customers AS FROM '{path}'")
    return start(lab, "raw.customers", options=["--db", lab.db])


@pytest.mark.parametrize(
    "form", ["unloaded", *(pytest.param(form, marks=pytest.mark.slow) for form in ("file", "table"))]
)
@pytest.mark.parametrize("tool", FEEDS)
def test_a_feed(duck, start, tool, form):
    path = duck.write("customers-2024-02-01.csv", "".join(f"{line.strip()}\n" for line in FEEDS[tool].splitlines()))
    lab = started(duck, start, path, "table" if form == "table" else "file")
    assert (f"from {tool}," in lab.said, lab.source["key"]) == (True, ["id"])
    assert lab.written["satellites"][0]["attributes"] == ["name"]
    if form != "unloaded":
        assert_history(lab)


@pytest.mark.parametrize("form", ["file", pytest.param("table", marks=pytest.mark.slow)])
def test_debeziums_envelopes(duck, start, form):
    changes = [("r", M1, 1, "Ann"), ("c", M1, 2, "Bo"), ("u", M2, 1, "Anna"), ("d", M3, 2, None)]
    changes.append(("u", M3, 1, "__debezium_unavailable_value"))
    lines = []
    for lsn, (op, time, key, name) in enumerate(changes):
        images = {"before": None, "after": None, "before" if op == "d" else "after": {"id": key, "name": name}}
        lines.append(json.dumps(images | {"source": {"ts_ms": time, "lsn": lsn}, "op": op, "ts_ms": M3}))
    assert_history(started(duck, start, duck.write("customers.jsonl", "\n".join([*lines, "null"])), form))


@pytest.mark.slow
@pytest.mark.engines("postgres")
def test_wal2json(lab, start):
    lab.sql("CREATE SCHEMA raw", "CREATE TABLE raw.customers (lsn pg_lsn, change jsonb)")
    changes = [("I", D1, 1, "Ann"), ("I", D1, 2, "Bo"), ("U", D2, 1, "Anna"), ("D", D3, 2, None), ("U", D3, 1, None)]
    for lsn, (action, time, key, name) in enumerate(changes):
        identity = [{"name": "id", "value": key}]
        change = {"action": action, "timestamp": f"{time}+00"} | ({} if action == "I" else {"identity": identity})
        if action != "D":
            change["columns"] = [*identity, {"name": "name", "value": name}] if name else identity
        lab.sql(f"INSERT INTO raw.customers VALUES ('0/{lsn + 1}', '{json.dumps(change)}')")
    assert_history(start(lab, "raw.customers", options=["--db", lab.db]))


@pytest.mark.parametrize("loads", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["proposed", "loaded"])
@pytest.mark.parametrize("tool", UPSERTED)
def test_an_upserted_table(duck, start, tool, loads):
    columns, values, deletion = UPSERTED[tool]
    duck.sql(
        "CREATE SCHEMA raw",
        f"CREATE TABLE raw.customers ({columns}, id INTEGER, name TEXT)",
        f"INSERT INTO raw.customers VALUES ({values}, 1, 'Ann'), ({values}, 2, 'Bo'), ({values}, 3, 'Cy')",
    )
    lab = start(duck, "raw.customers", options=["--db", duck.db])
    assert (lab.source["landing"], lab.source["key"]) == ("upsert", ["id"])
    assert [one.get("attributes") for one in lab.written["satellites"]] == [["name"], None]
    if loads:
        assert not any(unit.new_columns for unit in lab.load().units)
        duck.sql(deletion)
        lab.load()
        assert lab.rows("SELECT dv_status FROM vault.vc_sat_customer_status ORDER BY 1") == [("D",), ("I",), ("I",)]
