"""The commands that deploy and load."""

from __future__ import annotations

import time
from argparse import Namespace
from typing import Any

from dvflow.cli.command import Commands, positive
from dvflow.cli.output import print_document, print_json, print_lines, say
from dvflow.cli.progress import progress
from dvflow.cli.run_summary import report_run
from dvflow.cli.text import one_line
from dvflow.operations import Workspace
from dvflow.plan.window import Window
from dvflow.project import Project, workspace_of
from dvflow.wording import counted


def register(commands: Commands) -> None:
    shared = ("manifest", "db", "select", "json")
    running = commands.add("run", run, *shared)
    running.add_argument(
        "--rescan", action="store_true", help="read tables whole, to load what a cursor or per_key has missed"
    )
    filling = commands.add("backfill", backfill, *shared)
    filling.add_argument(
        "--from",
        dest="start",
        required=True,
        metavar="T1",
        help="the first applied time to load, as a date or a timestamp",
    )
    filling.add_argument(
        "--to", dest="end", required=True, metavar="T2", help="the end of the span, which is not included"
    )
    filling.add_argument("--dry-run", action="store_true", help="only list what would be landed and loaded")
    filling.add_argument(
        "--replay",
        action="store_true",
        help="land loaded deliveries again, so that they get the columns that were mapped since",
    )
    for command in (running, filling):
        command.add_argument(
            "--jobs",
            "-j",
            type=positive,
            default=1,
            metavar="N",
            help="how many units may run at once; DuckDB and Databricks run one (default: 1)",
        )
        command.add_argument("--run-id", metavar="ID", help="the dv_task_id of the loaded rows (default: a new id)")
        command.add_argument(
            "--jira-id", metavar="ID", help="the dv_jira_id of the loaded rows (default: the manifest's)"
        )
        command.add_argument(
            "--no-ddl", action="store_true", help="create and alter nothing; a unit that is not deployed fails"
        )
    deploying = commands.add("deploy", deploy, "manifest", "db")
    deploying.add_argument("--dry-run", action="store_true", help="only print the statements")
    deploying.add_argument("--renamed-from", metavar="NAME", help="the vault's name before you changed it")
    deploying.add_argument(
        "--accept-lost-tokens", action="store_true", help="count the values that the token store has lost as erased"
    )


def run(arguments: Namespace) -> int:
    """Load everything that is new.

    dvflow creates any missing tables, lands the new deliveries, and loads the vault and its marts. It is safe to run
    again at any time.
    """
    project = Project.load(arguments.manifest)
    started = time.monotonic()
    with progress("Loading"):
        result = project.run(arguments.db, rescan=arguments.rescan, **_options(arguments))
    return report_run(result, arguments, time.monotonic() - started)


def backfill(arguments: Namespace) -> int:
    """Do what `dvflow run` does, but only for the deliveries of a span of time.

    A delivery is taken if it has a row applied at or after T1 and before T2. A time without a zone is in UTC.
    """
    project = Project.load(arguments.manifest)
    if arguments.dry_run:
        return _preview(workspace_of(project), arguments)
    started = time.monotonic()
    with progress("Loading"):
        result = project.backfill(
            arguments.db, start=arguments.start, end=arguments.end, replay=arguments.replay, **_options(arguments)
        )
    return report_run(result, arguments, time.monotonic() - started)


def deploy(arguments: Namespace) -> None:
    """Create or alter the tables and views, and load nothing."""
    from dvflow.deploy.renaming import rename_vault
    from dvflow.landing.token_check import accept_lost_tokens
    from dvflow.operations.preview import preview_deploy, preview_notes
    from dvflow.operations.scripts import file_text
    from dvflow.runner.deployment import deploy_vault

    workspace = Workspace.load(arguments.manifest)
    open_session = workspace.reading if arguments.dry_run else workspace.session
    with open_session(arguments.db) as session:
        if arguments.dry_run:
            statements, notes = preview_deploy(session), list(preview_notes(session))
            for note in notes:
                print_document(f"-- {note}")
            if statements or not notes:
                print_document(file_text(statements).removesuffix("\n") if statements else "-- Nothing to change")
        else:
            if arguments.renamed_from:
                rename_vault(session, arguments.renamed_from)
            with progress("Deploying"):
                warnings = deploy_vault(session)
            for warning in warnings:
                say(f"Warning: {warning}", "yellow")
            if arguments.accept_lost_tokens:
                count = accept_lost_tokens(session)
                say(f"Lost tokens, whose values now count as erased: {'unknown' if count is None else count}")
            say(f"{workspace.vault.name} is deployed in {session.address}")


def _options(arguments: Namespace) -> dict[str, Any]:
    """Return the arguments that `Project.run` and `Project.backfill` share."""
    return {
        "select": arguments.select,
        "exclude": arguments.exclude,
        "jobs": arguments.jobs,
        "run_id": arguments.run_id,
        "jira_id": arguments.jira_id,
        "ddl": not arguments.no_ddl,
    }


def _preview(workspace: Workspace, arguments: Namespace) -> int:
    from dvflow.operations.preview import preview_backfill

    window = Window.between(arguments.start, arguments.end)
    with workspace.reading(arguments.db) as session:
        work = preview_backfill(session, workspace.plan(arguments.select, arguments.exclude), window)
    if arguments.json:
        print_json({"units": [{"id": unit_id, "deliveries": paths} for unit_id, paths in work.items()]})
    elif any(work.values()):
        _print_preview(work)
    else:
        say("Nothing in that window is waiting")
    return 0


def _print_preview(work: dict[str, list[str]]) -> None:
    """List the deliveries once for all the units that would take the same ones."""
    units_by_paths: dict[tuple[str, ...], list[str]] = {}
    for unit_id, paths in work.items():
        if paths:
            units_by_paths.setdefault(tuple(paths), []).append(unit_id)
    for taken, unit_ids in units_by_paths.items():
        say(f"{', '.join(unit_ids)} would take {counted(len(taken), 'delivery')}:")
        print_lines(f"    {one_line(path)}" for path in taken)
