"""The manifests of docs/replication-tools.md, read from the page itself."""

import re

import yaml

from tests.support.lab import ROOT

PAGE = (ROOT / "docs/replication-tools.md").read_text()
_, *_PIECES = re.split(r"^##+ (.*)\n", PAGE, flags=re.MULTILINE)
SECTIONS = dict(zip(_PIECES[::2], _PIECES[1::2], strict=True))


def block(heading, language="yaml"):
    (text,) = re.findall(rf"```{language}\n(.*?)```", SECTIONS[heading], re.DOTALL)
    return text


def manifest(heading, columns=None):
    """The whole manifest for a tool, with these further or other columns."""
    whole = yaml.safe_load(block("The rest of the manifest") + block(heading))
    whole["sources"][0]["columns"] |= columns or {}
    return yaml.safe_dump(whole, sort_keys=False)


def timeline(lab, table, column):
    """By key: (day of January 2024, or "read" for the time of a read, value)."""
    found = {}
    for key, applied, value in lab.rows(
        f"SELECT h.customer_id, s.dv_applied_timestamp, s.{column} FROM vault.vh_sat_{table} s"
        " JOIN vault.hub_customer h USING (dv_hashkey_hub_customer) ORDER BY 1, 2"
    ):
        found.setdefault(int(key), []).append((applied.day if applied.year == 2024 else "read", value))
    return found


def names(lab):
    return timeline(lab, "profile", "name")


def statuses(lab):
    return timeline(lab, "status", "dv_status")


def held_at(lab, moment, columns="name"):
    """By key: the values that the vault says the table had at that time, in UTC."""

    def then(table):
        return (
            f"(SELECT DISTINCT ON (dv_hashkey_hub_customer) * FROM vault.vh_sat_{table}"
            f" WHERE dv_applied_timestamp <= '{moment}' ORDER BY dv_hashkey_hub_customer, dv_applied_timestamp DESC)"
        )

    rows = lab.rows(
        f"SELECT customer_id, {columns} FROM vault.hub_customer"
        f" JOIN {then('status')} s USING (dv_hashkey_hub_customer)"
        f" LEFT JOIN {then('profile')} p USING (dv_hashkey_hub_customer) WHERE dv_status = 'I'"
    )
    return {int(key): tuple(values) for key, *values in rows}
