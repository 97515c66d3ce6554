"""Writes the data that a program hands over as a JSON Lines file, which then lands as any other file does."""

from __future__ import annotations

import errno
import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TextIO

from dvflow.errors import TransientError, UsageError
from dvflow.intake.files import local_file
from dvflow.intake.found_file import FoundFile
from dvflow.intake.header import columns_by_key, declared_columns
from dvflow.intake.json_files.values import UnfitValueError, as_json, cell_text
from dvflow.intake.pushed.frames import rows_of
from dvflow.intake.pushed.values import plain_value, without_noise
from dvflow.model.columns import TEXT, ColumnType, header_key, header_spelling, leading_underscores
from dvflow.model.source import Source

__all__ = ["written"]


class _Header(NamedTuple):
    json_key: str
    type: ColumnType | None  # None if the manifest does not declare it
    is_ignored: bool


@contextmanager
def written(data: object, source: Source, name: str) -> Iterator[tuple[FoundFile, str]]:
    """Yield a file of that name, which lasts as long as the block, and the digest of the data in it.

    The digest is stored, so its recipe must stay. It covers the values that would land, with any noise of their floats,
    and not the order of the rows or of the columns.
    """
    with TemporaryDirectory(prefix="dvflow-") as scratch:
        path = Path(scratch, "rows.jsonl")
        try:
            with path.open("w", encoding="utf-8") as output:
                row_digests = _write_rows(data, source, output)
                if not row_digests:
                    output.write("[]")
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise TransientError(
                "There is no room for a temporary copy of the data",
                f"Free space in {Path(scratch).parent}, or point TMPDIR at a larger disk.",
            ) from error
        file = local_file(path, name)
        assert file is not None
        yield file, hashlib.sha256(b"".join(sorted(row_digests))).hexdigest()


def _write_rows(data: object, source: Source, output: TextIO) -> list[bytes]:
    """Return a digest of each row."""
    header_of = cache(partial(_header, source))
    identities_of = list if "$" in columns_by_key(source) else lru_cache(partial(_identities, _declared(source)))
    digests = []
    for number, row in enumerate(rows_of(data), 1):
        members, cells = [], []
        for (name, given), identity in zip(row.items(), identities_of(tuple(map(str, row))), strict=True):
            header = header_of(name)
            try:
                value = None if header.is_ignored else plain_value(given, header.type, source.timezone)
                members.append(f"{header.json_key}:{as_json(without_noise(given, value, header.type))}")
            except UnfitValueError as error:
                raise UsageError(f"In row {number}, the column {name!r} {error.cause}", error.remedy) from None
            if text := cell_text(value, header.type or TEXT):
                cells.append((identity, text))
        output.write(f"{{{','.join(members)}}}\n")
        digests.append(hashlib.sha256(json.dumps(sorted(cells)).encode()).digest())
    return digests


def _declared(source: Source) -> Counter[str]:
    """Count the columns that each bare name could mean."""
    declared = Counter[str]()
    for column in source.columns:
        declared.update({_bare(spelling) for spelling in (column.name, *column.aliases)})
    return declared


def _identities(declared: Counter[str], names: tuple[str, ...]) -> list[str]:
    """What stands for each of a row's names in the digest.

    Punctuation counts only where it decides which values a declared column gets, as for `Margin $` and `Margin %`.
    """
    bare_names = list(map(_bare, names))
    given = Counter(bare_names)
    identities = []
    for name, bare in zip(names, bare_names, strict=True):
        is_contested = declared[bare] > 1 or (declared[bare] and given[bare] > 1)
        identities.append(header_spelling(name) if is_contested else bare)
    return identities


@lru_cache(maxsize=4096)
def _bare(name: str) -> str:
    return "_" * leading_underscores(name) + header_key(name)


def _header(source: Source, name: object) -> _Header:
    if not isinstance(name, str | Integral):
        raise UsageError(
            f"A column's name is a {type(name).__name__}, and not text", "Give each column one name, as a string."
        )
    name = str(name)
    (column,) = declared_columns([name], source)
    keeps_whole_rows = "$" in columns_by_key(source)
    return _Header(
        json_key=json.dumps(name),
        type=column.type if column else None,
        is_ignored=column is None and source.ignores(name) and not keeps_whole_rows,
    )
