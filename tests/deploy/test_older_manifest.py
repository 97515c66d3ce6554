"""A run refuses a manifest that is older than the deployed one. `dvflow deploy` may go back to it."""

import pytest

from dvflow.errors import DvflowError
from dvflow.runner.deployment import deploy_source
from dvflow.runner.run import run_unit
from tests.support.lab import CUSTOMERS

HEADER = "id,name,size"
WITH_COLUMN = CUSTOMERS.replace("      name: text", "      name: text\n      size: {type: text, optional: true}")
SIZED = WITH_COLUMN + "  - {name: fit, parent: customer, source: customers, attributes: [size]}\n"
WITH_SATELLITE = CUSTOMERS + "  - {name: names, parent: customer, source: customers, attributes: [name]}\n"
WITH_ALIAS = CUSTOMERS.replace("optional: true}", "optional: true, aliases: [limit]}")
WITH_CHECK = CUSTOMERS.replace("    columns:", "    checks: [{code: E_NAME, rule: \"name <> 'bad'\"}]\n    columns:")


def refusal(lab, manifest, **options):
    return lab.manifest(manifest).run(expect=1, **options).failed[0].error


def test_a_worker_without_the_newer_column_lands_nothing(lab):
    lab.manifest(SIZED).deliver(1, "a,x,large", header=HEADER)
    lab.run()
    lab.deliver(2, "a,x,large", header=HEADER)
    assert "the column size" in refusal(lab, CUSTOMERS)
    assert lab.count("landing.customers") == 1
    lab.manifest(SIZED).run()
    assert lab.history("sat_fit", "size") == {"A": [(1, "large")]}


@pytest.mark.parametrize(
    ("newer", "named"),
    [(SIZED, "column size"), (WITH_SATELLITE, "sat_names"), (WITH_ALIAS, "alias limit"), (WITH_CHECK, "check E_NAME")],
    ids=["column", "satellite", "alias", "check"],
)
def test_only_a_deploy_goes_back_to_a_superseded_manifest(duck, newer, named):
    duck.manifest(CUSTOMERS).deliver(1, "a,x")
    duck.run()
    duck.manifest(newer).run()
    duck.deliver(2, "a,y")
    assert named in refusal(duck, CUSTOMERS)
    assert named in refusal(duck, CUSTOMERS, ddl=False)
    assert (duck.count("landing.customers"), duck.count("dvflow.deployments")) == (1, 2)
    duck.cli("deploy")
    duck.run()
    assert duck.history() == {"A": [(1, "x"), (2, "y")]}


def test_an_older_manifest_is_refused_before_the_first_delivery_too(duck):
    duck.manifest(SIZED).cli("deploy")
    duck.deliver(1, "a,x,large", header=HEADER)
    assert "the column size" in refusal(duck, CUSTOMERS)
    assert "FAILED  age of the manifest" in duck.cli("doctor", expect=1).out


@pytest.mark.parametrize("fuller", [WITH_SATELLITE, WITH_CHECK], ids=["satellite", "check"])
def test_a_run_applies_a_removal_even_after_an_older_worker_has_undone_it(duck, fuller):
    for number, manifest in enumerate([fuller, CUSTOMERS, fuller, CUSTOMERS], 1):
        duck.manifest(manifest).deliver(number, f"a,{number}")
        duck.run()
    assert duck.history() == {"A": [(1, "1"), (2, "2"), (3, "3"), (4, "4")]}


def test_a_run_removes_a_column_for_whose_lack_a_file_is_held(duck):
    duck.manifest(CUSTOMERS.replace("      name: text", "      name: text\n      size: text")).deliver(1, "a,x")
    duck.run(expect=3)
    duck.manifest(CUSTOMERS).run()
    assert duck.history() == {"A": [(1, "x")]}


def test_a_new_check_needs_no_ddl(duck):
    duck.manifest(CUSTOMERS).cli("deploy")
    duck.manifest(WITH_CHECK).deliver(1, "a,x", "b,bad")
    duck.run(ddl=False)
    assert duck.history() == {"A": [(1, "x")]}


@pytest.mark.parametrize("newer", [SIZED, WITH_CHECK], ids=["column", "check"])
def test_a_run_that_a_deploy_overtakes_lands_nothing(lab, newer):
    lab.manifest(CUSTOMERS).deliver(1, "a,x,large", header=HEADER)
    older = lab.workspace
    with older.session(lab.db) as session:
        deploy_source(session, older.source_model("customers"))
        session.close()
        lab.manifest(newer).cli("deploy")
        with pytest.raises(DvflowError, match="deployed a different manifest"):
            run_unit(session, older.units[0])
    assert lab.count("landing.customers") == 0
