"""Turns users' bytes into text: a byte order mark decides, else the stated encoding, else UTF-8."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Iterator

import webencodings

from dvflow.errors import UsageError

SAVE_AS_UTF8 = "Save it as UTF-8."


def decode(content: bytes) -> str:
    """Return the text of a small file, with plain line ends. Raise `UnicodeDecodeError` if it does not decode."""
    text, _ = webencodings.decode(content, webencodings.UTF8, errors="strict")
    return _with_plain_line_ends(text)


def decode_or_refuse(content: bytes, subject: str) -> str:
    """As `decode`, but raise a `UsageError` that names the line of `subject` at which it stops being text."""
    try:
        text = decode(content)
    except UnicodeDecodeError as error:
        raise UsageError(
            f"Line {line_of(error)} of {subject} is not valid {error.encoding.upper()}", SAVE_AS_UTF8
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UsageError(f"Line {line} of {subject} has a NUL character, so it is in another encoding", SAVE_AS_UTF8)
    return text


def decode_chunks(chunks: Iterable[bytes], stated: str | None = None) -> Iterator[str]:
    """Yield the text of a file piece by piece. `stated` is any name that Python has for an encoding."""
    name = stated or "utf-8"
    texts, _ = webencodings.iter_decode(chunks, webencodings.Encoding(name, codecs.lookup(name)), errors="strict")
    yield from texts


def marked_encoding(start: bytes) -> str | None:
    """Return the encoding that a byte order mark in a file's first bytes names, or None if it has no mark."""
    unmarked = webencodings.lookup("x-user-defined")
    _, encoding = webencodings.decode(start, unmarked)
    return None if encoding is unmarked else str(encoding.name).upper()


def line_of(error: UnicodeDecodeError) -> int:
    """Return the line of the first bad byte, counted from the start of the bytes that were being decoded."""
    before = error.object[: error.start].decode(error.encoding, "replace")
    return _with_plain_line_ends(before).count("\n") + 1


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
