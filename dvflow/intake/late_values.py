"""Values that landed before their column was declared, read as they would be on arrival."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from dvflow.engines.raw import RawRows
from dvflow.errors import HeldError
from dvflow.intake.contents import NATIVE_POINT, FileContents, identifier, select_rows
from dvflow.intake.delimited.reader import scan
from dvflow.intake.protection import protected_rows
from dvflow.intake.spellings import respelled
from dvflow.model.columns import INTEGER, TEXT, Column, ColumnType
from dvflow.model.source import Source

LATE_COLUMNS = (
    Column("dv_position", INTEGER),
    Column("dv_delivered", ColumnType("hash", 32)),
    Column("dv_value", TEXT),
)
_HAS_NATIVE_NUMBERS = re.compile(r"\.(json|jsonl|ndjson|xlsx|parquet|pq)(\.gz)?$", re.I)


@contextmanager
def treated_values(
    texts: Mapping[Column, Sequence[str]], source: Source, path: str, store: Path | str | None
) -> Iterator[str]:
    """A DuckDB query with `LATE_COLUMNS`: for each column of `texts`, what to land for each text, by its SHA-256."""
    source = replace(source, columns=tuple(texts))
    cells = [f"c{position}" for position in range(len(texts))]
    declared = {
        column.name: _with_native_points(f"file.{cell}", texts[column], source, path)
        if column.type.is_numeric and not column.protection
        else f"file.{cell}"
        for column, cell in zip(texts, cells, strict=True)
    }
    with TemporaryDirectory(prefix="dvflow-") as scratch:
        with (target := Path(scratch, "values.csv")).open("w", encoding="utf-8", newline="") as file:
            rows = ((number, *row) for number, row in enumerate(zip_longest(*texts.values()), 1))
            csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows([("number", *cells), *rows])
        relation = scan(target, ["number", *cells], ",", "\n")
        query = select_rows(source, relation, declared=declared, unmapped={}, row_number="CAST(file.number AS BIGINT)")
        with protected_rows(respelled(FileContents(RawRows(query), (), (), ()), source).rows, source, store) as read:
            yield " UNION ALL ".join(
                f"SELECT CAST({position} AS BIGINT) AS dv_position, unhex(sha256(file.c{position})) AS dv_delivered,"
                f" r.{identifier(column.name)} AS dv_value FROM {relation}"
                f" JOIN ({read.query}) r ON r.dv_row_number = CAST(file.number AS BIGINT) WHERE file.c{position} IS NOT NULL"
                for position, column in enumerate(texts)
            )


def _with_native_points(value: str, texts: Sequence[str], source: Source, path: str) -> str:
    """Landing has forgotten which of a file's values were numbers, and which were text."""
    if not _HAS_NATIVE_NUMBERS.search(path):
        return value
    if source.reading.decimal_mark == "," and any(re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) for text in texts):
        raise HeldError(
            "A value like 1.250 may have been a number, or a text with a thousands separator",
            "Deliver the file again under another name, as a correction.",
        )
    return rf"regexp_replace({value}, '^(-?\d+)\.(\d+)$', '\1{NATIVE_POINT}\2')"
