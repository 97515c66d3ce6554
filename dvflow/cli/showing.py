"""The commands that show a vault: one key's history, and the report."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dvflow.cli.command import Commands
from dvflow.cli.output import print_json, print_table, say, shown
from dvflow.errors import UsageError
from dvflow.operations import Workspace
from dvflow.plan.window import utc

if TYPE_CHECKING:
    from dvflow.operations.history import Version


def register(commands: Commands) -> None:
    tracing = commands.add("history", history, "manifest", "db", "json")
    tracing.add_argument("--hub", required=True, help="the hub's name")
    tracing.add_argument("key", nargs="+", metavar="KEY", help="a value for each part of the business key")
    tracing.add_argument("--as-of", metavar="TIME", help="only the state at this applied time")
    tracing.add_argument("--show-pii", action="store_true", help="show the columns marked as PII")
    reporting = commands.add("report", report, "manifest", "db")
    reporting.add_argument("--out", type=Path, required=True, metavar="FILE.html", help="the page to write")


def history(arguments: Namespace) -> None:
    """Show one business key's timeline across its satellites, and the delivery behind each change."""
    from dvflow.operations.history import history as versions_of

    workspace = Workspace.load(arguments.manifest)
    as_of = utc(arguments.as_of) if arguments.as_of else None
    with workspace.reading(arguments.db) as session:
        versions = versions_of(session, workspace.vault, arguments.hub, arguments.key, with_pii=arguments.show_pii)
    if as_of:
        versions = [version for version in versions if version.holds_at(as_of)]
    if arguments.json:
        print_json({"versions": versions})
        return
    title = f"{arguments.hub} {', '.join(arguments.key)}"
    if as_of:
        title += f" as of {shown(as_of)}"
    header = ("applied", "satellite", "of", "state" if as_of else "change", "delivery")
    print_table(header, _history_rows(versions, whole_states=as_of is not None), title)


def _history_rows(versions: list[Version], *, whole_states: bool) -> list[tuple[Any, ...]]:
    """Return a row for each version. A list of changes also has one for each state that ends with no successor."""
    rows: list[tuple[Any, ...]] = []
    for version in versions:
        columns = list(version.values if whole_states else version.changed)
        if len(columns) == len(version.values):  # Where all columns are shown, the empty ones say nothing.
            columns = [column for column in columns if version.values[column] is not None]
        text = "\n".join(f"{column}: {_text(version.values[column])}" for column in columns)
        rows.append((version.applied, version.satellite, version.of, text, version.delivery))
    if not whole_states:
        starts = {(version.applied, version.satellite, version.of) for version in versions}
        ends = {(version.until, version.satellite, version.of) for version in versions if version.until}
        rows += [(*end, "(no state)", None) for end in ends - starts]
    return sorted(rows, key=lambda row: row[:3])  # by time, satellite and "of"


def _text(value: object) -> str:
    if value is None:
        return "NULL"
    return str(value) if isinstance(value, int | float) else shown(value)


def report(arguments: Namespace) -> None:
    """Write one self-contained page: the model, the units, deliveries, run times, rejects, drift and coverage."""
    from dvflow.report import page

    out = arguments.out
    if out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{out} is not the name of a web page", "End it in .html.")
    text = page(Workspace.load(arguments.manifest), arguments.db)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise UsageError(f"Cannot write {out}: {error.strerror}", "Choose another place.") from None
    say(f"Wrote {out}")
