"""Masks follow the roles and the manifest, and an account without them loses nothing else."""

import pytest

from tests.support import orders, snowflake
from tests.support.granting import ALL_ROLES, grant, roles_of
from tests.support.lab import CUSTOMERS, cli

pytestmark = [
    pytest.mark.engines("snowflake"),
    pytest.mark.skipif(snowflake.REAL_CONNECTION is not None, reason="Reaches into the fake"),
]
PEOPLE = CUSTOMERS.replace('"decimal(8,2)", optional: true', "integer, pii: true").replace(
    "{name: profile, parent: customer, source: customers, attributes: [name, credit]}",
    "{name: profile_pii, parent: customer, source: customers, attributes: [name, credit]}",
)
ALWAYS = {"dvflow.mask_probe.probe", "landing.customers.dv_unmapped", "errors.rej_customers.dv_surplus"}
TABLES = ("landing.customers", "errors.rej_customers", "vault.sat_profile_pii")


def masked_vault(lab, manifest=PEOPLE):
    lab.manifest(manifest).deliver(1, "a,Ann,7", header="id,name,credit")
    roles = roles_of(lab)
    roles.receive(None, 'GRANT USAGE, CREATE SCHEMA ON DATABASE "OWN" TO ROLE "ADMIN"')
    roles.receive(None, 'GRANT USAGE ON DATABASE "OWN" TO ROLE "PUBLIC"')
    as_admin(lab, "run")
    grant(lab, *ALL_ROLES)
    return roles


def as_admin(lab, *command, expect=0):
    with roles_of(lab).acting_as("admin"):
        return lab.cli(*command, expect=expect)


def credit_seen_by(lab, role):
    with roles_of(lab).acting_as(role):
        return lab.value("SELECT MAX(credit) FROM vault.sat_profile_pii")


def everywhere(column, *more_tables):
    return {f"{table}.{column}" for table in (*TABLES, *more_tables)}


def test_masks_follow_the_roles_and_a_widening_that_a_masked_role_may_not_do(lab, account):
    roles = masked_vault(lab)
    assert [credit_seen_by(lab, role) for role in ("trusted", "inspector")] == [7, 7]
    grant(lab, "--loader", "loader", "--pii-reader", "auditor")
    assert [credit_seen_by(lab, role) for role in ("trusted", "auditor")] == [None, 7]

    lab.edit("integer, pii", "text, pii")
    assert "masked for this role" in lab.cli("deploy", expect=1).err
    account.log.clear()
    as_admin(lab, "deploy")
    assert credit_seen_by(lab, "auditor") == "7"
    assert roles.masked() == ALWAYS | everywhere("credit")
    assert roles.objects["VAULT.SAT_PROFILE_PII"].masks == {"CREDIT": "DVFLOW.MASK_TEXT"}
    steps = [sql.split()[0] for sql in account.log if '"SAT_PROFILE_PII"' in sql and '"DV_NEXT_CREDIT"' in sql]
    assert steps == ["ALTER", "ALTER", "UPDATE", "ALTER"]  # it is masked before it has a value


@pytest.mark.slow
def test_masks_follow_pii_into_staging_and_marts_and_off_again(lab):
    manifest = PEOPLE.replace("    delivery: delta\n", "    persistent_staging: {key: [id]}\n")
    manifest += "dimensions: [{name: c, hub: customer, satellites: [profile_pii], attributes: [name, credit]}]\n"
    roles, more = masked_vault(lab, manifest), ("staging.psa_customers", "staging.stage_customers", "marts.dim_c")
    assert roles.masked() == ALWAYS | everywhere("credit", *more)
    older = lab.write("older.yaml", manifest)
    lab.edit("name: text", "name: {type: text, pii: true}")
    as_admin(lab, "run")
    assert roles.masked() == ALWAYS | everywhere("credit", *more) | everywhere("name", *more)
    with roles.acting_as("admin"):
        assert "the column name as personal" in cli("run", older, "--db", lab.db).text
    lab.edit("attributes: [name, credit]}]", "attributes: [credit]}]")
    as_admin(lab, "deploy")
    assert {name for name in roles.masked() if name.startswith("marts")} == {"marts.dim_c.credit"}

    roles.objects["LANDING.CUSTOMERS"].masks.pop("NAME")
    assert "landing.customers.name" in as_admin(lab, "doctor", expect=1).out
    roles.objects["LANDING.CUSTOMERS"].masks["ID"] = "SECURITY.THEIR_OWN"
    lab.edit(", pii: true", "")
    as_admin(lab, "deploy")
    assert roles.masked() == {"dvflow.mask_probe.probe", "landing.customers.id"}


