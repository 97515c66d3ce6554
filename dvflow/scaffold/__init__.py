"""Proposes a project from sample files."""

from __future__ import annotations

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from dvflow.errors import UsageError
from dvflow.manifest import json_schema
from dvflow.project import Project
from dvflow.scaffold.proposal import Proposal, grouped, identifier, propose

_FILES = ("vault.yaml", "dags/vault.py", "definitions.py")


def scaffold(directory: Path, files: Sequence[Path]) -> list[Proposal]:
    """Builds the project elsewhere first, so that a failure leaves nothing behind."""
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise UsageError(f"{directory} is not an empty directory", "Name a new one.")
    if missing := [file for file in files if not file.is_file()]:
        raise UsageError(f"There is no file {missing[0]}", "Check the path.")
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    name = identifier(directory.resolve().name, "vault")
    with TemporaryDirectory(prefix="dvflow-") as scratch:
        draft = Path(scratch, "project")
        proposals = [propose(source, own, draft) for source, own in grouped(files).items()]
        (draft / "dags").mkdir()
        for file in _FILES:
            text = environment.get_template(f"{Path(file).name}.jinja").render(name=name, sources=proposals)
            (draft / file).write_text(text, encoding="utf-8")
        (draft / "manifest.schema.json").write_text(json.dumps(json_schema()), encoding="utf-8")
        Project.load(draft / "vault.yaml")
        shutil.copytree(draft, directory, dirs_exist_ok=True)
    return proposals
