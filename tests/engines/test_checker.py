"""Each rule of the statement checker can fail, and passes the nearest statement that keeps it."""

import pytest

from dvflow.engines.snowflake.dialect import SnowflakeDialect
from tests.support import orders, snowflake
from tests.support.checker import grammar, watch
from tests.support.checker.scripts import script_violations
from tests.support.lab import CUSTOMERS

OBJECTS = """
CREATE TABLE "L"."T" ("DV_DELIVERY_ID" NUMBER, "DV_IS_TRAPPED" BOOLEAN, "DV_UNMAPPED" VARCHAR, "ID" VARCHAR,
    "DAY" DATE, "CLOCK" TIME, "MOMENT" TIMESTAMP_NTZ(6), "BYTES" BINARY(20), "SPOT" GEOGRAPHY);
CREATE TABLE "V"."HUB_H" ("ID" VARCHAR);
CREATE VIEW "S"."STG" AS SELECT t.*, "DAY" AS "BORN" FROM "L"."T" t WHERE NOT dv_is_trapped;
"""
STREAM = 'CREATE OR REPLACE STREAM "S"."STR" ON VIEW "S"."STG"'
NEW_VIEW = 'CREATE OR REPLACE VIEW "S"."STG" AS SELECT "ID" FROM "L"."T"'
WRITE = """INSERT INTO "V"."HUB_H" VALUES ('a; COMMIT')"""
DDL = 'CREATE TEMPORARY TABLE "S"."W" (a INTEGER)'


def streamed(query):
    return (
        f'CREATE VIEW "S"."A" AS {query}; CREATE VIEW "S"."B" AS SELECT * FROM "S"."A"; CREATE STREAM s ON VIEW "S"."B"'
    )


def where(condition):
    return f'SELECT 1 FROM "L"."T" t WHERE {condition}'


def selected(value):
    return f'WITH c AS (SELECT * FROM "S"."STG") SELECT {value} FROM (SELECT c.* FROM c) s'


def load(query):
    return f'BEGIN; INSERT INTO "V"."HUB_H" ("ID") {query}; COMMIT'


def task(body):
    return f"CREATE TASK t AS EXECUTE IMMEDIATE $$ DECLARE n INTEGER DEFAULT NULL; BEGIN {body}; END; $$"


def procedure(body):
    quoted = f"BEGIN {body}; END;".replace("'", "''")
    return f"CREATE PROCEDURE p() RETURNS VARCHAR LANGUAGE SQL AS '{quoted}'"


