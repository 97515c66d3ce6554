"""Fails a test in which dvflow broke a rule."""

from pathlib import Path

import pytest

from tests.support.checker import authors, grammar, watch


def pytest_addoption(parser):
    parser.addoption(
        "--violations", metavar="FILE", help="add what the statement checker finds to FILE, and fail no test"
    )
    parser.addoption("--grammar", action="store_true", help="also give sqlfluff every distinct shape of statement")


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "grammar: sqlfluff parses the test's Snowflake statements, even without --grammar"
    )
    config.addinivalue_line("markers", "breaks_rules(*numbers): the checker's rules that the test makes dvflow break")
    authors.watch_manifests()


@pytest.fixture(scope="session")
def shared_shapes(request, tmp_path_factory):
    if hasattr(request.config, "workerinput"):
        grammar.shared_folder = tmp_path_factory.getbasetemp().parent / "shapes"
        grammar.shared_folder.mkdir(exist_ok=True)


@pytest.fixture(autouse=True)
def checked_statements(request, shared_shapes):
    yield
    test, option = request.node, request.config.getoption
    findings = watch.take_findings(
        with_grammar=option("--grammar") or bool(test.get_closest_marker("grammar")),
        excused=[rule for mark in test.iter_markers("breaks_rules") for rule in mark.args],
    )
    if findings and option("--violations"):
        with Path(option("--violations")).open("a") as file:
            file.write("".join(f"{finding}\n    by {test.nodeid}\n" for finding in findings))
    elif findings:
        pytest.fail("\n".join(findings), pytrace=False)
