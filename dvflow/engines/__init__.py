"""The engines that dvflow knows. Each has a package with its dialect, its driver and any objects of its own.

To add one, subclass `Dialect` and `Engine`, describe the two in a `Backend`, and list that in `_BACKENDS` below.
"""

from __future__ import annotations

import os
import pkgutil
from collections.abc import Callable

from dvflow.engines import databricks, duckdb, fabric, postgres, snowflake
from dvflow.engines.address import URL_PATTERN, Address, is_meant_for_a_server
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
    """Reads what a user gave as the database: a URL, or else the path of a DuckDB file.

    No error quotes the text: where it has a mistake, there is no telling which part is the password.
    """
    text = os.fspath(db)
    url = URL_PATTERN.fullmatch(text)
    if url is None:
        _refuse_mistyped(text)
        return duckdb.file_address(text)
    readers: dict[str, Callable[[str], Address]] = {}
    for backend in _BACKENDS.values():
        readers.update(backend.address_readers)
    scheme = url["scheme"].lower().partition("+")[0]
    if scheme not in readers:
        raise UsageError(f"'{url['scheme']}://' names no engine", did_you_mean(url["scheme"], readers))
    if scheme == "duckdb":
        _refuse_mistyped(url["rest"])
    return readers[scheme](url["rest"])


def _refuse_mistyped(path: str) -> None:
    if is_meant_for_a_server(path):
        raise UsageError(
            "The database's address is neither a URL nor a file's path. It is not shown, as it may hold a password",
            "Write postgresql://USER@HOST:PORT/DATABASE, snowflake://NAME or sc://HOST:PORT, with no quotes, spaces or"
            " 'jdbc:' before it, or name a DuckDB file.",
        )


def open_engine(address: Address, settings: Settings) -> Engine:
    """Connects to the database. The engine's driver is not imported until now."""
    driver = _BACKENDS[address.engine].driver
    assert driver is not None, "An engine without a driver has no address"
    engine_type: type[Engine] = pkgutil.resolve_name(driver)
    return engine_type(address, settings)
