"""The commands for a manifest that has changed since the vault was loaded."""

from __future__ import annotations

import re
import shlex
import textwrap
from argparse import Namespace
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from dvflow.cli.command import Commands
from dvflow.cli.output import print_document, print_json, printable, say
from dvflow.errors import UsageError
from dvflow.project import Project

if TYPE_CHECKING:
    from dvflow.model.edit import Edit
    from dvflow.session import UnitResult

_WIDTH = 80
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
        help="these units (default: all that `diff` says need it)",
    )
    rebuilding.add_argument("--dry-run", action="store_true", help="only list the tables that would be made anew")


def diff(arguments: Namespace) -> int:
    """Show what the manifest would change, and what that does to stored data. Exit 1 unless all of it is safe."""
    if arguments.json and arguments.markdown:
        raise UsageError("--json and --markdown are two forms of the same output", "Choose one.")
    edits = Project.load(arguments.manifest).diff(arguments.db, against=arguments.against)
    if arguments.json:
        fields = ("object", "change", "effect", "outcome")
        print_json({"changes": [{name: getattr(edit, name) for name in fields} for edit in edits]})
    elif arguments.markdown:
        print_document(printable("\n".join(_markdown(edits, arguments.manifest))))
    else:
        _print_plan(edits, arguments.manifest)
    return int(any(edit.effect != "safe" for edit in edits))


def rebuild(arguments: Namespace) -> None:
    """Make tables anew from landing, under today's manifest. The old ones are kept."""
    project = Project.load(arguments.manifest)
    result = project.rebuild(
        arguments.db,
        select=arguments.select,
        dry_run=arguments.dry_run,
        on_result=None if arguments.json else _print_progress,
    )
    if arguments.json:
        print_json(result)
        return
    for warning in result.warnings:
        say(_wrapped(warning), "yellow")
    if not result.tables:
        say("Nothing needs a rebuild.")
    elif arguments.dry_run:
        say("A rebuild would make these tables anew:\n" + "\n".join(f"  {table}" for table in result.tables))
    else:
        say(f"Rebuilt {len(result.tables)} of the vault's tables. Copies of the old ones are kept:")
        for table, copy in result.kept.items():
            say(f"  {table} as {copy}")
        note = "The copies still have every value that the tables had, any that is now protected as personal included."
        say(_wrapped(f"{note} Drop them once you have checked the new tables:"))
        for copy in result.kept.values():
            say(f"  DROP TABLE {copy};")


def _print_progress(result: UnitResult) -> None:
    if "staging" not in result.kind or result.rows_inserted:
        trapped = f", {result.rows_trapped:,} trapped" if result.rows_trapped else ""
        say(f"Drafted {result.id}: {result.rows_inserted:,} rows{trapped}")


def _print_plan(edits: list[Edit], manifest: str) -> None:
    for effect, of_effect in _by_effect(edits):
        sign, heading, style = _HEADINGS[effect]
        say(f"{heading}\n", style)
        for subject, of_subject in groupby(of_effect, key=lambda edit: edit.object):
            listed = list(of_subject)
            say(f"  {sign} {subject}", "bold")
            for sentence in (*(edit.change for edit in listed), *dict.fromkeys(edit.outcome for edit in listed)):
                if sentence:
                    say(_wrapped(sentence, indent=6))
        say("")
    say(_summary(edits, manifest))  # on one line, so that its command can be copied


def _markdown(edits: list[Edit], manifest: str) -> Iterator[str]:
    yield "### dvflow diff\n"
    if edits:
        yield "| Effect | Object | Change | Stored data |\n|---|---|---|---|"
        for effect, of_effect in _by_effect(edits):
            for edit in of_effect:
                cells = map(_as_markdown, (edit.object, edit.change, edit.outcome))
                yield f"| {effect if effect == 'safe' else f'**{effect}**'} | {' | '.join(cells)} |"
        yield ""
    yield _as_markdown(_summary(edits, manifest))


def _by_effect(edits: list[Edit]) -> Iterator[tuple[str, list[Edit]]]:
    for effect in _HEADINGS:
        if of_effect := [edit for edit in edits if edit.effect == effect]:
            yield effect, of_effect


def _summary(edits: list[Edit], manifest: str) -> str:
    if not edits:
        return "No changes."
    counts = {effect: len(of_effect) for effect, of_effect in _by_effect(edits)}
    totals = f"{counts.get('safe', 0)} safe, {counts.get('rebuild', 0)} to rebuild, {counts.get('refused', 0)} refused."
    if "refused" in counts:
        return f"{totals} Mend what is refused first."
    needs_deploy = any("`dvflow deploy`" in edit.outcome for edit in edits)
    command = "rebuild" if "rebuild" in counts else "deploy" if needs_deploy else "run"
    return f"{totals} Run `dvflow {command} {shlex.quote(manifest)}`."


def _wrapped(text: str, indent: int = 0) -> str:
    margin = " " * indent
    return textwrap.fill(
        text, _WIDTH, initial_indent=margin, subsequent_indent=margin, break_long_words=False, break_on_hyphens=False
    )


def _as_markdown(text: str) -> str:
    """Names and SQL from the manifest stay text. Only dvflow's own commands are set as code."""
    parts = re.split(r"(`dvflow [^`|\n]*`)", " ".join(text.split()))
    return "".join(
        part if position % 2 else re.sub(r"([][\\`*_|<>&~@#!])", r"\\\1", part) for position, part in enumerate(parts)
    )
