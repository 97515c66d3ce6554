"""Keeps a manifest away from a ledger, and from tables, that belong to another vault.

Each revision of a source records the name of the vault that deployed it. Revisions of format 1 have no name.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from dvflow.errors import DvflowError
from dvflow.ledger.deployments import Definition, Deployment
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import loaders
from dvflow.session import Session, Survey
from dvflow.sqlgen.layout import MARKER


def refuse_foreign_ledger(session: Session, deployments: Mapping[str, Deployment]) -> None:
    """Raises if the ledger, whose latest deployments are given, is that of a vault with another name.

    Format 1 let manifests with different sources share a ledger. Those that did may go on, each with its own sources.
    """
    vault = session.vault
    owners = {source: deployment.definition.vault for source, deployment in deployments.items()}
    declared = {model.source.name for model in vault.all_models}
    of_declared = {owner for source, owner in owners.items() if source in declared}
    is_newcomer = bool(declared) and not of_declared and vault.name not in owners.values()
    rivals = owners.values() if is_newcomer else of_declared
    other = min((owner for owner in rivals if owner and owner != vault.name), default=None)
    if other:
        raise DvflowError(
            f"The ledger in the schema {vault.settings.schemas.ledger} of {session.address} belongs to the vault"
            f" '{other}', and this manifest is named '{vault.name}'",
            "Give each vault its own database, or its own 'schemas' for every layer. If you have only renamed the"
            f" vault, run `dvflow deploy --renamed-from {other}` once.",
        )


def refuse_foreign_objects(session: Session, model: SourceModel, views: Iterable[Relation], survey: Survey) -> None:
    """Raises if one of the source's tables or `views` exists, although this ledger has no record of making it."""
    tables = [names.landing(model), names.rejected_rows(model)]
    tables += [names.stored_table(model, unit.entity) for unit in loaders(model)]
    existing = [relation for relation in (*tables, *views) if relation in survey.catalog]
    latest = [(source, deployment.definition) for source, deployment in survey.deployments.items()]
    unknown = _not_made_by(latest, existing)
    if not unknown:
        return
    ledger_schema = model.settings.schemas.ledger
    has_ledger = ledger_schema.relation("deployments") in survey.catalog
    # Where DDL commits by itself, a deploy that was killed leaves views and empty tables that nothing records.
    may_be_left_over = has_ledger and not session.dialect.capabilities.transactional_ddl
    adoptable = [named.relation for named in model.settings.named_tables]
    suspects = []
    for relation in unknown:
        may_be_ours = may_be_left_over or relation in adoptable
        if not may_be_ours or (relation in tables and _has_delivered_rows(session, relation)):
            suspects.append(relation)
    if suspects and has_ledger:
        # An earlier revision may have made them, or a run that has deployed since the survey.
        suspects = _not_made_by(session.ledger.deployments.every_definition(), suspects)
    if suspects:
        raise DvflowError(
            f"{suspects[0]} exists, but the ledger in the schema {ledger_schema} has no record of it, so it may belong"
            " to another vault",
            "Give each vault its own database, or its own 'schemas' for every layer. If it is this vault's, correct"
            " 'schemas: {ledger: …}' or restore the ledger. If nothing uses it, drop it.",
        )


def _not_made_by(definitions: Iterable[tuple[str, Definition]], relations: list[Relation]) -> list[Relation]:
    made = {name.casefold() for source, definition in definitions for name in _objects_of(source, definition)}
    return [relation for relation in relations if str(relation).casefold() not in made]


def _objects_of(source: str, definition: Definition) -> Iterator[str]:
    landing_schema, _, errors_schema = definition.fixed[f"source:{source}"]["schemas"]
    yield f"{landing_schema}.{source}"
    yield f"{errors_schema}.rej_{source}"
    yield from map(str, definition.views)
    for facts in definition.fixed.values():
        if "place" in facts:
            yield facts["place"]


def _has_delivered_rows(session: Session, table: Relation) -> bool:
    """Ghost rows and adopted rows came with no delivery."""
    if MARKER not in {column.name.casefold() for column in session.engine.columns(table)}:
        return False
    return bool(session.engine.rows(f"SELECT 1 FROM {session.dialect.relation(table)} WHERE {MARKER} > 0 LIMIT 1"))
