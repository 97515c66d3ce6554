"""The commands that show a vault: one key's history, and the report."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from dvflow.cli.command import Commands
from dvflow.cli.output import print_json, print_table, say, shown
from dvflow.errors import UsageError
from dvflow.operations import Workspace
from dvflow.plan.window import utc


def register(commands: Commands) -> None:
    tracing = commands.add("history", history, "manifest", "db", "json")
    tracing.add_argument("--hub", required=True, help="the hub's name")
    tracing.add_argument("key", nargs="+", metavar="KEY", help="a value for each part of the business key")
    tracing.add_argument("--as-of", metavar="TIME", help="only the state at this applied time")
    tracing.add_argument("--show-pii", action="store_true", help="show the columns marked as PII")
    reporting = commands.add("report", report, "manifest", "db")
    reporting.add_argument("--out", required=True, metavar="FILE.html", help="the page to write")


def history(arguments: Namespace) -> None:
    """Show one business key's timeline across its satellites, and the delivery behind each change."""
    from dvflow.operations.history import history as versions_of

    workspace, moment = Workspace.load(arguments.manifest), utc(arguments.as_of) if arguments.as_of else None
    with workspace.session(arguments.db) as session:
        versions = versions_of(session, workspace.vault, arguments.hub, arguments.key, with_pii=arguments.show_pii)
    versions = [one for one in versions if moment is None or one.holds_at(moment)]
    if arguments.json:
        print_json({"versions": versions})
        return
    rows = []
    for one in versions:
        names = one.values if moment else one.changed
        is_whole = len(names) == len(one.values)
        parts = [f"{n}: {_text(one.values[n])}" for n in names if not is_whole or one.values[n] is not None]
        rows.append((one.applied, one.satellite, one.of, "\n".join(parts), one.delivery))
    starts = {(one.applied, one.satellite, one.of) for one in versions}
    ends = {(one.until, one.satellite, one.of) for one in versions if one.until and not moment}
    rows = sorted([*rows, *((*end, "(no state)", None) for end in ends - starts)], key=lambda row: row[:3])
    title = f"{arguments.hub} {', '.join(arguments.key)}" + (f" as of {shown(moment)}" if moment else "")
    print_table(("applied", "satellite", "of", "state" if moment else "change", "delivery"), rows, title)


def _text(value: object) -> str:
    return "NULL" if value is None else str(value) if isinstance(value, int | float) else shown(value)


def report(arguments: Namespace) -> None:
    """Write one self-contained page: the model, the units, deliveries, run times, rejects, drift and coverage."""
    from dvflow.report import page

    out = Path(arguments.out)
    if out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{out} is not the name of a web page", "End it in .html.")
    text = page(Workspace.load(arguments.manifest), arguments.db)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise UsageError(f"Cannot write {out}: {error.strerror}", "Choose another place.") from None
    say(f"Wrote {out}")
