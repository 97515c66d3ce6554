"""Unpacks a compressed file. Its first bytes tell the compression, whatever its name."""

from __future__ import annotations

import gzip
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

from dvflow.errors import HeldError
from dvflow.intake.expansion import refuse_expansion

_CHUNK_BYTES = 1 << 20
_STARTS = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh\d(?:1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ",
    "Zstandard": rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18",  # pzstd starts with a frame that holds no data
}
# A Python may have been built without any of these modules.
_DECOMPRESSORS = {
    "bzip2": ("bz2", "BZ2Decompressor"),
    "xz": ("lzma", "LZMADecompressor"),
    "Zstandard": ("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd", "ZstdDecompressor"),
}
_SUFFIX = re.compile(r"\.(?:gz|bz2|xz|zst)$", re.IGNORECASE)


def without_compression_suffix(name: str) -> str:
    return _SUFFIX.sub("", name)


def compression_of(start: bytes) -> str | None:
    """Return the name of the compression that a file's first bytes show."""
    return next((name for name, pattern in _STARTS.items() if re.match(pattern, start)), None)


def decompress(path: Path, target: Path) -> bool:
    """Write the unpacked bytes to `target`. Return False if the file is not compressed."""
    file_bytes = path.stat().st_size
    with path.open("rb") as packed:
        compression = compression_of(packed.read(16))
        if compression is None:
            return False
        packed.seek(0)
        with target.open("wb") as output:
            for chunk in _unpacked_chunks(packed, compression):
                refuse_expansion(output.tell() + len(chunk), file_bytes)
                output.write(chunk)
    return True


def _unpacked_chunks(packed: BinaryIO, compression: str) -> Iterator[bytes]:
    if compression == "gzip":
        chunks = iter(partial(gzip.GzipFile(fileobj=packed).read, _CHUNK_BYTES), b"")
    else:
        chunks = _chunks_of_every_stream(packed, _decompressor_class(compression))
    try:
        yield from chunks
    except EOFError:
        raise HeldError(f"The {compression} file is cut off", "Have it delivered again.") from None
    except Exception as error:  # each module has errors of its own
        if isinstance(error, OSError) and error.errno:  # the disk is at fault
            raise
        if isinstance(error, MemoryError) or "too much memory" in str(error):
            raise HeldError(
                f"The {compression} file was packed with a window that takes too much memory to unpack",
                "Have it delivered with the compression's default settings.",
            ) from None
        raise HeldError(
            f"The {compression} file is damaged, or has other bytes after its end", "Have it delivered again."
        ) from error


def _decompressor_class(compression: str) -> Any:
    module_name, class_name = _DECOMPRESSORS[compression]
    try:
        return getattr(import_module(module_name), class_name)
    except ImportError:
        raise HeldError(
            f"The file is compressed with {compression}, which needs the Python module {module_name}",
            "Install it, or have the file delivered with gzip.",
        ) from None


def _chunks_of_every_stream(packed: BinaryIO, new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """A file may be several streams. The modules' own `open` takes a damaged one for the end, and so loses its rows."""
    pending = b""
    while pending := pending or packed.read(_CHUNK_BYTES):
        pending = pending.lstrip(b"\0")  # padding between streams
        if not pending:
            continue
        decompressor = new_decompressor()
        yield decompressor.decompress(pending, _CHUNK_BYTES)
        while not decompressor.eof:
            more = packed.read(_CHUNK_BYTES) if decompressor.needs_input else b""
            if decompressor.needs_input and not more:
                raise EOFError
            yield decompressor.decompress(more, _CHUNK_BYTES)
        pending = decompressor.unused_data
