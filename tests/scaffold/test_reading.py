"""The columns, types and `read` settings that `init` proposes, and the values that a run then loads."""

from datetime import date, datetime
from decimal import Decimal

import pytest

from tests.support.lab import cli

NAME = "things-2024-01-01.csv"
# A file, the `read` settings that it needs, and the type and the first value of its column v.
SPELLINGS = {
    "day first": ("id;v\nA;14.03.2024\nB;02.01.2024\n", {"date_order": "day_first"}, "date", date(2024, 3, 14)),
    "short years": (
        "id,v\nA,1/23/64 2:30 PM\n",
        {"date_order": "month_first", "first_year": 1950},
        "timestamp",
        datetime(1964, 1, 23, 14, 30),
    ),
    "month names": ("id,v\nA,3 Mar 2024\n", None, "date", date(2024, 3, 3)),
    "decimal comma": ("id;v\nA;1.250,50\nB;3,20\n", {"decimal_mark": ","}, "decimal(18,2)", Decimal("1250.50")),
    "thousands": ('id,v\nA,"1,250"\nB,"1,000,000"\n', {"decimal_mark": "."}, "integer", 1250),
    "room": ("id,v\nA,0.125\n", None, "decimal(18,4)", Decimal("0.125")),
    "wide digits": ("id,v\nA,－１２．５\n", None, "decimal(18,2)", Decimal("-12.5")),
    "leading zeros": ("id,v\nA,007\nB,12\n", None, "text", "007"),
    "phone numbers": ("id,v\nA,+4712345678\n", None, "text", "+4712345678"),
    "versions": ("id,v\nA,1.2.10\n", None, "text", "1.2.10"),
    "booleans": ("id,v\nA,ja\nB,nein\n", None, "boolean", True),
    "a lone NO": ("id,v\nA,NO\n", None, "text", "NO"),
    "null words": ("id,v\nA,N/A\nB,2\nC,\\N\n", {"null_values": ["N/A", "\\N"]}, "integer", None),
    "Namibia": ("id,v,n\nA,NA,1\nB,SE,NA\n", None, "text", "NA"),
    "escape": ('id,v\nA,"a \\"b\\" c"\n', {"escape": "\\"}, "text", 'a "b" c'),
    "single quotes": ("'id','v'\n'A','x, y'\n", {"quote": "'"}, "text", "x, y"),
    "no quotes": ('id\tv\nA\t"Best" nut\n', {"quote": "none"}, "text", '"Best" nut'),
    "titles": ("Report,,\nby,Ann,\n\nid,v,w\nA,1,x\nB,2,y\n", None, "integer", 1),
    "an index column": (",id,v\n0,A,x\n1,B,y\n", None, "text", "x"),
    "a blank header": ("id,w,,v\nA,a,p,Oslo\nB,b,q,Rome\n", None, "text", "Oslo"),
    "wrapped": (
        '{"count": 1, "result": {"things": [{"id": "A", "v": 1.234}]}}',
        {"records": "result.things"},
        "decimal(18,4)",
        Decimal("1.234"),
    ),
    "a lone record": ('{"id": "A", "v": [{"sku":"a"}]}', None, "json", '[{"sku":"a"}]'),
}


@pytest.mark.parametrize("loads", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["proposed", "loaded"])
@pytest.mark.parametrize("case", SPELLINGS)
def test_spellings(duck, start, case, loads):
    content, read, type_name, value = SPELLINGS[case]
    lab = start(duck, duck.write(NAME, content))
    assert (lab.source.get("read"), lab.source["columns"]["v"]) == (read, type_name)
    assert "will hold" not in lab.said
    if loads:
        lab.load()
        assert lab.value("SELECT v FROM landing.things WHERE id = 'A'") == value


def test_times_since_1970_need_a_name_that_says_so(duck, start):
    lab = start(duck, duck.write(NAME, "id,seen_at,bytes\nA,1710000000123,1710000000123\n"))
    assert lab.source["columns"] == {"id": "text", "seen_at": "timestamp", "bytes": "integer"}
    assert lab.source["read"] == {"epoch": "milliseconds"}


def test_a_file_without_a_header_loses_no_row(duck, start):
    lab = start(duck, duck.write(NAME, "C1|Acme|\nC2|Bolt|5\n"))
    assert "header is false" in lab.said
    lab.load()
    assert lab.rows("SELECT column_1, column_3 FROM landing.things ORDER BY 1") == [("C1", None), ("C2", 5)]


def test_years_can_be_headers(duck, start):
    lab = start(duck, duck.write(NAME, "country,2022,2023\nNorway,5,6\n"))
    assert list(lab.source["columns"]) == ["country", "src_2022", "src_2023"]


def test_dates_in_names_count_and_not_the_files_times(duck, start):
    newer = duck.write("stock_01-23-2020.csv", "id,stock\nA1,20\n")
    lab = start(duck, newer, duck.write("stock_01-02-2020.csv", "id,stock\nA1,10\n"))
    lab.load()
    assert lab.rows("SELECT stock, dv_applied_timestamp FROM vault.vc_sat_stock_details") == [
        (20, datetime(2020, 1, 23))
    ]


