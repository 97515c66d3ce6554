"""Parts, as Spark and the warehouses name and write them."""

import bz2
import gzip
import io
import json
import lzma
import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dvflow.errors import HeldError
from dvflow.intake.files import find_files
from dvflow.intake.readiness import deliverable, waiting_for
from dvflow.intake.timestamps import applied_timestamp
from dvflow.model.source import FileOrigin
from tests.intake.support import read_bytes, source_of
from tests.support.lab import FULL_CUSTOMERS

UUID = "20240507-9c1d-4e0a-8f3b-199901012000"
ONLY_C_IS_GONE = {"A": [(1, "I")], "B": [(1, "I")], "C": [(1, "I"), (2, "D")]}


def manifest(marker=None):
    settings = "    parts: true\n" + (f"    marker: {marker}\n" if marker else "")
    return FULL_CUSTOMERS.replace("customers/*\n", f"customers/**/*\n{settings}")


def csv(*keys):
    return "".join(["id,name\n", *(f"{key},{key}\n" for key in keys)]).encode()


def parquet(*keys):
    column, output = pa.array(keys, pa.string()), io.BytesIO()
    pq.write_table(pa.table({"id": column, "name": column}), output)
    return output.getvalue()


def committed(added, removed=()):
    return json.dumps({"added": added, "removed": removed})


def databricks_part(task, job, attempt=1):
    return f"part-{task:05}-tid-{job}-{UUID}-{attempt}-1-c000.csv"


# The files of a snapshot with the keys a and b. The last one is the marker, if there is one.
UNLOADS = {
    "spark_csv": {
        f"2024-01-02/part-00000-{UUID}-c000.csv": b"",
        f"2024-01-02/.part-00000-{UUID}-c000.csv.crc": b"crc\0",
        f"2024-01-02/part-00001-{UUID}-c000.csv.gz": gzip.compress(csv("a")),
        f"2024-01-02/part-00002-{UUID}-c000.csv.bz2": bz2.compress(csv("b")),
        f"2024-01-02/part-00003-{UUID}-c000.csv.gz": gzip.compress(b""),
        f"2024-01-02/_temporary/0/_temporary/attempt_0/part-00004-{UUID}-c000.csv": csv("c"),
        "2024-01-02/_SUCCESS": b"",
    },
    "spark_parquet": {
        f"dt=2024-01-02/part-00000-{UUID}-c000.snappy.parquet": parquet(),
        f"dt=2024-01-02/part-00001-{UUID}-c000.snappy.parquet": parquet("a"),
        f"dt=2024-01-02/part-00002-{UUID}-c000.snappy.parquet": parquet("b"),
        "dt=2024-01-02/_common_metadata": parquet(),
        "dt=2024-01-02/_SUCCESS": b"",
    },
    "snowflake": {
        "2024/01/02/data_0_0_0.csv.gz": gzip.compress(csv("a")),
        "2024/01/02/data_0_1_0.csv.gz": gzip.compress(csv("b")),
    },
    "redshift": {
        "2024-01-02_0000_part_00": csv("a"),
        "2024-01-02_0001_part_00": csv("b"),
        "2024-01-02_0002_part_00": b"",
        "2024-01-02_manifest": b'{"entries": []}',
    },
    "bigquery": {"2024-01-02-000000000000.parquet": parquet("a"), "2024-01-02-000000000001.parquet": parquet("b")},
    "databricks": {
        "2024-01-02/_started_7": b"",
        f"2024-01-02/{databricks_part(0, 7)}": csv("c"),
        "2024-01-02/_committed_7": committed([databricks_part(0, 7)]),
        "2024-01-02/_started_8": b"",
        f"2024-01-02/{databricks_part(0, 8)}": csv("a"),
        f"2024-01-02/{databricks_part(1, 8)}": csv("c"),
        f"2024-01-02/{databricks_part(1, 8, attempt=2)}": csv("b"),
        "2024-01-02/_committed_8": committed(
            [databricks_part(0, 8), databricks_part(1, 8, attempt=2)], [databricks_part(0, 7)]
        ),
    },
}


@pytest.mark.parametrize("writer", UNLOADS)
def test_an_unload_is_one_snapshot(duck, writer):
    duck.manifest(manifest("_SUCCESS" if writer.startswith("spark") else None))
    duck.write("customers/2024-01-01/all.csv", csv("a", "b", "c"))
    duck.write("customers/2024-01-01/_SUCCESS", "")
    *first_files, last_file = UNLOADS[writer].items()
    for name, content in first_files:
        duck.write(f"customers/{name}", content)
    if last_file[0].rpartition("/")[2].startswith("_"):
        duck.run()
        assert duck.history("sat_status", "dv_status") == {key: [(1, "I")] for key in "ABC"}
    duck.write(f"customers/{last_file[0]}", last_file[1])
    assert duck.run().units[0].new_columns == []
    assert duck.history("sat_status", "dv_status") == ONLY_C_IS_GONE
    assert duck.value("SELECT COUNT(DISTINCT applied_from) FROM dvflow.deliveries") == 2
    duck.assert_sound()


