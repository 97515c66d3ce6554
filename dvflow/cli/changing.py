"""The commands for a manifest that has changed since the vault was loaded."""

from __future__ import annotations

import re
import shlex
from argparse import Namespace
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from dvflow.cli.command import Commands, command_line
from dvflow.cli.output import paragraph, print_document, print_json, print_lines, say, suggest
from dvflow.cli.progress import progress
from dvflow.cli.tables import print_table
from dvflow.cli.text import printable
from dvflow.errors import UsageError
from dvflow.project import Project

if TYPE_CHECKING:
    from dvflow.model.edit import Edit
    from dvflow.session import UnitResult

_HEADINGS = {
    "refused": ("!", "Refused", "bold red"),
    "rebuild": ("~", "Needs a rebuild", "bold yellow"),
    "safe": ("+", "Safe: the next run applies it", "bold green"),
}


def register(commands: Commands) -> None:
    comparing = commands.add("diff", diff, "manifest", "db", "json")
    comparing.add_argument("--against", metavar="OLD_MANIFEST", help="compare with this manifest, and connect nowhere")
    comparing.add_argument("--markdown", action="store_true", help="print Markdown, for a pull request")
    rebuilding = commands.add("rebuild", rebuild, "manifest", "db", "json")
    rebuilding.add_argument(
        "--select",
        "-s",
        action="append",
        metavar="SELECTOR",
        help="the units whose tables to make anew (default: all that `dvflow diff` says need it)",
    )
    rebuilding.add_argument("--dry-run", action="store_true", help="only list the tables that would be made anew")


def diff(arguments: Namespace) -> int:
    """Show what the manifest would change, and what that does to stored data.

    This changes nothing. It exits 1 if a change needs a rebuild or is refused.
    """
    if arguments.json and arguments.markdown:
        raise UsageError("--json and --markdown are two forms of the same output", "Choose one.")
    edits = Project.load(arguments.manifest).diff(arguments.db, against=arguments.against)
    if arguments.json:
        fields = ("object", "change", "effect", "outcome")
        print_json({"changes": [{name: getattr(edit, name) for name in fields} for edit in edits]})
    elif arguments.markdown:
        print_document(printable("\n".join(_markdown(edits, arguments.manifest))))
    else:
        _print_plan(edits, arguments)
    return int(any(edit.effect != "safe" for edit in edits))


def rebuild(arguments: Namespace) -> None:
    """Make tables anew from the landed rows, under the manifest as it is now.

    The old tables are kept under other names, which the command prints.
    """
    project = Project.load(arguments.manifest)
    drafted: dict[str, UnitResult] = {}  # by id, since a rebuild that is tried again drafts its units again
    with progress("Rebuilding"):
        result = project.rebuild(
            arguments.db,
            select=arguments.select,
            dry_run=arguments.dry_run,
            on_result=lambda unit: drafted.update({unit.id: unit}),
        )
    if arguments.json:
        print_json(result)
        return
    filled = [unit for unit in drafted.values() if "staging" not in unit.kind or unit.rows_inserted]
    print_table(("unit", "rows", "trapped"), [(one.id, one.rows_inserted, one.rows_trapped or None) for one in filled])
    for warning in result.warnings:
        say(warning, "yellow")
    paragraph()
    if not result.tables:
        say("Nothing needs a rebuild.")
    elif arguments.dry_run:
        say("A rebuild would make these tables anew:")
        print_lines(f"  {table}" for table in result.tables)
    else:
        say(f"Rebuilt {len(result.tables)} of the vault's tables.")
        _print_copies(result.kept)


def _print_copies(kept: dict[str, str]) -> None:
    if not kept:
        return
    print_table(("table", "old rows kept as"), kept.items())
    say("The copies still have every value that the tables had, any that is now protected as personal included.")
    suggest("Drop them once you have checked the new tables", *(f"DROP TABLE {copy};" for copy in kept.values()))


def _print_plan(edits: list[Edit], arguments: Namespace) -> None:
    for effect, of_effect in _by_effect(edits):
        sign, heading, style = _HEADINGS[effect]
        say(heading, style)
        for subject, of_subject in groupby(of_effect, key=lambda edit: edit.object):
            listed = list(of_subject)
            say(f"  {sign} {subject}", "bold")
            for sentence in (*(edit.change for edit in listed), *dict.fromkeys(edit.outcome for edit in listed)):
                if sentence:
                    say(f"      {sentence}")
        paragraph()
    say(_summary(edits))
    if command := _applying_command(edits):
        suggest("To apply the changes", command_line(arguments, command))


def _markdown(edits: list[Edit], manifest: str) -> Iterator[str]:
    yield "### dvflow diff\n"
    if edits:
        yield "| Effect | Object | Change | Stored data |\n|---|---|---|---|"
        for effect, of_effect in _by_effect(edits):
            for edit in of_effect:
                cells = map(_as_markdown, (edit.object, edit.change, edit.outcome))
                yield f"| {effect if effect == 'safe' else f'**{effect}**'} | {' | '.join(cells)} |"
        yield ""
    command = _applying_command(edits)
    yield _as_markdown(_summary(edits) + (f" Run `dvflow {command} {shlex.quote(manifest)}`." if command else ""))


def _by_effect(edits: list[Edit]) -> Iterator[tuple[str, list[Edit]]]:
    for effect in _HEADINGS:
        if of_effect := [edit for edit in edits if edit.effect == effect]:
            yield effect, of_effect


def _summary(edits: list[Edit]) -> str:
    if not edits:
        return "No changes."
    counts = {effect: len(of_effect) for effect, of_effect in _by_effect(edits)}
    totals = f"{counts.get('safe', 0)} safe, {counts.get('rebuild', 0)} to rebuild, {counts.get('refused', 0)} refused."
    return f"{totals} Mend what is refused first." if "refused" in counts else totals


def _applying_command(edits: list[Edit]) -> str | None:
    """Return the name of the command that applies the edits, if there are any and none is refused."""
    effects = {edit.effect for edit in edits}
    if not effects or "refused" in effects:
        return None
    if "rebuild" in effects:
        return "rebuild"
    return "deploy" if any("`dvflow deploy`" in edit.outcome for edit in edits) else "run"


def _as_markdown(text: str) -> str:
    """Names and SQL from the manifest stay text. Only dvflow's own commands are set as code."""
    parts = re.split(r"(`dvflow [^`|\n]*`)", " ".join(text.split()))
    return "".join(
        part if position % 2 else re.sub(r"([][\\`*_|<>&~@#!])", r"\\\1", part) for position, part in enumerate(parts)
    )
