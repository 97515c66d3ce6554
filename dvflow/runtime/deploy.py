"""Brings a source's tables and views in line with the manifest. It never drops a row, and is safe to repeat."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cache

from dvflow.engines.base import Catalog
from dvflow.errors import DvflowError
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import loaders
from dvflow.plan.units import LoaderUnit
from dvflow.render import ingest, objects
from dvflow.render.definition import Definition, fingerprint
from dvflow.render.layout import MARKER
from dvflow.render.stored import StoredColumn
from dvflow.render.support import refuse_unsupported
from dvflow.render.tables import Table
from dvflow.runtime import foundation, streams
from dvflow.runtime.completions import settle_completions
from dvflow.runtime.repair import repair
from dvflow.runtime.session import Session, new_load_id


@dataclass(frozen=True)
class Deployment:
    revision: int
    fingerprint: str
    definition: Definition


@dataclass
class Change:
    """The statements of one deploy, in the order of the fields, and what the ledger is then told."""

    definition: Definition
    revision: int
    tables: list[str] = field(default_factory=list)
    views: list[tuple[Relation, str]] = field(default_factory=list)
    streams: list[str] = field(default_factory=list)
    ghosts: list[str] = field(default_factory=list)
    restarted: list[str] = field(default_factory=list)

    @property
    def statements(self) -> list[str]:
        return [*self.tables, *(statement for _, statement in self.views), *self.streams, *self.ghosts]


def ensure_deployed(session: Session, model: SourceModel) -> Deployment:
    """Two small queries for the first source of a session, and none for the others, unless something changed."""
    name = model.source.name
    if name not in session.verified:
        session.verified[name] = session.retrying(lambda: current(session, model) or _deploy(session, model))
    deployment: Deployment = session.verified[name]
    return deployment


def current(session: Session, model: SourceModel) -> Deployment | None:
    """The source's deployment, if it matches the manifest and all its objects are there."""
    if "survey" not in session.facts:
        session.facts["survey"] = _survey(session)
    found, deployments = session.facts["survey"]
    return _matching(session, model, found, deployments)


def latest(session: Session, model: SourceModel) -> Deployment | None:
    """The source's deployment, whichever manifest it was of."""
    current(session, model)
    deployment: Deployment | None = session.facts["survey"][1].get(model.source.name)
    return deployment


def planned_statements(session: Session, models: list[SourceModel]) -> list[str]:
    """What a deploy would run now."""
    found, deployments = _survey(session)
    stale = [model for model in models if not _matching(session, model, found, deployments)]
    changes = [_plan(session, model, found, deployments) for model in stale]
    return list(dict.fromkeys(statement for change in changes for statement in change.statements))


def stored_columns(session: Session, unit: LoaderUnit) -> list[StoredColumn]:
    """Of a table with other names, whose types may be its own too."""
    named = unit.model.settings.named(unit.entity.table)
    return session.engine.columns(named.relation) if named else []


def is_empty(session: Session, table: Relation, *, has_ghost: bool) -> bool:
    without_ghost = " WHERE dv_sid <> 0" if has_ghost else ""
    return not session.engine.rows(f"SELECT 1 FROM {session.dialect.relation(table)}{without_ghost} LIMIT 1")


def changed_under_us(model: SourceModel) -> DvflowError:
    return DvflowError(
        f"Another run deployed a different manifest for source '{model.source.name}' during this one",
        "Run again, with the same manifest everywhere.",
    )


def _survey(session: Session) -> tuple[Catalog, dict[str, Deployment]]:
    found = foundation.catalog(session)
    if not foundation.has_ledger(session, found):
        return found, {}
    rows = session.ledger.rows(
        "SELECT d.source, d.revision, d.fingerprint, d.definition FROM {deployments} d"
        " JOIN (SELECT source, MAX(revision) AS revision FROM {deployments} GROUP BY source) n"
        " ON n.source = d.source AND n.revision = d.revision"
    )
    return found, {source: Deployment(rev, mark, Definition.parse(text)) for source, rev, mark, text in rows}


def _matching(
    session: Session, model: SourceModel, found: Catalog, deployments: dict[str, Deployment]
) -> Deployment | None:
    deployed = deployments.get(model.source.name)
    if deployed is None or deployed.fingerprint != fingerprint(model):
        return None
    expected = [
        *(table.relation for table in objects.flow_tables(session.dialect, model)),
        *deployed.definition.view_relations,
    ]
    return deployed if all(relation in found for relation in expected) else None


def _deploy(session: Session, model: SourceModel) -> Deployment:
    foundation.require_ddl(session, f"Source '{model.source.name}'")
    if model.source.rule:
        from dvflow.runtime.dependencies import deploy_what_rule_reads

        deploy_what_rule_reads(session, model)
    engine = session.engine
    session.facts.pop("survey", None)
    targets = objects.flow_targets(model)
    with engine.changing_objects(*targets):
        found, deployments = _survey(session)
        if deployed := _matching(session, model, found, deployments):
            return deployed
        change = _plan(session, model, found, deployments)
        for statement in change.tables:
            engine.execute(statement)
        engine.replace_views(change.views)
        for statement in change.streams:
            engine.execute(statement)
        with engine.recording_objects(*targets):
            return _record(session, model, change)


