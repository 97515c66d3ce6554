"""Short histories that random ones were reduced to, or that they reach too seldom."""

from tests.support.agreement import assert_agrees
from tests.support.model import Row
from tests.support.rejects import export
from tests.support.story import CASES, Story
from tests.support.views import assert_rejects_agree


def start_stream(lab):
    story = Story(lab, CASES["kappa"], seed=0)
    story.set_up()
    return story


def assert_ends_well(story):
    story.load_all()
    assert_rejects_agree(story.lab, story.model)
    assert_agrees(story.lab, story.model)
    story.lab.assert_sound()


def test_a_row_that_a_retraction_releases_reaches_hubs_and_links(lab):
    story = start_stream(lab)
    story.deliver([Row("A", "Q", 3, "y", "1")])
    story.deliver([Row("A", "P", 3, "x", "1")])
    story.load_all()
    lab.cli("retract", "--delivery", 1, "--reason", "wrong")
    story.model.retract(0)
    assert_ends_well(story)
    assert lab.rows("SELECT store FROM vault.hub_store WHERE store = 'P'") == [("P",)]


def test_a_settled_conflict_stays_settled_when_other_rows_are_appended(lab):
    story = start_stream(lab)
    story.deliver([Row("A", "P", 3, "x", "1"), Row("A", "P", 3, "y", "1")])
    right, wrong = sorted(export(lab), key=lambda reject: reject["tier"])
    story.dismiss([wrong])
    story.resubmit([right])
    story.deliver([Row("A", "P", 4, "x", "1"), Row("B", "P", 3, "x", "1")])
    assert_ends_well(story)
    assert lab.count("errors.err_visits") == 0
