"""Credentials that an orchestrator hands to a source's storage."""

import logging
import zipfile

import pytest

from dvflow.errors import UsageError
from dvflow.intake.files import find_files
from dvflow.runner.run import run_units
from dvflow.session import RunOptions
from tests.support.guarded_storage import PASSWORD, guarded_customers
from tests.support.lab import CUSTOMERS


def run_with(lab, password):
    workspace = lab.workspace
    with workspace.session(lab.db, RunOptions(storage_options={"customers": {"password": password}})) as session:
        return run_units(session, workspace.units)


def test_the_right_password_loads_and_a_wrong_one_reaches_no_log(duck, caplog):
    guarded_customers(duck).deliver(1, "a,Ann")
    with caplog.at_level(logging.DEBUG, "dvflow"):
        (failed,) = run_with(duck, "guesswork").failed
    assert "PermissionError" in failed.error
    assert "The password *** is wrong" in caplog.text
    assert "guesswork" not in caplog.text + failed.error
    assert run_with(duck, PASSWORD).exit_code == 0
    assert duck.history() == {"A": [(1, "Ann")]}


def test_in_a_chain_they_are_for_the_last_link(duck):
    guarded_customers(duck)
    with zipfile.ZipFile(duck.directory / "all.zip", "w") as archive:
        archive.writestr("one.csv", "id\n")
    pattern = f"zip://*.csv::guarded://{duck.directory}/all.zip"
    assert [file.name for file in find_files(duck.directory, pattern, {"password": PASSWORD})] == ["zip://one.csv"]


def test_they_are_refused_for_local_files(duck):
    with pytest.raises(UsageError, match="no remote files"):
        duck.manifest(CUSTOMERS).workspace.check_storage(["customers"])
