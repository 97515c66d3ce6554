"""Declared names, and references to them."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterator
from typing import Generic, TypeVar

from dvflow.errors import did_you_mean
from dvflow.manifest.report import Place, Report, quote
from dvflow.manifest.spec import Spec

T = TypeVar("T")


class Registry(Generic[T]):
    """The declared things of one kind, by name. It reports names that clash, and references to unknown names.

    Names clash whatever their case, and are found only as spelled.
    `is_partial` says that a declaration could not be read, so that an unknown name may well be right.
    """

    def __init__(self, kind: str, report: Report, is_partial: bool = False, owner: str = "") -> None:
        self.is_partial = is_partial
        self._kind = kind
        self._owner = owner
        self._report = report
        self._values: dict[str, T] = {}
        self._places: dict[str, Place] = {}
        self._first_spelling: dict[str, str] = {}

    def declare(self, name: str, value: T, place: Place, remedy: str = "Rename or remove one of them.") -> bool:
        """Add a name, and report a clash. Return False if the name is empty or already taken."""
        if not name:
            self.is_partial = True
            return False
        first = self._first_spelling.get(name.casefold())
        if first is not None:
            message = f"The {self._kind} {quote(name)} clashes with {quote(first)} at {self._places[first]}"
            self._report.add(place, message, remedy if first == name else f"Case does not tell names apart. {remedy}")
        self._first_spelling.setdefault(name.casefold(), name)
        self.admit(name, value, place)
        return first is None

    def admit(self, name: str, value: T, place: Place) -> None:
        """Make a name known without looking for a clash."""
        self._values.setdefault(name, value)
        self._places.setdefault(name, place)

    def replace(self, name: str, value: T) -> None:
        self._values[name] = value

    def find(self, name: str, place: Place) -> T | None:
        """Return what has this name, or report the reference at `place` and return None."""
        if name not in self._values and is_dangling(name, self._values, self.is_partial):
            self._report.add(place, f"Unknown {self._kind} {quote(name)}{self._owner}", did_you_mean(name, self))
        return self._values.get(name)

    def referred_to(self, spec: Spec, key: str) -> T | None:
        """Find the name that a spec gives under `key`, unless that value has a mistake already."""
        return None if spec.has_mistake_in(key) else self.find(getattr(spec, key), spec.at(key))

    def get(self, name: str) -> T | None:
        return self._values.get(name)

    def place(self, name: str) -> Place:
        return self._places[name]

    def values(self) -> tuple[T, ...]:
        return tuple(self._values.values())

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)


def is_dangling(name: str, known: Collection[str], is_partial: bool) -> bool:
    """Whether to report a name that is not among the known ones.

    While a declaration is unreadable the name may be declared there, so only a near miss of a known name is reported.
    """
    return not is_partial or bool(difflib.get_close_matches(name, known, n=1, cutoff=0.85))
