"""Reads values that landed before their column was declared, as they would have been read on arrival."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from dvflow.errors import HeldError
from dvflow.intake.contents import NATIVE_POINT, FileContents, identifier, select_rows
from dvflow.intake.delimited.reader import scan
from dvflow.intake.protection import protected_rows
from dvflow.intake.raw_rows import RawRows
from dvflow.intake.spellings import respelled
from dvflow.model.columns import INTEGER, TEXT, Column, ColumnType
from dvflow.model.source import Source

LATE_COLUMNS = (
    Column("dv_position", INTEGER),
    Column("dv_delivered", ColumnType("hash", 32)),
    Column("dv_value", TEXT),
)
_HAS_NATIVE_NUMBERS = re.compile(r"\.(json|jsonl|ndjson|xls[xm]?|parquet|pq)(\.(gz|bz2|xz|zst))?$", re.I)
_IS_DELIMITED = re.compile(r"\.(csv|tsv|psv|txt)(\.(gz|bz2|xz|zst))?$", re.I)


@contextmanager
def treated_values(
    texts: Mapping[Column, Sequence[str]], source: Source, path: str, store: Path | str | None
) -> Iterator[str]:
    """Respell and protect the `texts` that each column had in the file at `path`, and yield a DuckDB query.

    The query has `LATE_COLUMNS`: the column's position in `texts`, the SHA-256 of a text, and the value to land for it.
    """
    source = replace(source, columns=tuple(texts))
    cells = [f"c{position}" for position in range(len(texts))]
    declared = {}
    for column, cell in zip(texts, cells, strict=True):
        expression = f"file.{cell}"
        if column.type.is_numeric and not column.protection:
            expression = _with_native_points(expression, texts[column], source, path)
        declared[column.name] = expression
    with TemporaryDirectory(prefix="dvflow-") as scratch:
        target = Path(scratch, "values.csv")
        with target.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
            writer.writerow(("number", *cells))
            writer.writerows((number, *row) for number, row in enumerate(zip_longest(*texts.values()), 1))
        relation = scan(target, ["number", *cells], ",", "\n")
        query = select_rows(source, relation, declared=declared, unmapped={}, row_number="CAST(file.number AS BIGINT)")
        # The delimiter and the other columns, which may have shown a decimal comma, are no longer known.
        contents = FileContents(RawRows(query), header=(), new_columns=(), warnings=(), suggests_decimal_comma=True)
        contents = respelled(contents, source)
        with protected_rows(contents.rows, source, store) as treated:
            yield " UNION ALL ".join(
                f"SELECT CAST({position} AS BIGINT) AS dv_position, unhex(sha256(file.c{position})) AS dv_delivered,"
                f" r.{identifier(column.name)} AS dv_value FROM {relation}"
                f" JOIN ({treated.query}) r ON r.dv_row_number = CAST(file.number AS BIGINT)"
                f" WHERE file.c{position} IS NOT NULL"
                for position, column in enumerate(texts)
            )


def _with_native_points(value: str, texts: Sequence[str], source: Source, path: str) -> str:
    """Return SQL that marks the decimal point in `value`, if the file's format stores numbers as numbers.

    Landing does not record which values were numbers and which were text, so a value that could be either is refused.
    """
    if _IS_DELIMITED.search(path):  # under any other name, the file's first bytes chose its format
        return value
    has_commas = source.reading.decimal_mark == "," or any(re.fullmatch(r"[-\d.]+,\d+", text) for text in texts)
    if has_commas and any(re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) for text in texts):
        raise HeldError(
            "A value like 1.250 may have been a number, or a text with a thousands separator",
            "Deliver the file again under another name, as a correction.",
        )
    if not _HAS_NATIVE_NUMBERS.search(path):
        return value
    return rf"regexp_replace({value}, '^(-?\d+)\.(\d+)$', '\1{NATIVE_POINT}\2')"
