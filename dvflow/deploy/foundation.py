"""What every unit relies on: the schemas, the ledger in its current format, and dvflow's SQL functions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from dvflow.deploy.ownership import refuse_foreign_ledger
from dvflow.engines.catalog import Catalog
from dvflow.errors import DvflowError
from dvflow.ledger.deployments import Deployment
from dvflow.ledger.migrations import latest_version
from dvflow.ledger.tables import create_ledger, ledger_tables
from dvflow.model.relation import Relation, Schema
from dvflow.model.vault import Settings, SourceModel
from dvflow.session import Session, Survey
from dvflow.sqlgen import ddl
from dvflow.sqlgen.dialect import Dialect


def survey(session: Session, *, afresh: bool = False) -> Survey:
    """What the warehouse holds. A session looks once, and from then on keeps that up to date as it deploys.

    Raises `DvflowError` if the ledger is that of another vault.
    """
    if session.survey is None or afresh:
        with surveying(session, lambda _: [], afresh=afresh) as found:
            return found
    return session.survey


@contextmanager
def surveying(session: Session, further: Callable[[Catalog], list[str]], *, afresh: bool = False) -> Iterator[Survey]:
    """Makes the survey, and reads ahead with it the `further` queries that the block will ask of the ledger."""
    engine, ledger, settings = session.engine, session.ledger, session.vault.settings
    known = None if afresh else session.survey
    catalog = known.catalog if known else engine.first_catalog(_schemas(settings))
    queries = []
    if all(table.relation in catalog for table in ledger_tables(settings.schemas.ledger).values()):
        queries = [] if known else [ledger.format.version_query(), ledger.deployments.records_query()]
        queries += further(catalog)
    with engine.reading_ahead(queries):
        session.survey = known or _read_ledger(session, catalog)
        yield session.survey


def _read_ledger(session: Session, catalog: Catalog) -> Survey:
    version = session.ledger.format.version(catalog)
    if version == latest_version():
        deployments, commented, outstanding = session.ledger.deployments.latest_with_records()
        session.outstanding.failing |= outstanding.failing
        session.outstanding.has_expired = outstanding.has_expired
        session.commented.update(commented)
    else:
        deployments = session.ledger.deployments.latest() if version else {}
    refuse_foreign_ledger(session, deployments)
    return Survey(catalog, version, deployments, session.engine)


def survey_again(session: Session) -> Survey:
    """The survey, with the ledger as it is now. It reads only the revisions that other runs have added since.

    Its catalog may be old, so call `look_up` for the relations that matter.
    """
    known, ledger = session.survey, session.ledger
    if known is None or known.format_version != latest_version() or known.made_through is not session.engine:
        return survey(session, afresh=True)
    if ledger.format.version(known.catalog) != known.format_version:
        return survey(session, afresh=True)
    if changed := ledger.deployments.changed_since(known.deployments):
        refuse_foreign_ledger(session, known.deployments | changed)
        known.deployments.update(changed)
    return known


def look_up(session: Session, found: Survey, relations: Sequence[Relation]) -> None:
    """Brings the catalog up to date for these relations. A whole new one for each source would cost ever more."""
    if relations and not session.engine.excludes_others:
        current = session.engine.catalog_of(relations)
        for relation in relations:
            found.catalog.note(relation, exists=relation in current)


def has_ledger(session: Session) -> bool:
    """Does not create a DuckDB file to find out."""
    return session.address.exists and survey(session).format_version is not None


def latest_deployment(session: Session, model: SourceModel) -> Deployment | None:
    """The source's last deployment, whichever manifest it was of."""
    return survey(session).deployments.get(model.source.name) if session.address.exists else None


def needs_migration(session: Session) -> bool:
    version = survey(session).format_version
    return version is not None and version < latest_version()


def migrate(session: Session) -> None:
    """Brings a ledger of an earlier format up to date. Whatever writes to the ledger calls this first."""
    version = survey(session).format_version
    if version is None or version == latest_version():
        return
    if not session.options.ddl:
        raise DvflowError(
            f"{session.address} has format version {version}, which must be migrated to {latest_version()}, and this"
            " run may not use DDL",
            "Run `dvflow deploy` as the owner of the schemas first.",
        )
    session.survey = None
    session.ledger.format.migrate(version)


def ensure_ledger(session: Session) -> None:
    """Creates or migrates the ledger. A source's deploy creates it too, so only other work needs this."""
    migrate(session)
    if survey(session).format_version is not None:
        return
    session.require_ddl("The ledger")
    session.survey = None
    engine, settings = session.engine, session.vault.settings
    with engine.changing_objects():
        catalog = engine.catalog(_schemas(settings))
        for statement in foundation_statements(session.dialect, settings, catalog.__contains__):
            engine.execute(statement)
        with engine.recording_objects():
            session.ledger.format.record()


def foundation_statements(
    dialect: Dialect, settings: Settings, exists: Callable[[Relation | Schema], bool]
) -> Iterator[str]:
    """Creates what is missing. The functions are always replaced, since an upgrade may have changed them."""
    for schema in _schemas(settings):
        if not exists(schema):
            yield dialect.create_schema(schema)
    yield from create_ledger(dialect, settings, exists)
    yield from ddl.create_functions(dialect, settings)


def _schemas(settings: Settings) -> list[Schema]:
    layers = settings.schemas
    schemas = [layers.ledger, layers.landing, layers.staging, layers.extended_staging, layers.vault, layers.errors]
    schemas += [table.relation.schema for table in settings.named_tables]
    return list(dict.fromkeys(schema for schema in schemas if schema))
