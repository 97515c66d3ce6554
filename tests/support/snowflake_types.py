"""The column types of Snowflake's manual that fakesnow lacks or misreports, and the functions that read them.

A table stores such a column in a type of DuckDB's, and the account remembers what was declared, for DESCRIBE.
A geospatial value is stored as its EWKT, a FILE as its metadata, and a PERIOD as its two bounds in a JSON array.
"""

import json
import re

from tests.support.sql_text import NAME, key_of

_PARAMETERS = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_STORED_AS = {
    rf"(?:ARRAY|OBJECT|MAP|VECTOR|PERIOD){_PARAMETERS}|FILE": "VARIANT",
    r"GEOGRAPHY|GEOMETRY|DECFLOAT|UUID|IPADDRESS|UNKNOWN|VARCHAR COLLATE '[\w-]+'": "VARCHAR",
    r"TIMESTAMP_NTZ\(\d\)": "TIMESTAMP_NTZ",
    r"TIMESTAMP_L?TZ\(\d\)": "TIMESTAMP_TZ",
}
_COLUMN = re.compile(rf"""([(,]\s*|ADD COLUMN (?:IF NOT EXISTS )?)("[^"]+"|\w+) ({"|".join(_STORED_AS)})(?![\w(])""")
_ARGUMENT = r'(\w+\."[^"]+"|"[^"]+")'
_REWRITES = {
    "ST_AS": (rf"ST_AS(E?WKT)\({_ARGUMENT}\)", r"memory.main.dv_\1(\2)"),
    "FL_GET_": (rf"FL_GET_(\w+)\({_ARGUMENT}\)", r"memory.main.dv_field(\2, '\1')"),
    "PERIOD_": (rf"PERIOD_(BEGIN|END)\({_ARGUMENT}\)", r"memory.main.dv_\1(\2)"),
    "'HH24:MI:SS'": (r"TO_CHAR\(((?:(?!TO_CHAR).)*?), 'HH24:MI:SS'\)", r"memory.main.dv_time_of_day(\1)"),
    " AS ARRAY)": (r" AS ARRAY\)", " AS VARIANT)"),
    "COLLATE(": (rf"COLLATE\({_ARGUMENT}, ''\)", r"\1"),
    "PARSE_JSON(": (r"\bPARSE_JSON\(", "memory.main.dv_parse_json("),
    "HASH_AGG(": (r"HASH_AGG(\(.*?\))(?= FROM )", r"CAST(SUM(memory.main.dv_hash(ROW\1)) AS VARCHAR)"),
}
_MACROS = """
CREATE MACRO dv_wkt(t) AS REGEXP_REPLACE(t, '^SRID=[0-9]+;', '');
CREATE MACRO dv_ewkt(t) AS CASE WHEN t LIKE 'SRID=%' THEN t ELSE 'SRID=0;' || t END;
CREATE MACRO dv_field(t, name) AS JSON_EXTRACT_STRING(t, name);
CREATE MACRO dv_begin(t) AS CAST(JSON_EXTRACT_STRING(t, 0) AS TIMESTAMP);
CREATE MACRO dv_end(t) AS CAST(JSON_EXTRACT_STRING(t, 1) AS TIMESTAMP);
CREATE MACRO dv_time_of_day(t) AS SUBSTR(CAST(CAST(t AS TIME) AS VARCHAR), 1, 8);
CREATE MACRO dv_parse_json(t) AS CAST(dv_sorted_json(t) AS JSON);
"""


def declare(account, sql):
    """A statement that makes or alters a table, with types that fakesnow has."""
    if renamed := re.match(rf"ALTER TABLE ({NAME}) RENAME TO ({NAME})", sql):
        account.types[key_of(renamed[2])] = account.types.pop(key_of(renamed[1]), {})
    found = re.match(rf"(CREATE (?:OR REPLACE )?|ALTER |DROP )TABLE (?:IF (?:NOT )?EXISTS )?({NAME})(.*)", sql, re.S)
    if not found:
        return sql
    verb, table, rest = found.groups()
    if verb in ("DROP ", "CREATE OR REPLACE "):
        account.types.pop(key_of(table), None)
    declared = account.types.setdefault(key_of(table), {})
    if dropped := re.match(rf" DROP COLUMN (?:IF EXISTS )?({NAME})", rest):
        declared.pop(key_of(dropped[1]), None)
    if renamed := re.match(rf" RENAME COLUMN ({NAME}) TO ({NAME})", rest):
        declared[key_of(renamed[2])] = declared.pop(key_of(renamed[1]), None)
    if re.search(r"\bSELECT\b", rest):
        return sql

    def stored(column):
        start, name, native = column.groups()
        declared.setdefault(key_of(name), native)
        return f"{start}{name} {next(type for pattern, type in _STORED_AS.items() if re.fullmatch(pattern, native))}"

    return sql[: found.start(3)] + _COLUMN.sub(stored, rest)


def describe_as_declared(account, sql, cursor):
    """Corrects the answer that the cursor holds, if the statement was a DESCRIBE TABLE."""
    found = re.match(rf"DESCRIBE TABLE ({NAME})", sql)
    if declared := found and account.types.get(key_of(found[1])):
        answer = cursor._arrow_table
        columns = zip(answer["name"].to_pylist(), answer["type"].to_pylist(), strict=True)
        types = [declared.get(name.upper()) or reported for name, reported in columns]
        cursor._arrow_table = answer.set_column(1, answer.field(1), [types])


def functions(sql):
    for sign, (pattern, replacement) in _REWRITES.items():
        if sign in sql:
            sql = re.sub(pattern, replacement, sql)
    return sql


def _sorted_json(text):
    """The manual promises no order of an object's keys, and its examples show them sorted."""
    return json.dumps(json.loads(text), sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def install(duck):
    duck.create_function("dv_sorted_json", _sorted_json, ["VARCHAR"], "VARCHAR")
    duck.execute(_MACROS)
