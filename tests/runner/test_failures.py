"""An error that nobody foresaw fails one unit, but an interruption ends the run."""

import pytest

from dvflow.landing.handler import LandingHandler
from tests.support.lab import CUSTOMERS

TWO_SOURCES = CUSTOMERS.replace(
    "hubs:", "  - {name: leads, badge: crm, files: leads/*, applied_timestamp: filename, columns: {id: text}}\nhubs:"
).replace("bk_column: id}]", "bk_column: id}, {hub: customer, source: leads, bk_column: id}]")


def break_customers(lab, monkeypatch, error):
    lab.manifest(TWO_SOURCES).deliver(1, "z", header="id", source="leads")
    run = LandingHandler.run

    def run_or_fail(handler, session, result):
        if result.id == "land_customers":
            raise error
        run(handler, session, result)

    monkeypatch.setattr(LandingHandler, "run", run_or_fail)


def test_an_unexpected_error_fails_only_its_unit_and_is_not_quoted(duck, monkeypatch):
    break_customers(duck, monkeypatch, KeyError("hunter2"))
    text = duck.cli("run", expect=1).text
    assert "unexpected KeyError" in text and "hunter2" not in text
    assert duck.rows("SELECT customer_id FROM vault.hub_customer") == [("Z",)]


def test_an_interruption_that_a_library_has_wrapped_ends_the_run(duck, monkeypatch):
    error = RuntimeError("Query interrupted")
    error.__cause__ = KeyboardInterrupt()
    break_customers(duck, monkeypatch, error)
    with pytest.raises(RuntimeError, match="interrupted"):
        duck.run()
