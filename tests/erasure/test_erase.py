"""Ann asks to be forgotten. Each of her personal values has `secret` in it, and each of Bob's has `kept`."""

import json
import sqlite3
from contextlib import closing

import pytest

from dvflow.engines.base import Engine
from dvflow.errors import DvflowError
from dvflow.model.relation import Schema
from dvflow.rebuild.drafts import Drafts
from dvflow.runner.run import run_units
from tests.released import vaults
from tests.support import bank
from tests.support.counting import counting
from tests.support.erasing import digests, erase, holding, tables
from tests.support.lab import CUSTOMERS

SHOP = """
name: shop
tokens: {path: tokens.sqlite}
badges: [{badge: crm}]
sources:
  - name: customers
    badge: crm
    files: customers/*
    applied_timestamp: filename
    where: "email NOT LIKE '%-test'"
    columns:
      id: text
      tier: integer
      email: {type: text, pii: true}
      shout: {type: text, pii: true, expression: "UPPER(COALESCE(email, 'none'))"}
      card: {type: text, tokenise: true}
      prefs: json
    checks: [{column: email, not_null: true}]
  - name: visits
    badge: crm
    files: visits/*
    applied_timestamp: filename
    columns: {id: text, shop: text, line: text, phone: {type: text, pii: true}}
  - name: leads
    badge: crm
    files: leads/*
    applied_timestamp: filename
    columns: {id: text, note: {type: text, pii: true}}
    persistent_staging: {key: [id]}
hubs: [{name: customer, business_key: customer_id}, {name: shop, business_key: shop_id}]
hub_sources: [{hub: customer, source: customers, bk_column: id}, {hub: customer, source: leads, bk_column: id}]
links:
  - {name: visit, source: visits, participants: [{hub: customer, bk_column: id}, {hub: shop, bk_column: shop}]}
satellites:
  - {name: profile, parent: customer, source: customers, attributes: [tier, email, shout, card, prefs]}
  - {name: seen, type: extended_tracking, parent: customer, source: customers}
  - {name: phones, type: multi_active, parent: visit, source: visits, sequence: [phone]}
  - {name: calls, type: non_historised, parent: visit, source: visits, attributes: [phone]}
  - {name: lines, type: dependent_child, parent: visit, source: visits, dependent_key: [line], attributes: [phone]}
  - {name: visit_seen, type: extended_tracking, parent: visit, source: visits}
business_satellites:
  - {name: contact, parent: customer, rule: contact.sql, attributes: {contact: text}}
pits: [{name: customer, parent: customer, satellites: [profile_pii, contact], start: 2024-01-01, every: 1d}]
"""
CONTACT = """
SELECT h.customer_id, s.dv_applied_timestamp, 'to ' || s.email AS contact
FROM vault.vh_sat_profile_pii s JOIN vault.hub_customer h ON h.dv_hashkey_hub_customer = s.dv_hashkey_hub_customer
"""
HEADER = "id,tier,email,card,prefs,extra"
PREFS = '"{""z"": 1,  ""a"": 2}"'
WEB = """\
  - name: web
    badge: crm
    files: web/*
    applied_timestamp: filename
    columns: {id: text, name: {type: text, pii: true}}
"""
PEOPLE = CUSTOMERS.replace("name: text", "name: {type: text, pii: true}")


def deliver_shop(lab, secret="secret"):
    lab.manifest(SHOP).write("contact.sql", CONTACT)
    bob = f"bob,1,kept-mail,kept-card,{PREFS},kept-extra"
    lab.deliver(1, f"ann,1,{secret}-a,{secret}-card,{PREFS},{secret}-extra", bob, header=HEADER)
    lab.deliver(2, f"ann,1,{secret}-b,kept-card,{PREFS},", "bob,x,kept-trapped,,,", header=HEADER)
    lab.deliver(3, f"ann,x,{secret}-trapped,{secret}-card2,,", "ann,1,secret-test,,,", bob, header=HEADER)
    visits = [f"ann,s1,1,{secret}-1", f"ann,s1,2,{secret}-2", "bob,s1,1,kept-phone"]
    lab.deliver(1, *visits, source="visits", header="id,shop,line,phone")
    overlong = [f"{secret}-3,{secret}-4,ann,s1,1", f"{secret}-5,ann,s1,1,{secret}-6", "kept-slid,bob,s1,ann,z"]
    lab.deliver(2, f"{secret}-7,ann,s1,1", *overlong, source="visits", header="phone,id,shop,line")
    lab.deliver(1, f"ann,{secret}-note", "bob,kept-note", source="leads", header="id,note")
    lab.run()


