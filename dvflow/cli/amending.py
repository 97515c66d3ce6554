"""The commands for rejects, held deliveries and wrong ones."""

from __future__ import annotations

from argparse import Namespace
from itertools import islice
from pathlib import Path

from dvflow.cli.command import Commands, filled, one_source, positive
from dvflow.cli.loading import report
from dvflow.cli.output import print_json, print_table, say
from dvflow.errors import UsageError
from dvflow.operations import Workspace

_SHARED = ("manifest", "db", "source")


def register(commands: Commands) -> None:
    listing = commands.add("rejects", rejects, *_SHARED, "json")
    listing.add_argument("--export", type=Path, metavar="FILE.csv", help="write them all to a file, to be corrected")
    listing.add_argument("--show-pii", action="store_true", help="do not withhold the values of pii columns")
    listing.add_argument("--limit", type=positive, default=50, help="how many to list for each source (default: 50)")
    commands.add("resubmit", resubmit, *_SHARED).add_argument("file", type=Path, metavar="FILE.csv", help="the export")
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
    from dvflow.intake.exports import export_header, exported_values, write_csv
    from dvflow.landing.rejects import count_open, open_rejects
    from dvflow.operations.check import require_deployed

    workspace = Workspace.load(arguments.manifest)
    models = (
        [one_source(workspace, arguments.source)] if arguments.export else workspace.source_models(arguments.source)
    )
    listed = {}
    with workspace.session(arguments.db) as session:
        for model in models:
            require_deployed(session, model)
            found = open_rejects(session, model, with_pii=arguments.show_pii)
            if arguments.export:
                rows = (
                    (
                        r.id,
                        r.code,
                        r.reason,
                        r.applied_timestamp,
                        r.path,
                        *exported_values(model.source, r.values.values()),
                        r.surplus,
                    )
                    for r in found
                )
                count = write_csv(arguments.export, export_header(model.source), rows)
                say(f"Wrote {count:,} rejects to {arguments.export}. Correct them, then run `dvflow resubmit`.")
                return
            listed[model.source.name] = count_open(session, model), list(islice(found, arguments.limit))
    if arguments.json:
        print_json({"sources": [{"source": name, "open": n, "rejects": some} for name, (n, some) in listed.items()]})
        return
    for name, (count, some) in listed.items():
        if not count:
            say(f"{name} has no open rejects")
            continue
        lines = [(r.id, r.path, r.row_number, r.code, r.reason) for r in some]
        print_table(("id", "delivery", "row", "code", "reason"), lines, f"{name}: {count:,} open")


def resubmit(arguments: Namespace) -> None:
    """Land a corrected export of rejects. The next run loads it."""
    from dvflow.landing import resubmission

    workspace = Workspace.load(arguments.manifest)
    model = one_source(workspace, arguments.source)
    with workspace.amending(arguments.db, model) as session:
        result = resubmission.resubmit(session, model, arguments.file)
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
            say(f"Dismissed {dismiss_held(session, model, arguments.delivery, arguments.reason)}")
        else:
            count = dismiss_rejects(session, model, arguments.reject, arguments.reason)
            say(f"Dismissed {count:,} rejects. The next run settles what they had suspended.")


def retract(arguments: Namespace) -> int:
    """Make the vault answer as if a delivery had never come. No row is deleted."""
    from dvflow.landing import retraction
    from dvflow.runner.run import run_units

    workspace = Workspace.load(arguments.manifest)
    model = one_source(workspace, arguments.source)
    with workspace.amending(arguments.db, model) as session:
        wrong = retraction.retract(session, model, arguments.delivery, arguments.reason)
        say(f"Retracted delivery {wrong.delivery_id} ({wrong.path})")
        return report(run_units(session, workspace.plan(f"source:{model.source.name}+", "kind:landing")))


def recover(arguments: Namespace) -> int:
    """Go on after a Kappa source's table was truncated or replaced, or its stream went stale."""
    from dvflow.landing.readers.tables import TableReader
    from dvflow.plan.derive import landing_unit
    from dvflow.session import RunResult, UnitResult

    workspace = Workspace.load(arguments.manifest)
    model = one_source(workspace, arguments.source)
    if not model.source.is_kappa:
        raise UsageError(f"Source '{model.source.name}' has no stream", "Only a source with 'mode: kappa' needs this.")
    result = UnitResult.of(landing_unit(model))
    with workspace.amending(arguments.db, model) as session:
        TableReader(session, model).land(result, "recover")
        return report(RunResult(session.options.run_id, (result,)))
