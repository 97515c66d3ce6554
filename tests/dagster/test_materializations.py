"""An asset is materialized when its table has changed, and what depends on it runs then and only then."""

import dagster as dg
import pytest

from dvflow.dagster import VaultResource, vault_assets, vault_definitions
from dvflow.loading.transaction import ConsumerHandler
from tests.support import per_key
from tests.support.counting import counting
from tests.support.dagster_runs import broken, follow_sensor, materialize, materialized, with_web
from tests.support.lab import CUSTOMERS

LANDED = {"customers", "stg_crm_customers"}
PROFILE = {"sat_profile", "vc_sat_profile", "vh_sat_profile"}
REJECTS = {"err_customers", "err_customers_history"}
HUB, CURRENT, ERRORS = ["vault", "hub_customer"], ["vault", "vc_sat_profile"], ["errors", "err_customers"]


def reported(lab, instance, **options):
    result = materialize(lab, vault_assets(lab.project), instance=instance, **options)
    assert len(materialized(result)) == len(set(materialized(result)))
    return set(materialized(result))


def test_only_what_has_changed_is_materialized_and_checks_run_all_the_same(duck, instance):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    assert reported(duck, instance) == LANDED | PROFILE | {"hub_customer"}
    idle = materialize(duck, vault_assets(duck.project), instance=instance)
    assert (idle.success, materialized(idle), len(idle.get_asset_check_evaluations())) == (True, [], 3)
    duck.deliver(2, "a,Ann", ",keyless")
    assert reported(duck, instance) == LANDED | REJECTS
    duck.deliver(3, "a,Anna")
    assert reported(duck, instance) == LANDED | PROFILE


def test_a_held_delivery_materializes_nothing(duck, instance):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann", header="id,other")
    assert reported(duck, instance) == set()


def test_what_the_command_line_has_changed_is_reported_by_the_next_run_once(duck, instance):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    duck.deliver(2, "a,Anna")
    duck.run()
    assert [reported(duck, instance) >= PROFILE for _ in range(2)] == [True, False]
    duck.cli("retract", "--source", "customers", "--delivery", "customers/2024-01-02.csv", "--reason", "wrong")
    assert [reported(duck, instance) for _ in range(2)] == [LANDED | PROFILE, set()]


def test_a_failed_load_is_not_reported_but_the_other_sources_rows_in_its_hub_are(duck, instance, monkeypatch):
    def fail_customers(handler, session, result):
        return (broken if handler.unit.source == "customers" else real)(handler, session, result)

    real = ConsumerHandler.run
    with_web(duck).deliver(1, "a,Ann")
    with monkeypatch.context() as patch:
        patch.setattr(ConsumerHandler, "run", fail_customers)
        assert reported(duck, instance) == LANDED | {"web", "stg_crm_web", "hub_customer"}
    assert reported(duck, instance) == PROFILE | {"hub_customer"}


def test_the_sensor_asks_again_when_a_run_has_died_between_its_load_and_its_report(duck, instance, monkeypatch):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    definitions = vault_definitions(duck.project, duck.db, sensor_seconds=0)
    with monkeypatch.context() as patch:
        patch.setattr("dvflow.dagster.execution.asset_events", broken)
        assert (follow_sensor(definitions, instance), duck.history()) == ([False], {"A": [(1, "Ann")]})
    assert [follow_sensor(definitions, instance) for _ in range(2)] == [[True], []]
    assert instance.get_latest_materialization_event(dg.AssetKey(CURRENT))


def test_a_per_key_rule_is_evaluated_for_the_touched_keys_and_reported_if_its_result_changes(duck, instance):
    per_key.install(duck, {"renames": per_key.RULES["renames"]})
    duck.deliver(1, *(f"c{number},x" for number in range(30)))
    assert "sat_bv_renames" in reported(duck, instance)
    duck.deliver(2, "c1,y")
    with counting() as work:
        assert "sat_bv_renames" in reported(duck, instance)
    assert any("dv_wanted" in statement for statement in work.statements)
    duck.deliver(3, "c2,skip")
    assert reported(duck, instance) == LANDED | PROFILE
    assert duck.history("sat_bv_renames", "n")["C1"] == [(1, 1), (2, 2)]


def reader(name, *deps, **options):
    return dg.asset(name=name, deps=deps, **options)(lambda: None)


def run_together(lab, instance, *assets):
    result = dg.materialize(assets, resources={"vault": VaultResource(db=lab.db)}, instance=instance)
    return set(materialized(result))


def test_a_later_step_runs_if_any_of_its_inputs_has_changed(duck, instance):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    assets = [
        vault_assets(duck.project),
        reader("both", HUB, CURRENT),
        reader("errors_only", ["errors", "err_customers_history"]),
        # Dagster would skip the second if the first were skipped.
        reader("first", ERRORS),
        reader("second", "first", ["vault", "vh_sat_profile"]),
    ]
    assert run_together(duck, instance, *assets) >= {"both", "errors_only", "first", "second"}
    assert run_together(duck, instance, *assets) == set()
    duck.deliver(2, "a,Anna")
    assert run_together(duck, instance, *assets) == LANDED | PROFILE | {"both", "first", "second"}
    duck.deliver(3, "a,Annie")
    assert reported(duck, instance) == LANDED | PROFILE  # as a sensor's run would, without the later steps
    assert run_together(duck, instance, *assets) == {"both", "first", "second"}


def test_a_later_step_with_other_work_runs_after_an_idle_vault(duck, instance):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    assets = [
        vault_assets(duck.project, exclude="sat_profile"),
        vault_assets(duck.project, select="sat_profile", name="second_half"),
        reader("elsewhere"),
        reader("joined", "elsewhere", ERRORS),
    ]
    run_together(duck, instance, *assets)
    duck.deliver(2, "a,Anna")
    duck.run(exclude="sat_profile")
    reported(duck, instance, selection=["landing/customers", "staging/stg_crm_customers"])
    assert run_together(duck, instance, *assets) == PROFILE | {"elsewhere", "joined"}


@pytest.mark.filterwarnings("ignore:.*include_sources")
def test_an_error_view_that_never_had_a_row_does_not_keep_an_eager_dependant_waiting(duck, instance):
    def requested():
        nonlocal cursor
        definitions = dg.Definitions(assets, resources={"vault": VaultResource()})
        evaluated = dg.evaluate_automation_conditions(definitions, instance, cursor=cursor)
        cursor = evaluated.cursor
        return evaluated.total_requested

    def load():
        # A launched run knows the whole repository. In this process, only a job can show it the dependant.
        return run_together(duck, instance, *assets)

    @dg.asset(deps=[CURRENT, ERRORS], automation_condition=dg.AutomationCondition.eager(), output_required=False)
    def summary():
        yield from ()

    cursor = None
    assets = [vault_assets(duck.manifest(CUSTOMERS).project), summary]
    assert (requested(), load()) == (0, set())
    duck.deliver(1, "a,Ann")
    assert load() & REJECTS == {"err_customers"}
    duck.deliver(2, "a,Anna")
    assert (reported(duck, instance), requested()) == (LANDED | PROFILE, 1)