def store_values(lab):
    with closing(sqlite3.connect(lab.directory / "tokens.sqlite")) as store:
        return {value for (value,) in store.execute("SELECT value FROM tokens WHERE value IS NOT NULL")}


def vault_rows(stored):
    return {name: sorted(rows) for name, rows in stored.items() if name.startswith("vault.")}


@pytest.mark.slow_when(engine=["snowflake"])
def test_no_table_keeps_a_value_and_nothing_brings_one_back(lab):
    deliver_shop(lab)
    before = tables(lab)
    outcome = erase(lab, " Ann \r\n")
    after = tables(lab)
    assert "Erased 1 of 1 keys" in outcome.out
    assert "secret" not in outcome.text
    assert holding(after, "secret") == set()
    assert store_values(lab) == {"kept-card"}
    for name, rows in before.items():
        assert [row for row in rows if "kept-" in str(row) and row not in after[name]] == [], name
    lab.assert_sound()

    lab.deliver(5, f"ANN,1,secret-later,secret-card,{PREFS},secret-extra", "ann,x,secret-bad,,,", header=HEADER)
    lab.deliver(1, f"ann,1,secret-late,secret-card3,{PREFS},", header=HEADER, suffix="b")
    lab.deliver(5, "secret-note,ann", "secret-8,secret-9,ann", source="leads", header="note,id")
    lab.run()
    later = tables(lab)
    assert holding(later, "secret") == set()
    assert store_values(lab) == {"kept-card"}
    for name in ("vault.sat_profile", "vault.sat_profile_pii", "vault.sat_bv_contact", "staging.psa_leads"):
        assert len(later[name]) == len(after[name]), name
    assert lab.project.check(lab.db) == []


@pytest.mark.slow
@pytest.mark.engines("duckdb")
def test_no_digest_depends_on_an_erased_value(new_lab):
    found = []
    for secret in ("secret", "other"):
        lab = new_lab()
        deliver_shop(lab, secret)
        erase(lab, "ann")
        hashes = digests(tables(lab))
        # Bob's token is random, and so are the digests that have it.
        of_bob = lab.rows("SELECT LOWER(HEX(dv_hashdiff)) FROM vault.sat_profile WHERE card IS NOT NULL")
        found.append({digest: places for digest, places in hashes.items() if (digest,) not in of_bob})
    assert found[0] == found[1]


def test_a_resubmitted_export_and_a_replay_land_without_the_values(duck):
    duck.manifest(PEOPLE.replace("hubs:", "    checks: [{column: name, not_null: true}]\nhubs:", 1))
    duck.deliver(1, "ann,secret-1,1,x", "bob,kept,1,kept-city", header="id,name,credit,city")
    duck.deliver(2, "ann,secret-2,oops", header="id,name,credit")
    duck.run()
    export = duck.directory / "rejects.csv"
    duck.cli("rejects", "--source", "customers", "--export", export, "--show-pii")
    erase(duck, "ann")
    export.write_bytes(export.read_bytes().replace(b"oops", b"2"))
    duck.cli("resubmit", "--source", "customers", export)
    duck.edit("      id: text", "      id: text\n      city: {type: text, optional: true}")
    duck.cli("backfill", "--from", "2024-01-01", "--to", "2024-01-09", "--replay")
    assert holding(tables(duck), "secret") == set()
    assert duck.history(column="credit") == {"ANN": [(1, 1), (2, 2)], "BOB": [(1, 1)]}
    assert duck.count("errors.err_customers") == 0
    duck.assert_sound()


