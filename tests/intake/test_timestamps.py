import os
from dataclasses import replace
from datetime import datetime

import pytest

from dvflow.errors import HeldError
from dvflow.intake.files import find_files
from dvflow.intake.timestamps import applied_timestamp, timestamp_in_name
from dvflow.model.source import FileOrigin
from tests.intake.support import source_of

NAMES = {
    "2024-03-01": [
        "2024-03-01.csv",
        "sp500_20240301.csv.gz",
        "x2024_03_01_v2.csv",
        "2024.3.1.csv",
        "2024-03-01-2.csv",
        "2024-03-01_001.csv",
        "2024-03-01 (1).csv",
        "2024-03-01_20240301.csv",
        "2023-01-01/2024-03-01.csv",
        "2023-01-01/dt=2024-03-01/part-0.parquet",
        "dt=2024-03-01/part-00000-20230102-1234-4abc-8def-0123456789ab-c000.parquet",
        "in/2024/03/01/a.csv",
        "year=2024/month=3/day=1/a.csv",
    ],
    "2024-03-01 08:00": [
        "2024-03-01T08-00-00.csv",
        "20240301T080000Z.csv",
        "20240301_0800.csv",
        "20240301080000.csv",
        "20240301_080000-2.csv",
        "20240301_080000-001.csv",
        "2024-03-01T08.csv",
        "2024-03-01 at 8.00.00 AM.csv",
        "2024-03-01T09:00:00+01:00.csv",
        "2024-03-01T03:00:00-05.csv",
        "2024-02-29T23-00-00-0900.csv",
        "20240301T133000+0530.csv",
        "20240301_0900_UTC+1.csv",
        "2024/03/01/08/a.csv",
        "dt=2024-03-01/hour=8/a.csv",
        "ts=2024-03-01 08%3A00%3A00/a.csv",
    ],
    "2024-03-01 20:15": ["2024-03-01 08-15 PM.csv"],
    "2024-03-01 08:00:00.250": ["2024-03-01T08-00-00.25.csv", "2024-03-01T08-00-00-250Z.csv", "20240301080000250.csv"],
}


@pytest.mark.parametrize(("name", "expected"), [(name, time) for time, names in NAMES.items() for name in names])
def test_reads(name, expected):
    assert timestamp_in_name(name) == datetime.fromisoformat(expected)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("customers.csv", "Neither"),
        ("01-03-2024.csv", "year first"),
        ("1709280000.csv", "Neither"),
        ("2024-03-01/2023-02-29.csv", "day"),
        ("2024-03-01T25-00-00.csv", "hour"),
        ("2024-03-01T080.csv", "incomplete"),
        ("2024-03-01_2024-03-02.csv", "two different"),
        ("20240301-20240302.csv", "two different"),
        ("2024-03-01T08-00-00.123456789.csv", "microsecond"),
        ("2024-03-01T08-00-00-05.csv", "may or may not"),
        ("20240301_0800-0900.csv", "may or may not"),
        ("20240301T080000+2500.csv", "offset"),
        ("20240301_0800_EST.csv", "EST"),
    ],
)
def test_holds(name, cause):
    with pytest.raises(HeldError, match=cause):
        timestamp_in_name(name)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("2024-03-01.csv", "2024-02-29 23:00"),
        ("2024-07-01T08-00-00.csv", "2024-07-01 06:00"),
        ("20240701_080000-2.csv", "2024-07-01 06:00"),
        ("20240701_0800_zurich.csv", "2024-07-01 06:00"),
        ("20240701T080000Z.csv", "2024-07-01 08:00"),
        ("20240701_0800_UTC.csv", "2024-07-01 08:00"),
        ("20240701T080000+0000.csv", "2024-07-01 08:00"),
        ("2024-03-31T02-30-00.csv", "2024-03-31 01:30"),
        ("2024-10-27T02-30-00.csv", "2024-10-27 01:30"),
    ],
)
def test_a_name_without_a_zone_is_in_that_of_the_source(tmp_path, name, expected):
    (tmp_path / name).touch()
    source = replace(source_of("id"), timezone="Europe/Berlin")
    assert applied_timestamp(find_files(tmp_path, "*")[0], source) == datetime.fromisoformat(expected)


def test_the_modification_time_or_a_column_may_date_a_file(tmp_path):
    (tmp_path / "a.csv").touch()
    os.utime(tmp_path / "a.csv", ns=(0, 1_709_280_000_000_001_000))
    (tmp_path / "broken.csv").symlink_to(tmp_path / "gone")
    file, broken = find_files(tmp_path, "*")
    source = replace(source_of("id"), origin=FileOrigin("*", dated_by="modified"), timezone="Asia/Tokyo")
    assert applied_timestamp(file, source) == datetime(2024, 3, 1, 8, 0, 0, 1)
    assert applied_timestamp(file, replace(source, applied_column=source.columns[0])) is None
    with pytest.raises(HeldError, match="does not tell"):
        applied_timestamp(broken, source)
