"""Gives a delivered text file as UTF-8 without a byte order mark, which is all that the readers know."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from dvflow.decoding import decode_chunks, line_of, marked_encoding
from dvflow.errors import HeldError

_CHUNK_BYTES = 1 << 20
_STATE_IT = (
    "Set read.encoding on the source to the file's encoding, as in 'read: {encoding: cp1252}' or utf-16le. "
    "If the file is damaged or cut off, have it delivered again."
)


def as_utf8(path: Path, target: Path, stated: str | None = None) -> Path:
    """Return `path` if the file is plain UTF-8 already, and otherwise write a copy at `target` and return that.

    `stated` is the encoding that the manifest gives, if any.
    """
    with path.open("rb") as original:
        if all(piece == original.read(len(piece)) for piece in _pieces(path, stated)) and not original.read(1):
            return path
    with target.open("wb") as copy:
        copy.writelines(_pieces(path, stated))
    return target


def _pieces(path: Path, stated: str | None) -> Iterator[bytes]:
    lines_read = 0
    with path.open("rb") as stream:
        marked = marked_encoding(stream.peek())
        remedy = _remedy_despite_mark(marked) if marked else _STATE_IT
        try:
            for text in decode_chunks(iter(partial(stream.read, _CHUNK_BYTES), b""), stated):
                if "\0" in text:
                    line = lines_read + text.count("\n", 0, text.index("\0")) + 1
                    raise HeldError(
                        f"Line {line} has a NUL character, so the file is binary or in another encoding", remedy
                    )
                lines_read += text.count("\n")
                yield text.encode()
        except UnicodeError as error:
            place = f"Line {lines_read + line_of(error)}" if isinstance(error, UnicodeDecodeError) else "The file"
            raise HeldError(f"{place} cannot be decoded as {marked or stated or 'UTF-8'}", remedy) from error


def _remedy_despite_mark(marked: str) -> str:
    doubt = ", or it is in UTF-32, whose mark starts alike" if marked == "UTF-16LE" else ""
    return (
        f"Its byte order mark says {marked}, which no setting overrules. So it is damaged or cut off{doubt}. "
        "Have it delivered again, in UTF-8."
    )