IN = '"ID" IN (SELECT "ID" FROM "V"."HUB_H")'
EXISTS = 'EXISTS (SELECT 1 FROM "V"."HUB_H" h WHERE h."ID" = t."ID")'
STAGED = 'SELECT "ID" FROM "S"."STG" s'
CLAIM = 'INSERT INTO "D"."CONSUMED" (unit_id) SELECT 1'
RENAMING = 'ALTER TABLE "L"."T" RENAME COLUMN "DAY" TO "NEW"; '
RETYPING = 'ALTER TABLE "L"."T" DROP COLUMN "DAY"; ALTER TABLE "L"."T" ADD COLUMN IF NOT EXISTS "DAY" VARCHAR; '
# The rule, a script that breaks it, and one that does not.
CASES = [
    (0, "SELECT FROM WHERE (", "SELECT 1"),
    (1, f"BEGIN; {DDL}; COMMIT", f"{DDL}; BEGIN; COMMIT"),
    (1, task(f"BEGIN TRANSACTION; IF (n > 0) THEN ROLLBACK; RETURN 1; END IF; {DDL}; COMMIT"), task(DDL)),
    (2, WRITE, f"BEGIN; {WRITE}; ROLLBACK"),
    (2, f"BEGIN; {WRITE}", task(WRITE)),
    (2, procedure(f"BEGIN TRANSACTION; COMMIT; {WRITE}"), procedure(f"BEGIN TRANSACTION; {WRITE}; COMMIT")),
    (3, streamed(f'{STAGED} GROUP BY "ID"'), streamed(f"SELECT * FROM ({STAGED}) WHERE TRUE")),
    (3, streamed('SELECT DISTINCT "ID" FROM "L"."T"'), streamed('SELECT UPPER("ID") AS a FROM "L"."T"')),
    (3, streamed(f"{STAGED} QUALIFY ROW_NUMBER() OVER (ORDER BY 1) = 1"), streamed(STAGED)),
    (3, streamed(f"{STAGED} LIMIT 1"), streamed(f"WITH c AS ({STAGED}) SELECT * FROM c")),
    (3, streamed(f"{STAGED} UNION {STAGED}"), streamed(f"{STAGED} UNION ALL {STAGED}")),
    (3, streamed(f'{STAGED} LEFT JOIN "L"."T" ON TRUE'), streamed(f'{STAGED} JOIN "L"."T" ON TRUE')),
    (3, streamed(f"{STAGED} WHERE {IN}"), streamed(f"""{STAGED} WHERE "ID" IN ('a')""")),
    (3, streamed('SELECT "D"."OWN"("ID") AS a FROM "L"."T"'), streamed('SELECT TRIM("ID") AS a FROM "L"."T"')),
    (4, STREAM.replace("ON VIEW", "ON TABLE"), STREAM),
    (4, f"{STREAM}; {NEW_VIEW}", f"{STREAM}; {NEW_VIEW}; {STREAM}"),
    (5, where(f"TRUE OR {IN}"), where(f"TRUE AND NOT {IN}")),
    (5, where(f"NOT (TRUE AND {EXISTS})"), where(f"NOT {EXISTS}")),
    (5, f'SELECT CASE WHEN {IN} THEN 1 END FROM "L"."T"', 'SELECT EXISTS (SELECT 1 FROM "L"."T")'),
    (5, task(f"IF (n > ({where(f'TRUE OR {IN}')})) THEN RETURN 1; END IF"), task(f"n := ({where(IN)})")),
    (6, where("""REGEXP_LIKE("ID", 'a.*?b')"""), where(r"""REGEXP_LIKE("ID", '(a*)?[*?]\\+?')""")),
    (6, selected(r"""REGEXP_REPLACE("ID", '(a)\\1', '')"""), selected(r"""REGEXP_REPLACE("ID", '(a)', '\\1')""")),
    (7, selected('CAST("BORN" AS VARCHAR)'), selected('CAST("ID" AS VARCHAR)')),
    (7, selected('TO_CHAR(s."CLOCK")'), selected("""TO_CHAR("CLOCK", 'HH24:MI:SS')""")),
    (7, selected("""'at ' || COALESCE("MOMENT", NULL)"""), selected("""'at ' || TO_CHAR("MOMENT", 'YYYY')""")),
    (7, selected('"BYTES"::VARCHAR'), selected('HEX_ENCODE("BYTES")')),
    (7, selected('CAST("SPOT" AS VARCHAR)'), selected('ST_ASWKT("SPOT")')),
    (7, selected('HASH_AGG("ID", "SPOT")'), selected('HASH_AGG("DAY", ST_ASWKT("SPOT"))')),
    (7, 'SELECT HASH_AGG(*) FROM "L"."T"', 'SELECT HASH_AGG(*) FROM "V"."HUB_H"'),
    (7, RENAMING + where("""TRIM("NEW") = ''"""), RETYPING + where("""TRIM("DAY") = ''""")),
    (7, load("SELECT SYSDATE()"), load("SELECT TO_CHAR(SYSDATE(), 'YYYY')")),
    (8, load(f"{STAGED} WHERE dv_delivery_id IN (SELECT 1)"), load(f"{STAGED} WHERE dv_delivery_id IN (1, 2)")),
    (8, load(f"{STAGED} WHERE dv_delivery_id = 1 OR TRUE"), load(f"{STAGED} WHERE s.dv_delivery_id BETWEEN :a AND :b")),
    (8, load(f"SELECT 'a' WHERE 'a' IN ({STAGED})"), load(f"SELECT 'a' WHERE 'a' IN ({STAGED} WHERE 0 = 1)")),
    (8, f"BEGIN; {CLAIM}; {STAGED}; COMMIT", f"BEGIN; {CLAIM}; COMMIT; {STAGED}"),
]
on_the_stand_in = pytest.mark.skipif(snowflake.REAL_CONNECTION is not None, reason="Only the fake is watched")


def broken_rules(script):
    return {violation.rule for violation in script_violations({"script": OBJECTS + script})}


@pytest.mark.parametrize(("rule", "bad", "good"), CASES, ids=[f"rule {case[0]}" for case in CASES])
def test_a_rule_can_fail(rule, bad, good):
    assert (broken_rules(bad), broken_rules(good)) == ({rule}, set())


def test_the_grammar_can_fail_even_inside_a_body():
    assert grammar.snowflake_faults("SELECT 1 FROM FROM")
    assert grammar.snowflake_faults(task("SELECT 1 FROM FROM"))
    assert not grammar.snowflake_faults(task("SELECT 1"))


@on_the_stand_in
@pytest.mark.engines("snowflake")
def test_a_fault_in_a_run_is_found_but_not_in_a_test_or_a_users_sql(lab, monkeypatch):
    lab.write("odd.sql", "SELECT 1 AS one FROM vault.hub_customer WHERE TRUE OR 1 IN (SELECT 1)")
    checks = (
        "    checks: [{code: E_X, rule: \"CAST(CAST('2024-01-01' AS DATE) AS VARCHAR) <> name\", reason: X}]\nhubs:"
    )
    lab.manifest(CUSTOMERS.replace("hubs:", checks) + "marts: [{name: odd, sql: odd.sql}]")
    lab.deliver(1, "a,Ann")
    lab.run()
    lab.sql("DELETE FROM vault.hub_customer WHERE FALSE AND (TRUE OR 1 IN (SELECT 1))")
    assert watch.take_findings(with_grammar=False) == []
    monkeypatch.setattr(SnowflakeDialect, "timestamp_text", lambda _, value: f"CAST({value} AS VARCHAR)")
    lab.manifest(orders.ORDERS.replace("mode: kappa", "mode: batch"))
    lab.sql("CREATE SCHEMA raw", "CREATE TABLE raw.orders (order_no TEXT, status TEXT, placed_at TIMESTAMP_NTZ(6))")
    lab.run(select="land_orders")
    assert {finding[:6] for finding in watch.take_findings(with_grammar=False)} == {"Rule 7"}


@on_the_stand_in
@pytest.mark.engines("snowflake")
@pytest.mark.grammar
def test_the_statements_of_a_kappa_source_parse(lab):
    orders.create(lab.manifest(orders.ORDERS))
    orders.add(lab, ("o1", "new", 1))
    lab.run()
    assert orders.statuses(lab) == [(1, "new")]
