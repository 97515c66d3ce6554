"""The same input gives the same bytes on every engine."""

import hashlib
import json
import math
import sys
import unicodedata

import pytest

from dvflow.model.unicode14 import CAPITALISED_LATER
from tests.support.lab import CUSTOMERS, ROOT

VECTORS = json.loads((ROOT / "tests" / "data" / "hash-vectors.json").read_text(encoding="utf-8"))["dvflow"]


def sha1(text):
    return hashlib.sha1(text.encode()).digest()


def manifest(columns, body):
    typed = ", ".join(f'{name}: "{type}"' for name, type in columns.items())
    source = f"{{name: s, badge: b, files: s/*, applied_timestamp: filename, columns: {{{typed}}}}}"
    return f"name: v\nbadges: [{{badge: b}}]\nsources: [{source}]\n{body}"


def float_text(number):
    mantissa, exponent = math.frexp(number)
    exponent = max(exponent - 53, -1074)
    return f"{int(math.ldexp(number, -exponent))}p{exponent}" if mantissa else "0"


def test_the_published_vectors(lab):
    """One source with columns for every vector: a hub, link or satellite each."""
    columns, rows, hubs, feeds, links, satellites, wanted = (
        {"id": "text"},
        [{}, {}, {}],
        ["{name: h, business_key: id}"],
        [],
        [],
        [],
        {},
    )
    feeds.append("{hub: h, source: s, bk_column: id}")
    for number, vector in enumerate(one for one in VECTORS if "tenant" not in one):
        kind, name = vector["kind"], f"v{number}"
        members = vector["values"] if kind == "multi_active" else [vector["values"]]
        members = [[part[0] for part in members[0]]] if kind == "link" else members
        names = [f"{name}_{position}" for position in range(len(members[0]))]
        columns |= dict(zip(names, vector.get("types", ["text"] * len(names)), strict=True))
        for position, row in enumerate(rows):
            row |= dict(zip(names, members[position % len(members)], strict=True))
        listed, digest = f"[{', '.join(names)}]", bytes.fromhex(vector["sha1"])
        if kind == "hub":
            hubs.append(f"{{name: {name}, business_key: {listed}}}")
            feeds.append(
                f"{{hub: {name}, source: s, bk_column: {listed}, bkcc_value: {vector.get('bkcc', 'default')}}}"
            )
            wanted[f"SELECT dv_hashkey_hub_{name} FROM staging.stg_b_s"] = digest
        elif kind == "link":
            seats = ", ".join(f"{{hub: h, role: {one}, bk_column: {one}}}" for one in names)
            links.append(f"{{name: {name}, source: s, participants: [{seats}]}}")
            wanted[f"SELECT dv_hashkey_lnk_{name} FROM staging.stg_b_s"] = digest
        else:
            shape = f"type: multi_active, sequence: {names[0]}, " * (kind == "multi_active")
            satellites.append(f"{{name: {name}, parent: h, source: s, {shape}attributes: {listed}}}")
            staged = (
                f"dv_hashdiff FROM staging.stg_ma_b_s_sat_{name}"
                if shape
                else f"dv_hashdiff_sat_{name} FROM staging.stg_b_s"
            )
            wanted[f"SELECT {staged}"] = digest
    sections = {"hubs": hubs, "hub_sources": feeds, "links": links, "satellites": satellites}
    lab.manifest(manifest(columns, "".join(f"{key}: [{', '.join(items)}]\n" for key, items in sections.items())))
    lab.write_csv("s/2024-01-01.csv", [columns, *(["k", *row.values()] for row in rows)])
    lab.run(select="kind:landing")
    assert {query: set(lab.rows(query)) for query in wanted} == {query: {(one,)} for query, one in wanted.items()}


def test_awkward_values(lab):
    floats = [1.0, 0.1, -2.5e-7, 1e300, 5e-324, 2.0**53, 0.0, 123456789.12345679]
    cases = [
        *(
            ("t", text, text.strip(" ").replace("|", "|_"))
            for text in [" maß ", "\xa0x\xa0", "a|b", "c:\\new", "o'\"q", "😀\t"]
        ),
        *(("d", text, hashed) for text, hashed in [(".5", "0.50"), ("-0.5", "-0.50"), ("0", "0.00")]),
        ("ts", "2024-03-01T09:00:00.000001+01:00", "2024-03-01 08:00:00.000001"),
        ("ts", "2024-03-01 03:00-0500", "2024-03-01 08:00:00.000000"),
        ("ts", "2024-03-01 08:00:00Z", "2024-03-01 08:00:00.000000"),
        *(("f", repr(number), float_text(number)) for number in floats),
        ("i", "-007", "-7"),
        ("j", '{ "b": [1, 2.50], "a": "x \\" |y" }', '{"b":[1,2.50],"a":"x \\" |_y"}'),
    ]
    columns = {
        "id": "integer",
        "t": "text",
        "d": "decimal(2,2)",
        "ts": "timestamp",
        "f": "float",
        "i": "integer",
        "j": "json",
    }
    body = "hubs: [{name: h, business_key: id}]\nhub_sources: [{hub: h, source: s, bk_column: id}]\n"
    lab.manifest(
        manifest(columns, body + "satellites: [{name: a, parent: h, source: s, attributes: [t, d, ts, f, i, j]}]")
    )
    rows = (
        [number, *(text * (name == column) for name in list(columns)[1:])]
        for number, (column, text, _) in enumerate(cases)
    )
    lab.write_csv("s/2024-01-01.csv", [columns, *rows])
    assert lab.run().rows_trapped == 0
    found = dict(lab.rows("SELECT id, dv_hashdiff FROM vault.sat_a JOIN vault.hub_h USING (dv_hashkey_hub_h)"))
    for number, (column, text, hashed) in enumerate(cases):
        assert found[str(number)] == sha1("||" * (list(columns).index(column) - 1) + hashed), text


