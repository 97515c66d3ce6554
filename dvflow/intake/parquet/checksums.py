"""Verifies the checksums of a Parquet file's pages. Spark and Hive write them, and DuckDB ignores them."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from typing import BinaryIO

from dvflow.errors import HeldError
from dvflow.intake.parquet.chunks import Chunk
from dvflow.intake.parquet.scan import Scan

# A page starts with a struct in Thrift's compact protocol. These are its types, and the numbers of two fields.
_BOOLEANS = (1, 2)
_INTEGERS = (4, 5, 6)
_BYTES = 8
_STRUCT = 12
_PAGE_SIZE = 3
_CHECKSUM = 4
_MAX_INTEGER_BITS = 70


class _UnknownHeaderError(Exception):
    """DuckDB judges a header that is damaged, or that has a kind of field which none has today."""


def refuse_damaged_pages(scan: Scan, chunks: Sequence[Chunk]) -> None:
    file_bytes = scan.path.stat().st_size
    with scan.path.open("rb") as file:
        for chunk in chunks:
            is_in_file = 0 < chunk.start < chunk.start + chunk.stored_bytes <= file_bytes  # or DuckDB refuses it
            if is_in_file and _has_damaged_page(file, chunk.start, chunk.stored_bytes):
                raise HeldError(
                    f"A page of the column {scan.header[chunk.position]!r} fails its checksum, so the file is corrupt",
                    "Have it delivered again.",
                )


def _has_damaged_page(file: BinaryIO, start: int, size: int) -> bool:
    """If a page has no checksum, the writer gave none to those after it either."""
    file.seek(start)
    while file.tell() < start + size:
        try:
            header = _integer_fields(file)
        except (_UnknownHeaderError, RecursionError):
            return False
        page_size = header.get(_PAGE_SIZE, -1)
        if _CHECKSUM not in header or not 0 <= page_size <= size:
            return False
        if zlib.crc32(file.read(page_size)) != header[_CHECKSUM] % 2**32:
            return True
    return False


def _integer_fields(file: BinaryIO) -> dict[int, int]:
    """Read a struct, and return its integers by the numbers of their fields."""
    fields = {}
    number = 0
    while first := _byte(file):
        step, kind = divmod(first, 16)
        number = number + step if step else _signed(file)
        if kind in _INTEGERS:
            fields[number] = _signed(file)
        elif kind == _BYTES:
            file.seek(_unsigned(file) % 2**31, 1)
        elif kind == _STRUCT:
            _integer_fields(file)
        elif kind not in _BOOLEANS:
            raise _UnknownHeaderError
    return fields


def _signed(file: BinaryIO) -> int:
    """The lowest bit is the sign."""
    half, is_negative = divmod(_unsigned(file), 2)
    return -half - 1 if is_negative else half


def _unsigned(file: BinaryIO) -> int:
    """Each byte has seven bits of the number, the lowest first. Its eighth says that another byte follows."""
    value = 0
    for shift in range(0, _MAX_INTEGER_BITS, 7):
        has_more, bits = divmod(_byte(file), 128)
        value |= bits << shift
        if not has_more:
            return value
    raise _UnknownHeaderError


def _byte(file: BinaryIO) -> int:
    if byte := file.read(1):
        return byte[0]
    raise _UnknownHeaderError
