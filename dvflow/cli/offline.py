"""The commands that need no connection."""

from __future__ import annotations

import os
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from dvflow.cli.command import Commands, add_dialect
from dvflow.cli.output import complain, print_document, print_json, say
from dvflow.deploy.support import refuse_unsupported
from dvflow.engines import dialect_named
from dvflow.errors import UsageError
from dvflow.manifest import json_schema
from dvflow.operations import Workspace
from dvflow.plan.units import Unit
from dvflow.sqlgen.dialect import Dialect
from dvflow.wording import counted


def register(commands: Commands) -> None:
    validating = commands.add("validate", validate, "manifest")
    add_dialect(validating, "also refuse what this engine cannot do")
    planning = commands.add("plan", plan, "manifest", "select", "json")
    planning.add_argument("--mermaid", action="store_true", help="print a Mermaid flowchart")
    writing = commands.add("sql", sql, "manifest")
    add_dialect(writing, "the engine", default="duckdb")
    writing.add_argument("--out", type=Path, required=True, metavar="DIR", help="the directory to write to")
    writing.add_argument(
        "--tasks",
        metavar="SCHEDULE",
        help="also write Snowflake tasks with this schedule: triggered, '5 MINUTES' or 'USING CRON 0 6 * * * UTC'",
    )
    writing.add_argument(
        "--db", help="write the tasks for the columns and edits that this database has (default: none)"
    )
    exporting = commands.add("dbt-sources", dbt_sources, "manifest")
    exporting.add_argument("--out", type=Path, required=True, metavar="FILE.yml", help="the file to write")
    add_dialect(exporting, "the engine that dbt reads", default="duckdb")
    granting = commands.add("grants", grants, "manifest")
    add_dialect(granting, "the engine", required=True)
    granting.add_argument("--loader", metavar="ROLE", help="the role that runs loads with --no-ddl")
    granting.add_argument("--reader", metavar="ROLE", help="the role that reads all but personal data")
    granting.add_argument("--pii-reader", metavar="ROLE", help="the role that reads personal data too")
    granting.add_argument(
        "--inspector",
        metavar="ROLE",
        help="the role that runs status, check, history, report and rejects; it sees personal data",
    )
    granting.add_argument(
        "--admin", metavar="ROLE", help="the role that deploys; it inherits the loader, and owns the dedup health view"
    )
    granting.add_argument(
        "--before-deploy", action="store_true", help="Snowflake: print instead what --admin needs in order to deploy"
    )
    granting.add_argument(
        "--tasks", action="store_true", help="Snowflake: let --loader create and run the tasks of `dvflow sql`"
    )
    granting.add_argument("--no-masking", action="store_true", help="Snowflake: no masking, as on the Standard edition")
    commands.add("schema", schema)


def validate(arguments: Namespace) -> None:
    """Report every mistake in a manifest, each with its file and line. This opens no connection."""
    workspace = Workspace.load(arguments.manifest)
    if arguments.dialect:
        refuse_unsupported(dialect_of(workspace, arguments.dialect), workspace.vault)
    summary = f"{workspace.vault.name} is valid: {counted(len(workspace.units), 'unit')}"
    counts = Counter(unit.kind for unit in workspace.units)
    kinds = ", ".join(f"{count} {kind}" for kind, count in counts.items())
    say(f"{summary} ({kinds})" if kinds else summary)


def plan(arguments: Namespace) -> None:
    """List the units of a run in their order, and what each depends on. This opens no connection."""
    workspace = Workspace.load(arguments.manifest)
    units = workspace.plan(arguments.select, arguments.exclude)
    if arguments.json:
        shown = ("id", "kind", "target", "depends_on", "tags", "owners")
        print_json({"units": [{name: getattr(unit, name) for name in shown} for unit in units]})
    elif arguments.mermaid:
        print_document("\n".join(_mermaid(units)))
    else:
        _print_units(workspace.vault.name, units)


def sql(arguments: Namespace) -> None:
    """Write every statement as .sql files."""
    from dvflow.operations.scripts import file_text, left_out, scripts
    from dvflow.persistent_staging.scripts import family_files

    workspace = Workspace.load(arguments.manifest)
    dialect = dialect_of(workspace, arguments.dialect)
    if arguments.db and not (arguments.tasks and workspace.address(arguments.db).engine == "snowflake"):
        raise UsageError(
            "--db serves only --tasks, on Snowflake", "Give both, as --db snowflake://NAME, or leave it out."
        )
    files = {}
    with workspace.reading(arguments.db) if arguments.db else nullcontext() as session:
        for path, statements in scripts(workspace.vault, dialect, arguments.tasks, session):
            if statements:
                files[path] = file_text(statements)
    files.update(family_files(workspace.vault, dialect))
    _warn_of_undeclared_roots(workspace, arguments.dialect)
    write_files(arguments.out, files)
    say(f"Wrote {len(files)} files to {arguments.out}")
    for sentence in left_out(workspace.vault, dialect, arguments.tasks, is_connected=bool(arguments.db)):
        say(sentence, "yellow")
    if arguments.tasks and not arguments.db:
        say("These tasks expect a new vault, and tables with just the declared columns. For any other, add --db.")


