"""A manifest is refused by the ledger and the tables of another vault."""

import pytest

from dvflow.deploy.sources import SourceDeployer
from dvflow.errors import DvflowError
from tests.released.format_1.story import HELD
from tests.released.vaults import restore
from tests.support import trades
from tests.support.lab import CUSTOMERS, Lab, cli

DEPOT = CUSTOMERS.replace("name: shop", "name: depot")
PIT = "pits: [{name: daily, parent: customer, satellites: profile, start: 2024-01-01}]\n"
LAYERS = ("landing", "staging", "vault", "errors", "ledger")


def neighbour(lab, manifest):
    """Another project, with a file of the same name, on the same database."""
    other = Lab(lab.directory / "other", lab.engine, lab.db).manifest(manifest)
    other.deliver(1, "a,theirs")
    return other


def own_schemas(*, but_for=None):
    return f"schemas: {{{', '.join(f'{layer}: depot_{layer}' for layer in LAYERS if layer != but_for)}}}\n"


def load_shop(lab):
    lab.manifest(CUSTOMERS).deliver(1, "a,ours")
    lab.run()


def assert_untouched(lab):
    assert lab.history() == {"A": [(1, "ours")]}
    assert (lab.count("landing.customers"), lab.count("dvflow.deployments")) == (1, 1)
    lab.assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_ledger_refuses_a_vault_of_another_name(lab):
    load_shop(lab)
    other = neighbour(lab, DEPOT)
    for command in ("run", "deploy", "status"):
        assert "belongs to the vault 'shop'" in other.cli(command, expect=1).text
    assert_untouched(lab)


def test_other_sources_do_not_make_a_ledger_ones_own(duck):
    load_shop(duck)
    other = neighbour(duck, DEPOT.replace("customers", "clients").replace("profile", "details"))
    assert "belongs to the vault 'shop'" in other.run(expect=1).failed[0].error
    assert "--renamed-from shop" in other.cli("doctor", expect=1).out


@pytest.mark.slow_when(shared=["staging", "errors"])
@pytest.mark.parametrize("shared", ["landing", "staging", "vault", "errors"])
def test_a_second_ledger_may_not_take_the_same_objects(duck, shared):
    duck.manifest(CUSTOMERS).cli("deploy")
    other = neighbour(duck, DEPOT + own_schemas(but_for=shared))
    assert "has no record of it" in other.run(expect=1).failed[0].error
    assert duck.count("information_schema.schemata WHERE schema_name LIKE 'depot%'") == 0


@pytest.mark.slow_when(engine=["postgres", "snowflake"])
def test_a_ledger_in_use_may_not_take_the_loaded_tables_of_another(lab):
    load_shop(lab)
    manifest = DEPOT + own_schemas(but_for="vault")
    other = neighbour(lab, manifest.partition("hubs:")[0] + own_schemas(but_for="vault"))
    other.run()
    assert "hub_customer exists" in other.manifest(manifest).run(expect=1).failed[0].error
    assert_untouched(lab)


def test_vaults_with_their_own_schemas_share_a_database(duck, failed_checks):
    load_shop(duck)
    other = neighbour(duck, DEPOT + own_schemas(but_for="landing"))
    assert failed_checks(other) == ["owner of the tables"]
    other.manifest(DEPOT + own_schemas()).run()
    assert duck.value("SELECT name FROM depot_vault.vc_sat_profile") == "theirs"
    assert_untouched(duck)


@pytest.mark.slow_when(engine=["postgres", "snowflake"])
def test_what_a_killed_first_deploy_leaves_is_still_ones_own(lab, monkeypatch):
    def die(*_):
        raise DvflowError("Killed")

    with monkeypatch.context() as patch:
        patch.setattr(SourceDeployer, "_record", die)
        lab.manifest(CUSTOMERS).run(expect=1)
    load_shop(lab)
    assert_untouched(lab)


