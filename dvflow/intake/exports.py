"""Writes rejects to a CSV file for a person to correct, and reads the corrected file back.

The file is compared with the rejects, so a value that nobody edited is never parsed a second time.
"""

from __future__ import annotations

import csv
import glob
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from dvflow.engines.local import local_duckdb
from dvflow.errors import HeldError, UsageError
from dvflow.intake.contents import NATIVE_POINT, FileContents, identifier, replacing
from dvflow.intake.corrections import Cell, Corrections, is_moment
from dvflow.intake.delimited.reader import scan
from dvflow.intake.delimited.records import MAX_FIELD_CHARACTERS
from dvflow.intake.files import find_files
from dvflow.intake.protection import protected_rows
from dvflow.intake.raw_rows import RawRows
from dvflow.intake.reading import read_file
from dvflow.intake.spreadsheets import GUARD, guarded, is_value, text_damage
from dvflow.model.columns import DATE, INTEGER, TEXT, Column, header_key
from dvflow.model.reject import Reject
from dvflow.model.source import FileOrigin, Source
from dvflow.sqlgen.protection import WITHHELD

# Stands for a value that is to be taken from the reject. It is a Unicode noncharacter, which no delivery has.
UNCHANGED = "\ufdd1"

_REJECT_COLUMNS = ("dv_reject_id", "error_code", "error_reason", "dv_applied_timestamp", "dv_path")
# Every reader adds a dv_surplus of its own. With the underscore, the name still matches the export's header.
_SURPLUS = "dv_surplus_"
# A spreadsheet that rewrites dates rewrites this one too, which then shows whether it puts the day or the month first.
_DATE_SAMPLE = Column("dv_date_sample", DATE)
_SAMPLE_DATE = "2001-11-23"
_FRACTION = re.compile(r"[+-]?\d*\.\d*([eE][+-]?\d+)?")
_READ_SETTING = re.compile(r"\bread(?:\.\w|: )")
_SAVE_AGAIN = (
    "Save it from the spreadsheet again, as 'CSV UTF-8' or as .xlsx, with the exported header and rows on one sheet."
)


@dataclass(frozen=True)
class Corrected:
    """A corrected export, as a DuckDB query with `columns`. A value that nobody edited is `UNCHANGED`."""

    columns: list[Column]
    query: str
    warnings: tuple[str, ...]


def write_csv(
    path: Path, header: Sequence[Column], rows: Iterable[Sequence[object]], decimal_mark: str | None = None
) -> int:
    """Write a CSV file that is safe to open in a spreadsheet, and return the number of rows."""
    count = 0
    try:
        # The byte-order mark tells Excel that the file is UTF-8.
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(guarded(column.name, TEXT) for column in header)
            for row in rows:
                texts = ("" if value is None else str(value) for value in row)
                cells = zip(texts, header, strict=True)
                writer.writerow(guarded(text, column.type, decimal_mark) for text, column in cells)
                count += 1
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}", "Choose another place.") from None
    return count


def write_export(path: Path, source: Source, rejects: Iterable[Reject]) -> int:
    """Write the rejects to a file that `read_export` reads, and return their number."""
    header = [*(Column(name, TEXT) for name in _REJECT_COLUMNS), *source.columns, Column("dv_surplus", TEXT)]
    sample = []
    if any(map(is_moment, source.columns)):
        header.append(_DATE_SAMPLE)
        sample.append(_SAMPLE_DATE)

    def row(reject: Reject) -> tuple[object, ...]:
        about = reject.id, reject.code, reject.reason, reject.applied_timestamp, reject.path
        values = (_exported(reject.values[column.name], column, source) for column in source.columns)
        return *about, *values, reject.surplus, *sample

    return write_csv(path, header, map(row, rejects), source.reading.decimal_mark)


def _exported(value: str | None, column: Column, source: Source) -> str:
    """Return the text of a value's cell, but for its guard. Numbers get the decimal mark that their source writes."""
    if value is None:
        return ""
    if len(value) >= MAX_FIELD_CHARACTERS or "\0" in value:  # a table can hold it, but no file that dvflow reads
        return WITHHELD
    if source.reading.decimal_mark == "," and column.type.is_numeric and _FRACTION.fullmatch(value):
        return value.replace(".", ",")
    return value


