"""A table's version changes when its rows do, and at no other time."""

from pathlib import Path

import pytest

from dvflow.operations.versions import table_versions
from tests.support import trades
from tests.support.erasing import erase
from tests.support.lab import CUSTOMERS

LANDED = {"landing.customers", "staging.stg_crm_customers"}
PROFILE = {"vault.sat_profile", "vault.vc_sat_profile", "vault.vh_sat_profile"}
ERRORS = {"errors.err_customers", "errors.err_customers_history"}


class Watch:
    def __init__(self, lab):
        self.lab = lab
        self.versions = {}

    def changed(self):
        workspace = self.lab.workspace
        with workspace.session(self.lab.db) as session:
            now = {str(table): text for table, text in table_versions(session, workspace.units).items()}
        before, self.versions = self.versions, now
        return {table for table in now if now[table] != before.get(table)}

    def after_run(self, expect=0):
        self.lab.run(expect)
        return self.changed()


@pytest.mark.slow_when(engine=["snowflake"])
def test_each_kind_of_delivery_changes_only_the_tables_that_it_reaches(lab):
    watch = Watch(lab.manifest(CUSTOMERS))
    assert watch.changed() == set()
    assert watch.after_run() == set()
    lab.deliver(1, "a,Ann")
    assert watch.after_run() == LANDED | PROFILE | {"vault.hub_customer"}
    assert watch.after_run() == set()
    lab.deliver(2, "a,Ann")
    assert watch.after_run() == LANDED
    lab.deliver(3, "a,Anna")
    assert watch.after_run() == LANDED | PROFILE
    lab.deliver(4, "b,Bo,lots", header="id,name,credit")
    assert watch.after_run() == ERRORS
    lab.project.retract("customers", 3, reason="Wrong", db=lab.db)
    assert watch.changed() == LANDED | PROFILE
    lab.project.retract("customers", 4, reason="Wrong", db=lab.db)
    assert watch.changed() >= ERRORS
    lab.deliver(5, "a", header="id")
    assert watch.after_run(expect=3) == set()


def test_a_database_that_is_made_anew_has_other_versions(duck):
    watch = Watch(duck.manifest(CUSTOMERS))
    duck.deliver(1, "a,Ann")
    loaded = watch.after_run()
    Path(duck.db).unlink()
    assert watch.after_run() == loaded


def test_an_erasure_and_a_rebuild_change_versions(duck):
    watch = Watch(duck.manifest(CUSTOMERS.replace("name: text", "name: {type: text, pii: true}")))
    duck.deliver(1, "a,Ann")
    watch.after_run()
    erase(duck, "a")
    assert watch.changed() == LANDED | {f"{table}_pii" for table in PROFILE}
    assert watch.after_run() == set()
    duck.project.rebuild(duck.db, select="sat_profile")
    assert watch.changed() == PROFILE


@pytest.mark.slow_when(engine=["postgres", "snowflake"])
@pytest.mark.parametrize("shape", ["v1", "v3"])
def test_a_dedup_view_changes_only_with_a_refresh_that_finds_rows(lab, shape):
    watch = Watch(lab.manifest(trades.manifest(shape)))
    trades.create(lab, flags=shape == "v1")
    assert watch.after_run() == set()
    for number in (1, 2):
        trades.append(lab, [(number, number, number, "x")])
        assert watch.after_run() == {"raw.trades", "raw.trades_dedup_covered_to"}
        assert watch.after_run() == set()
