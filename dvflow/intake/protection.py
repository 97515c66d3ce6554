"""Replaces personal values by tokens or parts of themselves, before they leave this process."""

from __future__ import annotations

import csv
import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from duckdb import DuckDBPyConnection

from dvflow.engines.duckdb.dialect import DuckDBDialect
from dvflow.engines.local import local_duckdb
from dvflow.intake.contents import identifier, path_literal, replacing
from dvflow.intake.raw_rows import RawRows
from dvflow.intake.tokens import checked_tokens, open_store
from dvflow.model.relation import Schema
from dvflow.model.source import Source
from dvflow.sqlgen.protection import WITHHELD, protected
from dvflow.sqlgen.unreadable import FLAWS, IMPERSONAL

_BATCH_SIZE = 10_000
_MARKS = tuple(flaw.mark for flaw in FLAWS)


@contextmanager
def protected_rows(rows: RawRows, source: Source, store: Path | str | None) -> Iterator[RawRows]:
    """Yield `rows` with the source's protected columns replaced. The query is valid inside the block."""
    if not source.protected_columns:
        yield rows
        return
    token_columns = [column.name for column in source.protected_columns if column.protection == "token"]
    with local_duckdb() as connection:
        values: Iterable[str | None] = ()
        if token_columns:
            trimmed = ", ".join(f"trim({identifier(name)}, ' ')" for name in token_columns)
            connection.execute(f"SELECT DISTINCT unnest([{trimmed}]) FROM ({rows.query}) WHERE dv_surplus IS NULL")
            values = _fetched_values(connection)
        with token_table(values, store) as token_query:
            yield replacing(rows, _protecting_expressions(rows, source, token_query))


def _fetched_values(connection: DuckDBPyConnection) -> Iterator[str | None]:
    while batch := connection.fetchmany(_BATCH_SIZE):
        for (value,) in batch:
            yield value


def _protecting_expressions(rows: RawRows, source: Source, token_query: str) -> dict[str, str]:
    dialect = DuckDBDialect(Schema(""))
    expressions = {}
    for column in source.protected_columns:
        text = f"dv_file.{identifier(column.name)}"
        # An unreadable value keeps its mark, so that its row is still trapped.
        marks = f"WHEN {text} IN ({', '.join(map(dialect.literal, IMPERSONAL))}) THEN {text} "
        marks += " ".join(f"WHEN {flaw.is_in(text)} THEN '{flaw.marked(WITHHELD)}'" for flaw in FLAWS)
        expressions[column.name] = f"CASE {marks} ELSE {protected(dialect, text, column, f'({token_query})')} END"
    # In a row with too many values, a personal one may have slid into any column, so the whole row is withheld.
    for column in source.columns:
        if column.name not in rows.typed:
            expression = expressions.get(column.name, identifier(column.name))
            expressions[column.name] = f"CASE WHEN dv_surplus IS NULL THEN {expression} END"
    expressions["dv_unmapped"] = "CASE WHEN dv_surplus IS NULL THEN dv_unmapped END"
    expressions["dv_surplus"] = f"CASE WHEN dv_surplus IS NOT NULL THEN '{WITHHELD}' END"
    return expressions


@contextmanager
def token_table(values: Iterable[str | None], store: Path | str | None) -> Iterator[str]:
    """Tokenise `values`, and yield a DuckDB query with each one's SHA-256 as `dv_digest` and its `dv_token`.

    The values themselves are not written to the temporary file that the query reads.
    """
    filled = (value for value in values if value and not value.startswith(_MARKS))
    with TemporaryDirectory(prefix="dvflow-") as scratch:
        path = Path(scratch, "tokens.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(("digest", "token"))
            while batch := list(islice(filled, _BATCH_SIZE)):
                digests = (hashlib.sha256(value.encode()).hexdigest() for value in batch)
                writer.writerows(zip(digests, checked_tokens(open_store(store), batch), strict=True))
        options = "header = true, all_varchar = true, delim = ',', quote = '\"', escape = '\"'"
        yield f"SELECT unhex(digest) AS dv_digest, token AS dv_token FROM read_csv({path_literal(path)}, {options})"