def test_it_works_on_pruned_landing_and_guards_a_source_that_is_added_later(lab):
    lab.manifest(PEOPLE + "retention: {landing: 1d}\n")
    lab.deliver(1, "ann,secret-1,1", "ann,secret-2,x", header="id,name,credit")
    lab.deliver(9, "bob,kept")
    lab.run()
    lab.cli("dismiss", "--source", "customers", "--all-rejects", "--reason", "Bad")
    lab.run()
    lab.run()
    assert lab.count("landing.customers") == 1
    erase(lab, "ann")
    lab.edit("hubs:", f"{WEB}hubs:")
    lab.edit("hub_sources: [", "hub_sources: [{hub: customer, source: web, bk_column: id}, ")
    lab.deliver(9, "Ann,secret-3", "bob,kept-web", source="web", header="id,name")
    lab.deliver(10, "ann,secret-4")
    lab.run()
    stored = tables(lab)
    assert holding(stored, "secret") == set()
    assert holding(stored, "kept-web") == {"landing.web"}
    assert lab.history("sat_profile_pii") == {"ANN": [(1, None)], "BOB": [(9, "kept")]}
    assert lab.project.check(lab.db) == []


def test_a_value_stays_with_the_key_whose_satellite_has_it(duck):
    duck.manifest("""
        name: firm
        badges: [{badge: hr}]
        sources:
          - name: staff
            badge: hr
            files: staff/*
            applied_timestamp: filename
            columns: {id: text, boss: text, desk: text, mail: {type: text, pii: true},
                      desk_phone: {type: text, pii: true}}
          - {name: parties, badge: hr, files: parties/*, applied_timestamp: filename,
             columns: {party: text, guests: json, diet: {type: text, pii: true}}}
        hubs: [{name: customer, business_key: customer_id}, {name: desk, business_key: desk_id},
               {name: party, business_key: party_id}]
        hub_sources: [{hub: customer, source: staff, bk_column: id}, {hub: desk, source: staff, bk_column: desk}]
        links:
          - {name: reports, source: staff,
             participants: [{hub: customer, bk_column: id}, {hub: customer, bk_column: boss, role: boss}]}
          - {name: guest, source: parties,
             participants: [{hub: party, bk_column: party}, {hub: customer, bk_column: guests, unravel: json}]}
        satellites:
          - {name: person, parent: customer, source: staff, attributes: [mail]}
          - {name: desk, parent: desk, source: staff, attributes: [mail, desk_phone]}
          - {name: party, parent: party, source: parties, attributes: [guests]}
    """)
    duck.deliver(
        1, "ann,,d1,secret,kept-1", "bob,ann,d2,kept-2,", source="staff", header="id,boss,desk,mail,desk_phone"
    )
    duck.deliver(
        1, 'p1,"[""cy"",""ann""]",secret', 'p2,"[""cy""]",kept-3', source="parties", header="party,guests,diet"
    )
    duck.run()
    assert "keeps desk_phone" in erase(duck, "ann").out
    duck.deliver(2, 'p3,"[""ann""]",secret', "p4,{},", source="parties", header="party,guests,diet")
    duck.run()
    stored = tables(duck)
    assert holding(stored, "secret") == set()
    assert holding(stored, "kept-1") == {"landing.staff", "vault.sat_desk_pii"}
    assert holding(stored, "kept-2") == {"landing.staff", "vault.sat_desk_pii", "vault.sat_person_pii"}
    assert holding(stored, "kept-3") == {"landing.parties"}
    duck.assert_sound()


TABLE = """
name: shop
badges: [{badge: crm}]
sources:
  - name: customers
    badge: crm
    table: raw.customers
    applied_timestamp: {column: changed}
    %s
    columns: {id: integer, op: text, changed: timestamp, name: {type: text, pii: true%s}}
hubs: [{name: customer, business_key: customer_id}]
hub_sources: [{hub: customer, source: customers, bk_column: id}]
satellites: [{name: profile, parent: customer, source: customers, attributes: [name]}]
"""
CREATE = ("CREATE SCHEMA raw", "CREATE TABLE raw.customers (id BIGINT, op TEXT, changed TIMESTAMP, name TEXT)")


@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
@pytest.mark.parametrize("landing", ["landing: append_only", "landing: upsert\n    key: [id]\n    delivery: full"])
def test_a_fingerprint_goes_once_its_row_has_left_the_table(lab, landing):
    lab.manifest(TABLE % (landing, ""))
    lab.sql(
        *CREATE, "INSERT INTO raw.customers VALUES (7, 'c', '2024-01-01', 'secret'), (8, 'c', '2024-01-01', 'kept')"
    )
    lab.run()
    seen = {row[0] for row in tables(lab)["dvflow.seen_customers"]}
    assert "fingerprint" in erase(lab, "007").out
    assert lab.run().rows_inserted == 0
    lab.sql("DELETE FROM raw.customers WHERE id = 7")
    lab.run()
    erase(lab, "7")
    stored = tables(lab)
    assert len(seen & {row[0] for row in stored["dvflow.seen_customers"]}) == 1
    assert holding(stored, "secret") == set()
    lab.sql("INSERT INTO raw.customers VALUES (7, 'c', '2024-01-02', 'secret')")
    lab.run()
    assert lab.count("vault.sat_profile_pii") == len(stored["vault.sat_profile_pii"])
    assert lab.history("sat_profile_pii") == {"7": [(1, None)], "8": [(1, "kept")]}
    assert lab.project.check(lab.db) == []


