"""Tags and owners in the manifest, and the selector `tag:`."""

import pytest
import yaml

from dvflow import DvflowError, ManifestError, Project
from tests.support import answers, bank
from tests.support.lab import CUSTOMERS, cli

MANIFEST = """
name: shop
badges: [{badge: crm}]
sources:
  - name: customers
    badge: crm
    files: customers/*
    applied_timestamp: filename
    delivery: full
    columns: {id: text, name: text, mail: {type: text, pii: true}}
    tags: [daily, team-crm]
    owners: team:crm
  - {name: web, badge: crm, files: web/*, applied_timestamp: filename, columns: {id: text}, tags: hourly}
hubs: [{name: customer, business_key: id, tags: [core, core]}]
hub_sources: [{hub: customer, source: customers, bk_column: id}, {hub: customer, source: web, bk_column: id}]
satellites:
  - {name: profile, parent: customer, source: customers, attributes: [name, mail], tags: finance, owners: [a@b.org]}
  - {name: status, type: status_tracking, parent: customer, source: customers, tags: audit}
pits: [{name: c, parent: customer, satellites: profile, start: 2024-01-01}]
"""
LABELLED = (
    *("sources", "hubs", "links", "satellites", "references", "dedup", "activity_streams", "activity_marts"),
    *("business_satellites", "business_links", "business_hubs", "pits", "bridges", "dimensions", "marts"),
)


def ids(project, select, exclude=None):
    return {unit.id for unit in project.plan(select, exclude)}


def test_a_sources_tag_selects_its_units_and_a_targets_tag_its_loaders(duck):
    project = duck.manifest(MANIFEST).project
    assert ids(project, "tag:daily") == ids(project, "tag:TEAM-*") == ids(project, "source:customers")
    assert ids(project, "tag:core") == {"hub_customer__customers", "hub_customer__web"}
    assert ids(project, "tag:core,tag:hourly") == ids(project, "tag:core", "tag:daily") == {"hub_customer__web"}
    assert ids(project, "tag:finance") == {"sat_profile", "sat_profile_pii"}
    assert ids(project, "tag:finance+") == {"sat_profile", "sat_profile_pii", "pit_c"}
    assert ids(project, "+tag:finance") == ids(project, "+sat_profile*")
    assert [unit.kind for unit in project.plan("tag:audit")] == ["secondary_staging", "satellite"]
    with pytest.raises(DvflowError, match=r"'tag:finanse' matches no unit.*'finance'"):
        project.plan("tag:finanse")


def test_the_plan_shows_tags_and_a_targets_owners_replace_its_sources(duck):
    units = cli("plan", duck.manifest(MANIFEST).path, "--json").json["units"]
    shown = {unit["id"]: (unit["tags"], unit["owners"]) for unit in units}
    assert shown["sat_profile"] == (["daily", "team-crm", "finance"], ["a@b.org"])
    assert shown["hub_customer__customers"] == (["daily", "team-crm", "core"], ["team:crm"])
    assert (shown["hub_customer__web"], shown["pit_c"]) == ((["hourly", "core"], []), ([], []))


@pytest.mark.parametrize(
    "wrong", ["tags: [a b]", "tags: a, b", "tags: [a+]", f"tags: {'a' * 64}", "owners: Ann", "owners: ['team:']"]
)
def test_what_dagster_or_a_selector_could_not_take_is_refused_with_its_line(duck, wrong):
    text = CUSTOMERS.replace("    columns:", f"    {wrong}\n    columns:")
    line = text.splitlines().index(f"    {wrong}") + 1
    with pytest.raises(ManifestError, match=rf"vault.yaml:{line}\b.*is not a valid (tag|owner)"):
        Project.load(duck.write("vault.yaml", text))


def install_answers(lab):
    lab.manifest(answers.MANIFEST).write("customers.sql", answers.CUSTOMERS)
    lab.write("by_country.sql", "SELECT country FROM marts.customers")
    lab.write("codes.sql", "SELECT code, dv_applied_timestamp FROM vault.vh_sat_profile")
    lab.edit("dimensions:", "business_hubs: [{name: code, business_key: code, rule: codes.sql}]\ndimensions:")
    lab.deliver(1, "a,NL", header="id,code")


@pytest.mark.parametrize("install", [pytest.param(bank.install, marks=pytest.mark.slow), install_answers])
def test_every_kind_of_target_takes_them_and_a_loaded_vault_notices_nothing(duck, install):
    def ledger():
        tables = ("deployments", "refreshes", "comments", "loads", "deliveries")
        return [sorted(duck.rows(f"FROM dvflow.{table}"), key=str) for table in tables]

    install(duck)
    duck.run()
    before = ledger()
    manifest = yaml.safe_load(duck.path.read_text())
    for section in LABELLED:
        for entry in manifest.get(section, ()):
            entry.update(tags=[section], owners=[f"team:{section}"])
    duck.manifest(yaml.safe_dump(manifest, sort_keys=False))
    for unit in duck.project.units:
        assert unit.owners == (f"team:{unit.tags[-1]}",)
        assert unit.tags != ("sources",) or unit.layer in ("landing", "staging")
    assert duck.cli("diff", "--json").json["changes"] == []
    assert {result.status for result in duck.run().units} == {"idle"}
    assert ledger() == before
