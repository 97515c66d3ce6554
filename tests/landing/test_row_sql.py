"""`where`, `expression` and `ignore`."""

import pytest

from tests.support.lab import CUSTOMERS, FULL_CUSTOMERS, cli
from tests.support.rejects import export, resubmit

COMPUTED = CUSTOMERS.replace(
    "      id: text\n      name: text\n",
    """\
      region: text
      number: integer
      first: text
      last: text
      id: {type: text, expression: "region || '-' || CAST(number AS VARCHAR)"}
      name: {type: text, expression: "first || ' ' || last -- in this order"}
      shout: {type: text, expression: UPPER(name)}
      system: {type: text, expression: "'crm'"}
""",
).replace("[name, credit]", "[name, shout, system]")
HEADER = "region,number,first,last"


def with_keys(manifest, *lines):
    return manifest.replace("    columns:\n", "".join(f"    {line}\n" for line in lines) + "    columns:\n")


def test_computed_keys_attributes_and_constants(lab):
    lab.manifest(with_keys(COMPUTED, "checks: [{code: E_NAME, rule: \"name <> 'No One'\"}]"))
    lab.deliver(1, "n,1,Ann,Lee", "n,2,No,One", "n,x,Bo,Ek", header=HEADER)
    assert lab.run().rows_trapped == 2
    assert lab.rows("SELECT name, shout, system FROM vault.vc_sat_profile") == [("Ann Lee", "ANN LEE", "crm")]
    resubmit(lab, [row | ({"number": "3"} if row["first"] == "Bo" else {"first": "Some"}) for row in export(lab)])
    lab.run()
    assert lab.history() == {"N-1": [(1, "Ann Lee")], "N-2": [(1, "Some One")], "N-3": [(1, "Bo Ek")]}
    lab.assert_sound()


def test_the_applied_timestamp_may_be_computed(duck):
    when = '      ms: integer\n      at_time: {type: timestamp, expression: "epoch_ms(ms)"}\n      id: text\n'
    duck.manifest(CUSTOMERS.replace("filename", "{column: at_time}").replace("      id: text\n", when))
    duck.write("customers/all.csv", "id,name,ms\na,Ann,1704153600000\n")
    duck.run()
    assert duck.history() == {"A": [(2, "Ann")]}


@pytest.mark.engines("duckdb", "postgres")
def test_an_expression_that_fails_holds_its_delivery_until_it_is_guarded(lab):
    size = '      size: {type: integer, expression: "CAST(name AS INTEGER)"}\n      id: text\n'
    lab.manifest(CUSTOMERS.replace("      id: text\n", size))
    lab.deliver(1, "a,1")
    lab.deliver(2, "a,secret")
    (held,) = lab.run(expect=3).held
    assert "expression of size" in held.reason and "secret" not in held.reason
    lab.edit("CAST(name AS INTEGER)", "CASE WHEN name <> 'secret' THEN CAST(name AS INTEGER) END")
    lab.run()
    assert lab.history() == {"A": [(1, "1"), (2, "secret")]}
    lab.edit("INTEGER) END", "INTEGER) + 1 END")
    assert "gives another result for 1 of the rows" in lab.run(expect=1).failed[0].error


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_filtered_row_is_as_if_never_delivered(lab):
    lab.manifest(with_keys(FULL_CUSTOMERS, "where: credit > 0", "checks: [{column: id, unique: true}]"))
    lab.deliver(1, "a,Ann,1", "a,Other,0", "b,Bob,1", "c,Cat,", header="id,name,credit")
    lab.deliver(2, "a,Ann,1", "b,Bob,0", "d,Dan,junk", header="id,name,credit")
    (landing,) = (unit for unit in lab.cli("run", "--json").json["units"] if unit["rows_trapped"])
    assert [landing[f"rows_{what}"] for what in ("read", "inserted", "trapped", "filtered")] == [7, 3, 1, 3]
    assert lab.history("sat_status", "dv_status") == {"A": [(1, "I")], "B": [(1, "I"), (2, "D")]}
    lab.assert_sound()
    lab.deliver(3, "a,Ann,0", header="id,name,credit")
    assert "leaves none" in lab.run(expect=3).held[0].reason


