"""Proposes a project from sample files, or from tables.

Each source's rows are read into a scratch DuckDB as text. Then one module after another adds to its `Sample`:
`replication`, `column_types`, `keys` and `deliveries`. `model` relates the samples, and `manifest_text` writes it all.
"""

from __future__ import annotations

import json
import shutil
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from dvflow.engines import Address, Engine, open_engine, parse_address
from dvflow.engines.local import local_duckdb, sharing_local_duckdb
from dvflow.errors import HeldError, ManifestError, UsageError
from dvflow.intake.reading import read_file
from dvflow.manifest import json_schema, load_vault
from dvflow.model.vault import Settings
from dvflow.progress import each
from dvflow.scaffold.column_types import note_suspect_values, propose_types
from dvflow.scaffold.deliveries import propose_delivery
from dvflow.scaffold.file_groups import files_of, group_files, listed_file
from dvflow.scaffold.from_files import sample_files
from dvflow.scaffold.from_tables import sample_table
from dvflow.scaffold.keys import propose_key
from dvflow.scaffold.manifest_text import manifest_text
from dvflow.scaffold.model import Model, propose_model
from dvflow.scaffold.naming import identifier
from dvflow.scaffold.replication import finish_tool, recognise_tool
from dvflow.scaffold.sample import Sample
from dvflow.scaffold.stated import stated_reading
from dvflow.scaffold.summary import summary

_PYTHON_FILES = ("dags/vault.py", "definitions.py")
_name = attrgetter("name")


def scaffold(directory: Path, origins: Sequence[Path], db: str | None = None, read: Sequence[str] = ()) -> list[str]:
    """Write a project to `directory`, and return the lines that tell the user about it.

    An origin is a file, a folder, a glob, or the name of a table in `db`. `read` has settings as KEY=VALUE. The project
    is built elsewhere first, so that a failure leaves nothing behind.
    """
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise UsageError(f"{directory} is not an empty directory", "Name a new one.")
    notes: list[str] = []
    files = {origin: files_of(origin, notes) for origin in origins}
    tables = [str(origin) for origin, found in files.items() if not found]
    if tables and not db:
        raise UsageError(f"There is no file {tables[0]}", "Check the path. For a table, add --db.")
    address = parse_address(db) if db else None
    name = identifier(directory.resolve().name, "vault")
    with TemporaryDirectory(prefix="dvflow-") as scratch, ExitStack() as stack:
        stack.enter_context(sharing_local_duckdb())
        local = stack.enter_context(local_duckdb())
        draft = Path(scratch, "project")
        reading, stated = stated_reading(read, Path(scratch))
        groups = group_files([file for found in files.values() for file in found], reading, notes)
        samples = [sample_files(group, stated, local, draft) for group in each("source", groups, _name)]
        if address and tables:
            engine = stack.enter_context(closing(_open(address, tables)))
            for table in each("table", tables, str):
                samples.append(sample_table(engine, table, [sample.name for sample in samples], local))
        if not samples:
            raise UsageError("The samples are all empty", "Give a file with a header and some rows.")
        model = _propose(samples)
        _write_python_files(draft, name, address)
        (draft / "manifest.schema.json").write_text(json.dumps(json_schema()), encoding="utf-8")
        (draft / "vault.yaml").write_text(manifest_text(name, samples, model), encoding="utf-8")
        if _try_out(draft, samples):
            (draft / "vault.yaml").write_text(manifest_text(name, samples, model), encoding="utf-8")
        _move(draft, directory)
    return summary(directory, samples, model, notes, address)


def _open(address: Address, tables: Sequence[str]) -> Engine:
    if not address.exists:
        raise UsageError(f"There is no database {address}", "Check --db.")
    schemas = tuple(table.split(".")[-2] for table in tables if "." in table)
    return open_engine(address.for_reading(), Settings(outside_schemas=schemas))


def _propose(samples: Sequence[Sample]) -> Model:
    for sample in each("source", samples, _name):
        recognise_tool(sample)
        propose_types(sample)
        sample.measure()
        note_suspect_values(sample)
        propose_key(sample, [other.entity for other in samples if other.entity != sample.entity])
        finish_tool(sample)
        propose_delivery(sample)
    return propose_model(samples)


def _write_python_files(directory: Path, name: str, address: Address | None) -> None:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), undefined=StrictUndefined, keep_trailing_newline=True
    )
    # The address of a server may hold a password, so only that of a file is written down.
    db = json.dumps(str(Path(address.target).resolve()), ensure_ascii=False) if address and address.is_file else None
    (directory / "dags").mkdir(parents=True)
    for file in _PYTHON_FILES:
        template = environment.get_template(f"{Path(file).name}.jinja")
        (directory / file).write_text(template.render(name=name, db=db), encoding="utf-8")


def _try_out(draft: Path, samples: Sequence[Sample]) -> bool:
    """Read each file under the manifest as it was written. Return whether that has added any doubts."""
    try:
        sources = {source.name: source for source in load_vault(draft / "vault.yaml").sources}
    except ManifestError as error:
        cause = f"No valid manifest could be proposed. {error.problems[0].message}"
        raise UsageError(cause, "Rename that file, table or column, or leave its sample out.") from None
    has_added = False
    for sample in samples:
        if any(setting.is_open for setting in sample.read.values()):
            continue  # the user already hears that these are held
        for name in sample.file_names:
            try:
                with read_file(listed_file(draft / name, name), sources[sample.name]):
                    pass
            except HeldError as error:
                sample.doubts.append(f"A run will hold {name}. {error}")
                has_added = True
    return has_added


def _move(draft: Path, directory: Path) -> None:
    """Move the project to its place, whole or not at all."""
    missing = [folder for folder in (directory, *directory.parents) if not folder.exists()]
    names = [path.name for path in draft.iterdir()]
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for name in names:
            shutil.move(draft / name, directory / name)
    except BaseException as error:
        for name in names:
            shutil.rmtree(directory / name, ignore_errors=True)
            with suppress(OSError):
                (directory / name).unlink()
        for folder in missing:
            with suppress(OSError):
                folder.rmdir()
        if isinstance(error, OSError):
            cause = f"{directory} cannot be written: {error.strerror or error}"
            raise UsageError(cause, "Name a directory that you may write to, on a disk with room.") from None
        raise
