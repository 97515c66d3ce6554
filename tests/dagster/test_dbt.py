"""A real dbt project under the vault's assets, through dagster-dbt."""

import json

import dagster as dg
import pytest
import yaml

from dvflow import Project
from dvflow.dagster import vault_assets
from tests.released.vaults import FORMAT_1
from tests.support import dbt
from tests.support.lab import CUSTOMERS, cli

MODEL = """
{{ config(materialized='table') }}
select h.customer_id, s.name, (select count(*) from {{ source('errors', 'err_customers') }}) as rejects
from {{ source('vault', 'hub_customer') }} h
join {{ source('vault', 'vc_sat_profile') }} s using (dv_hashkey_hub_customer)
"""
DEFINITIONS = """
import dagster as dg
from dagster_dbt import DbtCliResource, dbt_assets
from dvflow import Project
from dvflow.dagster import vault_definitions

@dbt_assets(manifest="analytics/target/manifest.json")
def models(context: dg.AssetExecutionContext, dbt: DbtCliResource):
    yield from dbt.cli(["build"], context=context).stream()

defs = dg.Definitions.merge(
    vault_definitions(Project.load("vault.yaml"), "test.duckdb"),
    dg.Definitions([models], jobs=[dg.define_asset_job("all")], resources={"dbt": DbtCliResource("analytics")}),
)
"""
RUN = """
import json
import dagster as dg
from dbt.cli.main import dbtRunner

assert dbtRunner().invoke(["parse", "--quiet", "--project-dir", "analytics", "--profiles-dir", "analytics"]).success
from definitions import defs, models

instance = dg.DagsterInstance.ephemeral()

def run():
    result = defs.resolve_job_def("all").execute_in_process(instance=instance)
    return [event.asset_key.to_user_string() for event in result.get_asset_materialization_events()]

runs = [run(), run()]
print(json.dumps({"runs": runs, "parents": sorted(key.to_user_string() for key in models.dependency_keys)}))
"""


@pytest.mark.slow
def test_one_job_loads_the_vault_and_then_builds_the_model_on_the_same_duckdb_file(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann", "b,Bob")
    duck.deliver(2, "a,Anna")
    dbt.write_project(duck.directory / "analytics", duck.db, {"customers": MODEL})
    assert cli("dbt-sources", duck.path, "--out", duck.directory / "analytics/models/vault.yml").code == 0
    duck.write("definitions.py", DEFINITIONS)
    found = json.loads(dbt.run(duck.directory, "python", "-c", RUN).splitlines()[-1])
    assert found["parents"] == ["errors/err_customers", "vault/hub_customer", "vault/vc_sat_profile"]
    first, idle = found["runs"]
    # The model is built although one of its three parents has not changed.
    assert (set(found["parents"]) - set(first), first[-1], idle) == ({"errors/err_customers"}, "customers", [])
    assert duck.rows("FROM analytics.customers ORDER BY 1") == [("A", "Anna", 0), ("B", "Bob", 0)]


def test_every_source_in_the_file_is_an_asset(tmp_path):
    project = Project.load(FORMAT_1 / "project" / "vault.yaml")
    assert cli("dbt-sources", project.path, "--out", tmp_path / "vault.yml").code == 0
    sources = yaml.safe_load((tmp_path / "vault.yml").read_text())["sources"]
    keys = {dg.AssetKey([source["name"], table["name"]]) for source in sources for table in source["tables"]}
    assert dg.AssetKey(["legacy", "s_terms"]) in keys
    assert keys <= vault_assets(project).keys
