import pytest

from dvflow.operations import doctor


@pytest.fixture
def failed_checks(monkeypatch):
    """The names of the checks that `dvflow doctor` fails for a lab. Its trial load is left out, to save time."""
    monkeypatch.setattr(doctor, "diagnose", lambda *_: ())

    def names(lab):
        lines = lab.cli("doctor", expect=None).out.splitlines()
        assert lines
        return [line.removeprefix("FAILED  ").partition(":")[0] for line in lines if line.startswith("FAILED")]

    return names
