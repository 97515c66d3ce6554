"""Finds the tables in a file for which no columns are declared yet, and the `read` settings that reach them."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import yaml

from dvflow.engines.local import local_duckdb
from dvflow.errors import HeldError
from dvflow.intake.delimited import read_delimited
from dvflow.intake.files import LocalFile
from dvflow.intake.formats import read_empty, reader_for
from dvflow.intake.json_files import read_json
from dvflow.intake.json_files.records import open_records
from dvflow.intake.parquet import read_parquet
from dvflow.intake.reading import FileContents, read_file, unpacked
from dvflow.intake.text_files import as_utf8
from dvflow.model.columns import Column, RowSql
from dvflow.model.source import Badge, FileOrigin, Reading, Source

Format = Literal["delimited", "json", "parquet", "workbook"]

# A reader that stumbles over a quote names the setting that may mend it.
_SUGGESTED_QUOTING = re.compile(r"'read: (\{(?:quote|escape): .*?\})'")
_WRAPPER_KEYS = ("data", "results", "records", "rows", "value")
_ID_KEY = re.compile(r"(^|_)(id|key|no|number)$|[a-z]Id$")
_ROWS_COMPARED = 50
_EMAIL_ADDRESS = re.compile(r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+")
_YEAR_OR_DATE = re.compile(r"(19|20)\d\d(\W\d\d?){0,2}|\d\d?\W\d\d?\W\d{2,4}")


@dataclass(frozen=True)
class FoundTable:
    """A file's table, or one of a workbook's. Of its `contents` the query has expired."""

    format: Format
    reading: Reading
    contents: FileContents
    has_rows: bool


def sample_source(reading: Reading, columns: Sequence[Column] = ()) -> Source:
    """Return a source under which a sample can be read. As in a change feed, a JSON record may be null."""
    return Source("sample", Badge("sample"), FileOrigin("", reading), tuple(columns), deleted_when=RowSql("FALSE"))


def find_tables(file: LocalFile, stated: Reading) -> list[FoundTable]:
    """Read the file as `run` does. Raise `HeldError` if that fails under every setting that can be worked out."""
    format, readings = _readings_to_try(file, stated)
    tables = []
    for reading in readings:
        try:
            tables.append(_read(file, format, reading))
        except HeldError as error:
            tables.append(_read_with_other_quoting(file, format, reading, error))
    return tables


def needs_encoding(file: LocalFile, stated: Reading) -> bool:
    """Whether this is a text file that does not decode unless its encoding is stated."""
    with TemporaryDirectory(prefix="dvflow-") as scratch:
        plain = unpacked(file.path, Path(scratch))
        if reader_for(plain, file.name, stated) in (read_delimited, read_json):
            try:
                as_utf8(plain, Path(scratch, "utf8"))
            except HeldError:
                return True
    return False


def _readings_to_try(file: LocalFile, stated: Reading) -> tuple[Format, list[Reading]]:
    """Return the file's format, and the settings for each table in it."""
    plain_reading = replace(stated, sheet=None, records=None)
    with TemporaryDirectory(prefix="dvflow-") as scratch:
        plain = unpacked(file.path, Path(scratch))
        reader = reader_for(plain, file.name, stated)
        if reader in (read_delimited, read_empty):
            return "delimited", [plain_reading]
        if reader is read_parquet:
            return "parquet", [plain_reading]
        if reader is read_json:
            records = stated.records or _records_path(as_utf8(plain, Path(scratch, "utf8"), stated.encoding))
            return "json", [replace(plain_reading, records=records)]
        # Imported here to keep openpyxl off the start-up path.
        from dvflow.intake.excel import first_rows, visible_sheets

        sheets = [stated.sheet] if stated.sheet else [one for one in visible_sheets(plain) if first_rows(plain, one)]
        # Where no sheet will do, the reader says why.
        return "workbook", [replace(plain_reading, sheet=sheet) for sheet in sheets] or [plain_reading]


def _read(file: LocalFile, format: Format, reading: Reading) -> FoundTable:
    with read_file(file, sample_source(reading), is_respelled=False) as contents, local_duckdb() as connection:
        query = f"SELECT dv_unmapped FROM ({contents.rows.query}) WHERE dv_unmapped IS NOT NULL LIMIT {_ROWS_COMPARED}"
        rows = [list(json.loads(text).values()) for (text,) in connection.execute(query).fetchall()]
    if format in ("delimited", "workbook") and reading.header and _is_data(contents.header, rows):
        return _read(file, format, replace(reading, header=False))
    return FoundTable(format, reading, contents, has_rows=bool(rows))


def _read_with_other_quoting(file: LocalFile, format: Format, reading: Reading, error: HeldError) -> FoundTable:
    suggestion = _SUGGESTED_QUOTING.search(error.remedy)
    if suggestion is None or reading.quote is not None or reading.escape:
        raise error
    setting = yaml.safe_load(suggestion[1])
    if setting.get("quote") == "none":
        setting["quote"] = ""
    try:
        table = _read(file, format, replace(reading, **setting))
    except HeldError:
        raise error from None
    if table.reading.quote == "" and any(name.startswith('"') for name in table.contents.header):
        raise error  # the file does use quotes, so it is damaged
    return table


def _is_data(header: Sequence[str], rows: list[list[str | None]]) -> bool:
    """Whether the first row looks like those below it. Figures and email addresses can show that, but words cannot."""
    look_alikes = []
    for name, values in zip(header, zip(*rows, strict=True), strict=False):
        shapes = {_shape(value) for value in values if value}
        if _is_value(_shape(name)) and _shape(name) in shapes:
            look_alikes.append(name.strip())
        elif name.strip() and shapes and all(map(_is_value, shapes)) and not _is_value(_shape(name)):
            return False  # a word above figures or addresses
    # A pivot table has a column for each year or day.
    is_pivot = len(look_alikes) > 1 and all(map(_YEAR_OR_DATE.fullmatch, look_alikes))
    return bool(look_alikes) and not is_pivot


def _is_value(shape: str) -> bool:
    return "9" in shape or shape == "a@a.a"


def _shape(text: str) -> str:
    """Return A9 for C17, 9 for any number, and a@a.a for any email address."""
    if _EMAIL_ADDRESS.fullmatch(text.strip()):
        return "a@a.a"
    text = re.sub(r"^-(?=\d)", "", text.strip())
    return re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", re.sub(r"\d+([.,]\d+)*", "9", text)))


def _records_path(path: Path) -> str | None:
    with open_records(path, has_tombstones=True) as records:
        first_two = list(islice(records, 2))
    return _path_in(first_two[0]) if len(first_two) == 1 else None


def _path_in(document: dict[str, Any]) -> str | None:
    """Return the path at which a document holds its rows, or None if the document is itself a row."""
    # A single order with a list of its lines is a row, so a list of objects is not proof enough.
    has_id = any(map(_ID_KEY.search, document))
    likeliest_first = sorted(document, key=lambda key: key.lower() not in _WRAPPER_KEYS)
    for key in likeliest_first:
        value = document[key]
        if has_id and key.lower() not in _WRAPPER_KEYS:
            break
        if value and isinstance(value, list) and all(isinstance(row, dict) for row in value):
            return key
        if isinstance(value, dict) and (inner := _path_in(value)):
            return f"{key}.{inner}"
    return None
