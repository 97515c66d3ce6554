"""What a workbook can hold is read rightly, noted, marked as unreadable, or held with its cause."""

import json
import random
import re
import struct
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from dvflow.engines.local import sharing_local_duckdb
from dvflow.errors import HeldError
from dvflow.intake.excel import first_rows, visible_sheets
from dvflow.model.columns import DATE, FLOAT, INTEGER, TEXT, TIMESTAMP, Column, ColumnType
from dvflow.model.source import FileOrigin, Reading
from tests.intake.support import read_bytes, source_of
from tests.intake.workbooks import STRICT, Error, Shown, Xml, links_to, xls, xlsx, zipped

MONEY = ColumnType("decimal", 18, 2)
TABLE = [["id", "name"], ["a", "x"]]
either_format = pytest.mark.parametrize("write", [xlsx, xls])


@pytest.fixture(autouse=True, scope="module")
def _one_connection():
    with sharing_local_duckdb():
        yield


@pytest.fixture
def read(tmp_path):
    def read(content, *columns, **settings):
        source = replace(source_of(*(columns or ("id", "name"))), origin=FileOrigin("*", Reading(**settings)))
        return read_bytes(tmp_path, content, source, "book")

    return read


@pytest.fixture
def column_of(read):
    """Reads the cells as one column, and gives their texts and the warnings."""

    def column_of(write, cells, type=TEXT, **options):
        found = read(write([["id", "value"], *(["a", cell] for cell in cells)], **options), "id", Column("value", type))
        return [value for _, value in found.values], found.contents.warnings

    return column_of


@either_format
@pytest.mark.parametrize(
    ("type", "expected"),
    [
        (
            TEXT,
            {
                4.35 * 100: "435",
                0.1 + 0.2: "0.3",
                1 / 3: "0.3333333333333333",
                99999999999999.98: "99999999999999.98",
                1e-7: "0.0000001",
                123456789012345: "123456789012345",
                True: "true",
                Shown(7, "000"): "007",
                Shown(0.15, "0%"): "0.15",
                Shown(1234.5, '#,##0.00 "dollars"'): "1234.5",
                Shown(45352, "d-mmm-yy"): "2024-03-01",
                Shown(45352.3333333333, "yyyy-mm-dd hh:mm"): "2024-03-01 08:00:00",
                Shown(45352.9999999999, "yyyy-mm-dd"): "2024-03-02",
                Shown(45352.5000028935, "hh:mm:ss.000"): "2024-03-01 12:00:00.250000",
                Shown(61, "yyyy-mm-dd"): "1900-03-01",
                Shown(-53688, "yyyy-mm-dd"): "1753-01-01",
                Shown(0.354166666666667, "h:mm AM/PM"): "08:30:00",
                Shown(0.354166666666667, "[h]:mm"): "8:30:00",
                Shown(1.08333333333333, "[h]:mm:ss"): "26:00:00",
                Shown(-0.0625, "[h]:mm"): "-1:30:00",
                Shown(60, "yyyy-mm-dd"): "(unreadable: impossible date) 1900-02-29",
                Shown(20240301.5, "yyyy-mm-dd"): "(unreadable: impossible date) 20240301.5",
                Error("#N/A"): "(unreadable: spreadsheet error) #N/A",
                "#N/A": "#N/A",
                ' a "b", c\r\n😀': ' a "b", c\n😀',
            },
        ),
        (
            MONEY,
            {
                4.35 * 100: "435",
                1234567890123.4502: "1234567890123.45",
                12345678901234.56: "12345678901234.56",
                12345678901234.567: "12345678901234.566",  # 15 digits would cut the cents
                0.125: "0.125",
            },
        ),
        (INTEGER, {4.35 * 100: "435", 123456789012.00002: "123456789012", 2.5: "2.5"}),
        (FLOAT, {0.1 + 0.2: "0.30000000000000004", 1e20: "100000000000000000000"}),
    ],
    ids=["text", "decimal", "integer", "float"],
)
def test_values(column_of, write, type, expected):
    texts, warnings = column_of(write, expected, type)
    # XML turns a CR that is not escaped into a LF.
    assert ([text.replace("\r\n", "\n") for text in texts], warnings) == (list(expected.values()), ())


