"""Finds the headers of a file for which no columns are declared yet."""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from dvflow.errors import DvflowError, HeldError
from dvflow.intake.delimited import read_delimited
from dvflow.intake.delimited.encoding import as_utf8
from dvflow.intake.delimited.layout import MAX_HEADER_LINE
from dvflow.intake.delimited.records import DELIMITERS
from dvflow.intake.formats import reader_for
from dvflow.intake.json_records import read_json, records
from dvflow.intake.parquet import read_parquet
from dvflow.intake.reading import unpacked

_RECORDS_SAMPLED = 10_000
_WRAPPERS = ("data", "results", "records", "rows", "value")


def headers(path: Path) -> tuple[list[str], str | None]:
    """And, of a JSON document that wraps its rows, the key that they are under."""
    with TemporaryDirectory(prefix="dvflow-") as scratch:
        plain = unpacked(path, Path(scratch))
        reader = reader_for(plain, path.name)
        if reader in (read_json, read_delimited):
            plain = as_utf8(plain, Path(scratch, "utf8"))[0]
        try:
            if reader is read_json:
                return _of_json(plain)
            of = _of_parquet if reader is read_parquet else _of_text if reader is read_delimited else _of_workbook
            return of(plain), None
        except DvflowError:
            raise
        except Exception as error:  # each format's parser has errors of its own
            raise HeldError("The file is cut off or malformed", "Try a whole one.") from error


def _of_json(path: Path) -> tuple[list[str], str | None]:
    sample = list(islice(records(path, None), _RECORDS_SAMPLED))
    members = sample[0].items() if len(sample) == 1 else ()
    lists = [key for key, one in members if isinstance(one, list) and all(isinstance(row, dict) for row in one)]
    # A lone order with its lines is a row, and no wrapper.
    wrapper = next((key for key in lists if (key.lower() in _WRAPPERS or len(members) == 1) and "." not in key), None)
    return list({key: 0 for record in (sample[0][wrapper] if wrapper else sample) for key in record}), wrapper


def _of_parquet(path: Path) -> list[str]:
    from dvflow.engines.local import local_duckdb

    with local_duckdb() as connection:
        query = "DESCRIBE FROM read_parquet(?, hive_partitioning = false)"
        return [row[0] for row in connection.execute(query, [str(path)]).fetchall()]


def _of_workbook(path: Path) -> list[str]:
    import openpyxl

    with path.open("rb") as stream:
        sheet = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets[0]
        rows = islice(sheet.iter_rows(values_only=True), MAX_HEADER_LINE)
        return _header_among(["" if cell is None else str(cell) for cell in row] for row in rows)


def _of_text(path: Path) -> list[str]:
    with path.open(encoding="utf-8-sig", newline="") as stream:
        lines = [line for line in islice(stream, MAX_HEADER_LINE) if not line.lower().lstrip('"').startswith("sep=")]
    return max((_header_among(csv.reader(lines, delimiter=one)) for one in DELIMITERS), key=len)


def _header_among(rows: Iterable[Sequence[str]]) -> list[str]:
    """The first row that is as full as most are. Titles above it are narrower."""
    lines = [(cells, row) for row in rows if (cells := [cell.strip() for cell in row if cell.strip()])]
    widths = Counter(len(cells) for cells, _ in lines)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    for cells, row in lines:
        lacks_only_the_index = len(cells) == usual - 1 and [cell.strip() for cell in row] == ["", *cells]  # from pandas
        if len(cells) >= usual or lacks_only_the_index:
            return cells
    return []
