"""Short histories that random ones were reduced to, or that they reach too seldom."""

import os

import pytest

from tests.support.lab import CUSTOMERS
from tests.support.rejects import export, resubmit

ALIASED = CUSTOMERS.replace("name: text", "name: {type: text, aliases: [full_name]}")
PARTS = CUSTOMERS.replace("delivery: delta", "parts: true")
VISITS = """
name: shop
badges: [{badge: web}]
sources:
  - name: visits
    badge: web
    table: raw.visits
    mode: kappa
    applied_timestamp: {column: seen_at}
    columns: {customer_id: text, store: text, name: text, seen_at: timestamp}
hubs: [{name: customer, business_key: customer_id}, {name: store, business_key: store}]
hub_sources: [{hub: customer, source: visits, bk_column: customer_id}, {hub: store, source: visits, bk_column: store}]
satellites: [{name: profile, parent: customer, source: visits, attributes: [name]}]
"""


def start_visits(lab, manifest=VISITS):
    lab.manifest(manifest)
    columns = "customer_id TEXT, store TEXT, name TEXT, seen_at TIMESTAMP"
    lab.sql("CREATE SCHEMA raw", f"CREATE TABLE raw.visits ({columns})")


def append(lab, *visits, select=None):
    """Append each (store, name) as a visit of one customer at one time, and run."""
    values = [f"('a', '{store}', '{name}', '2024-01-01')" for store, name in visits]
    lab.sql(f"INSERT INTO raw.visits VALUES {', '.join(values)}")
    lab.run(select=select)


def send(lab, version, *lines, header="id,name", modified=0):
    path = lab.deliver(1, *lines, header=header, suffix=f"_v{version}")
    os.utime(path, (1_700_000_000 + modified,) * 2)
    lab.cli("run", expect=None)


def retract(lab, delivery):
    lab.cli("retract", "--delivery", delivery, "--reason", "wrong")


def move_folder(lab):
    (lab.directory / "customers").rename(lab.directory / "moved")
    lab.edit("files: customers/", "files: moved/")


def final_history(lab):
    lab.run()
    return lab.history()


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_row_that_a_retraction_releases_reaches_the_hubs(lab):
    start_visits(lab)
    append(lab, ("Q", "wrong"), select="kind:landing")
    append(lab, ("P", "right"))
    retract(lab, 1)
    assert final_history(lab) == {"A": [(1, "right")]}
    assert lab.rows("SELECT store FROM vault.hub_store") == [("P",)]


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_settled_conflict_stays_settled_when_other_rows_are_appended(lab):
    start_visits(lab)
    append(lab, ("P", "right"), ("P", "wrong"))
    resubmit(lab, [reject for reject in export(lab) if reject["name"] == "right"])
    lab.sql("INSERT INTO raw.visits VALUES ('a', 'P', 'later', '2024-01-02'), ('b', 'P', 'other', '2024-01-01')")
    assert final_history(lab) == {"A": [(1, "right"), (2, "later")], "B": [(1, "other")]}


@pytest.mark.parametrize("runs_between", [True, False])
@pytest.mark.slow_when(engine=["snowflake"])
def test_a_resubmitted_row_meets_the_rows_that_no_run_has_read_yet(lab, runs_between):
    start_visits(lab)
    append(lab, ("P", "right"), ("P", "wrong"))
    right = [reject for reject in export(lab) if reject["name"] == "right"]
    lab.sql("INSERT INTO raw.visits VALUES ('a', 'Q', 'wrong', '2024-01-01')")
    if runs_between:
        lab.run()
    resubmit(lab, right)
    assert final_history(lab) == {"A": [(1, "right")]}


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_member_loses_the_padding_of_a_retracted_row(lab):
    start_visits(lab, VISITS.replace("attributes:", "type: multi_active, sequence: [store], attributes:"))
    append(lab, ("P", " Ann"))
    append(lab, ("P", "Ann"), ("Q", "Bob"))
    retract(lab, 1)
    assert final_history(lab) == {"A": [(1, "Ann"), (1, "Bob")]}


def test_a_state_loses_the_padding_of_a_row_that_a_later_one_gets_trapped(duck):
    start_visits(duck, VISITS.replace("mode: kappa", "mode: kappa\n    order_by: [store]"))
    append(duck, ("P", "Ann"), ("Q", " Ann"))
    append(duck, ("Q", "Bob"))
    assert duck.history() == {"A": [(1, "Ann")]}


def test_a_delivery_that_only_a_satellite_had_loaded_leaves_no_finding_once_it_is_retracted(duck):
    start_visits(duck)
    append(duck, ("P", "wrong"), select=["kind:landing", "sat_profile"])
    retract(duck, 1)
    assert final_history(duck) == {}
    duck.assert_sound()


def test_held_files_of_the_same_bytes_keep_their_ranks(duck):
    duck.manifest(CUSTOMERS)
    send(duck, 1, "a,red", "b,red", header="id,full_name", modified=2)
    send(duck, 2, "a,blue")
    send(duck, 3, "a,red", "b,red", header="id,full_name", modified=1)
    duck.manifest(ALIASED).run()
    retract(duck, "2024-01-01_v3.csv")
    assert final_history(duck) == {"A": [(1, "blue")], "B": [(1, "red")]}


