"""What this process is working on at the moment. Long work names its steps here, and the command line shows them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
_under_way: dict[object, str] = {}


@contextmanager
def step(description: str) -> Iterator[None]:
    """Name the work inside the block. The description may reach a log, so it must hold no delivered value."""
    key = object()
    _under_way[key] = description
    try:
        yield
    finally:
        del _under_way[key]


def each(noun: str, items: Collection[T], name: Callable[[T], object]) -> Iterator[T]:
    """Yield the items, each as a step such as "file 3 of 25: orders.csv"."""
    for number, item in enumerate(items, 1):
        with step(f"{noun} {number:,} of {len(items):,}: {name(item)}"):
            yield item


def current_steps() -> list[str]:
    """Return the steps of all threads that have begun and not ended, oldest first. Any thread may ask."""
    return list(_under_way.copy().values())