def test_an_unchanged_marker_fills_nothing_in(duck):
    duck.manifest(TABLE % ("key: [id]\n    deleted_when: op = 'd'", ", unchanged_marker: same"))
    duck.sql(
        *CREATE, "INSERT INTO raw.customers VALUES (7, 'c', '2024-01-02', 'secret'), (7, 'u', '2024-01-03', 'same')"
    )
    duck.run()
    erase(duck, "7")
    duck.sql("INSERT INTO raw.customers VALUES (7, 'u', '2024-01-04', 'same'), (7, 'u', '2024-01-05', 'secret-2')")
    duck.run()
    assert duck.count("vault.sat_profile_pii WHERE dv_applied_timestamp > '2024-01-02'") == 0
    assert holding(tables(duck), "secret") == set()
    assert duck.count("errors.err_customers") == 0
    duck.assert_sound()


@pytest.mark.slow
def test_events_lose_their_payloads_and_keep_their_place(lab):
    bank.install(lab)
    event = {"id": "x1", "type": 1, "account": "A1", "at": "2024-01-02T10:00:00Z", "details": {"offer": "secret"}}
    lab.write("data/events/x1.jsonl", json.dumps(event))
    lab.run()
    offers = "SELECT activity_id FROM marts.dt_account_stream_offers ORDER BY 1"
    before = lab.rows(offers)
    assert len(holding(tables(lab), "secret")) >= 4
    erase(lab, "a1", hub="account")
    assert lab.rows(offers) == before
    lab.write("data/events/x2.jsonl", json.dumps(event | {"id": "x2"}))
    lab.run()
    assert lab.rows(offers) == sorted([*before, ("x2",)])
    lab.edit("      at: {", "      more: {type: text, path: event.more}\n      at: {")
    lab.cli("backfill", "--from", "2024-01-01", "--to", "2024-02-01", "--replay")
    assert lab.rows(offers) == sorted([*before, ("x2",)])
    assert holding(tables(lab), "secret") == set()
    assert lab.project.check(lab.db) == []


def test_a_tokenised_key_is_given_by_its_value_and_is_still_recognised(duck):
    duck.manifest(PEOPLE.replace("id: text", "id: {type: text, tokenise: true}") + "tokens: {path: tokens.sqlite}\n")
    duck.deliver(1, "secret@x,secret-1", "kept@x,kept")
    duck.run()
    with counting() as work:
        assert "line 2" in erase(duck, "SECRET@x\nsecret-typo@x", expect=1).out
    assert "secret" not in str(work.statements).lower()
    duck.deliver(4, "secret@x,secret-2")
    duck.deliver(3, "Secret@X,secret-3")
    duck.run()
    assert duck.count("vault.sat_profile_pii WHERE dv_applied_timestamp > '2024-01-02'") == 0
    assert holding(tables(duck), "secret") == set()
    assert b"secret" not in (duck.directory / "tokens.sqlite").read_bytes().lower()
    assert store_values(duck) == {"kept@x"}
    erase(duck, "secret@x")


def test_a_key_with_two_collision_codes_needs_a_choice(duck):
    duck.manifest(PEOPLE.replace("hubs:", f"{WEB}hubs:", 1))
    duck.edit("hub_sources: [", "hub_sources: [{hub: customer, source: web, bk_column: id, bkcc_value: web}, ")
    duck.deliver(1, "7,kept-1")
    duck.deliver(1, "7,secret", source="web")
    duck.run()
    assert "default, web" in erase(duck, "7", expect=2).err
    assert duck.count("dvflow.erasures") == 0
    erase(duck, "7", "--collision-code", "web")
    duck.deliver(2, "7,kept-2")
    duck.deliver(2, "7,secret", source="web")
    duck.run()
    assert holding(tables(duck), "secret") == set()
    assert duck.history("sat_profile_pii") == {"7": [(1, "kept-1"), (2, "kept-2")]}


