"""The views that people read, as assets that others depend on."""

import dagster as dg
import pytest

from dvflow.dagster import VaultResource, vault_assets, vault_definitions
from tests.support import bank
from tests.support.dagster_runs import DAILY, broken, follow_sensor, materialize, materialized
from tests.support.lab import CUSTOMERS
from tests.support.readers import with_source_over

CURRENT = dg.AssetKey(["vault", "vc_sat_profile"])


def with_reader(lab, seen, **asset_kwargs):
    """The vault's definitions, and an asset that notes the names in the current view."""

    @dg.asset(deps=[CURRENT], **asset_kwargs)
    def names():
        seen.append(sorted(name for (name,) in lab.rows("SELECT name FROM vault.vc_sat_profile")))

    own = dg.Definitions([names], jobs=[dg.define_asset_job("all")], executor=dg.in_process_executor)
    return dg.Definitions.merge(vault_definitions(lab.project, lab.db, sensor_seconds=0), own)


def test_a_reader_runs_after_the_load_in_one_job(duck):
    seen = []
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    assert with_reader(duck, seen).resolve_job_def("all").execute_in_process().success
    assert seen == [["Ann"]]


def test_each_view_is_under_its_table_with_the_columns_that_the_warehouse_has(duck):
    assets = vault_assets(bank.install(duck).project)
    duck.cli("deploy")
    views = [spec for spec in assets.specs if spec.key.path[-1].startswith(("vc_", "vh_", "err_"))]
    assert {"vh_sat_bv_balance", "err_events", "err_events_history"} <= {spec.key.path[-1] for spec in views}
    for spec in views:
        (dep,) = spec.deps
        table = assets.specs_by_key[dep.asset_key]
        assert table.key.path[-1] in spec.key.path[-1]
        assert spec.description and spec.group_name == table.group_name
        stored = [row[0] for row in duck.rows(f"DESCRIBE {spec.metadata['dagster/table_name']}")]
        assert [column.name for column in spec.metadata["dagster/column_schema"].columns] == stored


def test_a_view_has_the_manifests_descriptions(duck):
    duck.manifest(CUSTOMERS).edit("name: text", "name: {type: text, description: As on the card}")
    duck.edit("{name: profile,", "{name: profile, description: Who they are.,")
    spec = vault_assets(duck.project).specs_by_key[CURRENT]
    assert spec.description == "Who they are.\n\nThe current state of each key in vault.sat_profile."
    described = {column.name: column.description for column in spec.metadata["dagster/column_schema"].columns}
    assert (described["name"], described["credit"]) == ("As on the card", None)


@pytest.mark.parametrize("how", ["sensor", "only the tables"])
def test_an_eager_reader_is_requested_after_a_load(duck, how):
    duck.manifest(CUSTOMERS)
    definitions = with_reader(duck, [], automation_condition=dg.AutomationCondition.eager())
    with dg.DagsterInstance.ephemeral() as instance:
        before = dg.evaluate_automation_conditions(definitions, instance)
        duck.deliver(1, "a,Ann")
        if how == "sensor":
            assert follow_sensor(definitions, instance) == [True]
        else:
            selection = ["landing/customers", "vault/sat_profile"]
            assert materialize(duck, vault_assets(duck.project), selection=selection, instance=instance).success
        after = dg.evaluate_automation_conditions(definitions, instance, cursor=before.cursor)
    assert (before.total_requested, after.get_num_requested(dg.AssetKey("names"))) == (0, 1)


def test_a_view_has_the_partitions_and_the_version_of_its_table_whether_it_is_selected_or_not(duck):
    duck.manifest(CUSTOMERS).deliver(3, "a,Ann")
    span = {"dagster/asset_partition_range_start": "2024-01-03", "dagster/asset_partition_range_end": "2024-01-04"}
    selection = ["landing/customers", "vault/sat_profile", "vault/vh_sat_profile"]
    result = materialize(duck, vault_assets(duck.project, partitions_def=DAILY), selection=selection, tags=span)
    reported = {}
    for event in result.get_asset_materialization_events():
        version = event.materialization.tags["dagster/data_version"]
        reported.setdefault(event.asset_key.path[-1], set()).add((event.partition, version))
    assert {partition for partition, _ in reported["sat_profile"]} == {"2024-01-03", "2024-01-04"}
    assert reported["vc_sat_profile"] == reported["vh_sat_profile"] == reported["sat_profile"]


