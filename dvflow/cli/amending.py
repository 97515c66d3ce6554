"""The commands for rejects, held deliveries and wrong ones."""

from __future__ import annotations

import time
from argparse import Namespace
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING

from dvflow.cli.command import Commands, command_line, filled, one_source, positive
from dvflow.cli.output import paragraph, print_json, say, suggest
from dvflow.cli.progress import progress
from dvflow.cli.run_summary import report_run
from dvflow.cli.tables import print_table
from dvflow.cli.text import one_line
from dvflow.model.vault import SourceModel
from dvflow.operations import Workspace
from dvflow.wording import counted

if TYPE_CHECKING:
    from dvflow.model.reject import Reject
    from dvflow.session import UnitResult

_SHARED = ("manifest", "db", "one source")


def register(commands: Commands) -> None:
    listing = commands.add("rejects", rejects, "manifest", "db", "source", "json")
    listing.add_argument(
        "--export", type=Path, metavar="FILE.csv", help="write one source's open rejects here, for you to correct"
    )
    listing.add_argument("--show-pii", action="store_true", help="do not withhold the values of pii columns")
    listing.add_argument(
        "--limit", type=positive, default=50, metavar="N", help="how many rejects to list for each source (default: 50)"
    )
    resubmitting = commands.add("resubmit", resubmit, *_SHARED)
    resubmitting.add_argument(
        "file", type=Path, metavar="FILE.csv", help="the file that `dvflow rejects --export` wrote, corrected"
    )
    commands.add("retake", retake, *_SHARED)
    dismissing = commands.add("dismiss", dismiss, *_SHARED)
    what = dismissing.add_mutually_exclusive_group(required=True)
    what.add_argument(
        "--reject",
        action="append",
        metavar="ID",
        help="the id of a reject, as `dvflow rejects` lists it; may be repeated",
    )
    what.add_argument("--all-rejects", action="store_true", help="every open reject of the source")
    what.add_argument("--delivery", metavar="PATH", help="the path of a held delivery, or its end")
    retracting = commands.add("retract", retract, *_SHARED)
    retracting.add_argument(
        "--delivery",
        required=True,
        metavar="ID_OR_PATH",
        help="the wrong delivery: its id in `dvflow status --deliveries`, or the end of its path",
    )
    for command in (dismissing, retracting):
        command.add_argument(
            "--reason", required=True, type=filled, metavar="TEXT", help="why you do this, which the ledger records"
        )
    commands.add("recover", recover, *_SHARED)


def rejects(arguments: Namespace) -> None:
    """List or export the open rejects.

    A reject is a row that was trapped because it broke its source's data contract. It is open until you resubmit or
    dismiss it.
    """
    workspace = Workspace.load(arguments.manifest)
    if arguments.export:
        _export_rejects(workspace, one_source(workspace, arguments.source), arguments)
    else:
        _list_rejects(workspace, workspace.source_models(arguments.source), arguments)


def _export_rejects(workspace: Workspace, model: SourceModel, arguments: Namespace) -> None:
    from dvflow.intake.exports import write_export
    from dvflow.landing.rejects import open_rejects
    from dvflow.operations.check import require_deployed

    with workspace.reading(arguments.db) as session:
        require_deployed(session, model)
        count = write_export(arguments.export, model.source, open_rejects(session, model, with_pii=arguments.show_pii))
    say(f"Wrote {counted(count, 'reject')} to {arguments.export}")
    if count:
        resubmission = command_line(arguments, "resubmit", "--source", model.source.name, str(arguments.export))
        suggest("Correct the file, and then send it again", resubmission)


def _list_rejects(workspace: Workspace, models: list[SourceModel], arguments: Namespace) -> None:
    from dvflow.landing.rejects import count_open, open_rejects
    from dvflow.operations.check import require_deployed

    counts = {}
    listed = {}
    with workspace.reading(arguments.db) as session:
        for model in models:
            require_deployed(session, model)
            name = model.source.name
            counts[name] = count_open(session, model)
            listed[name] = list(islice(open_rejects(session, model, with_pii=arguments.show_pii), arguments.limit))
    if arguments.json:
        print_json({"sources": [{"source": name, "open": counts[name], "rejects": listed[name]} for name in counts]})
        return
    for name, count in counts.items():
        if count:
            _print_rejects(name, count, listed[name])
        else:
            say(f"{name} has no open rejects")
    if names := [name for name, count in counts.items() if count]:
        exports = [
            command_line(arguments, "rejects", "--source", name, "--export", f"{name}_rejects.csv") for name in names
        ]
        suggest("To correct the rows, export them", *exports)


