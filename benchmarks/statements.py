"""Counts the statements that each unit sends to Snowflake, on the tests' stand-in. Each is a round trip."""

import os
from pathlib import Path

from benchmarks.measuring import scratch

TARGETS = {"with new rows": 38, "idle": 4}


def on_snowflake(rounds):
    with scratch() as directory:
        os.environ.update(SNOWFLAKE_HOME=str(directory), SNOWFLAKE_DISABLE_PLATFORM_DETECTION="true")
        from tests.support.snowflake import Fake

        fake = Fake()
        try:
            _count(directory, fake.new_database())
        finally:
            fake.stop()


def _count(directory: Path, db: str):
    from tests.support import orders, snowflake_shim
    from tests.support.lab import Lab

    lab, log = Lab(directory, "snowflake", db), snowflake_shim.account(db.rpartition("=")[2]).log
    project = lab.manifest(orders.ORDERS).project
    orders.create(lab)
    orders.add(lab, ("o0", "new", 1))
    lab.run()

    def by_unit():
        counts = {}

        def note(result):
            counts[result.id] = len(log) - sum(counts.values())

        log.clear()
        lab.run(on_result=note)
        return counts, len(log)

    orders.add(lab, ("o1", "new", 2))
    (busy, busy_total), (idle, idle_total) = by_unit(), by_unit()
    assert orders.statuses(lab) == [(2, "new")]
    for unit in project.units:
        print(f"| Snowflake statements of {unit.id} | {busy[unit.id]} | idle: {idle[unit.id]} | | |")
    for (case, target), total in zip(TARGETS.items(), (busy_total, idle_total), strict=True):
        verdict = "met" if total <= target else "MISSED"
        print(f"| Snowflake statements of a whole run, {case} | {total} | target: at most {target} | {verdict} | |")
