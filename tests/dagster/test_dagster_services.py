"""Under Dagster's daemon, with a process for each run and step."""

import dagster as dg
import pytest

from tests.support.services import MANIFEST, Services, an_eventful_week, assert_each_thing_happened_once

DEFINITIONS = """
import dagster as dg
from dvflow import Project
from dvflow.dagster import vault_definitions

defs = vault_definitions(
    Project.load("vault.yaml"),
    dg.EnvVar("VAULT"),
    schedule="* * * * *",
    sensors_running=True,
    sensor_seconds=3,
    partitions_def=dg.DailyPartitionsDefinition(start_date="2024-01-01", end_date="2024-01-10"),
)
"""
INSTANCE = """
telemetry: {enabled: false}
run_coordinator: {module: dagster, class: QueuedRunCoordinator, config: {dequeue_interval_seconds: 1}}
"""


@pytest.mark.engines("postgres")
def test_a_week_under_the_daemon(lab, hook):
    lab.manifest(MANIFEST).write("definitions.py", DEFINITIONS)
    home, code = lab.write("dagster/dagster.yaml", INSTANCE).parent, ("-f", "definitions.py")
    with Services(lab, hook, DAGSTER_HOME=str(home), VAULT=lab.db) as services:
        instance = services.enter_context(dg.DagsterInstance.from_config(str(home)))

        def runs(tag):
            return [run.status.value for run in instance.get_runs(ascending=True) if tag in run.tags]

        services.start("dagster-daemon", "run", *code)
        an_eventful_week(services)
        services.until(lambda: runs("dagster/sensor_name") == ["SUCCESS", "SUCCESS", "FAILURE", "SUCCESS"])

        services.call("dagster", "sensor", "stop", "shop_new_data", *code)
        with services.gate_closed():
            services.deliver(9, "a,Anna")
            services.call("dagster", "schedule", "start", "shop_load_schedule", *code)
            services.until(services.waiting_loads)
            services.deliver(5, "a,Annie")
            services.call(
                "dagster", "job", "backfill", "-j", "shop_load", "--partitions", "2024-01-05", "--noprompt", *code
            )
            services.until(lambda: len(services.waiting_loads()) >= 2)
        services.until(lambda: all("SUCCESS" in runs(tag) for tag in ("dagster/backfill", "dagster/schedule_name")))
        assert_each_thing_happened_once(services)
