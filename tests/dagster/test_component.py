"""`VaultComponent`, from a defs.yaml."""

import inspect
import tomllib
from contextlib import contextmanager
from importlib import import_module

import dagster as dg
import pytest
from dagster.components.testing import create_defs_folder_sandbox

from dvflow.dagster import VaultComponent, vault_definitions
from tests.support.dagster_runs import materialized, with_web
from tests.support.guarded_storage import PASSWORD, guarded_customers
from tests.support.lab import CUSTOMERS, ROOT

# Dagster warns of its own beta features whenever it loads a component.
pytestmark = pytest.mark.filterwarnings("ignore:.*(is currently in beta|parse_obj_as)")


@contextmanager
def component(lab, attributes):
    """Scaffold the component, add the attributes as a user would type them, and yield its definitions."""
    with create_defs_folder_sandbox() as sandbox:
        path = sandbox.scaffold_component(VaultComponent, scaffold_params={"manifest": str(lab.path)})
        scaffolded = (path / "defs.yaml").read_text()
        scaffolded = scaffolded.replace("dvflow.dagster.component.", "dvflow.dagster.")  # as `dg` writes it
        lines = "".join(f"  {line}\n" for line in inspect.cleandoc(attributes).splitlines())
        (path / "defs.yaml").write_text(f"{scaffolded.rstrip()}\n{lines}")
        with sandbox.load_component_and_build_defs(defs_path=path) as (_, definitions):
            yield definitions


def test_the_entry_point_leads_to_it_and_it_takes_all_that_the_function_takes():
    groups = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]
    assert import_module(groups["dagster_dg_cli.registry_modules"]["dvflow"]).VaultComponent is VaultComponent
    renamed = {"project": "manifest", "translator": "translation"}
    arguments = {renamed.get(name, name) for name in inspect.signature(vault_definitions).parameters}
    assert arguments <= set(VaultComponent.model_fields)


def test_a_scaffolded_component_loads_with_all_of_its_settings(duck, monkeypatch):
    guarded_customers(duck).deliver(1, "a,Ann")
    monkeypatch.setenv("WAREHOUSE", duck.db)
    monkeypatch.setenv("STORAGE_PASSWORD", PASSWORD)
    attributes = """
        db_env: WAREHOUSE
        storage_options: {customers: {password: {env: STORAGE_PASSWORD}}}
        select: [source:customers]
        translation: {key_prefix: dv, group_name: "{{ unit.source }}"}
        partitions_def: {type: monthly, start_date: 2024-01-01, end_date: 2024-03-01}
        sensor_seconds: 7
        jobs: 2
        retry_policy: {max_retries: 3, delay: 5, backoff: exponential}
        multi_asset_kwargs: {pool: warehouse}
    """
    with component(duck, attributes) as definitions:
        (assets,) = definitions.assets
        result = definitions.resolve_job_def("shop_load").execute_in_process(partition_key="2024-01-01")
    assert ("vc_sat_profile" in materialized(result), duck.history()) == (True, {"A": [(1, "Ann")]})
    assert {(spec.key.path[0], spec.group_name) for spec in assets.specs} == {("dv", "customers")}
    assert (assets.op.retry_policy, assets.op.pool) == (dg.RetryPolicy(3, 5, dg.Backoff.EXPONENTIAL), "warehouse")
    assert {sensor.minimum_interval_seconds for sensor in definitions.sensors} == {7}


@pytest.mark.parametrize(("select", "zone"), [("source:customers", "Europe/Oslo"), ("'*'", "UTC")])
def test_its_days_have_the_zone_that_the_selected_sources_share(duck, select, zone):
    with_web(duck).edit("    columns:", "    timezone: Europe/Oslo\n    columns:")
    with component(duck, f"daily_partitions_from: 2024-01-01\nselect: {select}") as definitions:
        assert definitions.assets[0].partitions_def.timezone == zone


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ("partitions_def: {type: time_window, start_date: 2024-01-01}", "cannot make the time_window"),
        ("partitions_def: {type: daily, start_date: 2024-01-01, day_offset: 1}", "have no 'day_offset'"),
        ("partitions_def: {type: daily, start_date: 2024-01-01, timezone: Mars}", "cannot make the daily"),
        ("partitions_def: {type: daily, start_date: 2024-01-01}\ndaily_partitions_from: 2024-01-01", "has both"),
    ],
)
def test_partitions_that_cannot_be_are_refused(duck, attributes, message):
    with pytest.raises(Exception) as refusal, component(duck.manifest(CUSTOMERS), attributes):
        pass
    assert message in f"{refusal.value} {refusal.value.__cause__}"
