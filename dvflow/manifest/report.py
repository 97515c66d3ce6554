"""Collects mistakes, so that one reading shows them all."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from dvflow.errors import ManifestError, Problem

LONGEST_QUOTE = 100


class Place(NamedTuple):
    """A line of a manifest's file.

    `file` is the path as messages show it. `directory` is absolute, and is where the file's relative paths start.
    """

    file: str
    directory: Path
    line: int = 1

    def on(self, line: int) -> Place:
        return Place(self.file, self.directory, line)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Mistake(ValueError):
    """A wrong value, raised by code that does not know its place."""

    def __init__(self, message: str, suggestion: str) -> None:
        super().__init__(message)
        self.message = message
        self.suggestion = suggestion


class Report:
    """The mistakes that have been found so far."""

    def __init__(self) -> None:
        self._problems: list[Problem] = []

    def add(self, place: Place, message: str, suggestion: str) -> None:
        self._problems.append(Problem(_visible(place.file), place.line, _visible(message), _visible(suggestion)))

    @property
    def is_empty(self) -> bool:
        return not self._problems

    def raise_if_any(self) -> None:
        if self._problems:
            raise ManifestError(self._problems)


def quote(text: str) -> str:
    """Put a user's text in quotes for a message, and cut it short if it is long."""
    return f"'{text[:LONGEST_QUOTE]}{'…' if len(text) > LONGEST_QUOTE else ''}'"


def _visible(text: str) -> str:
    """Escape control and invisible characters. They are often the mistake, and must not reach a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
