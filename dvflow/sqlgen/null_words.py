"""The SQL that reads the words of `read.null_values` as NULL."""

from __future__ import annotations

import json
from collections.abc import Sequence

from dvflow.model.columns import JSON, TEXT, ColumnType
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.unreadable import NOT_A_NUMBER, NOT_NUMBERS, SPREADSHEET_ERROR


def unless_null_word(dialect: Dialect, text: str, words: Sequence[str], type: ColumnType = TEXT) -> str:
    """The expression `text`, or NULL where the whole of it is one of the words, whatever spaces are around it.

    Case counts, since NA may be a gap where Na is a name.
    """
    if not words:
        return text
    spellings = [*words, *marked_words(words)]
    if type == JSON:  # there, a string has its quotes
        spellings += [json.dumps(word, ensure_ascii=False) for word in words]
    listed = ", ".join(map(dialect.literal, dict.fromkeys(spellings)))
    return f"CASE WHEN {dialect.trim_column(text)} NOT IN ({listed}) THEN {text} END"


def marked_words(words: Sequence[str]) -> list[str]:
    """How a reader gives those of the words that a file can store as an error, or as a bare NaN."""
    errors = [SPREADSHEET_ERROR.marked(word) for word in words if word.startswith("#")]
    return errors + [NOT_A_NUMBER.marked(word) for word in words if word in NOT_NUMBERS]
