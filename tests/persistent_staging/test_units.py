import hashlib

import pytest

from tests.support.family import FAMILY, create, snapshot, versions
from tests.support.lab import cli
from tests.support.rejects import export, resubmit

EVERYWHERE = pytest.mark.engines("duckdb", "postgres", "snowflake", "databricks")


@EVERYWHERE
@pytest.mark.slow_when(engine=["databricks"])
def test_changes_deletes_and_a_late_snapshot(lab):
    snapshot(create(lab.manifest(FAMILY)), 1, a="x", b="x")
    snapshot(lab, 3, a="x")
    lab.run()
    assert versions(lab) == [("a", 1, "x"), ("b", 1, "x"), ("b", 3, "gone")]
    snapshot(lab, 2, a="y", b="x")
    lab.run()
    assert versions(lab, "stage_items") == [("a", 2, "y"), ("a", 3, "x")]
    assert versions(lab) == [("a", 1, "x"), ("a", 2, "y"), ("a", 3, "x"), ("b", 1, "x"), ("b", 3, "gone")]
    assert (
        lab.value("SELECT dv_hashkey FROM staging.psa_items WHERE name = 'y'") == hashlib.sha1(b"DEFAULT||A").digest()
    )
    lab.assert_sound()


def test_modes_filters_roles_and_key_groups(lab):
    groups = "[{name: item, columns: id}, {name: shelf, columns: shelf}, {name: stocked, hubs: [item, shelf]}]"
    options = (
        f"staging_mode: all, filter: \"name <> 'skip'\", high_water_mark: seen, normalise_key: [collapse],"
        f" key_groups: {groups}, system_columns: {{audit_id: batch}}"
    )
    create(lab.manifest(FAMILY.replace("detect_deletes: true", options).replace("full", "delta")))
    snapshot(lab, 2, **{"a  b": "x", "c": "skip"})
    lab.run(run_id="first")
    snapshot(lab, 3, **{"a b": "x", "d": "x"})
    lab.run()
    assert [row[:2] for row in versions(lab, "stage_items") if row[1] == 3] == [("a b", 3), ("d", 3)]
    assert versions(lab) == [("a  b", 2, "x"), ("d", 3, "x")]
    assert (
        lab.value("SELECT stocked_hk FROM staging.psa_items WHERE batch = 'first'")
        == hashlib.sha1(b"DEFAULT||a b||DEFAULT||s1").digest()
    )


def test_files_fill_it_and_it_feeds_a_vault(duck):
    fed = """\
  - name: history
    badge: erp
    table: staging.psa_items
    applied_timestamp: {column: applied}
    columns: {id: text, name: text, applied: {type: timestamp, aliases: [dv_applied_timestamp]}}
hubs: [{name: customer, business_key: customer_id}]
hub_sources: [{hub: customer, source: history, bk_column: id}]
satellites: [{name: profile, parent: customer, source: history, attributes: [name]}]
"""
    duck.manifest(FAMILY.replace("table: raw.items", "files: customers/*") + fed)
    header = "id,name,shelf,seen"
    duck.deliver(1, "a,x,,2024-01-01", "b,x,,2024-01-01", header=header)
    duck.deliver(2, "a,y,,2024-01-02", "b,1,,2024-01-02", "b,2,,2024-01-02", header=header)
    assert duck.run().rows_trapped == 2
    assert duck.history() == {"A": [(1, "x"), (2, "y")], "B": [(1, "x")]}
    assert "cannot do" in cli("validate", duck.path, "--dialect", "fabric").err


@pytest.mark.parametrize("deletes", ["true", "false"])
@pytest.mark.slow_when(engine=["snowflake"], deletes=["true"])
@pytest.mark.slow_when(engine=["snowflake"])
def test_a_corrected_snapshot_withdraws_its_rows(lab, deletes):
    lab.manifest(FAMILY.replace("table: raw.items", "files: customers/*").replace("true", deletes))

    def deliver(number, *rows):
        lab.deliver(number, *(f"{row},,2024-01-0{number}" for row in rows), header="id,name,shelf,seen")

    deliver(1, "a,x", "b,x")
    deliver(2, "a,x", "b,wrong", "c,wrong")
    deliver(3, "a,x", "b,wrong")
    lab.run()
    deliver(2, "a,x")
    lab.run()
    in_force = {(id, number): name for id, number, name in versions(lab)}
    assert [in_force["b", 2], in_force["b", 3]] == ["gone" if deletes == "true" else "x", "wrong"]
    assert (in_force["c", 2], [key for key in in_force if key[0] == "a"]) == ("gone", [("a", 1)])


def from_files(lab, options, delivery="full"):
    manifest = FAMILY.replace("table: raw.items", "files: customers/*").replace("full", delivery)
    lab.manifest(manifest.replace("detect_deletes: true", options).replace("shelf: text", "shelf: integer"))

    def load(number, *rows):
        lines = (row if row.count(",") == 3 else f"{row},2024-01-0{number}" for row in rows)
        lab.deliver(number, *lines, header="id,name,shelf,seen")
        lab.run()
        return {(id, applied): name for id, applied, name in versions(lab)}

    return load


