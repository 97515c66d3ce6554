"""What a rebuild takes along, keeps, protects and refuses."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dvflow import DvflowError
from tests.support import bank
from tests.support.lab import CUSTOMERS
from tests.support.remodelling import answers

HEADER = "id,name,credit"
SECOND_SOURCE = """\
  - {name: leads, badge: crm, files: leads/*, applied_timestamp: filename, columns: {id: text, name: text}}
hubs:"""


def add_leads(lab):
    lab.edit("hubs:", SECOND_SOURCE)
    lab.edit("hub_sources: [", "hub_sources: [{hub: customer, source: leads, bk_column: id}, ")
    lab.edit("satellites:\n", "satellites:\n  - {name: lead, parent: customer, source: leads, attributes: [name]}\n")
    lab.deliver(1, "z,Zoe", source="leads")
    lab.run()


def everything(lab, *tables):
    return str([lab.rows(f"SELECT * FROM {table}") for table in tables])


def test_it_makes_only_what_the_edit_needs_and_keeps_the_old_table(shop):
    hub, old = everything(shop, "vault.hub_customer"), sorted(map(str, shop.rows("SELECT * FROM vault.sat_profile")))
    before = shop.history()
    shop.edit("[name, credit]", "[credit, name]")
    for path in (shop.directory / "customers").iterdir():
        path.unlink()
    assert shop.cli("rebuild", "--dry-run").out.split()[-1] == "vault.sat_profile"
    assert shop.cli("diff", expect=1)
    (copy,) = [word.rstrip(";") for word in shop.cli("rebuild").out.split() if word.endswith(";")]
    assert sorted(map(str, shop.rows(f"SELECT * FROM {copy}"))) == old
    assert (shop.history(), everything(shop, "vault.hub_customer")) == (before, hub)
    assert shop.cli("rebuild").out == "Nothing needs a rebuild.\n"
    shop.assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_shared_hub_keeps_the_keys_of_its_other_sources(shop):
    add_leads(shop)
    shop.edit("source: customers, bk_column: id", "source: customers, bk_column: id, bkcc_value: other")
    assert set(shop.project.rebuild(shop.db).tables) == {"vault.hub_customer", "vault.sat_profile"}
    assert shop.history("sat_lead") == {"Z": [(1, "Zoe")]}
    assert shop.rows("SELECT DISTINCT dv_collisioncode FROM vault.hub_customer ORDER BY 1") == [
        ("default",),
        ("other",),
    ]
    shop.assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_files_that_get_other_times_do_not_land_again(shop):
    shop.edit("delivery: full", "delivery: full\n    timezone: Asia/Tokyo")
    assert shop.project.rebuild(shop.db).warnings == ()
    assert shop.history()["B"] == [(31, "Bob"), (2, "Bob")]
    for path in (shop.directory / "customers").iterdir():
        path.write_bytes(path.read_bytes())
    shop.assert_sound()


@pytest.mark.parametrize("marking", ["pii: true", "tokenise: true", "obfuscate: first(1)"])
@pytest.mark.slow_when(engine=["duckdb", "snowflake"], marking=["pii: true", "obfuscate: first(1)"])
@pytest.mark.slow_when(engine=["snowflake"])
def test_marking_a_loaded_column_protects_its_past_values(lab, marking):
    from tests.changes.conftest import ACCOUNTS

    lab.manifest(ACCOUNTS + "tokens: {path: tokens.sqlite}\n")
    lab.deliver(1, "a,Ann,5,555-1234,gold", "b,Bob,bad,555-9999,gold", header=f"{HEADER},phone,tier")
    lab.run()
    lab.edit("name: text", "name: text\n      phone: text")
    lab.edit("[name, credit]", "[name, credit, phone]")
    lab.deliver(2, "a,Ann,5,555-4321", "b,Bob,bad,555-8888", header=f"{HEADER},phone")
    lab.run()
    lab.edit("phone: text", f"phone: {{type: text, {marking}}}")
    assert "dvflow rebuild" in lab.run(expect=1).failed[0].error
    said = " ".join(lab.cli("rebuild").out.split())
    assert "The copies still have every value" in said
    assert "DROP TABLE dvflow_old.landing_customers_" in said
    assert "555-" not in everything(lab, "vault.sat_profile") + str(
        lab.rows("SELECT dv_unmapped FROM landing.customers")
    )
    assert "gold" in str(lab.rows("SELECT dv_unmapped FROM landing.customers"))
    if marking == "pii: true":
        assert lab.history("sat_profile_pii", "phone") == {"A": [(1, "555-1234"), (2, "555-4321")]}
    else:
        assert "555-" not in everything(lab, "landing.customers", "errors.rej_customers")
    lab.deliver(3, "a,Ann,5,555-4321", header=f"{HEADER},phone")
    assert [unit.id for unit in lab.run().units if unit.rows_inserted] == ["land_customers"]
    lab.assert_sound()


@pytest.mark.engines("postgres")
@pytest.mark.parametrize("loss", ["retention", "deleted rows", "deleted rejects", "removed source"])
def test_it_refuses_without_all_the_evidence(shop, loss):
    manifest = shop.path.read_text()
    if loss == "retention":
        shop.edit("name: shop", "name: shop\nretention: {landing: 1d}")
        shop.cli("dismiss", "--all-rejects", "--reason", "An open reject keeps its delivery")
        shop.deliver(20, "a,Ann,5.5", header=HEADER)
        shop.run()
        shop.run()
    elif loss == "deleted rows":
        shop.sql("DELETE FROM landing.customers WHERE id = 'a' AND dv_delivery_id = 1")
    elif loss == "deleted rejects":
        shop.sql("DELETE FROM errors.rej_customers")
    else:
        add_leads(shop)
        shop.manifest(manifest)
    before = everything(shop, "vault.hub_customer", "vault.sat_profile")
    shop.edit("name: shop", "name: shop\nhash: {algorithm: md5}")
    assert "refused" in [edit.effect for edit in shop.project.diff(shop.db)]
    with pytest.raises(DvflowError, match="rebuild would lose"):
        shop.project.rebuild(shop.db)
    assert everything(shop, "vault.hub_customer", "vault.sat_profile") == before


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_load_waits_for_it_and_then_goes_on(shop):
    shop.edit("[name, credit]", "[credit, name]")
    shop.deliver(4, "a,Anne,5.5", header=HEADER)
    has_started, runs = threading.Event(), []
    with ThreadPoolExecutor(1) as pool:

        def start_a_run(_):
            runs.append(pool.submit(lambda: (has_started.set(), shop.run())[1]))
            has_started.wait()
            with pytest.raises(TimeoutError):
                runs[0].result(timeout=0.5)

        shop.project.rebuild(shop.db, on_result=start_a_run)
    assert runs[0].result().exit_code == 0
    assert shop.history()["A"] == [(1, "Ann"), (4, "Anne")]
    shop.assert_sound()


@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
def test_rules_activities_and_marts_come_along(new_lab):
    lab, fresh = bank.install(new_lab()), bank.install(new_lab())
    lab.run()
    for one in (lab, fresh):
        one.edit("badges:", "hash: {algorithm: sha256}\nbadges:")
    fresh.run()
    assert "marts.pit_account" in lab.project.rebuild(lab.db).tables
    bank.assert_loaded(lab)
    assert answers(lab) == answers(fresh)
    lab.assert_sound()


RULE = "business_satellites: [{name: %s, parent: customer, rule: %s.sql, attributes: {name: text}}]\n"
COPY = (
    "SELECT h.customer_id, s.dv_applied_timestamp, s.name FROM vh_%s s"
    " JOIN hub_customer h ON h.dv_hashkey_hub_customer = s.dv_hashkey_hub_customer"
)


def test_a_new_hash_where_a_source_of_a_rule_s_hub_has_delivered_nothing(duck):
    quiet = "  - {name: leads, badge: crm, files: leads/*, applied_timestamp: filename, columns: {id: text}}\nhubs:"
    duck.manifest(CUSTOMERS.replace("hubs:", quiet) + RULE % ("copy", "copy")).deliver(1, "a,x")
    duck.edit("bk_column: id}]", "bk_column: id}, {hub: customer, source: leads, bk_column: id}]")
    duck.write("copy.sql", COPY % "sat_profile")
    duck.run()
    duck.edit("name: shop", "name: shop\nhash: {algorithm: sha256}")
    duck.cli("rebuild")
    assert duck.history("sat_bv_copy") == {"A": [(1, "x")]}
    duck.assert_sound()


@pytest.mark.parametrize("has_new_hash", [False, True])
def test_a_mart_that_now_reads_a_new_satellite_and_a_new_rule_has_their_rows(duck, has_new_hash):
    dimension = "dimensions: [{name: c, hub: customer, satellites: [%s]}]\n"
    duck.manifest(CUSTOMERS + dimension % "profile").deliver(1, "a,x,5", header="id,name,credit")
    duck.run()
    credit = "  - {name: credit, parent: customer, source: customers, attributes: [credit]}\n"
    hashing = "hash: {algorithm: sha256}\n" if has_new_hash else ""
    duck.manifest(CUSTOMERS + credit + RULE % ("copy", "copy") + dimension % "credit, copy" + hashing)
    duck.write("copy.sql", COPY % "sat_profile")
    duck.cli("rebuild", *(() if has_new_hash else ("--select", "dim_c")))
    joined = "marts.dim_c d JOIN vault.hub_customer h ON h.dv_hashkey_hub_customer = d.dv_hashkey_hub_customer"
    assert duck.rows(f"SELECT d.credit, d.name FROM {joined}") == [(5, "x")]
    duck.assert_sound()
