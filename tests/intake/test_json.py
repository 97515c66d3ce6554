import json
from dataclasses import replace

import pytest

from dvflow.errors import HeldError
from dvflow.intake.json_files.records import open_records
from dvflow.model.columns import FLOAT, JSON, TEXT, Column
from tests.intake.support import read_bytes, source_of

EVERY_TOKEN = r'[{"a": -1.5e+3, "b": [true, false, null, NaN, -Infinity], "c": "\u00e9\ud83d\ude00\\\"", "d": {}}, {}]'


def ids(directory, data, name="a.json", **settings):
    return [value for (value,) in read_bytes(directory, data, source_of("id", **settings), name).values]


def parsed(directory, text, records_path=None):
    (directory / "a.json").write_bytes(text.encode())
    with open_records(directory / "a.json", records_path) as records:
        return list(records)


@pytest.mark.parametrize(
    "text",
    [
        '{"id": "a"}\r\n\r\n{"id": "b"}\r\n \r\n',
        '{"id": "a"}{"id": "b"}',
        '[{"id": "a"}]\n[]\n[{"id": "b"}]',
        '[{"id": "a"}]\n{"id": "b"}',
        '\ufeff{"id": "a"}\n\ufeff{"id": "b"}\n',
        '\x1e{"id": "a"}\n\x1e{"id": "b"}\n',
        '{"id": "a"}\n{"ID": "b"}\n',
        " " * 5000 + '[{"id": "a"}, {"id": "b"}]',
    ],
    ids=range(8),
)
def test_layouts(tmp_path, text):
    assert ids(tmp_path, text) == ["a", "b"]


@pytest.mark.parametrize(("encoding", "stated"), [("utf-16", None), ("utf-8-sig", None), ("utf-16-be", "utf-16be")])
def test_json_is_known_by_its_text_whatever_its_name(tmp_path, encoding, stated):
    text = json.dumps([{'a"': 1, "id": "😀" * 3000}], ensure_ascii=False, indent=2)
    assert ids(tmp_path, text.encode(encoding), "export.txt", encoding=stated) == ["😀" * 3000]


def test_numbers_keep_every_digit(tmp_path):
    numbers = {
        "-0": "-0",
        "1.10": "1.10",
        "1.5E3": "1500",
        "1e-7": "0.0000001",
        "1e400": "1E+400",
        "1e99999999999999999999": "1e99999999999999999999",
        "9" * 50: "9" * 50,
        "0.1234567890123456789012345678901234567890123": "0.1234567890123456789012345678901234567890123",
    }
    lines = "".join(f'{{"id": {number}, "inner": [{number}]}}\n' for number in numbers)
    reading = read_bytes(tmp_path, lines, source_of("id", Column("inner", JSON)), "a.jsonl")
    assert reading.values == [(text, f"[{text}]") for text in numbers.values()]


def test_an_undeclared_key_that_resembles_a_declared_one_keeps_its_own_values(tmp_path):
    reading = read_bytes(tmp_path, '{"_size": 1.5}\n{"size": 2.5}', source_of(Column("size", FLOAT)), "a.jsonl")
    assert (reading.values, reading.unmapped) == ([(None,), ("2.5",)], ['{"_size":"1.5"}', None])


def test_records_may_use_different_aliases(tmp_path):
    source = source_of(Column("mail", TEXT, aliases=("e-mail",)))
    assert read_bytes(tmp_path, '{"Mail": "a"}\n{"e-mail": "b"}', source, "a.jsonl").values == [("a",), ("b",)]


def test_what_no_engine_stores_is_kept_as_its_escape_outside_the_declared_columns(tmp_path):
    text = r'{"id": "a", "new": "x\ud83d\u0000", "k\udc00\u0000": 1, "skipped": "\u0000"}'
    reading = read_bytes(tmp_path, text, replace(source_of("id"), ignore=("skipped",)), "a.json")
    assert json.loads(reading.unmapped[0]) == {"new": r"x\ud83d\u0000", r"k\udc00\u0000": "1"}
    assert not reading.contents.rows.has_unreadable
    (warning,) = reading.contents.warnings
    assert "'new'" in warning


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"id": 1}\n\n{"id": secret}\n{"id": 3}', "Record 2 on line 3 is malformed: expecting value at character 8"),
        ('{"id": 1\n{"id": 2}\n', "Record 1 on line 1 is malformed: expecting ',' delimiter at character 1 of line 2"),
        ('{"id": "secret\n{"id": 2}\n', "Record 1 on line 1 is malformed: invalid control character"),
        ('{"id": "\\x"}', r"malformed: invalid \\escape"),
        ('{"id": 01}', "malformed"),
        ("{'id': 1}", "double quotes"),
        ('[{"id": 1} {"id": 2}]', "The JSON is malformed: expecting ',' delimiter at character 12 of line 1"),
        ('{"id": 1}\n{"id": "secr', "Record 2 on line 2 is cut off"),
        ('{"id": 1}\n7', "Record 2 on line 2 is not a JSON object"),
        ('{"id": 1}\n{"id": {"a": 1, "a": 1}}', "Record 2 on line 2 has an object with the key 'a' twice"),
        ('{"id": {"secret@x": 1, "secret@x": 1}}', "a key twice"),
        ('{"id": 1}\n{"id": 2, "ID": 3}', "Record 2 on line 2 has the keys 'id' and 'ID', which both match"),
        ('{"id $": 1}\n{"id %": 2}', "both match"),
        ('[{"id": 1},\n]', "trailing comma"),
        ('// secret\n{"id": 1}', "no comments"),
        ('{"page": [{"n": 1}], "data": {"rows": [{"id": 1}]}}', "lacks the column 'id'.*records: data.rows"),
        (" \n", "is empty"),
    ],
)
def test_holds(tmp_path, text, cause):
    with pytest.raises(HeldError, match=cause) as raised:
        ids(tmp_path, text)
    assert "secr" not in str(raised.value)
    assert ("cut off" in str(raised.value)) == ("cut off" in cause)


