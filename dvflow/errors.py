"""Every error names its cause and its remedy, and is either terminal or transient."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


class DvflowError(Exception):
    """The base of every error that dvflow raises.

    Trying again will not help, unless the error is a `TransientError`. `str(error)` gives the cause and then the
    remedy.

    Attributes:
        cause: What went wrong.
        remedy: What to do about it. It is empty when dvflow has no advice.
    """

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause: str = cause
        self.remedy: str = remedy

    def __str__(self) -> str:
        return f"{self.cause.rstrip('.')}. {self.remedy}" if self.remedy else self.cause


class TransientError(DvflowError):
    """A failure that may pass by itself, such as a lost connection, a lock timeout or a write conflict.

    It is safe to run the same work again. The manifest's `retries` say how often dvflow does so before it gives up.

    Attributes:
        cause: What went wrong.
        remedy: What to do if the failure does not pass.
    """


class LockedError(TransientError):
    """Someone else holds a lock, and the time to wait for it is over."""


class UsageError(DvflowError):
    """A wrong argument, selector or database address."""


class MissingExtraError(UsageError, ImportError):
    """An optional dependency is not installed."""


class OutOfMemoryError(DvflowError):
    """DuckDB has reached its memory limit."""


class TooLargeError(DvflowError):
    """A row or a value is larger than the engine can store."""


class BadValueError(DvflowError):
    """The engine failed on a value in the data. The cause may quote that value."""


class HeldError(DvflowError):
    """A delivery cannot be loaded as it stands. Other deliveries go on."""


class StoppedError(DvflowError):
    """A Kappa source cannot go on until someone has looked at its table, and run `dvflow recover`."""


@dataclass(frozen=True, order=True)
class Problem:
    """One mistake in a manifest. `str(problem)` gives it on one line, starting with `file:line`.

    Attributes:
        file: The path of the manifest, or of the included file or rule that has the mistake.
        line: The line in that file, counted from 1.
        message: What is wrong.
        suggestion: How to correct it.
    """

    file: str
    line: int
    message: str
    suggestion: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message.rstrip('.')}. {self.suggestion}"


class ManifestError(UsageError):
    """A manifest has mistakes. One error lists all that were found.

    Attributes:
        problems: A `Problem` for each mistake, sorted by file and line.
        cause: The number of mistakes, followed by a line for each.
        remedy: Always empty, because each problem has its own suggestion.
    """

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems: tuple[Problem, ...] = tuple(sorted(set(problems)))
        count = f"{len(self.problems)} error{'' if len(self.problems) == 1 else 's'}"
        super().__init__("\n".join([f"The manifest has {count}:", *map(str, self.problems)]))
        self.args = (self.problems,)  # so that it survives pickling between worker processes


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests the known name nearest to `word`, or lists the names if none is near."""
    by_folded = {name.casefold(): name for name in known}
    if nearest := difflib.get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    names = sorted(by_folded.values())
    if not names:
        return "None is declared."
    more = f", and {len(names) - 12:,} more" if len(names) > 12 else ""
    return f"Choose from: {', '.join(names[:12])}{more}."


@contextmanager
def needs_extra(extra: str, package: str) -> Iterator[None]:
    """Turn a failed import of the optional `package` into an error that says which extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").split(".")[0] != package:
            raise
        raise MissingExtraError(
            f"This needs dvflow's '{extra}' extra, which is not installed",
            f"Install it with: pip install 'dvflow[{extra}]' (in a checkout: pip install '.[{extra}]')",
        ) from None
