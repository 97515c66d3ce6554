"""Words an alert so that it fits a chat message: how many findings there are, a few of them, and a command."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dvflow.engines import Address, parse_address
from dvflow.landing.notices import IDS_SHOWN, NextStep, Notice, shortened
from dvflow.model.alerting import Alert, AlertKind
from dvflow.session import Session

# Together these keep a title and its body under 1,000 characters.
_LINES_SHOWN = 3
_LONGEST_LINE = 140
_LONGEST_PLACE = 60
_LONGEST_COMMAND = 300


class _Wording(NamedTuple):
    title: str
    counted: str  # what the notices count, in the plural, or nothing for a kind that has one notice at most
    next_step: NextStep


_WORDINGS: dict[AlertKind, _Wording] = {
    "rejects": _Wording("rows are trapped", "Open rejects", NextStep("To list them", "rejects")),
    "held": _Wording("a delivery is held", "Held deliveries", NextStep("For the cause and the remedy", "status")),
    "drift": _Wording("columns have changed", "Changes of columns", NextStep("To see them all", "drift")),
    "overdue": _Wording("a delivery is overdue", "", NextStep("To see what waits to land", "status")),
    "stale_stream": _Wording("a stream has stopped or is going stale", "Streams affected", NextStep("To go on", "run")),
    "false_positives": _Wording("too many extracted keys are wrong", "", NextStep("For the verdicts", "review")),
}


def worded(
    session: Session, source: str, kind: AlertKind, due: Sequence[Notice], found: Sequence[Notice], *, is_reminder: bool
) -> Alert:
    """The alert about the notices that are `due`. `found` also has those of which the channel has heard."""
    wording, vault = _WORDINGS[kind], session.vault.name
    title = f"{'Reminder: ' if is_reminder else ''}{shortened(f'{vault}.{source}', _LONGEST_PLACE)}: {wording.title}"
    lines = [_totals(wording.counted, due, found)] if wording.counted else []
    lines += [shortened(notice.summary or notice.text, _LONGEST_LINE) for notice in due[:_LINES_SHOWN]]
    if others := due[_LINES_SHOWN:]:
        more = f"… and {_count(others):,} more"
        lines.append(f"{more}, in {len(others):,} of the other deliveries" if kind == "rejects" else more)
    lines += _advice(session, source, due[0].next_step or wording.next_step)
    record_ids = [record_id for notice in due for record_id in notice.record_ids]
    return Alert(vault, source, kind, title, "\n".join(lines), tuple(record_ids[:IDS_SHOWN]), is_reminder)


def _count(notices: Sequence[Notice]) -> int:
    return sum(notice.count for notice in notices)


def _totals(counted: str, due: Sequence[Notice], found: Sequence[Notice]) -> str:
    if len(due) == len(found):
        return f"{counted}: {_count(due):,}"
    return f"{counted}: {_count(due):,} new, {_count(found):,} in all"


def _advice(session: Session, source: str, step: NextStep) -> list[str]:
    """What to do, and the command on a line of its own. A command is never cut, since it would not work."""
    manifest = session.vault.directory / session.vault.file_name
    selection = {"run": ["--select", f"source:{source}"], "deploy": []}.get(step.command, ["--source", source])

    def command(path: str, db: str | None) -> str:
        return shlex.join(["dvflow", step.command, path, *(["--db", db] if db else []), *selection])

    db = _without_secrets(session.address)
    if db and len(whole := command(str(manifest), db)) <= _LONGEST_COMMAND:
        return [f"{step.purpose}:", whole]
    if len(without_db := command(str(manifest), None)) <= _LONGEST_COMMAND - 50:
        return [f"{step.purpose}, with the database's address in DVFLOW_DB:", without_db]
    purpose = f"{step.purpose}, in the manifest's folder and with the database's address in DVFLOW_DB:"
    return [purpose, command(manifest.name, None)]


def _without_secrets(address: Address) -> str | None:
    """The value of --db, or None if that would need a password, further settings or an orchestrator's connection."""
    if address.is_file:
        return str(Path(address.target).absolute())
    if not address.target or address.options:
        return None
    if re.sub(r"(?<=://)[\w.-]+@", "", address.target) == address.label:  # a URL with no more than a user's name
        return address.target
    return address.label if parse_address(address.label).target == address.target else None
