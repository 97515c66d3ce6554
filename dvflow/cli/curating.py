"""The commands for drift, profiles, reviews and personal data."""

from __future__ import annotations

import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from dvflow.cli.command import Commands, filled, one_source
from dvflow.cli.output import paragraph, print_json, print_lines, say
from dvflow.cli.progress import progress
from dvflow.cli.tables import print_table
from dvflow.decoding import decode_or_refuse
from dvflow.errors import UsageError
from dvflow.model.vault import SourceModel
from dvflow.operations import Workspace
from dvflow.progress import each

if TYPE_CHECKING:
    from dvflow.landing.drift import Drift
    from dvflow.operations.column_profile import ColumnProfile
    from dvflow.operations.profiling import NewColumn, SourceProfile
    from dvflow.session import Session

_SHARED = ("manifest", "db", "source", "json")
_PROFILE_HEADER = ("column", "type", "rows", "nulls", "distinct", "likely key", "likely PII")


def register(commands: Commands) -> None:
    commands.add("drift", drift, *_SHARED)
    profiling = commands.add("profile", profile, *_SHARED)
    profiling.add_argument(
        "--fail-on-pii", action="store_true", help="exit 1 if a column looks personal and is not marked as pii"
    )
    reviewing = commands.add("review", review, "manifest", "db", "one source", "json")
    reviewing.add_argument(
        "--confirm",
        action="append",
        metavar="ID",
        help="the key in this row is right, so load the row; may be repeated",
    )
    reviewing.add_argument(
        "--discard", action="append", metavar="ID", help="the key in this row is wrong; may be repeated"
    )
    reviewing.add_argument(
        "--reason",
        type=filled,
        default="False positive",
        metavar="TEXT",
        help="why the rows are discarded (default: False positive)",
    )
    reviewing.add_argument(
        "--export",
        type=Path,
        metavar="FILE.csv",
        help="write the verdicts to this file, to retrain what extracts the keys",
    )
    erasing = commands.add("erase", erase, "manifest", "db")
    erasing.add_argument("--hub", metavar="NAME", help="the hub whose business keys are given")
    erasing.add_argument(
        "--collision-code", metavar="CODE", help="the collision code that is meant, if a key has several"
    )
    erasing.add_argument("--tenant", metavar="ID", help="the tenant that is meant, if a key has several")


def drift(arguments: Namespace) -> None:
    """Show how the columns have changed, profile the new ones, and print the lines that would map them."""
    from dvflow.landing.drift import source_drift
    from dvflow.operations.check import require_deployed
    from dvflow.operations.profiling import new_columns

    workspace = Workspace.load(arguments.manifest)
    sources = []
    with workspace.reading(arguments.db) as session, progress("Profiling"):
        for model in each("source", workspace.source_models(arguments.source), lambda one: one.source.name):
            require_deployed(session, model, exactly=False)
            history = source_drift(session, model)
            sources.append((history, new_columns(session, model, history)))
    if arguments.json:
        print_json({"sources": [_drift_as_json(history, unmapped) for history, unmapped in sources]})
    else:
        for history, unmapped in sources:
            _print_drift(history, unmapped)


def _drift_as_json(history: Drift, unmapped: list[NewColumn]) -> dict[str, object]:
    columns = [asdict(column) | {"is_likely_key": column.profile.is_likely_key} for column in unmapped]
    return asdict(history) | {"new_columns": columns}


def _print_drift(history: Drift, unmapped: list[NewColumn]) -> None:
    if not history.changes:
        say(f"{history.source}: no drift")
        return
    changes = [(change.path, change.change, change.column, change.detail) for change in history.changes]
    print_table(("delivery", "change", "column", "detail"), changes, history.source, prose="detail")
    for table, counts in history.column_counts.items():
        say(f"Columns of {table}: {', then '.join(str(count) for _, count in counts)}")
    if unmapped:
        rows = [(*_profile_cells(column.profile), column.renames) for column in unmapped]
        print_table((*_PROFILE_HEADER, "likely renames"), rows, "Not mapped")
    for column in unmapped:
        paragraph()
        print_lines(column.mapping.split("\n"))  # YAML to be copied
    paragraph()


def profile(arguments: Namespace) -> int:
    """Find candidate keys and personal data in each source's latest delivery."""
    from dvflow.operations.check import require_deployed
    from dvflow.operations.profiling import profile_source

    workspace = Workspace.load(arguments.manifest)
    profiles = []
    with workspace.reading(arguments.db) as session, progress("Profiling"):
        for model in each("source", workspace.source_models(arguments.source), lambda one: one.source.name):
            require_deployed(session, model)
            profiles.append(profile_source(session, model))
    if arguments.json:
        print_json({"sources": profiles})
    else:
        for source_profile in profiles:
            _print_profile(source_profile)
    has_unmarked_pii = any(source_profile.unmarked_pii for source_profile in profiles)
    return 1 if arguments.fail_on_pii and has_unmarked_pii else 0


