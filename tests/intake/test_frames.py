"""The values of real frames, as they land."""

import json
import uuid
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from dvflow import DvflowError
from dvflow.intake.pushed import written
from tests.intake.support import source_of

MANIFEST = """
name: shop
badges: [{badge: crm}]
sources:
  - name: things
    badge: crm
    pushed: true
    ignore: [_fetched]
    columns:
      id: text
      label: {type: text, optional: true}
      amount: {type: integer, optional: true}
      price: {type: "decimal(30,2)", optional: true}
      weight: {type: float, optional: true}
      sold: {type: boolean, optional: true}
      born: {type: date, optional: true}
      seen: {type: timestamp, optional: true}
      details: {type: json, optional: true}
"""
BERLIN = ZoneInfo("Europe/Berlin")
FULL_ROW = {
    "id": 1,
    "label": "007",
    "amount": 5,
    "price": Decimal("1234567890123456789012.50"),
    "weight": 0.1,
    "sold": True,
    "born": date(2024, 2, 29),
    "seen": datetime(2024, 1, 1, 9, 30, 0, 123456, tzinfo=BERLIN),
    "details": {"labels": ["é", None], "size": 2},  # in the order in which an older Arrow sorts them
}
ROWS = [FULL_ROW, {"id": 2}]


@pytest.fixture
def push(duck):
    duck.manifest(MANIFEST)
    return lambda data: duck.project.deliver("things", data, db=duck.db)


def column(lab, name):
    return [value for (value,) in lab.rows(f"SELECT {name} FROM landing.things ORDER BY dv_delivery_id, dv_row_number")]


def test_every_kind_of_frame_with_the_same_rows_is_the_same_delivery(duck, push):
    frame, table = pd.DataFrame(ROWS), pa.Table.from_pylist(ROWS)
    assert (frame["amount"].dtype, push(frame).rows_inserted) == ("float64", 2)
    first, second = duck.rows(f"SELECT {', '.join(FULL_ROW)} FROM landing.things ORDER BY id")
    utc = datetime(2024, 1, 1, 8, 30, 0, 123456)
    assert first == ("1", *list(FULL_ROW.values())[1:7], utc, '{"labels":["é",null],"size":2}')
    assert second == ("2", *[None] * 8)
    repeats = [
        iter(ROWS),
        frame.to_dict("records"),
        frame.iloc[::-1, ::-1].rename(columns=str.upper),
        frame.set_index("id"),
        frame.set_index(["id", "label"], drop=False),
        frame.astype({"id": "float64", "label": "category", "weight": "float32", "born": "datetime64[ns]"}),
        frame.astype({"amount": "Int64", "sold": "boolean", "weight": "Float32", "label": "string"}),
        frame.assign(seen=frame["seen"].dt.tz_convert(UTC).dt.tz_localize(None), _fetched=object()),
        table,
        table.to_reader(),
        table.to_pandas(types_mapper=pd.ArrowDtype),
        pa.Table.from_pandas(frame.set_axis([7, 3])),
        pl.DataFrame(ROWS),
        pl.DataFrame(ROWS).cast({"weight": pl.Float32, "label": pl.Categorical}),
    ]
    assert [push(repeat).deliveries for repeat in repeats] == [0] * len(repeats)
    assert [push(data).deliveries for data in ([*ROWS, ROWS[1]], [FULL_ROW | {"id": 2}, {"id": 1}])] == [1, 1]


def test_nanoseconds_are_cut_in_a_timestamp_and_kept_in_text(duck, push):
    times = pd.to_datetime(["1969-12-31 23:59:59.123456789", None], utc=True)
    frame = pd.DataFrame({"id": ["a", "b"], "seen": times, "label": times})
    assert [push(data).deliveries for data in (frame, pa.table(frame), pl.from_pandas(frame))] == [1, 0, 0]
    assert column(duck, "seen") == [datetime(1969, 12, 31, 23, 59, 59, 123456), None]
    assert column(duck, "label") == ["1969-12-31T23:59:59.123456789+00:00", None]


def test_the_sources_conventions_apply_only_to_values_that_do_not_tell(duck, push):
    duck.edit("pushed: true", 'pushed: true\n    timezone: Europe/Berlin\n    read: {decimal_mark: ","}')
    noon = datetime(2024, 10, 27, 12)
    second_half_past_two = pd.Timestamp("2024-10-27 01:30Z").tz_convert(BERLIN)
    push([{"id": 1, "seen": noon, "weight": 1.234}, {"id": 2, "seen": second_half_past_two, "weight": "1,5"}])
    assert column(duck, "seen") == [noon.replace(hour=11), noon.replace(hour=1, minute=30)]
    assert column(duck, "weight") == [1.234, 1.5]


