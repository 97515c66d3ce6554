"""Profiles what has landed: the declared columns, and those that the manifest does not know yet."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import combinations

from dvflow.landing.drift import Drift, source_drift
from dvflow.ledger.deliveries import not_retracted
from dvflow.model import names
from dvflow.model.columns import header_key
from dvflow.model.vault import SourceModel
from dvflow.operations.column_profile import ColumnProfile, profile_query, read_profile
from dvflow.session import Session
from dvflow.sqlgen.tables import landed_type

_PAIRED_COLUMNS = 6


@dataclass(frozen=True)
class SourceProfile:
    """Of the latest delivery. `unmarked_pii` are the columns that look personal, and that the manifest leaves open."""

    source: str
    delivery: str | None
    columns: list[ColumnProfile]
    candidate_keys: list[tuple[str, ...]]
    unmarked_pii: list[str]


@dataclass(frozen=True)
class NewColumn:
    profile: ColumnProfile
    renames: str | None
    mapping: str


def profile_source(session: Session, model: SourceModel) -> SourceProfile:
    dialect, source = session.dialect, model.source
    own = [one for one in not_retracted(session.ledger.deliveries.of(source.name)) if one.is_original]
    if not own:
        return SourceProfile(source.name, None, [], [], [])
    rows = delivery_rows(session, model, own[-1].delivery_id)
    columns = []
    for column in source.columns:
        text = dialect.readable_text(dialect.quote(column.name), landed_type(column))
        found = read_profile(column.name, session.engine.rows(profile_query(dialect, text, rows))[0])
        columns.append(replace(found, type=str(column.type)))
    keys: list[tuple[str, ...]] = [(column.name,) for column in columns if column.is_likely_key]
    marked = {column.name for column in source.columns if column.pii or column.protection}
    unmarked = [column.name for column in columns if column.pii and column.name not in marked]
    return SourceProfile(source.name, own[-1].path, columns, keys or unique_pairs(session, columns, rows), unmarked)


def new_columns(session: Session, model: SourceModel, drift: Drift | None = None) -> list[NewColumn]:
    """Each is profiled in the latest delivery that has it."""
    drift, dialect, found = drift or source_drift(session, model), session.dialect, []
    for header, deliveries in drift.unmapped.items():
        query = profile_query(
            dialect, dialect.json_field("dv_unmapped", header), delivery_rows(session, model, deliveries[-1])
        )
        profile = read_profile(header, session.engine.rows(query)[0])
        renames = _likely_rename(model, drift, profile, deliveries[0])
        found.append(NewColumn(profile, renames, _mapping(model, profile, renames)))
    return found


def column_name(header: str) -> str:
    """A plain name for the column that has this header."""
    name = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", header).strip("_").lower() or "column"
    is_reserved = name.startswith(names.RESERVED_PREFIX) or name in names.RESERVED_COLUMNS or name[0].isdigit()
    return f"src_{name}" if is_reserved else name


def column_line(profile: ColumnProfile, *details: str) -> str:
    """The manifest's line for a column."""
    name = column_name(profile.name)
    type = json.dumps(profile.type) if "," in profile.type else profile.type
    aliases = [f"aliases: [{json.dumps(profile.name, ensure_ascii=False)}]"] * (
        header_key(name) != header_key(profile.name)
    )
    return (
        f"{name}: {{{', '.join([f'type: {type}', *aliases, *details])}}}" if aliases or details else f"{name}: {type}"
    )


def delivery_rows(session: Session, model: SourceModel, delivery_id: int) -> str:
    return (
        f"{session.dialect.relation(names.landing(model))} WHERE dv_delivery_id = {delivery_id} AND NOT dv_is_trapped"
    )


def unique_pairs(session: Session, columns: list[ColumnProfile], rows: str) -> list[tuple[str, ...]]:
    usable = (one for one in columns if one.rows and replace(one, distinct=one.rows).is_likely_key)
    best = sorted(usable, key=lambda one: -one.distinct)[:_PAIRED_COLUMNS]
    pairs = ((a.name, b.name) for a, b in combinations(best, 2) if a.distinct * b.distinct >= a.rows)
    repeated = "SELECT COUNT(*) FROM (SELECT 1 AS one FROM {} GROUP BY {} HAVING COUNT(*) > 1) repeated"
    return [
        pair
        for pair in pairs
        if not session.engine.value(repeated.format(rows, ", ".join(map(session.dialect.quote, pair))))
    ]


def _likely_rename(model: SourceModel, drift: Drift, profile: ColumnProfile, first_delivery: int) -> str | None:
    """A declared column that left when this one came, and is like it in name or is the only one of its type."""
    gone = {
        header_key(one.column) for one in drift.changes if (one.change, one.delivery_id) == ("removed", first_delivery)
    }
    left = [one for one in model.source.columns if gone & {header_key(name) for name in (one.name, *one.aliases)}]
    alike = [one for one in left if SequenceMatcher(None, header_key(one.name), header_key(profile.name)).ratio() > 0.5]
    typed = [one for one in left if profile.type.startswith(one.type.name)]
    return alike[0].name if alike else typed[0].name if len(typed) == 1 else None


def _mapping(model: SourceModel, profile: ColumnProfile, renames: str | None) -> str:
    if renames:
        return f"# In the column {renames} of source {model.source.name}:\naliases: [{json.dumps(profile.name)}]"
    lines = [
        f"# Under the columns of source {model.source.name}:",
        column_line(profile, "optional: true", *["pii: true"] * bool(profile.pii)),
    ]
    if satellite := next((one for one in model.satellites if one.type == "standard" and not one.has_pii), None):
        attributes = ", ".join([*(column.name for column in satellite.attributes), column_name(profile.name)])
        lines += [f"# In satellite {satellite.name}, with the new one last:", f"attributes: [{attributes}]"]
    return "\n".join(lines)
