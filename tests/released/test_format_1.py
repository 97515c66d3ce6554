"""Today's code carries on from a vault that was stored in format 1."""

import pytest

from tests.released import alerts
from tests.released.format_1 import story
from tests.released.format_1.story import HELD
from tests.released.vaults import answers, restore, restore_tokens, stored_rows

pytestmark = pytest.mark.engines("duckdb", "postgres")

MARTS = ("pit_customer", "brg_owners", "dt_customer_stream_view_page", "dt_customer_stream_visits")


@pytest.fixture
def received():
    alerts.received.clear()
    return alerts.received


def landed(lab):
    sources = ("customers", "accounts", "branches", "payments", "events")
    return {source: lab.count(f"landing.{source}") for source in sources}


def dedup_work(lab):
    return (
        lab.rows("SELECT name, refreshes FROM dvflow.dedup_health ORDER BY 1"),
        lab.rows("SELECT _id, _dedup_finished_at FROM raw.payments ORDER BY 1"),
    )


def test_the_first_run_repeats_no_work_and_no_alert(lab, received):
    restore(lab)
    # A mart that was rebuilt would have its rows back, whatever the run reported.
    assert all(lab.count(f"marts.{mart}") for mart in MARTS)
    lab.sql(*(f"DELETE FROM marts.{mart}" for mart in MARTS))
    before = stored_rows(lab), landed(lab), dedup_work(lab)

    for _ in range(2):
        result = lab.run(expect=HELD)
        assert [unit.id for unit in result.units if unit.rows_read or unit.rows_inserted] == []
        assert [warning for unit in result.units for warning in unit.warnings] == []
        assert {held.path for held in result.held} == {"customers/undated.csv", "raw.branches"}
        assert (stored_rows(lab), landed(lab), dedup_work(lab)) == before
        assert received == []


def test_new_findings_alert_without_the_old_ones(lab, received):
    restore(lab)
    lab.deliver(8, ",Nobody,,1,Rome,gold", header="id,name,email,credit,city,tier")
    lab.write("customers/unnamed.csv", "id,name,email\nc8,Hal,\n")
    lab.run(expect=HELD)
    assert sorted((alert.source, alert.kind) for alert in received) == [
        ("customers", "drift"),
        ("customers", "held"),
        ("customers", "rejects"),
    ]
    drift, held, rejects = sorted(received, key=lambda alert: alert.kind)
    assert "tier" in drift.body
    assert all(f"2024-01-0{number}" not in drift.body for number in (3, 6, 7))
    assert "unnamed.csv" in held.body
    assert "undated.csv" not in held.body
    assert len(rejects.record_ids) == 1

    received.clear()
    story.branches(lab, 8, ("b1", 1, "555-0101"))
    lab.run(select="source:branches")
    lab.sql("DELETE FROM raw.branches")
    lab.run(expect=HELD, select="source:branches")
    assert sorted((alert.source, alert.kind) for alert in received) == [("branches", "held"), ("branches", "overdue")]


def test_the_reading_commands_work_before_and_after_a_run(lab, received):
    restore(lab)
    before = stored_rows(lab)
    assert_readable(lab)
    assert stored_rows(lab) == before
    lab.run(expect=HELD)
    assert_readable(lab)
    assert received == []


def test_check_finds_a_rule_s_lost_rows_before_the_first_run(lab):
    restore(lab)
    lab.sql("DELETE FROM vault.sat_bv_rating WHERE dv_sid > 0")
    assert {finding.table for finding in lab.project.check(lab.db)} == {"vault.sat_bv_rating"}


def test_a_dry_run_names_the_migration_and_does_not_run_it(lab):
    restore(lab)
    assert "migrates the ledger from format version 1" in lab.cli("deploy", "--dry-run").text
    assert lab.rows("SELECT format_version FROM dvflow.format") == [(1,)]


