"""DuckDB, the embedded default."""

from __future__ import annotations

import re
from pathlib import Path

from dvflow.engines.address import Address
from dvflow.engines.backend import Backend
from dvflow.engines.duckdb.dialect import DuckDBDialect
from dvflow.errors import UsageError


def file_address(path: str) -> Address:
    """The address of a DuckDB file. It refuses text that was probably meant as something other than a path."""
    if re.search(r"(^|\s)(host|dbname|password)\s*=", path):
        raise UsageError("A connection string of keywords is not an address", "Write postgresql://USER@HOST/DATABASE.")
    if not path.strip() or path.startswith((":memory:", "md:")):
        raise UsageError(f"'{path}' is not the path of a DuckDB file", "Name a file, such as vault.duckdb.")
    resolved = str(Path(path).expanduser().resolve())
    return Address("duckdb", resolved, resolved, is_file=True)


BACKEND = Backend(DuckDBDialect, "dvflow.engines.duckdb.driver:DuckDBEngine", {"duckdb": file_address})
