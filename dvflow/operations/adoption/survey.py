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
from dvflow.model.entities import Hub, Link, Satellite
from dvflow.operations.adoption.existing import Existing
from dvflow.plan.derive import loaders
from dvflow.progress import each
from dvflow.session import Session
from dvflow.sqlgen import ddl
from dvflow.sqlgen.layout import MARKER, TIMES, Layout
from dvflow.sqlgen.stored import StoredColumn


@dataclass
class Surveyed:
    """What the survey learnt about one table.

    Attributes:
        status: `new` if it does not exist yet, `foreign` if it is still another tool's, or `adopted`.
        newest: Its latest applied timestamp.
        added: The columns that adoption adds.
        unused: The columns that will stay NULL in new rows.
        problems: The reasons why it cannot be adopted, each with its remedy.
    """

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
    """Examines each table that the manifest names, recomputing `sample` of its hashes, or all of them."""
    if not session.vault.settings.named_tables:
        raise UsageError("The manifest names no existing table", "List them under 'tables': see docs/adopting.md.")
    if not session.address.exists:
        raise UsageError(f"There is no database {session.address}", "Check --db.")
    refuse_unsupported(session.dialect, session.vault)
    _create_functions(session)
    units = {}
    for model in session.vault.source_models.values():
        for unit in loaders(model):
            units[unit.entity.table] = unit
    sound: dict[str, Existing] = {}
    surveyed = []
    # Parents come first, because links and satellites are checked against them.
    in_order = sorted(units.values(), key=lambda unit: (Hub, Link, Satellite).index(type(unit.entity)))
    for unit in each("table", in_order, lambda unit: unit.entity.table):
        if layout := Layout.of(session.dialect, unit.model, unit.entity):
            existing = Existing(replace(layout, found=session.engine.columns(layout.named.relation)))
            surveyed.append((existing, _survey_table(session, existing, sound, sample)))
    return surveyed


def _create_functions(session: Session) -> None:
    """Creates dvflow's SQL functions, if the manifest's hashes cannot be recomputed without them."""
    settings = session.vault.settings
    if not settings.hash.is_peer or settings.hash.algorithm == "sha1":
        with session.engine.changing_objects():
            session.engine.create_schema(settings.schemas.ledger)
            for statement in ddl.create_functions(session.dialect, settings):
                session.engine.execute(statement)


def _survey_table(session: Session, existing: Existing, sound: dict[str, Existing], sample: int | None) -> Surveyed:
    """Examines one table, and adds it to `sound` if others can be checked against it."""
    layout = existing.layout
    table, stored_as = layout.entity.table, str(layout.named.relation)
    if not layout.found:
        return Surveyed(table, stored_as, "new")
    if layout.column(MARKER):
        sound[table] = existing
        return Surveyed(table, stored_as, "adopted")
    surveyed = Surveyed(table, stored_as, "foreign")
    used = {place for name in layout.own.column_names for place in layout.places(name)}
    surveyed.added = [column.name for column in existing.missing_columns()]
    surveyed.unused = [column.name for column in layout.found if column not in used]
    surveyed.problems = [*_model_problems(session, layout, sound), *_column_problems(layout, surveyed.unused)]
    if surveyed.problems:
        return surveyed
    for query, meaning in existing.faults():
        if count := session.engine.value(query):
            surveyed.problems.append(f"This table has {count:,} {meaning}. Mend them, or the manifest.")
            return surveyed
    sound[table] = existing
    surveyed.rows, surveyed.newest = session.engine.rows(existing.extent())[0]
    surveyed.hashes_checked, wrong_hashes = session.engine.rows(_hash_comparison(session, existing, sound, sample))[0]
    surveyed.problems = list(_row_problems(session, layout, surveyed, wrong_hashes))
    return surveyed


def _model_problems(session: Session, layout: Layout, sound: Mapping[str, Existing]) -> Iterator[str]:
    entity = layout.entity
    for parent in _parent_tables(layout):
        if parent not in sound:
            yield f"This table's keys are those of {parent}. List that under 'tables' too, and mend it first."
    if not isinstance(entity, Satellite):
        return
    if not entity.kind.has_attributes or any(column.type.name == "json" for column in entity.payload):
        obstacle = "a json attribute" if entity.kind.has_attributes else f"the type {entity.type}"
        yield f"A satellite with {obstacle} cannot be adopted. Take it out of 'tables', and it starts afresh."
    if latest_deployment(session, layout.model) and session.ledger.deliveries.last_id(entity.source.name):
        yield f"Source '{entity.source.name}' has begun to load. Give this satellite a source with a new name."


