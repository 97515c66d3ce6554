"""Tells a file's format. A new format is one module with a `Reader`, and one line in `reader_for`."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from dvflow.errors import HeldError
from dvflow.intake.contents import FileContents
from dvflow.intake.delimited import read_delimited
from dvflow.intake.parquet import read_parquet
from dvflow.model.source import Source

# Takes the unpacked file, its source, and a directory for temporary files.
Reader = Callable[[Path, Source, Path], FileContents]

_EXCEL = "an Excel workbook"
_UNSUPPORTED_SUFFIXES = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls"], _EXCEL),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "JSON"),
}
_UNSUPPORTED_STARTS = {
    rb"PK\x03\x04": f"a ZIP archive or {_EXCEL}",
    rb"\xd0\xcf\x11\xe0": _EXCEL,
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed with something other than gzip",
    rb"\x1f\x8b": "compressed twice",
    rb"%PDF-": "a PDF",
    rb"PARE.*\x00": "encrypted Parquet",
    rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"[^"]*"\s*:': "JSON",
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html)": "XML or HTML",
}


def reader_for(path: Path, name: str) -> Reader:
    """The bytes decide; the name only says what a file was meant to be."""
    start = leading_bytes(path)
    suffix = PurePosixPath(name.lower().removesuffix(".gz")).suffix
    if not start:
        raise HeldError("The file is empty", "Have it delivered again. A file without rows still needs its header.")
    if re.match(rb"PAR1[\x00-\x08\x15\x19]", start) or suffix in (".parquet", ".pq"):
        return read_parquet
    by_start = (kind for pattern, kind in _UNSUPPORTED_STARTS.items() if re.match(pattern, start, re.DOTALL))
    if kind := _UNSUPPORTED_SUFFIXES.get(suffix) or next(by_start, None):
        raise HeldError(
            f"The file is {kind}, which dvflow does not read",
            "Deliver it as CSV or Parquet, or narrow the source's 'files' pattern to leave it out.",
        )
    return read_delimited


def leading_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(1024)