@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
def test_the_copies_that_a_rebuild_kept_are_cleaned_or_named(lab):
    deliver_shop(lab)
    live = [name for name in tables(lab) if not name.startswith("dvflow.")]
    copies = [
        f"CREATE TABLE dvflow_old.{name.replace('.', '_')}_20240101000000 AS SELECT * FROM {name}" for name in live
    ]
    with lab.connection() as engine:
        rehashed = engine.dialect.digest(engine.dialect.to_hex("dv_hashkey_hub_customer"), "md5")
    rehashed = f"SELECT {rehashed} AS dv_hashkey_hub_customer"
    hub, satellite = "dvflow_old.vault_hub_customer_20230101000000", "dvflow_old.vault_sat_older_20230101000000"
    lab.sql(
        "CREATE SCHEMA dvflow_old",
        *copies,
        f"CREATE TABLE {satellite} AS {rehashed}, dv_hashdiff, email FROM vault.sat_profile_pii WHERE dv_sid > 0",
    )
    outcome = erase(lab, "ann", expect=1)
    assert outcome.out.count("DROP TABLE") == 1
    assert holding(tables(lab), "secret") == {satellite}
    lab.sql(
        f"CREATE TABLE {hub} AS {rehashed}, customer_id, 'old' AS dv_collisioncode, dv_tenant_id"
        " FROM vault.hub_customer"
    )
    erase(lab, "ann")
    stored = tables(lab)
    assert holding(stored, "secret") == set()
    assert {satellite, "dvflow_old.landing_customers_20240101000000"} < holding(stored, "kept-mail")
    in_use = {digest for digest, places in digests(stored).items() if any("_old." not in name for name in places)}
    assert {place for digest, places in digests(stored).items() if digest not in in_use for place in places} <= {
        hub,
        satellite,
    }


@pytest.mark.slow
def test_a_failed_erasure_changes_nothing_and_a_killed_one_is_finished_by_another(duck, monkeypatch):
    deliver_shop(duck)
    before, run = vault_rows(tables(duck)), Engine.run
    for fatal in ('UPDATE "staging"."psa_leads"', 'DELETE FROM "vault"."sat_bv_contact"'):

        def dying(engine, sql, fatal=fatal):
            if sql.startswith(fatal):
                raise KeyboardInterrupt if "sat_bv" in fatal else DvflowError("Lost")
            return run(engine, sql)

        with monkeypatch.context() as patch:
            patch.setattr(Engine, "run", dying)
            erase(duck, "ann", expect=130 if "sat_bv" in fatal else 1)
        assert (vault_rows(tables(duck)) == before) == ("psa" in fatal)
    duck.run()
    assert duck.history("sat_bv_contact", "contact")["ANN"] == [(1, None)]
    erase(duck, "ann")
    assert holding(tables(duck), "secret") == set()
    duck.assert_sound()


def test_a_vault_without_erasures_looks_for_none(duck):
    duck.manifest(PEOPLE).deliver(1, "ann,x")
    duck.run()
    duck.deliver(2, "ann,y")
    with counting() as work:
        duck.run()
    assert [sql for sql in work.statements if "business_key" in sql or "scope" in sql] == []


@pytest.mark.engines("postgres")
def test_it_waits_for_a_load(lab):
    lab.manifest(PEOPLE.replace("retries: {", "timeouts: {lock: 100ms}\nretries: {attempts: 1, ")).deliver(
        1, "ann,secret"
    )
    lab.run()
    with lab.connection() as loader, loader.transaction(Schema("vault").relation("sat_profile_pii")):
        assert "Another writer" in erase(lab, "ann", expect=1).err
    assert lab.count("dvflow.erasures") == 0


@pytest.mark.engines("postgres")
def test_a_run_under_way_does_not_load_the_rows_that_it_staged_before(lab, monkeypatch):
    monkeypatch.setattr("dvflow.raw_vault.shared_staging.ROWS_WORTH_SHARING", 1)
    lab.manifest(PEOPLE).deliver(1, "ann,secret", "bob,kept")
    workspace = lab.workspace
    with workspace.session(lab.db) as session:
        run_units(session, workspace.units, observe=lambda unit: unit.kind == "hub" and erase(lab, "ann"))
    assert lab.history("sat_profile_pii") == {"ANN": [(1, None)], "BOB": [(1, "kept")]}


