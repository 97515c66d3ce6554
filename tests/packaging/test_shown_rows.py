"""The rows that the manual shows are those that its samples and manifests give."""

import pytest

from tests.support import walkthrough
from tests.support.lab import ROOT

SLOW_PAGES = ["references", "marts", "dimensions", "pits-and-bridges", "business-vault", "activities"]


@pytest.mark.parametrize(
    "name", ["concepts", "modelling", *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW_PAGES)]
)
def test_each_query_gives_the_rows_under_it(name, duck):
    tables = walkthrough.results(ROOT / f"docs/{name}.md", duck)
    assert tables
    for shown, real in tables:
        assert shown == real