def _print_profile(source_profile: SourceProfile) -> None:
    title = f"{source_profile.source}: {source_profile.delivery or 'nothing has landed'}"
    print_table(_PROFILE_HEADER, map(_profile_cells, source_profile.columns), title)
    keys = "; ".join(" + ".join(key) for key in source_profile.candidate_keys)
    say(f"Candidate keys: {keys or 'none'}")
    if source_profile.unmarked_pii:
        say(f"Looks personal, and is not marked 'pii': {', '.join(source_profile.unmarked_pii)}", "yellow")


def _profile_cells(column: ColumnProfile) -> tuple[object, ...]:
    likely_key = "yes" if column.is_likely_key else ""
    return column.name, column.type, column.rows, column.nulls, column.distinct, likely_key, column.pii


def review(arguments: Namespace) -> None:
    """List, confirm or discard extracted keys that no hub knew."""
    from dvflow.landing import review as verdicts
    from dvflow.landing.rejects import dismiss_rejects
    from dvflow.landing.resubmission import confirm
    from dvflow.operations.check import require_deployed
    from dvflow.runner.deployment import deploy_source

    workspace = Workspace.load(arguments.manifest)
    model = one_source(workspace, arguments.source)
    if not model.source.review:
        raise UsageError(f"Source '{model.source.name}' has nothing to review", "Give it 'review: {hubs: [...]}'.")
    has_verdicts = bool(arguments.confirm or arguments.discard)
    open_session = workspace.session if has_verdicts else workspace.reading
    with open_session(arguments.db) as session:
        require_deployed(session, model)
        verdicts.require_open(session, model, [*(arguments.confirm or ()), *(arguments.discard or ())])
        if has_verdicts:
            deploy_source(session, model)
        if arguments.confirm:
            confirm(session, model, arguments.confirm)
        if arguments.discard:
            dismiss_rejects(session, model, arguments.discard, arguments.reason)
        _show_review(session, model, arguments)


def erase(arguments: Namespace) -> int:
    """Erase the personal values of some business keys from every table. Exit 1 if one is unknown, or something is left.

    Give the keys on the standard input, one on each line. Without --hub, each line is a tokenised value, and only the
    token store forgets it.
    """
    from dvflow.intake.tokens import open_store

    if arguments.hub:
        return _erase_keys(arguments)
    if arguments.db or arguments.collision_code or arguments.tenant:
        raise UsageError(
            "Without --hub, only the token store forgets values", "Add --hub, or remove the other options."
        )
    store = open_store(Workspace.load(arguments.manifest).vault.token_store)
    values = _standard_input("the list of values").split("\n")
    were_known = [store.erase(value) for value in values if value]
    say(f"Erased {sum(were_known)} of {len(were_known)}")
    return 0 if all(were_known) else 1


def _erase_keys(arguments: Namespace) -> int:
    from dvflow.erasure.erase import erase_keys

    workspace = Workspace.load(arguments.manifest)
    text = _standard_input("the list of keys")
    with workspace.session(arguments.db) as session, progress("Erasing"):
        erased = erase_keys(
            session, arguments.hub, text, collision_code=arguments.collision_code, tenant=arguments.tenant
        )
    if erased.rows:
        print_table(("table", "rows changed"), sorted(erased.rows.items()))
    if erased.tokens:
        say(f"Values that the token store forgot: {erased.tokens}")
    say(f"Erased {erased.keys} of {erased.keys + len(erased.unknown)} keys")
    for note in erased.notes:
        say(note, "yellow")
    if erased.unknown:
        lines = ", ".join(map(str, erased.unknown))
        subject = f"keys on lines {lines}" if len(erased.unknown) > 1 else f"key on line {lines}"
        say(f"The vault does not know the {subject}. Check the spelling, --hub and --db.", "red")
    for fault in erased.left:
        say(f"Not erased: {fault}", "red")
    return 1 if erased.unknown or erased.left else 0


def _standard_input(subject: str) -> str:
    """Read it as a file is read, since the locale says nothing about a list that was saved elsewhere."""
    return decode_or_refuse(sys.stdin.buffer.read(), subject)


def _show_review(session: Session, model: SourceModel, arguments: Namespace) -> None:
    from dvflow.intake.exports import write_csv
    from dvflow.landing import review as verdicts

    columns = verdicts.shown_columns(model)
    rows = verdicts.review_rows(session, model)
    waiting = [row for row in rows if row.verdict == "open"]
    counts = verdicts.verdict_counts(session, model)
    rate = verdicts.false_positive_rate(counts)
    if arguments.export:
        decided = ((row.reject_id, row.verdict, row.reason, *row.values) for row in rows if row.verdict != "open")
        write_csv(arguments.export, [*verdicts.VERDICT_COLUMNS, *columns], decided)
    if arguments.json:
        print_json({"open": [row.reject_id for row in waiting], "verdicts": counts, "false_positive_rate": rate})
        return
    if waiting:
        header = ("id", *(column.name for column in columns))
        print_table(header, [(row.reject_id, *row.values) for row in waiting], "Waiting for review")
    summary = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items())) or "Nothing to review"
    if rate is not None:
        summary += f"; {rate:.0%} false positives"
    say(summary)
