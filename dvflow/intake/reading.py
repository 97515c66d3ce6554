"""Reads a file of any supported format."""

from __future__ import annotations

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from dvflow.errors import HeldError, TransientError
from dvflow.intake.compression import decompress, without_compression_suffix
from dvflow.intake.contents import FileContents
from dvflow.intake.formats import reader_for
from dvflow.intake.found_file import FoundFile, unreadable_error
from dvflow.intake.spellings import respelled
from dvflow.model.source import Source

__all__ = ["FileContents", "read_file"]


@contextmanager
def read_file(file: FoundFile, source: Source, *, is_respelled: bool = True) -> Iterator[FileContents]:
    """Check the whole file, and yield its contents, whose query is valid inside the block.

    The query may read the file in place: call `file.ensure_unchanged()` after running it, before committing.
    """
    with file.on_disk() as path, TemporaryDirectory(prefix="dvflow-") as scratch:
        try:
            # A compressed file has bytes even when its content has none.
            if file.name != without_compression_suffix(file.name) and not (path.stat().st_size or source.has_parts):
                raise HeldError("The file is empty, and so was never compressed", "Have it delivered again.")
            plain = unpacked(path, Path(scratch))
            reader = reader_for(plain, path.name if source.is_pushed else file.name, source.reading)
            contents = reader(plain, source, Path(scratch))
            if is_respelled:
                contents = respelled(contents, source)
        except HeldError:
            file.ensure_unchanged()  # a file that is still being written is not a broken one
            raise
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise TransientError(
                    f"There is no room for a temporary copy of '{file.name}'",
                    f"Free space in {Path(scratch).parent}, or point TMPDIR at a larger disk.",
                ) from error
            raise unreadable_error(error) from error
        file.ensure_unchanged()
        yield contents


def unpacked(path: Path, scratch: Path) -> Path:
    """Return a path at which DuckDB can read the file uncompressed: `path` itself, or a copy in `scratch`."""
    if decompress(path, scratch / "unpacked"):
        return scratch / "unpacked"
    if _can_be_spelled_in_sql(path):
        return path
    return shutil.copyfile(path, scratch / "copy")


def _can_be_spelled_in_sql(path: Path) -> bool:
    # DuckDB's globs split a path at a backslash, and its SQL must be valid Unicode.
    text = path.as_posix()
    return "\\" not in text and text.isprintable()
