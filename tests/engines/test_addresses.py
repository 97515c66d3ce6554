import shlex
import traceback

import psycopg
import pytest

from dvflow.engines import parse_address
from dvflow.engines.address import is_address_with_secret
from dvflow.errors import DvflowError, UsageError
from tests.support.lab import CUSTOMERS, cli

# Each half of the password is looked for by itself, since a special character can cut it in two.
HALVES = ("Front7", "Back9")
MISTYPED = [
    " postgresql://me:Front7Back9@db/shop",
    "'postgresql://me:Front7Back9@db/shop'",
    "jdbc:postgresql://db/shop?password=Front7Back9",
    "postgresql:/me:Front7Back9@db/shop",
    "postgresql//me:Front7Back9@db/shop",
    "postgresql:me:Front7Back9@db",
    "postgers://me:Front7Back9@db/shop",
    "me:Front7Back9@db",
    "db:5432:shop:me:Front7Back9",
    "user=me password=Front7Back9",
    "Server=db;Uid=me;Pwd=Front7Back9",
    '{"password": "Front7Back9"}',
    "duckdb://me:Front7Back9@db",
    "md:shop?motherduck_token=Front7Back9",
    "postgresql://me:Front7@Back9@db/shop",
    "postgresql://me:Front7/Back9@db/shop",
    "postgresql+psycopg2://me:Front7@Back9?x@db/shop",
    "postgresql://me:Front7Back9/shop",
    "postgresql://me;Front7Back9@db/shop",
    "postgresql://me Front7Back9@db/shop",
    "postgresql//me;Front7Back9@db/shop",
    "postgresql://db@me:Front7Back9/shop",
    "postgresql://db/shop&password=Front7Back9",
    "postgresql://db/shop password=Front7Back9",
    "postgresql://db/shop?password=Front7&Back9",
    "postgresql://db/shop?user=me;password=Front7Back9",
    "snowflake://me:Front7Back9@account/shop",
    "snowflake://me:Front7Back9/shop",
    "snowflake://prod&password=Front7Back9",
    "snowflake://prod?role=loader;password=Front7Back9",
    "databricks://token:Front7Back9@db?http_path=x",
    "sc://db:443/?token=Front7Back9",
    "sc://db:443/;token:Front7Back9",
    "sc://db:443/;token=Front7=Back9",
]


@pytest.mark.parametrize("address", MISTYPED)
def test_a_mistyped_address_is_refused_without_its_password(address):
    with pytest.raises(UsageError) as refusal:
        parse_address(address)
    shown = "".join(traceback.format_exception(refusal.value))
    assert not any(half in shown for half in HALVES)


@pytest.mark.parametrize(
    "line",
    [
        "doctor URL",
        "run vault.yaml URL",
        "run vault.yaml --bd URL",
        "run vault.yaml --bd=URL",
        "run vault.yaml --select URL",
        "--db URL run vault.yaml",
        "validate vault.yaml --db URL",
        "validate vault.yaml --db=URL",
        "run vault.yaml --db user=me password=Front7Back9",
        "run vault.yaml --db postgresql://me:Back9 Front7@127.0.0.1/shop",
        "doctor 'user=me password=Front7Back9'",
        "doctor me:Front7Back9@127.0.0.1/shop",
        "doctor 'sc://127.0.0.1/;token=Front7Back9'",
    ],
)
def test_an_address_in_the_wrong_place_is_refused_without_its_password(line):
    outcome = cli(*shlex.split(line.replace("URL", "postgresql://me:Front7Back9@127.0.0.1/shop")), "--debug")
    assert (outcome.code, "Front7" in outcome.text) == (2, False)


@pytest.mark.parametrize(
    "word",
    [
        "https://tickets.example/T-1: asked for by ann@example.com",
        "The export had password=… in it",
        "abfs://files@account/10:30@2024.csv",
        "customers/2024-01-01T10:30@eu.csv",
        "token=abc",
    ],
)
def test_a_reason_a_path_or_a_key_is_not_taken_for_an_address(word):
    assert not is_address_with_secret(word)


def test_a_url_names_one_database():
    with pytest.raises(UsageError, match="more than one database"):
        parse_address("postgresql://db/shop?dbname=other")
    assert parse_address("postgresql://db/shop?dbname=shop").label == "postgresql://db/shop"


def test_sparks_settings_do_not_become_part_of_its_port():
    parsed = parse_address("sc://db:443;token=Front7Back9;location=/data;")
    assert (parsed.target, parsed.label) == ("sc://db:443/;token=Front7Back9", "sc://db:443")


def test_a_mistyped_address_becomes_no_file(duck, monkeypatch):
    duck.manifest(CUSTOMERS).deliver(1, "a,x")
    monkeypatch.chdir(duck.directory)
    before = set(duck.directory.iterdir())
    for address in ("me:Front7Back9@db", "Server=db;Pwd=Front7Back9", "postgresql:shop"):
        outcome = cli("run", duck.path, "--db", address)
        assert (outcome.code, "Front7" in outcome.text) == (2, False)
    assert set(duck.directory.iterdir()) == before


@pytest.mark.parametrize(
    ("address", "label", "password"),
    [
        ("postgresql+psycopg://me:a%40b@db:5432/shop", "db:5432/shop", "a@b"),
        ("postgres://me:a?b#c:d=e@db/shop?sslmode=require", "db/shop", "a?b#c:d=e"),
        ("postgresql:///shop?host=/run/postgresql&password=a@b", "/shop", "a@b"),
        ("postgresql://db:5432?password=a@b", "db:5432", "a@b"),
        ("postgresql://me:a+b@[::1]:5432,db-2.local/shop?options=-c%20jit%3Doff", "[::1]:5432,db-2.local/shop", "a+b"),
        ("postgresql://%2Frun%2Fpostgresql/shop?user=me@server", "%2Frun%2Fpostgresql/shop", None),
        ("postgresql://", "", None),
    ],
)
def test_the_driver_gets_the_password_and_the_label_does_not(address, label, password):
    parsed = parse_address(address)
    assert parsed.label == f"postgresql://{label}"
    assert psycopg.conninfo.conninfo_to_dict(parsed.target).get("password") == password
    assert parsed.has_secret == bool(password)
    if password:
        assert parsed.redact(f"It was {password}") == "It was ***"


@pytest.mark.parametrize("name", ["vault@2024.duckdb", "postgres.duckdb", "at 10:30.db", "host=a/b:c@d/vault.duckdb"])
def test_an_unusual_path_is_still_a_file(tmp_path, name):
    path = tmp_path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    assert parse_address(str(path)).target == str(path.resolve())


@pytest.mark.engines("postgres")
@pytest.mark.parametrize("password", ["Front7%Back9", "Front7%ffBack9", "Front7 Back9", "Front7?Back9"])
def test_what_the_driver_refuses_is_reported_without_the_password(lab, password):
    with pytest.raises(DvflowError) as refusal:
        lab.manifest(CUSTOMERS).project.run(lab.db.replace("postgres@", f"nobody:{password}@"))
    shown = "".join(traceback.format_exception(refusal.value))
    assert not any(half in shown for half in HALVES)
