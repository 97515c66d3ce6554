"""The commands that start a project, from samples or from an existing vault."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from dvflow.cli.command import Commands, command_line, positive
from dvflow.cli.output import print_json, print_lines, say, suggest
from dvflow.cli.progress import progress
from dvflow.cli.tables import print_table
from dvflow.operations import Workspace

if TYPE_CHECKING:
    from dvflow.operations.adoption.survey import Surveyed

_STATUS_WORDS = {"new": "will be created", "foreign": "fits", "adopted": "already dvflow's"}


def register(commands: Commands) -> None:
    starting = commands.add("init", init)
    starting.add_argument("directory", type=Path, metavar="DIR", help="a new directory")
    starting.add_argument(
        "--from",
        dest="samples",
        type=Path,
        nargs="+",
        required=True,
        metavar="SAMPLE",
        help="files or folders, which are copied into it, or schema.table names",
    )
    starting.add_argument("--db", help="the database that has those tables")
    starting.add_argument(
        "--read",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a 'read' setting that the files cannot tell, such as encoding=cp1252 (may be repeated)",
    )
    adopting = commands.add("adopt", adopt, "manifest", "db", "json")
    adopting.add_argument("--dry-run", action="store_true", help="only check the tables, and change none of them")
    adopting.add_argument(
        "--sample", type=positive, metavar="N", help="hashes to recompute in each table (default: all)"
    )


def init(arguments: Namespace) -> None:
    """Propose a project from sample files or tables.

    dvflow writes a manifest with keys, links and types, an Airflow DAG and Dagster definitions.
    """
    from dvflow.scaffold import scaffold

    with progress("Reading samples"):
        lines = scaffold(arguments.directory, arguments.samples, arguments.db, arguments.read)
    print_lines(lines)


def adopt(arguments: Namespace) -> int:
    """Take over a vault that another tool has loaded, and carry on from its history.

    dvflow first checks the existing tables that the manifest names. It exits 1 if one does not fit.
    """
    from dvflow.operations.adoption.survey import survey
    from dvflow.operations.adoption.takeover import take_over

    with Workspace.load(arguments.manifest).session(arguments.db) as session, progress("Examining"):
        surveyed = session.retrying(lambda: survey(session, arguments.sample))
        tables = [table for _, table in surveyed]
        is_sound = not any(table.problems for table in tables)
        is_adopted = is_sound and not arguments.dry_run
        notes = take_over(session, surveyed) if is_adopted else []
    if arguments.json:
        print_json({"adopted": is_adopted, "tables": tables, "notes": notes})
    else:
        _print_survey(tables)
        for note in notes:
            say(note)
        if is_adopted:
            suggest("Adopted. Keep the other tool stopped, and from now on load with", command_line(arguments, "run"))
        else:
            say("None of these tables was changed.")
    return 0 if is_sound else 1


def _print_survey(tables: list[Surveyed]) -> None:
    rows = []
    for table in tables:
        status = "does not fit" if table.problems else _STATUS_WORDS[table.status]
        rows.append((table.table, table.stored_as, status, table.rows, table.hashes_checked))
    print_table(("table", "stored as", "status", "rows", "hashes checked"), rows)
    for table in tables:
        for problem in table.problems:
            say(f"{table.stored_as}: {problem}", "bold red")
        if table.added and not table.problems:
            say(f"{table.stored_as} gains {', '.join(table.added)}", "dim")
        if table.unused and not table.problems:
            say(f"{table.stored_as} will have NULL in {', '.join(table.unused)} in new rows", "yellow")
