"""What a task takes from its run: the run's id, its window of applied time, and the notifiers."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from airflow.sdk import BaseNotifier, Context

from dvflow.airflow.compat import AirflowFailException, timetable_setting
from dvflow.errors import DvflowError, TransientError, UsageError
from dvflow.model.alerting import Alert, Channel
from dvflow.model.fingerprints import fingerprint
from dvflow.plan.window import Window

if TYPE_CHECKING:
    from dvflow.session import RunOptions

PARAMS = {
    "applied_from": "With applied_to: load only deliveries with a row applied from this time on.",
    "applied_to": "The end of that window, which is not included.",
    "jira_id": "The dv_jira_id of the rows that this run loads.",
}
SWITCHES = {"rescan": "Read each table that has a cursor whole, to load the rows that the cursor has missed."}


def run_options(context: Context, notifiers: Sequence[BaseNotifier], *, ddl: bool) -> RunOptions:
    from dvflow.session.options import RunOptions, is_switched_on

    params = {**context.get("params", {}), **(context["dag_run"].conf or {})}
    channels = tuple(
        Channel(name, callback=_callback(notifier, context), former_name=former_name)
        for notifier, name, former_name in zip(
            notifiers, channel_names(notifiers), former_channel_names(notifiers), strict=True
        )
    )
    return RunOptions(
        run_id=context["run_id"],
        jira_id=params.get("jira_id") or None,
        window=_window(context, params),
        ddl=ddl,
        channels=channels,
        rescan=is_switched_on("rescan", params.get("rescan")),
    )


@contextmanager
def retry_only_if_transient() -> Iterator[None]:
    """Fail the task at once on a terminal error, which would only recur in each of its retries."""
    try:
        yield
    except TransientError:
        raise
    except DvflowError as error:
        raise AirflowFailException(str(error)) from error


def _window(context: Context, params: dict[str, Any]) -> Window | None:
    """Return the span of applied time that the run's params, or a backfill run's interval, ask for.

    Any other run has no window, and so loads all that is pending, however late.
    """
    start = params.get("applied_from")
    end = params.get("applied_to")
    if bool(start) != bool(end):
        raise UsageError("Only one of applied_from and applied_to is given", "Give both, or neither.")
    if start and end:
        return Window.between(start, end)
    run: Any = context["dag_run"]
    if getattr(run.run_type, "value", run.run_type) != "backfill":
        return None
    start = run.data_interval_start or run.logical_date
    end = run.data_interval_end
    if not end or end <= start:  # A cron string or a time span gives a run an interval of no width.
        end = _next_tick(context["dag"].timetable, start)
    return Window.between(start, end)


def _next_tick(timetable: Any, moment: datetime) -> datetime:
    """Return the first time after `moment` at which the timetable schedules a run."""
    if delta := timetable_setting(timetable, "delta"):
        return moment + delta  # type: ignore[no-any-return]
    if expression := timetable_setting(timetable, "expression"):
        import pendulum
        from airflow.timetables.base import DataInterval, TimeRestriction
        from airflow.timetables.trigger import CronTriggerTimetable

        timezone = timetable_setting(timetable, "timezone")
        following = CronTriggerTimetable(expression, timezone=timezone).next_dagrun_info(
            last_automated_data_interval=DataInterval.exact(pendulum.instance(moment)),
            restriction=TimeRestriction(None, None, catchup=True),
        )
        assert following is not None
        return following.run_after
    raise UsageError(
        "This DAG's timetable gives a backfill run no interval", "Trigger a run with applied_from and applied_to."
    )


def channel_names(notifiers: Sequence[BaseNotifier]) -> list[str]:
    """The names by which the ledger notes who has been told.

    A notifier's name is the same in every DAG, and differs from that of a notifier with other settings.
    """
    return _names(notifiers, fingerprint)


def former_channel_names(notifiers: Sequence[BaseNotifier]) -> list[str]:
    """The names that format 1 of the ledger had for the same notifiers."""
    if not notifiers:
        return []
    from dvflow.ledger.migrations import format_1  # most DAGs are parsed without it

    return _names(notifiers, format_1.notifier_digest)


def _names(notifiers: Sequence[BaseNotifier], digest: Callable[[list[tuple[str, str]]], str]) -> list[str]:
    names = []
    copies = Counter[str]()  # Notifiers with equal settings are numbered.
    for notifier in notifiers:
        name = f"airflow {type(notifier).__name__} {digest(_settings(notifier))[:8]}"
        names.append(f"{name} {copies[name]}")
        copies[name] += 1
    return names


def _settings(notifier: BaseNotifier) -> list[tuple[str, str]]:
    settings = vars(notifier) | {name: getattr(notifier, name, None) for name in notifier.template_fields}
    texts = {name: _plain(value) for name, value in settings.items()}
    return sorted((name, text) for name, text in texts.items() if text)


def _plain(value: object) -> str:
    """Return a setting as text. Anything but plain data is left out, since it may print differently in each process."""
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, set | frozenset | list | tuple):
        return " ".join(sorted(map(_plain, value)))
    return str(value) if isinstance(value, str | int | float | PurePath) else ""


def _callback(notifier: BaseNotifier, context: Context) -> Callable[[Alert], None]:
    def notify(alert: Alert) -> None:
        # A notifier renders its templates in place, and its own __call__ would swallow a failure.
        fresh_notifier = copy.copy(notifier)
        alert_context = {**context, "alert": alert}
        fresh_notifier.render_template_fields(alert_context)  # type: ignore[arg-type]
        fresh_notifier.notify(alert_context)  # type: ignore[arg-type]

    return notify
