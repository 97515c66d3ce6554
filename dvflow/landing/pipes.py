"""Creates or replaces a source's pipe, so that no staged file is skipped and none is loaded twice."""

from __future__ import annotations

from typing import Any

from dvflow.deploy.foundation import latest_deployment
from dvflow.deploy.native_facts import changed_keys, native_facts
from dvflow.engines.snowflake import stages
from dvflow.engines.snowflake.streams import show
from dvflow.landing.readers.staged_copy import StagedCopy
from dvflow.model.vault import SourceModel
from dvflow.session import Session

_KEYS_OF_A_PIPE = {"stage", "url", "format", "pattern", "notification_integration"}


def deploy_pipe(session: Session, model: SourceModel) -> None:
    """It is safe to kill after any statement, and to repeat."""
    engine, dialect = session.engine, session.dialect
    _, table = stages.ingest_of(model)
    found = show(engine, "PIPES", stages.pipe(table))
    if found and not _is_outdated(session, model, found):
        return
    if found:
        engine.execute(f"ALTER PIPE {dialect.relation(stages.pipe(table))} SET PIPE_EXECUTION_PAUSED = TRUE")
    started = engine.now()
    StagedCopy(session, model).copy_new_files(session.ledger.arrivals(model.source.name), waits_for_pipe=False)
    engine.execute(stages.statement("pipe", dialect, model, replace=bool(found)))
    # A new pipe has no load history. Without a time, it would load the last seven days of its predecessor again.
    engine.run(stages.refresh_pipe(dialect, table, since=started))


def _is_outdated(session: Session, model: SourceModel, found: dict[str, Any]) -> bool:
    deployment = latest_deployment(session, model)
    deployed = deployment.definition.native if deployment else {}
    if deployed.get("ingest"):
        return not _KEYS_OF_A_PIPE.isdisjoint(changed_keys(deployed, native_facts(model)))
    # The ledger does not say what it was made from, so the pipe itself must.
    integration = session.dialect.fold(stages.ingest_of(model)[0].notification_integration or "")
    wanted = stages.statement("copy", session.dialect, model)
    return found["definition"].split() != wanted.split() or (found["integration"] or "") != integration
