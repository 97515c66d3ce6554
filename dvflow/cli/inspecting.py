"""The commands that only read the warehouse."""

from __future__ import annotations

import os
from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from dvflow.cli.command import Commands, command_line
from dvflow.cli.output import print_json, print_lines, say, suggest
from dvflow.cli.progress import progress
from dvflow.cli.run_summary import print_held, suggest_dismissal
from dvflow.cli.tables import print_table
from dvflow.cli.text import one_line
from dvflow.errors import UsageError
from dvflow.operations import Workspace
from dvflow.project import Project
from dvflow.wording import counted

if TYPE_CHECKING:
    from dvflow.ledger.outcomes import Failure
    from dvflow.operations.status import SourceStatus, SqlMartStatus

_PATHS_SHOWN = 10


def register(commands: Commands) -> None:
    showing = commands.add("status", status, "manifest", "db", "source", "json")
    showing.add_argument("--deliveries", action="store_true", help="also list every delivery, with its id")
    examining = commands.add("doctor", doctor, "db")
    examining.add_argument(
        "manifest", nargs="?", metavar="MANIFEST", help="also try this manifest's database, warehouses and hash"
    )
    commands.add("check", check, "manifest", "db", "json")


def status(arguments: Namespace) -> None:
    """Show what is loaded, pending and held, and the last failure of each unit."""
    from dvflow.operations import probes
    from dvflow.operations.status import last_failures, source_status, sql_mart_statuses

    workspace = Workspace.load(arguments.manifest)
    with workspace.reading(arguments.db) as session:
        sources = session.retrying(
            lambda: [source_status(session, model) for model in workspace.source_models(arguments.source)]
        )
        entries = () if arguments.source else workspace.vault.dedups
        coverages = [probes.coverage(session, entry, count=True) for entry in entries]
        marts = [] if arguments.source else session.retrying(lambda: sql_mart_statuses(session))
        failures = session.retrying(lambda: last_failures(session, arguments.source))
    if arguments.json:
        as_json = [asdict(source) for source in sources]
        if not arguments.deliveries:
            for fields in as_json:
                del fields["deliveries"]
        print_json({"sources": as_json, "dedup": coverages, "marts": marts, "failures": failures})
        return
    if sources:
        _print_overview(sources)
    for coverage in coverages:
        say(str(coverage))
    _print_marts(marts)
    for source in sources:
        if arguments.deliveries:
            _print_deliveries(source)
        _print_outstanding(source)
    for failure in failures:
        _print_failure(failure)
    if any(source.not_landed or source.pending for source in sources) or any(mart.is_pending for mart in marts):
        suggest("To load what is waiting", command_line(arguments, "run"))
    if any(source.open_rejects for source in sources):
        suggest("To see the trapped rows", command_line(arguments, "rejects"))
    suggest_dismissal([held for source in sources for held in source.held], arguments)


def _print_overview(sources: list[SourceStatus]) -> None:
    rows = [
        (
            source.source,
            source.loaded,
            source.newest,
            len(source.not_landed),
            max(source.pending.values(), default=0),
            len(source.held),
            source.open_rejects,
        )
        for source in sources
    ]
    print_table(("source", "loaded", "newest", "to land", "pending", "held", "open rejects"), rows)


def _print_marts(marts: list[SqlMartStatus]) -> None:
    rows = []
    for mart in marts:
        filled_at = mart.filled_at and mart.filled_at.replace(microsecond=0)
        rows.append((mart.mart, mart.materialize, filled_at, "yes" if mart.is_pending else "no"))
    print_table(("mart", "materialize", "filled", "pending"), rows)


def _print_deliveries(source: SourceStatus) -> None:
    header = ("id", "kind", "path", "applied", "to", "read", "trapped", "amends", "reason")
    rows = [
        (
            delivery.delivery_id,
            delivery.kind,
            delivery.path,
            delivery.applied_from,
            None if delivery.applied_to == delivery.applied_from else delivery.applied_to,
            delivery.rows_read,
            delivery.rows_trapped or None,
            None if delivery.is_original or delivery.origin_id == delivery.delivery_id else delivery.origin_id,
            delivery.reason,
        )
        for delivery in source.deliveries
    ]
    print_table(header, rows, f"Deliveries of {source.source}" if rows else "", prose="reason")


def _print_outstanding(source: SourceStatus) -> None:
    if source.not_landed:
        say(f"To land in {source.source}:")
        print_lines(f"  {one_line(path)}" for path in source.not_landed[:_PATHS_SHOWN])
        if unlisted := source.not_landed[_PATHS_SHOWN:]:
            say(f"  and {len(unlisted):,} more, which --json lists")
    for unit_id, count in source.pending.items():
        say(f"Pending in {unit_id}: {counted(count, 'delivery')}")
    for held in source.held:
        print_held(held)
    for warning in source.warnings:
        say(f"Note: {source.source}: {warning}", "yellow")


def _print_failure(failure: Failure) -> None:
    when = f"{failure.failed_at:%Y-%m-%d %H:%M:%S} UTC, in run {failure.run_id}"
    if failure.failing_since:
        since = f"{failure.failing_since:%Y-%m-%d %H:%M:%S}"
        say(f"FAILING {failure.unit_id} since {since}, last at {when}: {failure.error}", "bold red")
    else:
        say(f"Mended: {failure.unit_id} has succeeded since it failed at {when}: {failure.error}")


def check(arguments: Namespace) -> int:
    """Reconcile the vault with what was delivered. Exit 1 on any finding.

    This changes nothing, and needs only the right to read.
    """
    with progress("Checking"):
        findings = Project.load(arguments.manifest).check(arguments.db)
    if arguments.json:
        print_json({"findings": findings})
    else:
        say("\n".join(map(str, findings)) or "No findings", "red" if findings else "green")
    return 1 if findings else 0


def doctor(arguments: Namespace) -> int:
    """Try a database's connection, privileges, hashes, streams and masking. Exit 1 if one fails.

    The trials run in a scratch schema.
    """
    from dvflow.engines import parse_address
    from dvflow.model.vault import Settings
    from dvflow.operations.doctor import diagnose, diagnose_vault

    if arguments.manifest:
        workspace = Workspace.load(arguments.manifest)
        diagnoses = diagnose_vault(workspace.address(arguments.db), workspace.vault)
    elif db := arguments.db or os.environ.get("DVFLOW_DB"):
        diagnoses = diagnose(parse_address(db), Settings())
    else:
        raise UsageError("There is no database to try", "Give --db, or a manifest.")
    exit_code = 0
    for diagnosis in diagnoses:
        if diagnosis.problem:
            say(f"FAILED  {diagnosis.check}: {diagnosis.problem}", "red")
            exit_code = 1
        elif diagnosis.note:
            say(f"note    {diagnosis.check}: {diagnosis.note}", "yellow")
        else:
            say(f"ok      {diagnosis.check}")
    return exit_code
