"""Arrays of keys, and keys extracted from documents."""

import csv

import pytest

BASKETS = """
name: shop
badges: [{badge: web}]
sources:
  - {name: baskets, badge: web, files: baskets/*, applied_timestamp: filename, columns: {id: text, COLUMNS}}
hubs: [{name: basket, business_key: basket_id}, {name: product, business_key: product_id}]
links:
  - {name: holds, source: baskets, participants: [{hub: basket, bk_column: id}, {hub: product, UNRAVEL}]}
satellites:
  - {name: basket, parent: basket, source: baskets, attributes: [ATTRIBUTES]}
  - {type: effectivity, parent: holds, source: baskets, driver_keys: [basket]}
"""
ARRAYS = {
    "json": ("p: json", "bk_column: p, unravel: json", [['[" a ", 7, "a"]'], ['[7, "a"]'], ["[]"]]),
    "delimited": ("p: text", "bk_column: p, unravel: delimited, separator: ';'", [[" a ;7;;a"], ["7;a"], [""]]),
    "columns": ("p: text, q: integer", "bk_column: [p, q], unravel: columns", [[" a ", "7"], ["A", "7"], ["", ""]]),
}
DOCUMENTS = """
name: claims
badges: [{badge: crm}, {badge: ocr}]
sources:
  - name: letters
    badge: ocr
    files: letters/*
    applied_timestamp: {column: written}
    record_source: {column: document}
    review: {hubs: [customer], alert_above: 40%}
    columns: {document: text, written: timestamp, id: text, name: text}
  - {name: customers, badge: crm, files: customers/*, applied_timestamp: filename, columns: {id: text}}
hubs: [{name: customer, business_key: customer_id}]
hub_sources: [{hub: customer, source: customers, bk_column: id}, {hub: customer, source: letters, bk_column: id}]
satellites: [{name: profile, parent: customer, source: letters, attributes: [name]}]
alerts: [{name: team, callback: "MODULE:heard.append", kinds: [false_positives]}]
""".replace("MODULE", __name__)
heard = []


@pytest.mark.parametrize("kind", ARRAYS)
@pytest.mark.slow_when(engine=["snowflake"], kind=["columns"])
def test_an_array_unravels_into_a_link(lab, kind):
    columns, unravel, days = ARRAYS[kind]
    names = ["p", "q"][: len(days[0])]
    lab.manifest(
        BASKETS.replace("COLUMNS", columns).replace("UNRAVEL", unravel).replace("ATTRIBUTES", ", ".join(names))
    )
    for number, values in enumerate(days, 1):
        lab.write_csv(f"baskets/2024-01-0{number}.csv", [["id", *names], ["b1", *values]])
    lab.run()
    closed = lab.rows(
        "SELECT p.product_id, e.dv_start_date, e.dv_end_date FROM vault.vc_sat_holds_eff e"
        " JOIN vault.lnk_holds l ON l.dv_hashkey_lnk_holds = e.dv_hashkey_lnk_holds"
        " JOIN vault.hub_product p ON p.dv_hashkey_hub_product = l.dv_hashkey_hub_product"
    )
    assert {key: (start.day, end.day) for key, start, end in closed} == {"A": (1, 3), "7": (1, 3), "-1": (3, 31)}
    assert lab.count("vault.vh_sat_basket") == 3


@pytest.mark.slow_when(engine=["snowflake"])
def test_unknown_keys_wait_for_a_verdict(lab):
    heard.clear()
    lab.manifest(DOCUMENTS).deliver(1, "known", header="id")
    lines = ["a.pdf,2024-01-02,Known,x", "b.pdf,2024-01-03,new,y", "c.pdf,2024-01-04,misread,z"]
    lab.deliver(5, *lines, header="document,written,id,name", source="letters")
    lab.run()
    assert lab.history() == {"KNOWN": [(2, "x")]}
    right, wrong = lab.cli("review", "--source", "letters", "--json").json["open"]
    path = lab.directory / "verdicts.csv"
    verdicts = ("--confirm", right, "--discard", wrong, "--export", path)
    assert "50% false positives" in lab.cli("review", "--source", "letters", *verdicts).out
    lab.run()
    assert lab.history(column="dv_recordsource") == {"KNOWN": [(2, "a.pdf")], "NEW": [(3, "b.pdf")]}
    with path.open(encoding="utf-8-sig") as file:
        assert {row["id"]: row["dv_verdict"] for row in csv.DictReader(file)} == {
            "new": "confirmed",
            "misread": "discarded",
        }
    assert [alert.kind for alert in heard] == ["false_positives"]
