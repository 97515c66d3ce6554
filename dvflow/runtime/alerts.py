"""Tells each channel of each finding once. A channel that fails is no failure of the load, and is told next time."""

from __future__ import annotations

import pkgutil
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import get_args

from dvflow.errors import DvflowError, needs_extra
from dvflow.model import names
from dvflow.model.alerting import Alert, AlertKind, Channel
from dvflow.model.vault import SourceModel
from dvflow.runtime import deploy
from dvflow.runtime.findings import IDS_SHOWN, Notice, notices
from dvflow.runtime.session import Session

_LINES_SHOWN = 20
_TITLES: dict[AlertKind, str] = {
    "rejects": "rows are trapped",
    "held": "a delivery is held",
    "drift": "columns have changed",
    "overdue": "a delivery is overdue",
    "stale_stream": "a stream is going stale",
    "false_positives": "too many extracted keys are wrong",
}


def send_alerts(session: Session, model: SourceModel) -> list[str]:
    """Returns a warning for each channel that could not be told."""
    warnings: dict[str, str] = {}
    for kind in get_args(AlertKind):
        listening = _listening(session, model, kind)
        try:
            if listening and (found := session.retrying(partial(notices, session, model, kind))):
                for channel in (one for one in listening if one.name not in warnings):
                    if failure := session.retrying(partial(_tell, session, model, channel, kind, found)):
                        warnings[channel.name] = f"Alert channel '{channel.name}' {failure}. The next run tries again"
        except DvflowError as error:
            warnings[kind] = f"Alerts on {kind} were not sent: {error}"
    return list(warnings.values())


def send_alerts_if_deployed(session: Session, model: SourceModel) -> list[str]:
    """For a sensor, which may look before anything has run."""
    has_channels = session.vault.channels or session.options.channels
    return (
        send_alerts(session, model) if has_channels and session.address.exists and deploy.latest(session, model) else []
    )


def has_due_alerts(session: Session, model: SourceModel) -> bool:
    return any(
        _due(session, model, channel, kind, found)[0]
        for kind in get_args(AlertKind)
        if (listening := _listening(session, model, kind)) and (found := notices(session, model, kind))
        for channel in listening
    )


def _listening(session: Session, model: SourceModel, kind: AlertKind) -> list[Channel]:
    name, everyone = model.source.name, (*session.vault.channels, *session.options.channels)
    return [one for one in everyone if name in (one.sources or (name,)) and kind in (one.kinds or (kind,))]


def _tell(session: Session, model: SourceModel, channel: Channel, kind: AlertKind, found: list[Notice]) -> str | None:
    if not _due(session, model, channel, kind, found)[0]:
        return None
    # Under the lock, so that overlapping runs do not both send it.
    with session.engine.transaction(names.landing(model)):
        due, is_reminder = _due(session, model, channel, kind, found)
        if not due:
            return None
        if failure := _deliver(channel, _alert(session, model, kind, due, is_reminder)):
            return failure
        shared = {"source": model.source.name, "channel": channel.name, "kind": kind, "sent_at": session.engine.now()}
        session.ledger.insert("alerts", *({**shared, "finding": notice.key} for notice in due))
    return None


def _due(
    session: Session, model: SourceModel, channel: Channel, kind: AlertKind, found: list[Notice]
) -> tuple[list[Notice], bool]:
    sent: dict[str, datetime] = dict(
        session.ledger.rows(
            "SELECT finding, MAX(sent_at) FROM {alerts} WHERE source = {source} AND channel = {channel} AND kind = {kind}"
            " GROUP BY finding",
            source=model.source.name,
            channel=channel.name,
            kind=kind,
        )
    )
    if new := [notice for notice in found if notice.key not in sent]:
        return new, False
    staying, long_ago = [notice for notice in found if notice.stays], session.engine.now() - channel.remind_after
    return staying if any(sent[notice.key] <= long_ago for notice in staying) else [], True


def _alert(session: Session, model: SourceModel, kind: AlertKind, due: Sequence[Notice], is_reminder: bool) -> Alert:
    vault, source = session.vault.name, model.source.name
    lines = [notice.text for notice in due[:_LINES_SHOWN]]
    lines += [f"… and {len(due) - _LINES_SHOWN} more"] * (len(due) > _LINES_SHOWN)
    title = f"{'Reminder: ' * is_reminder}{vault}.{source}: {_TITLES[kind]}"
    ids = tuple(id for notice in due for id in notice.record_ids)[:IDS_SHOWN]
    return Alert(vault, source, kind, title, "\n".join(lines), ids, is_reminder)


def _deliver(channel: Channel, alert: Alert) -> str | None:
    """Says what went wrong, and never with the receiver's own words, which may hold its URL."""
    try:
        if channel.callback:
            (pkgutil.resolve_name(channel.callback) if isinstance(channel.callback, str) else channel.callback)(alert)
            return None
        with needs_extra("alerts", "apprise"):
            import apprise
        notifier = apprise.Apprise()
        if not notifier.add(channel.url or ""):
            return "has a URL that Apprise does not understand"
        if not notifier.notify(alert.body, alert.title, apprise.NotifyType.WARNING, apprise.NotifyFormat.TEXT):
            return "did not accept the alert"
    except DvflowError as error:
        return f"failed: {error}"
    except Exception as error:
        return f"raised {type(error).__name__}"
    return None
