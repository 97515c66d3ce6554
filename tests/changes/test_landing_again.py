"""With no edit at all, landing every delivery again changes no answer, whatever has happened to them."""

import pytest

from tests.raw_vault import test_any_order, test_three_ways
from tests.support.agreement import assert_agrees
from tests.support.plot import PLOTTED_CASES, Plot
from tests.support.story import CASES, Story
from tests.support.table_history import TableHistory
from tests.support.table_model import expected_views
from tests.support.table_vault import assert_views_are
from tests.support.telling import EventfulTelling
from tests.support.views import assert_rejects_agree, assert_views_agree, read_views

pytestmark = pytest.mark.slow_when(engine=["duckdb", "snowflake"])
FEATURES = {"kappa_feed": ["markers", "rejects", "retraction"], "upserts": ["cursor", "rejects", "replay"]}


@pytest.mark.parametrize("case", [*CASES, *PLOTTED_CASES], ids=test_any_order.without_spaces)
@pytest.mark.slow_when(case=["delta files", "ordered kappa", *[case for case in PLOTTED_CASES if "part" not in case]])
@pytest.mark.slow_when(case=["appended snapshots", "snapshots in parts"])
def test_of_files_and_tables(lab, case):
    if case in CASES:
        history = Story(lab, CASES[case], f"again {case} {lab.engine}")
        model = history.model
    else:
        plot = Plot(PLOTTED_CASES[case], f"{test_any_order.PLOT_SEED} {case}")
        history, model = EventfulTelling(lab, plot, lab.engine), plot.model()
    history.play()
    assert "landing.visits" in lab.project.rebuild(lab.db, select="kind:landing").kept
    assert_rejects_agree(lab, model)
    assert_agrees(lab, model)
    assert_views_agree(lab, model, read_views(lab, model))
    lab.assert_sound()


@pytest.mark.parametrize("name", FEATURES)
def test_of_change_feeds_and_upserted_tables(lab, name):
    way_class, fixed_features, _ = test_three_ways.WAYS[name]
    way = way_class(lab, TableHistory(3), 3, [*fixed_features, *FEATURES[name], "one load"])
    way.play()
    assert "landing.lines" in lab.project.rebuild(lab.db, select="kind:landing").kept
    assert lab.count("errors.err_lines") == 0
    assert_views_are(lab, expected_views(way.states, is_snapshots=False), way.day_of)
    lab.assert_sound()
