import fsspec
import pytest

from tests.intake.storage import Drop, DropFileSystem


@pytest.fixture
def drop(monkeypatch):
    fsspec.register_implementation("drop", DropFileSystem)
    monkeypatch.setattr(DropFileSystem, "drop", Drop())
    return DropFileSystem.drop
