"""The commands that deploy and load."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from dvflow.cli.command import Commands, positive
from dvflow.cli.output import print_document, print_json, print_table, printable, say
from dvflow.operations import Workspace
from dvflow.plan.window import Window
from dvflow.project import Project, workspace_of

if TYPE_CHECKING:
    from dvflow.session import RunResult, UnitResult


def register(commands: Commands) -> None:
    shared = ("manifest", "db", "select", "json")
    running = commands.add("run", run, *shared)
    running.add_argument(
        "--rescan", action="store_true", help="read tables whole, to load what a cursor or per_key has missed"
    )
    filling = commands.add("backfill", backfill, *shared)
    filling.add_argument("--from", dest="start", required=True, metavar="T1", help="the first applied timestamp")
    filling.add_argument("--to", dest="end", required=True, metavar="T2", help="the end, which is not included")
    filling.add_argument("--dry-run", action="store_true", help="only list what would be landed and loaded")
    filling.add_argument("--replay", action="store_true", help="give these deliveries the columns mapped since")
    for command in (running, filling):
        command.add_argument("--jobs", "-j", type=positive, default=1, help="units to run at once (not on DuckDB)")
        command.add_argument("--run-id", help="the rows' dv_task_id")
        command.add_argument("--jira-id", help="the rows' dv_jira_id")
        command.add_argument("--no-ddl", action="store_true", help="create nothing; fail unless already deployed")
    deploying = commands.add("deploy", deploy, "manifest", "db")
    deploying.add_argument("--dry-run", action="store_true", help="only print the statements")
    deploying.add_argument("--renamed-from", metavar="NAME", help="the vault's name before you changed it")
    deploying.add_argument(
        "--accept-lost-tokens", action="store_true", help="count the values that the token store has lost as erased"
    )


def run(arguments: Namespace) -> int:
    """Deploy what is missing, land, and load all that is pending."""
    project = Project.load(arguments.manifest)
    with _progress(project, arguments) as on_result:
        result = project.run(arguments.db, rescan=arguments.rescan, on_result=on_result, **_options(arguments))
    return report(result, arguments.json)


def backfill(arguments: Namespace) -> int:
    """Run, for the deliveries with a row applied in [T1, T2)."""
    project = Project.load(arguments.manifest)
    if arguments.dry_run:
        return _preview(workspace_of(project), arguments)
    with _progress(project, arguments) as on_result:
        result = project.backfill(
            arguments.db,
            start=arguments.start,
            end=arguments.end,
            replay=arguments.replay,
            on_result=on_result,
            **_options(arguments),
        )
    return report(result, arguments.json)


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
            for warning in deploy_vault(session):
                say(f"Warning: {warning}", "yellow")
            if arguments.accept_lost_tokens:
                count = accept_lost_tokens(session)
                say(f"Lost tokens, whose values now count as erased: {'unknown' if count is None else count}")
            say(f"{workspace.vault.name} is deployed in {session.address}")


def report(result: RunResult, as_json: bool = False) -> int:
    """Print what a run did, and return its exit status."""
    if as_json:
        print_json(result.to_dict())
        return result.exit_code
    shown = [unit for unit in result.units if "staging" not in unit.kind or unit.status != "idle"]
    rows = [
        (unit.id, unit.status, unit.deliveries, unit.rows_read, unit.rows_inserted, unit.rows_trapped, unit.seconds)
        for unit in shown
    ]
    print_table(("unit", "status", "deliveries", "read", "inserted", "trapped", "seconds"), rows)
    for unit in result.units:
        for warning in unit.warnings:
            say(f"Note: {unit.id}: {warning}", "dim")
        if unit.new_columns:
            listed = ", ".join(unit.new_columns)
            say(f"New columns in {unit.target}, kept there but not loaded (see `dvflow drift`): {listed}", "yellow")
        if unit.rows_filtered:
            say(f"Rows filtered out by {unit.id}: {unit.rows_filtered:,}", "dim")
        if unit.rows_trapped:
            say(f"Rows trapped by {unit.id}: {unit.rows_trapped:,}. See `dvflow rejects`", "yellow")
    for held in result.held:
        say(f"HELD {held}", "bold yellow")
    for unit in result.failed:
        say(f"FAILED {unit.id}: {unit.error}", "bold red")
    return result.exit_code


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
        rows = [(unit_id, "\n".join(paths)) for unit_id, paths in work.items() if paths]
        print_table(("unit", "would take"), rows)
    else:
        say("Nothing in that window is waiting")
    return 0


@contextmanager
def _progress(project: Project, arguments: Namespace) -> Iterator[Callable[[UnitResult], None]]:
    """Show progress on the standard error: a bar on a terminal, and otherwise a line for each unit that had work."""
    total = len(project.plan(arguments.select, arguments.exclude))
    done = []

    def print_line(result: UnitResult) -> None:
        done.append(result.id)
        if result.status != "idle":
            print(printable(f"[{len(done)}/{total}] {result.id} {result.status}"), file=sys.stderr)

    if not sys.stderr.isatty():
        yield print_line
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

    terminal = Console(stderr=True, markup=False)
    spinner = SpinnerColumn("line" if terminal.options.ascii_only else "dots")
    columns = (spinner, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=terminal, transient=True) as bar:
        task = bar.add_task("", total=total)
        yield lambda _: bar.advance(task)
