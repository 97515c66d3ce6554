"""Turns users' bytes into text: a byte order mark decides, else the stated encoding, else UTF-8."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Iterator

import webencodings


def decode(content: bytes) -> str:
    """Return the text of a small file. Raise `UnicodeError` if it does not decode."""
    return "".join(decode_chunks([content]))


def decode_chunks(chunks: Iterable[bytes], stated: str | None = None) -> Iterator[str]:
    """Yield the text of a file piece by piece. `stated` is any name that Python has for an encoding."""
    name = stated or "utf-8"
    texts, _ = webencodings.iter_decode(chunks, webencodings.Encoding(name, codecs.lookup(name)), errors="strict")
    yield from texts


def line_of(error: UnicodeDecodeError) -> int:
    """Return the line of the first bad byte, counted from the start of the bytes that were being decoded."""
    return error.object.count(b"\n", 0, error.start) + 1
