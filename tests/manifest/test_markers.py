from tests.support import feeds


def test_a_marker_in_a_protected_column_is_refused_with_a_remedy_that_keeps_the_values(duck):
    column = "item: {type: text, obfuscate: first(2), unchanged_marker: same}"
    duck.manifest(feeds.FEED.replace("item: text", column))
    assert "Have the tool send every value" in duck.cli("run", expect=2).text
