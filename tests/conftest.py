import gc
import os
import tempfile

import pytest

# Before any dependency is imported: nothing here may phone home or probe for cloud metadata.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    DAGSTER_DISABLE_TELEMETRY="1",
    DO_NOT_TRACK="1",
    RUST_LOG="error",
    SNOWFLAKE_DISABLE_PLATFORM_DETECTION="true",
)
os.environ.pop("DVFLOW_DB", None)
_airflow_home = tempfile.TemporaryDirectory(prefix="dvflow-airflow-")
os.environ.update(AIRFLOW_HOME=_airflow_home.name, AIRFLOW__CORE__LOAD_EXAMPLES="false", OPENLINEAGE_DISABLED="true")
if "DVFLOW_TEST_SNOWFLAKE" not in os.environ:
    _snowflake_home = tempfile.TemporaryDirectory(prefix="dvflow-snowflake-")
    os.environ["SNOWFLAKE_HOME"] = _snowflake_home.name

# With both orchestrators imported, the collector has millions of objects to walk.
gc.set_threshold(50_000, 20, 100)

pytest.register_assert_rewrite("tests.support")

from hypothesis import HealthCheck, settings

from tests.support import warehouses
from tests.support.lab import Lab
from tests.support.receiver import receiver

pytest_plugins = ["tests.support.checker.plugin"]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--engines",
        type=lambda names: names.split(","),
        help="run only the tests on these engines, such as duckdb,postgres. A test that names none counts as duckdb",
    )


def pytest_generate_tests(metafunc):
    """A test that asks for `lab` runs on every engine, or on those that its `engines` mark names."""
    if "engine" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("engines")
        metafunc.parametrize("engine", mark.args if mark else warehouses.ENGINES)


def engine_of(item):
    return item.callspec.params.get("engine", "duckdb") if hasattr(item, "callspec") else "duckdb"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if engines := config.getoption("--engines"):
        config.hook.pytest_deselected(items=[item for item in items if engine_of(item) not in engines])
        items[:] = [item for item in items if engine_of(item) in engines]
    for item in items:
        for mark in item.iter_markers("slow_when"):
            if all(item.callspec.params[name] in values for name, values in mark.kwargs.items()):
                item.add_marker("slow")
    # The longest start first, so that no worker is left alone with one at the end.
    items.sort(key=lambda item: not item.path.name.endswith("_services.py"))


@pytest.fixture(scope="session")
def servers():
    with warehouses.Servers() as started:
        yield started


@pytest.fixture
def new_lab(engine, servers, tmp_path_factory):
    def make():
        directory = tmp_path_factory.mktemp("lab")
        return Lab(directory, engine, servers.new_database(engine, directory))

    yield make
    servers.drop_databases()


@pytest.fixture
def lab(new_lab):
    return new_lab()


@pytest.fixture
def duck(tmp_path):
    """A lab on DuckDB alone, for what does not depend on the engine."""
    return Lab(tmp_path, "duckdb", str(tmp_path / "test.duckdb"))


@pytest.fixture
def hook(monkeypatch):
    """A webhook, which a manifest names as ${HOOK}."""
    with receiver() as server:
        monkeypatch.setenv("HOOK", server.url)
        yield server