@either_format
def test_the_1904_date_system(column_of, write):
    cells = [Shown(43890, "yyyy-mm-dd"), Shown(0, "yyyy-mm-dd"), Shown(60, "d/m/yy"), Shown(0.5, "h:mm")]
    assert column_of(write, cells, is_1904=True) == (["2024-03-01", "1904-01-01", "1904-03-01", "12:00:00"], ())


def test_libreoffice_has_no_false_leap_day(column_of):
    cells = [Shown(2, "yyyy-mm-dd"), Shown(60, "yyyy-mm-dd")]
    assert column_of(xlsx, cells, DATE, settings='<fileVersion appName="Calc"/>') == (["1900-01-01", "1900-02-28"], ())


@either_format
@pytest.mark.parametrize(
    ("cell", "text", "warning"),
    [
        (4.11111111111111e15, "4111111111111110", "more than 15 digits"),
        (1.23456789012345e18, "1234567890123450000", "more than 15 digits"),
        (Shown(12345678, "000-00-0000"), "12345678", "without the leading zeros"),
        (Shown(1, "yyyy-mm-dd"), "1900-01-01", "before March 1900"),
    ],
)
def test_a_value_that_may_not_be_what_was_meant_is_noted(column_of, write, cell, text, warning):
    texts, (given,) = column_of(write, [cell, cell])
    assert texts == [text, text]
    assert warning in given and given.endswith("(at B2, and 1 more)")


def test_texts_as_xlsx_stores_them(column_of):
    shared = {
        "<t>a_x000D_\nb</t>": "a\r\nb",
        "<t>_x005F_x000D_ x005F_ _x00G0_</t>": "_x000D_ x005F_ _x00G0_",
        "<t>_xD83D__xde00_</t>": "😀",
        "<t>a_xD83D_</t>": "(unreadable: lone surrogate) a_xD83D_",
        "<t>a_x0000_</t>": "(unreadable: null character) a_x0000_",
        '<r><rPr><b/></rPr><t>bo</t></r><r><t xml:space="preserve">ld </t></r>': "bold ",
        '<t>東京</t><rPh sb="0" eb="2"><t>トウキョウ</t></rPh><phoneticPr fontId="1"/>': "東京",
        "<t/>": None,
    }
    cells = [Xml(f'<c t="s"><v>{place}</v></c>') for place in range(len(shared))]
    cells += [Xml(f'<c t="inlineStr"><is>{item}</is></c>') for item in shared]
    texts, _ = column_of(xlsx, cells, texts="".join(f"<si>{item}</si>" for item in shared))
    assert texts == 2 * list(shared.values())


def test_other_cells_as_a_strict_workbook_stores_them(column_of):
    expected = {
        '<c t="str"><f>A1</f><v>a_x0009_b</v></c>': "a\tb",
        '<c t="str"><f>""</f><v></v></c>': None,
        '<c><f t="shared" ref="B4:B5" si="0">A1</f><v>0</v></c>': "0",
        '<c><f t="shared" si="0"/><v>2</v></c>': "2",
        '<c t="b"><f t="array" ref="B6">A1</f><v>0</v></c>': "false",
        '<c t="e"><f>A1#</f><v>#SPILL!</v></c>': "(unreadable: spreadsheet error) #SPILL!",
        "<c><v>NaN</v></c>": "(unreadable: spreadsheet error) #NUM!",
        "<c><v>9007199254740993</v></c>": "9007199254740993",
        '<c t="d"><v>2024-03-01T00:00:00Z</v></c>': "2024-03-01",
        '<c t="d"><v>2024-03-01T08:29:59.99999999999680</v></c>': "2024-03-01 08:30:00",
        '<c t="d"><v>2024-03-01T08:00:00.123456+02:00</v></c>': "2024-03-01 08:00:00.123456+02:00",
        '<c t="d"><v>08:30:00</v></c>': "08:30:00",
        '<c t="d"><v>PT25H59M59.9999999S</v></c>': "26:00:00",
        '<c t="d"><v>2023-02-29</v></c>': "(unreadable: impossible date) 2023-02-29",
    }
    cells = [*map(Xml, expected), Shown(45352, 14), Shown(45352, 31)]
    assert column_of(xlsx, cells, names=STRICT)[0] == [*expected.values(), "2024-03-01", "2024-03-01"]
    in_utc = Xml('<c t="d"><v>2024-03-01T00:00:00Z</v></c>')
    assert column_of(xlsx, [in_utc], TIMESTAMP)[0] == ["2024-03-01 00:00:00+00:00"]


