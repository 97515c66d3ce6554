"""The warnings about a sheet that may not hold what a person sees in it."""

from __future__ import annotations

from collections import Counter
from enum import Enum

from dvflow.intake.excel.workbook import cell_name


class Note(Enum):
    HIDDEN_ROW = "Hidden or filtered rows were read like the others"
    HIDDEN_COLUMN = "Hidden columns were read like the others"
    MERGED = "Merged cells were read one by one, so the value that they show is only in the first"
    UNCALCULATED = "Formulas outside the declared columns have never been calculated, so their values are not kept"
    LONG_NUMBER = (
        "Numbers of more than 15 digits were read as they are stored, but a spreadsheet turns further digits into "
        "zeros. Store codes as text"
    )
    ZEROS_OF_A_FORMAT = "Numbers were read without the leading zeros and separators that their format shows"
    EARLY_DATE = "Dates before March 1900 were read as Excel shows them, and other programs mean the day before"


class Notes:
    """Counts the places that have each note, and remembers the first."""

    def __init__(self) -> None:
        self._counts: Counter[Note] = Counter()
        self._first: dict[Note, tuple[int, int]] = {}

    def add(self, note: Note, row: int, column: int) -> None:
        self._counts[note] += 1
        self._first[note] = min(self._first.get(note, (row, column)), (row, column))

    def warnings(self) -> tuple[str, ...]:
        warnings = []
        for note, count in self._counts.items():
            others = f", and {count - 1:,} more" if count > 1 else ""
            warnings.append(f"{note.value} (at {cell_name(*self._first[note])}{others})")
        return tuple(warnings)
