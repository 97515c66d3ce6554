"""A value that a reader cannot give traps its row, and goes on doing so until someone corrects it."""

from decimal import Decimal

import pytest

from dvflow.errors import HeldError
from dvflow.intake.exports import read_export
from tests.intake.support import source_of
from tests.intake.workbooks import Error, Shown, xls, xlsx
from tests.landing.test_files import workbook
from tests.support.lab import CUSTOMERS, FULL_CUSTOMERS
from tests.support.rejects import export, resubmit

MARK = "(unreadable: spreadsheet error) "
TOKENS = "tokens: {path: tokens.sqlite}\n"


def deliver(lab, number, *rows):
    lab.write(f"customers/2024-01-{number:02}.xlsx", workbook([["id", "name", "credit", "note"], *rows]))


def rejects(lab):
    return lab.rows("SELECT error_code, id, name, credit FROM errors.err_customers ORDER BY dv_row_number")


def keys(lab):
    return [key for (key,) in lab.rows("SELECT customer_id FROM vault.hub_customer ORDER BY 1")]


@pytest.mark.slow_when(engine=["postgres", "snowflake"])
def test_it_is_trapped_in_any_column_through_a_rebuild_and_a_resubmission(lab):
    lab.manifest(CUSTOMERS)
    deliver(lab, 1, ["#N/A", "x", 1], ["b", "#REF!", 2], ["c", "y", "#DIV/0!"], ["d", "z", 4, "#N/A"])
    assert lab.run().rows_trapped == 3
    trapped = [
        ("E_UNREADABLE", MARK + "#N/A", "x", "1"),
        ("E_UNREADABLE", "b", MARK + "#REF!", "2"),
        ("E_UNREADABLE", "c", "y", MARK + "#DIV/0!"),
    ]
    assert (rejects(lab), keys(lab)) == (trapped, ["D"])
    assert lab.value("SELECT dv_unmapped FROM landing.customers WHERE id = 'd'") == '{"note":"#N/A"}'

    lab.edit("decimal(8,2)", "decimal(7,1)")
    lab.cli("rebuild")
    assert (rejects(lab), keys(lab)) == (trapped, ["D"])

    rows = export(lab)
    assert [row["error_reason"].partition(" holds a spreadsheet")[0] for row in rows] == [
        "id",
        "name",
        "credit",
    ]
    rows[1]["name"], rows[2]["credit"] = "found", "3.5"
    resubmit(lab, rows)
    lab.run()
    assert (rejects(lab), keys(lab)) == (trapped[:1], ["B", "C", "D"])
    assert lab.history(column="credit")["C"] == [(1, Decimal("3.5"))]


def test_an_xls_file_loads_as_an_xlsx_file_does(duck):
    rows = [["id", "name", "credit"], [Shown(7, "000"), "Zoë", 4.35 * 100], ["b", Error("#N/A")]]
    duck.manifest(CUSTOMERS).write("customers/2024-01-01.xls", xls(rows))
    duck.write("customers/2024-01-02.xlsm", xlsx(rows))
    assert duck.run().rows_trapped == 2
    assert duck.history(column="credit") == {"007": [(1, Decimal("435.00"))]}


def test_an_unreadable_key_suspends_absences_and_null_values_mend_it_later(duck):
    duck.manifest(FULL_CUSTOMERS).deliver(1, "a,x", "b,y", "c,z")
    deliver(duck, 2, ["#REF!", "x"], ["b", "#N/A", "#N/A"], ["c", "z"])
    duck.run()
    assert duck.history("sat_status", "dv_status") == {key: [(1, "I")] for key in "ABC"}
    duck.edit("    columns:", '    read: {null_values: ["#N/A"]}\n    columns:')
    duck.run()
    resubmit(duck, export(duck))
    duck.run()
    assert duck.history()["B"] == [(1, "y"), (2, None)]
    assert rejects(duck) == [("E_UNREADABLE", MARK + "#REF!", "x", None)]


@pytest.mark.slow_when(protection=["obfuscate: first(2)"])
@pytest.mark.parametrize("protection", ["tokenise: true", "obfuscate: first(2)"])
def test_a_protected_column_keeps_only_the_mark_or_an_error_that_null_values_can_mend(duck, protection):
    duck.manifest(CUSTOMERS.replace("name: text", f"name: {{type: text, {protection}}}") + TOKENS)
    rows = [["id", "name"], ["a", Error("#N/A")], ["b", "Bo"], ["c", Error("#Cy")]]
    duck.write("customers/2024-01-01.xlsx", xlsx(rows))
    duck.run()
    resubmit(duck, export(duck))
    duck.run()
    trapped = [("E_UNREADABLE", "a", MARK + "#N/A", None), ("E_UNREADABLE", "c", MARK + "(withheld)", None)]
    assert (rejects(duck), keys(duck)) == (trapped, ["B"])
    duck.edit("    columns:", '    read: {null_values: ["#N/A"]}\n    columns:')
    duck.cli("retake")
    duck.run()
    assert (rejects(duck), duck.history()["A"]) == (trapped[1:], [(1, None)])


def test_a_column_that_is_protected_later_keeps_its_mark(duck):
    duck.manifest(CUSTOMERS + TOKENS)
    deliver(duck, 1, ["a", "#N/A"], ["b", "Bo"])
    duck.run()
    duck.edit("name: text", "name: {type: text, tokenise: true}")
    duck.cli("rebuild")
    assert (rejects(duck), keys(duck)) == ([("E_UNREADABLE", "a", MARK + "#N/A", None)], ["B"])


def test_nothing_is_concluded_from_it_and_a_row_that_does_not_need_it_is_not_trapped(duck):
    feed = "    key: [id]\n    where: \"name <> 'skip'\"\n    deleted_when: \"name = 'gone'\"\n    columns:"
    duck.manifest(CUSTOMERS.replace("    columns:", feed))
    deliver(duck, 1, ["a", "#N/A"], ["b", "skip", "#N/A"], ["c", "gone", "#N/A"])
    assert duck.run().rows_trapped == 1
    assert rejects(duck) == [("E_UNREADABLE", "a", MARK + "#N/A", None)]


def test_an_error_that_a_spreadsheet_made_in_an_export_is_no_correction(tmp_path):
    path = tmp_path / "fixed.xlsx"
    path.write_bytes(xlsx([["dv_reject_id", "name"], ["d1r2", Error("#NAME?")]]))
    with pytest.raises(HeldError, match="holds an error value"), read_export(path, source_of("name"), [], None):
        pass
