"""Recognises a header inside a file, as left by joining files or by paging a report."""

from __future__ import annotations

import re

from dvflow.errors import HeldError
from dvflow.intake.delimited.layout import Layout
from dvflow.intake.delimited.records import PADDING, without_trailing_blanks

# After a byte-order mark, the quotes around a cell are read as part of it.
_AROUND_A_NAME = PADDING + '"'


class RepeatedHeaders:
    def __init__(self, layout: Layout) -> None:
        self._header = layout.header
        self._folded = [_fold(cell) for cell in layout.header]
        self._mapped = {self._folded[position] for position in layout.match.positions.values()}
        self._longest = max(self._mapped, key=len)
        self._cell_ends = [re.compile(re.escape(name.split(b'"')[-1]) + rb"(?![a-z0-9])") for name in self._mapped]

    def may_be_in(self, chunk: bytes) -> bool:
        """False only if no row of `chunk` is one that `is_repeat` would act on."""
        lowered = chunk.lower()
        return all(pattern.search(lowered) for pattern in self._cell_ends)

    def is_repeat(self, cells: list[str], line: int) -> bool:
        """Holds the file at a header that differs, since the rows below it would land in the wrong columns."""
        if self._longest not in _fold("".join(cells)):
            return False
        filled = without_trailing_blanks(cells)
        if len(self._header) == 1:
            return [cell.lstrip("\ufeff") for cell in filled] == list(self._header)
        folded = [_fold(cell) for cell in filled]
        if folded == self._folded:
            return True
        if self._mapped <= set(folded) and len(set(self._folded) & set(folded) - {b""}) > 1:
            raise HeldError(
                f"Line {line} is a second header, with other columns or in another order",
                "Deliver each part as a file of its own.",
            )
        return False


def _fold(cell: str) -> bytes:
    return cell.strip(_AROUND_A_NAME).encode().lower()