def _parent_tables(layout: Layout) -> list[str]:
    """Returns a satellite's parent, or a link's hubs."""
    if isinstance(layout.entity, Satellite):
        return [layout.entity.feed.parent.table]
    hubs = []
    for feed in layout.model.link_feeds:
        if feed.link == layout.entity:
            hubs += [participant.hub.table for participant in feed.participants]
    return list(dict.fromkeys(hubs))


def _column_problems(layout: Layout, unused: list[str]) -> Iterator[str]:
    is_satellite = isinstance(layout.entity, Satellite)
    for column in layout.own.columns:
        stored_name = layout.named.stored_name(column.name)
        places = layout.places(column.name)
        # Adoption adds dvflow's own columns, but not one that a satellite's 'column_names' says is already there.
        is_key_or_attribute = column.name.startswith("dv_hashkey_") or not column.name.startswith("dv_")
        is_said_to_exist = is_satellite and stored_name != column.name and column.name in (*TIMES, "dv_hashdiff")
        if not places and (is_key_or_attribute or is_said_to_exist):
            suggestion = did_you_mean(stored_name, unused)
            yield f"This table has no column {stored_name}. Give its name under 'column_names'. {suggestion}"
        for place in places:
            if not _can_store(place, column, is_satellite):
                yield (
                    f"The column {place.name} is {place.native}, and the manifest needs {column.type}."
                    " Change one of them."
                )
    if not any(map(layout.places, TIMES)):
        yield "This table's load timestamp is not known. Name the column of dv_load_timestamp under 'column_names'."


def _can_store(stored: StoredColumn, column: Column, is_satellite: bool) -> bool:
    """Whether no value would be rounded on its way in or out. Length is ignored, since a long value fails loudly."""
    wanted = column.type
    native = stored.native.upper()
    if wanted.name == "hash":
        return stored.is_text or native.startswith(("BLOB", "BYTEA", "BINARY"))
    if wanted.name == "text":  # a business key may be stored in its source's type
        return stored.is_text or (not is_satellite and stored.type is not None)
    if wanted.name in ("integer", "decimal"):
        if stored.type is None:
            return native == "NUMERIC"
        return stored.type.name in ("integer", "decimal") and stored.type.scale == wanted.scale
    if stored.type is None:
        return wanted.name == "timestamp" and stored.is_timestamp
    return stored.type == wanted or (column.name in TIMES and stored.type.name == "date")


def _hash_comparison(session: Session, existing: Existing, sound: Mapping[str, Existing], sample: int | None) -> str:
    entity, model = existing.layout.entity, existing.layout.model
    if isinstance(entity, Hub):
        return existing.hub_keys([feed for feed in session.vault.hub_feeds if feed.hub == entity], sample)
    if isinstance(entity, Link):
        link_feed = next(feed for feed in model.link_feeds if feed.link == entity)
        return existing.link_keys(link_feed, sound, sample)
    return existing.hashdiffs(sample)


def _row_problems(session: Session, layout: Layout, surveyed: Surveyed, wrong_hashes: int) -> Iterator[str]:
    is_satellite = isinstance(layout.entity, Satellite)
    if wrong_hashes:
        if is_satellite:
            remedy = (
                "Check 'hash', its 'upper_hashdiffs', and the attributes. Or set dv_hashdiff: dv_hashdiff under this"
                " table's 'column_names', and dvflow adds a hashdiff of its own."
            )
        else:
            remedy = "Check 'hash', the order of key parts and participants, and 'bk_treatment'."
        yield f"{wrong_hashes:,} of {surveyed.hashes_checked:,} recomputed hashes differ from the stored ones. {remedy}"
    if is_satellite and surveyed.newest and surveyed.newest > session.engine.now():
        yield (
            f"This table has a row applied at {surveyed.newest}, and every delivery until then would be held."
            " Mend that row."
        )
