"""Version 0.1 guessed encodings. What it loaded so stays as it is, and what it misread can be put right."""

import gzip
import shutil

import pytest

from dvflow.operations.probes import schema_drift
from tests.released.vaults import FORMAT_1, answers, restore, stored_rows

CODE_PAGES = FORMAT_1.with_name("format_1_code_pages")
SOURCES = ("customers", "visits", "towns")
MISREAD = "towns/2024-01-01.csv"


def add_setting(lab, setting, sources=SOURCES):
    for source in sources:
        lab.edit(f"    files: {source}/", f"    {setting}\n    files: {source}/")


def delivered(lab):
    return [file for source in SOURCES for file in (lab.directory / source).rglob("*.csv*")]


def touch(file):
    file.touch()


def move(file):
    (file.parent / "archive").mkdir(exist_ok=True)
    file.rename(file.parent / "archive" / file.name)


def compress(file):
    file.with_name(f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
    file.unlink()


def archive(file):
    """Move, rename and compress it between two runs."""
    (file.parent / "archive").mkdir(exist_ok=True)
    compress(file.rename(file.parent / "archive" / f"old_{file.name}"))


def copy(file):
    shutil.copyfile(file, file.with_name(f"copy_of_{file.name}"))


def state(lab):
    return stored_rows(lab), [lab.count(f"landing.{source}") for source in SOURCES]


def assert_nothing_new(lab, before):
    """Restoring gives each file a new time, so even the first look finds that all of them may have changed."""
    workspace = lab.workspace
    with workspace.reading(lab.db) as session:
        drifts = [schema_drift(session, model) for model in workspace.source_models()]
    assert [(drift.held, drift.new_columns) for drift in drifts] == [((), ())] * len(SOURCES)
    lab.run()
    assert state(lab) == before


STEPS = {"one by one": [compress, move], "at once": [archive], "copied": [touch, copy, compress]}
SETTINGS = {"none": [], "encoding": ["read: {encoding: cp1250}"], "parts": ["parts: true"]}
SETTINGS["both"] = SETTINGS["encoding"] + SETTINGS["parts"]
QUICK = [("one by one", "parts")]


@pytest.mark.parametrize(
    ("steps", "settings"),
    [
        pytest.param(steps, settings, marks=() if (steps, settings) in QUICK else pytest.mark.slow)
        for steps in STEPS
        for settings in SETTINGS
    ],
)
def test_no_file_that_has_loaded_lands_again_or_is_held(duck, steps, settings):
    before = state(restore(duck, CODE_PAGES))
    for setting in SETTINGS[settings]:
        add_setting(duck, setting)
    for step in STEPS[steps]:
        for file in delivered(duck):
            step(file)
        assert_nothing_new(duck, before)


@pytest.mark.slow
def test_no_command_reads_a_file_that_has_loaded(duck):
    before = answers(restore(duck, CODE_PAGES))
    assert [source["held"] for source in duck.cli("status", "--json").json["sources"]] == [[], [], []]
    duck.cli("backfill", "--from", "2024-01-01", "--to", "2024-02-01", "--dry-run")
    duck.cli("backfill", "--from", "2024-01-01", "--to", "2024-02-01", "--replay")
    add_setting(duck, "read: {encoding: cp1250}")
    for command in ("diff", "deploy --dry-run", "run", "drift", "profile", "check", "rebuild --select source:towns"):
        duck.cli(*command.split())
    after = answers(duck)
    assert {name: after[name] for name in before} == before


def test_a_new_file_is_held_until_its_encoding_is_stated(duck):
    restore(duck, CODE_PAGES).write("customers/2024-01-04.csv", "id,name\nc3,Noël\n".encode("cp1252"))
    (held,) = duck.run(expect=3, select="source:customers").held
    assert held.path == "customers/2024-01-04.csv"
    assert "read.encoding" in held.reason
    add_setting(duck, "read: {encoding: cp1252}", ["customers"])
    duck.run(select="source:customers")
    assert duck.history() == {
        "C1": [(1, "Zoë"), (2, "Zoë Ágh")],
        "C2": [(1, "José"), (3, "José Muñoz")],
        "C3": [(4, "Noël")],
    }


@pytest.mark.slow
def test_a_correction_must_come_again_after_the_delivery_that_it_corrected(duck):
    """A copy ranks after all that has landed."""
    restore(duck, CODE_PAGES)
    correction = duck.write("customers/2024-01-01_v2.csv", "\ufeffid,name\nc2,Josef\n")
    duck.run(select="source:customers")
    add_setting(duck, "read: {encoding: cp1252}", ["customers"])
    duck.cli("retract", "--source", "customers", "--delivery", "2024-01-01.csv", "--reason", "Misread")
    for file, name in [(correction.with_name("2024-01-01.csv"), "José"), (correction, "Josef")]:
        copy(file)
        duck.run(select="source:customers")
        assert duck.history()["C2"][0] == (1, name)


def by_a_copy(lab):
    add_setting(lab, "read: {encoding: cp1250}", ["towns"])
    shutil.copyfile(lab.directory / MISREAD, lab.directory / "towns/2024-01-01_again.csv")


def by_converting(lab):
    lab.write(MISREAD, (lab.directory / MISREAD).read_bytes().decode("cp1250"))


def town_answers(lab):
    """A hub's and a link's other columns describe the first load."""
    return (
        lab.rows("SELECT town_id FROM vault.hub_town ORDER BY 1"),
        lab.rows("SELECT dv_hashkey_lnk_mayor FROM vault.lnk_mayor ORDER BY 1"),
        lab.history("sat_town", "river", "town"),
        lab.history("sat_town_status", "dv_status", "town"),
    )


@pytest.mark.engines("duckdb", "postgres")
@pytest.mark.parametrize("land_again", [by_a_copy, by_converting])
@pytest.mark.slow_when(land_again=[by_converting])
@pytest.mark.slow_when(engine=["postgres"])
def test_a_misread_delivery_is_put_right(lab, land_again):
    restore(lab, CODE_PAGES)
    assert town_answers(lab)[0] == [("RADOM",), ("£ÓDŸ",), ("ŁÓDŹ",)]
    lab.cli("retract", "--source", "towns", "--delivery", MISREAD, "--reason", "Read as Windows-1252")
    land_again(lab)
    lab.run()
    keys, links, rivers, statuses = town_answers(lab)
    assert rivers == {"RADOM": [(1, "Mleczna")], "ŁÓDŹ": [(1, "Łódka")]}
    assert statuses == {"RADOM": [(1, "I")], "ŁÓDŹ": [(1, "I")]}

    lab.cli("rebuild", "--select", "source:towns")
    keys, links, *histories = town_answers(lab)
    assert keys == [("RADOM",), ("ŁÓDŹ",)]
    assert len(links) == 2
    assert histories == [rivers, statuses]
    lab.assert_sound()
