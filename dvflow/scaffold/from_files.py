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
from dvflow.model.vault import SourceModel
from dvflow.operations.column_profile import ColumnProfile, profile_query, read_profile
from dvflow.operations.profiling import column_name, delivery_rows, profile_source, unique_pairs
from dvflow.project import Project, workspace_of
from dvflow.scaffold.proposal import KEY_NAME, Proposal, identifier, proposal
from dvflow.session import Session


def files_by_source(files: Sequence[Path]) -> dict[str, list[Path]]:
    """Groups files whose names differ only in their numbers. A file with no word in its name takes its directory's."""
    groups: dict[str, list[Path]] = {}
    for file in dict.fromkeys(file.resolve() for file in files):
        words = re.sub(r"\d[\dTZ:_-]*", " ", file.name.partition(".")[0])
        groups.setdefault(identifier(words, identifier(file.parent.name, "items")), []).append(file)
    return groups


def propose_files(name: str, files: list[Path], project: Path) -> Proposal:
    """Copies the files into the project's data folder, and proposes the source that reads them."""
    folder = project / "data" / name
    folder.mkdir(parents=True)
    header_rows, records = _copy_samples(files, folder)
    all_headers: dict[str, str] = {}
    for header_row in header_rows:
        all_headers |= header_row
    if not all_headers:
        raise UsageError(f"{files[0]} has no header", "Give a file with a header and some rows.")
    applied = "filename" if all(_is_dated(file) for file in files) else "modified"
    profiles, keys = _profile(folder, list(all_headers.values()), applied, records)
    required = [column_name(header) for key, header in all_headers.items() if all(key in row for row in header_rows)]
    if 2 * len(required) <= min(map(len, header_rows)):
        raise UsageError(
            f"The files of {name} share too few columns to be one source", "Give each kind of file a name of its own."
        )
    keys = [key for key in keys if set(key) <= set(required)]
    key = keys[0] if keys else (required[0],)
    optional = set(map(column_name, all_headers.values())) - set(required)
    return replace(proposal(name, profiles, key, optional), applied=applied, is_unique=bool(keys), records=records)


def _copy_samples(files: list[Path], folder: Path) -> tuple[list[dict[str, str]], str | None]:
    """Copies the files, and returns the headers of each by `header_key`, and where JSON keeps its records."""
    header_rows = []
    records = None
    for file in files:
        if (folder / file.name).exists():
            raise UsageError(f"Two files are called {file.name}", "Rename one of them.")
        try:
            file_headers, file_records = headers(Path(shutil.copy2(file, folder)))
            if file_headers:
                header_rows.append({header_key(header): header for header in file_headers})
        except HeldError as error:
            raise UsageError(f"{file}: {error}", "") from None
        records = records or file_records
    return header_rows, records


def _is_dated(file: Path) -> bool:
    try:
        timestamp_in_name(file.name)
    except HeldError:
        return False
    return True


def _profile(
    folder: Path, all_headers: list[str], applied: str, records: str | None
) -> tuple[list[ColumnProfile], list[tuple[str, ...]]]:
    """Returns each column's profile over all the samples, and the keys that are unique in every one of them."""
    project, db = _land_as_text(folder, all_headers, applied, records)
    workspace = workspace_of(project)
    with workspace.session(db) as session:
        dialect = session.dialect
        (model,) = workspace.source_models()
        rows = f"{dialect.relation(names.landing(model))} WHERE NOT dv_is_trapped"
        profiles = []
        for header in all_headers:
            query = profile_query(dialect, dialect.quote(column_name(header)), rows)
            profiles.append(read_profile(header, session.engine.rows(query)[0]))
        keys = []
        for key in _candidate_keys(session, model, profiles):
            columns = ", ".join(map(dialect.quote, key))
            repeats = f"SELECT 1 FROM {rows} GROUP BY dv_delivery_id, {columns} HAVING COUNT(*) > 1 LIMIT 1"
            if not session.engine.rows(repeats):
                keys.append(key)
        return profiles, keys


def _land_as_text(folder: Path, all_headers: list[str], applied: str, records: str | None) -> tuple[Project, Path]:
    """Lands the samples, and returns the scratch project and its database. Both lie beside the draft project."""
    samples = f"project/data/{folder.name}/"
    columns = {column_name(header): {"type": "text", "aliases": [header], "optional": True} for header in all_headers}
    source = {"name": "sample", "badge": "b", "files": f"{samples}*", "applied_timestamp": applied, "columns": columns}
    if records:
        source["read"] = {"records": records}
    draft = {"name": folder.name, "badges": [{"badge": "b"}], "sources": [source]}
    manifest = folder.parents[2] / f"{folder.name}.yaml"
    manifest.write_text(json.dumps(draft, ensure_ascii=False), encoding="utf-8")
    project = Project.load(manifest)
    db = manifest.with_suffix(".duckdb")
    result = project.run(db)
    faults = [unit.error for unit in result.failed] + [str(held) for held in result.held]
    if faults:
        raise UsageError(f"A sample cannot be read. {str(faults[0]).replace(samples, '')}", "")
    return project, db


def _candidate_keys(session: Session, model: SourceModel, profiles: list[ColumnProfile]) -> list[tuple[str, ...]]:
    """Returns the keys that are unique in the latest sample, the likeliest first."""
    types = {column_name(profile.name): profile.type for profile in profiles}
    columns = [replace(column, type=types[column.name]) for column in profile_source(session, model).columns]
    rows = delivery_rows(session, model, session.ledger.deliveries.last_id(model.source.name))
    # Columns that are named like keys come first, alone or in pairs.
    named_like_keys = [column for column in columns if KEY_NAME.search(column.name)]
    keys: list[tuple[str, ...]] = []
    for candidates in (named_like_keys, columns):
        keys += [(column.name,) for column in candidates if column.is_likely_key]
        keys += unique_pairs(session, candidates, rows)
    return keys
