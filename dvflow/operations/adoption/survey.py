"""Compares existing tables with the manifest. It changes none of them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from dvflow.deploy.foundation import latest_deployment
from dvflow.deploy.support import refuse_unsupported
from dvflow.errors import UsageError, did_you_mean
from dvflow.model.columns import Column
from dvflow.model.entities import Hub, HubFeed, Link, Satellite
from dvflow.operations.adoption.existing import Existing
from dvflow.plan.derive import loaders
from dvflow.session import Session
from dvflow.sqlgen import ddl
from dvflow.sqlgen.layout import MARKER, TIMES, Layout
from dvflow.sqlgen.stored import StoredColumn


@dataclass
class Surveyed:
    """`new` tables do not exist yet. `added` columns will be, and `unused` ones will stay NULL in new rows."""

    table: str
    stored_as: str
    status: Literal["new", "foreign", "adopted"]
    rows: int = 0
    newest: datetime | None = None
    hashes_checked: int = 0
    added: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def survey(session: Session, sample: int | None) -> list[tuple[Existing, Surveyed]]:
    """Hubs come first, then links, then satellites."""
    if not session.vault.settings.named_tables:
        raise UsageError("The manifest names no existing table", "List them under 'tables': see docs/adopting.md.")
    if not session.address.exists:
        raise UsageError(f"There is no database {session.address}", "Check --db.")
    refuse_unsupported(session.dialect, session.vault)
    _create_functions(session)
    tables = {
        unit.entity.table: (model, unit.entity)
        for model in session.vault.source_models.values()
        for unit in loaders(model)
    }
    sound: dict[str, Existing] = {}
    surveyed = []
    for model, entity in sorted(tables.values(), key=lambda pair: (Hub, Link, Satellite).index(type(pair[1]))):
        if layout := Layout.of(session.dialect, model, entity):
            existing = Existing(replace(layout, found=session.engine.columns(layout.named.relation)))
            surveyed.append((existing, _survey_table(session, existing, sound, sample)))
    return surveyed


def _create_functions(session: Session) -> None:
    """Some hashes cannot be computed without them."""
    settings = session.vault.settings
    if not settings.hash.is_peer or settings.hash.algorithm == "sha1":
        with session.engine.changing_objects():
            session.engine.execute(session.dialect.create_schema(settings.schemas.ledger))
            for statement in ddl.create_functions(session.dialect, settings):
                session.engine.execute(statement)


def _survey_table(session: Session, existing: Existing, sound: dict[str, Existing], sample: int | None) -> Surveyed:
    """Adds the table to `sound` if others can be checked against it."""
    layout = existing.layout
    found = Surveyed(layout.entity.table, str(layout.named.relation), "foreign" if layout.found else "new")
    if not layout.found:
        return found
    if layout.column(MARKER):
        sound[found.table] = existing
        return replace(found, status="adopted")
    used = {place for name in layout.own.column_names for place in layout.places(name)}
    found.added = [column.name for column in existing.missing_columns()]
    found.unused = [column.name for column in layout.found if column not in used]
    found.problems = [*_model_problems(session, layout, sound), *_column_problems(layout, found.unused)]
    for query, meaning in () if found.problems else existing.faults():
        if count := session.engine.value(query):
            found.problems.append(f"It has {count:,} {meaning}. Mend them, or the manifest.")
            break
    if not found.problems:
        sound[found.table] = existing
        found.rows, found.newest = session.engine.rows(existing.extent())[0]
        found.hashes_checked, wrong = session.engine.rows(_recomputing(session, existing, sound, sample))[0]
        found.problems = list(_row_problems(session, layout, found, wrong))
    return found


def _model_problems(session: Session, layout: Layout, sound: Mapping[str, Existing]) -> Iterator[str]:
    entity = layout.entity
    parents = [entity.feed.parent.table] if isinstance(entity, Satellite) else []
    feeds = (feed for feed in layout.model.link_feeds if feed.link == entity)
    for parent in dict.fromkeys(parents + [one.hub.table for feed in feeds for one in feed.participants]):
        if parent not in sound:
            yield f"Its keys are those of {parent}. List that under 'tables' too, and mend it first."
    if not isinstance(entity, Satellite):
        return
    if not entity.kind.has_attributes or any(column.type.name == "json" for column in entity.payload):
        what = "a json attribute" if entity.kind.has_attributes else f"the type {entity.type}"
        yield f"A satellite with {what} cannot be adopted. Take it out of 'tables', and it starts afresh."
    if latest_deployment(session, layout.model) and session.ledger.deliveries.last_id(entity.source.name):
        yield f"Source '{entity.source.name}' has begun to load. Give this satellite a source with a new name."


def _column_problems(layout: Layout, unused: list[str]) -> Iterator[str]:
    is_satellite = isinstance(layout.entity, Satellite)
    for column in layout.own.columns:
        name, places = layout.named.stored_name(column.name), layout.places(column.name)
        is_named = is_satellite and name != column.name and column.name in (*TIMES, "dv_hashdiff")
        if not places and (is_named or column.name.startswith("dv_hashkey_") or not column.name.startswith("dv_")):
            yield f"It has no column {name}. Give its name under 'column_names'. {did_you_mean(name, unused)}"
        for place in (place for place in places if not _holds(place, column, is_satellite)):
            yield f"Its column {place.name} is {place.native}, and the manifest needs {column.type}. Change one of them."
    if not any(map(layout.places, TIMES)):
        yield "Its load timestamp is not known. Name the column of dv_load_timestamp under 'column_names'."


def _holds(stored: StoredColumn, column: Column, is_satellite: bool) -> bool:
    """No value is rounded on its way in or out. One that is too long fails loudly."""
    wanted, type = column.type, stored.type
    if wanted.name == "hash":
        return stored.is_text or stored.native.upper().startswith(("BLOB", "BYTEA", "BINARY"))
    if wanted.name == "text":  # a business key may be stored in its source's type
        return stored.is_text or (not is_satellite and type is not None)
    if type is None:
        return (wanted.name == "timestamp" and stored.native.upper().startswith("TIMESTAMP")) or (
            wanted.name in ("integer", "decimal") and stored.native.upper() == "NUMERIC"
        )
    if wanted.name in ("integer", "decimal"):
        return type.name in ("integer", "decimal") and type.scale == wanted.scale
    return type == wanted or (column.name in TIMES and type.name == "date")


def _recomputing(session: Session, existing: Existing, sound: Mapping[str, Existing], sample: int | None) -> str:
    entity, model = existing.layout.entity, existing.layout.model
    if isinstance(entity, Hub):
        feeds: list[HubFeed] = [feed for feed in session.vault.hub_feeds if feed.hub == entity]
        return existing.hub_keys(feeds, sample)
    if isinstance(entity, Link):
        return existing.link_keys(next(feed for feed in model.link_feeds if feed.link == entity), sound, sample)
    return existing.hashdiffs(sample)


def _row_problems(session: Session, layout: Layout, found: Surveyed, wrong: int) -> Iterator[str]:
    is_satellite = isinstance(layout.entity, Satellite)
    differ = f"{wrong:,} of {found.hashes_checked:,} recomputed hashes differ from the stored ones. Check 'hash'"
    if wrong and is_satellite:
        yield (
            f"{differ}, its 'upper_hashdiffs', and the attributes. Or set dv_hashdiff: dv_hashdiff under its 'column_names',"
            " and dvflow adds a hashdiff of its own."
        )
    elif wrong:
        yield f"{differ}, the order of key parts and participants, and 'bk_treatment'."
    if is_satellite and found.newest and found.newest > session.engine.now():
        yield f"It has a row applied at {found.newest}, and every delivery until then would be held. Mend that row."
