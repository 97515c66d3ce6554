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

# A reader takes the unpacked file, its source, and a directory for temporary files.
Reader = Callable[[Path, Source, Path], FileContents]

_JSON_START = rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"[^"]*"\s*:'
_UNSUPPORTED_STARTS = {
    rb"\xd0\xcf\x11\xe0": "an old (.xls) or encrypted Excel workbook",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed with something other than gzip",
    rb"\x1f\x8b": "compressed twice",
    rb"%PDF-": "a PDF",
    rb"PARE.*\x00": "encrypted Parquet",
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html)": "XML or HTML",
}


def reader_for(path: Path, name: str) -> Reader:
    """Choose the reader by the file's first bytes, or by the suffix of `name`, which says what it was meant to be."""
    start = leading_bytes(path)
    suffix = PurePosixPath(name.lower().removesuffix(".gz")).suffix
    if not start:
        raise HeldError("The file is empty", "Have it delivered again. A file without rows still needs its header.")
    if re.match(rb"PAR1[\x00-\x08\x15\x19]", start) or suffix in (".parquet", ".pq"):
        return read_parquet
    if start.startswith(b"PK\x03\x04"):
        # Imported here to keep openpyxl off the start-up path.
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


def leading_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(1024)
