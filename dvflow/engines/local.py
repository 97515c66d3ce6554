"""A private DuckDB, which reads files on behalf of the other engines."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from dvflow.errors import DvflowError
from dvflow.model.columns import Column

SESSION_SETTINGS = "SET autoinstall_known_extensions = false; SET TimeZone = 'UTC'; SET enable_progress_bar = false; SET preserve_insertion_order = false"


@contextmanager
def local_duckdb() -> Iterator[duckdb.DuckDBPyConnection]:
    with TemporaryDirectory(prefix="dvflow-") as spill, duckdb.connect(config={"temp_directory": spill}) as connection:
        connection.execute(SESSION_SETTINGS)
        yield connection


@contextmanager
def exported(columns: Sequence[Column], query: str, name: str, options: str) -> Iterator[tuple[Path, int]]:
    """The query's rows in a file that lasts as long as the block, and their number."""
    listed = ", ".join('"' + column.name.replace('"', '""') + '"' for column in columns)
    with TemporaryDirectory(prefix="dvflow-") as scratch:
        path = Path(scratch, name)
        target = path.as_posix().replace("'", "''")
        try:
            with local_duckdb() as connection:
                connection.execute("SET preserve_insertion_order = false")
                ((count,),) = connection.execute(
                    f"COPY (SELECT {listed} FROM ({query})) TO '{target}' ({options})"
                ).fetchall()
        except duckdb.Error as error:
            raise DvflowError(
                f"The rows could not be prepared for upload: {str(error).splitlines()[0]}",
                f"Check that {Path(scratch).parent} has room for them.",
            ) from None
        yield path, count
