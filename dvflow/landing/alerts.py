"""Tells each channel of each finding once. A channel that fails is no failure of the load, and is told next time."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple, get_args

from dvflow.deploy import foundation
from dvflow.errors import DvflowError, LockedError, needs_extra
from dvflow.landing.alert_text import worded
from dvflow.landing.notices import Notice, notices, notices_of_many
from dvflow.model import names
from dvflow.model.alerting import Alert, AlertKind, Channel
from dvflow.model.vault import SourceModel
from dvflow.session import Session


def send_alerts(session: Session, model: SourceModel) -> list[str]:
    """Sends the source's due alerts, and returns a warning for each channel that could not be told."""
    warnings: list[str] = []
    failed_channels = set()
    for kind in get_args(AlertKind):
        channels = _listening(session, model, kind)
        try:
            found = session.retrying(partial(notices, session, model, kind)) if channels else []
            for channel in channels:
                if not found or channel.name in failed_channels:
                    continue
                if failure := session.retrying(partial(_tell, session, model, channel, kind, found)):
                    failed_channels.add(channel.name)
                    warnings.append(f"Alert channel '{channel.name}' {failure}. The next run tries again")
        except DvflowError as error:
            warnings.append(f"Alerts on {kind} were not sent: {error}")
            if isinstance(error, LockedError):  # the other kinds would each wait for the same lock
                break
    return warnings


def send_alerts_if_deployed(session: Session, model: SourceModel) -> list[str]:
    """For a sensor, which may look before a run has deployed the source, or has migrated the ledger."""
    if session.channels and foundation.latest_deployment(session, model) and not foundation.needs_migration(session):
        return send_alerts(session, model)
    return []


def has_due_alerts(session: Session, model: SourceModel) -> bool:
    for kind in get_args(AlertKind):
        channels = _listening(session, model, kind)
        found = notices(session, model, kind) if channels else []
        if found and any(_due(session, model, channel, kind, found).notices for channel in channels):
            return True
    return False


def sources_to_alert(session: Session, models: Sequence[SourceModel]) -> set[str]:
    """Those of the sources that may have an alert due. They are of files or pushed data, and have no hold."""
    now = session.engine.now()
    found = notices_of_many(session, models, now)
    sent = session.ledger.overview.alerts_sent(found.keys())

    def is_due(model: SourceModel, channel: Channel, kind: AlertKind) -> bool:
        source = model.source.name
        last_sent = sent[source, channel.former_name or channel.name, kind] | sent[source, channel.name, kind]
        return bool(_due_after(last_sent, channel, found[source][kind], lambda: now).notices)

    def may_have_any_due(model: SourceModel) -> bool:
        if model.source.name not in found:
            return any(_listening(session, model, kind) for kind in get_args(AlertKind))
        kinds = found[model.source.name]
        return any(is_due(model, channel, kind) for kind in kinds for channel in _listening(session, model, kind))

    return {model.source.name for model in models if may_have_any_due(model)}


class _Due(NamedTuple):
    notices: list[Notice]
    is_reminder: bool


def _listening(session: Session, model: SourceModel, kind: AlertKind) -> list[Channel]:
    return [
        channel
        for channel in session.channels
        if (not channel.sources or model.source.name in channel.sources)
        and (not channel.kinds or kind in channel.kinds)
    ]


def _tell(session: Session, model: SourceModel, channel: Channel, kind: AlertKind, found: list[Notice]) -> str | None:
    """Sends one alert if any of the notices is due, and returns what went wrong, if anything."""
    if not _due(session, model, channel, kind, found).notices:
        return None
    # It is asked again under the lock, so that overlapping runs do not both send it.
    with session.engine.transaction(names.landing(model)):
        due = _due(session, model, channel, kind, found)
        if not due.notices:
            return None
        alert = worded(session, model.source.name, kind, due.notices, found, is_reminder=due.is_reminder)
        if failure := _deliver(channel, alert):
            return failure
        session.ledger.alerts.record(model.source.name, channel, kind, [notice.key for notice in due.notices])
    return None


def _due(session: Session, model: SourceModel, channel: Channel, kind: AlertKind, found: list[Notice]) -> _Due:
    last_sent = session.ledger.alerts.last_sent(model.source.name, channel, kind)
    return _due_after(last_sent, channel, found, session.engine.now)


def _due_after(
    last_sent: Mapping[str, datetime], channel: Channel, found: list[Notice], now: Callable[[], datetime]
) -> _Due:
    """The notices that the channel has not had. If it has had all, those worth a reminder."""
    if unsent := [notice for notice in found if notice.key not in last_sent]:
        return _Due(unsent, is_reminder=False)
    still_open = [notice for notice in found if notice.stays_open]
    long_ago = now() - channel.remind_after
    is_time_to_remind = any(last_sent[notice.key] <= long_ago for notice in still_open)
    return _Due(still_open if is_time_to_remind else [], is_reminder=True)


def _deliver(channel: Channel, alert: Alert) -> str | None:
    """Sends the alert, and returns any failure. The receiver's own words are left out, since they may hold its URL."""
    try:
        if channel.callback:
            callback = pkgutil.resolve_name(channel.callback) if isinstance(channel.callback, str) else channel.callback
            callback(alert)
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
