import re

import pytest

from dvflow import ManifestError, Project
from tests.support.lab import CUSTOMERS, cli


def errors_of(duck, text):
    with pytest.raises(ManifestError) as raised:
        Project.load(duck.manifest(text).path)
    return str(raised.value)


def line_of(text, part):
    return text[: text.index(part)].count("\n") + 1


def test_every_mistake_is_reported_at_once_with_its_line(duck):
    text = CUSTOMERS.replace("delivery:", "delivry:").replace("[name, credit]", "[nam]") + "name: again\n"
    message = errors_of(duck, text)
    for part, remedy in [("delivry", "delivery"), ("[nam]", "name"), ("name: again", "")]:
        assert re.search(rf"vault\.yaml:{line_of(text, part)}\b.*{remedy}", message), message
    assert cli("validate", duck.path).code == 2


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("parent: customer", "parent: custmer", "customer"),
        ("badge: crm\n", "badge: crn\n", "crm"),
        ("bk_column: id", "bk_column: idd", "id"),
        ("id: text", "id: txt", "text"),
    ],
)
def test_a_dangling_reference_suggests_what_was_meant(duck, old, new, named):
    assert re.search(f"[Dd]id you mean '?{named}", errors_of(duck, CUSTOMERS.replace(old, new)))


def test_two_things_with_one_name_clash(duck):
    again = "  - {name: profile, parent: customer, source: customers, attributes: [name]}\n"
    assert "profile" in errors_of(duck, CUSTOMERS + again)


def test_a_cycle_of_includes_is_named(duck):
    duck.write("other.yaml", "include: [vault.yaml]\n")
    assert "other.yaml:1" in errors_of(duck, CUSTOMERS + "include: [other.yaml]\n")


@pytest.mark.parametrize("code", ["NO", "007", "on", "1e3", "1:30"])
def test_yaml_does_not_change_a_code(duck, code):
    duck.manifest(CUSTOMERS.replace("[{badge: crm}]", f"\n  - badge: crm\n    bkcc_value: {code}")).deliver(1, "a,x")
    duck.run()
    assert duck.value("SELECT dv_collisioncode FROM vault.hub_customer WHERE customer_id = 'A'") == code


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_saved_on_windows_reads_the_same(duck, encoding):
    expected = duck.manifest(CUSTOMERS).project.units
    duck.write("vault.yaml", CUSTOMERS.replace("\n", "\r\n").encode(encoding))
    assert duck.project.units == expected


@pytest.mark.parametrize(
    ("text", "hint"),
    [("name:\xa0shop\nbadges: []\n", "space after the ':' on line 1"), ("```yaml\nname: shop\n```\n", "Markdown")],
)
def test_a_manifest_copied_from_a_web_page_is_refused_with_the_cause(duck, text, hint):
    assert hint in errors_of(duck, text)


@pytest.mark.parametrize("text", ["", "[]", "name: [", "\0", "name: " + "[" * 5000])
def test_what_is_no_manifest_is_refused_plainly(duck, text):
    assert "vault.yaml" in errors_of(duck, text)


@pytest.mark.parametrize("protection", ["pii: true", "tokenise: true"])
def test_a_whole_record_cannot_stand_beside_a_personal_column(duck, protection):
    columns = f"name: {{type: text, {protection}}}\n      whole: {{type: json, aliases: [$]}}"
    assert "whole record would still hold 'name'" in errors_of(duck, CUSTOMERS.replace("name: text", columns))
