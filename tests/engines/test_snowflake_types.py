"""Every column type of Snowflake's manual in a source table, and the text that stands for it."""

import hashlib
import json

import pytest

from dvflow.engines.snowflake.column_types import TEXT_SETTINGS
from dvflow.engines.snowflake.json_order import check_key_order
from dvflow.errors import DvflowError
from tests.support import snowflake
from tests.support.lab import cli
from tests.support.snowflake_shim import once

pytestmark = [
    pytest.mark.engines("snowflake"),
    pytest.mark.skipif(snowflake.REAL_CONNECTION is not None, reason="Writes the values as the fake stores them"),
]
FILE = (
    '{"CONTENT_TYPE":"image/png","ETAG":"e1","RELATIVE_PATH":"a.png","SCOPED_FILE_URL":null,"SIZE":"5","STAGE":"@S",'
    '"STAGE_FILE_URL":null}'
)
# By column: the type, a value, and its text. These have the text that format 1 had under Snowflake's default settings.
CASTABLE = {
    "t_time": ("TIME", "'08:05:09.25'", "08:05:09"),
    "t_binary": ("BINARY", "TO_BINARY('0aff', 'HEX')", "0AFF"),
    "t_ntz": ("TIMESTAMP_NTZ(9)", "'2024-03-01 08:00:00.5'", "2024-03-01 08:00:00.500000000"),
    "t_ntz_6": ("TIMESTAMP_NTZ(6)", "'2024-03-01 08:00:00.5'", "2024-03-01 08:00:00.500000"),
    "t_tz": ("TIMESTAMP_TZ(9)", "'2024-03-01 09:00:00+01:00'", "2024-03-01 08:00:00.000000000Z"),
    "t_ltz": ("TIMESTAMP_LTZ(3)", "'2024-03-01 09:00:00+01:00'", "2024-03-01 08:00:00.000000Z"),
    "t_date": ("DATE", "'2024-03-01'", "2024-03-01"),
    "t_number": ("NUMBER(6,2)", "12.5", "12.50"),
    "t_decfloat": ("DECFLOAT", "'1.25'", "1.25"),
    "t_boolean": ("BOOLEAN", "TRUE", "true"),
    "t_variant": ("VARIANT", """PARSE_JSON('{"b": 1, "a": [2]}')""", '{"a":[2],"b":1}'),
    "t_uuid": ("UUID", "'c73d9175-0a1d-48c6-8d30-df165461328b'", "c73d9175-0a1d-48c6-8d30-df165461328b"),
    "t_ip": ("IPADDRESS", "'192.0.2.1'", "192.0.2.1"),
    "t_collated": ("VARCHAR COLLATE 'en-ci'", "'Ab'", "Ab"),
    "t_days": ("PERIOD(DATE)", """PARSE_JSON('["2024-01-01", "2024-02-01"]')""", "[2024-01-01, 2024-02-01)"),
    "t_span": (
        "PERIOD(TIMESTAMP_NTZ(9))",
        """PARSE_JSON('["2024-01-01", "2024-02-01"]')""",
        "[2024-01-01 00:00:00.000, 2024-02-01 00:00:00.000)",
    ),
}
UNCASTABLE = {
    "t_geography": ("GEOGRAPHY", "'POINT(1 2)'", "POINT(1 2)"),
    "t_geometry": ("GEOMETRY", "'SRID=3857;POINT(1 2)'", "SRID=3857;POINT(1 2)"),
    "t_array": ("ARRAY(NUMBER(38,0))", "PARSE_JSON('[1, 2]')", "[1,2]"),
    "t_object": ("OBJECT(home_tz VARCHAR)", """PARSE_JSON('{"home_tz": "UTC"}')""", '{"home_tz":"UTC"}'),
    "t_map": ("MAP(VARCHAR, NUMBER(38,0))", """PARSE_JSON('{"k": 1}')""", '{"k":1}'),
    "t_vector": ("VECTOR(INT, 2)", "PARSE_JSON('[3, 4]')", "[3,4]"),
    "t_file": ("FILE", f"PARSE_JSON('{FILE}')", FILE),
}
TYPES = CASTABLE | UNCASTABLE
TEXTS = {name: text for name, (_, _, text) in TYPES.items()}
THINGS = """
name: shop
badges: [{badge: erp}]
sources:
  - name: things
    badge: erp
    table: raw.things
    applied_timestamp: {column: seen_on}
    columns: {id: text, seen_on: date}
"""
DEDUP = "name: shop\ndedup: [{name: latest, table: raw.places, key: [%s], version: %s}]"


def create_things(lab, types):
    """One row with a value of each type, and one with none."""
    columns = ", ".join(f"{name} {type}" for name, (type, _, _) in types.items())
    values = ", ".join(value for _, value, _ in types.values())
    lab.sql(
        "CREATE SCHEMA raw",
        f"CREATE TABLE raw.things (id VARCHAR, seen_on DATE, t_unknown UNKNOWN, {columns})",
        f"INSERT INTO raw.things SELECT 'full', '2024-01-01', NULL, {values}",
        "INSERT INTO raw.things (id, seen_on) VALUES ('empty', '2024-01-01')",
    )