def _warn_of_undeclared_roots(workspace: Workspace, dialect_name: str) -> None:
    from dvflow.persistent_staging.projection import undeclared_roots
    from dvflow.sqlgen.templates import template_names

    families = [model for model in workspace.source_models() if model.source.family]
    if not families:
        return
    model = families[0]  # The families share their templates, so one is enough.
    for name in template_names(model.settings):
        if name.startswith(f"family/{dialect_name}/"):
            for root in undeclared_roots(name, model):
                say(f"Warning: {name} reads '{root}', which is not one of its roots", "yellow")


def dbt_sources(arguments: Namespace) -> None:
    """Describe the vault's tables and views as dbt sources."""
    from dvflow.operations.dbt_sources import HEADER, dbt_sources

    workspace, out = Workspace.load(arguments.manifest), arguments.out
    if out.suffix not in (".yml", ".yaml"):
        raise UsageError(f"{out} is not the name of a YAML file", "Name one in dbt's models, like models/vault.yml.")
    _write_whole(out, dbt_sources(workspace.vault, dialect_of(workspace, arguments.dialect)), HEADER)
    say(f"Wrote the dbt sources of {workspace.vault.name} to {out}")


def grants(arguments: Namespace) -> None:
    """Print the least privileges that each role needs, and Snowflake's masking policies."""
    from dvflow.operations.grants import Roles, deployer_statements, grant_statements, unmasked_warning

    workspace = Workspace.load(arguments.manifest)
    roles = Roles(arguments.loader, arguments.reader, arguments.pii_reader, arguments.admin, arguments.inspector)
    if roles == Roles():
        raise UsageError("No role is named", "Add --loader, --reader, --pii-reader or --inspector.")
    vault, dialect = workspace.vault, dialect_of(workspace, arguments.dialect)
    with_masking, warning = not arguments.no_masking, None
    if not arguments.before_deploy:
        statements = grant_statements(vault, dialect, roles, with_masking=with_masking, with_tasks=arguments.tasks)
        warning = unmasked_warning(vault, dialect, with_masking=with_masking)
    elif roles.admin:
        statements = deployer_statements(vault, dialect, roles.admin)
    else:
        raise UsageError("--before-deploy is for the role that deploys, and none is named", "Add --admin.")
    print_document("\n".join(f"{statement};" for statement in dict.fromkeys(statements)))
    if warning:
        complain(f"Warning: {warning}")


def schema(arguments: Namespace) -> None:
    """Print the manifest's JSON Schema."""
    print_json(json_schema())


def write_files(directory: Path, files: dict[str, str]) -> None:
    try:
        for name, text in files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"{error.filename} cannot be written: {error.strerror}", "Choose another place.") from None


def _write_whole(path: Path, text: str, header: str) -> None:
    """It replaces only a file that has the `header`. If it fails, that file stays as it was."""
    target = Path(os.path.realpath(path))
    try:
        if target.is_file() and target.stat().st_size and header.encode() not in target.read_bytes():
            raise UsageError(f"{path} exists, and this command did not write it", "Choose another name, or delete it.")
        if not target.parent.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
        # In a folder, since a temporary file could be read by its owner alone.
        with TemporaryDirectory(prefix=".dvflow_", dir=target.parent) as scratch:
            draft = Path(scratch, "draft")
            draft.write_text(text, encoding="utf-8")
            draft.replace(target)
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}", "Choose another place.") from None


def dialect_of(workspace: Workspace, name: str) -> Dialect:
    return dialect_named(name, workspace.vault.settings)


def _print_units(name: str, units: Sequence[Unit]) -> None:
    say(f"{name}: {counted(len(units), 'unit')}", "bold")
    for unit in units:
        say(f"{unit.id} ({unit.kind})")
        if unit.depends_on:
            say(f"    after {', '.join(unit.depends_on)}", "dim")


def _mermaid(units: Sequence[Unit]) -> Iterable[str]:
    node = {unit.id: f"u{position}" for position, unit in enumerate(units)}
    yield "flowchart LR"
    for unit in units:
        yield f'    {node[unit.id]}["{unit.id}"]'
    for unit in units:
        for parent in unit.depends_on:
            yield f"    {node[parent]} --> {node[unit.id]}"
