import random
import shutil

import pytest

from tests.support import bank


@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
def test_the_bank_equals_its_model_under_shuffled_arrival(lab):
    bank.install(lab, with_data=False)
    arrivals = [*sorted((bank.EXAMPLE / "data").glob("*/*")), *bank.PAYMENTS]
    random.Random(lab.engine).shuffle(arrivals)
    size = 6 if lab.engine == "snowflake" else 3
    for start in range(0, len(arrivals), size):
        for arrival in arrivals[start : start + size]:
            if isinstance(arrival, str):
                lab.sql(f"INSERT INTO raw.payments_raw VALUES {arrival}")
            else:
                shutil.copy(arrival, lab.write(arrival.relative_to(bank.EXAMPLE), ""))
        lab.run()
    bank.assert_loaded(lab)
    assert lab.project.check(lab.db) == []
    assert {unit.status for unit in lab.run().units if unit.kind != "dedup_refresh"} == {"idle"}
