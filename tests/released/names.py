"""Lists the names that users rely on, one statement to a line, through public interfaces alone."""

import argparse
import inspect
import pkgutil
import re
import tomllib
from importlib import import_module

import dagster as dg
import pytest
from airflow.sdk import DAG
from airflow.sdk.exceptions import TaskDeferred

import dvflow
import dvflow.airflow
import dvflow.dagster
from dvflow import ManifestError, Project
from dvflow.cli import parser
from dvflow.manifest import json_schema
from tests.released import alerts
from tests.support.lab import CUSTOMERS, ROOT, Lab, cli

PUBLIC_MODULES = ("dvflow", "dvflow.airflow", "dvflow.dagster", "dvflow.testing")
PUBLIC_METHODS = {
    "dvflow.Project": ("load", "plan", "run", "backfill", "check"),
    "dvflow.testing.TrialVault": ("deliver", "run", "sql", "rejects"),
}
FAMILY = """
name: shop
badges: [{badge: erp}]
sources:
  - name: items
    badge: erp
    table: raw.items
    applied_timestamp: {column: seen}
    columns: {id: text, name: text, seen: timestamp}
    persistent_staging: {key: [id], key_groups: [{name: item, columns: [id]}]}
"""
SENSORS = {
    "DedupCoverageSensor": {"name": "payments", "up_to": "2024-01-01"},
    "ErrorMartSensor": {"source": "customers", "until": "empty"},
    "SchemaDriftSensor": {"source": "branches", "on_breaking": "wait"},
    "StreamHasDataSensor": {"source": "events", "unit": "hub_customer__events"},
}


def offered(manifest, scratch):
    """Return the names that the imported dvflow offers. Those of units, tasks and assets are for this manifest."""
    project = Project.load(manifest)
    return {
        *_python_api(),
        *_results(project, _lab(scratch / "results")),
        *_commands("dvflow", parser()),
        *_manifest_keys(json_schema()),
        *_templates(_lab(scratch / "templates")),
        *_family_context(_lab(scratch / "family")),
        *_units(project),
        *_airflow_graphs(project),
        *_airflow_triggers(project),
        *_dagster(project),
        *_entry_points(),
    }


def assert_none_is_missing(released, today):
    missing = sorted(set(released) - set(today))
    assert not missing, "These released names are gone:\n" + "\n".join(missing)


def _lab(directory):
    return Lab(directory, "duckdb", str(directory / "test.duckdb"))


def _python_api():
    for module in map(import_module, PUBLIC_MODULES):
        for name in module.__all__:
            path, member = f"{module.__name__}.{name}", getattr(module, name)
            yield f"python {path}"
            if inspect.isfunction(member):
                yield from _arguments(path, member)
            elif inspect.isclass(member):
                yield from _class(path, member)
    yield f"pytest fixture {import_module('dvflow.pytest_plugin').trial_vault.__name__}"


def _class(path, cls):
    for base in (dvflow.DvflowError, Exception, DAG, dg.Component, dg.ConfigurableResource):
        if cls is not base and issubclass(cls, base):
            yield f"python {path} is a subclass of {base.__name__}"
    for method in PUBLIC_METHODS.get(path, ()):
        if hasattr(cls, method):
            yield from _arguments(f"{path}.{method}", getattr(cls, method))
    if hasattr(cls, "model_fields"):
        for name, field in cls.model_fields.items():
            yield f"python {path} takes {name} by keyword"
            if not field.is_required():
                yield f"python {path} defaults {name} to {field.get_default(call_default_factory=True)!r}"
    elif cls is not Project:  # A project is made by Project.load.
        yield from _arguments(path, cls.__init__)


def _arguments(path, function):
    """Each way to pass an argument has its own line, so that allowing a further way removes none."""
    parameters = [parameter for name, parameter in inspect.signature(function).parameters.items() if name != "self"]
    for position, parameter in enumerate(parameters, 1):
        if parameter.kind is parameter.VAR_KEYWORD:
            yield f"python {path} takes further keywords"
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            yield f"python {path} takes {parameter.name} at position {position}"
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            yield f"python {path} takes {parameter.name} by keyword"
        if parameter.default is not parameter.empty:
            yield f"python {path} defaults {parameter.name} to {parameter.default!r}"