@either_format
def test_an_error_is_text_where_it_is_not_declared_and_null_where_it_is_listed(read, write):
    rows = [["id", "name", "note"], ["a", Error("#N/A"), Error("#REF!")], [Error("#N/A")]]
    found = read(write(rows), null_values=("#N/A",))
    assert (found.values, json.loads(found.unmapped[0])) == ([("a", None), (None, None)], {"note": "#REF!"})


@pytest.mark.parametrize(
    "formula", ["<c><f>1+1</f></c>", "<c><f>1+1</f><v/></c>", '<c t="str"><f>A1</f></c>', "<c><f>1+1</f><v>0</v></c>"]
)
def test_a_formula_that_was_never_calculated_holds_the_file_only_in_a_declared_column(read, formula):
    rows = [[Xml(formula)], ["id", "name", "sum"], ["a", "x", Xml(formula)]]
    content = xlsx(rows, settings='<calcPr fullCalcOnLoad="1"/>')
    assert "never been calculated, so their values are not kept (at C3)" in read(content).contents.warnings[-1]
    with pytest.raises(HeldError, match="The formula in cell C3 has never been calculated"):
        read(content, "id", "sum")


def test_a_zero_among_calculated_formulas_is_a_value(column_of):
    cells = [Xml(f"<c><f>A1</f><v>{value}</v></c>") for value in "01"]
    assert column_of(xlsx, cells, settings='<calcPr fullCalcOnLoad="1"/>') == (["0", "1"], ())


@either_format
def test_merged_and_hidden_cells_are_read_and_noted(read, write):
    def edit(sheet):
        sheet.merge(0, 0, 0, 1)
        sheet.merge(2, 3, 1, 1)
        sheet.row(4).hidden = sheet.col(1).hidden = sheet.col(2).hidden = True

    rows = [["Title"], ["id", "name", "other"], [1, "x"], [2], [3, "y"]]
    if write is xls:
        content = xls(rows, edit=edit)
    else:
        rows[4] = Xml('<row hidden="1"><c><v>3</v></c><c t="str"><v>y</v></c></row>')
        merged = '<mergeCells><mergeCell ref="A1:B1"/><mergeCell ref="B3:B4"/></mergeCells>'
        content = xlsx(rows, before='<cols><col min="2" max="3" hidden="true"/></cols>', after=merged)
    found = read(content)
    assert found.values == [("1", "x"), ("2", None), ("3", "y")]
    notes = {warning.split()[1]: warning.rpartition(" (")[2] for warning in found.contents.warnings[1:]}
    assert notes == {"cells": "at B3)", "or": "at A5)", "columns": "at B3)"}


@either_format
@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_its_name(read, write, state):
    content = write(TABLE, [["id", "town"], ["b", "y"]], states=[state, "visible"])
    with pytest.raises(HeldError, match=r"In the sheet 'S2', the header lacks the column 'name'.*'S1' \(hidden\)"):
        read(content)
    assert read(content, sheet="S1").values == [("a", "x")]
    assert read(content, "id").values == [("b",)]
    with pytest.raises(HeldError, match="all hidden"):
        read(write(TABLE, states=[state]))


def test_the_choice_among_visible_sheets(read, tmp_path):
    content = xlsx(None, [["Notes"]], [], TABLE, TABLE, states=4 * ["visible"] + ["hidden"])
    found = read(content)
    assert (found.values, len(found.contents.warnings)) == ([("a", "x")], 1)
    assert "Read the sheet 'S4', and left out 'S2'." in found.contents.warnings[0]
    assert read(content, sheet="S4").contents.warnings == ()
    assert visible_sheets(tmp_path / "book") == ["S2", "S3", "S4"]
    assert first_rows(tmp_path / "book", "S4") == TABLE
    with pytest.raises(HeldError, match="no sheet of cells named 'S1'"):
        read(content, sheet="S1")
    with pytest.raises(HeldError, match="In the sheet 'S4', the header lacks the column 'town'"):
        read(content, "id", "town")
    with pytest.raises(HeldError, match="The sheets 'S2', 'S4' all have rows"):
        read(content, header=False)


