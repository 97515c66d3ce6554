"""Says why a Parquet file cannot be read. DuckDB's own message may quote a value, so it is never passed on."""

from __future__ import annotations

import os
import re
from pathlib import Path

import duckdb

from dvflow.errors import HeldError
from dvflow.intake.json_files.values import MAX_DEPTH
from dvflow.intake.parquet.schema import LEAVE_IT_OUT

UNREADABLE = (duckdb.Error, UnicodeDecodeError)
NOT_THE_FILES_FAULT = (duckdb.InterruptException, duckdb.OutOfMemoryException)
_MAGIC = b"PAR1"
_ENCRYPTED_MAGIC = b"PARE"
_DELIVER_AGAIN = "Have it delivered again."
_WITHOUT_ENCRYPTION = "Have it delivered without encryption."
_AS_JSON = "Have it delivered as JSON text."
# By a pattern in DuckDB's message: the cause, which goes on from the name of the file or a column, and the remedy.
_KNOWN_FAULTS = {
    r"Invalid string encoding": ("holds text that is not valid UTF-8", "Have it written as UTF-8."),
    r"Invalid JSON found": ("is marked as JSON, and holds a value that is not", "Have it written as plain text."),
    r"File .*is encrypted": ("is encrypted", _WITHOUT_ENCRYPTION),
    r"BYTE_STREAM_SPLIT encoding is only": (
        "has the encoding BYTE_STREAM_SPLIT, which DuckDB does not read for decimals and other bytes of a fixed length",
        "Have it written with another encoding.",
    ),
    r"Unsupported (page )?encoding": (
        "has an encoding that DuckDB does not read",
        "Have it written with the writer's default encodings.",
    ),
    r"Unsupported compression codec": (
        "has a compression that DuckDB does not read, such as LZO",
        "Have it written with Snappy, gzip or Zstandard.",
    ),
    r"timestamp is out of range|Could not convert Timestamp": (
        "holds a timestamp far beyond the years 1 to 9999",
        "Correct it, or have it delivered as text.",
    ),
    r"MAP_KEY_VALUE requires two": ("has a map without values, which DuckDB does not read", _AS_JSON),
    r"the Variant column must|Partially shredded": ("has a VARIANT in a layout that DuckDB does not read", _AS_JSON),
    r"Geoparquet": ("has GeoParquet metadata that DuckDB does not read", "Have its geometry delivered as text."),
    r"schema is nested more than": (f"has a column that is nested more than {MAX_DEPTH} deep", "Give it less nesting."),
    r"^INTERNAL Error": ("makes DuckDB fail with an internal error", "Have it written with plainer types, or as CSV."),
    r"Need at least one non-root column": ("has no columns", "A file without rows still needs its columns."),
}


def refuse_by_its_ends(path: Path) -> None:
    """A whole Parquet file starts and ends with the same four bytes."""
    with path.open("rb") as stream:
        start = stream.read(len(_MAGIC))
        size = stream.seek(0, os.SEEK_END)
        stream.seek(max(len(_MAGIC), size - len(_MAGIC)))
        end = stream.read()
    if start == _ENCRYPTED_MAGIC:
        raise HeldError("The Parquet file is encrypted", _WITHOUT_ENCRYPTION)
    if not _MAGIC.startswith(start):
        raise HeldError(
            "The file is named as Parquet, but is in another format",
            "Have it delivered as Parquet, or give it the suffix of its format.",
        )
    if end != _MAGIC:
        raise HeldError("The Parquet file does not end with its footer, so it is cut off or added to", _DELIVER_AGAIN)


def unreadable_error(error: Exception, column: str | None = None) -> HeldError:
    """Describe an error that DuckDB raised on a column, or on the file's footer."""
    subject = "The Parquet file" if column is None else f"The column {column!r}"
    cause = "is corrupt, or uses a feature that DuckDB does not read"
    remedy = "Have the file delivered again, or written with the writer's default settings."
    for pattern, fault in _KNOWN_FAULTS.items():
        if re.search(pattern, str(error)):
            cause, remedy = fault
            break
    return HeldError(f"{subject} {cause}", remedy if column is None else f"{remedy} {LEAVE_IT_OUT}")
