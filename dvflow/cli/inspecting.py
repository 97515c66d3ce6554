"""The commands that only read the warehouse."""

from __future__ import annotations

import os
from argparse import Namespace
from dataclasses import asdict

from dvflow.cli.command import Commands
from dvflow.cli.output import print_json, print_table, say
from dvflow.errors import UsageError
from dvflow.operations import Workspace
from dvflow.project import Project

_PATHS_SHOWN = 10


def register(commands: Commands) -> None:
    showing = commands.add("status", status, "manifest", "db", "source", "json")
    showing.add_argument("--deliveries", action="store_true", help="list every delivery")
    examining = commands.add("doctor", doctor, "db")
    examining.add_argument("manifest", nargs="?", metavar="MANIFEST", help="for its database, warehouses and hash")
    commands.add("check", check, "manifest", "db", "json")


def status(arguments: Namespace) -> None:
    """Show what is loaded, pending and held."""
    from dvflow.operations import probes
    from dvflow.operations.status import source_status

    workspace = Workspace.load(arguments.manifest)
    with workspace.session(arguments.db) as session:
        sources = session.retrying(
            lambda: [source_status(session, model) for model in workspace.source_models(arguments.source)]
        )
        covered = [
            probes.coverage(session, entry, count=True) for entry in workspace.vault.dedups if not arguments.source
        ]
    if arguments.json:
        left_out = () if arguments.deliveries else ("deliveries",)
        print_json(
            {
                "sources": [{k: v for k, v in asdict(one).items() if k not in left_out} for one in sources],
                "dedup": covered,
            }
        )
        return
    rows = [
        (
            s.source,
            s.loaded,
            s.newest,
            len(s.not_landed),
            max(s.pending.values(), default=0),
            len(s.held),
            s.open_rejects,
        )
        for s in sources
    ]
    if rows:
        print_table(("source", "loaded", "newest", "to land", "pending", "held", "open rejects"), rows)
    for entry in covered:
        say(str(entry))
    for one in sources:
        if arguments.deliveries:
            header = ("id", "kind", "path", "applied from", "to", "read", "trapped", "amends", "reason")
            listed = [
                (d.delivery_id, d.kind, d.path, d.applied_from, d.applied_to, d.rows_read, d.rows_trapped,
                 d.origin_id if d.origin_id != d.delivery_id else None, d.reason)
                for d in one.deliveries
            ]  # fmt: skip
            print_table(header, listed, one.source)
        if one.not_landed:
            more = ", …" if len(one.not_landed) > _PATHS_SHOWN else ""
            say(f"To land in {one.source}: {', '.join(one.not_landed[:_PATHS_SHOWN])}{more}")
        for unit_id, count in one.pending.items():
            say(f"Pending in {unit_id}: {count} deliveries")
        for held in one.held:
            say(f"HELD {held}", "bold yellow")
        for warning in one.warnings:
            say(f"Note: {one.source}: {warning}", "yellow")


def check(arguments: Namespace) -> int:
    """Reconcile the vault with what was delivered. Exit 1 on any finding."""
    findings = Project.load(arguments.manifest).check(arguments.db)
    if arguments.json:
        print_json({"findings": findings})
    else:
        say("\n".join(map(str, findings)) or "No findings", "red" if findings else "green")
    return 1 if findings else 0


def doctor(arguments: Namespace) -> int:
    """Try a connection, its privileges, hashes and streams, in a scratch schema."""
    from dvflow.engines import parse_address
    from dvflow.model.vault import Settings
    from dvflow.operations.doctor import diagnose

    if arguments.manifest:
        workspace = Workspace.load(arguments.manifest)
        found = diagnose(workspace.address(arguments.db), workspace.vault.settings)
    elif db := arguments.db or os.environ.get("DVFLOW_DB"):
        found = diagnose(parse_address(db), Settings())
    else:
        raise UsageError("There is no database to try", "Give --db, or a manifest.")
    problems = 0
    for one in found:
        say(
            f"FAILED  {one.check}: {one.problem}" if one.problem else f"ok      {one.check}",
            "red" if one.problem else "",
        )
        problems += bool(one.problem)
    return 1 if problems else 0
