"""Every engine reads a number or a time from text as Python does, or not at all."""

import random
from datetime import date, datetime, timedelta
from decimal import Context, Decimal
from fractions import Fraction
from math import floor

import pytest

from dvflow.model.columns import DATE, FLOAT, INTEGER, TEXT, TIMESTAMP, ColumnType
from dvflow.sqlgen.parsing import parsed
from dvflow.sqlgen.widening import spelled
from tests.support.lab import CUSTOMERS

WIDE = Context(prec=200)


@pytest.fixture
def evaluate(lab):
    """Computes an expression over the column `v` for each text."""
    lab.manifest(CUSTOMERS).cli("deploy")
    with lab.workspace.session(lab.db) as session:

        def values(expression, texts):
            dialect = session.dialect
            rows = ", ".join(f"({number}, {dialect.literal(text)})" for number, text in enumerate(texts))
            query = f"SELECT {expression(dialect)} FROM (VALUES {rows}) AS t (n, v) ORDER BY n"
            return {text: value for text, (value,) in zip(texts, session.engine.rows(query), strict=True)}

        yield values


def random_number(chance):
    def digits():
        return "0" * chance.choice([0, 0, 1, 45]) + str(chance.randrange(10 ** chance.choice([1, 2, 9, 19])))

    fraction = chance.choice(["", ".", f".{digits()}", ".5" + "0" * chance.randrange(50)])
    exponent = f"{chance.choice('eE')}{chance.choice(['', '+', '-'])}{chance.randrange(22):0{chance.randint(1, 5)}}"
    return chance.choice(["", "-", "+"]) + digits() + fraction + chance.choice(["", exponent, exponent])


def held_exactly(text, type):
    value = Fraction(Decimal(text))
    if type == INTEGER:
        return value if value.denominator == 1 and -(2**63) <= value < 2**63 else None
    scaled = value * 10**type.scale
    return value if scaled.denominator == 1 and abs(scaled) < 10**type.precision else None


def check_exact_numbers(evaluate):
    chance = random.Random(1)
    texts = ["0E-10", "-0", "-.0e5", "1e3", "1.5E+2", "1.0e2", ".5e1", "5.e-1", "1e9999", "1e-9999", "99.995", "9e-2"]
    texts += ["9.223372036854775807e18", "9.223372036854775808e18", "-9223372036854775808e0", "1e36", "1e37"]
    texts += [random_number(chance) for _ in range(150)]
    others = dict.fromkeys(["e3", "1e", "1e1.5", ".", "1 e3", "--1", "1e" + "9" * 30, "0x10"])
    for type in (INTEGER, *(ColumnType("decimal", *size) for size in [(4, 2), (2, 2), (37, 0), (38, 20)])):
        found = evaluate(lambda dialect, type=type: parsed(dialect, "v", type), [*texts, *others])
        assert found == {text: held_exactly(text, type) for text in texts} | others


def check_floats(evaluate):
    fitting = ["1.5E+0003", "0e99999", "-0", "5e-324", "3.14159265358979323846", "0.1", "-inf", "1" + "0" * 23]
    fitting += [str(2**53), str(-(2**64)), str(2**118), "1234567890123456800", "9007199254740994.0"]
    unfit = ["1e-400", "-1e-9999", "1e9999", str(2**53 + 1), "-1234567890123456780", str(2**64 + 1), f"{2**53 + 1}.00"]
    found = evaluate(lambda dialect: parsed(dialect, "v", FLOAT), [*fitting, *unfit])
    assert found == {text: float(text) for text in fitting} | dict.fromkeys(unfit)


def check_fractions_of_a_second(evaluate):
    texts = ["2024-12-31 23:59:59.9999999", "2024-12-31T23:59:59.999999999999Z", "2025-01-01 00:59:59.9999995+01:00"]
    found = evaluate(lambda dialect: parsed(dialect, "v", TIMESTAMP), texts)
    assert set(found.values()) == {datetime(2024, 12, 31, 23, 59, 59, 999_999)}


def check_the_first_day(evaluate):
    fitting = {
        "0001-01-01T01:00+01": 0,
        "0001-01-01 00:00:00.0Z": 0,
        "0001-01-01 00:00-02:00": 2,
        "0001-01-01 10:00": 1,
    }
    early = dict.fromkeys(["0001-01-01T00:00+01:00", "0001-01-01 05:29:59.9 +0530", "0001-01-01", "0001-01-01 08:59"])
    found = evaluate(lambda dialect: parsed(dialect, "v", TIMESTAMP, "Etc/GMT-9"), [*fitting, *early])
    assert found == {text: datetime.min.replace(hour=hour) for text, hour in fitting.items()} | early


def check_epochs(evaluate):
    chance, start = random.Random(2), datetime(1970, 1, 1)
    seconds = [
        "0",
        "-0.0000001",
        "-1e-30",
        "253402300799.9999999",
        "-62135596800",
        "3999999999.9999999",
        "8999999999.9999999",
        "1e9",
    ]
    seconds += [f"{chance.uniform(-6e10, 2e11) / 10 ** chance.randrange(4):.7f}" for _ in range(20)]
    for unit, places in {"seconds": 0, "milliseconds": 3, "microseconds": 6, "nanoseconds": 9}.items():
        expected = {}
        for text in seconds:
            number = Decimal(text).scaleb(places, WIDE)
            moment = start + timedelta(microseconds=floor(Fraction(text) * 10**6))
            expected |= {f"{number:f}": moment, f"{number:E}": moment}
        expected |= dict.fromkeys([f"253402300800e{places}", f"-62135596800.000001e{places}", "1e99", "20240301"])
        found = evaluate(lambda dialect, unit=unit: parsed(dialect, "v", TIMESTAMP, "Asia/Tokyo", unit), [*expected])
        assert found == expected
    days = {"86400000": date(1970, 1, 2), "86400001": None, "2024-03-01": date(2024, 3, 1)}
    assert evaluate(lambda dialect: parsed(dialect, "v", DATE, epoch="milliseconds"), [*days]) == days


@pytest.mark.engines("duckdb", "postgres", "snowflake", "databricks")
@pytest.mark.slow_when(engine=["snowflake", "databricks"])
def test_numbers_and_times_are_read_exactly(evaluate):
    """One test, since the engine's deploy takes longer than all the checks."""
    check_exact_numbers(evaluate)
    check_floats(evaluate)
    check_fractions_of_a_second(evaluate)
    check_the_first_day(evaluate)
    check_epochs(evaluate)


@pytest.mark.engines("duckdb")
@pytest.mark.parametrize(("earlier", "text"), [(INTEGER, "1e3"), (TIMESTAMP, "2024-03-01 08:00:00.1234567")])
def test_a_column_that_was_widened_to_text_hashes_a_rare_spelling_as_text(evaluate, earlier, text):
    widened = ColumnType("text", widened_from=earlier)
    found = evaluate(lambda dialect: spelled(dialect, "v", widened, lambda value, _: dialect.cast(value, TEXT)), [text])
    assert found == {text: text}
