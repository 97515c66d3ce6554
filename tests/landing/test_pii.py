import io

import pytest

from dvflow.intake.tokens import SqliteTokenStore
from tests.support import orders
from tests.support.lab import CUSTOMERS, cli
from tests.support.rejects import export, resubmit

COLUMNS = """\
      name: {type: text, pii: true}
      email: {type: text, tokenise: true}
      born: {type: integer, obfuscate: year}"""
PERSONAL = CUSTOMERS.replace("      name: text", COLUMNS).replace("[name, credit]", "[name, credit, email, born]")
PERSONAL += "tokens: {path: tokens.sqlite}\n"
HEADER = "id,name,credit,email,born"
SECRETS = ("ann@example.com", "bo@example.com", "13/02/1980", "1975-06-07")


class Lengths:
    def tokenise(self, values):
        return [f"t{len(value)}" for value in values]


def everything_stored(lab):
    with lab.connection() as engine:
        schemas = "('landing', 'staging', 'vault', 'errors', 'dvflow')"
        tables = engine.rows(
            f"SELECT table_schema, table_name FROM information_schema.tables WHERE LOWER(table_schema) IN {schemas}"
        )
        return repr([engine.rows(f'SELECT * FROM {schema}."{name}"') for schema, name in tables])


def test_protected_values_are_stored_and_logged_nowhere(lab):
    lines = [
        "a,Ann,1, ann@example.com,13/02/1980",
        "b,Bo,bad,bo@example.com,1975-06-07",
        "c,Cy,,1,ann@example.com,13/02/1980",
    ]
    lab.manifest(PERSONAL).deliver(1, *lines, header=HEADER)
    log = lab.cli("run", "--debug").text
    rows = export(lab)
    assert (rows[0]["name"], rows[0]["born"]) == ("(withheld)", "1975")
    assert export(lab, "--show-pii")[0]["name"] == "Bo"
    resubmit(lab, [rows[0] | {"credit": "2"}])
    lab.run()
    assert lab.history("sat_profile_pii") == {"A": [(1, "Ann")], "B": [(1, "Bo")]}
    assert lab.history(column="born") == {"A": [(1, 1980)], "B": [(1, 1975)]}
    store = SqliteTokenStore(lab.directory / "tokens.sqlite")
    assert [store.reveal(states[0][1]) for states in lab.history(column="email").values()] == list(SECRETS[:2])
    seen = everything_stored(lab) + log + repr(rows)
    assert [secret for secret in SECRETS if secret in seen] == []


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_table_is_tokenised_and_an_erased_value_stays_erased(lab, monkeypatch):
    orders.create(lab.manifest(orders.ORDERS.replace("status: text", "status: {type: text, tokenise: true}")))
    lab.edit("badges:", "tokens: {path: tokens.sqlite}\nbadges:")
    orders.add(lab, ("o1", SECRETS[0], 1))
    lab.run()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"{SECRETS[0]}\n".encode())))
    assert cli("erase", lab.path).out == "Erased 1 of 1\n"
    orders.add(lab, ("o1", SECRETS[1], 2))
    lab.run()
    path = lab.directory / "tokens.sqlite"
    assert [SqliteTokenStore(path).reveal(token) for _, token in orders.statuses(lab)] == [None, SECRETS[1]]
    assert SECRETS[0].encode() not in path.read_bytes()
    assert "example.com" not in everything_stored(lab)


def test_a_store_of_ones_own(duck):
    duck.manifest(PERSONAL.replace("path: tokens.sqlite", f"store: '{__name__}:Lengths'"))
    duck.deliver(1, "a,Ann,1,ann@example.com,1980", header=HEADER)
    duck.run()
    assert duck.history(column="email") == {"A": [(1, "t15")]}


@pytest.mark.parametrize(
    ("column", "value", "stored"),
    [
        ("{type: date, obfuscate: month}", "1980-02-13", "1980-02-01"),
        ("{type: text, obfuscate: domain}", "ann@example.com", "@example.com"),
        ("{type: text, obfuscate: last(4)}", "4111111111111234", "1234"),
        ("{type: text, obfuscate: year}", "unknown", "(withheld)"),
    ],
)
def test_obfuscations(duck, column, value, stored):
    duck.manifest(CUSTOMERS.replace("name: text", f"name: {column}")).deliver(1, f"a,{value}")
    duck.run()
    assert str(duck.history()["A"][0][1]) == stored


def test_a_protected_column_under_a_new_header_is_held(duck):
    duck.manifest(PERSONAL.replace("tokenise: true", "tokenise: true, optional: true"))
    duck.deliver(1, "a,Ann,1,ann@example.com,1980", header=HEADER.replace("email", "contact"))
    assert "protected column 'email'" in duck.run(expect=3).held[0].reason


def test_profile_finds_keys_and_unmarked_personal_data(lab):
    lab.manifest(CUSTOMERS.partition("satellites:")[0])
    lab.deliver(1, "a,a@example.com", "a,b@example.com", "b,a@example.com")
    lab.run()
    (source,) = lab.cli("profile", "--json", "--fail-on-pii", expect=1).json["sources"]
    assert (source["candidate_keys"], source["unmarked_pii"]) == ([["id", "name"]], ["name"])
