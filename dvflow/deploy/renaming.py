"""Hands the sources in a ledger over to a vault's new name."""

from __future__ import annotations

from dataclasses import replace

from dvflow.deploy import foundation
from dvflow.errors import UsageError
from dvflow.session import Session


def rename_vault(session: Session, old_name: str) -> None:
    """Gives each source and dedup entry of `old_name` a revision under the manifest's name. It is safe to repeat."""
    if not session.address.exists:
        raise UsageError(f"{session.address} does not exist", "Give --db the vault's database, or rename its file too.")
    engine, ledger, new_name = session.engine, session.ledger, session.vault.name
    has_ledger = ledger.format.version(engine.catalog([session.vault.settings.schemas.ledger])) is not None
    deployments = ledger.deployments.latest() if has_ledger else {}
    if not any(deployment.definition.vault in (old_name, new_name, None) for deployment in deployments.values()):
        raise UsageError(f"{session.address} has no vault named '{old_name}'", "Check --db and --renamed-from.")
    with engine.changing_objects(), engine.recording_objects():
        for source, deployment in ledger.deployments.latest().items():
            if deployment.definition.vault == old_name:
                definition = replace(deployment.definition, vault=new_name)
                ledger.deployments.add(
                    source, replace(deployment, revision=deployment.revision + 1, definition=definition)
                )
    foundation.survey(session, afresh=True)