@pytest.mark.engines("duckdb", "postgres")
@pytest.mark.slow_when(engine=["duckdb"])
def test_a_vault_that_the_release_stored(lab):
    vaults.restore(lab)
    key, token = lab.rows("SELECT id, email FROM landing.customers WHERE NOT dv_is_trapped AND email IS NOT NULL")[0]
    erase(lab, key)
    assert holding(tables(lab), token) == set()
    assert lab.project.check(lab.db) == []


def test_a_satellite_under_the_users_own_names(duck):
    duck.manifest(PEOPLE + "tables: [{name: sat_profile_pii, stored_as: legacy.s_person, column_names: {name: full}}]")
    duck.deliver(1, "ann,secret", "bob,kept")
    duck.run()
    assert "legacy.s_person" in erase(duck, "ann").out
    assert duck.history("sat_profile_pii") == {"ANN": [(1, None)], "BOB": [(1, "kept")]}
    duck.assert_sound()


@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
def test_a_rebuild_brings_no_value_back_and_drops_no_row(lab):
    deliver_shop(lab)
    erase(lab, "ann")
    before = tables(lab)
    lab.manifest(SHOP.replace("name: shop\n", "name: shop\nhash: {algorithm: md5}\n", 1))
    lab.cli("rebuild")
    after = tables(lab)
    assert holding(after, "secret") == set()
    # Ann's rows pass `where` and `not_null` as they did, although her email is gone. Her test row stays filtered.
    for name in ("vault.lnk_visit", "errors.rej_customers"):
        assert len(after[name]) == len(before[name]), name
    assert lab.rows("SELECT COUNT(*) FROM landing.customers WHERE id = 'ann' AND NOT dv_is_trapped") == [(2,)]

    lab.deliver(5, "ann,2,secret-later,secret-card,,", header=HEADER)
    lab.run()
    assert holding(tables(lab), "secret") == set()
    lab.assert_sound()


@pytest.mark.parametrize(
    "retiring", [("delivery: delta", "delivery: delta\n    retired: true"), ("credit]}", "credit], retired: true}")]
)
def test_what_is_retired_is_erased_too(duck, retiring):
    manifest = PEOPLE + "  - {name: seen, type: extended_tracking, parent: customer, source: customers}\n"
    duck.manifest(manifest).deliver(1, "ann,secret-a", "bob,kept")
    duck.run()
    duck.edit(*retiring)
    duck.deliver(3, "ann,secret-b")
    duck.run()
    erase(duck, "ann")
    assert holding(tables(duck), "secret") == set()
    duck.manifest(manifest).run()
    duck.deliver(2, "ann,secret-c")
    duck.run()
    assert duck.history("sat_profile_pii") == {"ANN": [(1, None)], "BOB": [(1, "kept")]}
    duck.assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_the_drafts_of_a_killed_rebuild_go(lab, monkeypatch):
    lab.manifest(PEOPLE).deliver(1, "ann,secret", "bob,kept")
    lab.run()
    with monkeypatch.context() as patch:
        patch.setattr(Drafts, "discard", lambda _: None)
        lab.cli("rebuild", "--select", "source:customers")
    assert "secret" in str(lab.rows("SELECT name FROM dvflow_new.landing_customers"))
    erase(lab, "ann")
    with lab.connection() as engine:
        assert not engine.catalog([Schema("dvflow_new")]).names(Schema("dvflow_new"))


def test_a_rebuild_says_when_the_keys_must_be_erased_again(duck):
    manifest = PEOPLE + "tokens: {path: tokens.sqlite}\n"
    duck.manifest(manifest).deliver(1, "ann,secret")
    duck.run()
    erase(duck, "ann")
    for old, new, count in [
        ("id: text", "id: {type: text, tokenise: true}", 1),
        (": customer,", ": person,", 1),
        ("bk_column: id", "bk_column: id, bkcc_value: other", 0),
    ]:
        result = duck.manifest(manifest.replace(old, new)).project.rebuild(duck.db, dry_run=True)
        assert result.tables
        assert sum("erase those people again" in warning for warning in result.warnings) == count
