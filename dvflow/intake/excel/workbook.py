"""What a workbook holds, in the same terms for both file formats."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple, Protocol

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils import get_column_letter

from dvflow.errors import HeldError

MAX_UNPACKED_BYTES = 8 * 2**30
SAVE_AGAIN = "Open the file in a spreadsheet and save it again as .xlsx, or have it delivered again."

# The built-in formats of East Asian and Thai dates and times. Their codes depend on the locale, and are in no file.
_LOCAL_MOMENTS = frozenset((*range(27, 37), *range(50, 59), *range(71, 82)))
_NOT_PLACEHOLDERS = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].')


class DateSystem(Enum):
    """How a workbook numbers its days. The first two agree from 1 March 1900 on."""

    FROM_1900 = auto()  # Excel's, in which day 60 is 29 February 1900, which never was
    FROM_1899 = auto()  # LibreOffice's
    FROM_1904 = auto()


@dataclass(frozen=True)
class NumberFormat:
    """What a cell's format says of its number.

    Attributes:
        least_digits: The format puts zeros before a number with fewer digits.
        is_only_digits: It adds nothing else, as `000` does, and `000-00` does not.
    """

    kind: Literal["number", "date", "time", "duration"] = "number"
    least_digits: int = 0
    is_only_digits: bool = False

    @classmethod
    def of(cls, format_id: int, code: str | None) -> NumberFormat:
        if code is None and format_id in _LOCAL_MOMENTS:
            return cls("time")
        code = code or BUILTIN_FORMATS.get(format_id, "General")
        placeholders = _NOT_PLACEHOLDERS.sub("", code).split(";")[0].lower()
        if is_timedelta_format(code):
            return cls("duration")
        if is_date_format(code):
            return cls("time" if re.search("[hs]", placeholders) and not re.search("[dy]", placeholders) else "date")
        return cls("number", placeholders.split(".")[0].count("0"), is_only_digits=set(code) == {"0"})


GENERAL = NumberFormat()


class ErrorValue(NamedTuple):
    """What a formula gives when it fails, such as #N/A."""

    text: str


class IsoMoment(NamedTuple):
    """A date, a time or a duration that is stored as ISO 8601 text, as in a Strict workbook."""

    text: str


Value = str | bool | int | float | ErrorValue | IsoMoment


class Row(NamedTuple):
    """The cells of a row that hold something, by column. Rows count from 1, and columns from 0."""

    number: int
    cells: dict[int, tuple[Value, NumberFormat]]
    is_hidden: bool


class Area(NamedTuple):
    """Cells of which the sheet says something besides their values."""

    kind: Literal["merged", "hidden", "uncalculated"]
    rows: range
    columns: range


class Sheet(NamedTuple):
    name: str
    is_visible: bool


class Workbook(Protocol):
    """`sheets` leaves out those without cells, such as charts."""

    sheets: list[Sheet]
    date_system: DateSystem

    def read(self, sheet: str) -> Iterator[Row | Area]:
        """Yield the sheet's filled rows in their order, and its areas wherever the file has them."""

    def close(self) -> None: ...


def cell_name(row: int, column: int) -> str:
    return f"{get_column_letter(column + 1)}{row}"


def other_format_error(description: str) -> HeldError:
    return HeldError(
        f"The file is {description}, which dvflow does not read",
        "Deliver its table as .xlsx or CSV, or narrow the source's 'files' pattern to leave it out.",
    )
