"""The commands for people who write SQL of their own."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import SimpleNamespace

from dvflow.cli.command import Commands, one_source
from dvflow.cli.offline import dialect_of, write_files
from dvflow.cli.output import print_json, say
from dvflow.engines import DIALECTS
from dvflow.errors import UsageError, did_you_mean
from dvflow.operations import Workspace


def register(commands: Commands) -> None:
    linting = commands.add("lint", lint, "manifest", "json")
    linting.add_argument("files", nargs="*", type=Path, metavar="FILE.sql", help="hand-written staging SQL")
    listing = commands.add("templates", templates, "manifest", "source")
    listing.add_argument("--context", metavar="TEMPLATE", help="print what a family's template is given for --source")
    listing.add_argument("--copy", metavar="TEMPLATE", help="copy one into the manifest's 'templates' directory")
    for command in (linting, listing):
        command.add_argument(
            "--dialect", choices=sorted(DIALECTS), default="duckdb", help="the engine (default: duckdb)"
        )


def lint(arguments: Namespace) -> int:
    """Check the staging doctrine. Exit 1 on any error."""
    from dvflow import lint as doctrine

    workspace = Workspace.load(arguments.manifest)
    found = doctrine.lint(workspace.vault, dialect_of(workspace, arguments.dialect), arguments.files)
    if arguments.json:
        print_json({"violations": found})
    else:
        say("\n".join(map(str, found)) or "No violations")
    return 1 if any(one.severity == "error" for one in found) else 0


def templates(arguments: Namespace) -> None:
    """List the templates, show one's context, or copy one out to override it."""
    from dvflow.persistent_staging.scripts import projection
    from dvflow.sqlgen import templates as found

    workspace = Workspace.load(arguments.manifest)
    settings = workspace.vault.settings
    known, name = found.template_names(settings), arguments.context or arguments.copy
    if name and name not in known:
        raise UsageError(f"There is no template {name}", did_you_mean(name, known))
    if arguments.context:
        if not name.startswith("family/") or name == "family/extraction.sql":
            raise UsageError(f"{name} has no documented context", "Read it with --copy, or name a family's template.")
        model = one_source(workspace, arguments.source)
        if not model.source.family:
            raise UsageError(f"Source '{model.source.name}' has no staging family", "Give it 'persistent_staging'.")
        dialect = dialect_of(workspace, name.split("/")[1] if name.split("/")[1] in DIALECTS else arguments.dialect)
        print_json(_plain(projection(workspace.vault, model, dialect, name).context(name)))
    elif arguments.copy:
        if not settings.templates or Path(settings.templates, name).exists():
            raise UsageError(
                f"{name} cannot be copied", "Set 'templates: DIRECTORY' in the manifest, and have no such file there."
            )
        write_files(Path(settings.templates), {name: found.sources(name, settings)[-1]})
        say(f"Wrote {Path(settings.templates, name)}")
    else:
        is_own = {one: bool(settings.templates) and Path(settings.templates or "", one).exists() for one in known}
        say("\n".join(f"{one}{'  (overridden)' * is_own[one]}" for one in known))


def _plain(value: object) -> object:
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    value = vars(value) if isinstance(value, SimpleNamespace) else value
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else "(a function)" if callable(value) else value
