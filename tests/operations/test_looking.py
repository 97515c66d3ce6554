"""A sensor's session does not wait for a lock, whoever holds it."""

from datetime import timedelta

import pytest

from dvflow.errors import LockedError
from dvflow.landing.alerts import send_alerts
from dvflow.model import names
from dvflow.model.alerting import Channel
from dvflow.operations import probes
from dvflow.session import RunOptions
from tests.support.lab import CUSTOMERS
from tests.support.locks import held_by_another_program


@pytest.fixture(autouse=True)
def short_wait(monkeypatch):
    monkeypatch.setattr("dvflow.operations.workspace._SENSOR_LOCK_WAIT", timedelta(milliseconds=50))


@pytest.mark.engines("duckdb", "postgres")
def test_a_look_ends_while_another_program_holds_a_lock(lab):
    lab.manifest(CUSTOMERS).deliver(1, ",keyless")
    lab.run()
    model = lab.workspace.source_model("customers")
    with lab.workspace.looking(lab.db) as session:
        with held_by_another_program(lab), pytest.raises(LockedError, match="another program holds a lock"):
            session.retrying(lambda: probes.error_mart(session, model))
        assert probes.error_mart(session, model).open_rejects == 1


@pytest.mark.engines("postgres", "snowflake")
@pytest.mark.slow_when(engine=["snowflake"])
def test_an_alert_waits_for_the_next_look_while_its_source_lands(lab):
    lab.manifest(CUSTOMERS).deliver(1, ",keyless")
    lab.run()
    model, heard = lab.workspace.source_model("customers"), []
    with lab.workspace.looking(lab.db, RunOptions(channels=(Channel("team", callback=heard.append),))) as session:
        with lab.connection() as engine, engine.transaction(names.landing(model)):
            (warning,) = send_alerts(session, model)
        assert ("holds a lock" in warning, heard) == (True, [])
        assert (send_alerts(session, model), len(heard)) == ([], 1)