@pytest.mark.parametrize(
    ("name", "content", "setting"),
    [
        (NAME, "id,v\nA,01/02/2024\n", "date_order"),
        pytest.param("things_01-02-2024.csv", "id,v\nA,x\n", "date_order", marks=pytest.mark.slow),
        pytest.param(NAME, "id;v\nA;1,234\n", "decimal_mark", marks=pytest.mark.slow),
    ],
)
def test_what_the_samples_cannot_decide_is_left_to_the_user(duck, start, name, content, setting):
    lab = start(duck, duck.write(name, content))
    assert f"or a run will hold the files things: {setting}" in lab.said
    assert setting in lab.run(expect=3).held[0].reason
    lab.edit("# read:", "read:")
    lab.load()
    assert lab.count("vault.hub_thing") == 1


def test_a_code_page_is_never_guessed(duck, start):
    sample = duck.write(NAME, "id,v\nA,Zoë\n".encode("cp1252"))
    assert "--read encoding=cp1252" in cli("init", duck.directory / "new", "--from", sample).err
    assert start(duck, sample, options=["--read", "encoding=cp1252"]).source["read"] == {"encoding": "cp1252"}


def test_a_code_page_goes_only_to_the_sources_that_need_it(duck, start):
    old = duck.write("patients-2024-01-01.csv", "id,city\nP1,Köln\n".encode("cp1252"))
    new = duck.write("visits-2024-01-01.jsonl", '{"id": "V1", "state": "überwiesen"}\n'.encode())
    lab = start(duck, old, new, options=["--read", "encoding=cp1252"])
    assert [source.get("read") for source in lab.written["sources"]] == [{"encoding": "cp1252"}, None]
    assert "visits: The stated encoding is left out" in lab.said
    lab.load()
    assert lab.rows("SELECT city, state FROM landing.patients, landing.visits") == [("Köln", "überwiesen")]


def test_a_code_page_that_no_sample_needs_yet_is_kept(duck, start):
    lab = start(duck, duck.write(NAME, b"id,v\nA,Zoe\n"), options=["--read", "encoding=cp1252"])
    assert lab.source["read"] == {"encoding": "cp1252"}


def test_odd_headers(duck, start):
    headers = ["id", "_id", "Margin %", "Margin $", "Margin", "Q1.1", "Q11", "dv_x", "error_code", "名前", "no"]
    headers += ["a: #b", "two\nlines", "%", "order", "x" * 80, "twice", "Twice"]
    values = [f"v{letter}" for letter in "abcdefghijklmnopqr"]
    lab = start(duck, duck.write_csv(NAME, [headers, values]))
    assert "Several columns have the header 'twice'" in lab.said
    lab.load()
    columns = ", ".join(f'"{name}"' for name in lab.source["columns"])
    assert lab.rows(f"SELECT {columns} FROM landing.things") == [tuple(values[:-2])]


def test_rows_that_will_not_load_and_near_misses_are_named(duck, start):
    rows = "".join(f"{number},2024-01-{number:02}\n" for number in range(1, 20))
    said = start(duck, duck.write(NAME, f"id,v\n{rows}20,2024-02-30\n21,2024-01-01,surplus\n")).said
    assert "v is text, since 1 of its values" in said
    assert "1 of the rows in things-2024-01-01.csv have too many values" in said


def test_what_spreadsheets_leave_behind_is_named(duck, start):
    rows = "id,placed_on,shop_id,seen_at\nA,45293,1.0,45293.4375\nB,45294,2.0,45294.5\nTotal,,,\n"
    said = start(duck, duck.write(NAME, rows)).said
    assert "seen_at may be a spreadsheet's count of days" in said
    assert "placed_on may be a spreadsheet's count of days" in said
    assert "shop_id is named like a key but has decimals" in said
    assert "One row looks like a total" in said


def test_an_email_address_is_never_taken_for_a_header(duck, start):
    lab = start(duck, duck.write(NAME, "Ann Lee,ann.lee@example.com\nBo,bo7@mail.example.org\n"))
    assert lab.source["read"] == {"header": False}
    assert "lee" not in (lab.said + lab.path.read_text()).lower()
    named = duck.write("named/things.csv", "name,email\nBo,bo@example.org\n")
    assert "header is false" not in cli("init", duck.directory / "other", "--from", named).out


def test_what_looks_like_a_variable_stays_text(duck, start):
    sample = duck.write(NAME, '{"${ROWS}": [{"id": "A", "${HOME}": "x", "$${Y": "y", "z": "${NONE} 😀"}]}')
    lab = start(duck, sample, options=["--read", "null_values=${NONE} 😀"])
    lab.load()
    assert lab.rows("SELECT home, y, z FROM landing.things") == [("x", "y", None)]
