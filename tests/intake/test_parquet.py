import gzip
import io
import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dvflow.errors import HeldError
from dvflow.model.columns import BOOLEAN, DATE, FLOAT, INTEGER, JSON, TEXT, TIMESTAMP, Column, ColumnType
from tests.intake.support import read_bytes, source_of

MONEY = ColumnType("decimal", 6, 2)
MORNING = datetime(2024, 3, 1, 8)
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
        ([True], BOOLEAN, [True]),
        ([datetime(2024, 3, 1)], DATE, [date(2024, 3, 1)]),
        ([date(9999, 12, 31)], TIMESTAMP, [datetime(9999, 12, 31)]),
        ([MORNING.replace(tzinfo=UTC)], TIMESTAMP, [MORNING]),
        (pa.array([MORNING_NS], pa.timestamp("ns", "Asia/Tokyo")), TIMESTAMP, [MORNING]),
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
        ([1, 10_000], MONEY, ["1", "10000"]),
        ([Decimal("-0.125"), Decimal("0.5")], MONEY, ["-0.125", "0.500"]),
        ([2**53 + 1], FLOAT, ["9007199254740993"]),
        ([float("nan"), 1.0], FLOAT, ["nan", "1"]),
        (pa.array([0.1], pa.float32()), FLOAT, ["0.1"]),
        ([MORNING], DATE, ["2024-03-01 08:00:00"]),
        (pa.array([3_000_000], pa.date32()), DATE, ["10183-09-21"]),
        (pa.array([MORNING_NS + 1], pa.timestamp("ns", "Asia/Tokyo")), TIMESTAMP, ["2024-03-01 08:00:00.000000001Z"]),
        ([date(2024, 3, 1)], TEXT, ["2024-03-01"]),
        (["Zoë".encode()], TEXT, ["Zoë"]),
        ([{"a": [1, None], "b": 'x"'}, None], JSON, ['{"a":[1,null],"b":"x\\""}', None]),
        (pa.nulls(1), INTEGER, [None]),
    ],
)
def test_any_other_column_becomes_text_without_loss(tmp_path, values, declared, expected):
    assert read_column(tmp_path, values, declared) == (expected, False)


def test_int96_timestamps_keep_their_digits_and_their_range(tmp_path):
    fine, far = pa.array([MORNING_NS + 1], pa.timestamp("ns")), [datetime(9999, 12, 31)]
    int96 = {"use_deprecated_int96_timestamps": True}
    assert read_column(tmp_path, fine, TIMESTAMP, **int96) == (["2024-03-01 08:00:00.000000001"], False)
    assert read_column(tmp_path, far, TIMESTAMP, **int96) == (far, True)
    with pytest.raises(HeldError, match="INT96"):
        read_bytes(tmp_path, parquet({"a": fine, "b": far}, **int96), source_of("a"), "a.parquet")


@pytest.mark.parametrize("other", ["note", "file_row_number"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_rows_are_numbered_and_undeclared_values_kept(tmp_path, other, pack):
    data = parquet({"nest": [{"id": 5}, None], "id": ["a", "b"], other: [0.5, 2.0]}, row_group_size=1)
    reading = read_bytes(tmp_path, pack(data), source_of("id"), "id=9/part[0]")
    assert (reading.values, reading.numbers) == ([("a",), ("b",)], [1, 2])
    assert json.loads(reading.unmapped[0]) == {"nest": '{"id":5}', other: "0.5"}
    assert reading.contents.new_columns == ("nest", other)
    assert reading.contents.rows.is_columnar == (other != "file_row_number")


WHOLE = parquet({"id": [f"key {number}" for number in range(200)]})
HELD = {
    "cut off": (WHOLE[:-20], "cut off"),
    "damaged page": (WHOLE[:4] + b"\xff" * 60 + WHOLE[64:], "corrupt"),
    "text": (b"id\n1\n", "not valid Parquet"),
    "two headers": (parquet({"id": [1], "ID": [2]}), "both match"),
    "wide decimal": (parquet({"id": [Decimal(10**40 + 1)]}), "41 digits"),
    "bytes": (parquet({"id": [b"\xff"]}), "not UTF-8"),
}


@pytest.mark.parametrize("fault", HELD)
def test_holds(tmp_path, fault):
    data, cause = HELD[fault]
    with pytest.raises(HeldError, match=cause):
        read_bytes(tmp_path, data, source_of("id"), "a.parquet")
