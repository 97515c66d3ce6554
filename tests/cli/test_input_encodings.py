"""Every file that a person writes for dvflow is decoded alike: by its byte order mark, and otherwise as UTF-8."""

import csv
import io
import json
import os

import pytest

from dvflow import ManifestError
from dvflow.errors import HeldError, UsageError
from dvflow.intake.databricks_commits import without_discarded
from dvflow.intake.exports import UNCHANGED, read_export, write_export
from dvflow.intake.files import find_files
from dvflow.intake.spreadsheets import text_damage
from dvflow.intake.tokens import open_store
from dvflow.lint.inputs import read_sql_file
from dvflow.model.columns import TEXT, Column
from dvflow.model.reject import Reject
from dvflow.model.source import Badge, FileOrigin, Reading, Source
from dvflow.model.vault import Settings
from dvflow.sqlgen.templates import render_file, sources
from tests.intake.support import run
from tests.support.lab import CUSTOMERS, cli, day

MARKED = ["utf-8", "utf-16-le", "utf-16-be"]
# The first line has a letter whose UTF-16 holds the byte of a line feed.
TEXT_OF_3_LINES = "-- Ċ\r\n--\r-- Łódź"
UNREADABLE = {
    "a code page": (b"--\r\n--\r" + "-- Łódź".encode("cp1250"), "Line 3 .* not valid UTF-8"),
    "cut off": (TEXT_OF_3_LINES.encode("utf-16")[:-1], "Line 3 .* not valid UTF-16"),
    "no mark": ("-- a".encode("utf-16-le"), "Line 1 .* NUL"),
}
# Nothing of this describes a file that dvflow or a spreadsheet has written.
ODD_LAYOUT = {"encoding": "cp1250", "delimiter": "|", "quote": "'", "escape": "\\", "header": False}
ODD_LAYOUT |= {"sheet": "Data", "records": "rows"}
AWKWARD = "Łódź, \"a|b\" \\ 'c'"


def marked(text, encoding):
    return f"\ufeff{text}".encode(encoding)


@pytest.mark.parametrize("encoding", MARKED)
def test_a_template_and_a_file_to_lint_are_read_by_their_mark(duck, encoding):
    file = duck.write("own/a.sql", marked(TEXT_OF_3_LINES, encoding))
    settings, expected = Settings(templates=str(file.parent)), "-- Ċ\n--\n-- Łódź"
    assert render_file("a.sql", settings, {}) == expected
    assert sources("a.sql", settings) == [expected]
    assert read_sql_file(file) == (str(file), expected)


@pytest.mark.parametrize(("content", "cause"), UNREADABLE.values(), ids=UNREADABLE)
def test_what_does_not_decode_is_refused_with_its_file_and_line(duck, content, cause):
    included = duck.write("own/included.sql", content)
    duck.write("own/a.sql", "{% include 'included.sql' %}")
    settings = Settings(templates=str(included.parent))
    for read in (
        lambda: render_file("a.sql", settings, {}),
        lambda: sources("included.sql", settings),
        lambda: read_sql_file(included),
    ):
        with pytest.raises(UsageError, match=cause) as refusal:
            read()
        assert "included.sql" in refusal.value.cause
        assert refusal.value.remedy == "Save it as UTF-8."


def test_an_edited_template_is_read_again(duck):
    file = duck.write("own/a.sql", "old")
    settings = Settings(templates=str(file.parent))
    assert render_file("a.sql", settings, {}) == "old"
    duck.write("own/a.sql", "new")
    os.utime(file, (0, 0))
    assert render_file("a.sql", settings, {}) == "new"


@pytest.mark.parametrize(("case", "line"), [("a code page", 3), ("cut off", 3), ("no mark", 1)])
def test_an_included_file_that_does_not_decode_is_named_with_its_line(duck, case, line):
    duck.manifest(CUSTOMERS + "include: [more.yaml]\n").write("more.yaml", UNREADABLE[case][0])
    with pytest.raises(ManifestError, match=rf"more\.yaml:{line}: .* as UTF-8"):
        duck.project  # noqa: B018


@pytest.mark.parametrize("encoding", MARKED)
def test_values_to_forget_are_read_by_their_mark_and_not_by_the_locale(duck, monkeypatch, encoding):
    duck.manifest(CUSTOMERS + "tokens: {path: tokens.sqlite}\n")
    store = open_store(duck.workspace.vault.token_store)
    tokens = store.tokenise(["Łódź", "Zoë"])
    listed = io.BytesIO(marked("Łódź\r\nZoë\r\n", encoding))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(listed, "cp1252"))
    assert cli("erase", duck.path).out == "Erased 2 of 2\n"
    assert [store.reveal(token) for token in tokens] == [None, None]


def test_a_commit_record_of_databricks_may_have_a_mark(duck):
    names = [f"part-0-tid-1-{attempt}.csv" for attempt in "ab"]
    for name in names:
        duck.write(name, "id\n")
    duck.write("_committed_1", marked(json.dumps({"added": names[1:], "removed": []}), "utf-16-le"))
    assert [file.name for file in without_discarded(find_files(duck.directory, "*.csv"))] == names[1:]


def returned(path, save):
    """Export a reject of a source with an odd layout, correct one value, save it by `save`, and read both values."""
    source = Source("s", Badge("b"), FileOrigin("*", Reading(**ODD_LAYOUT)), (Column("a", TEXT), Column("b", TEXT)))
    rejects = [Reject("d1r2", "E_RULE", "", day(1), "f.csv", 2, None, {"a": "Żary", "b": "wrong"})]
    write_export(path, source, rejects)
    with path.open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    csv.writer(text := io.StringIO()).writerows([row, (row | {"b": AWKWARD}).values()])
    path.write_bytes(save(text.getvalue()))
    with read_export(path, source, rejects, None) as corrected:
        return run(f"SELECT a, b FROM ({corrected.query})")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_sources_layout_does_not_apply_to_its_export(tmp_path, encoding):
    assert returned(tmp_path / "fix.csv", lambda text: text.encode(encoding)) == [(UNCHANGED, AWKWARD)]


@pytest.mark.parametrize("encoding", ["cp1250", "cp1252", "mac_roman", "utf-16-le"])
def test_an_export_in_another_encoding_is_refused_with_a_remedy_that_works(tmp_path, encoding):
    with pytest.raises(HeldError, match=r"Line \d") as refusal:
        returned(tmp_path / "fix.csv", lambda text: text.encode(encoding, "replace"))
    assert "'CSV UTF-8'" in refusal.value.remedy
    assert "read.encoding" not in str(refusal.value)


@pytest.mark.parametrize("code_page", ["cp1250", "cp1251", "cp1252", "cp850", "mac_roman"])
def test_an_export_that_was_opened_in_a_code_page_is_recognised(code_page):
    assert "encoding" in text_damage("Łódź 1", "Łódź 1".encode().decode(code_page, "replace"))


@pytest.mark.parametrize(("before", "after"), [("Müller", "Möller"), ("Müller", "Mueller"), ("Омск", "Тула")])
def test_a_corrected_letter_is_no_damage(before, after):
    assert text_damage(before, after) is None


def test_a_sources_layout_does_not_apply_to_the_rows_of_a_trial(duck, trial_vault):
    duck.manifest(CUSTOMERS.replace("    columns:", f"    read: {json.dumps(ODD_LAYOUT)}\n    columns:"))
    vault = trial_vault(duck.path)
    vault.deliver("customers", [{"id": "a", "name": AWKWARD}], applied=day(1))
    assert vault.sql("SELECT id, name FROM landing.customers") == [("a", AWKWARD)]
