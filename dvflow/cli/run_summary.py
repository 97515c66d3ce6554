"""Prints what a run did: the units that changed something, what needs attention, a summary, and what to do next."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from dvflow.cli.command import command_line
from dvflow.cli.output import paragraph, print_json, say, suggest
from dvflow.cli.tables import print_table
from dvflow.cli.text import one_line
from dvflow.wording import counted

if TYPE_CHECKING:
    from dvflow.session import Held, RunResult, UnitResult

_FATES = ("loaded", "found nothing new", "failed", "blocked", "idle")


def report_run(result: RunResult, arguments: Namespace, seconds: float) -> int:
    """Print the result, as JSON if the command line asks for that, and return the exit status."""
    if getattr(arguments, "json", False):
        print_json(result.to_dict())
        return result.exit_code
    _print_changes([unit for unit in result.units if _has_changed(unit)])
    for unit in result.units:
        _print_notes(unit)
    for held in result.held:
        print_held(held)
    for unit in result.failed:
        say(f"FAILED {unit.id}: {unit.error}", "bold red")
    if blocked := [unit.id for unit in result.units if unit.status == "blocked"]:
        say(f"Blocked by a failure: {', '.join(blocked)}", "red")
    paragraph()
    say(_summary(result, seconds))
    if result.rows_trapped:
        suggest("To see the trapped rows", command_line(arguments, "rejects"))
    if any(unit.new_columns for unit in result.units):
        suggest("To see the new columns, and the lines that would map them", command_line(arguments, "drift"))
    suggest_dismissal(result.held, arguments)
    return result.exit_code


def print_held(held: Held) -> None:
    say(f"HELD {replace(held, path=one_line(held.path))}", "bold yellow")


def suggest_dismissal(holds: Sequence[Held], arguments: Namespace) -> None:
    if holds:
        first = holds[0]
        options = ("--source", first.source, "--delivery", first.path, "--reason", "Not needed")
        which = "it" if len(holds) == 1 else "one, such as the first"
        suggest(
            f"Mend what is held and run again. Or, to give up on {which}", command_line(arguments, "dismiss", *options)
        )


def _has_changed(unit: UnitResult) -> bool:
    """A loader that inserted nothing has changed nothing. A landing has, and so may a mart that is now empty."""
    if unit.rows_inserted or unit.rows_trapped:
        return True
    return unit.status == "loaded" and (unit.kind == "landing" or not unit.deliveries)


def _print_changes(units: Sequence[UnitResult]) -> None:
    rows = []
    for unit in units:
        counts = (unit.deliveries, unit.rows_read, unit.rows_inserted, unit.rows_trapped)
        rows.append((unit.id, *(count or None for count in counts), unit.seconds))
    print_table(("unit", "deliveries", "read", "inserted", "trapped", "seconds"), rows)


def _print_notes(unit: UnitResult) -> None:
    for warning in unit.warnings:
        say(f"Note: {unit.id}: {warning}")
    if unit.new_columns:
        say(
            f"New columns in {unit.target}, kept there but not loaded: {one_line(', '.join(unit.new_columns))}",
            "yellow",
        )
    if unit.rows_filtered:
        say(f"Rows filtered out by {unit.id}: {unit.rows_filtered:,}")
    if unit.rows_trapped:
        say(f"Rows trapped by {unit.id}: {unit.rows_trapped:,}", "yellow")


def _summary(result: RunResult, seconds: float) -> str:
    """Account for every unit of the selection, so that the total is the one that `plan` and the progress show."""
    fates: Counter[str] = Counter()
    for unit in result.units:
        is_unchanged = unit.status == "loaded" and not _has_changed(unit)
        fates["found nothing new" if is_unchanged else unit.status] += 1
    units = counted(len(result.units), "unit")
    held = f", with {counted(len(result.held), 'delivery')} held" if result.held else ""
    if fates["idle"] == len(result.units):
        return f"Nothing to load{held}: {units} idle."
    outcome = "Failed after" if result.failed else "Done in"
    counts = ", ".join(f"{fates[fate]:,} {fate}" for fate in _FATES if fates[fate])
    return f"{outcome} {seconds:.1f} s{held}.\n{units}: {counts}."
