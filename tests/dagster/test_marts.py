"""Dimensions, SQL marts and reference tables as assets."""

import dagster as dg

from dvflow.dagster import vault_definitions
from tests.support.answers import assert_loads_before_and_after_a_rebuild
from tests.support.dagster_runs import follow_schedule, follow_sensor, materialized


def test_the_schedule_loads_them_also_after_a_rebuild_and_the_sensor_follows_them(duck):
    def load():
        definitions = vault_definitions(duck.project, duck.db, schedule="@daily")
        runs.append(follow_schedule(definitions, instance))
        assert runs[-1].success

    runs = []
    with dg.DagsterInstance.ephemeral() as instance:
        assert_loads_before_and_after_a_rebuild(duck, load)
        assert ["fair" in materialized(run) for run in runs] == [True, False]

        view = dg.AssetKey(["marts", "customers"])
        before = instance.get_latest_materialization_event(view).asset_materialization.tags["dagster/data_version"]
        duck.deliver(3, "FR,Gaul", header="code,name", source="countries")
        definitions = vault_definitions(duck.project, duck.db, sensor_seconds=0)
        assert [follow_sensor(definitions, instance) for _ in range(2)] == [[True], []]
        after = instance.get_latest_materialization_event(view).asset_materialization.tags["dagster/data_version"]
    assert (after != before, duck.value("SELECT MIN(country) FROM marts.by_country")) == (True, "Gaul")

    specs = {spec.key.to_user_string(): spec for spec in definitions.resolve_all_asset_specs()}
    parents = {dep.asset_key.to_user_string() for dep in specs["marts/customers"].deps}
    assert parents == {"marts/dim_customer", "vault/ref_country"}
    assert [specs[key].group_name for key in ("marts/dim_customer", "vault/vh_ref_country")] == ["marts", "raw_vault"]
