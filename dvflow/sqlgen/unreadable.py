"""Marks a delivered value that a reader cannot give faithfully, so that its row is trapped, whatever the column's type.

The mark is a few words in front of the value, as in `(unreadable: spreadsheet error) #N/A`. The error mart keeps it, so
the row is trapped again by a rebuild, and by a resubmission that leaves the value as it is.
"""

from __future__ import annotations

from dataclasses import dataclass

UNREADABLE = "E_UNREADABLE"
MARK_START = "(unreadable: "


@dataclass(frozen=True)
class Flaw:
    """One way in which a value can be unreadable.

    Attributes:
        name: The words of its mark. Rejects store them, so they must never change.
        reason: What a reject says, after the name of the column.
    """

    name: str
    reason: str

    @property
    def mark(self) -> str:
        return f"{MARK_START}{self.name}) "

    def marked(self, text: str) -> str:
        """What a reader gives for such a value. It must also set `RawRows.has_unreadable`."""
        return self.mark + text

    def is_in(self, text: str) -> str:
        """The SQL condition that the expression `text` has this mark."""
        return f"{text} LIKE '{self.mark}%'"


SPREADSHEET_ERROR = Flaw(
    "spreadsheet error",
    "holds a spreadsheet's error value. If that means NULL, list it in 'read: {null_values: […]}'",
)
LONE_SURROGATE = Flaw("lone surrogate", "has half of a UTF-16 surrogate pair, which is no character")
NUL_CHARACTER = Flaw("null character", "has a NUL character, which not every engine can store")
IMPOSSIBLE_DATE = Flaw("impossible date", "is stored as a date, but as one that the calendar does not have")
NOT_A_NUMBER = Flaw(
    "not a number",
    "holds a bare NaN or Infinity, and no text. If that means NULL, list it in 'read: {null_values: […]}'",
)
FLAWS = (SPREADSHEET_ERROR, LONE_SURROGATE, NUL_CHARACTER, IMPOSSIBLE_DATE, NOT_A_NUMBER)
NOT_NUMBERS = frozenset({"NaN", "Infinity", "-Infinity"})  # as Python writes them in JSON
_USUAL_ERRORS = ("#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
# These say nothing of a person, so even a protected column keeps them, and `null_values` can mend it later.
IMPERSONAL = (*map(SPREADSHEET_ERROR.marked, _USUAL_ERRORS), *map(NOT_A_NUMBER.marked, sorted(NOT_NUMBERS)))


def is_marked(text: str) -> str:
    """The SQL condition that the expression `text` has any of the marks."""
    return f"({' OR '.join(flaw.is_in(text) for flaw in FLAWS)})"
