"""Every error names its cause and its remedy, and is either terminal or transient."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


class DvflowError(Exception):
    """A failure that trying again will not mend, unless it is a `TransientError`."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause.rstrip('.')}. {self.remedy}" if self.remedy else self.cause


class TransientError(DvflowError):
    """A failure that may pass: a lost connection, a lock timeout, a write conflict."""


class UsageError(DvflowError):
    """A wrong argument, selector or database address."""


class MissingExtraError(UsageError, ImportError):
    """An optional dependency is not installed."""


class OutOfMemoryError(DvflowError):
    """DuckDB has reached its memory limit."""


class BadValueError(DvflowError):
    """An engine could not compute something for a value, which the cause may quote."""


class HeldError(DvflowError):
    """A delivery cannot be loaded as it stands. Other deliveries go on."""


@dataclass(frozen=True, order=True)
class Problem:
    """One mistake in a manifest."""

    file: str
    line: int
    message: str
    suggestion: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message.rstrip('.')}. {self.suggestion}"


class ManifestError(UsageError):
    """All the mistakes in a manifest."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(sorted(set(problems)))
        count = f"{len(self.problems)} error{'' if len(self.problems) == 1 else 's'}"
        super().__init__("\n".join([f"The manifest has {count}:", *map(str, self.problems)]))
        self.args = (self.problems,)  # so that it survives pickling between worker processes


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The nearest of `known`, or a short list of them, as a sentence."""
    by_folded = {name.casefold(): name for name in known}
    if nearest := difflib.get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    names = sorted(by_folded.values())
    if not names:
        return "None is declared."
    return f"Choose from: {', '.join(names[:12])}{', …' if len(names) > 12 else ''}."


@contextmanager
def needs_extra(extra: str, package: str) -> Iterator[None]:
    """Around the import of an optional `package`: says how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").split(".")[0] != package:
            raise
        raise MissingExtraError(
            f"This needs dvflow's '{extra}' extra, which is not installed",
            f"Install it with: pip install 'dvflow[{extra}]' (in a checkout: pip install '.[{extra}]')",
        ) from None
