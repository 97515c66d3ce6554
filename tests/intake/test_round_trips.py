"""A random table, written as JSON, JSON Lines or Parquet or pushed as a frame, reads back equal or is held."""

import bz2
import gzip
import io
import json
import random
import struct
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dvflow.engines.local import sharing_local_duckdb
from dvflow.errors import HeldError
from dvflow.intake.pushed import written
from dvflow.model.columns import BOOLEAN, DATE, FLOAT, INTEGER, JSON, TEXT, TIMESTAMP, Column, ColumnType
from tests.intake.support import read_bytes, source_of

PIECES = ["a", "7", " ", "é", "😀", "\\", '"', ",", "\n", "\r", "\t", "\x1a", "\x85", "\u2028", "\ufeff", "]", "NaN"]
ROUNDS = pytest.mark.parametrize("seeds", [range(20), pytest.param(range(20, 300), marks=pytest.mark.slow)])


def random_text(rng):
    return "".join(rng.choices(PIECES, k=rng.randint(1, 5)))


def random_float(rng):
    (any_float,) = struct.unpack(">d", bytes([rng.randrange(0x7F)]) + rng.randbytes(7))
    return rng.choice([any_float, -any_float, round(rng.uniform(0, 9), 3), 3.0])


# By name: the declared type, the Arrow type, how to make a value, and how to read its text.
KINDS = {
    "label": (TEXT, pa.string(), random_text, str),
    "count": (INTEGER, pa.int64(), lambda rng: rng.randrange(-(2**53), 2**53) >> rng.randrange(53), int),
    "weight": (FLOAT, pa.float64(), random_float, float),
    "price": (
        ColumnType("decimal", 25, 3),
        pa.decimal128(25, 3),
        lambda rng: Decimal(rng.randrange(-(10**24), 10**24) >> rng.randrange(80)).scaleb(-3),
        Decimal,
    ),
    "sold": (BOOLEAN, pa.bool_(), lambda rng: rng.random() < 0.5, json.loads),
    "born": (DATE, pa.date32(), lambda rng: date.fromordinal(rng.randint(1, 3_652_059)), date.fromisoformat),
    "seen": (
        TIMESTAMP,
        pa.timestamp("us"),
        lambda rng: datetime(1700, 1, 1) + timedelta(microseconds=rng.randrange(10**16)),
        datetime.fromisoformat,
    ),
    "details": (
        JSON,
        pa.struct({"tags": pa.list_(pa.string())}),
        lambda rng: {"tags": [random_text(rng) for _ in range(rng.randrange(3))]},
        json.loads,
    ),
}


@pytest.fixture(autouse=True)
def one_database():
    with sharing_local_duckdb():
        yield


def random_table(rng):
    """The first row has every value, since a JSON file must show each key once."""
    names = rng.sample(list(KINDS), rng.randint(1, 4))
    return [
        {name: KINDS[name][2](rng) if number == 0 or rng.random() < 0.8 else None for name in names}
        for number in range(rng.choice([1, 3, 20]))
    ]


def source_for(rows, **settings):
    return source_of(*(Column(name, KINDS[name][0]) for name in rows[0]), **settings)


def read_back(directory, data, name, source):
    names = [column.name for column in source.columns]
    return [
        {key: KINDS[key][3](value) if isinstance(value, str) else value for key, value in zip(names, row, strict=True)}
        for row in read_bytes(directory, data, source, name).values
    ]


def as_arrow(rows):
    return pa.Table.from_pylist(rows, pa.schema({name: KINDS[name][1] for name in rows[0]}))


def json_record(rng, row, style):
    members = []
    for name, value in rng.sample(list(row.items()), len(row)):
        if value is not None or rng.random() < 0.5:
            text = str(value) if isinstance(value, Decimal) else json.dumps(value, default=str, **style)
            members.append(f'"{rng.choice([name, name, name.upper()])}": {text}')
    return "{" + ",".join(members) + "}"


@ROUNDS
def test_json(tmp_path, monkeypatch, seeds):
    for seed in seeds:
        rng = random.Random(seed)
        monkeypatch.setattr("dvflow.intake.json_files.stream._CHUNK_CHARACTERS", rng.choice([1, 7, 100, 10_000]))
        rows = random_table(rng)
        style = {"ensure_ascii": rng.random() < 0.5, "indent": rng.choice([None, 2, "\t"])}
        records = [json_record(rng, row, style) for row in rows]
        gap = rng.choice(["\n", "\r\n", "\n\n", ""])
        array = "[" + f",{gap}".join(records) + "]"
        wrapped = f'{{"before": {array}, "data": {{"rows": {array}}}}}'
        text = rng.choice([gap.join(records), array, wrapped])
        source = source_for(rows, records="data.rows" if text == wrapped else None)
        pack = rng.choice([bytes, gzip.compress, bz2.compress])
        data = pack((text + gap).encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
        name = rng.choice(["a.json", "a.jsonl", "a.txt"])
        assert read_back(tmp_path / str(seed), data, name, source) == rows, seed
        # Only JSON Lines can be cut between two records, and so look whole.
        with suppress(HeldError):
            found = read_back(tmp_path / f"{seed}-cut", text[: rng.randrange(1, len(text))], "a.json", source)
            assert text not in (array, wrapped) and found == rows[: len(found)], seed


@ROUNDS
def test_parquet(tmp_path, seeds):
    for seed in seeds:
        rng = random.Random(seed)
        rows = random_table(rng)
        table = as_arrow(rows)
        if "seen" in rows[0]:
            unit = pa.timestamp(rng.choice(["us", "ns"]), rng.choice([None, "Asia/Tokyo"]))
            table = table.set_column(table.column_names.index("seen"), "seen", table["seen"].cast(unit))
        switches = ["use_dictionary", "store_decimal_as_integer", "use_compliant_nested_type", "write_statistics"]
        stream = io.BytesIO()
        pq.write_table(
            table,
            stream,
            compression=rng.choice(["none", "snappy", "gzip", "brotli", "lz4", "zstd"]),
            data_page_version=rng.choice(["1.0", "2.0"]),
            row_group_size=rng.choice([2, 100]),
            use_deprecated_int96_timestamps=rng.random() < 0.3,
            write_page_checksum=True,
            **{switch: rng.random() < 0.5 for switch in switches},
        )
        data = bytearray(stream.getvalue())
        assert read_back(tmp_path / str(seed), data, "a.parquet", source_for(rows)) == rows, seed
        # A checksum covers the body of a page, with which each column chunk ends.
        last_chunk = pq.read_metadata(stream).to_dict()["row_groups"][-1]["columns"][-1]
        start = last_chunk["dictionary_page_offset"] or last_chunk["data_page_offset"]
        data[start + last_chunk["total_compressed_size"] - 1] ^= 1 << rng.randrange(8)
        with pytest.raises(HeldError, match="checksum"):
            read_back(tmp_path / f"{seed}-damaged", data, "a.parquet", source_for(rows))


@ROUNDS
def test_pushed_frames(tmp_path, seeds):
    for seed in seeds:
        rows = random_table(random.Random(seed))
        table, source = as_arrow(rows), source_for(rows)
        frames = [rows, table, table.to_pandas(), table.to_pandas(types_mapper=pd.ArrowDtype), pl.from_arrow(table)]
        contents = set()
        for frame in frames:
            with written(frame, source, "rows") as (file, digest), file.on_disk() as path:
                contents.add((path.read_bytes(), digest))
        assert len(contents) == 1, seed
        assert read_back(tmp_path / str(seed), contents.pop()[0], "a.jsonl", source) == rows, seed
