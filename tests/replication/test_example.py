"""examples/change_feed, run with the commands at the top of its manifest."""

import re
import shutil

from tests.support.lab import ROOT, Lab, cli

EXAMPLE = "examples/change_feed"


def test_a_deletion_a_return_and_relationships_that_end(tmp_path, monkeypatch):
    folder = shutil.copytree(ROOT / EXAMPLE, tmp_path / EXAMPLE, ignore=shutil.ignore_patterns("*.duckdb*"))
    lab = Lab(folder, "duckdb", str(folder / "staff.duckdb"))
    monkeypatch.chdir(tmp_path)
    run, history = (cli(*command.split()) for command in re.findall(r"# +dvflow (.*)", lab.path.read_text()))
    assert (run.code, history.code) == (0, 0), run.text + history.text
    assert re.findall(r"dv_status: (\w)", history.out) == ["I", "D", "I"]
    assert "Zoë Lind" in history.out and "Zoe" not in history.out
    spells = lab.rows(
        "SELECT employee_no, team, strftime(dv_start_date, '%x'), strftime(dv_end_date, '%x')"
        " FROM vault.vc_sat_works_in JOIN vault.lnk_works_in USING (dv_hashkey_lnk_works_in)"
        " JOIN vault.hub_employee USING (dv_hashkey_hub_employee) JOIN vault.hub_team USING (dv_hashkey_hub_team)"
        " ORDER BY 1, 3"
    )
    assert spells == [
        ("E1", "SALES", "2024-01-15", "2024-02-19"),
        ("E1", "SUPPORT", "2024-02-19", "9999-12-31"),
        ("E2", "SALES", "2024-01-15", "2024-03-28"),
        ("E2", "SUPPORT", "2024-06-17", "9999-12-31"),
        ("E3", "SUPPORT", "2024-01-16", "2024-04-30"),
    ]
