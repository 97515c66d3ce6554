"""Sensors. Each works in poke, reschedule and deferrable mode, and sends the source's alerts when it looks."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal

from airflow.sdk import BaseNotifier, BaseSensorOperator, Context, PokeReturnValue
from airflow.sdk.exceptions import AirflowSkipException

from dvflow.airflow.connections import Warehouse
from dvflow.airflow.context import run_options, without_vain_retries
from dvflow.airflow.questions import ask
from dvflow.errors import DvflowError, UsageError, did_you_mean
from dvflow.plan.derive import consumers
from dvflow.project import Database, Project, workspace_of

if TYPE_CHECKING:
    from dvflow.session import Session


class VaultSensor(BaseSensorOperator):
    """With `skip_unless_ready` it looks once, and skips instead of waiting. Unlike `soft_fail`, that hides no failure."""

    def __init__(
        self,
        *,
        project: Project,
        db: Database = None,
        conn_id: str | None = None,
        deferrable: bool = False,
        notifiers: Sequence[BaseNotifier] = (),
        skip_unless_ready: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.project, self.warehouse, self.deferrable, self.notifiers = (
            project,
            Warehouse(db, conn_id),
            deferrable,
            notifiers,
        )
        self.skip_unless_ready = skip_unless_ready
        self._is_gate = False  # whether the source's own tasks wait for it

    def question(self) -> dict[str, Any]:
        raise NotImplementedError

    def poke(self, context: Context) -> PokeReturnValue:
        with (
            without_vain_retries(),
            self.warehouse.session(self.project, run_options(context, self.notifiers, ddl=False)) as session,
        ):
            self._alert(session)
            answer = session.retrying(lambda: ask(session, self.project, self.question()))
        return PokeReturnValue(answer is not None, answer)

    def execute(self, context: Context) -> Any:
        where = self.warehouse.for_trigger() if self.deferrable else None
        if where is None and not self.skip_unless_ready:
            return super().execute(context)
        if first := self.poke(context):
            return first.xcom_value
        if where is None or self.skip_unless_ready:
            raise AirflowSkipException("There is nothing to do")
        from dvflow.airflow.triggers import ProbeTrigger

        trigger = ProbeTrigger(
            manifest=str(self.project.path), question=self.question(), poll_seconds=self.poke_interval, **where
        )
        return self.defer(trigger=trigger, method_name="complete", timeout=timedelta(seconds=self.timeout))

    def complete(self, context: Context, event: dict[str, Any]) -> Any:
        with without_vain_retries():
            if "error" in event:
                raise DvflowError(event["error"])
            with self.warehouse.session(self.project, run_options(context, self.notifiers, ddl=False)) as session:
                self._alert(session)
        return event["answer"]

    def _alert(self, session: Session) -> None:
        from dvflow.landing.alerts import send_alerts_if_deployed

        if source := self.question().get("source"):
            for warning in send_alerts_if_deployed(session, workspace_of(self.project).source_model(source)):
                self.log.warning("%s", warning)


class SchemaDriftSensor(VaultSensor):
    """Passes unless the source's table has lost a required column. Its XCom names new columns and held files."""

    def __init__(self, *, source: str, on_breaking: Literal["fail", "wait"] = "fail", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        workspace_of(self.project).source_model(source)
        self.source, self.on_breaking = source, on_breaking

    def question(self) -> dict[str, Any]:
        return {"probe": "drift", "source": self.source, "on_breaking": self.on_breaking, "is_gate": self._is_gate}


class StreamHasDataSensor(VaultSensor):
    """Waits until the source, or with `unit` one of its loaders, has something to load. It serves files too."""

    def __init__(self, *, source: str, unit: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        known = [one.id for one in consumers(workspace_of(self.project).source_model(source))]
        if unit and unit not in known:
            raise UsageError(f"Source '{source}' has no loader '{unit}'", did_you_mean(unit, known))
        self.source, self.unit = source, unit

    def question(self) -> dict[str, Any]:
        return {"probe": "stream", "source": self.source, "unit": self.unit}


class DedupCoverageSensor(VaultSensor):
    """Waits until a dedup view is covered up to a time, or without one until it has any coverage."""

    template_fields: Sequence[str] = ("up_to",)

    def __init__(self, *, name: str, up_to: str | datetime | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        workspace_of(self.project).dedup(name)
        self.name = name
        self.up_to = up_to

    def question(self) -> dict[str, Any]:
        return {"probe": "coverage", "name": self.name, "up_to": self.up_to and str(self.up_to)}


class ErrorMartSensor(VaultSensor):
    """Waits until the source has open rejects, whose ids are then its XCom, or until it has none."""

    def __init__(self, *, source: str, until: Literal["rejects", "empty"] = "rejects", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        workspace_of(self.project).source_model(source)
        self.source, self.until = source, until

    def question(self) -> dict[str, Any]:
        return {"probe": "rejects", "source": self.source, "until": self.until}
