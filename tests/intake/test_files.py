import hashlib
import os
import subprocess
import sys

import pytest

from dvflow.errors import HeldError
from dvflow.intake.files import find_files


def test_finds_files_in_order_and_leaves_out_the_rest(tmp_path):
    directory = tmp_path / "vault [1]*"
    for name in ["b[x].csv", "a.csv", "deep/er/c.csv", ".hidden.csv", "~$a.csv", ".staging/d.csv", "e.csv/f.txt"]:
        (directory / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / "in" / name).touch()
    names = [file.name for file in find_files(directory, "in/**/*.csv")]
    assert names == ["in/a.csv", "in/b[x].csv", "in/deep/er/c.csv"]


def test_a_name_is_spelled_as_in_the_pattern(tmp_path):
    (tmp_path / "vault").mkdir()
    (tmp_path / "a.csv").write_bytes(b"id\n")
    (relative,) = find_files(tmp_path / "vault", "../*.csv")
    (absolute,) = find_files(tmp_path / "vault", f"{tmp_path}/*.csv")
    assert (relative.name, absolute.name) == ("../a.csv", f"{tmp_path}/a.csv")
    assert relative.digest() == absolute.digest() == hashlib.sha256(b"id\n").hexdigest()


def test_a_replaced_file_is_noticed_despite_its_size_and_time(tmp_path):
    path, other = tmp_path / "a.csv", tmp_path / "other"
    path.write_text("1")
    (file,) = find_files(tmp_path, "*.csv")
    file.ensure_unchanged()
    other.write_text("2")
    os.utime(other, ns=(0, path.stat().st_mtime_ns))
    other.replace(path)
    with pytest.raises(HeldError, match="changed while"):
        file.ensure_unchanged()


def test_a_broken_link_is_found_and_held(tmp_path):
    (tmp_path / "a.csv").symlink_to(tmp_path / "gone")
    (file,) = find_files(tmp_path, "*.csv")
    with pytest.raises(HeldError, match="cannot be read"):
        file.digest()


def test_finding_files_imports_no_engine():
    code = "import sys, dvflow.intake.files, dvflow.intake.timestamps; sys.exit('duckdb' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