def test_held_files_of_the_same_bytes_keep_their_ranks_when_the_folder_moves(duck):
    duck.manifest(CUSTOMERS)
    send(duck, 1, "a,red", header="id,full_name")
    send(duck, 2, "a,blue")
    send(duck, 3, "a,red", header="id,full_name")
    send(duck, 4, "a,green")
    move_folder(duck.manifest(ALIASED))
    assert final_history(duck) == {"A": [(1, "green")]}


def test_a_held_file_is_mended_and_its_folder_moves_before_the_next_run(duck):
    duck.manifest(CUSTOMERS)
    send(duck, 1, "broken", header="other")
    duck.deliver(1, "a,red", suffix="_v1")
    move_folder(duck)
    assert final_history(duck) == {"A": [(1, "red")]}


def test_a_part_is_corrected_and_its_folder_moves_before_the_next_run(duck):
    duck.manifest(PARTS)
    send(duck, 1, "a,red")
    duck.deliver(1, "a,blue", suffix="_v1")
    move_folder(duck)
    assert final_history(duck) == {"A": [(1, "blue")]}


def test_a_held_copy_takes_back_no_correction_that_came_after_it(duck):
    duck.manifest(CUSTOMERS)
    send(duck, 1, "a,red", "b,red", header="id,full_name")
    send(duck, 2, "a,red", "b,red", header="id,full_name")
    send(duck, 3, "a,blue")
    duck.manifest(ALIASED).run()
    retract(duck, "2024-01-01_v1.csv")
    assert final_history(duck) == {"A": [(1, "blue")]}


@pytest.mark.parametrize(("held_day", "expected"), [(1, [(1, "red")]), (2, [(2, "blue")])])
def test_a_copy_waits_to_see_whether_a_held_file_corrects_its_original(duck, held_day, expected):
    dated_by_column = CUSTOMERS.replace("filename", "{column: at}").replace("id: text", "id: text\n      at: date")
    duck.manifest(dated_by_column)
    send(duck, 1, "a,red,2024-01-01", header="id,name,at")
    send(duck, 2, f"a,blue,2024-01-0{held_day}", header="id,full_name,at")
    send(duck, 3, "a,red,2024-01-01", header="id,name,at")
    assert "2024-01-01_v2.csv" in duck.run(expect=3).held[-1].reason
    retract(duck, "2024-01-01_v1.csv")
    duck.edit("name: text", "name: {type: text, aliases: [full_name]}")
    assert final_history(duck) == {"A": expected}


def test_a_copy_is_held_no_more_once_the_held_file_is_sent_again(duck):
    duck.manifest(CUSTOMERS)
    send(duck, 1, "a,red")
    send(duck, 2, "broken", header="other")
    send(duck, 3, "a,red")
    duck.deliver(1, "a,blue", suffix="_v2")
    assert final_history(duck) == {"A": [(1, "blue")]}


def test_a_file_that_takes_back_a_retracted_correction_is_a_delivery_of_its_own(duck):
    duck.manifest(CUSTOMERS)
    send(duck, 1, "a,red")
    send(duck, 2, "a,blue")
    retract(duck, "2024-01-01_v2.csv")
    send(duck, 3, "a,red")
    retract(duck, "2024-01-01_v1.csv")
    assert final_history(duck) == {"A": [(1, "red")]}


def test_a_part_is_corrected_after_a_correction_was_retracted(duck):
    duck.manifest(PARTS)
    send(duck, 1, "a,red")
    send(duck, 1, "a,wrong")
    retract(duck, 2)
    send(duck, 1, "a,blue")
    assert final_history(duck) == {"A": [(1, "blue")]}


def test_a_further_part_does_not_bring_retracted_parts_back(duck):
    duck.manifest(PARTS)
    send(duck, 1, "a,wrong")
    retract(duck, 1)
    send(duck, 2, "b,right")
    assert "retracted" in duck.run(expect=3).held[0].reason
    (duck.directory / "customers/2024-01-01_v1.csv").unlink()
    assert final_history(duck) == {"B": [(1, "right")]}


def test_a_corrected_part_does_not_bring_a_dismissed_part_back(duck):
    duck.manifest(PARTS)
    send(duck, 1, "a,red")
    send(duck, 2, "b,unwanted", header="id,full_name")
    duck.cli("dismiss", "--delivery", "2024-01-01_v2.csv", "--reason", "not ours")
    duck.edit("name: text", "name: {type: text, aliases: [full_name]}")
    send(duck, 1, "a,blue")
    assert final_history(duck) == {"A": [(1, "blue")]}


def test_a_link_that_loaded_a_retracted_delivery_before_its_hubs_has_no_orphans(duck):
    participants = "[{hub: customer, bk_column: customer_id}, {hub: store, bk_column: store}]"
    start_visits(duck, f"{VISITS}links: [{{name: visit, source: visits, participants: {participants}}}]\n")
    for number, (customer, loads_link) in enumerate((("linked", True), ("unlinked", False)), 1):
        duck.sql(f"INSERT INTO raw.visits VALUES ('{customer}', 's', 'x', '2024-01-01')")
        duck.run(select=["kind:landing", "kind:link"] if loads_link else "kind:landing")
        retract(duck, 2 * number - 1)
        duck.run()
    assert duck.rows("SELECT customer_id FROM vault.hub_customer") == [("LINKED",)]
    duck.assert_sound()
