"""Recognises a header inside a file, as left by joining files or by paging a report."""

from __future__ import annotations

import re

from dvflow.errors import HeldError
from dvflow.intake.delimited.layout import Layout
from dvflow.intake.delimited.records import INNER_MARK, PADDING, without_trailing_blanks

# After a byte-order mark, the quotes around a cell are read as part of it.
_AROUND_A_NAME = PADDING + '"'


class RepeatedHeaders:
    def __init__(self, layout: Layout) -> None:
        self._header = layout.header
        self._has_header = layout.has_header
        self._folded_header = [_fold(cell) for cell in layout.header]
        positions = layout.match.positions or layout.match.unmapped  # `dvflow init` declares no columns
        self._declared_names = {self._folded_header[position] for position in positions.values()}
        self._longest_name = max(self._declared_names, key=len, default=b"")
        self._name_patterns = [_name_pattern(name) for name in self._declared_names]

    def may_be_in(self, chunk: bytes) -> bool:
        """Search `chunk` quickly for a header. False means that `is_repeat` would act on none of its rows."""
        lowered = chunk.lower()
        return self._has_header and all(pattern.search(lowered) for pattern in self._name_patterns)

    def is_repeat(self, cells: list[str], line: int) -> bool:
        """Tell whether a row repeats the header.

        A header that differs holds the file, since the rows below it would land in the wrong columns.
        """
        if not self._has_header or self._longest_name not in _fold("".join(cells)):
            return False
        filled = without_trailing_blanks(cells)
        if len(self._header) == 1:
            return [cell.lstrip(INNER_MARK) for cell in filled] == list(self._header)
        folded = [_fold(cell) for cell in filled]
        if folded == self._folded_header:
            return True
        names = set(folded)
        shared_names = names.intersection(self._folded_header) - {b""}
        if self._declared_names <= names and len(shared_names) > 1:
            raise HeldError(
                f"Line {line} is a second header, with other columns or in another order",
                "Deliver each part as a file of its own.",
            )
        return False


def _name_pattern(name: bytes) -> re.Pattern[bytes]:
    """Match the end of `name` in a file. Only the part after its last quote is used, since a file may double quotes."""
    ending = name.split(b'"')[-1]
    return re.compile(re.escape(ending) + rb"(?![a-z0-9])")


def _fold(cell: str) -> bytes:
    return cell.strip(_AROUND_A_NAME).encode().lower()
