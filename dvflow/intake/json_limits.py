"""Keeps from the JSON parser what would end the whole process.

The parser crashes on an integer of thousands of digits, and its memory grows with the square of the nesting.
"""

from __future__ import annotations

from array import array
from itertools import accumulate
from typing import BinaryIO

from dvflow.errors import HeldError

_MAX_NESTING = 1000
# Python converts up to 4,300 digits. A longer number has this many on one side of a cut between two chunks.
_MAX_DIGITS = 2000
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"000000000")  # many times faster than a regular expression
# As signed bytes, an opening bracket becomes 1 and a closing one -1.
_BRACKETS_AS_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_ALL_BUT_BRACKETS = bytes(set(range(256)) - set(b"[{]}"))


class LimitedJson:
    """A stream that checks each chunk before the parser gets it. Its user calls `end_record` after each record."""

    def __init__(self, stream: BinaryIO, max_record_bytes: int | None = None) -> None:
        self._stream = stream
        self._max_record_bytes = max_record_bytes
        self._record_bytes = 0
        self._depth = 0
        self._is_in_string = False
        self._open_escape = b""

    def end_record(self) -> None:
        self._record_bytes = 0

    def read(self, size: int) -> bytes:
        chunk = self._stream.read(size)
        self._record_bytes += len(chunk)
        if self._max_record_bytes and self._record_bytes > self._max_record_bytes:
            raise HeldError(
                f"A record is beyond the limit of {self._max_record_bytes:,} bytes",
                "If the rows are inside it, set 'read: {records: PATH}'.",
            )
        structure = self._outside_strings(chunk)
        if b"0" * (_MAX_DIGITS + 1) in structure.translate(_DIGITS_AS_ZERO):
            raise HeldError(f"A number has more than {_MAX_DIGITS:,} digits", "Deliver it as a string.")
        steps = array("b", structure.translate(_BRACKETS_AS_STEPS, _ALL_BUT_BRACKETS))
        if max(accumulate(steps, initial=self._depth)) > _MAX_NESTING:
            raise HeldError(f"A value is nested more than {_MAX_NESTING:,} deep", "Deliver it with less nesting.")
        self._depth += sum(steps)
        return chunk

    def _outside_strings(self, chunk: bytes) -> bytes:
        text = (self._open_escape + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._open_escape = b"\\" if text.endswith(b"\\") else b""
        pieces = text.split(b'"')
        outside = pieces[1::2] if self._is_in_string else pieces[::2]
        if len(pieces) % 2 == 0:
            self._is_in_string = not self._is_in_string
        return b"".join(outside)
