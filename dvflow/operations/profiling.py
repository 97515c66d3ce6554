"""Profiles what has landed: the declared columns, and those that the manifest does not know yet."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import combinations

from dvflow.engines import Engine
from dvflow.landing.drift import Drift, source_drift
from dvflow.ledger.deliveries import not_retracted
from dvflow.manifest.writing import as_yaml
from dvflow.model import names
from dvflow.model.columns import header_key
from dvflow.model.vault import SourceModel
from dvflow.operations.column_profile import ColumnProfile, profile_query, read_profile
from dvflow.progress import each
from dvflow.session import Session
from dvflow.sqlgen.change_sql import IS_ORDINARY
from dvflow.sqlgen.tables import landed_type

_PAIRED_COLUMNS = 6


@dataclass(frozen=True)
class SourceProfile:
    """The profile of a source's latest delivery.

    `unmarked_pii` lists the columns that look personal, but that the manifest neither marks nor protects.
    """

    source: str
    delivery: str | None
    columns: list[ColumnProfile]
    candidate_keys: list[tuple[str, ...]]
    unmarked_pii: list[str]


@dataclass(frozen=True)
class NewColumn:
    """A delivered column that the manifest does not declare.

    `renames` is the declared column that it probably replaces, and `mapping` the YAML that would take it in.
    """

    profile: ColumnProfile
    renames: str | None
    mapping: str


def profile_source(session: Session, model: SourceModel) -> SourceProfile:
    dialect, source = session.dialect, model.source
    deliveries = not_retracted(session.ledger.deliveries.of(source.name))
    originals = [delivery for delivery in deliveries if delivery.is_original]
    if not originals:
        return SourceProfile(source.name, None, [], [], [])
    by_id = {delivery.delivery_id: delivery for delivery in originals}
    latest = by_id[_latest_with_values(session, model, list(by_id))]
    rows = delivery_rows(session, model, latest.delivery_id)
    columns = []
    for column in each("column", source.columns, lambda column: column.name):
        text = dialect.readable_text(dialect.quote(column.name), landed_type(column))
        profile = read_profile(column.name, session.engine.rows(profile_query(dialect, text, rows))[0])
        columns.append(replace(profile, type=str(column.type)))
    keys: list[tuple[str, ...]] = [(column.name,) for column in columns if column.is_likely_key]
    marked = {column.name for column in source.columns if column.pii or column.protection}
    unmarked = [column.name for column in columns if column.pii and column.name not in marked]
    return SourceProfile(source.name, latest.path, columns, keys or unique_pairs(session, columns, rows), unmarked)


def new_columns(session: Session, model: SourceModel, drift: Drift | None = None) -> list[NewColumn]:
    """Returns the source's undeclared columns, each profiled in the latest delivery that has it."""
    dialect = session.dialect
    drift = drift or source_drift(session, model)
    columns = []
    for header, delivery_ids in drift.unmapped.items():
        rows = delivery_rows(session, model, _latest_with_values(session, model, delivery_ids))
        query = profile_query(dialect, dialect.json_field("dv_unmapped", header), rows)
        profile = read_profile(header, session.engine.rows(query)[0])
        renames = _likely_rename(model, drift, profile, first_delivery=delivery_ids[0])
        columns.append(NewColumn(profile, renames, _mapping(model, profile, renames)))
    return columns


def column_name(header: str) -> str:
    """Returns a plain name for the column that has this header."""
    name = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", header).strip("_").lower() or "column"
    is_reserved = name.startswith(names.RESERVED_PREFIX) or name in names.RESERVED_COLUMNS or name[0].isdigit()
    return f"src_{name}" if is_reserved else name


def column_line(profile: ColumnProfile, *options: str) -> str:
    """Returns the manifest's line for a column. `options` are further settings, such as "optional: true"."""
    name = column_name(profile.name)
    type_text = json.dumps(profile.type) if "," in profile.type else profile.type
    if header_key(name) != header_key(profile.name):
        options = (f"aliases: {as_yaml([profile.name])}", *options)
    if not options:
        return f"{name}: {type_text}"
    return f"{name}: {{type: {type_text}, {', '.join(options)}}}"


