"""The commands for dedup entries."""

from __future__ import annotations

from argparse import Namespace

from dvflow.cli.command import Commands
from dvflow.cli.output import print_json, say
from dvflow.cli.progress import progress
from dvflow.errors import UsageError
from dvflow.model.dedup import Dedup
from dvflow.operations import Workspace
from dvflow.plan.window import utc


def register(commands: Commands) -> None:
    covering = commands.add("coverage", coverage, "manifest", "db", "json")
    covering.add_argument("--up-to", metavar="T", help="the time up to which the views must be complete")
    moving = commands.add("move-seam", move_seam, "manifest", "db")
    moving.add_argument("--to", required=True, metavar="T", help="the new seam, as a date or a timestamp")
    switching = commands.add("cutover", cutover, "manifest", "db")
    switching.add_argument("--undo", action="store_true", help="go back to V1, once the manifest says V1 again")
    probing = commands.add("probe-access", probe_access, "manifest", "db")
    probing.add_argument("--reader", required=True, metavar="ROLE", help="the role to try")
    for command in (covering, probing):
        command.add_argument("--name", help="only this dedup entry (default: all)")
    for command in (moving, switching):
        command.add_argument("--name", help="the dedup entry, if the manifest has more than one")


def coverage(arguments: Namespace) -> int:
    """Tell whether dedup views are covered up to a time, and how far behind they are. Exit 1 if one is not."""
    from dvflow.operations import probes

    workspace = Workspace.load(arguments.manifest)
    up_to = arguments.up_to and utc(arguments.up_to)
    with workspace.reading(arguments.db) as session:
        entries = _entries(workspace, arguments.name)
        coverages = [probes.coverage(session, entry, up_to, count=True) for entry in entries]
    if arguments.json:
        print_json({"dedup": coverages})
    else:
        say("\n".join(map(str, coverages)))
    return 0 if all(view.is_covered for view in coverages) else 1


def move_seam(arguments: Namespace) -> None:
    """Move the seam between a dedup entry's older rows (HIST) and its newer ones (LIVE). Readers see no difference."""
    from dvflow.dedup import deployment

    workspace = Workspace.load(arguments.manifest)
    with workspace.session(arguments.db) as session, progress("Moving rows"):
        entry = _one_entry(workspace, arguments.name)
        seam = utc(arguments.to)
        deployment.move_seam(session, entry, seam)
    say(f"The seam of {entry.name} is now {seam}")


def cutover(arguments: Namespace) -> None:
    """Switch a dedup entry from V1 to the manifest's version, if both give the same rows."""
    from dvflow.dedup.cutover import cut_over, undo

    workspace = Workspace.load(arguments.manifest)
    with workspace.session(arguments.db) as session, progress("Switching"):
        entry = _one_entry(workspace, arguments.name)
        if arguments.undo:
            undo(session, entry)
        else:
            cut_over(session, entry)
    say(f"{entry.view} now runs as {entry.version}, over {entry.table}")


def probe_access(arguments: Namespace) -> int:
    """Show that a reader sees the dedup views, and neither raw rows nor duplicate sets. Exit 1 otherwise."""
    from dvflow.dedup.access import access_faults

    workspace = Workspace.load(arguments.manifest)
    with workspace.reading(arguments.db) as session:
        faults = list(access_faults(session, _entries(workspace, arguments.name), arguments.reader))
    say("\n".join(faults) or f"{arguments.reader} reads the views, and nothing behind them")
    return 1 if faults else 0


def _entries(workspace: Workspace, name: str | None) -> list[Dedup]:
    if not workspace.vault.dedups:
        raise UsageError("The manifest has no dedup entry", "Add one under 'dedup'.")
    return [workspace.dedup(name)] if name else list(workspace.vault.dedups)


def _one_entry(workspace: Workspace, name: str | None) -> Dedup:
    entries = _entries(workspace, name)
    if len(entries) > 1:
        names = ", ".join(entry.name for entry in entries)
        raise UsageError("This command works on one dedup entry", f"Add --name, with one of: {names}.")
    return entries[0]
