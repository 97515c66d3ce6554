import gzip
import io
import json
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dvflow.errors import HeldError
from dvflow.model.columns import BOOLEAN, DATE, FLOAT, INTEGER, JSON, TEXT, TIMESTAMP, Column, ColumnType
from tests.intake.support import read_bytes, source_of

MONEY = ColumnType("decimal", 6, 2)
MORNING = datetime(2024, 3, 1, 8)
MICROSECOND = timedelta(microseconds=1)
MORNING_NS = 1_709_280_000 * 10**9


def parquet(table, **options):
    stream = io.BytesIO()
    pq.write_table(pa.table(table), stream, **options)
    return stream.getvalue()


def read_column(directory, values, declared, **options):
    data = parquet({"Value": values}, **options)
    reading = read_bytes(directory, data, source_of(Column("value", declared)), "a.parquet")
    return [value for (value,) in reading.values], "value" in reading.contents.rows.typed


@pytest.mark.parametrize(
    ("values", "declared", "expected"),
    [
        (pa.array([1, None], pa.int8()), INTEGER, [1, None]),
        ([9999], MONEY, [Decimal(9999)]),
        ([Decimal("1.500")], MONEY, [Decimal("1.5")]),
        ([0.1], FLOAT, [0.1]),
        ([434.99999999999994, 0.1 + 0.2, -0.07, None], MONEY, [435, Decimal("0.3"), Decimal("-0.07"), None]),
        ([3.0, 434.99999999999994], INTEGER, [3, 435]),
        ([True], BOOLEAN, [True]),
        ([datetime(2024, 3, 1)], DATE, [date(2024, 3, 1)]),
        ([date(9999, 12, 31)], TIMESTAMP, [datetime(9999, 12, 31)]),
        ([MORNING.replace(tzinfo=UTC)], TIMESTAMP, [MORNING]),
        (pa.array([MORNING_NS], pa.timestamp("ns", "Asia/Tokyo")), TIMESTAMP, [MORNING]),
        (pa.array([MORNING_NS - 1], pa.timestamp("ns", "UTC")), TIMESTAMP, [MORNING - MICROSECOND]),
        (pa.array([-1, None], pa.timestamp("ns")), TIMESTAMP, [datetime(1970, 1, 1) - MICROSECOND, None]),
        (pa.array([2**63 - 1], pa.timestamp("ns")), TIMESTAMP, [datetime(2262, 4, 11, 23, 47, 16, 854775)]),
        (pa.array([], pa.int64()), INTEGER, []),
    ],
)
def test_a_column_that_fits_its_type_is_cast(tmp_path, values, declared, expected):
    assert read_column(tmp_path, values, declared) == (expected, True)


@pytest.mark.parametrize(
    ("values", "declared", "expected"),
    [
        (["007", " ", None], INTEGER, ["007", " ", None]),
        (pa.array([2**64 - 1], pa.uint64()), INTEGER, ["18446744073709551615"]),
        ([3.0, 0.5, 1.5e20, -1.25e-7], INTEGER, ["3", "0.5", "150000000000000000000", "-0.000000125"]),
        ([0.1 + 0.2, 434.999999999999, 1e4, 1e-20], MONEY, ["0.30", "434.999999999999", "10000", f"{1e-20:.20f}"]),
        ([1, 10_000], MONEY, ["1", "10000"]),
        ([Decimal("-0.125"), Decimal("0.5")], MONEY, ["-0.125", "0.500"]),
        ([2**53 + 1], FLOAT, ["9007199254740993"]),
        ([float("nan"), 1.0], FLOAT, ["nan", "1"]),
        (pa.array([0.1], pa.float32()), FLOAT, ["0.1"]),
        ([MORNING], DATE, ["2024-03-01 08:00:00"]),
        (pa.array([3_000_000], pa.date32()), DATE, ["10183-09-21"]),
        (pa.array([MORNING_NS + 1], pa.timestamp("ns", "Asia/Tokyo")), TEXT, ["2024-03-01 08:00:00.000000001Z"]),
        (pa.array([2**63 - 1], pa.timestamp("ns")), TEXT, ["2262-04-11 23:47:16.854775807"]),
        (pa.array([1_000_000_001], pa.time64("ns")), TEXT, ["00:00:01.000000001"]),
        (pa.array([1.5], pa.float64()).cast(pa.float16()), FLOAT, ["1.5"]),
        (pa.array([[(1, "a")]], pa.map_(pa.int8(), pa.string())), JSON, ['{"1":"a"}']),
        ([date(2024, 3, 1)], TEXT, ["2024-03-01"]),
        (["Zoë".encode()], TEXT, ["Zoë"]),
        ([{"a": [1, None], "b": 'x"'}, None], JSON, ['{"a":[1,null],"b":"x\\""}', None]),
        (pa.nulls(1), INTEGER, [None]),
    ],
)
def test_any_other_column_becomes_text_without_loss(tmp_path, values, declared, expected):
    assert read_column(tmp_path, values, declared) == (expected, False)


