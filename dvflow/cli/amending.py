"""The commands for rejects, held deliveries and wrong ones."""

from __future__ import annotations

from argparse import Namespace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from dvflow.cli.command import Commands, filled, one_source, positive
from dvflow.cli.loading import report
from dvflow.cli.output import print_json, print_table, say
from dvflow.model.vault import SourceModel
from dvflow.operations import Workspace

if TYPE_CHECKING:
    from dvflow.session import UnitResult

_SHARED = ("manifest", "db", "source")


def register(commands: Commands) -> None:
    listing = commands.add("rejects", rejects, *_SHARED, "json")
    listing.add_argument("--export", type=Path, metavar="FILE.csv", help="write them all to a file, to be corrected")
    listing.add_argument("--show-pii", action="store_true", help="do not withhold the values of pii columns")
    listing.add_argument("--limit", type=positive, default=50, help="how many to list for each source (default: 50)")
    resubmitting = commands.add("resubmit", resubmit, *_SHARED)
    resubmitting.add_argument("file", type=Path, metavar="FILE.csv", help="the export")
    commands.add("retake", retake, *_SHARED)
    dismissing = commands.add("dismiss", dismiss, *_SHARED)
    what = dismissing.add_mutually_exclusive_group(required=True)
    what.add_argument("--reject", action="append", metavar="ID", help="a reject's id; may be repeated")
    what.add_argument("--all-rejects", action="store_true", help="every open reject of the source")
    what.add_argument("--delivery", metavar="PATH", help="a held delivery")
    retracting = commands.add("retract", retract, *_SHARED)
    retracting.add_argument("--delivery", required=True, metavar="ID_OR_PATH", help="the wrong delivery")
    for command in (dismissing, retracting):
        command.add_argument("--reason", required=True, type=filled, help="why, for the ledger")
    commands.add("recover", recover, *_SHARED)


def rejects(arguments: Namespace) -> None:
    """List or export the trapped rows that are still open."""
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
        say(f"Wrote {count:,} rejects to {arguments.export}. Correct them, then run `dvflow resubmit`.")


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
        if not count:
            say(f"{name} has no open rejects")
            continue
        rows = [(reject.id, reject.path, reject.row_number, reject.code, reject.reason) for reject in listed[name]]
        print_table(("id", "delivery", "row", "code", "reason"), rows, f"{name}: {count:,} open")


def resubmit(arguments: Namespace) -> None:
    """Land a corrected export of rejects. The next run loads it."""
    from dvflow.landing import resubmission

    workspace = Workspace.load(arguments.manifest)
    model = one_source(workspace, arguments.source)
    with workspace.amending(arguments.db, model) as session:
        _report_resubmission(resubmission.resubmit(session, model, arguments.file))


def retake(arguments: Namespace) -> None:
    """Land the rejects whose values fit now, with a wider type or a new read setting. The next run loads them."""
    from dvflow.landing import resubmission

    workspace = Workspace.load(arguments.manifest)
    model = one_source(workspace, arguments.source)
    with workspace.amending(arguments.db, model) as session:
        _report_resubmission(resubmission.retake(session, model))


def _report_resubmission(result: UnitResult) -> None:
    for warning in result.warnings:
        say(warning, "yellow")
    again = f", and {result.rows_trapped:,} trapped again under new ids" if result.rows_trapped else ""
    say(f"{result.rows_inserted:,} rows accepted{again}. The next run loads them.")


def dismiss(arguments: Namespace) -> None:
    """Give up on rejects, or on a held delivery."""
    from dvflow.landing.rejects import dismiss_rejects
    from dvflow.landing.retraction import dismiss_held

    workspace = Workspace.load(arguments.manifest)
    model = one_source(workspace, arguments.source)
    with workspace.amending(arguments.db, model) as session:
        if arguments.delivery:
            dismissed = dismiss_held(session, model, arguments.delivery, arguments.reason)
            say(f"Dismissed {dismissed}")
        else:
            count = dismiss_rejects(session, model, arguments.reject, arguments.reason)
            say(f"Dismissed {count:,} rejects. The next run settles what they had suspended.")


def retract(arguments: Namespace) -> int:
    """Make the vault answer as if a delivery had never come. No row is deleted."""
    from dvflow.operations import amending

    workspace = Workspace.load(arguments.manifest)
    source = one_source(workspace, arguments.source).source.name
    delivery, result = amending.retract(workspace, arguments.db, source, arguments.delivery, arguments.reason)
    say(f"Retracted delivery {delivery.delivery_id} ({delivery.path})")
    return report(result)


def recover(arguments: Namespace) -> int:
    """Go on after a Kappa source's table was truncated or replaced, or its stream went stale."""
    from dvflow.operations import amending

    workspace = Workspace.load(arguments.manifest)
    return report(amending.recover(workspace, arguments.db, one_source(workspace, arguments.source).source.name))