def test_a_view_without_its_table_loads_nothing_and_is_reported_only_if_it_has_rows(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    assets = vault_assets(duck.project)
    assert materialized(materialize(duck, assets, selection=[CURRENT])) == []
    duck.run(exclude="sat_profile")
    assert (materialized(materialize(duck, assets, selection=[CURRENT])), duck.history()) == ([], {})
    duck.run()
    assert materialized(materialize(duck, assets, selection=[CURRENT])) == ["vc_sat_profile"]


@pytest.mark.parametrize(("check", "reported"), [("reconciliation", "sat_profile"), ("open_rejects", "err_customers")])
def test_a_failed_blocking_check_keeps_back_a_satellites_views_but_not_the_rejects(duck, check, reported):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann", ",keyless")
    duck.run()
    duck.sql("INSERT INTO vault.sat_profile FROM vault.sat_profile")
    found = materialized(materialize(duck, vault_assets(duck.project, blocking=[check])))
    assert (reported in found, "vc_sat_profile" in found) == (True, False)


def test_a_reader_runs_in_the_run_after_a_failed_one_though_its_view_had_loaded(duck, monkeypatch):
    seen = []
    duck.manifest(CUSTOMERS + "pits: [{name: c, parent: customer, satellites: profile, start: 2024-01-01}]")
    duck.deliver(1, "a,Ann")
    job = with_reader(duck, seen).resolve_job_def("all")
    with dg.DagsterInstance.ephemeral() as instance:
        with monkeypatch.context() as patch:
            patch.setattr("dvflow.marts.handler.MartHandler.run", broken)
            first = job.execute_in_process(instance=instance, raise_on_error=False)
        assert ("vc_sat_profile" in materialized(first), seen) == (True, [])
        second = job.execute_in_process(instance=instance)
    assert ("hub_customer" in materialized(second), seen) == (False, [["Ann"]])


def test_a_translator_that_makes_keys_from_the_units_gives_no_two_assets_one_key(duck):
    def by_unit(spec, units):
        return spec.replace_attributes(key=["shop", units[0].id])

    assets = vault_assets(duck.manifest(CUSTOMERS).project, translator=by_unit)
    view = assets.specs_by_key[dg.AssetKey(["shop", "sat_profile", "vc_sat_profile"])]
    assert [dep.asset_key.path for dep in view.deps] == [["shop", "sat_profile"]]


@pytest.mark.parametrize("hub", ["customer", "other"])
def test_a_source_over_a_view_loads_after_it_and_hangs_under_it_unless_that_makes_a_cycle(duck, hub):
    with_source_over(duck, "vault.VH_sat_profile").deliver(1, "a,Ann")
    duck.edit("hubs: [", "hubs: [{name: other, business_key: other_id}, " if hub == "other" else "hubs: [")
    duck.edit("customer, source: echoes", f"{hub}, source: echoes")
    assets = vault_assets(duck.project, blocking=["reconciliation"])
    dg.Definitions.validate_loadable(dg.Definitions([assets], resources={"vault": VaultResource()}))
    parents = [dep.asset_key.path for dep in assets.specs_by_key[dg.AssetKey(["landing", "echoes"])].deps]
    assert parents == ([["vault", "vh_sat_profile"]] if hub == "other" else [])
    assert materialize(duck, assets).success
    assert duck.history("sat_echo", "credit", hub=hub) == {"ANN": [(1, None)]}


def test_a_table_and_its_views_have_the_tags_and_owners_of_the_manifest(duck):
    duck.manifest(CUSTOMERS).edit("    columns:", "    tags: [daily]\n    owners: [team:crm]\n    columns:")
    duck.edit("{name: profile,", "{name: profile, tags: finance, owners: ada@example.com,")
    assets = vault_assets(duck.project)
    tagged = dg.AssetSelection.tag("finance", "").resolve([assets])
    assert {key.path[-1] for key in tagged} == {"sat_profile", "vc_sat_profile", "vh_sat_profile"}
    assert dg.AssetSelection.tag("daily", "").resolve([assets]) == assets.keys
    owners = {spec.key.path[-1]: list(spec.owners) for spec in assets.specs}
    assert (owners["hub_customer"], owners["vc_sat_profile"]) == (["team:crm"], ["ada@example.com"])