def test_a_snapshot_whose_parts_are_all_empty_is_held(duck):
    duck.manifest(manifest()).write("customers/2024-01-01/part-00000.csv", "")
    assert "no rows" in duck.run(expect=3).held[0].reason


def test_an_empty_file_that_is_no_part_is_held(tmp_path):
    with pytest.raises(HeldError, match="is empty"):
        read_bytes(tmp_path, b"", source_of("id"))


def time_of(name, has_parts=True):
    source = replace(source_of("id"), origin=FileOrigin("*", has_parts=has_parts), delivery="full")
    return applied_timestamp(SimpleNamespace(name=name), source)


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("at=2024-03-01 08%3A30%3A00/part-00000.csv", "08:30"),
        (f"2024-03-01/{databricks_part(0, 20190101123456789)}", "00:00"),
        ("sales_2024-03-01_10_7_12.csv.gz", "00:00"),
        ("sales_2024-03-01_08_30_15_0_1_0.csv.gz", "08:30:15"),
        ("sales_2024-03-010017_part_00.gz", "00:00"),
        ("sales_202403010017_part_00.parquet", "00:00"),
        ("sales_2024-03-01T0830_0017_part_00", "08:30"),
        ("2024-03-01/0175_part_00", "00:00"),
        ("sales_20240301_part_01.csv", "00:00"),
        ("sales_2024-03-01T0030_part_01.csv", "00:30"),
        ("sales_2024-03-01_080015_part_01.csv", "08:00:15"),
        ("sales_20240301000000000012.csv", "00:00"),
    ],
)
def test_the_number_of_a_part_is_not_taken_for_a_time(name, time):
    assert time_of(name) == datetime.fromisoformat(f"2024-03-01T{time}")


@pytest.mark.parametrize(("name", "has_parts"), [("2024-03-01_0800_part_01", True), ("2024-03-01_0001_part_00", False)])
def test_digits_that_may_be_a_part_or_a_time_hold_the_file(name, has_parts):
    with pytest.raises(HeldError, match="may be the number of a part"):
        time_of(name, has_parts)


def test_parts_wait_if_their_writer_finished_after_the_listing(drop):
    origin = FileOrigin("drop://in/*", marker="_SUCCESS", has_parts=True)
    drop.put("in/part-0.csv", "")
    (early,) = find_files(Path(), origin.pattern)
    drop.put("in/part-1.csv", "")
    drop.put("in/_SUCCESS", "")
    assert "after the folder had been listed" in waiting_for(early, origin)
    assert [waiting_for(file, origin) for file in find_files(Path(), origin.pattern)] == [None, None]


def test_the_marker_of_a_partitioned_write_is_in_the_folder_above(drop):
    origin = FileOrigin("drop://in/*/*", marker="../_SUCCESS", has_parts=True)
    drop.put("in/region=EU/part-0.csv", "")
    (file,) = deliverable(find_files(Path(), origin.pattern), origin)
    assert "is not there yet" in waiting_for(file, origin)
    drop.put("in/_SUCCESS", "")
    assert waiting_for(file, origin) is None


def test_a_hidden_folder_is_read_if_the_pattern_names_it(drop):
    drop.put("in/.drop/a.csv", "")
    assert find_files(Path(), "drop://in/*/*") == []
    assert len(find_files(Path(), "drop://in/.drop/*")) == 1


def zstd_compress(data):
    return pytest.importorskip("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd").compress(data)


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd_compress])
def test_a_compressed_file_is_read_whole_or_held(tmp_path, compress):
    packed = compress(b"id\na\n") + compress(b"b\n")
    assert read_bytes(tmp_path, packed, source_of("id")).values == [("a",), ("b",)]
    with pytest.raises(HeldError, match="is cut off"):
        read_bytes(tmp_path, packed[:-3], source_of("id"))


def test_a_compression_that_cannot_be_read_is_named(tmp_path):
    with pytest.raises(HeldError, match=r"\.snappy, is not supported"):
        read_bytes(tmp_path, b"\0\0\0\5id\na\n", source_of("id"), "part-00000.csv.snappy")
