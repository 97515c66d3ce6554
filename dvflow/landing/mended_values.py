"""Applies the `read` settings of today to the values of rows that were trapped before the source had them."""

from __future__ import annotations

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from dvflow.intake.delimited.reader import scan
from dvflow.intake.spellings.rejected import Misfit, mendable_columns, mended
from dvflow.model.columns import INTEGER, TEXT, Column
from dvflow.model.source import Source
from dvflow.session import Session
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.null_words import marked_words, unless_null_word
from dvflow.sqlgen.parsing import parsed
from dvflow.sqlgen.tables import nullable

_MENDED = "dv_mended"
_COLUMNS = nullable(dv_mended_origin=INTEGER, dv_mended_position=INTEGER, dv_misfit=TEXT, dv_plain=TEXT)


@dataclass(frozen=True)
class MendedValues:
    """SQL for the values of the reject `r`.

    Attributes:
        stored_names: The name of each column in the table of rejects.
        respelled: The columns that have values in the session's table of plain spellings, by their position in it.
        needs_order: Some dates were left as they are, since they could be read in more than one order.
    """

    dialect: Dialect
    source: Source
    stored_names: Mapping[Column, str]
    respelled: Mapping[Column, int]
    needs_order: bool = False

    @property
    def joins(self) -> list[str]:
        """What must follow `r` in a query that uses `value`."""
        joins = []
        for column, position in self.respelled.items():
            alias = f"{_MENDED}_{position}"
            joins.append(
                f"LEFT JOIN {self.dialect.temporary(_MENDED)} {alias} ON {alias}.dv_mended_origin = r.dv_origin_id"
                f" AND {alias}.dv_mended_position = {position} AND {alias}.dv_misfit = {self._stored(column)}"
            )
        return joins

    def value(self, column: Column) -> str:
        value = self._stored(column)
        words = self.source.reading.null_values
        if column.is_delivered:
            # What obfuscation left of a value may look like one of the words.
            value = unless_null_word(
                self.dialect, value, marked_words(words) if column.protection else words, column.type
            )
        if column not in self.respelled:
            return value
        plain = f"{_MENDED}_{self.respelled[column]}.dv_plain"
        return f"CASE WHEN {value} IS NOT NULL THEN COALESCE({plain}, {value}) END"

    def _stored(self, column: Column) -> str:
        return f"r.{self.dialect.quote(self.stored_names[column])}"


def mended_values(session: Session, source: Source, rejects: str, stored_names: Mapping[Column, str]) -> MendedValues:
    """Respells what it can of the `rejects`, which is SQL for a table. No transaction may be open."""
    dialect, columns = session.dialect, list(mendable_columns(stored_names, source.reading))
    misfits = []
    for column in columns:
        value = f"r.{dialect.quote(stored_names[column])}"
        # In a row with too many values, this one may be another column's.
        is_unread = f"{dialect.is_filled(value)} AND {parsed(dialect, value, column.type)} IS NULL"
        is_misfit = f"r.dv_surplus IS NULL AND {is_unread}"
        found = session.engine.rows(f"SELECT DISTINCT r.dv_origin_id, {value} FROM {rejects} r WHERE {is_misfit}")
        misfits += [Misfit(origin_id, column, text) for origin_id, text in found]
    texts, needs_order = mended(misfits, source.reading)
    positions = {column: position for position, column in enumerate(dict.fromkeys(misfit.column for misfit in texts))}
    if texts:
        _upload(session, [(one.origin_id, positions[one.column], one.text, plain) for one, plain in texts.items()])
    return MendedValues(dialect, source, stored_names, positions, needs_order)


def _upload(session: Session, rows: Sequence[tuple[int, int, str, str]]) -> None:
    names = [column.name for column in _COLUMNS]
    with TemporaryDirectory(prefix="dvflow-") as scratch:
        path = Path(scratch, "mended.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows([names, *rows])
        numbers = ", ".join(f"CAST({name} AS BIGINT) AS {name}" for name in names[:2])
        relation = scan(path, names, ",", "\n")
        session.engine.upload(_MENDED, _COLUMNS, f"SELECT * REPLACE ({numbers}) FROM {relation}")