def assert_readable(lab):
    status = lab.cli("status", "--json").json
    assert {
        source["source"]: (source["loaded"], source["open_rejects"], [held["path"] for held in source["held"]])
        for source in status["sources"]
    } == {
        "customers": (4, 2, ["customers/undated.csv"]),
        "accounts": (2, 0, []),
        "branches": (2, 0, ["raw.branches"]),
        "payments": (2, 0, []),
        "events": (2, 0, []),
    }
    assert not any(source["pending"] for source in status["sources"])
    assert {entry["name"]: entry["is_covered"] for entry in status["dedup"]} == {"payments": True, "clicks": True}

    assert lab.cli("check", "--json").json["findings"] == []

    # The retracted file, which called this customer "Wrong", does not show.
    versions = lab.cli("history", "--json", "--hub", "customer", "c2").json["versions"]
    profiles = [version for version in versions if version["satellite"] == "sat_profile"]
    assert [(version["values"]["name"], version["values"]["city"], version["delivery"]) for version in profiles] == [
        ("Bo", None, "customers/2024-01-01.csv"),
        ("Bob", "Turku", "customers/2024-01-07.csv"),
    ]

    (customers,) = lab.cli("rejects", "--json", "--source", "customers").json["sources"]
    assert [(reject["id"], reject["code"], reject["values"]["credit"]) for reject in customers["rejects"]] == [
        ("d7r3", "E_TYPE", "high"),
        ("d7r4", "E_TYPE", "low"),
    ]

    assert [
        (change["change"], change["column"], change["path"])
        for source in lab.cli("drift", "--json").json["sources"]
        for change in source["changes"]
    ] == [
        ("added", "city", "customers/2024-01-03.csv"),
        ("retyped", "credit", "customers/2024-01-06.csv"),
        ("removed", "credit", "customers/2024-01-07.csv"),
        ("retyped", "line", "raw.branches"),
    ]

    page = lab.directory / "report.html"
    lab.cli("report", "--out", page)
    assert "customers/undated.csv" in page.read_text(encoding="utf-8")
    page.unlink()


def test_further_deliveries_give_the_answers_of_a_fresh_load(new_lab):
    restored, fresh = restore(new_lab()), new_lab()
    restore_tokens(fresh)  # Tokens are random, so the two vaults can only agree if they share them.
    story.play(fresh)
    before = answers(restored)
    assert before == answers(fresh)

    for lab in (restored, fresh):
        # The held file gets its number, so that both vaults number the next deliveries alike.
        lab.run(expect=HELD, select="land_customers")
        deliver_more(lab)
        lab.run(expect=HELD)
    after = answers(restored)
    assert after == answers(fresh)
    assert [name for name in before if after[name] == before[name]] == []
    assert restored.project.check(restored.db) == []

    names = restored.history()
    assert names["C2"] == [(1, "Bo"), (2, "Late"), (7, "Bob")]
    assert names["C5"] == [(6, "Ed")]
    emails = restored.history(column="email")
    assert emails["C1"][0][1].startswith("tok_")
    assert emails["C7"] == [(9, emails["C1"][0][1])]
    # The column city was mapped after the file of the 3rd had landed, so that file's "Oslo" stays out.
    assert restored.history(column="city")["C1"] == [(1, None), (2, "Moss"), (3, None), (6, "Bergen")]


def deliver_more(lab):
    """Give every source newer data, and data that belongs before what is loaded."""
    story.customers(lab, 9, "c7,Gus,ann@example.com,700,Porto")
    story.customers(lab, 2, "c1,Ann,ann@example.com,90,Moss", "c2,Late,bo@example.com,55,")
    story.resubmit(lab, "Ed", credit="500")
    story.accounts(lab, 9, "a1,c7,c7|c2,premium", "a4,c1,c1,savings")
    story.accounts(lab, 3, "a1,c3,c1|c3,current")
    story.branches(lab, 9, ("b1", 1, "555-0111"), ("b3", 1, "555-0301"))
    story.payments(lab, (6, 9, "p3", 31), (7, 1, "p4", 40), (8, 1, "p1", 9))
    story.clicks(lab, (4, 9, "v1"), (5, 1, "v2"))
    story.events(lab, ("e4", 9, "c7"), ("e5", 2, "c1"))
