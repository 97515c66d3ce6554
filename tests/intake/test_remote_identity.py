"""A remote file that changes is noticed, whatever its storage's listing leaves out."""

from datetime import UTC, datetime
from pathlib import Path

import fsspec
import pytest

from dvflow.intake import files
from dvflow.intake.files import find_files
from tests.support.lab import CUSTOMERS

REMOTE = CUSTOMERS.replace("customers/*", "drop://in/*")
FIRST = "in/2024-01-01.csv"
EIGHT = datetime(2024, 1, 1, 8, tzinfo=UTC)

# What each driver's listing says of a file that was written at eight.
WITH_VERSION = {
    "s3": {"ETag": '"a1"', "LastModified": EIGHT},
    "gcs": {"etag": "CJ=", "generation": "17", "updated": "2024-01-01T08:00:00.000Z", "mtime": EIGHT},
    "abfs": {"etag": '"0x8D"', "last_modified": EIGHT},
    "zip": {"CRC": 77, "date_time": (2024, 1, 1, 8, 0, 0)},
}
WITH_TIME = {
    "sftp": {"time": datetime(2025, 1, 1, tzinfo=UTC), "mtime": EIGHT},
    "smb": {"time": 1.8e9, "mtime": EIGHT.timestamp()},
    "webhdfs": {"modificationTime": 1_704_096_000_000},
    "ftp": {"modify": "20240101080000"},
    "http": {"Last-Modified": "Mon, 01 Jan 2024 08:00:00 GMT"},
    "memory": {"created": EIGHT},
}
WITH_NEITHER = {"dbfs": {}, "old ftp": {"modify": "Jan 01 08:00"}}
LISTINGS = WITH_VERSION | WITH_TIME | WITH_NEITHER


def signatures():
    return [file.signature for file in find_files(Path(), "drop://in/*")]


@pytest.mark.parametrize("driver", LISTINGS)
def test_the_time_is_read_and_the_bytes_decide_unless_there_is_a_version(drop, driver):
    drop.put(FIRST, "Ann", **LISTINGS[driver])
    (file,) = find_files(Path(), "drop://in/*")
    assert file.modified == (None if driver in WITH_NEITHER else datetime(2024, 1, 1, 8))
    assert file.signature.split(":")[:2] == ["3", "None" if driver in WITH_NEITHER else "1704096000000000000"]
    assert signatures() == [file.signature]
    assert bool(drop.opened) == (driver not in WITH_VERSION)
    new_version = {key: "other" for key in ("ETag", "etag", "CRC") if key in LISTINGS[driver]}
    drop.put(FIRST, "Amy", **LISTINGS[driver] | new_version)
    assert signatures() != [file.signature]


@pytest.mark.parametrize("driver", ["ftp", "dbfs"])
def test_a_correction_of_the_same_size_and_time_is_loaded(duck, drop, driver):
    duck.manifest(REMOTE)
    for name in ("Ann", "Amy"):
        drop.put(FIRST, f"id,name\na,{name}\n", **LISTINGS[driver])
        duck.run()
        assert duck.history() == {"A": [(1, name)]}
    duck.assert_sound()


def test_an_edit_in_place_is_noticed_in_memory(tmp_path):
    storage, url = fsspec.filesystem("memory"), f"memory://{tmp_path.name}/a.csv"
    storage.pipe(url, b"Ann")
    before = find_files(Path(), url)[0].signature
    with storage.open(url, "r+b") as stream:
        stream.write(b"Amy")
    assert find_files(Path(), url)[0].signature != before


def test_older_files_that_have_a_time_are_read_one_last_time_and_then_trusted(duck, drop, monkeypatch):
    monkeypatch.setattr(files, "_NEWEST_FILES_COMPARED", 1)
    duck.manifest(REMOTE)
    drop.put(FIRST, "id,name\na,Ann\n", modify="20240101080000")
    duck.run()
    drop.put(FIRST, "id,name\na,Amy\n", modify="20240101080000")
    drop.put("in/2024-01-02.csv", "id,name\nb,Bob\n", modify="20240102080000")
    duck.run()
    assert duck.history()["A"] == [(1, "Amy")]
    drop.opened.clear()
    duck.run()
    assert drop.opened == ["in/2024-01-02.csv"]


@pytest.mark.parametrize(
    ("driver", "stored", "is_read"),
    [("s3", '14:"a1"', False), ("sftp", "14:2024-01-01 08:00:00", True), ("ftp", "14:None", True)],
)
def test_a_signature_of_the_first_release_causes_no_reload(duck, drop, driver, stored, is_read):
    duck.manifest(REMOTE)
    drop.put(FIRST, "id,name\na,Ann\n", **LISTINGS[driver])
    duck.run()
    duck.sql(f"UPDATE dvflow.arrivals SET signature = '{stored}'")
    drop.opened.clear()
    assert duck.run().units[0].rows_read == 0
    assert bool(drop.opened) == is_read
    assert duck.count("dvflow.deliveries") == 1
