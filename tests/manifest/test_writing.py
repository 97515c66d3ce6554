import pytest
import yaml

from dvflow.manifest.text import expand_variables
from dvflow.manifest.writing import as_yaml


@pytest.mark.parametrize("text", ["${HOME}", "$${", "a\nb: c", "a\u2028b", "\x1b[2J", "'a', \"b\": #c", "no", "😀"])
def test_text_is_written_on_one_line_and_read_back_unchanged(text):
    written = as_yaml([text])
    assert written.isprintable()
    assert expand_variables(yaml.safe_load(written)[0]) == (text, [])