@pytest.mark.engines("duckdb", "postgres")
@pytest.mark.slow_when(engine=["duckdb"])
def test_a_reject_suspends_deletes_only_in_its_own_snapshot(lab):
    load = from_files(lab, "detect_deletes: true")
    load(1, "a,x,1", "b,x,1", "c,x,1", "c,undated,1,junk")
    assert ("b", 2) not in load(2, "a,x,1", ",garbled,1,junk")
    assert load(2, "a,x,1")["b", 2] == load(2, "a,x,1")["c", 2] == "gone"
    assert load(3, "d,x,trapped")["a", 3] == "gone"
    lab.assert_sound()
    lab.sql("DELETE FROM staging.psa_items WHERE id = 'b'")
    assert [(one.check, one.count) for one in lab.project.check(lab.db)] == [("missing_rows", 2)]


def test_the_mark_skips_no_null_resubmitted_or_correcting_row(duck):
    load = from_files(duck, "high_water_mark: shelf", "delta")
    load(1, "a,x,5", ",keyless,4")
    assert set(load(2, "b,x,", "below,x,1", "c,x,9999")) == {("a", 1), ("b", 2), ("c", 2)}
    load(2, "c,x,6")
    assert ("d", 3) in load(3, "d,x,7")
    resubmit(duck, [row | {"id": "e"} for row in export(duck)])
    assert ("e", 1) in load(4, "d,x,7")


@pytest.mark.engines("duckdb", "postgres")
def test_a_correction_that_the_filter_leaves_out_withdraws_the_row(lab):
    load = from_files(lab, "filter: \"name <> 'draft'\"", "delta")
    load(1, "a,x,1", "b,x,1")
    load(2, "a,y,1")
    assert load(2, "a,draft,1") == {("a", 1): "x", ("a", 2): "x", ("b", 1): "x"}
    lab.assert_sound()


def test_an_edit_of_the_filter_applies_to_all_history_at_once(duck):
    load = from_files(duck, "filter: \"name <> 'p'\"", "delta")
    load(2, "a,p,1", "b,q,1")
    duck.edit("'p'", "'q'")
    duck.run()
    assert versions(duck) == [("a", 2, "p"), ("b", 2, "q"), ("b", 2, "gone")]
    duck.assert_sound()


def test_a_trapped_row_that_is_appended_to_a_snapshot_takes_its_delete_back(duck):
    create(duck.manifest(FAMILY + "    checks: [{column: name, accepted_values: [x]}]\n"))
    for number, names in ((1, {"a": "x", "b": "x"}), (2, {"a": "x"}), (2, {"b": "trapped"})):
        snapshot(duck, number, **names)
        duck.run()
    assert versions(duck)[-2:] == [("b", 2, "gone"), ("b", 2, "x")]


@pytest.mark.engines("duckdb", "postgres")
@pytest.mark.parametrize(("delivery", "deletes"), [("full", "true"), ("delta", "false")])
@pytest.mark.slow_when(engine=["duckdb"])
def test_a_retracted_delivery_is_withdrawn_and_stays_so(lab, delivery, deletes):
    load = from_files(lab, f"detect_deletes: {deletes}", delivery)
    load(1, "a,x,1", "b,x,1")
    load(3, "a,wrong,1", "c,wrong,1")
    load(4, "a,wrong,1", "b,x,1")
    lab.cli("retract", "--delivery", "2024-01-03.csv", "--reason", "test data")
    lab.run()
    in_force = {(id, applied): name for id, applied, name in versions(lab)}
    assert [in_force["a", 3], in_force["a", 4], in_force["c", 3]] == ["x", "wrong", "gone"]
    assert in_force.get(("b", 3), "x") == "x"
    lab.assert_sound()

    after_a_late_one = load(2, "a,y,1", "b,x,1")
    assert [after_a_late_one["a", number] for number in (1, 2, 3, 4)] == ["x", "y", "y", "wrong"]
    lab.assert_sound()


def test_nothing_is_retracted_once_the_rows_that_followed_are_gone(duck):
    load = from_files(duck, "detect_deletes: true")
    load(1, "a,x,1")
    load(2, "a,y,1")
    duck.sql("DELETE FROM landing.items WHERE name = 'y'")
    refusal = duck.cli("retract", "--delivery", "2024-01-01.csv", "--reason", "test data", expect=1)
    assert "no longer known" in refusal.err


@pytest.mark.parametrize("recipe", ["dvflow", "dvos"])
def test_a_trapped_row_is_no_deletion_under_any_recipe(duck, recipe):
    """The recipes spell a timestamp differently, so the key has one."""
    manifest = FAMILY.replace("table: raw.items", "files: customers/*").replace("key: [id]", "key: [id, made]")
    duck.manifest(manifest.replace("shelf: text", "made: timestamp, size: integer") + f"hash: {{recipe: {recipe}}}")
    header = "id,name,made,size,seen"
    duck.deliver(1, "a,x,2020-01-01,1,2024-01-01", "b,x,2020-01-01,1,2024-01-01", header=header)
    duck.deliver(2, "a,x,2020-01-01,big,2024-01-02", "b,x,2020-01-01,1,2024-01-02", header=header)
    duck.run()
    assert duck.count("errors.err_items") == 1
    assert versions(duck) == [("a", 1, "x"), ("b", 1, "x")]
    duck.assert_sound()