@contextmanager
def read_export(
    path: Path, source: Source, rejects: Iterable[Reject], token_store: Path | str | None
) -> Iterator[Corrected]:
    """Compare a corrected export with the open `rejects`. The query that it yields is valid inside the block."""
    with _without_read_settings():
        contents, rows = _read_rows(path, source)
    edits = _edits(rows, rejects, source, has_semicolons=contents.suggests_decimal_comma)
    names = [column.name for column in source.columns]
    with TemporaryDirectory(prefix="dvflow-") as scratch:
        target = Path(scratch, "corrected.csv")
        header = ["dv_row_number", "dv_reject_id", _SURPLUS, *names]
        with target.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
            writer.writerow(range(len(header)))
            for number, row in rows.items():
                values = (edits.get((number, name), UNCHANGED) for name in (_SURPLUS, *names))
                writer.writerow((number, row["dv_reject_id"].strip(), *values))
        relation = scan(target, header, ",", "\n")
        # Only what was typed is protected: the reject's own values already are.
        as_delivered = RawRows(f"SELECT *, NULL::VARCHAR AS dv_unmapped, NULL::VARCHAR AS dv_surplus FROM {relation}")
        typed_only = {name: f"nullif({identifier(name)}, '{UNCHANGED}')" for name in names}
        with protected_rows(replacing(as_delivered, typed_only), source, token_store) as protected:
            selected = ", ".join(
                f"CASE WHEN file.{name} = '{UNCHANGED}' THEN file.{name} ELSE p.{name} END AS {name}"
                for name in map(identifier, names)
            )
            query = (
                f"SELECT {selected}, file.dv_reject_id, file.{_SURPLUS} AS dv_surplus,"
                f" CAST(file.dv_row_number AS BIGINT) AS dv_row_number FROM {relation}"
                f" JOIN ({protected.query}) p ON p.dv_row_number = file.dv_row_number"
            )
            columns = [Column(name, TEXT) for name in (*names, "dv_reject_id", "dv_surplus")]
            yield Corrected([*columns, Column("dv_row_number", INTEGER)], query, contents.warnings)


@contextmanager
def _without_read_settings() -> Iterator[None]:
    """Replace a remedy that names a `read` setting. Those describe a source's deliveries, and not a returned export."""
    try:
        yield
    except HeldError as error:
        if not _READ_SETTING.search(error.remedy):
            raise
        raise HeldError(error.cause, _SAVE_AGAIN) from None


def _read_rows(path: Path, source: Source) -> tuple[FileContents, dict[int, dict[str, str]]]:
    """Read an export like any delivered file, and return its cells as text, by row number and column."""
    files = find_files(path.parent, glob.escape(path.name))
    if not files:
        raise UsageError(
            f"There is no file {path}", "Export the rejects with `dvflow rejects --export`, and correct them."
        )
    columns = [Column(name, TEXT, optional=name != "dv_reject_id") for name in _REJECT_COLUMNS]
    columns += [Column(name, TEXT, optional=True) for name in (_SURPLUS, _DATE_SAMPLE.name)]
    for column in source.columns:
        columns.append(Column(column.name, column.type if column.type.is_numeric else TEXT, optional=True))
    as_source = replace(source, columns=tuple(columns), origin=FileOrigin(""), applied_column=None)
    with read_file(files[0], as_source, is_respelled=False) as contents, local_duckdb() as connection:
        _refuse_missing_columns(contents.header, source)
        if contents.rows.has_unreadable:
            raise HeldError(
                "A cell holds an error value, or something else that cannot be read", "Correct or empty the cell."
            )
        present = set(map(header_key, contents.header))
        columns = [column for column in columns if header_key(column.name) in present]
        texts = []
        for column in columns:
            text = f"coalesce(CAST({identifier(column.name)} AS VARCHAR), '')"
            texts.append(f"replace({text}, '.', '{NATIVE_POINT}')" if column.name in contents.rows.typed else text)
        query = f"SELECT dv_row_number, dv_surplus, {', '.join(texts)} FROM ({contents.rows.query}) ORDER BY 1"
        rows = {}
        for number, surplus, *cells in connection.execute(query).fetchall():
            if surplus:
                raise HeldError(
                    f"Row {number} has more values than the header", "Put quotes around text that has commas."
                )
            rows[number] = {column.name: cell for column, cell in zip(columns, cells, strict=True)}
        files[0].ensure_unchanged()
    return contents, rows


