"""Tells a file's format. A new format is one module with a `Reader`, and one line in `reader_for`."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from dvflow.errors import HeldError
from dvflow.intake.compression import without_compression_suffix
from dvflow.intake.contents import FileContents, select_rows
from dvflow.intake.delimited import read_delimited
from dvflow.intake.parquet import read_parquet
from dvflow.intake.raw_rows import RawRows
from dvflow.model.source import Source

# A reader takes the unpacked file, its source, and a directory for temporary files.
Reader = Callable[[Path, Source, Path], FileContents]

_JSON_START = rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"[^"]*"\s*:'
# A file in one of these formats has bytes even when it has no rows.
_BINARY_SUFFIXES = (".parquet", ".pq", ".xlsx", ".xlsm", ".xls")
# Spark and Snowflake can write these compressions, which the first bytes do not reveal.
_UNSUPPORTED_COMPRESSIONS = (".snappy", ".lz4", ".deflate", ".raw_deflate", ".br")
_UNSUPPORTED_STARTS = {
    rb"\x1f\x8b": "compressed twice",
    rb"%PDF-": "a PDF",
    rb"PARE.*\x00": "encrypted Parquet",
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html)": "XML or HTML",
}


def reader_for(path: Path, name: str) -> Reader:
    """Choose the reader by the file's first bytes, or by the suffix of `name`, which says what it was meant to be."""
    start = leading_bytes(path)
    suffix = PurePosixPath(without_compression_suffix(name.lower())).suffix
    if not start:
        if suffix in _BINARY_SUFFIXES:
            raise empty_error()
        return read_empty
    if re.match(rb"PAR1[\x00-\x08\x15\x19]", start) or suffix in (".parquet", ".pq"):
        return read_parquet
    if suffix in _UNSUPPORTED_COMPRESSIONS:
        raise HeldError(
            f"The file's compression, {suffix}, is not supported", "Have it delivered with gzip, or as Parquet."
        )
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):  # the containers of .xlsx and of .xls
        # Imported here to keep openpyxl and xlrd off the start-up path.
        from dvflow.intake.excel import read_excel

        return read_excel
    for pattern, description in _UNSUPPORTED_STARTS.items():
        if re.match(pattern, start, re.DOTALL):
            raise HeldError(
                f"The file is {description}, which dvflow does not read",
                "Deliver it as CSV, .xlsx, JSON or Parquet, or narrow the source's 'files' pattern to leave it out.",
            )
    if re.match(_JSON_START, start) or suffix in (".json", ".jsonl", ".ndjson"):
        # Imported here to keep ijson off the start-up path.
        from dvflow.intake.json_records import read_json

        return read_json
    return read_delimited


def read_empty(path: Path, source: Source, scratch: Path) -> FileContents:
    """Spark and Redshift write a part of no bytes for a worker that had no rows. Any other empty file is held."""
    if not source.has_parts:
        raise empty_error()
    query = select_rows(source, "range(0)", declared={}, unmapped={}, row_number="CAST(0 AS BIGINT)")
    return FileContents(RawRows(query), header=(), new_columns=(), warnings=())


def empty_error() -> HeldError:
    return HeldError("The file is empty", "Have it delivered again. A file without rows still needs its header.")


def leading_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(1024)