@pytest.mark.slow
def test_a_rebuild_masks_what_it_makes_and_what_it_keeps(lab):
    roles = masked_vault(lab, PEOPLE.replace("name: profile_pii", "name: profile"))
    lab.edit("name: text", "name: {type: text, pii: true}")
    lab.edit("integer, pii", "float, pii")
    assert "masked for this role" in lab.cli("rebuild", expect=1).err
    kept = as_admin(lab, "rebuild", "--json").json["kept"]
    assert credit_seen_by(lab, "trusted") == 7
    assert {f"{kept[table]}.credit" for table in TABLES} | everywhere("credit") | everywhere("name") <= roles.masked()
    assert roles.objects["VAULT.SAT_PROFILE_PII"].masks["CREDIT"] == "DVFLOW.MASK_FLOAT"


@pytest.mark.slow
def test_a_column_with_the_users_own_policy_is_not_copied(lab):
    masked_vault(lab).objects["VAULT.SAT_PROFILE_PII"].masks["CREDIT"] = "SECURITY.THEIR_OWN"
    lab.edit("integer, pii", "text, pii")
    assert "SECURITY.THEIR_OWN" in as_admin(lab, "deploy", expect=1).err


def test_without_masking_the_script_warns_and_closes_what_has_become_personal(lab, caplog):
    roles = roles_of(lab)
    roles.has_masking = False
    roles.receive(None, 'GRANT USAGE ON DATABASE "OWN" TO ROLE "PUBLIC"')
    lab.manifest(PEOPLE.replace(", pii: true", "")).cli("deploy")
    assert grant(lab, *ALL_ROLES).err == ""
    opened = ("vault.vc_sat_profile_pii", "errors.err_customers")
    assert all(roles.can("reader", "SELECT", name) for name in opened)
    lab.manifest(PEOPLE).cli("deploy")
    assert "personal data in credit, which its earlier readers can see" in caplog.text
    assert "masks none" in grant(lab, *ALL_ROLES, "--no-masking").err
    assert not any(roles.can("reader", "SELECT", name) for name in opened)
    assert all(roles.can("trusted", "SELECT", name) for name in opened)


@pytest.mark.slow
def test_doctor_says_that_the_standard_edition_has_no_masking(lab):
    roles_of(lab).has_masking = False
    printed = lab.manifest(PEOPLE).cli("doctor").out
    assert "note    masking: this account has none" in printed
    assert "note    masks on personal columns: there are none" in printed


def test_a_reader_gets_no_dedup_view_or_rule_with_a_personal_sources_rows(engine, duck):
    duck.manifest(
        orders.ORDERS.replace("status: text", "status: {type: text, pii: true}").replace("    mode: kappa\n", "")
        + "dedup: [{name: orders, table: raw.orders_raw, key: [order_no]}]\n"
        + "business_satellites:\n"
        + "  - {name: said, parent: order, rule: said.sql, reads: [raw.orders_raw], attributes: {status: text}}\n"
    )
    duck.write("said.sql", "SELECT order_no AS order_id, placed_at AS dv_applied_timestamp, status FROM raw.orders_raw")
    outcome = cli("grants", duck.path, "--dialect", "snowflake", *ALL_ROLES)
    for name in ('VIEW "RAW"."ORDERS"', 'TABLE "VAULT"."SAT_BV_SAID"'):
        assert f'GRANT SELECT ON {name} TO ROLE "TRUSTED"' in outcome.out
        assert f'GRANT SELECT ON {name} TO ROLE "READER"' not in outcome.out
    assert "they have no masks: vault.sat_bv_said" in outcome.err