def delivery_rows(session: Session, model: SourceModel, delivery_id: int) -> str:
    """Returns what follows FROM in a query of one delivery's accepted rows, less its deletions."""
    landing = session.dialect.relation(names.landing(model))
    rows = f"{landing} WHERE dv_delivery_id = {delivery_id} AND NOT dv_is_trapped"
    return f"{rows} AND {IS_ORDINARY}" if _has_row_kinds(session, model) else rows


def _has_row_kinds(session: Session, model: SourceModel) -> bool:
    """Asks the table too, since `drift` works on a manifest whose edits are not deployed yet."""
    stored = session.engine.columns(names.landing(model)) if model.source.has_row_kinds else []
    return any(column.name.lower() == "dv_row_kind" for column in stored)


def _latest_with_values(session: Session, model: SourceModel, delivery_ids: Sequence[int]) -> int:
    """Returns the last of these deliveries, passing over those that only delete or were filtered out."""
    if not _has_row_kinds(session, model):
        return delivery_ids[-1]
    landing = session.dialect.relation(names.landing(model))
    query = f"SELECT DISTINCT dv_delivery_id FROM {landing} WHERE NOT dv_is_trapped AND {IS_ORDINARY}"
    with_values = {delivery_id for (delivery_id,) in session.engine.rows(query)}
    return next((one for one in reversed(delivery_ids) if one in with_values), delivery_ids[-1])


def unique_pairs(session: Session, columns: list[ColumnProfile], rows: str) -> list[tuple[str, ...]]:
    """Returns the pairs of columns that are unique in `rows`. Only those with the most distinct values are tried."""
    usable = [column for column in columns if column.can_be_key_part]
    usable.sort(key=lambda column: -column.distinct)
    pairs: list[tuple[str, ...]] = []
    for first, second in combinations(usable[:_PAIRED_COLUMNS], 2):
        has_enough_values = first.distinct * second.distinct >= first.rows
        quoted = [session.dialect.quote(first.name), session.dialect.quote(second.name)]
        if has_enough_values and is_unique(session.engine, rows, quoted):
            pairs.append((first.name, second.name))
    return pairs


def is_unique(engine: Engine, rows: str, expressions: list[str]) -> bool:
    """Whether no two of `rows` agree in all these expressions."""
    repeated = f"SELECT 1 AS one FROM {rows} GROUP BY {', '.join(expressions)} HAVING COUNT(*) > 1"
    return not engine.value(f"SELECT COUNT(*) FROM ({repeated}) repeated")


def _likely_rename(model: SourceModel, drift: Drift, profile: ColumnProfile, first_delivery: int) -> str | None:
    """Returns a declared column that left when this one came, and has a similar name or is the only one of its type."""
    removed_headers = {
        header_key(change.column)
        for change in drift.changes
        if change.change == "removed" and change.delivery_id == first_delivery
    }
    removed = []
    for column in model.source.columns:
        if any(header_key(name) in removed_headers for name in (column.name, *column.aliases)):
            removed.append(column)
    for column in removed:
        if SequenceMatcher(None, header_key(column.name), header_key(profile.name)).ratio() > 0.5:
            return column.name
    of_same_type = [column for column in removed if profile.type.startswith(column.type.name)]
    return of_same_type[0].name if len(of_same_type) == 1 else None


def _mapping(model: SourceModel, profile: ColumnProfile, renames: str | None) -> str:
    if renames:
        return f"# In the column {renames} of source {model.source.name}:\naliases: {as_yaml([profile.name])}"
    options = ["optional: true"]
    if profile.pii:
        options.append("pii: true")
    lines = [f"# Under the columns of source {model.source.name}:", column_line(profile, *options)]
    for satellite in model.active_satellites:
        if satellite.type == "standard" and not satellite.has_pii and not (profile.pii and satellite.is_reference):
            # The manifest lists the personal attributes here too, although they are stored apart.
            parts = [part for part in model.satellites if part.name in (satellite.name, f"{satellite.name}_pii")]
            listed = [column.name for part in parts if part.line == satellite.line for column in part.attributes]
            attributes = ", ".join([*listed, column_name(profile.name)])
            entry = (
                f"reference {satellite.feed.parent.name}" if satellite.is_reference else f"satellite {satellite.name}"
            )
            lines += [f"# In {entry}, with the new one last:", f"attributes: [{attributes}]"]
            break
    return "\n".join(lines)
