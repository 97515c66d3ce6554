"""Pipes, streams and dynamic tables whose source or dedup entry has no unit any more, and which go on by themselves."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dvflow.deploy.foundation import survey
from dvflow.deploy.native import drops
from dvflow.deploy.native_facts import relations
from dvflow.deploy.ownership import dedup_subject
from dvflow.deploy.words import joined
from dvflow.engines.snowflake import dynamic_tables
from dvflow.ledger.deployments import Deployment, Facts
from dvflow.model.vault import SourceModel
from dvflow.session import Session

STOPPED = "stopped"
"""The fingerprint of the revision that says they are gone. No manifest has it, so one that comes back is deployed."""


def retired_sources(session: Session) -> list[SourceModel]:
    """Those that were last deployed with a pipe or a stream. A deploy of each drops them."""
    retired = []
    for name, model in session.vault.source_models.items():
        source, deployment = model.source, survey(session).deployments.get(name)
        if source.is_retired and deployment and session.dialect.capabilities.streams:
            facts = deployment.definition.native
            is_unrecorded = not facts and (source.is_kappa or source.ingest)  # in format 1
            if is_unrecorded or facts.get("pipes") or facts.get("streams"):
                retired.append(model)
    return retired


def warnings(session: Session) -> Iterator[str]:
    """A stream does nothing by itself, and is worth no warning."""
    for subject, deployment in _removed(session).items():
        if outcome := leftover_outcome(deployment.definition.native):
            yield f"{subject.replace(':', ' ')} is not in the manifest. {outcome}"


def leftover_outcome(facts: Facts) -> str | None:
    """What becomes of the pipe or the dynamic table of something that has left the manifest."""
    if pipes := [str(pipe) for pipe in relations(facts, "pipes")]:
        return f"The pipe {joined(pipes)} goes on loading until `dvflow deploy` drops it."
    if tables := [str(table) for table in relations(facts, "dynamic_tables")]:
        return f"The dynamic table {joined(tables)} goes on refreshing until `dvflow deploy` suspends it."
    return None


def stop_removed(session: Session) -> None:
    """Drops the pipes and streams of what has left the manifest, and suspends its dynamic tables."""
    engine = session.engine
    for subject, last in _removed(session).items():
        facts = last.definition.native
        for statement in drops(session.dialect, facts, session.vault):
            engine.execute(statement)
        for table in relations(facts, "dynamic_tables"):
            dynamic_tables.suspend(engine, table)
        kept = {key: value for key, value in facts.items() if key not in ("pipes", "streams", "dynamic_tables")}
        stopped = Deployment(last.revision + 1, STOPPED, replace(last.definition, native=kept))
        with engine.recording_objects():
            if subject not in session.ledger.deployments.changed_since(survey(session).deployments):
                session.ledger.deployments.add(subject, stopped)
        session.survey = None


def _removed(session: Session) -> dict[str, Deployment]:
    vault = session.vault
    declared = {*vault.source_models, *map(dedup_subject, vault.dedups)}
    removed = {}
    for subject, deployment in survey(session).deployments.items():
        definition = deployment.definition
        has_objects = any(definition.native.get(kind) for kind in ("pipes", "streams", "dynamic_tables"))
        if subject not in declared and definition.vault == vault.name and has_objects:
            removed[subject] = deployment
    return removed if session.dialect.capabilities.streams else {}
