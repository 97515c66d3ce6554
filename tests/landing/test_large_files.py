import logging

import pytest

from dvflow.landing.readers import memory
from tests.support.lab import CUSTOMERS

pytestmark = pytest.mark.engines("duckdb", "postgres")


@pytest.mark.parametrize(("budget", "fits"), [("200MB", True), ("1MB", False)])
def test_a_large_file_lands_once_whether_or_not_it_fits_its_budget(lab, monkeypatch, caplog, budget, fits):
    monkeypatch.setattr(memory, "budget", lambda columns: budget)
    lab.manifest(CUSTOMERS).deliver(1, *(f"{n},{n:0900},1.50" for n in range(10_000)), ",x,1", header="id,name,credit")
    lab.deliver(2, "1,small")
    with caplog.at_level(logging.INFO, "dvflow"):
        lab.run()
    assert ("does not fit" not in caplog.text) == fits
    assert (lab.count("landing.customers"), lab.count("errors.err_customers")) == (10_002, 1)
    assert lab.count("vault.sat_profile WHERE dv_sid > 0") == 10_001


def test_a_memory_limit_that_is_no_size(duck, monkeypatch):
    monkeypatch.setenv("DVFLOW_DUCKDB_MEMORY_LIMIT", "lots")
    assert "such as 1GB" in duck.manifest(CUSTOMERS).cli("run", expect=2).err
