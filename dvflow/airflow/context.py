"""What a task takes from its run: the run's id, its window of applied time, and the notifiers."""

from __future__ import annotations

import copy
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from airflow.sdk import BaseNotifier, Context
from airflow.sdk.exceptions import AirflowFailException

from dvflow.errors import DvflowError, TransientError, UsageError
from dvflow.model.alerting import Alert, Channel
from dvflow.plan.window import Window

if TYPE_CHECKING:
    from dvflow.runtime.session import RunOptions

PARAMS = {
    "applied_from": "With applied_to: load only deliveries with a row applied from this time on.",
    "applied_to": "The end of that window, which is not included.",
    "jira_id": "The dv_jira_id of the rows that this run loads.",
}


def run_options(context: Context, notifiers: Sequence[BaseNotifier], *, ddl: bool) -> RunOptions:
    from dvflow.runtime.session import RunOptions

    given = {**context.get("params", {}), **(context["dag_run"].conf or {})}
    channels = tuple(
        _channel(name, one, context) for name, one in zip(channel_names(notifiers), notifiers, strict=True)
    )
    return RunOptions(context["run_id"], given.get("jira_id") or None, _window(context, given), ddl, channels=channels)


@contextmanager
def without_vain_retries() -> Iterator[None]:
    """Only a transient failure is worth one of the task's retries."""
    try:
        yield
    except TransientError:
        raise
    except DvflowError as error:
        raise AirflowFailException(str(error)) from error


def _window(context: Context, given: dict[str, Any]) -> Window | None:
    """A scheduled or manual run has none, and so loads all that is pending, however late."""
    start, end = given.get("applied_from"), given.get("applied_to")
    if bool(start) != bool(end):
        raise UsageError("Only one of applied_from and applied_to is given", "Give both, or neither.")
    if start and end:
        return Window.between(start, end)
    run: Any = context["dag_run"]
    if getattr(run.run_type, "value", run.run_type) != "backfill":
        return None
    start, end = run.data_interval_start or run.logical_date, run.data_interval_end
    return Window.between(start, end if end and end > start else _next_tick(context["dag"].timetable, start))


def _next_tick(timetable: Any, moment: datetime) -> datetime:
    """A cron string or a time span gives a run an interval of no width."""
    if delta := getattr(timetable, "delta", None):
        return moment + delta  # type: ignore[no-any-return]
    if expression := getattr(timetable, "expression", None):
        import pendulum
        from airflow.timetables.base import DataInterval, TimeRestriction
        from airflow.timetables.trigger import CronTriggerTimetable

        following = CronTriggerTimetable(expression, timezone=timetable.timezone).next_dagrun_info(
            last_automated_data_interval=DataInterval.exact(pendulum.instance(moment)),
            restriction=TimeRestriction(None, None, catchup=True),
        )
        assert following is not None
        return following.run_after
    raise UsageError(
        "This DAG's timetable gives a backfill run no interval", "Trigger a run with applied_from and applied_to."
    )


def channel_names(notifiers: Sequence[BaseNotifier]) -> list[str]:
    """The same in every DAG, and another for another receiver, since the ledger notes by them who has been told."""
    found = []
    for notifier in notifiers:
        settings = vars(notifier) | {name: getattr(notifier, name, None) for name in notifier.template_fields}
        plain = sorted((name, text) for name, value in settings.items() if (text := _plain(value)))
        found.append(f"airflow {type(notifier).__name__} {hashlib.sha256(repr(plain).encode()).hexdigest()[:8]}")
    return [f"{name} {found[:position].count(name)}" for position, name in enumerate(found)]


def _plain(value: object) -> str:
    """Anything but plain data is left out, since it may print differently in each process."""
    if isinstance(value, dict | set | frozenset | list | tuple):
        return " ".join(sorted(map(_plain, value.items() if isinstance(value, dict) else value)))
    return str(value) if isinstance(value, str | int | float | PurePath) else ""


def _channel(name: str, notifier: BaseNotifier, context: Context) -> Channel:
    def notify(alert: Alert) -> None:
        # A notifier renders its templates in place, and its own __call__ would swallow a failure.
        own, seen = copy.copy(notifier), {**context, "alert": alert}
        own.render_template_fields(seen)  # type: ignore[arg-type]
        own.notify(seen)  # type: ignore[arg-type]

    return Channel(name, callback=notify)
