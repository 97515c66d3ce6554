"""Finds a text file's encoding, and gives the file as valid UTF-8."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from dvflow.errors import HeldError

_CHUNK_BYTES = 1 << 20
_SAVE_AS_UTF8 = "Save it in UTF-8, set 'read: {encoding: NAME}' on the source, or have it delivered again."
# UTF-32 comes first: its little-endian mark starts with that of UTF-16.
_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}
# Western words do not have five accented letters in a row. Cyrillic, Greek and CJK read as Windows-1252 do.
_NOT_WESTERN = re.compile(r"[\xc0-\xff]{5}")


def as_utf8(path: Path, target: Path, stated: str | None = None) -> tuple[Path, tuple[str, ...]]:
    """Return the path of the file in valid UTF-8, and any warnings. It is `path` itself, or a translation at `target`.

    `stated` is the encoding that the manifest gives, if any.
    """
    with path.open("rb") as stream:
        start = stream.read(1024)
    if stated and start.startswith(codecs.BOM_UTF8):
        stated = "utf-8"  # the file's byte-order mark overrules the manifest
    if encoding := stated or _wide_encoding(start):
        _translate(path, encoding, target)
        return target, ()
    try:
        for _ in _decode(path, "UTF-8"):
            pass
    except UnicodeDecodeError as error:
        _refuse_damaged_utf8(path, error)
        _translate(path, "Windows-1252", target)
        return target, ("The file is not UTF-8, and was read as Windows-1252",)
    return path, ()


def _wide_encoding(start: bytes) -> str | None:
    """Recognise UTF-16 or UTF-32 by the first bytes of a file."""
    for mark, encoding in _WIDE_MARKS.items():
        if start.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero byte of each Latin character.
    even_zeros = start[0::2].count(0)
    odd_zeros = start[1::2].count(0)
    if max(even_zeros, odd_zeros) > len(start) / 4 and min(even_zeros, odd_zeros) < len(start) / 16:
        return "UTF-16BE" if even_zeros > odd_zeros else "UTF-16LE"
    return None


def _decode(path: Path, encoding: str, errors: str = "strict") -> Iterator[str]:
    with path.open("rb") as stream:
        chunks = iter(partial(stream.read, _CHUNK_BYTES), b"")
        for text in codecs.iterdecode(chunks, encoding, errors):
            if "\0" in text:
                raise HeldError("The file holds NUL bytes, so it is binary or damaged", _SAVE_AS_UTF8)
            yield text


def _refuse_damaged_utf8(path: Path, error: UnicodeDecodeError) -> None:
    """Hold a file that was meant to be UTF-8, since reading it as Windows-1252 would garble its text."""
    if not all(text.isascii() for text in _decode(path, "UTF-8", "ignore")):
        raise HeldError(
            f"The file mixes UTF-8 with bytes that are not UTF-8, first on line {_first_invalid_line(path)}",
            "Mend those bytes, or have it delivered again in one encoding.",
        )
    tail = error.object[error.start :]
    # Any other lone byte at the very end is more likely a Windows-1252 letter, as in "café".
    starts_a_character = len(tail) > 1 or tail in (b"\xc2", b"\xc3", b"\xe2")
    if error.reason == "unexpected end of data" and starts_a_character:
        raise HeldError("The file is cut off in the middle of a character", "Have it delivered again.")


def _first_invalid_line(path: Path) -> int:
    number = 1
    with path.open(encoding="utf-8", errors="surrogateescape") as stream:
        while text := stream.read(_CHUNK_BYTES):
            if invalid := re.search("[\udc80-\udcff]", text):
                return number + text.count("\n", 0, invalid.start())
            number += text.count("\n")
    return number


def _translate(path: Path, encoding: str, target: Path) -> None:
    try:
        with target.open("w", encoding="utf-8", newline="") as stream:
            for text in _decode(path, encoding):
                if encoding == "Windows-1252" and _NOT_WESTERN.search(text):
                    raise HeldError("The file is not UTF-8, and does not look like Windows-1252", _SAVE_AS_UTF8)
                stream.write(text)
    except UnicodeError as error:
        raise HeldError(
            f"The file is not valid {encoding}: it is cut off, binary or in another encoding",
            _SAVE_AS_UTF8,
        ) from error
