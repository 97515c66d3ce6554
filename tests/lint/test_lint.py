"""Each rule has an example that passes, and an edit that breaks it."""

import re

import pytest

from tests.support import bank, feeds, sp500
from tests.support.lab import cli

BASE = """CREATE VIEW staging.stg_spx_constituents AS SELECT symbol, name,
    dv_load_timestamp, dv_applied_timestamp, dv_recordsource, dv_tenant_id, dv_task_id, dv_jira_id, dv_user_id,
    'default' AS dv_collisioncode,
    SHA1_BINARY(UPPER(CAST(symbol AS VARCHAR))) AS dv_hashkey_hub_company, SHA1_BINARY(sector) AS dv_hashkey_hub_sector,
    SHA1_BINARY(symbol || sector) AS dv_hashkey_lnk_company_sector,
    SHA1_BINARY(name || '||' || headquarters || '||' || cik) AS dv_hashdiff_sat_company_profile
FROM landing.constituents"""
EFFECTIVITY = """CREATE VIEW stg_ef_spx_constituents AS
SELECT o.dv_start_date, s.dv_applied_timestamp AS dv_end_date FROM vault.open_links o \
JOIN staging.stg_spx_constituents s
ON s.dv_hashkey_hub_company = o.dv_hashkey_hub_company AND s.dv_hashkey_hub_sector <> o.dv_hashkey_hub_sector"""
STATUS = "CREATE VIEW stg_st_x AS SELECT SHA1_BINARY('I') AS dv_hashdiff FROM staging.stg_spx_constituents"
LOADER = "INSERT INTO sat_x SELECT * FROM stg_st_x s WHERE s.dv_hashdiff IS NOT NULL"
RULE = "CREATE VIEW bv_x AS SELECT GREATEST(a, b) AS dv_applied_timestamp FROM t"
IN_STEPS = (
    BASE.replace("AS SELECT", "AS WITH k AS (SELECT *, name || '||' AS first_part FROM landing.constituents) SELECT")
    .replace("(name || '||' ||", "(first_part ||")
    .replace("\nFROM landing.constituents", "\nFROM k")
)
UNION = BASE + " UNION ALL " + re.sub(r" AS dv_\w+", "", BASE.partition(" AS ")[2]).replace("cik)", "cik )")
EDITS = [
    ("DV-STG-007", IN_STEPS, "*, name ||", "*, UPPER(name) ||", 6),
    ("DV-STG-007", IN_STEPS.replace("FROM k", "FROM k, (SELECT 1), (SELECT 2)"), "*, name ||", "*, UPPER(name) ||", 6),
    ("DV-STG-007", UNION, "cik )", "UPPER(cik))", 12),
    ("DV-STG-007", BASE.replace("CREATE", "ALTER"), "(name ||", "(LOWER(name) ||", 6),
    (
        "DV-STG-007",
        BASE.replace("CREATE VIEW", "INSERT INTO").replace("AS SELECT", "SELECT"),
        "|| cik",
        "|| LOWER(cik)",
        6,
    ),
    ("DV-SQL", BASE, "CREATE VIEW", "CREATE VEIW", 1),
    ("DV-STG-001", BASE + "; SELECT COUNT(*) FROM t", "dv_jira_id, ", "", 1),
    ("DV-STG-001", BASE, "dv_jira_id, ", "", 1),
    ("DV-STG-002", BASE, "'default' AS dv_collisioncode,", "", 1),
    ("DV-STG-003", BASE, "dv_hashkey_hub_sector", "dv_other", 1),
    ("DV-STG-004", BASE, "dv_hashkey_lnk_company_sector", "dv_other", 1),
    ("DV-STG-005", BASE, "dv_hashdiff_sat_company_profile", "dv_other", 1),
    ("DV-STG-006", BASE, "dv_user_id,", "dv_user_id, dv_recordsource AS rsrc,", 2),
    ("DV-STG-007", BASE, "(name ||", "(LOWER(name) ||", 6),
    ("DV-STG-008", BASE, "symbol, name,", "symbol, LEFT(name, 3) AS short,", 1),
    ("DV-STG-009", BASE, "AS VARCHAR", "AS NVARCHAR", 4),
    ("DV-STG-009", BASE, "dv_load_timestamp,", "DATEADD(MICROSECOND, n, loaded) AS dv_load_timestamp,", 2),
    ("DV-STG-010", BASE, "name || '||' || headquarters", "headquarters || '||' || name", 6),
    ("DV-STG-010", BASE, " || '||' || cik", "", 6),
    *(
        ("DV-STG-HASHDIFF", BASE, "|| cik", f"|| cik || {banned}", 6)
        for banned in ("symbol", "dv_task_id", "dv_row_number", "RANDOM()", "CURRENT_DATE", "ARRAY_CONSTRUCT(1)")
    ),
    *(
        (rule, BASE, "|| cik", f"|| cik || CASE WHEN {condition} THEN 'x' END", 6)
        for rule, condition in (
            ("DV-STG-HASHDIFF", "dv_load_timestamp > founded"),
            ("DV-STG-HASHDIFF", "founded > CURRENT_DATE"),
            ("DV-STG-HASHDIFF", "symbol = 'A'"),
            ("DV-STG-007", "UPPER(name) = 'A'"),
        )
    ),
    ("DV-STG-SEC-001", STATUS, "staging.stg_spx_constituents", "landing.constituents", 1),
    ("DV-STG-SEC-002", EFFECTIVITY, " AND s.dv_hashkey_hub_sector <> o.dv_hashkey_hub_sector", "", 1),
    ("DV-STG-SEC-003", STATUS, "'I'", "'U'", 1),
    ("DV-STG-SEC-003", STATUS, "SHA1", "MD5", 1),
    ("DV-STG-SEC-004", EFFECTIVITY, "o.dv_start_date", "s.dv_applied_timestamp AS dv_start_date", 2),
    ("DV-STG-SEC-005", LOADER, "s.dv_hashdiff IS NOT NULL", "s.dv_status = 'I'", 1),
    ("DV-BV-111", RULE, "GREATEST(a, b)", "CURRENT_TIMESTAMP()", 1),
    ("DV-BV-111", RULE, "FROM t", "FROM (SELECT dv_load_timestamp AS a, b FROM t)", 1),
    ("DV-STG-001", BASE.replace("AS SELECT", "AS WITH f AS (SELECT") + ") SELECT * FROM f", "dv_jira_id, ", "", 1),
]


