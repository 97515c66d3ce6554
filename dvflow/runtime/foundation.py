"""What every source relies on: the schemas, the ledger and its format version, and dvflow's SQL functions."""

from __future__ import annotations

from dvflow.engines.base import Catalog
from dvflow.errors import DvflowError
from dvflow.render import objects
from dvflow.render.definition import hashing
from dvflow.render.ledger_tables import FORMAT_VERSION, ledger_tables
from dvflow.runtime.session import Session


def catalog(session: Session) -> Catalog:
    return session.engine.catalog(objects.schemas(session.vault.settings))


def has_ledger(session: Session, found: Catalog) -> bool:
    """Refuses a warehouse that a later dvflow wrote."""
    tables = ledger_tables(session.vault.settings.schemas.ledger)
    if tables["format"].relation not in found:
        return False
    version = session.ledger.value("SELECT MAX(format_version) FROM {format}")
    if version is not None and version > FORMAT_VERSION:
        raise DvflowError(
            f"{session.address} has format version {version}, and this dvflow reads up to {FORMAT_VERSION}",
            "Upgrade dvflow.",
        )
    lost = [str(table.relation) for table in tables.values() if table.relation not in found]
    if version is not None and lost:
        raise DvflowError(
            f"The ledger has lost {', '.join(lost)}, so what is loaded is no longer known", "Restore it from a backup."
        )
    return version is not None


def ensure_ledger(session: Session) -> None:
    """For the units that have no source, whose deploy would bring it."""
    if "ledger" in session.facts:
        return
    if not has_ledger(session, catalog(session)):
        require_ddl(session, "The ledger")
        with session.engine.changing_objects():
            found = catalog(session)
            for statement in objects.ledger_statements(session.dialect, session.vault.settings, found.__contains__):
                session.engine.execute(statement)
            with session.engine.recording_objects():
                record_format(session)
        session.facts.pop("survey", None)
    session.facts["ledger"] = True


def require_ddl(session: Session, what: str) -> None:
    if not session.options.ddl:
        raise DvflowError(
            f"{what} is not deployed as the manifest describes it, and this run may not use DDL",
            "Run `dvflow deploy` as the owner of the schemas first.",
        )


def refuse_other_hashing(session: Session) -> None:
    wanted = hashing(session.vault.settings.hash)
    stored = session.ledger.value("SELECT hashing FROM {format}")
    if stored not in (None, wanted) and session.ledger.value("SELECT COUNT(*) FROM {deliveries}"):
        raise DvflowError(
            f"The vault was loaded with {stored}, and the manifest now says {wanted}, so no key would match",
            "Restore the manifest's 'hash' and 'tenant', or load into other schemas.",
        )


def record_format(session: Session) -> None:
    ledger, wanted = session.ledger, hashing(session.vault.settings.hash)
    if ledger.rows("SELECT format_version, hashing FROM {format}") != [(FORMAT_VERSION, wanted)]:
        ledger.execute("DELETE FROM {format}")
        ledger.insert("format", {"format_version": FORMAT_VERSION, "hashing": wanted})
