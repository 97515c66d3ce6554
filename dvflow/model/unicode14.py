"""The upper-casing of business keys, pinned to Unicode 14 so that no upgrade of Python or an engine moves a hash."""

from __future__ import annotations

import json
import unicodedata
from functools import cache
from importlib.resources import files

# Letters that Unicode 14 leaves alone and later versions (up to 17) give a capital.
CAPITALISED_LATER = "".join(
    chr(code)
    for codes in (
        (0x19B, 0x264, 0x1C8A, 0xA7CD, 0xA7CF, 0xA7D3, 0xA7D5, 0xA7DB),
        range(0x10D70, 0x10D86),
        range(0x16EBB, 0x16ED4),
    )
    for code in codes
)


@cache
def capitals() -> dict[str, str]:
    """Map every character that has an upper-case form to that form, which has one to three characters."""
    table: dict[str, str] = json.loads(files(__package__).joinpath("unicode14_upper.json").read_text("ascii"))
    return table


def upper(text: str) -> str:
    return text.upper() if text.isascii() else "".join(capitals().get(character, character) for character in text)


@cache
def changed_by_composing() -> str:
    """Return the characters that Unicode composition may change. Text without them is already in normal form C."""
    changed = {chr(code) for code in (*range(0x1161, 0x1176), *range(0x11A8, 0x11C3))}  # Hangul's vowels and finals
    for character in map(chr, (*range(0xC0, 0xD800), *range(0xE000, 0x30000))):
        parts = unicodedata.decomposition(character).split()
        if unicodedata.combining(character) or not unicodedata.is_normalized("NFC", character):
            changed.add(character)
        elif len(parts) == 2 and not parts[0].startswith("<"):
            changed.add(chr(int(parts[1], 16)))  # it merges with the character before it
    return "".join(sorted(changed))
