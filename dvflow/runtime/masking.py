"""Stops a role that personal values are masked for, since it would load them as NULL."""

from __future__ import annotations

from dvflow.errors import DvflowError
from dvflow.render.masking import count_unmasked, probe_table
from dvflow.runtime.session import Session


def refuse_masked_role(session: Session) -> None:
    dialect, vault = session.dialect, session.vault
    if not dialect.capabilities.masking_policies or not any(source.has_pii for source in vault.sources):
        return
    if "is masked" not in session.facts:
        has_masks = session.engine.columns(probe_table(vault.settings))
        session.facts["is masked"] = bool(has_masks) and not session.engine.value(
            count_unmasked(dialect, vault.settings)
        )
    if session.facts["is masked"]:
        raise DvflowError(
            "Personal columns are masked for this role, so it would load them as NULL",
            "Run as the role that `dvflow grants --loader` named, or grant that role to this one.",
        )
