"""Tells a file's format. A new format is one module with a `Reader`, and one line in `reader_for`."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from dvflow.decoding import decode_chunks
from dvflow.errors import HeldError
from dvflow.intake.compression import compression_of, without_compression_suffix
from dvflow.intake.contents import FileContents, select_rows
from dvflow.intake.delimited import read_delimited
from dvflow.intake.json_files import read_json
from dvflow.intake.parquet import read_parquet
from dvflow.intake.raw_rows import RawRows
from dvflow.model.source import Reading, Source

# A reader takes the unpacked file, its source, and a directory for temporary files.
Reader = Callable[[Path, Source, Path], FileContents]

_START_BYTES = 4096
_JSON_START = re.compile(r'[\s\x1e]*(?:(?:\[\s*)?(?:\{\s*\}[\s,]*)*\{\s*"(?:[^"\\]|\\.)*"\s*:|\[\s*\]\s*$)', re.DOTALL)
_MARKUP_START = re.compile(r"\s*<(?:\?xml|!doctype|html)", re.IGNORECASE)
_JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
# PARE is the start of an encrypted file. The bytes that follow tell both from a header such as PARENT.
_PARQUET_START = rb"PAR1[\x00-\x08\x15\x19]|PARE(?:[\x15\x19]|...\x00)"
_PARQUET_SUFFIXES = (".parquet", ".pq")
# A file in one of these formats has bytes even when it has no rows.
_BINARY_SUFFIXES = (*_PARQUET_SUFFIXES, ".xlsx", ".xlsm", ".xls")
# Spark and Snowflake can write these compressions, which the first bytes do not reveal.
_UNSUPPORTED_COMPRESSIONS = (".snappy", ".lz4", ".deflate", ".raw_deflate", ".br")
_UNSUPPORTED_STARTS = {
    rb"%PDF-": "a PDF",
    rb"Obj\x01": "Avro",
    rb"ORC.{0,60}[\x00-\x08]": "ORC",
    rb"ARROW1\x00\x00": "Arrow or Feather",
    rb"SQLite format 3\x00": "a SQLite database",
    rb".{257}ustar(?:\x00|  \x00)": "a tar archive",
    rb"7z\xbc\xaf\x27\x1c": "a 7z archive",
    rb"Rar!\x1a\x07": "a RAR archive",
    rb"\x04\x22\x4d\x18": "compressed with LZ4",
}


def reader_for(path: Path, name: str, reading: Reading) -> Reader:
    """Choose the reader by the file's first bytes, or by the suffix of `name`, which says what it was meant to be."""
    start = leading_bytes(path)
    suffix = PurePosixPath(without_compression_suffix(name.lower())).suffix
    if not start:
        if suffix in _BINARY_SUFFIXES:
            raise empty_error()
        # Where no header is due, a delivery without rows has no bytes.
        if suffix in _JSON_LINES_SUFFIXES:
            return read_json
        return read_empty if reading.header or suffix == ".json" else read_delimited
    if re.match(_PARQUET_START, start, re.DOTALL) or suffix in _PARQUET_SUFFIXES:
        return read_parquet
    if suffix in _UNSUPPORTED_COMPRESSIONS:
        raise HeldError(
            f"The file's compression, {suffix}, is not supported", "Have it delivered with gzip, or as Parquet."
        )
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):  # the containers of .xlsx and of .xls
        # Imported here to keep openpyxl and xlrd off the start-up path.
        from dvflow.intake.excel import read_excel

        return read_excel
    if compression_of(start):
        raise _unsupported_error("compressed twice")
    for pattern, description in _UNSUPPORTED_STARTS.items():
        if re.match(pattern, start, re.DOTALL):
            raise _unsupported_error(description)
    text = _leading_text(start, reading.encoding)
    if _MARKUP_START.match(text):
        raise _unsupported_error("XML or HTML")
    if suffix == ".json" and len(start) < _START_BYTES and text.isspace():
        return read_empty
    if _JSON_START.match(text) or suffix in (".json", *_JSON_LINES_SUFFIXES):
        return read_json
    return read_delimited


def read_empty(path: Path, source: Source, scratch: Path) -> FileContents:
    """Spark and Redshift write a part of no bytes for a worker that had no rows. Any other empty file is held."""
    if not source.has_parts:
        raise empty_error()
    query = select_rows(source, "range(0)", declared={}, unmapped={}, row_number="CAST(0 AS BIGINT)")
    return FileContents(RawRows(query), header=(), new_columns=(), warnings=())


def empty_error() -> HeldError:
    return HeldError(
        "The file is empty",
        "Have it delivered again. A file without rows still needs its header, or [] if it is JSON. "
        "JSON Lines needs nothing, if its name ends in .jsonl or .ndjson.",
    )


def leading_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(_START_BYTES)


def _leading_text(start: bytes, encoding: str | None) -> str:
    """Only the first piece is decoded, since `start` may end inside a character."""
    try:
        return next(decode_chunks([start], encoding), "")
    except UnicodeError:
        return ""  # the reader will name the line


def _unsupported_error(description: str) -> HeldError:
    return HeldError(
        f"The file is {description}, which dvflow does not read",
        "Deliver it as CSV, .xlsx, JSON or Parquet, or narrow the source's 'files' pattern to leave it out.",
    )
