"""The commands for people who write SQL of their own."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import SimpleNamespace

from dvflow.cli.command import Commands, add_dialect, one_source
from dvflow.cli.offline import dialect_of, write_files
from dvflow.cli.output import print_json, say
from dvflow.engines import DIALECTS
from dvflow.errors import UsageError, did_you_mean
from dvflow.model.vault import Settings
from dvflow.operations import Workspace


def register(commands: Commands) -> None:
    linting = commands.add("lint", lint, "manifest", "json")
    linting.add_argument(
        "files", nargs="*", type=Path, metavar="FILE.sql", help="files of your own staging SQL, to check too"
    )
    listing = commands.add("templates", templates, "manifest", "one source")
    listing.add_argument(
        "--context", metavar="TEMPLATE", help="print what a staging family's template is given for --source"
    )
    listing.add_argument("--copy", metavar="TEMPLATE", help="copy a template into the manifest's 'templates' directory")
    for command in (linting, listing):
        add_dialect(command, "the engine", default="duckdb")


def lint(arguments: Namespace) -> int:
    """Check the staging SQL and any overridden templates against the rules for staging. Exit 1 on any error."""
    from dvflow import lint as doctrine

    workspace = Workspace.load(arguments.manifest)
    violations = doctrine.lint(workspace.vault, dialect_of(workspace, arguments.dialect), arguments.files)
    if arguments.json:
        print_json({"violations": violations})
    else:
        say("\n".join(map(str, violations)) or "No violations")
    return 1 if any(violation.severity == "error" for violation in violations) else 0


def templates(arguments: Namespace) -> None:
    """List the SQL templates, show what one is given, or copy one out so that you can override it."""
    from dvflow.sqlgen.templates import template_names

    workspace = Workspace.load(arguments.manifest)
    settings = workspace.vault.settings
    known = template_names(settings)
    name = arguments.context or arguments.copy
    if name and name not in known:
        raise UsageError(f"There is no template {name}", did_you_mean(name, known))
    if arguments.context:
        _print_context(workspace, name, arguments)
    elif arguments.copy:
        _copy_template(settings, name)
    else:
        for template in known:
            say(f"{template}  (overridden)" if _is_overridden(settings, template) else template)


def _print_context(workspace: Workspace, name: str, arguments: Namespace) -> None:
    from dvflow.persistent_staging.scripts import projection

    if not name.startswith("family/") or name == "family/extraction.sql":
        raise UsageError(f"{name} has no documented context", "Read it with --copy, or name a family's template.")
    model = one_source(workspace, arguments.source)
    if not model.source.family:
        raise UsageError(f"Source '{model.source.name}' has no staging family", "Give it 'persistent_staging'.")
    folder = name.split("/")[1]  # A template for one engine is family/<engine>/….
    dialect = dialect_of(workspace, folder if folder in DIALECTS else arguments.dialect)
    print_json(_plain(projection(workspace.vault, model, dialect, name).context(name)))


def _copy_template(settings: Settings, name: str) -> None:
    from dvflow.sqlgen.templates import sources

    if not settings.templates or _is_overridden(settings, name):
        raise UsageError(
            f"{name} cannot be copied", "Set 'templates: DIRECTORY' in the manifest, and have no such file there."
        )
    write_files(Path(settings.templates), {name: sources(name, settings)[-1]})
    say(f"Wrote {Path(settings.templates, name)}")


def _is_overridden(settings: Settings, name: str) -> bool:
    return bool(settings.templates and Path(settings.templates, name).exists())


def _plain(value: object) -> object:
    """Turn a template's context into what JSON can show."""
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, SimpleNamespace):
        return _plain(vars(value))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return "(a function)" if callable(value) else value
