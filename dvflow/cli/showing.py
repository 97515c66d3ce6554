"""The commands that show a vault: one key's history, and the report."""

from __future__ import annotations

import json
from argparse import Namespace
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from dvflow.cli.command import Commands
from dvflow.cli.output import paragraph, print_json, say
from dvflow.cli.progress import progress
from dvflow.cli.text import exact, one_line, shown
from dvflow.errors import UsageError
from dvflow.operations import Workspace
from dvflow.plan.window import utc

if TYPE_CHECKING:
    from dvflow.operations.history import Version


def register(commands: Commands) -> None:
    tracing = commands.add("history", history, "manifest", "db", "json")
    tracing.add_argument("--hub", required=True, metavar="NAME", help="the hub that has the key")
    tracing.add_argument("key", nargs="+", metavar="KEY", help="a value for each part of the business key")
    tracing.add_argument(
        "--as-of", metavar="TIME", help="show only the state at this applied time, a date or a timestamp"
    )
    tracing.add_argument("--show-pii", action="store_true", help="do not withhold the values of pii columns")
    reporting = commands.add("report", report, "manifest", "db")
    reporting.add_argument("--out", type=Path, required=True, metavar="FILE.html", help="the page to write")


def history(arguments: Namespace) -> None:
    """Show how one business key has changed, in every satellite of its hub and of its links.

    Each change has its applied time, the delivery that brought it, and the values that differ from those before.
    """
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
    key = ", ".join(arguments.key)
    say(one_line(f"{arguments.hub} {key}") + (f" as of {shown(as_of)}" if as_of else ""), "bold")
    if not versions:
        say("No satellite has a state of this key" + (" at that time." if as_of else "."))
    _print_timeline(versions if as_of else [*versions, *_endings(versions)], key, whole_states=as_of is not None)


def _endings(versions: list[Version]) -> list[Version]:
    """Return a version without values for each state that ends with no successor."""
    taken = {(version.applied, version.satellite, version.of) for version in versions}
    endings = []
    for version in versions:
        if version.until and (version.until, version.satellite, version.of) not in taken:
            taken.add((version.until, version.satellite, version.of))
            endings.append(replace(version, applied=version.until, until=None, values={}, changed=(), delivery=None))
    return endings


def _print_timeline(versions: list[Version], key: str, *, whole_states: bool) -> None:
    """Print a paragraph for each applied time and delivery, with the values that it brought to each satellite."""
    in_order = sorted(versions, key=lambda one: (one.applied, one.delivery or "", one.satellite, one.of))
    for (applied, delivery), brought in groupby(in_order, key=lambda one: (one.applied, one.delivery)):
        paragraph()
        say(shown(applied) + (f" from {one_line(delivery)}" if delivery else ""), "bold")
        for version in brought:
            of = "" if version.of.casefold() == key.casefold() else f" of {one_line(version.of)}"
            is_ending = not version.values and version.delivery is None
            say(f"  {version.satellite}{of}" + (" (no state)" if is_ending else ""))
            columns = list(version.values if whole_states else version.changed)
            if len(columns) == len(version.values):  # Where all columns are shown, the empty ones say nothing.
                columns = [column for column in columns if version.values[column] is not None]
            for column in columns:
                say(f"    {column}: {_text(version.values[column])}")


def _text(value: object) -> str:
    """Return a value exactly. Text is quoted where it could be taken for NULL, or its ends could not be seen."""
    if value is None:
        return "NULL"
    if isinstance(value, dict | list):  # PostgreSQL's driver parses a json value
        return one_line(json.dumps(value, ensure_ascii=False))
    if isinstance(value, str) and (value in ("", "NULL") or value != value.strip()):
        return f"'{one_line(value)}'"
    return one_line(exact(value) if isinstance(value, int | float) else shown(value))


def report(arguments: Namespace) -> None:
    """Write one self-contained page: the model, the units, deliveries, run times, rejects, drift and coverage."""
    from dvflow.report import page

    out = arguments.out
    if out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{out} is not the name of a web page", "End it in .html.")
    with progress("Reading"):
        text = page(Workspace.load(arguments.manifest), arguments.db)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise UsageError(f"Cannot write {out}: {error.strerror}", "Choose another place.") from None
    say(f"Wrote {out}")
