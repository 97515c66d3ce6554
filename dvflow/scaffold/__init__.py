"""Proposes a project from sample files, or from tables."""

from __future__ import annotations

import json
import shutil
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from dvflow.engines import Address, open_engine, parse_address
from dvflow.errors import UsageError
from dvflow.manifest import json_schema
from dvflow.model.vault import Settings
from dvflow.project import Project
from dvflow.scaffold.from_files import files_by_source, propose_files
from dvflow.scaffold.from_tables import propose_table
from dvflow.scaffold.proposal import Proposal, identifier

_FILES = ("vault.yaml", "dags/vault.py", "definitions.py")


def scaffold(directory: Path, samples: Sequence[Path], db: str | None = None) -> list[Proposal]:
    """Writes a project to `directory`, and returns what it proposes for each source.

    A sample is a file, or the name of a table in `db`. The project is built elsewhere first, so that a failure leaves
    nothing behind.
    """
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise UsageError(f"{directory} is not an empty directory", "Name a new one.")
    files = [sample for sample in samples if sample.is_file()]
    tables = [str(sample) for sample in dict.fromkeys(samples) if sample not in files]
    if tables and not db:
        raise UsageError(f"There is no file {tables[0]}", "Check the path. For a table, add --db.")
    name = identifier(directory.resolve().name, "vault")
    with TemporaryDirectory(prefix="dvflow-") as scratch:
        draft = Path(scratch, "project")
        proposals = [propose_files(source, group, draft) for source, group in files_by_source(files).items()]
        if db and tables:
            proposals += _propose_tables(parse_address(db), tables)
        if len({proposal.name for proposal in proposals}) < len(proposals):
            raise UsageError("Two samples would give sources of one name", "Start from one, and add the other by hand.")
        _write_project(draft, name, proposals, tables)
        Project.load(draft / "vault.yaml")  # raises if the proposed manifest is not valid
        shutil.copytree(draft, directory, dirs_exist_ok=True)
    return proposals


def _write_project(directory: Path, name: str, proposals: list[Proposal], tables: Sequence[str]) -> None:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    # A layer gets another schema if a source table is in the one that it would have by default.
    source_schemas = {table.split(".")[-2].lower() for table in tables}
    taken = [layer for layer in ("landing", "staging", "vault", "errors") if layer in source_schemas]
    (directory / "dags").mkdir(parents=True)
    for file in _FILES:
        template = environment.get_template(f"{Path(file).name}.jinja")
        (directory / file).write_text(template.render(name=name, sources=proposals, taken=taken), encoding="utf-8")
    (directory / "manifest.schema.json").write_text(json.dumps(json_schema()), encoding="utf-8")


def _propose_tables(address: Address, tables: Sequence[str]) -> list[Proposal]:
    if not address.exists:
        raise UsageError(f"There is no database {address}", "Check --db.")
    schemas = tuple(table.split(".")[-2] for table in tables if "." in table)
    with closing(open_engine(address.for_reading(), Settings(outside_schemas=schemas))) as engine:
        return [propose_table(engine, table) for table in tables]
