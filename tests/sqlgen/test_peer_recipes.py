import hashlib
import json

import pytest

from tests.support import legacy
from tests.support.lab import CUSTOMERS, ROOT

VECTORS = json.loads((ROOT / "tests" / "data" / "hash-vectors.json").read_text(encoding="utf-8"))
PAIRS = """
name: v
badges: [{badge: b}]
sources: [{name: s, badge: b, files: s/*, applied_timestamp: filename, columns: {a: text, b: text}}]
hubs: [{name: one, business_key: a}, {name: two, business_key: [a, b]}]
hub_sources: [{hub: one, source: s, bk_column: a}, {hub: two, source: s, bk_column: [a, b]}]
"""


@pytest.mark.parametrize("recipe", ["automate_dv", "datavault4dbt"])
def test_the_published_vectors(lab, recipe):
    lab.manifest(f"{PAIRS}hash: {{recipe: {recipe}}}")
    lab.write_csv("s/2024-01-01.csv", [("a", "b"), *((*one["values"], "x")[:2] for one in VECTORS[recipe])])
    lab.run()
    stored = lab.rows(
        "SELECT dv_hashkey_hub_one FROM vault.hub_one UNION ALL SELECT dv_hashkey_hub_two FROM vault.hub_two"
    )
    assert {key.hex() for (key,) in stored} >= {one["md5"] for one in VECTORS[recipe]}


@pytest.mark.parametrize(
    ("settings", "hashed"),
    [
        ("automate_dv", '0.50||A\\"^^\tB'),
        ("automate_dv, upper_hashdiffs: false", '0.50||a\\"^^\tb'),
        ("datavault4dbt, upper_hashdiffs: false", '"a\\\\dv4dbt-quote-replacementdv4dbt-null-replacementb"||"0.50"'),
        ("datavault4dbt", '"A\\\\DV4DBT-QUOTE-REPLACEMENTDV4DBT-NULL-REPLACEMENTB"||"0.50"'),
    ],
)
def test_hashdiffs(lab, settings, hashed):
    lab.manifest(f"{CUSTOMERS}hash: {{recipe: {settings}}}")
    lab.write_csv("customers/2024-01-01.csv", [("id", "name", "credit"), ("k", ' a\\"^^\tb', ".5")])
    lab.run()
    assert lab.value("SELECT dv_hashdiff FROM vault.vc_sat_profile") == hashlib.md5(hashed.encode()).digest()


@pytest.mark.parametrize(("recipe", "rows"), [("automate_dv", 0), ("datavault4dbt", 1)])
@pytest.mark.slow_when(engine=["snowflake"])
def test_an_empty_key_has_no_hash_or_the_zero_key(lab, recipe, rows):
    lab.manifest(
        legacy.MANIFEST.replace("RECIPE", recipe)
        + "  - {name: rt, type: record_tracking, parent: placed, source: orders}"
    )
    lab.deliver(1, "1,,Open,2.5", header=legacy.HEADER, source="orders")
    lab.run()
    tables = ("hub_customer", "lnk_placed", "vh_sat_rt", "vh_sat_order")
    assert [lab.count(f"vault.{table}") for table in tables] == [rows, rows, rows, 1]
    lab.assert_sound()


@pytest.mark.parametrize("recipe", ["automate_dv", "dvos"])
def test_keys_that_hash_alike_are_one_row(duck, recipe):
    duck.manifest(f"{PAIRS}hash: {{recipe: {recipe}}}").deliver(1, "a||b,c", "a,b||c", header="a,b", source="s")
    duck.run()
    assert duck.count("vault.hub_two") == 1