def _refuse_missing_columns(header: Sequence[str], source: Source) -> None:
    keys = set(map(header_key, header))
    for column in source.columns:
        if header_key(column.name) not in keys:
            raise HeldError(
                f"The header lacks the column '{column.name}'",
                "Keep the exported header. If the source has gained the column since, export the rejects again.",
            )


def _edits(
    rows: Mapping[int, Mapping[str, str]], rejects: Iterable[Reject], source: Source, *, has_semicolons: bool
) -> dict[tuple[int, str], str]:
    """Return the values that a person has changed, by row number and column."""
    row_numbers = {row["dv_reject_id"].strip(): number for number, row in rows.items()}
    edits: dict[tuple[int, str], str] = {}
    changed: list[Cell] = []
    samples: dict[str, Cell] = {}
    for reject in rejects:
        if (number := row_numbers.get(reject.id)) is None:
            continue
        row = rows[number]
        if _SURPLUS in row and _is_surplus_edited(number, row[_SURPLUS], reject):
            edits[number, _SURPLUS] = ""
        if sample := row.get(_DATE_SAMPLE.name):
            samples[sample] = Cell(number, _DATE_SAMPLE, _SAMPLE_DATE, sample)
        for column in source.columns:
            if cell := _changed_cell(number, row, column, reject, source):
                changed.append(cell)
    corrections = Corrections(
        [*changed, *samples.values()],
        source.reading,
        has_semicolons=has_semicolons,
        keeps_iso_dates=list(samples) == [_SAMPLE_DATE],
    )
    for cell in sorted(changed, key=lambda cell: cell.row_number):
        value = corrections.value(cell)
        if value is None:
            continue
        if not cell.column.is_delivered:
            inputs = cell.column.expression.reads if cell.column.expression else cell.column.path[:1]
            raise HeldError(
                f"{cell.place} was changed, but it is taken from {', '.join(map(repr, inputs)) or 'the manifest'}",
                "Undo that, and correct the value there.",
            )
        edits[cell.row_number, cell.column.name] = value
    return edits


def _changed_cell(number: int, row: Mapping[str, str], column: Column, reject: Reject, source: Source) -> Cell | None:
    """Describe a cell, unless it has come back as it was exported."""
    stored, text = reject.values[column.name] or "", row[column.name]
    exported = _exported(stored, column, source)
    if text.strip() == WITHHELD or text == GUARD + exported or not (text.strip() or stored.strip()):
        return None
    applied = row.get("dv_applied_timestamp", "")
    row_lost_guards = bool(applied) and not applied.startswith(GUARD)
    if text == exported:
        if exported.startswith(GUARD) and not row_lost_guards:
            raise HeldError(
                f"In row {number}, '{column.name}' has lost one of two apostrophes, which a spreadsheet may have taken",
                "Put it back to keep the value, or remove the other one too.",
            )
        return None
    # An apostrophe that guards nothing is part of what was typed, as in 't Hooft.
    rest = text.removeprefix(GUARD)
    was_guarded = guarded(exported, column.type, source.reading.decimal_mark) != exported
    needs_guard = is_value(rest) or guarded(rest, TEXT) != rest or text_damage(stored, rest) is not None
    is_guarded = rest != text and (was_guarded or needs_guard or column.type != TEXT)
    return Cell(
        number,
        column,
        stored,
        rest if is_guarded else text,
        is_guarded=is_guarded,
        row_lost_guards=row_lost_guards,
        is_at_fault=reject.code == "E_TYPE" and reject.reason.startswith(f"{column.name} "),
        may_have_moved=reject.surplus is not None,
    )


def _is_surplus_edited(number: int, text: str, reject: Reject) -> bool:
    """Tell whether the surplus values were taken away. They are never landed, so no other change counts."""
    if text.strip() and reject.surplus is None:
        raise HeldError(
            f"Row {number} has a value under dv_surplus, so its values may have slid into other columns",
            "Put each value under its own header.",
        )
    return not text.strip()
