"""A new kind of unit needs only its class and its handler, and every run logs what it commits."""

import logging
from dataclasses import dataclass

import pytest

from dvflow.handler import Handler
from dvflow.model.columns import Column, ColumnType
from dvflow.model.relation import Schema
from dvflow.plan import derive
from dvflow.plan.units import Unit
from dvflow.runner import handlers
from dvflow.sqlgen.tables import Table
from tests.support.lab import CUSTOMERS


@dataclass(frozen=True, kw_only=True)
class ExportUnit(Unit):
    kind = "export"
    layer = source = "exports"
    is_derived = True
    inputs = (Schema("vault").relation("hub_customer"),)

    def describe(self, sources):
        return "A copy of the hub."


class ExportHandler(Handler):
    def tables(self, context):
        return [Table(self.unit.relation, (Column("customer_id", ColumnType("text")),))]

    def locks(self):
        return [self.unit.relation]

    def run(self, session, result):
        rows = "SELECT customer_id FROM vault.hub_customer EXCEPT SELECT customer_id FROM vault.export"
        with session.engine.transaction(self.unit.relation):
            inserted = session.engine.execute(f"INSERT INTO vault.export {rows}")
        if inserted:
            result.count(0, inserted, inserted)


@pytest.fixture
def exporting(lab, monkeypatch):
    """A vault whose plan has an export too, as if `derive_units` had made it."""
    export = ExportUnit(id="export_customers", relation=Schema("vault").relation("export"))
    link = derive._with_dependencies_across_sources
    monkeypatch.setattr(derive, "_with_dependencies_across_sources", lambda vault, units: link(vault, [*units, export]))
    monkeypatch.setitem(handlers.HANDLERS, ExportUnit, f"{__name__}:ExportHandler")
    lab.manifest(CUSTOMERS).deliver(1, "a,x", "b,y")
    return lab


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_new_kind_is_selected_and_runs_after_its_inputs(exporting):
    assert exporting.run(select="kind:export").rows_inserted == 0  # the hub is deployed for it, and is still empty
    assert exporting.run().units[-1].rows_inserted == 2
    exporting.assert_sound()


@pytest.mark.engines("duckdb")
def test_a_new_kind_is_a_task_and_an_asset(exporting):
    import dagster as dg

    from dvflow.airflow import VaultDag
    from dvflow.dagster import VaultResource, vault_assets

    dag = VaultDag("shop", project=exporting.project, db=exporting.db, operator_args={"export": {"pool": "slow"}})
    task = dag.get_task("export_customers")
    assert (task.upstream_task_ids, task.pool) == ({"hub_customer__customers"}, "slow")
    assert dg.materialize(
        [vault_assets(exporting.project)], resources={"vault": VaultResource(db=exporting.db)}
    ).success
    assert exporting.count("vault.export") == 2


def test_deployments_claims_and_commits_are_logged(duck, caplog):
    duck.manifest(CUSTOMERS).deliver(1, "a,x", "b,y")
    with caplog.at_level(logging.INFO, "dvflow"):
        duck.run(exclude="sat_profile")
    assert [record.getMessage() for record in caplog.records if record.name == "dvflow.ledger"] == [
        "Deployed revision 1 of source customers",
        "Landing customers/2024-01-01.csv",
        "Source customers committed delivery 1, with 2 rows",
        "hub_customer__customers claimed 1 deliveries, up to number 1",
        "hub_customer__customers committed 2 rows from 1 deliveries",
    ]
    assert "claimed" not in duck.cli("run").text
    duck.deliver(2, "c,z")
    assert "sat_profile claimed" in duck.cli("run", "--debug").err