def _results(project, lab):
    """The classes of results are not public, so their fields are read from real results."""
    lab.manifest(CUSTOMERS + "alerts: [{name: team, callback: 'tests.released.alerts:receive'}]").deliver(1, "a,x")
    lab.write("customers/undated.csv", "id,name\n")
    run = lab.run(expect=3)
    lab.sql("DELETE FROM vault.hub_customer")
    with pytest.raises(ManifestError) as refusal:
        Project.load(lab.write("wrong.yaml", "name: shop\nhubz: []\n"))
    results = {
        "RunResult": run,
        "UnitResult": run.units[0],
        "Held": run.held[0],
        "Finding": lab.project.check(lab.db)[0],
        "ManifestError": refusal.value,
        "Problem": refusal.value.problems[0],
        "Alert": alerts.received.pop(),
    }
    for kind, result in results.items():
        for name in dir(result):
            if not name.startswith("_") and not callable(getattr(result, name)):
                yield f"field {kind}.{name}"
    yield from (f"field Project.{name}" for name in ("name", "path", "units") if hasattr(project, name))
    for name in ("id", "kind", "target", "source", "depends_on"):
        if all(hasattr(unit, name) for unit in project.units):
            yield f"field Unit.{name}"
    yield from _key_paths("json of dvflow run: ", lab.cli("run", "--json", expect=3).json)


def _key_paths(prefix, value):
    if isinstance(value, dict):
        for key, item in value.items():
            yield prefix + key
            yield from _key_paths(f"{prefix}{key}.", item)
    elif isinstance(value, list):
        for item in value:
            yield from _key_paths(prefix, item)


def _commands(command, command_parser):
    yield f"command {command}"
    position = 0
    for action in command_parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, subparser in action.choices.items():
                yield from _commands(f"{command} {name}", subparser)
            continue
        spellings = action.option_strings
        if not spellings:
            position += 1
            spellings = [f"argument {position} ({action.metavar or action.dest})"]
        for spelling in spellings:
            subject = f"command {command} {spelling}"
            yield f"{subject} takes {'no value' if action.nargs == 0 else 'a value'}"
            if not action.required:
                yield f"{subject} may be left out"
            if action.nargs in ("*", "+") or isinstance(action, argparse._AppendAction):
                yield f"{subject} may be repeated"
            yield from (f"{subject} accepts {choice}" for choice in action.choices or ())


def _manifest_keys(schema):
    def walk(path, node):
        if "$ref" in node:
            yield from walk(path, schema["$defs"][node["$ref"].rpartition("/")[2]])
        for alternative in (*node.get("anyOf", ()), *node.get("oneOf", ()), *node.get("allOf", ())):
            yield from walk(path, alternative)
        for value in [node["const"]] if "const" in node else node.get("enum", ()):
            yield f"manifest {path} accepts {value}"
        for key, child in node.get("properties", {}).items():
            child_path = f"{path}.{key}" if path else key
            yield f"manifest {child_path}"
            yield from walk(child_path, child)
        if "items" in node:
            yield from walk(f"{path}[]", node["items"])
        if isinstance(node.get("additionalProperties"), dict):
            yield from walk(f"{path}.*", node["additionalProperties"])

    return walk("", schema)


def _templates(lab):
    lab.manifest("name: shop\ntemplates: own\n")
    (lab.directory / "own").mkdir()
    templates = _printed("templates", lab.path).out.split()
    for template in templates:
        yield f"template {template}"
        _printed("templates", lab.path, "--copy", template)
        copy = lab.directory / "own" / template
        for block in re.findall(r"{%[-+]?\s*block\s+(\w+)", copy.read_text(encoding="utf-8")):
            yield f"template {template} has the block {block}"
        copy.unlink()

    # The block `statement` is in no template's text. Lint names each override of a block that does not exist.
    for template in templates:
        lab.write(f"own/{template}", f'{{% extends "dvflow/{template}" %}}{{% block statement %}}{{% endblock %}}')
    complaints = cli("lint", lab.path, "--json").json["violations"]
    for template in templates:
        if f"dvflow/{template}" not in str(complaints):
            yield f"template {template} has the block statement"