@either_format
def test_a_sheet_without_a_header(read, write):
    rows = [*([f"k{number}"] for number in range(120)), ["last", 'a\\"b;']]
    settings = {"header": False, "quote": "", "escape": "\\", "delimiter": ";", "encoding": "utf-16"}
    found = read(write(rows), **settings)
    assert (found.values[0], found.values[-1], found.numbers[-1]) == (("k0", None), ("last", 'a\\"b;'), 121)
    assert found.contents.warnings == ()
    with pytest.raises(HeldError, match="no value beyond column 1"):
        read(write(rows[:-1]), **settings)
    with pytest.raises(HeldError, match="the first row names the columns"):
        read(write(TABLE), **settings)


def test_a_hundred_rows_may_stand_above_the_header_however_many_lines_they_have(read):
    titles = [["Two\nlines"], *[[]] * 99]
    assert read(xlsx([["Notes"]], [*titles, *TABLE])).numbers == [102]
    with pytest.raises(HeldError, match="At most 100 lines") as held:
        read(xlsx([[], *titles, *TABLE]))
    assert "delimiter" not in held.value.remedy


def test_a_wrong_size_is_not_believed_and_a_far_cell_is_one_more_row(read):
    far = Xml('<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>')
    found = read(xlsx([*TABLE, far], before='<dimension ref="A1"/>'))
    assert (found.numbers, found.surplus) == ([2, 1048576], [None, "1"])
    found = read(xls(TABLE, edit=lambda sheet: sheet.write(65535, 255, 1)))
    assert (found.numbers, found.surplus) == ([2, 65536], [None, "1"])


def container(stream_name, short_sectors=None):
    """An .xls file's container, with one stream of two short sectors."""
    end = -2
    header = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(16) + struct.pack("<HHHHH10x", 62, 3, 0xFFFE, 9, 6)
    header += struct.pack("<9i", 1, 1, 0, 4096, 2, 1, end, 0, 0)
    directory = b""
    for name, kind, child, first, size in [("Root Entry", 5, 1, 3, 128), (stream_name, 2, -1, 0, 128)]:
        spelled = name.encode("utf-16-le")
        directory += struct.pack("<64sHBBiii36xii4x", spelled, len(spelled) + 2, kind, 1, -1, -1, child, first, size)
    sectors = struct.pack("<4i", -3, end, end, end), struct.pack("<2i", *(short_sectors or (1, end)))
    padded = [part.ljust(512, b"\xff") for part in (header, *sectors)]
    return padded[0] + padded[1] + directory.ljust(512, b"\0") + padded[2] + bytes(512)


def office(part, content):
    return zipped({"_rels/.rels": links_to({part: "officeDocument"}), part: content})


LAUGHS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
REFUSED = {
    "a binary Excel workbook": office("xl/workbook.bin", b"\x83\x01"),
    "such as .docx": office("word/document.xml", "<document><body/></document>"),
    "such as .ods": zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": "<a/>"}),
    "a zip archive, and not": zipped({"people.csv": "id,name\n"}),
    "such as .doc,": container("WordDocument"),
    "is encrypted": container("EncryptedPackage"),
    "workbook is encrypted": xls(TABLE).replace(b"\xe1\x00\x02\x00\xb0\x04", b"\x2f\x00\x02\x00\x00\x00"),
    "cannot be decoded": xls([*TABLE, ["ő"]]).replace("ő".encode("utf-16-le"), b"\x3d\xd8"),
    "cut off": xlsx(TABLE)[:-30],
    "is cut off": xls(TABLE)[:2000],
    "damaged": container("Workbook", short_sectors=(1, 0)),
    "or damaged": xlsx([*TABLE, [Xml('<c t="s"><v>5</v></c>')]]),
    "off or damaged": xlsx([Xml("<row>&e9;</row>")], prolog=f'<!DOCTYPE a [<!ENTITY e0 "{"x" * 999}">{LAUGHS}]>'),
    "workbook is cut off or damaged": xlsx([*TABLE, Xml("<a>" * 9999 + "</a>" * 9999)]),
    "no sheet of cells": xlsx(None),
    "row 1 comes after row 2": xlsx([*TABLE, Xml('<row r="1"/>')]),
    "two values for cell A3": xlsx([*TABLE, Xml('<row><c r="A3"><v>1</v></c><c r="A3"><v>2</v></c></row>')]),
    "more than 10,000,000 rows": xlsx([*TABLE, Xml('<row r="10000001"/>')]),
    "Row 3 is beyond the limit": xlsx([*TABLE, ["a", "x" * 1_000_001]]),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_read_is_held_with_its_cause(read, cause):
    with pytest.raises(HeldError, match=re.escape(cause)):
        read(REFUSED[cause])


def test_a_value_at_the_limit_is_read(read):
    assert read(xlsx([TABLE[0], ["a", '"' * 1_000_000]])).values == [("a", '"' * 1_000_000)]


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("xlsx.MAX_UNPACKED_BYTES", "The workbook unpacks to more than"),
        ("xlsx.MAX_TEXTS_BYTES", "table of texts unpacks to more than"),
        ("xml_stream.MAX_ELEMENT_BYTES", "A row, a text or a setting"),
        ("sheet_csv.MAX_UNPACKED_BYTES", "values come to more than"),
    ],
)
def test_a_workbook_that_unpacks_to_too_much_is_held(read, monkeypatch, limit, cause):
    monkeypatch.setattr(f"dvflow.intake.excel.{limit}", 10_000)
    with pytest.raises(HeldError, match=cause):
        read(xlsx([TABLE[0], ["a", Xml('<c t="s"><v>0</v></c>')]], texts=f"<si><t>{'x' * 90_000}</t></si>"))