def _print_rejects(source: str, count: int, listed: list[Reject]) -> None:
    paragraph()
    cut = f", of which {len(listed):,} are listed (see --limit)" if len(listed) < count else ""
    say(f"{source}: {count:,} open{cut}", "bold")
    for path, of_delivery in groupby(listed, key=lambda reject: reject.path):
        rows = [(reject.id, reject.row_number, reject.code, reject.reason) for reject in of_delivery]
        print_table(("id", "row", "code", "reason"), rows, f"In {path}" if path else "", prose="reason")


def resubmit(arguments: Namespace) -> None:
    """Land a corrected export of rejects. The next run loads it."""
    from dvflow.landing import resubmission

    workspace = Workspace.load(arguments.manifest)
    model = one_source(workspace, arguments.source)
    with workspace.amending(arguments.db, model) as session, progress("Landing"):
        result = resubmission.resubmit(session, model, arguments.file)
    _report_resubmission(result, arguments)


def retake(arguments: Namespace) -> None:
    """Land the rejects whose values fit now, after you have widened a type or added a read setting.

    The next run loads them.
    """
    from dvflow.landing import resubmission

    workspace = Workspace.load(arguments.manifest)
    model = one_source(workspace, arguments.source)
    with workspace.amending(arguments.db, model) as session, progress("Landing"):
        result = resubmission.retake(session, model)
    _report_resubmission(result, arguments)


def _report_resubmission(result: UnitResult, arguments: Namespace) -> None:
    for warning in result.warnings:
        say(warning, "yellow")
    again = f", and {result.rows_trapped:,} trapped again under new ids" if result.rows_trapped else ""
    say(f"{counted(result.rows_inserted, 'row')} accepted{again}.")
    if result.rows_inserted:
        suggest("To load what was accepted", command_line(arguments, "run"))
    if result.rows_trapped:
        suggest("To see the trapped rows", command_line(arguments, "rejects"))


def dismiss(arguments: Namespace) -> None:
    """Give up on rejects, or on a held delivery."""
    from dvflow.landing.rejects import dismiss_rejects
    from dvflow.landing.retraction import dismiss_held

    workspace = Workspace.load(arguments.manifest)
    model = one_source(workspace, arguments.source)
    with workspace.amending(arguments.db, model) as session:
        if arguments.delivery:
            dismissed = dismiss_held(session, model, arguments.delivery, arguments.reason)
            say(f"Dismissed {one_line(dismissed)}")
        else:
            count = dismiss_rejects(session, model, arguments.reject, arguments.reason)
            say(f"Dismissed {counted(count, 'reject')}. The next run settles whatever waited for a verdict.")


def retract(arguments: Namespace) -> int:
    """Make the vault answer as if a delivery had never come. No row is deleted."""
    from dvflow.operations import amending

    workspace = Workspace.load(arguments.manifest)
    source = one_source(workspace, arguments.source).source.name
    started = time.monotonic()
    with progress("Retracting"):
        delivery, result = amending.retract(workspace, arguments.db, source, arguments.delivery, arguments.reason)
    say(one_line(f"Retracted delivery {delivery.delivery_id} ({delivery.path})"))
    return report_run(result, arguments, time.monotonic() - started)


def recover(arguments: Namespace) -> int:
    """Go on after the table of a source with `mode: kappa` was truncated or replaced, or its stream went stale.

    This lands the rows that dvflow has never seen. The next run loads them.
    """
    from dvflow.operations import amending

    workspace = Workspace.load(arguments.manifest)
    source = one_source(workspace, arguments.source).source.name
    started = time.monotonic()
    with progress("Recovering"):
        result = amending.recover(workspace, arguments.db, source)
    return report_run(result, arguments, time.monotonic() - started)