def test_a_document_that_ends_anywhere_too_soon_is_cut_off(tmp_path):
    text = f'{{"before": {EVERY_TOKEN}, "rows": {EVERY_TOKEN}, "after": 1.5e3}}'
    for end in range(1, len(text)):
        with pytest.raises(HeldError, match="is cut off"):
            parsed(tmp_path, text[:end], "rows")


def test_the_end_of_a_chunk_may_fall_anywhere(tmp_path, monkeypatch):
    text = f'{{"count": 12345.5e10,\n"before": {EVERY_TOKEN},\n"rows": {EVERY_TOKEN}}}\n'
    whole = parsed(tmp_path, text, "rows")
    assert whole[0]["c"] == 'é😀\\"'
    for size in range(1, len(text)):
        monkeypatch.setattr("dvflow.intake.json_files.stream._CHUNK_CHARACTERS", size)
        assert parsed(tmp_path, text, "rows") == whole
        with pytest.raises(HeldError, match=r"Record 3 on line 4 is malformed: .* at character 17 of line 4"):
            parsed(tmp_path, text + '{"rows": [{"a": ?}]}', "rows")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.b", '{"x": {"b": [{"id": 0}]}, "a": {"b": [{"id": 1}], "bb": [{"id": 0}]}} {"a": {"b": [{"id": 2}]}}'),
        ("odata.value", '{"odata.value": [{"id": 1}, {"id": 2}]}'),
        ("item.rows", '[{"rows": [{"id": 1}]}, {"rows": [{"id": 2}]}]'),
    ],
)
def test_the_path_of_the_records(tmp_path, path, text):
    assert ids(tmp_path, text, records=path) == ["1", "2"]


def test_a_document_without_the_array_is_reported(tmp_path):
    source = source_of("id", records="rows")
    reading = read_bytes(tmp_path, '{"rows": []}\n{"error": "Too many requests"}', source, "a.json")
    assert reading.contents.warnings == ("1 of its 2 documents had no array at 'rows', and so gave no rows",)
    with pytest.raises(HeldError, match="no array at 'rows'"):
        read_bytes(tmp_path, '{"rows": {"id": 1}}', source, "a.json")


def test_what_stands_beside_the_records_may_be_larger_than_a_record(tmp_path, monkeypatch):
    monkeypatch.setattr("dvflow.intake.json_files.stream._CHUNK_CHARACTERS", 50)
    monkeypatch.setattr("dvflow.intake.json_files.stream.MAX_RECORD_BYTES", 100)
    text = json.dumps({"included": {"all": [{"id": "x"}] * 100}, "rows": [{"id": "a"}] * 100})
    assert parsed(tmp_path, text, "rows") == [{"id": "a"}] * 100


def test_many_records_that_would_each_land_with_many_keys_are_held(tmp_path):
    text = json.dumps({"id": 1, "k" * 100_000: 1}) + "{}" * 11_000
    with pytest.raises(HeldError, match="expands beyond the limit"):
        ids(tmp_path, text)


def test_a_key_in_other_punctuation_is_another_column_only_beside_the_declared_one(tmp_path):
    first = '{"email": "a", "e-mail": "b"}\n'
    assert read_bytes(tmp_path, first, source_of("email"), "a.jsonl").unmapped == ['{"e-mail":"b"}']
    mixed = '{"email": "a"}\n{"e-mail": "b"}\n'
    with pytest.raises(HeldError, match=r"Record 2 .*'e-mail', where other records have 'email'.*'aliases'"):
        read_bytes(tmp_path, mixed, source_of("email"), "a.jsonl")
    aliased = source_of(Column("email", TEXT, aliases=("e-mail",)))
    assert read_bytes(tmp_path, mixed, aliased, "a.jsonl").values == [("a",), ("b",)]