@pytest.mark.parametrize(("rule", "sql", "old", "new", "line"), EDITS, ids=[edit[0] for edit in EDITS])
def test_a_rule(duck, rule, sql, old, new, line):
    files = duck.write("passing.sql", sql), duck.write("failing.sql", sql.replace(old, new))
    outcome = cli("lint", sp500.MANIFEST, *files, "--dialect", "snowflake", "--json")
    assert [(one["rule"], one["file"], one["line"]) for one in outcome.json["violations"]] == [
        (rule, str(files[1]), line)
    ]
    assert outcome.code == (rule != "DV-STG-006")


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "snowflake"])
def test_dvflows_own_sql_passes(dialect):
    for manifest in (sp500.MANIFEST, bank.EXAMPLE / "vault.yaml"):
        assert cli("lint", manifest, "--dialect", dialect).out == "No violations\n"


@pytest.mark.parametrize(
    "manifest",
    [feeds.FEED, feeds.PRODUCTS, feeds.FEED.replace(", driver_keys: [line], ends_on_absence: true", "")],
    ids=["feed", "upserted", "no driver"],
)
def test_the_sql_of_change_feeds_passes(duck, manifest):
    duck.manifest(manifest)
    assert cli("lint", duck.path).text == "No violations\n"


EVERY_TYPE = """
name: types
badges: [{badge: crm}]
sources:
  - name: rows
    badge: crm
    files: rows/*.csv
    applied_timestamp: filename
    columns: {id: text, t: text, b: boolean, i: integer, n: "decimal(8,2)", f: float, d: date, s: timestamp, j: json,
              last: boolean}
hubs: [{name: row, business_key: id}, {name: mixed, business_key: [b, i, n, d, s]}]
hub_sources: [{hub: row, source: rows, bk_column: id}, {hub: mixed, source: rows, bk_column: [b, i, n, d, s]}]
satellites:
  - {name: all, parent: row, source: rows, attributes: [t, b, i, n, f, d, s, j, last]}
  - {name: flag, parent: row, source: rows, attributes: [b]}
  - {name: set, type: multi_active, parent: row, source: rows, sequence: [b], attributes: [i, n, f, d, s, j, last]}
  - {name: child, type: dependent_child, parent: row, source: rows, dependent_key: [b], attributes: [last, t]}
"""


@pytest.mark.parametrize(
    ("dialect", "recipe"),
    [
        *((dialect, "dvflow") for dialect in ("duckdb", "postgres", "snowflake", "databricks", "fabric")),
        *(("snowflake", recipe) for recipe in ("dvos", "automate_dv", "datavault4dbt")),
    ],
)
def test_every_column_type_passes(duck, dialect, recipe):
    duck.manifest(EVERY_TYPE + f"hash: {{recipe: {recipe}}}")
    assert cli("lint", duck.path, "--dialect", dialect).text == "No violations\n"


@pytest.mark.parametrize("spelling", ["CASE WHEN {} THEN 'Y' ELSE 'N' END", "IFF({} = TRUE, 'Y', 'N')"])
def test_a_boolean_counts_in_the_place_of_its_condition(duck, spelling):
    def lint(first, second):
        sql = BASE.replace("name || '||' || headquarters", f"{spelling.format(first)} || '||' || {second}")
        return cli("lint", sp500.MANIFEST, duck.write("view.sql", sql), "--dialect", "snowflake").out

    assert lint("name", "headquarters") == "No violations\n"
    assert "DV-STG-010" in lint("headquarters", "name")