@pytest.mark.slow_when(engine=["postgres", "snowflake"])
def test_a_renamed_vault_goes_on_and_its_old_name_does_not(lab):
    load_shop(lab)
    lab.manifest(DEPOT).deliver(2, "a,renamed")
    assert "no vault named 'shed'" in lab.cli("deploy", "--renamed-from", "shed", expect=2).err
    for _ in range(2):
        lab.cli("deploy", "--renamed-from", "shop")
    lab.run()
    assert lab.history() == {"A": [(1, "ours"), (2, "renamed")]}
    assert "belongs to the vault 'depot'" in lab.manifest(CUSTOMERS).run(expect=1).failed[0].error


def test_a_released_vault_gets_its_name_at_its_first_run(duck, failed_checks):
    assert failed_checks(restore(duck)) == []
    duck.run(expect=HELD, select="land_customers")
    duck.edit("name: bank\n", "name: other\n")
    assert "belongs to the vault 'bank'" in duck.cli("deploy", expect=1).err


def test_manifests_that_shared_a_ledger_before_it_had_names_go_on(duck):
    load_shop(duck)
    clients = CUSTOMERS.replace("customers", "clients").replace("profile", "details")
    other = neighbour(duck, clients)
    other.run()
    duck.sql("""UPDATE dvflow.deployments SET fingerprint = '', definition = REPLACE(definition, '"shop"', 'null')""")
    other.edit("name: shop", "name: depot")
    other.deliver(1, "b,theirs", source="clients")
    for project in (duck, other, duck, other):
        project.run()
    assert duck.count("vault.hub_customer") == 2


def test_a_rename_does_not_start_a_new_default_database(duck):
    outcome = cli("deploy", duck.manifest(DEPOT).path, "--renamed-from", "shop")
    assert "rename its file too" in outcome.err
    assert not (duck.directory / "depot.duckdb").exists()


def test_a_ledger_that_scripts_made_has_its_name(duck):
    cli("sql", duck.manifest(CUSTOMERS).path, "--dialect", "duckdb", "--out", duck.directory / "sql")
    duck.sql(*(script.read_text() for script in sorted(duck.directory.glob("sql/deploy/[12]*"))))
    assert "belongs to the vault 'shop'" in neighbour(duck, DEPOT).run(expect=1).failed[0].error


@pytest.mark.engines("duckdb", "postgres")
@pytest.mark.parametrize("is_deployed_first", [False, True])
@pytest.mark.slow_when(engine=["postgres"])
def test_a_mart_keeps_the_rows_of_the_vault_that_filled_it(lab, is_deployed_first, failed_checks):
    other = neighbour(lab, DEPOT + PIT + own_schemas())
    other.deliver(1, "b,theirs", "c,theirs")
    if is_deployed_first:
        other.cli("deploy")
    lab.manifest(CUSTOMERS + PIT).deliver(1, "a,ours")
    lab.run()
    assert "marts.pit_daily exists" in other.run(expect=1).failed[0].error
    assert lab.count("marts.pit_daily") == 1
    assert (failed_checks(lab), failed_checks(other)) == ([], ["owner of the tables"])


@pytest.mark.parametrize(
    ("schemas", "cause"), [("", "belongs to the vault 'trades'"), (own_schemas(), "has no record of it")]
)
def test_a_dedup_entry_belongs_to_one_vault(duck, schemas, cause, failed_checks):
    trades.create(duck.manifest(trades.manifest("v3")))
    trades.append(duck, [(1, 1, 1, "x"), (2, 1, 1, "y")])
    duck.run()
    theirs = trades.manifest("v3").replace("name: trades\n", "name: depot\n").replace("[a, b]", "[a]") + schemas
    other = neighbour(duck, theirs)
    assert cause in other.run(expect=1).failed[0].error
    assert len(failed_checks(other)) == 1
    other.edit("{name: trades", "{name: deals")
    other.run()
    assert (duck.count("raw.trades"), duck.count("raw.deals")) == (2, 1)
