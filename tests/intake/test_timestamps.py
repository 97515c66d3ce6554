import os
from dataclasses import replace
from datetime import datetime

import pytest

from dvflow.errors import HeldError
from dvflow.intake.files import find_files
from dvflow.intake.timestamps import applied_timestamp, timestamp_in_name
from dvflow.model.source import FileOrigin, Reading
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
    "2024-03-01 08:00:00.999999": ["2024-03-01T08-00-00.999999999.csv"],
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
        ("01-03-2024.csv", "date_order: …}' on the source to day_first or month_first"),
        ("stock_01-23-20.csv", "first_year"),
        ("1709280000.csv", "Neither"),
        ("2024-03-01/2023-02-29.csv", "day"),
        ("2024-03-01T25-00-00.csv", "hour"),
        ("2024-03-01T080.csv", "incomplete"),
        ("2024-03-01_2024-03-02.csv", "two different"),
        ("20240301-20240302.csv", "two different"),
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


@pytest.mark.parametrize(
    ("name", "order", "expected"),
    [
        ("stock_01-23-2020.csv", "month_first", "2020-01-23"),
        ("stock_1.2.2020_0830.csv", "day_first", "2020-02-01 08:30"),
        ("stock_20012020.csv", "day_first", "2020-01-20"),
        ("01-02-99_08-10-00.csv", "month_first", "1999-01-02 08:10"),
        ("20-01-23.csv", "year_first", "2020-01-23"),
        ("STOCK_23JAN20.csv", "month_first", "2020-01-23"),
        ("January 23, 2020/part-1.csv", "day_first", "2020-01-23"),
        ("2024-03-01/stock_01-23-2020.csv", "month_first", "2024-03-01"),
    ],
)
def test_a_source_that_states_its_date_order_has_it_in_names_too(name, order, expected):
    reading = Reading(date_order=order, first_year=1950)
    assert timestamp_in_name(name, reading=reading) == datetime.fromisoformat(expected)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("23-01-2020.csv", "not in the order"), ("01-01-2020_01-31-2020.csv", "two different"), ("Jan_2020", "Neither")],
)
def test_a_stated_order_does_not_explain_every_name(name, cause):
    with pytest.raises(HeldError, match=cause):
        timestamp_in_name(name, reading=Reading(date_order="month_first"))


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