def test_a_flagged_row_of_a_full_delivery_is_absent(duck):
    duck.manifest(with_keys(FULL_CUSTOMERS, "key: [id]", "deleted_when: \"name = 'gone'\""))
    duck.deliver(1, "a,Ann", "b,Bob", "c,Cat")
    duck.deliver(2, "a,Ann", "b,gone")
    duck.run()
    assert duck.history("sat_status", "dv_status") == {"A": [(1, "I")], **{key: [(1, "I"), (2, "D")] for key in "BC"}}
    assert duck.history()["B"] == [(1, "Bob")]


@pytest.mark.parametrize(
    ("edit", "refusal"),
    [
        ("where: \"name NOT IN ('x', 'y')\"", None),
        ("where: \"name <> 'Ann'\"", "'where' was edited"),
        ("description: no filter", "'where' was edited"),
        ("where: \"name <> 'x'\"\n    key: [id]", "The key of source customers was []"),
    ],
)
def test_an_edit_is_refused_if_it_would_have_read_a_landed_row_differently(duck, edit, refusal):
    duck.manifest(with_keys(CUSTOMERS, "where: \"name <> 'x'\"")).deliver(1, "a,Ann", "b,x")
    duck.run()
    duck.edit("where: \"name <> 'x'\"", edit)
    duck.deliver(2, "a,y")
    result = duck.run(expect=1 if refusal else 0)
    assert refusal is None or refusal in result.failed[0].error
    assert duck.history() == {"A": [(1, "Ann")]}


def test_ignored_columns_are_neither_kept_nor_drift(duck):
    duck.manifest(with_keys(CUSTOMERS, "ignore: ['_airbyte_*', '_id']"))
    duck.deliver(1, "a,Ann,secret,secret,1", header="id,name,_AIRBYTE_raw_id,_id,new")
    assert [name for unit in duck.run().units for name in unit.new_columns] == ["new"]
    assert "secret" not in duck.value("SELECT dv_unmapped FROM landing.customers")
    assert "airbyte" not in duck.cli("drift").text.lower()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("deleted_when: \"name = 'd'\"", "'deleted_when' needs 'key'"),
        ("where: credit > 0 AND now() > '2024-01-01'", "reads the clock"),
        ("where: CAST('today' AS DATE) IS NOT NULL", "reads the clock"),
        ("where: id IN (SELECT id FROM other)", "reads another table"),
        ("where: other.id = id", "unknown column 'other'"),
        ("where: MAX(credit) OVER () > 0", "reads other rows"),
        ("where: random() < 0.5", "another value each time"),
        ('where: name = "d"', "Text goes in single quotes"),
        ("where: name = 'a'; DROP TABLE x", "2 statements"),
        ("where: nme = 'a'", "Did you mean 'name'"),
        ("cursor: {column: id}", "only for a table source"),
        ("previous_key: [name]", "'previous_key' needs 'key'"),
    ],
)
def test_a_source_that_cannot_work_is_refused_with_its_line(duck, line, message):
    outcome = cli("validate", duck.manifest(with_keys(CUSTOMERS, line)).path)
    assert (outcome.code, message in outcome.text, "vault.yaml:11" in outcome.text) == (2, True, True), outcome.text


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("{type: text, expression: TRIM(name)}", "reads that column itself"),
        ("{type: text, expression: later}\n      later: {type: text, expression: id}", "Declare that column first"),
        ("{type: text, expression: email}\n      email: {type: text, pii: true}", "Set 'pii: true' on it too"),
        ("{type: text, expression: email}\n      email: {type: text, tokenise: true}", "would see a token"),
        ("{type: text, unchanged_marker: same}", "'unchanged_marker' needs 'key'"),
    ],
)
def test_a_column_that_cannot_work_is_refused(duck, column, message):
    outcome = cli("validate", duck.manifest(CUSTOMERS.replace("name: text", f"name: {column}")).path)
    assert (outcome.code, message in outcome.text) == (2, True), outcome.text
