"""Replaces personal values by tokens or parts of themselves, before they leave this process."""

from __future__ import annotations

import csv
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from dvflow.engines.duckdb.dialect import DuckDBDialect
from dvflow.engines.local import local_duckdb
from dvflow.engines.raw import RawRows
from dvflow.errors import DvflowError
from dvflow.intake.contents import identifier, path_literal, replacing
from dvflow.intake.tokens import TokenStore, open_store
from dvflow.model.relation import Schema
from dvflow.model.source import Source
from dvflow.sqlgen.protection import WITHHELD, protected

_BATCH = 10_000


@contextmanager
def protected_rows(rows: RawRows, source: Source, store: Path | str | None) -> Iterator[RawRows]:
    columns = source.protected_columns
    if not columns:
        yield rows
        return
    tokenised = [identifier(column.name) for column in columns if column.protection == "token"]
    with local_duckdb() as connection:
        if tokenised:
            texts = ", ".join(f"trim({name}, ' ')" for name in tokenised)
            connection.execute(f"SELECT DISTINCT unnest([{texts}]) FROM ({rows.query}) WHERE dv_surplus IS NULL")
        found = (value for batch in iter(lambda: connection.fetchmany(_BATCH), []) for (value,) in batch)
        with token_table(found if tokenised else (), store) as tokens:
            dialect = DuckDBDialect(Schema(""))
            values = {
                one.name: protected(dialect, f"dv_file.{identifier(one.name)}", one, f"({tokens})") for one in columns
            }
            # In a row with too many values, a personal one may have slid into any column.
            for column in (column for column in source.columns if column.name not in rows.typed):
                usual = values.get(column.name, identifier(column.name))
                values[column.name] = f"CASE WHEN dv_surplus IS NULL THEN {usual} END"
            values["dv_unmapped"] = "CASE WHEN dv_surplus IS NULL THEN dv_unmapped END"
            values["dv_surplus"] = f"CASE WHEN dv_surplus IS NOT NULL THEN '{WITHHELD}' END"
            yield replacing(rows, values)


@contextmanager
def token_table(values: Iterable[str | None], store: Path | str | None) -> Iterator[str]:
    """A DuckDB query for `dv_digest` and `dv_token`. It holds no value, only each one's SHA-256."""
    filled = (value for value in values if value)
    with TemporaryDirectory(prefix="dvflow-") as scratch:
        path = Path(scratch, "tokens.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            write = csv.writer(file, lineterminator="\n").writerows
            write([("digest", "token")])
            while batch := list(islice(filled, _BATCH)):
                digests = (hashlib.sha256(value.encode()).hexdigest() for value in batch)
                write(zip(digests, _tokens(open_store(store), batch), strict=True))
        table = f"read_csv({path_literal(path)}, header = true, all_varchar = true, delim = ',', quote = '\"', escape = '\"')"
        yield f"SELECT unhex(digest) AS dv_digest, token AS dv_token FROM {table}"


def _tokens(store: TokenStore, values: list[str]) -> Sequence[str]:
    try:
        tokens = store.tokenise(values)
    except DvflowError:
        raise
    except Exception as error:  # its message may quote a value
        raise DvflowError(f"The token store raised {type(error).__name__}", "Check the store's own log.") from None
    if len(tokens) != len(values) or not all(tokens):
        raise DvflowError("The token store did not give a token for each value", "Correct its 'tokenise'.")
    return tokens
