from dataclasses import replace

import pytest

from dvflow.errors import HeldError
from dvflow.intake.header import HeaderMatch, match_header
from dvflow.model.columns import TEXT, Column
from dvflow.model.relation import Relation, Schema
from dvflow.model.source import Ingest, TableOrigin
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


DOLLARS = Column("margin", TEXT, aliases=("Margin $",))
SHARE = Column("margin_share", TEXT, aliases=("Margin %",))


@pytest.mark.parametrize(
    ("columns", "header", "positions"),
    [
        ([DOLLARS], ["Margin %", "Margin $"], {"margin": 1}),
        ([DOLLARS, SHARE], ["margin (%)", "MARGIN ($)"], {"margin_share": 0, "margin": 1}),
        ([DOLLARS, SHARE], ["Margin %", "Margin"], {"margin_share": 0, "margin": 1}),
        (["margin"], ["Margin %", "Margin"], {"margin": 1}),
        (["margin"], ["Margin %"], {"margin": 0}),
        (["id"], ["_id", "ID"], {"id": 1}),
        (["C", "C#", "C++"], ["c++", "c", "c#"], {"C++": 0, "C": 1, "C#": 2}),
        (["Q1.1", "Q11", "q1_1"], ["q11", "Q1 1", "q1.1"], {"Q11": 0, "q1_1": 1, "Q1.1": 2}),
    ],
)
def test_headers_that_differ_only_in_symbols_are_told_apart(columns, header, positions):
    match = match_header(header, source_of(*columns))
    assert match.positions == positions
    assert len(match.new_columns) == len(header) - len(positions)


@pytest.mark.parametrize(
    ("columns", "header", "message"),
    [
        ([DOLLARS], ["Margin %"], "lacks the column 'margin'.*Did you mean 'Margin %'"),
        ([DOLLARS], ["Margin €"], "lacks the column 'margin'"),
        (["margin"], ["Margin $", "Margin %"], "both match the column 'margin'.*the one that you mean.*'aliases'"),
        ([DOLLARS], ["Margin $", "Margin"], r"both match.*Did you mean 'Margin \$' to be another column"),
        (["q1_1"], ["Q1.1", "Q11"], "both match the column 'q1_1'"),
        (["Margin $", "Margin %"], ["Margin"], "lacks the columns"),
    ],
)
def test_a_symbol_is_never_guessed_at(columns, header, message):
    with pytest.raises(HeldError, match=message):
        match_header(header, source_of(*columns))


@pytest.mark.parametrize(
    ("ignore", "header", "positions"),
    [
        ("*", ["id", "Order #"], {"id": 0, "order": 1}),
        ("*%", ["id", "Order %", "Order #"], {"id": 0, "order": 2}),
        ("Order %", ["id", "Order %"], {"id": 0}),
        ("*", ["id", "_order"], {"id": 0}),
    ],
)
def test_a_pattern_to_ignore_leaves_a_declared_column_its_header(ignore, header, positions):
    source = replace(source_of("id", Column("order", TEXT, optional=True)), ignore=(ignore,))
    assert match_header(header, source).positions == positions


def test_an_ingested_table_has_one_column_under_each_punctuation():
    source = source_of("first_name")
    table = Relation(Schema("raw"), "people")
    ingested = replace(source, origin=TableOrigin(table, ingest=Ingest("copy", table.sibling("stage"), "csv")))
    match = match_header(["FIRST_NAME", "First-Name", "First name %"], ingested)
    assert (match.synonyms, match.new_columns) == ({"first_name": [1]}, ("First name %",))


def test_a_header_without_any_declared_column_is_held_even_if_all_are_optional():
    with pytest.raises(HeldError, match="lacks the column 'born'"):
        match_header(["1", "2"], source_of(Column("born", TEXT, optional=True)))
