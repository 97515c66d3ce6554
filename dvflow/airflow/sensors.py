"""Sensors. Each works in poke, reschedule and deferrable mode, and sends the source's alerts when it looks.

A look waits only a moment for a lock. The sensor then logs why it could not look, and looks again later.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal

from airflow.sdk import BaseNotifier, BaseSensorOperator, Context, PokeReturnValue

from dvflow.airflow.compat import AirflowSkipException
from dvflow.airflow.connections import Warehouse
from dvflow.airflow.context import retry_only_if_transient, run_options
from dvflow.airflow.questions import Question, ask
from dvflow.airflow.storage import StorageConnections, connections_by_source
from dvflow.errors import DvflowError, LockedError, UsageError, did_you_mean
from dvflow.plan.derive import consumers
from dvflow.project import Database, Project, workspace_of

if TYPE_CHECKING:
    from dvflow.session import Session


class VaultSensor(BaseSensorOperator):
    """What the four sensors share. A subclass says what it waits for in `question`.

    Airflow fills in each named argument of a constructor from `default_args`, before it looks for missing ones. So
    `project` and the rest may come from there, although every subclass names them and passes them on.
    """

    def __init__(
        self,
        *,
        project: Project,
        db: Database = None,
        conn_id: str | None = None,
        deferrable: bool = False,
        notifiers: Sequence[BaseNotifier] = (),
        skip_unless_ready: bool = False,
        storage_conn_id: StorageConnections = None,
        **sensor_kwargs: Any,
    ) -> None:
        super().__init__(**sensor_kwargs)
        self.project = project
        self.warehouse = Warehouse(db, conn_id, connections_by_source(workspace_of(project), storage_conn_id))
        self.deferrable = deferrable
        self.notifiers = notifiers
        self.skip_unless_ready = skip_unless_ready
        self._gated: list[str] = []  # the ids of the source's own units, if their tasks wait for it

    def question(self) -> Question:
        raise NotImplementedError

    def poke(self, context: Context) -> PokeReturnValue:
        try:
            with retry_only_if_transient(), self._open_session(context) as session:
                self._send_alerts(session)
                answer = session.retrying(lambda: ask(session, workspace_of(self.project), self.question()))
        except LockedError as error:
            if self._only_spares_work:
                self.log.info("%s, so the source's own tasks will find out", error)
            else:
                self.log.info("Not now: %s", error)
            return PokeReturnValue(self._only_spares_work)
        if answer is None and self.skip_unless_ready:
            raise AirflowSkipException("There is nothing to do")
        return PokeReturnValue(answer is not None, answer)

    def execute(self, context: Context) -> Any:
        may_defer = self.deferrable and not self.skip_unless_ready
        connections = self.warehouse.for_trigger(self.question().get("source")) if may_defer else None
        if connections is None:
            return super().execute(context)  # It waits in poke or reschedule mode.
        if first_look := self.poke(context):
            return first_look.xcom_value
        from dvflow.airflow.packing import pack
        from dvflow.airflow.triggers import ProbeTrigger

        trigger = ProbeTrigger(
            manifest=str(self.project.path),
            packed=pack(self.project),
            question=self.question(),
            poll_seconds=self.poke_interval,
            **connections,
        )
        return self.defer(trigger=trigger, method_name="complete", timeout=timedelta(seconds=self.timeout))

    def complete(self, context: Context, event: dict[str, Any]) -> Any:
        """Resume in a worker once the trigger has fired. The triggerer has no notifiers, so alerts are sent here."""
        with retry_only_if_transient():
            if "error" in event:
                raise DvflowError(event["error"])
            try:
                with self._open_session(context) as session:
                    self._send_alerts(session)
            except LockedError as error:
                self.log.info("%s, so the source's next task sends any alerts", error)
        return event["answer"]

    @property
    def _only_spares_work(self) -> bool:
        """Whether the tasks after it would do no harm without it. Landing holds a broken table, and finds no rows."""
        return bool(self._gated) and self.question()["probe"] in ("drift", "stream")

    def _open_session(self, context: Context) -> Session:
        workspace, options = workspace_of(self.project), run_options(context, self.notifiers, ddl=False)
        options = self.warehouse.with_storage(workspace, options, [self.question().get("source")])
        return workspace.looking(self.warehouse.address(), options)

    def _send_alerts(self, session: Session) -> None:
        from dvflow.landing.alerts import send_alerts_if_deployed

        if source := self.question().get("source"):
            model = workspace_of(self.project).source_model(source)
            for warning in send_alerts_if_deployed(session, model):
                self.log.warning("%s", warning)


class SchemaDriftSensor(VaultSensor):
    """Passes unless the source's table has lost a required column. Its XCom has `new_columns` and `held`.

    Args:
        project: The vault that has the source.
        source: The source's name.
        on_breaking: Whether to "fail" when a required column is missing, or to "wait" until it is back.
        db: The database, as for `Project.run`.
        conn_id: An Airflow connection, in place of `db`.
        deferrable: Wait in the triggerer. If `db` holds a password, the sensor waits in a worker all the same.
        notifiers: Airflow notifiers, which receive the source's due alerts each time that the sensor checks.
        skip_unless_ready: Check once, and skip instead of waiting. Unlike `soft_fail`, this hides no failure.
        storage_conn_id: The Airflow connection with the credentials for the source's remote files.
        **sensor_kwargs: The arguments of Airflow's `BaseSensorOperator`, such as `task_id` and `timeout`.

    Raises:
        DvflowError: If the source is unknown, or both `db` and `conn_id` are given.
    """

    def __init__(
        self,
        *,
        project: Project,
        source: str,
        on_breaking: Literal["fail", "wait"] = "fail",
        db: Database = None,
        conn_id: str | None = None,
        deferrable: bool = False,
        notifiers: Sequence[BaseNotifier] = (),
        skip_unless_ready: bool = False,
        storage_conn_id: StorageConnections = None,
        **sensor_kwargs: Any,
    ) -> None:
        super().__init__(
            project=project,
            db=db,
            conn_id=conn_id,
            deferrable=deferrable,
            notifiers=notifiers,
            skip_unless_ready=skip_unless_ready,
            storage_conn_id=storage_conn_id,
            **sensor_kwargs,
        )
        workspace_of(project).source_model(source)  # It refuses an unknown name while the DAG is parsed.
        self.source = source
        self.on_breaking = _one_of("on_breaking", on_breaking, ("fail", "wait"))

    def question(self) -> Question:
        is_gate = bool(self._gated)
        return {"probe": "drift", "source": self.source, "on_breaking": self.on_breaking, "is_gate": is_gate}


class StreamHasDataSensor(VaultSensor):
    """Waits until a source has something to load, in a stream, a table or files.

    Args:
        project: The vault that has the source.
        source: The source's name.
        unit: The id of one of the source's loaders. Deliveries that are pending only for others then do not count.
        db: The database, as for `Project.run`.
        conn_id: An Airflow connection, in place of `db`.
        deferrable: Wait in the triggerer. If `db` holds a password, the sensor waits in a worker all the same.
        notifiers: Airflow notifiers, which receive the source's due alerts each time that the sensor checks.
        skip_unless_ready: Check once, and skip instead of waiting. Unlike `soft_fail`, this hides no failure.
        storage_conn_id: The Airflow connection with the credentials for the source's remote files.
        **sensor_kwargs: The arguments of Airflow's `BaseSensorOperator`, such as `task_id` and `timeout`.

    Raises:
        DvflowError: If the source or the loader is unknown, or both `db` and `conn_id` are given.
    """

    def __init__(
        self,
        *,
        project: Project,
        source: str,
        unit: str | None = None,
        db: Database = None,
        conn_id: str | None = None,
        deferrable: bool = False,
        notifiers: Sequence[BaseNotifier] = (),
        skip_unless_ready: bool = False,
        storage_conn_id: StorageConnections = None,
        **sensor_kwargs: Any,
    ) -> None:
        super().__init__(
            project=project,
            db=db,
            conn_id=conn_id,
            deferrable=deferrable,
            notifiers=notifiers,
            skip_unless_ready=skip_unless_ready,
            storage_conn_id=storage_conn_id,
            **sensor_kwargs,
        )
        model = workspace_of(project).source_model(source)
        loader_ids = [loader.id for loader in consumers(model)]
        if unit and unit not in loader_ids:
            raise UsageError(f"Source '{source}' has no loader '{unit}'", did_you_mean(unit, loader_ids))
        self.source = source
        self.unit = unit

    def question(self) -> Question:
        return {"probe": "stream", "source": self.source, "unit": self.unit, "gated": self._gated}


class DedupCoverageSensor(VaultSensor):
    """Waits until a dedup view is covered up to a time. Its XCom has `as_of`, the time that is covered.

    Args:
        project: The vault that has the dedup entry.
        name: The entry's name.
        up_to: The time that must be covered, which may be a template. Without it, any coverage will do.
        db: The database, as for `Project.run`.
        conn_id: An Airflow connection, in place of `db`.
        deferrable: Wait in the triggerer. If `db` holds a password, the sensor waits in a worker all the same.
        notifiers: Accepted as by the other sensors. Alerts belong to sources, so this sensor sends none.
        skip_unless_ready: Check once, and skip instead of waiting. Unlike `soft_fail`, this hides no failure.
        **sensor_kwargs: The arguments of Airflow's `BaseSensorOperator`, such as `task_id` and `timeout`.

    Raises:
        DvflowError: If the entry is unknown, or both `db` and `conn_id` are given.
    """

    template_fields: Sequence[str] = ("up_to",)

    def __init__(
        self,
        *,
        project: Project,
        name: str,
        up_to: str | datetime | None = None,
        db: Database = None,
        conn_id: str | None = None,
        deferrable: bool = False,
        notifiers: Sequence[BaseNotifier] = (),
        skip_unless_ready: bool = False,
        **sensor_kwargs: Any,
    ) -> None:
        super().__init__(
            project=project,
            db=db,
            conn_id=conn_id,
            deferrable=deferrable,
            notifiers=notifiers,
            skip_unless_ready=skip_unless_ready,
            **sensor_kwargs,
        )
        workspace_of(project).dedup(name)  # It refuses an unknown name while the DAG is parsed.
        self.name = name
        self.up_to = up_to

    def question(self) -> Question:
        return {"probe": "coverage", "name": self.name, "up_to": self.up_to and str(self.up_to)}


class ErrorMartSensor(VaultSensor):
    """Waits until a source has open rejects, or until it has none. Its XCom has `open_rejects` and `record_ids`.

    Args:
        project: The vault that has the source.
        source: The source's name.
        until: Whether to wait for "rejects", or for the error mart to be "empty".
        db: The database, as for `Project.run`.
        conn_id: An Airflow connection, in place of `db`.
        deferrable: Wait in the triggerer. If `db` holds a password, the sensor waits in a worker all the same.
        notifiers: Airflow notifiers, which receive the source's due alerts each time that the sensor checks.
        skip_unless_ready: Check once, and skip instead of waiting. Unlike `soft_fail`, this hides no failure.
        **sensor_kwargs: The arguments of Airflow's `BaseSensorOperator`, such as `task_id` and `timeout`.

    Raises:
        DvflowError: If the source is unknown, or both `db` and `conn_id` are given.
    """

    def __init__(
        self,
        *,
        project: Project,
        source: str,
        until: Literal["rejects", "empty"] = "rejects",
        db: Database = None,
        conn_id: str | None = None,
        deferrable: bool = False,
        notifiers: Sequence[BaseNotifier] = (),
        skip_unless_ready: bool = False,
        **sensor_kwargs: Any,
    ) -> None:
        super().__init__(
            project=project,
            db=db,
            conn_id=conn_id,
            deferrable=deferrable,
            notifiers=notifiers,
            skip_unless_ready=skip_unless_ready,
            **sensor_kwargs,
        )
        workspace_of(project).source_model(source)  # It refuses an unknown name while the DAG is parsed.
        self.source = source
        self.until = _one_of("until", until, ("rejects", "empty"))

    def question(self) -> Question:
        return {"probe": "rejects", "source": self.source, "until": self.until}


def _one_of(argument: str, value: str, known: Sequence[str]) -> str:
    if value not in known:
        raise UsageError(f"{argument}= cannot be {value!r}", did_you_mean(str(value), known))
    return value
