"""The table `format`: the version of what is stored, and the hash settings that the vault was loaded with."""

from __future__ import annotations

import json
import logging
from typing import Any

from dvflow.engines.catalog import Catalog
from dvflow.errors import DvflowError
from dvflow.ledger import migrations
from dvflow.ledger.queries import LedgerPart
from dvflow.ledger.tables import create_ledger, ledger_tables
from dvflow.model.vault import HashSettings, Settings
from dvflow.sqlgen import ddl
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.templates import render

_log = logging.getLogger("dvflow.ledger")


def hashing_facts(settings: HashSettings) -> dict[str, Any]:
    """The hash settings, as they are stored."""
    return {
        "algorithm": settings.algorithm,
        "recipe": settings.recipe,
        "tenant": settings.with_tenant,
        "upper_hashdiffs": settings.has_upper_hashdiffs,
    }


def record_format_statement(dialect: Dialect, settings: Settings) -> str:
    """For a script: records the format, unless the ledger has one."""
    version = migrations.latest_version()
    return render("deploy/record_format", dialect, settings, version=version, hashing=_stored_hashing(settings))


class Format(LedgerPart):
    def version(self, catalog: Catalog) -> int | None:
        """The stored version, or None if there is no ledger yet. Refuses a newer ledger, and one that lost a table."""
        engine = self._queries.engine
        tables = ledger_tables(engine.settings.schemas.ledger)
        version = self._stored_version() if tables["format"].relation in catalog else None
        if version is None:
            return None
        self._refuse_newer(version)
        to_come = {name for migration in migrations.after(version) for name in migration.new_tables}
        expected = [table.relation for name, table in tables.items() if name not in to_come]
        missing = [table for table in expected if table not in catalog]
        if missing:
            # The catalog is older than the version, so another run may have made these tables in between.
            current = engine.catalog_of(missing)
            for table in missing:
                catalog.note(table, exists=table in current)
        if lost := [str(table) for table in missing if table not in catalog]:
            raise DvflowError(
                f"The ledger has lost {', '.join(lost)}, so what is loaded is no longer known",
                "Restore it from a backup.",
            )
        return version

    def version_query(self) -> str:
        return self._queries.sql("SELECT MAX(format_version) AS format_version FROM {format}")

    def hashing(self) -> dict[str, Any] | None:
        """The stored `hashing_facts`, if there are any."""
        stored = self._queries.value("SELECT hashing FROM {format}")
        if stored is None:
            return None
        # `deploy --dry-run` does not migrate. The import is late because few ledgers need it.
        if not stored.startswith("{"):
            from dvflow.ledger.migrations.v2_fixed_codes import upgraded_hashing

            return upgraded_hashing(stored)
        facts: dict[str, Any] = json.loads(stored)
        return facts

    def record(self) -> None:
        """Under the deployment lock: records the format of a new ledger, or the hash settings that are now in force."""
        hashing = _stored_hashing(self._queries.engine.settings)
        stored = self._queries.value("SELECT hashing FROM {format}")
        if stored is None:
            self._queries.insert("format", {"format_version": migrations.latest_version(), "hashing": hashing})
        elif stored != hashing:
            self._queries.execute("UPDATE {format} SET hashing = {hashing}", hashing=hashing)

    def migrate(self, version: int) -> None:
        """Runs the migrations after `version`. Each holds the deployment lock, and records its own version last."""
        engine = self._queries.engine
        settings = engine.settings
        for migration in migrations.after(version):
            with engine.changing_objects():
                for table, column in migration.new_columns:
                    self._add_column(table, column)
                if migration.new_tables:
                    catalog = engine.catalog([settings.schemas.ledger, settings.schemas.staging])
                    for statement in create_ledger(engine.dialect, settings, catalog.__contains__):
                        engine.execute(statement)
                with engine.recording_objects():
                    # Another run may have got here first.
                    stored_version = self._stored_version() or version
                    self._refuse_newer(stored_version)
                    if stored_version < migration.version:
                        migration.run(self._queries)
                        self._queries.execute("UPDATE {format} SET format_version = {to}", to=migration.version)
            _log.info("The ledger in %s now has format version %d", engine.address, migration.version)

    def _add_column(self, table_name: str, name: str) -> None:
        engine = self._queries.engine
        table = ledger_tables(engine.settings.schemas.ledger)[table_name]
        if name not in (stored.name.lower() for stored in engine.columns(table.relation)):
            column = next(column for column in table.columns if column.name == name)
            engine.execute(ddl.add_column(engine.dialect, table, column))

    def _stored_version(self) -> int | None:
        version: int | None = self._queries.engine.value(self.version_query())
        return version

    def _refuse_newer(self, version: int) -> None:
        if version > migrations.latest_version():
            raise DvflowError(
                f"{self._queries.engine.address} has format version {version}, and this dvflow reads up to"
                f" {migrations.latest_version()}",
                "Upgrade dvflow.",
            )


def _stored_hashing(settings: Settings) -> str:
    return json.dumps(hashing_facts(settings.hash), sort_keys=True)
