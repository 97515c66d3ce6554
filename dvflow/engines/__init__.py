"""The engines that dvflow knows. Each has a package with its dialect, its driver and any objects of its own.

To add one, subclass `Dialect` and `Engine`, describe the two in a `Backend`, and list that in `_BACKENDS` below.
"""

from __future__ import annotations

import os
import pkgutil
from collections.abc import Callable

from dvflow.engines import databricks, duckdb, fabric, postgres, snowflake
from dvflow.engines.address import URL_PATTERN, Address
from dvflow.engines.base import Engine
from dvflow.errors import UsageError, did_you_mean
from dvflow.model.vault import Settings
from dvflow.sqlgen.dialect import Dialect

__all__ = ["DIALECTS", "Address", "Engine", "dialect_named", "open_engine", "parse_address"]

_BACKENDS = {
    backend.dialect.name: backend
    for backend in (duckdb.BACKEND, postgres.BACKEND, snowflake.BACKEND, databricks.BACKEND, fabric.BACKEND)
}
DIALECTS = {name: backend.dialect for name, backend in _BACKENDS.items()}


def dialect_named(name: str, settings: Settings) -> Dialect:
    """An engine's dialect, for writing SQL without a connection."""
    return DIALECTS[name](settings.schemas.ledger)


def parse_address(db: str | os.PathLike[str]) -> Address:
    """Reads what a user gave as the database: a URL, or else the path of a DuckDB file."""
    text = os.fspath(db)
    url = URL_PATTERN.fullmatch(text)
    if url is None:
        return duckdb.file_address(text)
    readers: dict[str, Callable[[str], Address]] = {}
    for backend in _BACKENDS.values():
        readers.update(backend.address_readers)
    scheme = url["scheme"].lower().partition("+")[0]
    if scheme not in readers:
        raise UsageError(f"'{url['scheme']}://' names no engine", did_you_mean(url["scheme"], readers))
    return readers[scheme](url["rest"])


def open_engine(address: Address, settings: Settings) -> Engine:
    """Connects to the database. The engine's driver is not imported until now."""
    driver = _BACKENDS[address.engine].driver
    assert driver is not None, "An engine without a driver has no address"
    engine_type: type[Engine] = pkgutil.resolve_name(driver)
    return engine_type(address, settings)