PIECES = [
    "a",
    "Ö",
    "😀",
    " ",
    ",",
    ";",
    '"',
    "\\",
    "\t",
    "\n",
    "\r",
    "\x07",
    "_x000D_",
    "_",
    "<&",
    "007",
    "1.5",
    "#N/A",
]


def random_cell(rng, type, write, day_zero):
    """A cell, and the text that it must be read as."""
    if rng.random() < 0.1:
        return rng.choice([(None, None), (Error("#REF!"), "(unreadable: spreadsheet error) #REF!")])
    if type == MONEY:
        cents, count = rng.randrange(-(10**9), 10**9), rng.randrange(1, 1000)
        return cents / 100 * count, f"{(Decimal(cents * count) / 100).normalize():f}"
    if type == FLOAT:
        number = rng.uniform(-1, 1) * 10 ** rng.randrange(-9, 9)
        return number, f"{Decimal(repr(number)):f}"
    if type == TIMESTAMP:
        moment = datetime(1905, 1, 1, 1) + timedelta(milliseconds=rng.randrange(10**13))
        days = float(f"{(moment - day_zero) / timedelta(days=1):.15g}")
        return Shown(days, "dd/mm/yyyy hh:mm"), moment.isoformat(" ")
    text = "".join(rng.choices(PIECES, k=rng.randrange(1, 6)))
    if write is xls:
        return text, text
    return re.sub("_(?=x)|[\x07\r]", lambda found: f"_x{ord(found[0]):04X}_", text), text


@either_format
@pytest.mark.parametrize("seeds", [range(5), pytest.param(range(5, 100), marks=pytest.mark.slow)], ids=["few", "many"])
def test_a_random_table_reads_back_equal_and_a_cut_one_never_reads_differently(read, write, seeds):
    for seed in seeds:
        rng = random.Random(seed)
        types = rng.choices([TEXT, TEXT, MONEY, FLOAT, TIMESTAMP], k=rng.randrange(1, 5))
        columns = [Column("id", TEXT), *(Column(f"c{place}", type) for place, type in enumerate(types))]
        is_1904, has_header = rng.random() < 0.5, rng.random() < 0.7
        day_zero = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30)
        margin = [None] * rng.randrange(3) * has_header
        rows = [*[[]] * rng.randrange(3), margin + [column.name for column in columns]] if has_header else []
        expected = []
        for number in range(rng.randrange(5, 200)):
            cells, texts = zip(*(random_cell(rng, type, write, day_zero) for type in types), strict=True)
            rows += [[]] * (rng.random() < 0.05)
            rows.append([*margin, number, *cells])
            expected.append((len(rows), (str(number), *texts)))
        content = write(rows, is_1904=is_1904)
        found = read(content, *columns, header=has_header)
        assert list(zip(found.numbers, found.values, strict=True)) == expected, seed
        try:
            cut = read(content[: rng.randrange(8, len(content))], *columns, header=has_header)
        except HeldError:
            continue
        assert cut.values == found.values, seed
