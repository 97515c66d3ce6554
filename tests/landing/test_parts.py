"""A snapshot that comes in several files."""

import pytest

from tests.support.lab import FULL_CUSTOMERS

PARTS = FULL_CUSTOMERS.replace("    delivery: full\n", "    delivery: full\n    parts: true\n")


def present(lab):
    """By business key: (day, "I" or "D")."""
    return lab.history("sat_status", "dv_status")


def first_day(lab, manifest=PARTS):
    lab.manifest(manifest)
    lab.deliver(1, "a,Ann", "b,Bob", "c,Cat")
    lab.run()


ONLY_C_IS_GONE = {"A": [(1, "I")], "B": [(1, "I")], "C": [(1, "I"), (2, "D")]}


@pytest.mark.parametrize("runs_between", [True, False])
@pytest.mark.slow_when(engine=["snowflake"], runs_between=[False])
@pytest.mark.slow_when(engine=["snowflake"])
def test_the_parts_of_one_time_are_one_snapshot(lab, runs_between):
    first_day(lab)
    lab.deliver(2, "a,Anna", suffix="_p0")
    if runs_between:
        lab.run()
    lab.deliver(2, "b,Bob", suffix="_p1")
    lab.deliver(2, suffix="_p2")
    lab.run()
    assert present(lab) == ONLY_C_IS_GONE
    assert lab.history()["A"] == [(1, "Ann"), (2, "Anna")]
    lab.assert_sound()


@pytest.mark.parametrize("runs_between", [True, False])
@pytest.mark.slow_when(engine=["snowflake"])
def test_without_the_setting_full_files_that_share_no_key_are_held(lab, runs_between):
    first_day(lab, FULL_CUSTOMERS)
    lab.deliver(2, "a,Ann", suffix="_p0")
    if runs_between:
        lab.run()
    lab.deliver(2, "b,Bob", suffix="_p1")
    held = lab.run(expect=3).held
    assert len(held) == (1 if runs_between else 2) and "'parts: true'" in held[0].reason
    lab.manifest(PARTS).run()
    assert present(lab) == ONLY_C_IS_GONE
    lab.assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_changed_part_corrects_the_snapshot_and_the_other_parts_stay(lab):
    first_day(lab)
    lab.deliver(2, "a,Ann", suffix="_p0")
    lab.deliver(2, "b,Bob", "c,Cat", suffix="_p1")
    lab.run()
    lab.deliver(2, "b,Bobby", suffix="_p1")
    lab.run()
    assert present(lab) == ONLY_C_IS_GONE
    assert lab.history()["B"] == [(1, "Bob"), (2, "Bobby")]
    lab.assert_sound()


def test_one_faulty_part_holds_all_and_all_are_dismissed_together(duck):
    first_day(duck)
    duck.deliver(2, "a,Ann", suffix="_p0")
    duck.deliver(2, "b", header="id", suffix="_p1")
    duck.deliver(3, "a,Ann", "b,Bob", "c,Cathy")
    assert len(duck.run(expect=3).held) == 2
    assert present(duck) == {key: [(1, "I")] for key in "ABC"}
    duck.cli("dismiss", "--delivery", "2024-01-02_p1.csv", "--reason", "broken")
    duck.run()
    assert duck.history()["C"] == [(1, "Cat"), (3, "Cathy")]


def test_retracting_one_part_retracts_the_whole_snapshot(duck):
    first_day(duck)
    duck.deliver(2, "a,Anna", suffix="_p0")
    duck.run()
    duck.deliver(2, "b,Bobby", suffix="_p1")
    duck.run()
    duck.cli("retract", "--delivery", "2024-01-02_p1.csv", "--reason", "wrong")
    duck.run()
    assert duck.history() == {"A": [(1, "Ann")], "B": [(1, "Bob")], "C": [(1, "Cat")]}
    assert present(duck) == {key: [(1, "I")] for key in "ABC"}


@pytest.mark.parametrize("runs_between", [True, False])
@pytest.mark.engines("duckdb", "postgres", "snowflake", "databricks")
@pytest.mark.slow_when(engine=["databricks", "snowflake"])
def test_rows_that_conflict_across_parts_are_all_trapped(lab, runs_between):
    first_day(lab)
    lab.deliver(2, "a,Anna", "b,Bob", suffix="_p0")
    if runs_between:
        lab.run()
    lab.deliver(2, "a,Annie", suffix="_p1")
    lab.run()
    assert sorted(lab.rows("SELECT name FROM errors.err_customers")) == [("Anna",), ("Annie",)]
    assert lab.history()["A"] == [(1, "Ann")]
    assert present(lab) == ONLY_C_IS_GONE
    lab.assert_sound()


def test_a_folder_that_is_written_anew_replaces_the_snapshot_only_with_a_marker(duck):
    first_day(duck)
    old = [duck.deliver(2, "a,Ann", suffix="_x0"), duck.deliver(2, "b,Bob", "c,Cat", suffix="_x1")]
    duck.run()
    for path in old:
        path.unlink()
    duck.deliver(2, "a,Anna", "b,Bob", suffix="_y0")
    assert "'marker'" in duck.run(expect=3).held[0].reason
    duck.edit("    parts: true\n", "    parts: true\n    marker: _SUCCESS\n")
    duck.write("customers/_SUCCESS", "")
    duck.run()
    assert present(duck) == ONLY_C_IS_GONE
    assert duck.history()["A"] == [(1, "Ann"), (2, "Anna")]


def test_a_part_extends_a_snapshot_whose_earlier_parts_were_archived(duck):
    first_day(duck)
    archived = duck.deliver(2, "a,Ann", suffix="_p0")
    duck.run()
    archived.unlink()
    duck.deliver(2, "b,Bob", suffix="_p1")
    duck.run()
    assert present(duck) == ONLY_C_IS_GONE


def test_parts_that_are_dated_by_a_column(duck):
    duck.manifest(PARTS.replace("filename", "{column: at}").replace("id: text", "id: text\n      at: date"))
    duck.write("customers/one.csv", "id,name,at\na,Ann,2024-01-01\nb,Bob,2024-01-01\nc,Cat,2024-01-01\n")
    duck.write("customers/two.csv", "id,name,at\na,Ann,2024-01-02\n")
    duck.write("customers/three.csv", "id,name,at\nb,Bob,2024-01-02\n")
    duck.run()
    assert present(duck) == ONLY_C_IS_GONE
    duck.write("customers/mixed.csv", "id,name,at\na,Ann,2024-01-03\nb,Bob,2024-01-04\n")
    assert "do not have one applied timestamp" in duck.run(expect=3).held[0].reason


def test_known_parts_that_are_dated_by_a_column_are_not_read_under_new_settings(duck):
    manifest = PARTS.replace("filename", "{column: at}").replace("id: text", "id: text\n      at: date")
    duck.manifest(manifest.replace("    columns:", "    read: {encoding: cp1252}\n    columns:"))
    old = duck.write("customers/one.csv", "id,name,at\na,Zoë,2024-01-01\n".encode("cp1252"))
    duck.run()
    duck.manifest(manifest)
    duck.write("customers/copy.csv", old.read_bytes())
    old.rename(old.with_name("moved.csv"))
    duck.write("customers/two.csv", "id,name,at\nb,Noël,2024-01-01\n")
    duck.run()
    assert duck.history() == {"A": [(1, "Zoë")], "B": [(1, "Noël")]}
    assert duck.count("landing.customers") == 2
