"""Numbers, dates and times in many spellings, from the bytes of a file to their typed values."""

import csv
import io
import json
import random
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb
import pytest

from dvflow.engines.local import sharing_local_duckdb
from dvflow.errors import HeldError
from dvflow.intake.contents import LOCAL_DIALECT
from dvflow.model.columns import DATE, FLOAT, INTEGER, TIMESTAMP, Column, ColumnType
from dvflow.model.source import FileOrigin, Reading
from dvflow.sqlgen.parsing import parsed, parsed_plainly
from tests.intake.support import read_bytes, read_only_file, run, source_of

AMOUNT = ColumnType("decimal", 14, 3)
MONTH_FIRST = {"first_year": 1950, "date_order": "month_first"}


@pytest.fixture(scope="module", autouse=True)
def one_local_database():
    with sharing_local_duckdb():
        yield


def source_with(type, protection=None, **reading):
    column = Column("v", type, protection=protection)
    return replace(source_of("id", column), origin=FileOrigin("*", Reading(**reading)))


def typed(read, type, zone="UTC"):
    """The values as landing parses them. None is a trapped one."""
    parse = parsed_plainly if "v" in read.contents.rows.plain else parsed
    texts = json.dumps([text for _, text in read.values]).replace("'", "''")
    value = parse(LOCAL_DIALECT, "v", type, zone)
    return [found for (found,) in run(f"SELECT {value} FROM (SELECT unnest('{texts}'::JSON::VARCHAR[]) AS v)")]


def read_texts(directory, type, texts, **reading):
    content = io.StringIO()
    csv.writer(content).writerows([("id", "v"), *enumerate(texts)])
    return read_bytes(directory, content.getvalue(), source_with(type, **reading))


def values_of(directory, type, texts, zone="UTC", **reading):
    return typed(read_texts(directory, type, texts, **reading), type, zone)


def test_a_two_digit_year_falls_in_the_hundred_years_from_the_first(tmp_path):
    expected = {
        "1/23/24": "2024-01-23",
        "12/31/49": "2049-12-31",
        "01-01-50": "1950-01-01",
        "2/29/00": "2000-02-29",
        "1/23/1924": "1924-01-23",
        "23-JAN-24": "2024-01-23",
        "23JAN64": "1964-01-23",
        "Tue, 23 Jan 24 14:30:00 +0100": "2024-01-23 13:30",
        "Jan 23, 24": "2024-01-23",
        "1/23/24 2:30 PM": "2024-01-23 14:30",
        "23-JAN-24 02.30.15.123456789 PM": "2024-01-23 14:30:15.123456",
        "23-JAN-24 12.30.15.000000 AM -05:00": "2024-01-23 05:30:15",
        "2024-01-23-14.30.15.000001": "2024-01-23 14:30:15.000001",
        "20240123143015": "2024-01-23 14:30:15",
        "20240123T143015Z": "2024-01-23 14:30:15",
    }
    found = values_of(tmp_path, TIMESTAMP, expected, **MONTH_FIRST)
    assert found == [datetime.fromisoformat(moment) for moment in expected.values()]


@pytest.mark.parametrize(
    ("texts", "reading"),
    [
        (["1/23/24", "23-JAN-24", "Jan 23, 24", "24-01-23"], {"date_order": "month_first"}),
        (["23/01/24", "2/29/01", "1/23/024", "23 Jan 14:10:00", "23/01/2024"], MONTH_FIRST),
        (["23-JAN-24", "01/02/2024", "1/2/24"], {"first_year": 1950, "date_order": "year_first"}),
    ],
)
def test_a_date_that_the_settings_do_not_explain_stays_as_delivered(tmp_path, texts, reading):
    read = read_texts(tmp_path, DATE, texts, **reading)
    assert [text for _, text in read.values] == texts
    assert typed(read, DATE) == [None] * len(texts)


@pytest.mark.parametrize(
    ("texts", "order", "first"),
    [
        (["23.01.24"], "day_first", date(2024, 1, 23)),
        (["23.01.24"], "year_first", date(2023, 1, 24)),
        (["23.01.24", "5.01.24"], None, date(2024, 1, 23)),
        (["23.01.24", "05.01.85"], None, date(2024, 1, 23)),
        (["01/02/24", "01/23/24"], None, date(2024, 1, 2)),
    ],
)
def test_the_place_of_a_short_year_is_stated_or_proven(tmp_path, texts, order, first):
    assert values_of(tmp_path, DATE, texts, first_year=1950, date_order=order)[0] == first


@pytest.mark.parametrize("texts", [["23.01.24"], ["85-01-23", "24-01-23"], ["1/2/24"], ["1/23/24", "23/1/85"]])
def test_short_years_in_an_unproven_order_hold_the_file(tmp_path, texts):
    with pytest.raises(HeldError, match="date_order"):
        read_texts(tmp_path, DATE, texts, first_year=1950)


def test_an_obfuscated_date_gets_its_century_first(tmp_path):
    source = source_with(DATE, "year", first_year=1930)
    assert read_bytes(tmp_path, "id,v\n1,23-JAN-64\n", source).values == [("1", "1964-01-23")]