def test_int96_timestamps_keep_their_range_and_as_text_their_digits(tmp_path):
    fine, far = pa.array([MORNING_NS + 999], pa.timestamp("ns")), [datetime(9999, 12, 31)]
    int96 = {"use_deprecated_int96_timestamps": True}
    assert read_column(tmp_path, fine, TEXT, **int96) == (["2024-03-01 08:00:00.000000999"], False)
    both = parquet({"a": fine, "b": far}, **int96)
    reading = read_bytes(tmp_path, both, source_of(Column("a", TIMESTAMP), Column("b", TIMESTAMP)), "a.parquet")
    assert (reading.values, reading.contents.warnings) == ([(MORNING, *far)], ())
    reading = read_bytes(tmp_path, both, source_of("a", Column("b", TIMESTAMP)), "a.parquet")
    assert reading.values == [("2024-03-01 08:00:00", *far)]
    assert "cut to microseconds" in reading.contents.warnings[0]


@pytest.mark.parametrize("other", ["note", "file_row_number"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_rows_are_numbered_and_undeclared_values_kept(tmp_path, other, pack):
    data = parquet({"nest": [{"id": 5}, None], "id": ["a", "b"], other: [0.5, 2.0]}, row_group_size=1)
    reading = read_bytes(tmp_path, pack(data), source_of("id"), "id=9/part[0]")
    assert (reading.values, reading.numbers) == ([("a",), ("b",)], [1, 2])
    assert json.loads(reading.unmapped[0]) == {"nest": '{"id":5}', other: "0.5"}
    assert reading.contents.new_columns == ("nest", other)
    assert reading.contents.rows.is_columnar == (other != "file_row_number")


def nested(depth):
    """Lists and structs in turn."""
    value = "x"
    for level in range(depth):
        value = [value] if level % 2 else {"a": value}
    return value


WHOLE = parquet({"id": [f"key {number}" for number in range(200)]})
CHECKSUMMED = parquet(
    {"nest": [{"a": 1, "b": 2}] * 200, "id": [f"key {number}" for number in range(200)]},
    write_page_checksum=True,
    compression="none",
    use_dictionary=False,
    data_page_size=1,
    write_batch_size=50,
)
SPLIT = parquet({"id": ["a"], "price": [Decimal("1.50")]}, use_byte_stream_split=["price"], use_dictionary=False)
HELD = {
    "cut off": (WHOLE[:-20], "cut off"),
    "only its start": (WHOLE[:4], "cut off"),
    "damaged page": (WHOLE[:4] + b"\xff" * 60 + WHOLE[64:], "column 'id' is corrupt"),
    "damaged footer": (WHOLE[:-60] + b"\xff" * 52 + WHOLE[-8:], "file is corrupt"),
    "changed value": (CHECKSUMMED.replace(b"key 170", b"key 171"), "'id' fails its checksum"),
    "text": (b"id\n1\n", "in another format"),
    "encrypted": (b"PARE" + WHOLE[4:-4] + b"PARE", "is encrypted"),
    "encoding": (SPLIT, "'price' has the encoding BYTE_STREAM_SPLIT"),
    # In the footer, the number of the compression follows the column's name.
    "LZO": (WHOLE.replace(b"id\x15\x02\x16", b"id\x15\x06\x16"), "'id' has a compression that DuckDB does not read"),
    "no columns": (parquet({}), "has no columns"),
    "two headers": (parquet({"id": [1], "ID": [2]}), "both match"),
    "two fields": (parquet({"id": [{"a": 1, "A": 2}]}), "differ only in case"),
    "wide decimal": (parquet({"id": [Decimal(10**40 + 1)]}), "41 digits"),
    "bytes": (parquet({"id": [b"\xff"]}), "not UTF-8"),
    "bytes as text": (
        parquet({"id": pa.array([b"\xff"]).view(pa.string())}),
        "'id' holds text that is not valid UTF-8",
    ),
    "no JSON": (parquet({"id": pa.array(["secret"], pa.json_())}), "marked as JSON"),
    "far future": (parquet({"id": pa.array([2**62], pa.timestamp("ms"))}), "far beyond the years"),
    "deep": (parquet({"id": [nested(65)]}, store_schema=False), "nested more than 64 deep"),
}


@pytest.mark.parametrize("fault", HELD)
def test_holds(tmp_path, fault):
    data, cause = HELD[fault]
    with pytest.raises(HeldError, match=cause) as raised:
        read_bytes(tmp_path, data, source_of("id"), "a.parquet")
    assert "secret" not in str(raised.value)


def test_pages_with_checksums_are_read(tmp_path):
    assert read_bytes(tmp_path, CHECKSUMMED, source_of("id"), "a.parquet").values[170] == ("key 170",)


def test_an_ignored_column_need_not_be_readable(tmp_path):
    assert read_bytes(tmp_path, SPLIT, replace(source_of("id"), ignore=("price",)), "a.parquet").values == [("a",)]


def test_a_column_at_the_limit_of_nesting_is_read(tmp_path):
    (text,), _ = read_column(tmp_path, [nested(64)], JSON, store_schema=False)
    assert json.loads(text) == nested(64)


def test_a_schema_of_too_many_fields_is_held(tmp_path, monkeypatch):
    monkeypatch.setattr("dvflow.intake.parquet.schema.MAX_FIELDS", 3)
    assert read_column(tmp_path, [{"a": 1, "b": 2}], JSON) == (['{"a":1,"b":2}'], False)
    with pytest.raises(HeldError, match="limit of 3 fields"):
        read_column(tmp_path, [{"a": 1, "b": 2, "c": 3}], JSON)


@pytest.mark.parametrize("list_length", [None, 1, 500])
def test_a_small_file_that_repeats_a_long_text_is_held(tmp_path, monkeypatch, list_length):
    monkeypatch.setattr("dvflow.intake.expansion.ALWAYS_ALLOWED_BYTES", 100 << 20)

    def repeated(count):
        texts = pa.DictionaryArray.from_arrays([0] * count, ["x" * 5000])
        values = pa.ListArray.from_arrays(range(0, count + 1, list_length), texts) if list_length else texts
        return parquet({"id": values}, compression="zstd", write_statistics=False, store_schema=False)

    assert len(read_bytes(tmp_path, repeated(500), source_of("id"), "a.parquet").values) == 500 // (list_length or 1)
    with pytest.raises(HeldError, match="expands beyond the limit"):
        read_bytes(tmp_path, repeated(30_000), source_of("id"), "a.parquet")


def test_a_small_file_of_very_many_rows_is_held(tmp_path, monkeypatch):
    monkeypatch.setattr("dvflow.intake.expansion.ALWAYS_ALLOWED_BYTES", 1 << 20)
    with pytest.raises(HeldError, match="expands beyond the limit"):
        read_column(tmp_path, pa.nulls(200_000, pa.int8()), INTEGER)
