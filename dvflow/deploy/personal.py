"""What a deploy does about the columns that are personal, or were."""

from __future__ import annotations

import logging

from dvflow.deploy.words import joined
from dvflow.engines.snowflake import maskable, masking
from dvflow.ledger.deployments import Deployment
from dvflow.model.vault import SourceModel
from dvflow.session import Session

_log = logging.getLogger("dvflow.ledger")


def follow_personal_columns(session: Session, model: SourceModel, previous: Deployment | None) -> None:
    if model.source.has_pii or (previous and previous.definition.personal):
        masking.follow(session.engine, maskable.of_source(model, session.vault.marts))
    warn_of_open_columns(session, model, previous)


def warn_of_open_columns(session: Session, model: SourceModel, previous: Deployment | None) -> None:
    """Tables and views keep their grants, so without masks their readers see a column that has become personal."""
    if previous is None or previous.definition.personal is None or not session.dialect.capabilities.roles:
        return
    new = [column.name for column in model.source.columns if column.pii]
    new = [name for name in new if name not in previous.definition.personal]
    if new and not masking.is_on(session.engine):
        _log.warning(
            "Source %s now has personal data in %s, which its earlier readers can see."
            " Run what `dvflow grants` prints.",
            model.source.name,
            joined(new),
        )
