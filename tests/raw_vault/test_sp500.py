import random
import shutil
import subprocess
import sys
from datetime import datetime

import pytest

from tests.support import sp500
from tests.support.lab import ROOT, Lab, cli


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    directory = tmp_path_factory.mktemp("sp500")
    lab = Lab(directory, "duckdb", str(directory / "vault.duckdb"))
    assert cli("run", sp500.MANIFEST, "--db", lab.db).code == 0
    return lab


@pytest.fixture(scope="module")
def reference(example):
    return sp500.hashes(example)


def test_the_demo_says_who_was_in_the_index(example):
    command = [sys.executable, ROOT / "examples" / "sp500_members.py", "2020-06-01", "--db", example.db]
    headline, *lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    (members,) = [symbols for date, _, symbols, _ in sp500.expected() if date == datetime(2020, 5, 10)]
    assert {symbol for line in lines if line.startswith(" ") for symbol in line.split()} == members
    assert f"{len(members)} symbols" in headline


@pytest.mark.engines("duckdb", "postgres", "snowflake", "databricks")
@pytest.mark.slow_when(engine=["databricks", "duckdb", "snowflake"])
def test_the_command_loads_the_example_with_the_same_hashes_on_every_engine(lab, reference):
    has_marts = lab.engine != "databricks"
    sp500.copy_manifest(lab, sp500.DATA, has_marts).cli("run")
    sp500.assert_loaded(lab)
    if has_marts:
        sp500.assert_marts_loaded(lab)
    assert sp500.hashes(lab) == reference
    second = lab.cli("run", "--json").json
    assert {unit["status"] for unit in second["units"]} == {"idle"}
    lab.cli("check")


@pytest.mark.slow
def test_shuffled_arrival_gives_the_same_vault(duck, reference):
    sp500.copy_manifest(duck)
    files = sorted(sp500.DATA.glob("*.csv"))
    random.Random(1).shuffle(files)
    (duck.directory / "data").mkdir()
    for start in range(0, 25, 5):
        for file in files[start : start + 5]:
            shutil.copy(file, duck.directory / "data")
        duck.run()
    sp500.assert_loaded(duck)
    sp500.assert_marts_loaded(duck)
    assert sp500.hashes(duck) == reference
    duck.assert_sound()


@pytest.mark.engines("databricks")
@pytest.mark.slow
def test_three_snapshots_have_the_same_hashes_on_spark(lab, duck):
    for one in (lab, duck):
        sp500.copy_manifest(one, with_marts=False)
        for name in ("2012-12-27.csv", "2016-02-23.csv", "2024-12-02.csv"):
            one.write(f"data/{name}", (sp500.DATA / name).read_bytes())
        one.run()
    assert sp500.hashes(lab) == sp500.hashes(duck)
    assert lab.count("vault.vh_sat_company_profile") > 1000
