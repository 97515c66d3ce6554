import os
from datetime import timedelta

import pytest

from dvflow.intake.files import find_files
from dvflow.intake.readiness import deliverable, waiting_for
from dvflow.model.source import FileOrigin


@pytest.mark.parametrize(
    ("template", "marker"),
    [("{name}.done", "a.csv.gz.done"), ("{stem}.ok", "a.ok"), ("_SUCCESS", "_SUCCESS"), ("{stem}", "a")],
)
def test_a_file_waits_for_its_marker_which_is_no_delivery(tmp_path, template, marker):
    origin = FileOrigin("in/*", marker=template)
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / marker).touch()
    assert deliverable(find_files(tmp_path, origin.pattern), origin) == []
    (tmp_path / "in/a.csv.gz").touch()
    (file,) = deliverable(find_files(tmp_path, origin.pattern), origin)
    assert (file.name, waiting_for(file, origin)) == ("in/a.csv.gz", None)
    (tmp_path / "in" / marker).unlink()
    assert f"'{marker}' is not there" in waiting_for(file, origin)


def test_a_file_waits_until_it_has_settled(tmp_path):
    (tmp_path / "new.csv").touch()
    (tmp_path / "old.csv").touch()
    os.utime(tmp_path / "old.csv", (0, 1_709_280_000))
    new, old = find_files(tmp_path, "*")
    origin = FileOrigin("*", settle=timedelta(days=1))
    assert "must rest for 1 day" in waiting_for(new, origin)
    assert waiting_for(old, origin) is None
    assert waiting_for(new, FileOrigin("*")) is None
