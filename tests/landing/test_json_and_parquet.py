"""Whole loads of the values and the sizes that JSON and Parquet can have."""

import gzip
import json
import math
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.lab import CUSTOMERS, FULL_CUSTOMERS

TYPED = CUSTOMERS.replace(
    "      name: text\n",
    """      name: {type: text, optional: true}
      weight: {type: float, optional: true}
      visits: {type: integer, optional: true}
      details: {type: json, optional: true}
""",
).replace("[name, credit]", "[name, credit, weight, visits, details]")


def rejects(lab):
    return dict(lab.rows("SELECT id, error_reason FROM errors.err_customers"))


@pytest.mark.engines("duckdb", "postgres")
def test_a_json_value_that_its_column_cannot_hold_traps_only_its_row(lab):
    misfits = {
        "half": ({"name": "a\ud83db"}, "name has half of a UTF-16 surrogate pair"),
        "nested half": ({"details": {"k\udc00": 1}}, "details has half of a UTF-16 surrogate pair"),
        "nul": ({"name": "a\0b"}, "name has a NUL character"),
        "nan text": ({"name": math.nan}, "null_values"),
        "nan decimal": ({"credit": math.nan}, "credit is not a valid decimal"),
        "infinite integer": ({"visits": math.inf}, "visits is not a valid integer"),
        "nested nan": ({"details": [math.nan]}, "details is not a valid json"),
    }
    rows = [{"id": "a", "name": "😀", "weight": math.nan}, {"id": "b", "weight": -math.inf, "new": "\ud83d"}]
    rows += [{"id": key} | values for key, (values, _) in misfits.items()]
    lab.manifest(TYPED).write("customers/2024-01-01.jsonl", "\n".join(map(json.dumps, rows)))
    lab.run()
    landed = lab.rows("SELECT id, name, weight FROM landing.customers WHERE NOT dv_is_trapped ORDER BY id")
    assert str(landed) == str([("a", "😀", math.nan), ("b", None, -math.inf)])
    reasons = rejects(lab)
    assert [key for key, (_, reason) in misfits.items() if reason not in reasons[key]] == []
    assert lab.value("SELECT name FROM errors.err_customers WHERE id = 'half'").endswith(r" a\ud83db")


def test_nan_is_null_if_the_source_says_so(duck):
    duck.manifest(TYPED.replace("    columns:", "    read: {null_values: [NaN]}\n    columns:"))
    row = {"id": "a"} | dict.fromkeys(["name", "weight", "visits", "details"], math.nan)
    duck.write("customers/2024-01-01.jsonl", json.dumps(row))
    duck.run()
    assert duck.rows("SELECT name, weight, visits, details FROM landing.customers WHERE NOT dv_is_trapped") == [
        (None,) * 4
    ]


def at_the_limits(excess):
    """By the words that state a limit: a record that passes it by `excess`."""
    start = '{"id": "bytes", "name": "é"'
    return {
        "more than 64 deep": '{"id": "depth", "details": ' + "[" * (64 + excess) + "]" * (64 + excess) + "}",
        "more than 2,000 digits": '{"id": "digits", "details": [-0.' + "7" * (1999 + excess) + "]}",
        "16,000,000 bytes": start + " " * (16_000_000 + excess - len(start.encode()) - 1) + "}",
        "1,000,000 characters": json.dumps({"id": "value", "name": "😀" * (1_000_000 + excess)}),
        "2,000,000 characters": json.dumps({"id": "row", "name": "é" * 1_000_000, "new": '"' * (999_997 + excess)}),
    }


@pytest.mark.engines("duckdb", "postgres")
@pytest.mark.slow_when(engine=["postgres"])
def test_json_at_each_limit_loads_and_json_just_past_it_is_held(lab):
    lab.manifest(TYPED).write("customers/2024-01-01.jsonl", "\n".join(at_the_limits(0).values()))
    for number, record in enumerate(at_the_limits(1).values(), 2):
        lab.write(f"customers/2024-01-0{number}.jsonl", record)
    held = sorted((held.path, held.reason) for held in lab.run(expect=3).held)
    assert [limit for limit, (_, reason) in zip(at_the_limits(1), held, strict=True) if limit not in reason] == []
    assert lab.rows(
        "SELECT id, LENGTH(name), LENGTH(details) FROM landing.customers WHERE NOT dv_is_trapped ORDER BY id"
    ) == [
        ("bytes", 1, None),
        ("depth", None, 128),
        ("digits", None, 2004),
        ("row", 1_000_000, None),
        ("value", 1_000_000, None),
    ]
    assert lab.count("vault.sat_profile WHERE name IS NOT NULL OR details IS NOT NULL") == 5


@pytest.mark.engines("duckdb", "postgres")
@pytest.mark.slow_when(engine=["postgres"])
def test_json_may_have_2000_keys_and_no_more(lab):
    lab.manifest(TYPED)
    for number, count in ((1, 2000), (2, 2001)):
        record = {"id": "a"} | {f"key{position}": position for position in range(1, count)}
        lab.write(f"customers/2024-01-0{number}.jsonl", json.dumps(record))
    (held,) = lab.run(expect=3).held
    assert "limit of 2,000 columns" in held.reason
    assert len(json.loads(lab.value("SELECT dv_unmapped FROM landing.customers"))) == 1999


EMPTY = {"2024-01-01.jsonl": b"", "2024-01-02.ndjson": b"\r\n \n", "2024-01-03.jsonl.gz": gzip.compress(b"")}


def test_json_lines_without_lines_is_an_empty_delivery_until_it_gets_some(duck):
    duck.manifest(CUSTOMERS)
    for name, content in EMPTY.items():
        duck.write(f"customers/{name}", content)
    assert duck.run().rows_inserted == 0
    line = '{"id": "a", "name": "x"}\n'
    # A writer that replaces a file first empties it.
    for content, deliveries in ((line, 1), ("", 0), (line, 0)):
        duck.write("customers/2024-01-01.jsonl", content)
        assert duck.run().units[0].deliveries == deliveries
    assert duck.history() == {"A": [(1, "x")]}


def test_a_full_delivery_without_lines_is_held_until_it_gets_some(duck):
    duck.manifest(FULL_CUSTOMERS).write("customers/2024-01-01.jsonl", "")
    assert "full delivery with no rows" in duck.run(expect=3).held[0].reason
    duck.write("customers/2024-01-01.jsonl", '{"id": "a", "name": "x"}\n')
    duck.run()
    assert duck.history() == {"A": [(1, "x")]}


def test_a_parquet_float_loads_into_each_type_that_it_fits(duck):
    files = {
        "single": {"id": ["a"]} | dict.fromkeys(["credit", "weight"], pa.array([0.1], pa.float32())),
        "double": {"id": ["b", "c", "d"], "credit": [434.99999999999994, 0.125, 1], "visits": [3.0, 3, 3.5]},
    }
    duck.manifest(TYPED)
    for name, columns in files.items():
        pq.write_table(pa.table(columns), duck.write(f"customers/2024-01-01_{name}.parquet", b""))
    duck.run()
    assert duck.rows("SELECT credit, weight, visits FROM landing.customers WHERE NOT dv_is_trapped ORDER BY id") == [
        (Decimal("0.10"), 0.1, None),
        (Decimal("435.00"), None, 3),
    ]
    assert sorted(rejects(duck)) == ["c", "d"]
