"""Unpacks a compressed file. Its first bytes tell the compression, whatever its name."""

from __future__ import annotations

import re
import shutil
import sys
from importlib import import_module
from pathlib import Path

from dvflow.errors import HeldError

# By the first bytes of a file: the name of its compression, and a module whose `open` reads it.
_COMPRESSIONS = {
    rb"\x1f\x8b": ("gzip", "gzip"),
    rb"BZh\d(?:1AY&SY|\x17rE8P\x90)": ("bzip2", "bz2"),
    rb"\xfd7zXZ": ("xz", "lzma"),
    rb"\x28\xb5\x2f\xfd": ("Zstandard", "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"),
}
_SUFFIX = re.compile(r"\.(?:gz|bz2|xz|zst)$", re.IGNORECASE)


def without_compression_suffix(name: str) -> str:
    return _SUFFIX.sub("", name)


def decompress(path: Path, target: Path) -> bool:
    """Write the unpacked bytes to `target`. Return False if the file is not compressed."""
    with path.open("rb") as stream:
        start = stream.read(16)
    for pattern, (compression, module_name) in _COMPRESSIONS.items():
        if re.match(pattern, start):
            _copy_unpacked(path, target, compression, module_name)
            return True
    return False


def _copy_unpacked(path: Path, target: Path, compression: str, module_name: str) -> None:
    try:
        module = import_module(module_name)
    except ImportError:
        raise HeldError(
            f"The file is compressed with {compression}, which needs the Python module {module_name}",
            "Install it, or have the file delivered with gzip.",
        ) from None
    try:
        with module.open(path) as packed, target.open("wb") as output:
            shutil.copyfileobj(packed, output)
    except Exception as error:  # each module has errors of its own
        if isinstance(error, OSError) and error.errno:  # the disk is at fault
            raise
        raise HeldError(f"The {compression} file is cut off or corrupt", "Have it delivered again.") from error
