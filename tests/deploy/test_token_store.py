"""A token store that has lost tokens of the vault makes no new ones."""

import hmac
import io
import shutil
import sqlite3
from contextlib import closing

import pytest

from dvflow.intake.tokens import SqliteTokenStore
from dvflow.landing import token_check
from tests.released.format_1 import story
from tests.released.vaults import restore, restore_tokens
from tests.support import orders
from tests.support.lab import CUSTOMERS, cli
from tests.support.rejects import export, resubmit

TOKENS = "tokens: {path: tokens.sqlite}\n"
TOKENISED = CUSTOMERS.replace("id: text", "id: {type: text, tokenise: true}") + TOKENS


class Keyed:
    """A store of the user's own, whose tokens depend on a secret of the worker."""

    secret = "first"

    def tokenise(self, values):
        return [hmac.digest(self.secret.encode(), value.encode(), "sha256").hex() for value in values]


def store_of(lab):
    return lab.directory / "tokens.sqlite"


def tamper(path, statement):
    with closing(sqlite3.connect(path)) as store:
        store.executescript(statement)


def replace_by_another(path):
    path.unlink()
    SqliteTokenStore(path).tokenise(["a", "b"])


LOSSES = {
    "missing": lambda path: path.unlink(),
    "truncated": lambda path: path.write_bytes(b""),
    "emptied": lambda path: tamper(path, "DELETE FROM tokens"),
    "dropped": lambda path: tamper(path, "DROP TABLE tokens"),
    "replaced": replace_by_another,
}


def assert_refused(lab, **options):
    assert "--accept-lost-tokens" in lab.run(expect=1, **options).failed[0].error


@pytest.mark.slow_when(loss=["truncated", "dropped"])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_lost_store_is_refused_until_it_is_back(duck, loss):
    duck.manifest(TOKENISED).deliver(1, "a,x", "b,x")
    duck.deliver(2, "a,y")
    duck.run(select="land_customers")
    whole = store_of(duck).read_bytes()
    LOSSES[loss](store_of(duck))
    duck.deliver(3, "a,z", "b,z")
    assert_refused(duck)
    assert (duck.count("landing.customers"), store_of(duck).exists()) == (3, loss != "missing")
    store_of(duck).write_bytes(whole)
    duck.run(select="+kind:hub")
    assert duck.count("vault.hub_customer") == 2


@pytest.mark.parametrize("retention", ["", "retention: {landing: 5d}\n"], ids=["kept", "pruned"])
@pytest.mark.slow_when(engine=["postgres", "snowflake"])
def test_an_older_backup_is_refused_although_it_knows_the_latest_delivery(lab, retention, monkeypatch):
    monkeypatch.setattr(token_check, "_TOKENS_PER_QUERY", 2)
    monkeypatch.setattr(token_check, "_RECENT_DELIVERIES", 2)
    lab.manifest(TOKENISED + retention).deliver(1, "a,x", "c,x", "d,x")
    lab.run()
    backup = shutil.copy(store_of(lab), lab.directory / "backup")
    for number, lines in ((2, ["a,x", "b,x", "c,x", "d,x"]), (19, ["a,y"]), (20, ["a,z"])):
        lab.deliver(number, *lines)
    lab.run()
    lab.run()
    assert lab.count("landing.customers WHERE dv_delivery_id = 2") == (0 if retention else 4)
    shutil.copy(backup, store_of(lab))
    lab.deliver(21, "b,y")
    assert_refused(lab)
    assert "count as erased: 1" in lab.cli("deploy", "--accept-lost-tokens").out
    lab.run()
    assert lab.count("vault.hub_customer") == 5


def test_a_new_source_needs_the_tokens_of_the_others(duck):
    duck.manifest(TOKENISED).deliver(1, "a,x")
    duck.run()
    store_of(duck).unlink()
    columns = "{id: {type: text, tokenise: true}}"
    source = f"{{name: web, badge: crm, files: web/*, applied_timestamp: filename, columns: {columns}}}"
    duck.edit("\nsources:\n", f"\nsources:\n  - {source}\n")
    duck.deliver(1, "a", header="id", source="web")
    assert_refused(duck, select="source:web")


def test_a_table_needs_the_store(duck):
    orders.create(duck.manifest(orders.ORDERS.replace("status: text", "status: {type: text, tokenise: true}") + TOKENS))
    orders.add(duck, ("o1", "new", 1))
    duck.run()
    store_of(duck).unlink()
    orders.add(duck, ("o1", "new", 2))
    assert_refused(duck)


def test_resubmit_erase_and_doctor_find_a_missing_store_and_do_not_make_it(duck, monkeypatch, failed_checks):
    duck.manifest(TOKENISED).deliver(1, "a,x,much", header="id,name,credit")
    duck.run()
    (reject,) = export(duck)
    store_of(duck).unlink()
    resubmit(duck, [reject | {"credit": "1"}], expect=1)
    assert failed_checks(duck) == ["token store"]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a\n")))
    assert "does not exist" in cli("erase", duck.path).err
    assert not store_of(duck).exists()


def test_an_erased_value_is_not_a_lost_token(duck):
    duck.manifest(TOKENISED).deliver(1, "a,x")
    duck.run()
    assert SqliteTokenStore(store_of(duck)).erase("a")
    duck.deliver(2, "b,x")
    duck.run()
    assert duck.count("vault.hub_customer") == 2


def test_a_released_vault_needs_its_store(duck):
    store_of(restore(duck)).unlink()
    story.customers(duck, 9, "c7,Gus,ann@example.com,700,Porto")
    assert_refused(duck, select="land_customers")
    restore_tokens(duck)
    assert duck.run(expect=story.HELD, select="land_customers").rows_inserted == 1


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_store_of_ones_own_must_keep_its_answers(lab, monkeypatch, failed_checks):
    lab.manifest(TOKENISED.replace("path: tokens.sqlite", f"store: '{__name__}:Keyed'")).deliver(1, "a,x")
    lab.run()
    lab.deliver(2, "a,y")
    with monkeypatch.context() as patch:
        patch.setattr(Keyed, "secret", "second")
        assert_refused(lab)
        assert failed_checks(lab) == ["token store"]
    lab.run()
    assert lab.count("vault.hub_customer") == 1
    monkeypatch.setattr(Keyed, "secret", "second")
    lab.cli("deploy", "--accept-lost-tokens")
    lab.deliver(3, "a,z")
    lab.run()
    assert lab.count("vault.hub_customer") == 2
    lab.manifest(TOKENISED).deliver(4, "a,z")
    assert_refused(lab)
