"""How an engine's package describes itself."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from dvflow.engines.address import Address
from dvflow.sqlgen.dialect import Dialect


@dataclass(frozen=True)
class Backend:
    """One engine.

    Attributes:
        dialect: Its SQL, and what it can do.
        driver: Its `Engine` class, as `module:Class`. None if dvflow only writes scripts for it.
        address_readers: For each of its URL schemes, the function that reads what follows `scheme://`.
    """

    dialect: type[Dialect]
    driver: str | None = None
    address_readers: Mapping[str, Callable[[str], Address]] = field(default_factory=dict)