def test_an_epoch_is_in_utc_and_a_packed_date_is_never_taken_for_one(tmp_path):
    texts = ["1710000000", "-1.5", "1.71E+9", "1710000000,25", "0", "2024-03-09 17:00", "20240301", "1e12"]
    moment = datetime(2024, 3, 9, 16)
    assert values_of(tmp_path, TIMESTAMP, texts, "Europe/Berlin", epoch="seconds") == [
        *(moment, datetime(1969, 12, 31, 23, 59, 58, 500_000), moment, moment.replace(microsecond=250_000)),
        *(datetime(1970, 1, 1), moment, None, None),
    ]
    days = values_of(tmp_path, DATE, ["1709251200", "-86400", "20240301", "1710000000", "86401201"], epoch="seconds")
    assert days == [date(2024, 3, 1), date(1969, 12, 31), date(2024, 3, 1), None, None]


@pytest.mark.parametrize("number", ["1710000000123", "1710000000123.0004", "1.710000000123e12"])
@pytest.mark.parametrize("suffix", ["json", "parquet"])
def test_a_stored_number_is_an_epoch_whatever_the_decimal_mark(tmp_path, number, suffix):
    if suffix == "json":
        (tmp_path / "a.json").write_text(f'{{"id": "a", "v": {number}}}')
    else:
        duckdb.sql(f"SELECT 'a' AS id, {number} AS v").write_parquet(str(tmp_path / "a.parquet"))
    read = read_only_file(tmp_path, source_with(TIMESTAMP, epoch="milliseconds", decimal_mark=","))
    assert typed(read, TIMESTAMP) == [datetime(2024, 3, 9, 16, 0, 0, 123_000)]


@pytest.mark.parametrize(
    ("type", "texts", "expected"),
    [
        (INTEGER, ["1e3", "+5", "5.", "1.5E+2", "-0", "1e-1"], [1000, 5, 5, 150, 0, None]),
        (INTEGER, ["0" * 40 + "7"], [7]),
        (INTEGER, ["١٢٣", "１２３", "－१२", "١٬٢٣٤", "²"], [123, 123, -12, 1234, None]),
        (AMOUNT, ["١٫٢٥٠", "１．５"], [Decimal("1.25"), Decimal("1.5")]),
        (AMOUNT, ["1,234E+05"], [123400]),
        (AMOUNT, ["434.99999999999994", "$5", "5%", "12.50000"], [None, None, None, Decimal("12.5")]),
        (FLOAT, ["9007199254740993", "9007199254740992"], [None, 2.0**53]),
        (FLOAT, ["0." + "0" * 400 + "1", "0.30000000000000004"], [None, 0.1 + 0.2]),
    ],
)
def test_a_number_is_read_if_it_fits(tmp_path, type, texts, expected):
    assert values_of(tmp_path, type, texts) == expected


def test_an_id_that_a_spreadsheet_may_have_shortened_gives_a_warning(tmp_path):
    read = read_texts(tmp_path, INTEGER, ["1E+12", "1.23457E+11"])
    assert typed(read, INTEGER) == [10**12, 123_457_000_000]
    (warning,) = read.contents.warnings
    assert "row 3" in warning


def assert_never_different(directory, type, texts, values, reading, *, is_stated):
    """With the settings that describe it, a file reads back equal. Without, it may also be held or trapped."""
    try:
        found = values_of(directory, type, texts, **reading)
    except HeldError:
        assert not is_stated
        return
    for text, value, read in zip(texts, values, found, strict=True):
        assert read == value or (read is None and not is_stated), text


@pytest.mark.parametrize("seed", range(8))
def test_random_numbers_never_read_back_different(tmp_path, seed):
    chance = random.Random(seed)
    mark, is_stated = chance.choice(".,"), seed % 2 == 0
    separator = chance.choice(["", " ", "'", ",."[mark == ","]])

    def written(value):
        text = chance.choice([f"{abs(value):,f}", f"{abs(value):,.5f}", f"{abs(value):E}", f"{abs(value):e}"])
        text = text.translate({ord(","): separator, ord("."): mark})
        signs = ["-{}", "({})", "−{}"] if value < 0 else ["{}", "+{}", " {} "]
        return chance.choice(signs).format(text)

    size = 30 if is_stated else chance.randint(2, 4)
    values = [Decimal(chance.randint(-(10**9), 10**9) // 10 ** chance.randrange(9)) for _ in range(size)]
    values = [value.scaleb(chance.randint(-3, 1)) for value in values]
    reading = {"decimal_mark": mark} if is_stated else {}
    assert_never_different(tmp_path, AMOUNT, [*map(written, values)], values, reading, is_stated=is_stated)


@pytest.mark.parametrize("seed", range(12))
def test_random_times_never_read_back_different(tmp_path, seed):
    chance = random.Random(seed)
    order, form = [("day_first", "%d/%m/%y"), ("month_first", "%m/%d/%y"), ("year_first", "%y/%m/%d")][seed % 3]
    form, is_stated = form.replace("/", chance.choice("/.-")), seed % 2 == 0
    forms = [form] if order == "year_first" else [form, form.replace("y", "Y"), "%d-%b-%y", "%B %d, %y"]
    clocks = [" %H:%M:%S.%f", "T%H:%M:%S,%f9Z", " %I:%M:%S.%f %p", " %I.%M.%S.%f999 %p"]
    first_year, size = chance.randint(1900, 2000), 30 if is_stated else chance.randint(1, 3)
    values = [datetime(first_year, 1, 1) + timedelta(days=chance.uniform(0, 36_500)) for _ in range(size)]
    texts = [value.strftime(chance.choice(forms) + chance.choice(clocks)) for value in values]
    reading = {"first_year": first_year, "date_order": order if is_stated else None}
    assert_never_different(tmp_path, TIMESTAMP, texts, values, reading, is_stated=is_stated)
