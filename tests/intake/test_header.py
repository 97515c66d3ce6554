import pytest

from dvflow.errors import HeldError
from dvflow.intake.header import HeaderMatch, match_header
from dvflow.model.columns import TEXT, Column
from tests.intake.support import source_of

SOURCE = source_of(
    "date_added",
    Column("name", TEXT, aliases=("Security",)),
    Column("born", TEXT, optional=True),
    Column("fax", TEXT, deprecated=True),
)


def test_every_position_is_mapped_or_kept():
    assert match_header(["SECURITY", "x", "Fax", "DateAdded", "X", "", "x_2"], SOURCE) == HeaderMatch(
        positions={"name": 0, "fax": 2, "date_added": 3},
        unmapped={"x": 1, "X_2": 4, "column_6": 5, "x_2_2": 6},
    )


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (["Date aded", "name"], "lacks the column 'date_added'.*Did you mean 'Date aded'.*'aliases'.*optional: true"),
        (["date added", "name", "Security"], "both match the column 'name'.*Did you mean 'Security'.*'aliases'"),
        (["date added", "name", "Name"], "both match the column 'name'.*Rename"),
        (["date added", "name", *["x"] * 1999], "limit is 2,000"),
    ],
)
def test_holds(header, message):
    with pytest.raises(HeldError, match=message):
        match_header(header, SOURCE)


def test_a_header_without_any_declared_column_is_held_even_if_all_are_optional():
    with pytest.raises(HeldError, match="lacks the column 'born'"):
        match_header(["1", "2"], source_of(Column("born", TEXT, optional=True)))