def _record(session: Session, model: SourceModel, change: Change) -> Deployment:
    ledger, name = session.ledger, model.source.name
    deployment = Deployment(change.revision, fingerprint(model), change.definition)
    # Where DDL cannot be done under a lock, another deploy may have come first.
    newer = ledger.rows(
        "SELECT fingerprint FROM {deployments} WHERE source = {source} AND revision >= {revision}",
        source=name,
        revision=change.revision,
    )
    if newer and newer != [(deployment.fingerprint,)]:
        raise changed_under_us(model)
    if not newer:
        for statement in change.ghosts:
            session.engine.execute(statement)
        if change.restarted:
            ledger.execute("DELETE FROM {consumed} WHERE unit_id IN ({units})", units=change.restarted)
        foundation.record_format(session)
        if change.revision > 1 and model.source.table:
            repair(session, model)
            settle_completions(session, model, new_load_id())
        facts = {"source": name, "revision": change.revision, "fingerprint": deployment.fingerprint}
        ledger.insert(
            "deployments", facts | {"definition": change.definition.dump(), "deployed_at": ledger.engine.now()}
        )
    return deployment


def _plan(session: Session, model: SourceModel, found: Catalog, deployments: dict[str, Deployment]) -> Change:
    dialect, name = session.dialect, model.source.name
    refuse_unsupported(dialect, session.vault)
    previous = deployments.get(name)
    deployed, wanted = previous.definition if previous else Definition(), Definition.of(model)
    last_delivery = session.ledger.last_delivery_id(name) if previous else 0
    if deployments:
        foundation.refuse_other_hashing(session)
    _refuse_foreign_satellites(session, model, deployments)
    unsafe_edits = list(deployed.unsafe_edits(wanted))
    if unsafe_edits and last_delivery:
        raise DvflowError(
            f"The manifest no longer fits what source '{name}' has loaded: {'; '.join(unsafe_edits)}",
            "Undo the edit, since stored hashes and rows depend on it. For a new shape, use a new name.",
        )
    definition = (Definition() if unsafe_edits else deployed).followed_by(wanted, last_delivery + 1)
    change = Change(
        definition,
        previous.revision + 1 if previous else 1,
        list(objects.ledger_statements(dialect, model.settings, found.__contains__)),
    )
    change.restarted = deployed.restarted_by(wanted)
    columns_of = cache(session.engine.columns)
    _refuse_unadopted(session, model, found, columns_of)
    views = list(objects.flow_views(dialect, model, definition.mapped, columns_of))
    # The view of a hub with other names may serve other sources too.
    shared = [model.settings.schemas.vault.relation(named.table) for named in model.settings.named_tables]
    kept = [] if unsafe_edits else [*(view.relation for view in views), *shared]
    retired = [view for view in reversed(deployed.view_relations) if view not in kept and view in found]
    change.tables += [f"DROP VIEW IF EXISTS {dialect.relation(view)}" for view in retired]
    for table in objects.flow_tables(dialect, model, columns_of):
        _plan_table(session, model, table, change, found, may_rebuild=bool(unsafe_edits), is_ours=previous is not None)
    definition.note_views(view.relation for view in views)
    change.views = [(view.relation, view.create(dialect)) for view in views]
    change.tables += objects.create_lock_tables(dialect, model.settings, objects.flow_targets(model))
    change.streams = list(ingest.creations(dialect, model)) + streams.creations(session, model)
    change.ghosts = list(objects.insert_ghosts(dialect, model))
    return change


def _plan_table(
    session: Session,
    model: SourceModel,
    table: Table,
    change: Change,
    found: Catalog,
    *,
    may_rebuild: bool,
    is_ours: bool,
) -> None:
    dialect, relation = session.dialect, table.relation
    exists = relation in found
    stored = {column.name.casefold() for column in session.engine.columns(relation)} if exists else set()
    if exists and may_rebuild and is_empty(session, relation, has_ghost="dv_sid" in stored):
        change.tables.append(f"DROP TABLE {dialect.relation(relation)}")
        exists = False
    if not exists:
        if relation == names.seen_rows(model) and is_ours:
            _refuse_lost_fingerprints(session, model)
        change.tables.append(objects.create_table(dialect, model.settings, table))
        change.restarted += _loaders_into(session, model, relation) if is_ours else []
    for column in table.columns if exists else ():
        if dialect.fold(column.name).casefold() in stored:
            continue
        if not column.optional:
            raise DvflowError(
                f"{relation} exists, but has no column {column.name}, so it is not the table that the manifest describes",
                "Restore the key's name in the manifest, or give this layer another schema under 'schemas'.",
            )
        change.tables.append(objects.add_column(dialect, table, column))
    change.tables += objects.create_indexes(dialect, table)


def _loaders_into(session: Session, model: SourceModel, relation: Relation) -> list[str]:
    """A table that someone dropped is filled again, from every source."""
    units = (unit for other in session.vault.all_models for unit in loaders(other))
    return [unit.id for unit in units if names.stored_table(model, unit.entity) == relation]


def _refuse_unadopted(session: Session, model: SourceModel, found: Catalog, columns_of: objects.ColumnsOf) -> None:
    for layout in objects.layouts(session.dialect, model).values():
        table = layout.named.relation
        if table in found and not replace(layout, found=columns_of(table)).column(MARKER):
            raise DvflowError(f"{table} exists, and dvflow did not make it", "Run `dvflow adopt` first.")


def _refuse_lost_fingerprints(session: Session, model: SourceModel) -> None:
    if any(delivery.kind == "table" for delivery in session.ledger.deliveries(model.source.name)):
        raise DvflowError(
            f"The ledger has lost {names.seen_rows(model)}, so new rows cannot be told from old ones",
            "Restore it from a backup.",
        )


def _refuse_foreign_satellites(session: Session, model: SourceModel, deployments: dict[str, Deployment]) -> None:
    for source, other in deployments.items():
        taken = [satellite.table for satellite in model.satellites if satellite.table in other.definition.payloads]
        if taken and source != model.source.name and session.ledger.last_delivery_id(source):
            raise DvflowError(
                f"{taken[0]} was loaded from source '{source}', and the manifest now gives it to '{model.source.name}'",
                "A satellite keeps its source. Restore the source's name, or give the satellite a new one.",
            )