@pytest.mark.skipif(unicodedata.unidata_version != "14.0.0", reason="The reference is Python 3.11's str.upper")
def test_every_letter_is_upper_cased_as_in_unicode_14(lab):
    letters = [letter for letter in map(chr, range(sys.maxunicode + 1)) if letter.upper() != letter]
    keys = [f"{number}é{letter}" for number, letter in enumerate([*letters, *CAPITALISED_LATER])]
    lab.manifest(CUSTOMERS).write_csv("customers/2024-01-01.csv", [("id", "name"), *((key, "") for key in keys)])
    trapped = lab.run(exclude="kind:satellite").rows_trapped
    assert trapped == (len(CAPITALISED_LATER) if lab.engine == "snowflake" else 0)
    found = set(lab.rows("SELECT customer_id, dv_hashkey_hub_customer FROM vault.hub_customer"))
    assert found == {(key.upper(), sha1(f"DEFAULT||{key.upper()}")) for key in keys[: len(keys) - trapped]}


@pytest.mark.parametrize(
    ("settings", "algorithm", "key", "diff"),
    [
        ("hash: {algorithm: md5}\ntenant: {enabled: true}", "md5", "RETAIL||SAP1||A|_B", "x|_"),
        ("hash: {algorithm: sha256, recipe: dvos}", "sha256", "SAP1||A|B", "x|||"),
    ],
)
def test_algorithms_tenants_and_recipes(lab, settings, algorithm, key, diff):
    lab.manifest(
        CUSTOMERS.replace("{badge: crm}]", "{badge: crm, bkcc_value: sap1, tenant_id_value: retail}]") + settings
    )
    lab.deliver(1, "a|b,x|")
    lab.run(run_id="nightly", jira_id="DV-1")
    wanted = [hashlib.new(algorithm, text.encode()).digest() for text in (key, diff)]
    columns = "dv_hashkey_hub_customer, dv_hashdiff, dv_tenant_id, dv_task_id, dv_jira_id, dv_recordsource"
    ghost, row = lab.rows(f"SELECT {columns} FROM vault.sat_profile ORDER BY dv_sid")
    assert row == (*wanted, "retail", "nightly", "DV-1", "crm.customers")
    assert (ghost[0], ghost[-1]) == (bytes(len(wanted[0])), "GHOST")


def test_key_treatments(lab):
    cases = {
        "case_sensitive": {" aB ": "aB"},
        "no_trim": {" a b ": " A B "},
        "exact": {" aB ": " aB "},
        "nfc": {"café": "CAFÉ", **({} if lab.engine == "snowflake" else {"e\u0301t": "ÉT"})},
        "casesafe_18": {
            "a0D30000001n7Pi": "A0D30000001N7PIEAI",
            "0019000000B98de": "0019000000B98DEAAB",
            "500x000000003TR": "500X000000003TRAAY",
            "500x000000003TRAAY": "500X000000003TRAAY",
        },
    }
    hubs = ", ".join(f"{{name: {name}, business_key: id}}" for name in cases)
    feeds = ", ".join(
        f"{{hub: {n}, source: s, bk_column: {n}, bk_treatment: {n}, justification: Needed}}" for n in cases
    )
    lab.manifest(manifest(dict.fromkeys(cases, "text"), f"hubs: [{hubs}]\nhub_sources: [{feeds}]"))
    rows = ([list(keys)[number % len(keys)] for keys in cases.values()] for number in range(4))
    lab.write_csv("s/2024-01-01.csv", [cases, *rows])
    lab.run()
    for name, keys in cases.items():
        found = set(lab.rows(f"SELECT id, dv_hashkey_hub_{name} FROM vault.hub_{name}"))
        assert found == {(key, sha1(f"DEFAULT||{key}")) for key in keys.values()}