def _family_context(lab):
    lab.manifest(FAMILY)
    for template in ("family/load.sql", "family/fabric/lakehouse_load_with_logging.py.sql"):
        context = _printed("templates", lab.path, "--context", template).json
        yield from _key_paths("family context ", context)


def _printed(*arguments):
    outcome = cli(*arguments)
    assert outcome.code == 0, outcome.text
    return outcome


def _units(project):
    for unit in project.units:
        yield f"unit {unit.id} has the kind {unit.kind}, the source {unit.source} and the target {unit.target}"


def _airflow_graphs(project):
    for granularity in ("unit", "source", "vault"):
        dag = dvflow.airflow.VaultDag("released", project=project, granularity=granularity)
        with DAG("own") as own_dag:
            dvflow.airflow.VaultTaskGroup(project=project, granularity=granularity)
        for place, graph in (("VaultDag", dag), ("VaultTaskGroup", own_dag)):
            for task in graph.tasks:
                yield f"airflow {place} by {granularity} has the task {task.task_id} ({type(task).__name__})"
                yield from (f"airflow outlet {asset.name} at {asset.uri}" for asset in task.outlets)
        yield from (f"airflow param {name}" for name in dag.params)
        yield from (f"airflow tag {tag}" for tag in dag.tags)
    asset = dvflow.airflow.table_asset(project, "vault.hub_customer")
    yield f"airflow table_asset {asset.name} at {asset.uri}"


def _airflow_triggers(project):
    # A DAG that names a database has assets of its own, since sharing these made it miss that database's arrivals.
    dag = dvflow.airflow.VaultDag("released", project=project, watch=True)
    for asset in watched_assets(dag):
        for watcher in asset.watchers:
            yield f"airflow watcher {watcher.name} of {asset.name} at {asset.uri}"
            yield from _trigger(watcher.trigger)
    for name, arguments in SENSORS.items():
        sensor = getattr(dvflow.airflow, name)(
            task_id="wait", project=project, conn_id="warehouse", deferrable=True, **arguments
        )
        deferral = deferral_of(sensor)
        yield from _trigger(deferral.trigger)
        yield f"airflow {name} resumes in {deferral.method_name}"
        for key, value in deferral.trigger.serialize()[1]["question"].items():
            yield f"airflow {name} defers with the question {key}={value!r}"


def watched_assets(dag):
    return dag.timetable.asset_condition.objects


def deferral_of(sensor):
    """Return what a deferrable sensor hands to Airflow when its first look finds nothing."""
    sensor.poke = lambda context: False
    with pytest.raises(TaskDeferred) as deferral:
        sensor.execute({})
    return deferral.value


def _trigger(trigger):
    """Airflow stores a trigger's class path and arguments, and makes the trigger from them after an upgrade."""
    path, arguments = trigger.serialize()
    yield from (f"airflow trigger {path} is stored with {name}" for name in arguments)
    yield from _arguments(path, pkgutil.resolve_name(path).__init__)


def _dagster(project):
    definitions = dvflow.dagster.vault_definitions(project, schedule="0 6 * * *")
    for assets in (*definitions.assets, dvflow.dagster.vault_assets(project)):
        yield f"dagster op {assets.op.name}"
        for spec in assets.specs:
            yield f"dagster asset {spec.key.to_user_string()} in the group {spec.group_name}"
        for check in assets.check_specs:
            yield f"dagster check {check.name} of {check.asset_key.to_user_string()}"
    yield from (f"dagster job {job.name}" for job in definitions.jobs)
    yield from (f"dagster sensor {sensor.name}" for sensor in definitions.sensors)
    yield from (f"dagster schedule {schedule.name}" for schedule in definitions.schedules)
    yield from (f"dagster resource {key}" for key in definitions.resources)


def _entry_points():
    package = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    groups = {"console_scripts": package["scripts"], **package["entry-points"]}
    for group, entries in groups.items():
        for name, target in entries.items():
            pkgutil.resolve_name(target)  # It raises if the entry point leads nowhere.
            yield f"entry point {group} {name}"
    yield from (f"extra {name}" for name in package["optional-dependencies"] if name != "dev")
