"""An alert fits a chat message, has the totals, and ends with a command that works."""

import shlex

import pytest

from dvflow.engines import Address, parse_address
from dvflow.landing.alert_text import worded
from dvflow.landing.notices import Notice
from tests.released import alerts
from tests.support import orders
from tests.support.lab import CUSTOMERS, Lab, cli

CHANNEL = "alerts: [{name: team, callback: 'tests.released.alerts:receive'}]\n"


@pytest.fixture
def received():
    alerts.received.clear()
    return alerts.received


def follow(alert):
    """Runs the alert's command as it is printed, and returns the output."""
    assert len(alert.title + alert.body) < 1000
    program, *arguments = shlex.split(alert.body.splitlines()[-1])
    outcome = cli(*arguments)
    assert (program, outcome.code) == ("dvflow", 0), outcome.text
    return outcome.out


def test_many_findings_with_long_names_give_totals_and_commands_that_work(tmp_path, received):
    folder = tmp_path / "it's a folder"
    lab = Lab(folder, "duckdb", str(folder / "test.duckdb"))
    lab.manifest(CUSTOMERS.replace("delivery: delta", "delivery: delta\n    expect_every: 0s") + CHANNEL)
    extra = ",".join(f'"{number}\n{"wide" * 200}"' for number in range(30))
    for number in range(1, 6):
        lab.deliver(number, *(f",Private {n}" for n in range(300)), header=f"id,name,{extra}", suffix="_long" * 40)
        lab.write(f"customers/{'undated' * 30}{'x' * number}.csv", "id,name\n")
    lab.run(expect=3)
    rejects, held, drift, overdue = received
    assert rejects.body.startswith("Open rejects: 1,500\n300 in customers/")
    assert "d1r2 (" in rejects.body
    assert "and 600 more" in rejects.body
    assert len(rejects.record_ids) == 50
    assert held.body.startswith("Held deliveries: 5\n")
    assert drift.body.startswith("Changes of columns: 30\n")
    assert len(drift.body.splitlines()) == 7
    assert "Private" not in repr(received)
    for alert, expected in ((rejects, "d1r2"), (held, "HELD"), (drift, "added"), (overdue, "to land")):
        assert expected in follow(alert)

    received.clear()
    lab.deliver(6, ",x")
    lab.run(expect=3)
    assert received[0].body.startswith("Open rejects: 1 new, 1,501 in all\n")


@pytest.mark.engines("postgres")
def test_the_command_for_a_stopped_source_lets_it_go_on(lab, received):
    orders.create(lab.manifest(orders.ORDERS + CHANNEL))
    orders.add(lab, ("o1", "new", 1))
    lab.run()
    lab.sql("DELETE FROM raw.orders")
    lab.run(expect=1)
    follow(*received)
    lab.run()


@pytest.mark.parametrize(
    "address",
    [
        parse_address("postgresql://ann:hunter2@127.0.0.1/shop"),
        parse_address("postgresql://127.0.0.1/shop?scram_client_key=hunter2"),
        parse_address("sc://127.0.0.1:15002/;token=hunter2"),
        Address("snowflake", "snowflake://account", "", {"password": "hunter2"}),
    ],
    ids=str,
)
def test_an_address_with_a_secret_is_left_to_the_environment(duck, address, monkeypatch):
    duck.manifest(CUSTOMERS)
    alert = worded(duck.workspace.session(address), "customers", "held", [Notice("", "")], [], is_reminder=False)
    assert "hunter2" not in alert.body
    assert "DVFLOW_DB" in alert.body
    monkeypatch.setenv("DVFLOW_DB", duck.db)
    assert "customers" in follow(alert)


@pytest.mark.parametrize("kind", ["stale_stream", "false_positives"])
def test_a_manifest_with_a_very_long_path_is_named_from_its_folder(tmp_path, kind, monkeypatch):
    folder = tmp_path.joinpath(*["deep" * 50] * 5)
    lab = Lab(folder, "duckdb", str(folder / "test.duckdb"))
    lab.manifest(CUSTOMERS).edit("delivery: delta", "delivery: delta\n    review: {hubs: [customer]}")
    lab.run()
    notices = [Notice("", "long " * 500)] * 100
    alert = worded(lab.workspace.session(lab.db), "customers", kind, notices, notices, is_reminder=True)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("DVFLOW_DB", lab.db)
    assert "in the manifest's folder" in alert.body
    assert follow(alert)
