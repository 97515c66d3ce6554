"""Lands samples as text in a scratch database, and proposes types and a key from their profile."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dvflow.errors import HeldError, UsageError
from dvflow.intake.discovery import headers
from dvflow.intake.timestamps import timestamp_in_name
from dvflow.model import names
from dvflow.model.columns import header_key
from dvflow.operations.column_profile import ColumnProfile, profile_query, read_profile
from dvflow.operations.profiling import column_name, delivery_rows, profile_source, unique_pairs
from dvflow.project import Project, workspace_of
from dvflow.scaffold.proposal import KEY_NAME, Proposal, identifier, proposal


def grouped(files: Sequence[Path]) -> dict[str, list[Path]]:
    """Files whose names differ only in their numbers are one source. With no word in its name, its directory's serves."""
    groups: dict[str, list[Path]] = {}
    for file in dict.fromkeys(file.resolve() for file in files):
        words = re.sub(r"\d[\dTZ:_-]*", " ", file.name.partition(".")[0])
        groups.setdefault(identifier(words, identifier(file.parent.name, "items")), []).append(file)
    return groups


def propose_files(name: str, files: list[Path], project: Path) -> Proposal:
    folder = project / "data" / name
    folder.mkdir(parents=True)
    found: list[dict[str, str]] = []
    records = None
    for file in files:
        if (folder / file.name).exists():
            raise UsageError(f"Two files are called {file.name}", "Rename one of them.")
        try:
            own, wrapper = headers(Path(shutil.copy2(file, folder)))
            found += [{header_key(header): header for header in own}] * bool(own)
            records = records or wrapper
        except HeldError as error:
            raise UsageError(f"{file}: {error}", "") from None
    known = {key: header for one in found for key, header in one.items()}
    if not known:
        raise UsageError(f"{files[0]} has no header", "Give a file with a header and some rows.")
    applied = "filename" if all(_is_dated(file) for file in files) else "modified"
    profiles, keys = _profile(folder, list(known.values()), applied, records)
    required = [column_name(header) for key, header in known.items() if all(key in one for one in found)]
    if 2 * len(required) <= min(map(len, found)):
        raise UsageError(
            f"The files of {name} share too few columns to be one source", "Give each kind of file a name of its own."
        )
    keys = [key for key in keys if set(key) <= set(required)]
    key = keys[0] if keys else (required[0],)
    optional = set(map(column_name, known.values())) - set(required)
    return replace(proposal(name, profiles, key, optional), applied=applied, is_unique=bool(keys), records=records)


def _is_dated(file: Path) -> bool:
    try:
        timestamp_in_name(file.name)
    except HeldError:
        return False
    return True


def _profile(
    folder: Path, known: list[str], applied: str, records: str | None
) -> tuple[list[ColumnProfile], list[tuple[str, ...]]]:
    columns = {column_name(header): {"type": "text", "aliases": [header], "optional": True} for header in known}
    source = {"name": "sample", "badge": "b", "files": f"project/data/{folder.name}/*", "applied_timestamp": applied}
    reading = {"read": {"records": records}} if records else {}
    manifest = folder.parents[2] / f"{folder.name}.yaml"
    draft = {"name": folder.name, "badges": [{"badge": "b"}], "sources": [{**source, **reading, "columns": columns}]}
    manifest.write_text(json.dumps(draft, ensure_ascii=False), encoding="utf-8")
    project, db = Project.load(manifest), manifest.with_suffix(".duckdb")
    result = project.run(db)
    if faults := [*(unit.error for unit in result.failed), *map(str, result.held)]:
        raise UsageError(f"A sample cannot be read. {str(faults[0]).replace(f'project/data/{folder.name}/', '')}", "")
    with workspace_of(project).session(db) as session:
        (model,) = workspace_of(project).source_models()
        rows = f"{session.dialect.relation(names.landing(model))} WHERE NOT dv_is_trapped"
        queries = {
            header: profile_query(session.dialect, session.dialect.quote(column_name(header)), rows) for header in known
        }
        profiles = [read_profile(header, session.engine.rows(query)[0]) for header, query in queries.items()]
        types = {column_name(one.name): one.type for one in profiles}
        latest = [replace(one, type=types[one.name]) for one in profile_source(session, model).columns]
        newest = delivery_rows(session, model, session.ledger.deliveries.last_id(model.source.name))
        named = [one for one in latest if KEY_NAME.search(one.name)]
        singles: list[tuple[str, ...]] = [(one.name,) for one in latest if one.is_likely_key]
        # Columns that are called keys come first, alone or in pairs.
        keys = [*(key for key in singles if KEY_NAME.search(key[0])), *unique_pairs(session, named, newest), *singles]
        keys += unique_pairs(session, latest, newest)
        repeats = f"SELECT 1 FROM {rows} GROUP BY dv_delivery_id, {{}} HAVING COUNT(*) > 1 LIMIT 1"
        return profiles, [
            key for key in keys if not session.engine.rows(repeats.format(", ".join(map(session.dialect.quote, key))))
        ]
