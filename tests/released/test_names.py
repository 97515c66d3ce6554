"""No name that a release offered has gone. New names are fine."""

from pathlib import Path

import pytest
from airflow.sdk import DAG, BaseNotifier

import dvflow.airflow
from dvflow import Project
from dvflow.airflow import VaultDag, VaultTaskGroup
from tests.released import names
from tests.released.vaults import FORMAT_1

MANIFEST = FORMAT_1 / "project" / "vault.yaml"
RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/names.txt"))

# The release takes these through **kwargs, so no signature shows them. Each is given with its default.
GRAPH_DEFAULTS = {
    "db": None,
    "conn_id": None,
    "select": None,
    "exclude": None,
    "granularity": "unit",
    "operator_args": {},
    "notifiers": (),
    "sensors": True,
    "fail_on_held": True,
    "ddl": True,
}
SENSOR_DEFAULTS = {"db": None, "conn_id": None, "deferrable": False, "notifiers": (), "skip_unless_ready": False}


class SilentNotifier(BaseNotifier):
    def notify(self, context):
        pass


@pytest.fixture(scope="module")
def project():
    return Project.load(MANIFEST)


def released_names(release):
    return (release / "names.txt").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_every_released_name_is_still_there(release, tmp_path):
    names.assert_none_is_missing(released_names(release), names.offered(release / "project" / "vault.yaml", tmp_path))


def test_a_name_that_goes_is_reported_and_a_new_one_is_not(tmp_path, monkeypatch):
    def plan(self, select=None, without=None):
        return released_plan(self, select, without)

    released_plan = Project.plan
    monkeypatch.setattr(Project, "plan", plan)
    with pytest.raises(AssertionError) as failure:
        names.assert_none_is_missing(released_names(FORMAT_1), names.offered(MANIFEST, tmp_path))
    assert str(failure.value).splitlines()[1:] == [
        "python dvflow.Project.plan defaults exclude to None",
        "python dvflow.Project.plan takes exclude at position 2",
        "python dvflow.Project.plan takes exclude by keyword",
    ]


def dag_tasks(project, **arguments):
    return VaultDag("released", project=project, **arguments).task_dict


def group_tasks(project, **arguments):
    with DAG("own") as dag:
        VaultTaskGroup("vault", project=project, prefix_group_id=False, **arguments)
    return dag.task_dict


@pytest.mark.parametrize("tasks_of", [dag_tasks, group_tasks])
def test_a_graph_takes_every_released_argument(project, tasks_of):
    usual = tasks_of(project)
    assert usual.keys() == tasks_of(project, **GRAPH_DEFAULTS).keys()
    assert {"drift_branches", "held_deliveries", "hub_branch__branches", "land_customers"} <= usual.keys()
    assert usual["land_branches"].ddl is True

    notifier = SilentNotifier()
    tasks = tasks_of(
        project,
        db="bank.duckdb",
        select="source:branches",
        exclude="kind:hub",
        granularity="unit",
        operator_args={"all": {"retries": 7}, "landing": {"pool": "files"}, "sensor": {"pool": "waiting"}},
        notifiers=[notifier],
        sensors=False,
        fail_on_held=False,
        ddl=False,
    )
    assert not {"drift_branches", "held_deliveries", "hub_branch__branches", "land_customers"} & tasks.keys()
    landing = tasks["land_branches"]
    assert (landing.retries, landing.pool, landing.ddl, list(landing.notifiers)) == (7, "files", False, [notifier])

    for place in ({"db": "bank.duckdb"}, {"conn_id": "warehouse"}):
        assert_waits_at(tasks_of(project, **place)["coverage_payments"], place)


def test_a_dag_takes_the_arguments_for_watching_and_airflows_own(project):
    dag = VaultDag("released", project=project, conn_id="warehouse", watch=True, watch_seconds=5, description="Loads")
    triggers = [watcher.trigger for asset in names.watched_assets(dag) for watcher in asset.watchers]
    assert {trigger.serialize()[1]["poll_seconds"] for trigger in triggers} == {5}
    assert dag.description == "Loads"


@pytest.mark.parametrize("name", names.SENSORS)
def test_a_sensor_takes_every_released_argument(project, name):
    def sensor(**arguments):
        return getattr(dvflow.airflow, name)(task_id="wait", project=project, **names.SENSORS[name], **arguments)

    for usual in (sensor(), sensor(**SENSOR_DEFAULTS)):
        assert (usual.deferrable, list(usual.notifiers), usual.skip_unless_ready) == (False, [], False)

    notifier = SilentNotifier()
    skipping = sensor(notifiers=[notifier], skip_unless_ready=True, poke_interval=5)
    assert (list(skipping.notifiers), skipping.skip_unless_ready, skipping.poke_interval) == ([notifier], True, 5)

    for place in ({"db": "bank.duckdb"}, {"conn_id": "warehouse"}):
        assert_waits_at(sensor(deferrable=True, **place), place)


def assert_waits_at(sensor, place):
    _, stored = names.deferral_of(sensor).trigger.serialize()
    for argument, value in place.items():
        assert stored[argument].endswith(value)