def test_a_value_that_its_type_would_change_is_trapped(duck, push):
    misfits = [("amount", 1.5), ("amount", 2**70), ("price", 0.125), ("price", np.inf), ("born", FULL_ROW["seen"])]
    result = push([{"id": "fits", "weight": -np.inf}, *({"id": name, name: value} for name, value in misfits)])
    assert (result.rows_inserted, result.rows_trapped, column(duck, "weight")[0]) == (1, 5, -np.inf)


def test_the_noise_of_a_float_does_not_keep_it_from_an_exact_type(duck, push):
    push(pd.DataFrame({"id": ["a"]} | dict.fromkeys(["amount", "price", "weight"], 4.35 * 100)))
    assert duck.rows("SELECT amount, price, weight FROM landing.things") == [(435, 435, 434.99999999999994)]


def test_undeclared_values_and_an_index_that_holds_data_are_kept(duck, push):
    values = {
        "array": (np.array([1.5, np.nan]), "[1.5,null]"),
        "set": ({"b", "a"}, '["a","b"]'),
        "uuid": (uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        "wait": (timedelta(minutes=-1.5), "-PT90S"),
        "bytes": (b"text", "text"),
        "month": (pd.Period("2024-01"), "2024-01"),
        "nested": ({1: np.datetime64("2024-01-01T00:00:00.000000001")}, '{"1":"2024-01-01T00:00:00.000000001"}'),
    }
    push(pd.DataFrame([{"id": "a"} | {name: given for name, (given, _) in values.items()}], index=["north"]))
    push(pa.table({"id": ["b"], "map": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8()))}))
    kept = {name: text for name, (_, text) in values.items()} | {"index": "north"}
    assert list(map(json.loads, column(duck, "dv_unmapped"))) == [kept, {"map": '{"k":1}'}]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame({"id": [2**53 + 1, None]}), "row 1, the column 'id' holds a float that is too large"),
        (pl.DataFrame({"id": [2.0**24]}, {"id": pl.Float32}), "too large"),
        ([{"id": "a"}, {"id": object()}], "row 2, the column 'id' holds a value of the type object"),
        ([{"id": b"\xff"}], "not UTF-8"),
        ([{"id": "\ud800"}], "not UTF-8"),
        ([{"id": 10**5000}], "row 1, the column 'id' holds a number of more than 2,000 digits"),
        ([{"id": "a", "details": {1: "a", "1": "b"}}], "two keys"),
        (pd.DataFrame([[1, 2]], columns=["id", "id"]), "two columns called 'id'"),
        (pd.DataFrame({"id": [1]}, index=pd.Index([2], name="id")), "two columns called 'id'"),
        (pd.DataFrame({("id", "max"): [1]}), "name is a tuple"),
        (pa.table({"id": pa.array([2**31 - 1], pa.date32())}), "Cast that column"),
        (pd.DataFrame({"id": np.array(["20000-01-01"], dtype="datetime64[s]")}), "outside the years"),
        (pl.LazyFrame({"id": [1]}), "collect"),
        ({"id": [1]}, "The data is a dict"),
        (None, "The data is a NoneType"),
        ([("a",)], "Row 1 is of the type tuple"),
    ],
)
def test_data_that_cannot_be_stored_as_it_is_is_refused(push, data, message):
    with pytest.raises(DvflowError, match=message):
        push(data)


def test_a_frame_of_several_batches_lands_whole(duck, push, monkeypatch):
    monkeypatch.setattr("dvflow.intake.pushed.frames._BATCH_ROWS", 2)
    ids = {"id": list("abcde")}
    assert [push(make(ids)).rows_inserted for make in (pd.DataFrame, pl.DataFrame, pa.table)] == [5, 0, 0]
    assert column(duck, "id") == ids["id"]


def digest_of(row, *columns):
    with written([row], source_of(*columns), "rows") as (_, digest):
        return digest


def test_the_stored_digest_leaves_out_punctuation_unless_it_tells_columns_apart():
    released = "c4bc8fb4136b242bc4579e57e462b360bfa6a1787cbef5035ae45ca10577c594"
    assert digest_of({"id": "a", "First-Name": "x"}, "id", "first_name") == released
    assert digest_of({"M $": 1}, "M $", "M %") != digest_of({"M %": 1}, "M $", "M %")
    assert digest_of({"M": 1, "M %": 2}, "m") != digest_of({"M": 2, "M %": 1}, "m")
