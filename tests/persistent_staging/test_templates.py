import pytest

from tests.support.family import FAMILY, create, snapshot, versions
from tests.support.lab import CUSTOMERS, cli


@pytest.fixture
def custom(duck):
    (duck.directory / "mine").mkdir()
    return duck.manifest(FAMILY.replace("detect_deletes: true", "custom: {owner: finance}") + "templates: mine\n")


def test_one_block_of_a_family_template(custom):
    block = "{{ super() }}DELETE FROM {{ this.ref }} WHERE name = {{ dv.literal(this.custom.owner) }}\n;\n"
    custom.write(
        "mine/family/load.sql", f'{{% extends "dvflow/family/load.sql" %}}{{% block staging %}}{block}{{% endblock %}}'
    )
    snapshot(create(custom), 1, a="finance", b="x")
    custom.run()
    assert (len(versions(custom)), versions(custom, "stage_items")) == (2, [("b", 1, "x")])


def test_a_vault_template_is_copied_out_and_redeployed(duck):
    duck.write("mine/.keep", "")
    duck.manifest(CUSTOMERS + "templates: mine\n").deliver(1, "a,x")
    duck.run()
    assert cli("templates", duck.path, "--copy", "staging/base.sql").code == 0
    assert "staging/base.sql  (overridden)" in cli("templates", duck.path).out
    duck.write(
        "mine/staging/base.sql",
        '{% extends "dvflow/staging/base.sql" %}{% block further_columns %}, name || name AS twice{% endblock %}',
    )
    duck.run()
    assert duck.value("SELECT twice FROM staging.stg_crm_customers") == "xx"
    assert "DV-STG-008" in cli("lint", duck.path).out


def test_the_context_has_aligned_lists(custom):
    context = cli("templates", custom.path, "--context", "family/databricks/persistent_staging_full_load.py.sql").json
    assert (context["this"]["layer"], context["source"]["layer"], context["workflow"]["name"]) == (
        "persistent_staging",
        "landing",
        "family",
    )
    load = context["this"]["load"]
    assert dict(zip((one["name"] for one in load["insert"]), load["select"], strict=True))["shelf"] == "`shelf`"


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        ("SELECT 1", 2, "does not say which layers"),
        ("{# roles: this=staging source=lake #}", 2, "needs a lake layer"),
        ("{# roles: this=staging source=landing #}{{ this.nmae }}", 2, "nmae"),
        ("{# roles: this=staging source=landing #}{{ this.__class__ }}", 2, "unsafe"),
        ("{# roles: this=staging source=landing #}{{ platform }}", 0, "reads 'platform'"),
    ],
)
def test_a_template_of_ones_own(custom, text, code, message):
    custom.write("mine/family/snowflake/extra.sql", text)
    outcome = cli("sql", custom.path, "--dialect", "snowflake", "--out", custom.directory / "out")
    assert (outcome.code, message in outcome.text) == (code, True), outcome.text


def test_lint_names_an_override_that_replaces_nothing(duck):
    duck.manifest(FAMILY + "templates: own").write("own/stagin/base.sql", "SELECT 1")
    duck.write(
        "own/staging/base.sql", '{% extends "dvflow/staging/base.sql" %}{% block futher_columns %}{% endblock %}'
    )
    remedies = [one["remedy"] for one in cli("lint", duck.path, "--json").json["violations"]]
    assert ["staging/base.sql" in remedies[0], "further_columns" in remedies[1], len(remedies)] == [True, True, 2]
