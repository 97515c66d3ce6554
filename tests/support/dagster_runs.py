"""Dagster's runs and sensor ticks, in the test's own process."""

import dagster as dg

from dvflow.dagster import VaultResource
from dvflow.errors import DvflowError
from tests.support.lab import CUSTOMERS

DAILY = dg.DailyPartitionsDefinition(start_date="2024-01-01", end_date="2024-01-10")


def materialize(lab, assets, **options):
    return dg.materialize([assets], resources={"vault": VaultResource(db=lab.db)}, raise_on_error=False, **options)


def materialized(result):
    return [event.asset_key.path[-1] for event in result.get_asset_materialization_events()]


def failed_checks(result):
    return {check.check_name for check in result.get_asset_check_evaluations() if not check.passed}


def tick(definitions, name, instance, cursor=None):
    context = dg.build_sensor_context(
        instance=instance, definitions=definitions, cursor=cursor, resources=definitions.resources
    )
    return definitions.resolve_sensor_def(name).evaluate_tick(context)


def launch(definitions, request, instance):
    job = definitions.resolve_job_def("shop_load")
    options = {"asset_selection": request.asset_selection, "tags": request.tags, "partition_key": request.partition_key}
    return job.execute_in_process(instance=instance, raise_on_error=False, **options)


def follow_sensor(definitions, instance):
    """Whether each run that one tick asks for succeeds."""
    requests = tick(definitions, "shop_new_data", instance).run_requests
    return [launch(definitions, request, instance).success for request in requests]


def follow_schedule(definitions, instance):
    """Launch the run that the schedule asks for."""
    with dg.build_schedule_context(instance, repository_def=definitions.get_repository_def()) as context:
        (request,) = definitions.resolve_schedule_def("shop_load_schedule").evaluate_tick(context).run_requests
    return launch(definitions, request, instance)


def broken(*_):
    """Stands in for a method of a handler."""
    raise DvflowError("Broken")


def with_web(lab):
    """The customers, and a second source of their hub with one file."""
    source = "  - {name: web, badge: crm, files: web/*, applied_timestamp: filename, columns: {id: text}}\n"
    lab.manifest(CUSTOMERS.replace("hubs:", source + "hubs:"))
    lab.edit("bk_column: id}]", "bk_column: id}, {hub: customer, source: web, bk_column: id}]")
    lab.deliver(1, "w", header="id", source="web")
    return lab