def test_undeclared_columns_are_kept_and_fingerprinted_as_text(lab, account):
    create_things(lab.manifest(THINGS), TYPES)
    lab.run()
    kept = dict(lab.rows("SELECT id, dv_unmapped FROM landing.things"))
    assert kept["empty"] is None
    assert {name.lower(): text for name, text in json.loads(kept["full"]).items() if text} == TEXTS
    rows = [{"id": "full", "seen_on": "2024-01-01", **TEXTS}, {"id": "empty", "seen_on": "2024-01-01"}]
    row_texts = ["".join(f"{name}={row[name]}||" for name in sorted(row)) for row in rows]
    stored = {fingerprint for (fingerprint,) in lab.rows("SELECT dv_fingerprint FROM dvflow.seen_things")}
    assert stored == {hashlib.md5(text.encode()).digest() for text in row_texts}
    lab.run()
    assert lab.count("landing.things") == 2


def test_declared_columns_have_the_same_text(lab):
    declared = ", ".join(f"{name}: text" for name in TYPES)
    create_things(lab.manifest(THINGS.replace("seen_on: date", f"seen_on: date, {declared}")), TYPES)
    lab.run()
    assert lab.rows(f"SELECT {', '.join(TYPES)} FROM landing.things WHERE id = 'full'") == [tuple(TEXTS.values())]


@pytest.mark.slow
def test_init_proposes_a_manifest_that_loads_them(lab):
    create_things(lab, TYPES)
    outcome = cli("init", lab.directory / "new", "--from", "raw.things", "--db", lab.db)
    assert outcome.code == 0, outcome.text
    assert cli("run", lab.directory / "new/vault.yaml", "--db", lab.db).code == 0
    assert lab.value("SELECT COUNT(*) FROM landing.things WHERE NOT dv_is_trapped") == 2


def test_an_upserted_table_with_a_geospatial_column_is_compared_without_its_stream(lab, account):
    upserted = THINGS.replace("{column: seen_on}", "read\n    landing: upsert\n    key: [id]")
    create_things(lab.manifest(upserted), {"t_geometry": TYPES["t_geometry"]})
    lab.run()
    lab.sql("UPDATE raw.things SET t_geometry = 'SRID=4326;POINT(1 2)' WHERE id = 'full'")
    lab.run()
    assert lab.count("landing.things") == 3
    assert not [sql for sql in account.log if "METADATA$ACTION" in sql]


def test_dedup_keeps_such_columns_out_of_dynamic_tables(lab):
    lab.sql(
        "CREATE SCHEMA raw",
        "CREATE TABLE raw.places (_id INTEGER, _ingested_at TIMESTAMP_NTZ(6), id VARCHAR, spot GEOGRAPHY)",
        "INSERT INTO raw.places VALUES (1, '2024-01-01', 'a', 'POINT(1 2)'), (2, '2024-01-02', 'a', 'POINT(1 2)')",
    )
    assert "version: v3" in lab.manifest(DEDUP % ("id", "v2")).cli("run", expect=1).text
    assert "to group or rank rows" in lab.manifest(DEDUP % ("spot", "v3")).cli("run", expect=1).text
    lab.manifest(DEDUP % ("id", "v3")).run()
    assert lab.rows('SELECT ST_ASWKT("SPOT") FROM raw.latest') == [("POINT(1 2)",)]


def test_the_formats_of_a_connection_give_way(lab):
    with lab.connection() as engine:
        engine.address.options["session_parameters"] = {"TIME_OUTPUT_FORMAT": "HH12:MI AM"}
        assert TEXT_SETTINGS.items() <= engine._arguments()["session_parameters"].items()


def test_doctor_notices_keys_that_are_not_sorted(lab, account):
    with lab.connection() as engine:
        check_key_order(engine)
        once(account, "SELECT TO_JSON", lambda _: account.log[-1].replace("PARSE_JSON", "TRY_PARSE_JSON"))
        with pytest.raises(DvflowError, match="does not sort the keys"):
            check_key_order(engine)


def test_the_fake_leaves_strings_alone(lab):
    text = 'UPPER(a), SYSDATE(), BINARY(20), CAST("A" AS VARCHAR)'
    assert lab.value(f"SELECT -- it's\n'{text}'") == text


@pytest.mark.engines("duckdb", "postgres")
def test_an_array_of_times_with_a_zone_is_no_time_itself(lab):
    lab.manifest(THINGS).sql(
        "CREATE SCHEMA raw",
        "CREATE TABLE raw.things (id TEXT, seen_on DATE, visits TIMESTAMPTZ[])",
        "INSERT INTO raw.things VALUES ('a', '2024-01-01', ARRAY[CAST('2024-03-01 09:00:00+01' AS TIMESTAMPTZ)])",
    )
    lab.run()
    assert "08:00:00+00" in lab.value("SELECT dv_unmapped FROM landing.things")
