"""The vault on a local Spark engine, which has no transactions."""

from datetime import timedelta

import pytest

from dvflow.engines.base import Engine
from tests.support.lab import CUSTOMERS, FULL_CUSTOMERS

pytestmark = pytest.mark.engines("databricks")


def test_a_run_that_dies_after_any_write_is_finished_by_the_next(lab, monkeypatch):
    lab.manifest(FULL_CUSTOMERS).deliver(1, "a,A", "b,A", ",keyless")
    lab.deliver(2, "a,B")
    lab.cli("deploy")
    died, real = set(), Engine.run

    def dying(engine, sql):
        reply, table = real(engine, sql), sql.split()[2] if sql.startswith("INSERT") else "scratch"
        if "scratch" not in table and table not in died:
            died.add(table)
            raise KeyboardInterrupt
        return reply

    with monkeypatch.context() as patch:
        patch.setattr(Engine, "run", dying)
        while lab.cli("run", expect=None).code == 130:
            pass
    assert len(died) == 10
    assert lab.history() == {"A": [(1, "A"), (2, "B")], "B": [(1, "A")]}
    assert (lab.count("landing.customers"), lab.count("errors.err_customers"), lab.count("vault.sat_status")) == (
        4,
        1,
        4,
    )
    lab.assert_sound()


def test_one_writer_at_a_time_and_a_dead_ones_lease_runs_out(lab, monkeypatch):
    lab.manifest(CUSTOMERS.replace("retries: {", "timeouts: {lock: 1ms}\nretries: {attempts: 1, ")).deliver(1, "a,x")
    with lab.connection() as other, other.transaction():
        assert "Another writer" in lab.run(expect=1).failed[0].error
    with lab.connection() as dead, monkeypatch.context() as patch:
        patch.setattr("dvflow.engines.databricks.driver.LEASE", timedelta(microseconds=1))
        dead._closing.set()
        dead._lock(())
        dead._renewed_at = None
    lab.run()
    assert lab.history() == {"A": [(1, "x")]}
