"""`read.null_values`, at the readers and in the manifest."""

import json
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

import duckdb
import openpyxl
import pytest

from dvflow.errors import ManifestError
from dvflow.model.columns import BOOLEAN, DATE, FLOAT, INTEGER, JSON, TIMESTAMP, Column, ColumnType
from dvflow.model.source import FileOrigin, Reading
from tests.intake.support import read_bytes, read_only_file, source_of
from tests.support.lab import CUSTOMERS

AMOUNT = Column("amount", ColumnType("decimal", 8, 2))


def source_with(words, *columns):
    return replace(source_of(*columns), origin=FileOrigin("*", Reading(null_values=tuple(words))))


def test_a_word_counts_as_a_whole_value_in_its_own_case(tmp_path):
    text = 'a,other\nNULL,\\N\n NULL ,x\n"\\N",NULL\nNull,\nNULL 2,null\n'
    read = read_bytes(tmp_path, text, source_with(["NULL", "\\N"], "a"))
    assert read.values == [(None,), (None,), (None,), ("Null",), ("NULL 2",)]
    assert read.unmapped == [None, '{"other":"x"}', None, None, '{"other":"null"}']


def test_a_word_is_no_evidence_of_a_convention(tmp_path):
    source = source_with(["-9.9", "12/31/9999"], AMOUNT, Column("day", DATE))
    read = read_bytes(tmp_path, "amount;day\n-9.9;12/31/9999\n1,5;23/01/2024\n1,250;01/02/2024\n", source)
    assert read.values == [(None, None), ("1.5", "2024-01-23"), ("1.250", "2024-02-01")]


def test_a_json_column_is_null_as_a_whole_and_never_changed_inside(tmp_path):
    records = [{"doc": "N/A", "amount": -9.9, "other": -9.9}, {"doc": {"a": "N/A"}, "amount": "N/A"}]
    source = source_with(["N/A", "-9.9"], Column("doc", JSON), AMOUNT)
    read = read_bytes(tmp_path, json.dumps(records), source, "a.json")
    assert (read.values, read.unmapped) == ([(None, None), ('{"a":"N/A"}', None)], [None, None])


def test_a_stored_placeholder_is_compared_by_value(tmp_path):
    duckdb.sql(
        "FROM (VALUES (-999, -999.00, DATE '1900-01-01', TIMESTAMP '1900-01-01', false, 'n'),"
        " (1, 0.5, DATE '2024-03-01', TIMESTAMP '1900-01-01 00:00:01', true, 'x')) t(count, amount, day, seen, ok, a)"
    ).write_parquet(str(tmp_path / "a.parquet"))
    columns = Column("count", INTEGER), AMOUNT, Column("day", DATE), Column("seen", TIMESTAMP), Column("ok", BOOLEAN)
    assert read_only_file(tmp_path, source_with(["-999", "0.504", "1900-01-01", "n"], *columns, "a")).values == [
        (None, None, None, None, False, None),
        (1, Decimal("0.5"), date(2024, 3, 1), datetime(1900, 1, 1, 0, 0, 1), True, "x"),
    ]


def test_a_stored_nan_is_null_under_the_word_that_json_has_for_it(tmp_path):
    floats = "SELECT v AS weight, v AS amount, v AS other FROM unnest(['nan', '1.5']::DOUBLE[]) t(v)"
    duckdb.sql(floats).write_parquet(str(tmp_path / "a.parquet"))
    read = read_only_file(tmp_path, source_with(["NaN"], Column("weight", FLOAT), AMOUNT))
    assert (read.values, read.unmapped) == ([(None, None), ("1.5", "1.5")], [None, '{"other":"1.5"}'])


def test_a_workbooks_cells_are_matched_whatever_they_store(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["a", "amount", "other"], ["NULL", -9.9, -9.9], ["x", 1.5, "NULL"]):
        workbook.active.append(row)
    workbook.save(tmp_path / "a.xlsx")
    read = read_only_file(tmp_path, source_with(["NULL", "-9.9"], "a", AMOUNT))
    assert (read.values, read.unmapped) == ([(None, None), ("x", "1.5")], [None, None])


def with_words(duck, written):
    return duck.manifest(CUSTOMERS.replace("    columns:", f"    read:\n      null_values: {written}\n    columns:"))


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("[NULL]", ("NULL",)),
        ("[null, ~]", ("null", "~")),
        (r"""["\\N", '\n', \0]""", ("\\N", "\\n", "\\0")),
        ('["", " N/A "]', ("N/A",)),
        ("NULL", ("NULL",)),
        ("[-999, '#N/A']", ("-999", "#N/A")),
    ],
)
def test_the_manifest_takes_words_as_they_are_written(duck, written, words):
    assert with_words(duck, written).workspace.source_model("customers").source.reading.null_values == words


@pytest.mark.parametrize(
    ("written", "remedy"),
    [(r'["\N"]', "single quotes"), ("#N/A", "starts with '#'"), ("NULL, N/A", "in a list"), ("[[a]]", "one value")],
)
def test_the_manifest_explains_words_that_yaml_would_change(duck, written, remedy):
    with pytest.raises(ManifestError, match=remedy):
        with_words(duck, written).project.run(duck.db)


def test_a_word_gets_no_token_makes_no_key_and_is_null_at_a_path(duck):
    with_words(duck, "[NULL]").edit(
        "name: text", "name: {type: text, tokenise: true}\n      doc: json\n      size: {type: integer, path: doc.size}"
    )
    duck.edit("badges:", "tokens: {path: tokens.sqlite}\nbadges:")
    duck.deliver(1, 'a,NULL,"{""size"": ""NULL""}"', "NULL,Bo,NULL", header="id,name,doc")
    duck.run()
    assert duck.rows("SELECT name, size FROM landing.customers WHERE NOT dv_is_trapped") == [(None, None)]
    assert duck.rows("SELECT error_code FROM errors.err_customers") == [("E_NULL_KEY",)]
