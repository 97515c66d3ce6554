"""The commands for drift, profiles, reviews and personal data."""

from __future__ import annotations

import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from dvflow.cli.command import Commands, filled, one_source
from dvflow.cli.output import print_json, print_table, say
from dvflow.errors import UsageError
from dvflow.model.vault import SourceModel
from dvflow.operations import Workspace

if TYPE_CHECKING:
    from dvflow.operations.column_profile import ColumnProfile
    from dvflow.session import Session

_SHARED = ("manifest", "db", "source", "json")
_PROFILE = ("column", "type", "rows", "nulls", "distinct", "likely key", "likely PII")


def register(commands: Commands) -> None:
    commands.add("drift", drift, *_SHARED)
    profiling = commands.add("profile", profile, *_SHARED)
    profiling.add_argument("--fail-on-pii", action="store_true", help="exit 1 if a column looks personal, unmarked")
    reviewing = commands.add("review", review, *_SHARED)
    reviewing.add_argument("--confirm", action="append", metavar="ID", help="the key is right: load the row")
    reviewing.add_argument("--discard", action="append", metavar="ID", help="the key is wrong")
    reviewing.add_argument("--reason", type=filled, default="False positive", help="why rows are discarded")
    reviewing.add_argument("--export", type=Path, metavar="FILE.csv", help="write the verdicts, for retraining")
    commands.add("erase", erase, "manifest")


def drift(arguments: Namespace) -> None:
    """Show how the columns have changed, profile the new ones, and print the lines that would map them."""
    from dvflow.landing.drift import source_drift
    from dvflow.operations.check import require_deployed
    from dvflow.operations.profiling import new_columns

    workspace, found = Workspace.load(arguments.manifest), []
    with workspace.session(arguments.db) as session:
        for model in workspace.source_models(arguments.source):
            require_deployed(session, model, exactly=False)
            found.append((history := source_drift(session, model), new_columns(session, model, history)))
    if arguments.json:
        columns = [[asdict(c) | {"is_likely_key": c.profile.is_likely_key} for c in new] for _, new in found]
        print_json(
            {"sources": [asdict(one) | {"new_columns": new} for (one, _), new in zip(found, columns, strict=True)]}
        )
        return
    for history, new in found:
        if not history.changes:
            say(f"{history.source}: no drift")
            continue
        changes = [(one.path, one.change, one.column, one.detail) for one in history.changes]
        print_table(("delivery", "change", "column", "detail"), changes, history.source)
        for table, counts in history.column_counts.items():
            say(f"Columns of {table}: {' → '.join(str(count) for _, count in counts)}")
        if new:
            print_table(
                (*_PROFILE, "likely renames"), [(*_cells(one.profile), one.renames) for one in new], "Not mapped"
            )
            say("\n\n".join(one.mapping for one in new))


def profile(arguments: Namespace) -> int:
    """Find candidate keys and personal data in each source's latest delivery."""
    from dvflow.operations.check import require_deployed
    from dvflow.operations.profiling import profile_source

    workspace, found = Workspace.load(arguments.manifest), []
    with workspace.session(arguments.db) as session:
        for model in workspace.source_models(arguments.source):
            require_deployed(session, model)
            found.append(profile_source(session, model))
    if arguments.json:
        print_json({"sources": found})
    for one in found if not arguments.json else ():
        print_table(_PROFILE, map(_cells, one.columns), f"{one.source}: {one.delivery or 'nothing has landed'}")
        say(f"Candidate keys: {'; '.join(' + '.join(key) for key in one.candidate_keys) or 'none'}")
        if one.unmarked_pii:
            say(f"Looks personal, and is not marked 'pii': {', '.join(one.unmarked_pii)}", "yellow")
    return 1 if arguments.fail_on_pii and any(one.unmarked_pii for one in found) else 0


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
    with workspace.session(arguments.db) as session:
        require_deployed(session, model)
        verdicts.require_open(session, model, [*(arguments.confirm or ()), *(arguments.discard or ())])
        if arguments.confirm or arguments.discard:
            deploy_source(session, model)
        if arguments.confirm:
            confirm(session, model, arguments.confirm)
        if arguments.discard:
            dismiss_rejects(session, model, arguments.discard, arguments.reason)
        _show_review(session, model, arguments)


def erase(arguments: Namespace) -> int:
    """Forget tokenised values. Give each value or token on a line of the standard input, to keep it out of logs."""
    from dvflow.intake.tokens import open_store

    store = open_store(Workspace.load(arguments.manifest).vault.token_store)
    were_known = [store.erase(value) for line in sys.stdin if (value := line.rstrip("\r\n"))]
    say(f"Erased {sum(were_known)} of {len(were_known)}")
    return 0 if all(were_known) else 1


def _show_review(session: Session, model: SourceModel, arguments: Namespace) -> None:
    from dvflow.intake.exports import write_csv
    from dvflow.landing import review as verdicts
    from dvflow.model import names
    from dvflow.model.columns import TEXT, Column

    shown = [column for column in model.source.columns if not column.pii]
    header = [*(Column(name, TEXT) for name in ("dv_reject_id", "dv_verdict", "dv_verdict_reason")), *shown]
    listed = ", ".join(session.dialect.quote(column.name) for column in header)
    rows = session.engine.rows(f"SELECT {listed} FROM {session.dialect.relation(names.exceptions(model))} ORDER BY 1")
    waiting = [(row[0], *row[3:]) for row in rows if row[1] == "open"]
    counts = verdicts.verdict_counts(session, model)
    rate = verdicts.false_positive_rate(counts)
    if arguments.export:
        write_csv(arguments.export, header, (row for row in rows if row[1] != "open"))
    if arguments.json:
        print_json({"open": [row[0] for row in waiting], "verdicts": counts, "false_positive_rate": rate})
        return
    if waiting:
        print_table(("id", *(column.name for column in shown)), waiting, "Waiting for review")
    tally = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items())) or "Nothing to review"
    say(tally + (f"; {rate:.0%} false positives" if rate is not None else ""))


def _cells(one: ColumnProfile) -> tuple[object, ...]:
    return one.name, one.type, one.rows, one.nulls, one.distinct, "yes" if one.is_likely_key else "", one.pii
