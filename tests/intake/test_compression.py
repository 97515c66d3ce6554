import bz2
import gzip
import io
import lzma
import tarfile

import pytest

from dvflow.errors import HeldError
from tests.intake.support import read_bytes, source_of

COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress]


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_later_stream_that_is_damaged_does_not_end_the_file(tmp_path, compress):
    first, second = compress(b"id\na\n"), compress(b"b\n")
    assert read_bytes(tmp_path, first + bytes(8) + second + bytes(8), source_of("id")).values == [("a",), ("b",)]
    with pytest.raises(HeldError, match="is damaged"):
        read_bytes(tmp_path, first + b"?" + second[1:], source_of("id"))


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_file_may_unpack_to_the_limit_and_no_more(tmp_path, monkeypatch, compress):
    content = b"id\n" + b"a" * 4096 + b"\n"
    monkeypatch.setattr("dvflow.intake.compression._CHUNK_BYTES", 20)
    monkeypatch.setattr("dvflow.intake.expansion.ALWAYS_ALLOWED_BYTES", len(content))
    monkeypatch.setattr("dvflow.intake.expansion.MAX_RATIO", 10)
    assert read_bytes(tmp_path, compress(content), source_of("id")).values == [("a" * 4096,)]
    with pytest.raises(HeldError, match="expands beyond the limit"):
        read_bytes(tmp_path, compress(content + b"\n"), source_of("id"))
    monkeypatch.setattr("dvflow.intake.expansion.MAX_RATIO", 500)
    assert read_bytes(tmp_path, compress(content + b"b\n"), source_of("id")).values[1] == ("b",)


def tar_archive():
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return stream.getvalue()


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        (gzip.compress(bz2.compress(b"id\na\n")), "a.csv", "compressed twice"),
        (tar_archive(), "a.tgz", "a tar archive"),
        (b"Obj\x01\x04\x14avro.codec", "a.avro", "Avro"),
        ("<?xml version='1.0'?><a/>".encode("utf-16"), "a.csv", "XML or HTML"),
        (b"", "a.jsonl.gz", "is empty"),
    ],
    ids=range(5),
)
def test_a_file_of_another_kind_is_named(tmp_path, data, name, cause):
    with pytest.raises(HeldError, match=cause):
        read_bytes(tmp_path, data, source_of("id"), name)
