import codecs
import gzip
import json
import tempfile
import tracemalloc

import pytest

from dvflow.errors import HeldError
from dvflow.intake.files import find_files
from dvflow.intake.reading import read_file
from dvflow.model.columns import TEXT, Column
from tests.intake.support import read_bytes, run, source_of

SOURCE = source_of("id", "name", "city")
HEADER = "id,name,city\n"
BODY = '007, Zoë ,NA\n2,"say ""hi""",\n3,NULL,€\n'
CLEAN = HEADER + BODY
ROWS = [("007", " Zoë ", "NA"), ("2", 'say "hi"', None), ("3", "NULL", "€")]

SHAPES = {
    "clean": (CLEAN, None),
    "no last line end": (CLEAN[:-1], None),
    "BOM before a quote": ("\ufeff" + CLEAN.replace("id", '"id"'), None),
    "UTF-16": (CLEAN.encode("utf-16"), None),
    "UTF-16, big end first": (codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"), None),
    "CRLF": (CLEAN.replace("\n", "\r\n"), None),
    "CR": (CLEAN.replace("\n", "\r"), None),
    "mixed line ends": (CLEAN.replace("\n", "\r\n", 2).replace("NA\r\n", "NA\r"), None),
    "semicolons": (CLEAN.replace(",", ";"), None),
    "tabs": (CLEAN.replace(",", "\t"), None),
    "pipes": (CLEAN.replace(",", "|"), None),
    "sep line": ("sep=^\n" + CLEAN.replace(",", "^"), None),
    "titles": ('Name\n"Big" report, 2024\n\n' + CLEAN.replace(",", ";"), "2 title lines above the header on line 4"),
    "a hundred titles": ("Title\n" * 100 + CLEAN, "100 title lines above the header on line 101"),
    "code fence": (f"```csv\n{CLEAN}```\n", "1 title line"),
    "BOM before a quoted delimiter": ("\ufeff" + CLEAN.replace("id", '"id,"'), None),
    "blank rows": ("\n" + HEADER + ",,\n \n" + BODY + '"", ,\n\x1a', None),
    "trailing delimiters": (CLEAN.replace("\n", ",,\n"), None),
    "repeated header": (CLEAN + '\ufeff"ID",Name,City\n', "1 repeat of the header was left out (line 5)"),
    "gzip": (gzip.compress(HEADER.encode()) + gzip.compress(BODY.encode()), None),
}

HELD = {
    "empty": (b"", "empty"),
    "only blanks": ("\ufeff\n \n", "no header"),
    "no header": (BODY, "lacks the columns.*header: false.*delimiter"),
    "too many titles": ("Title\n" * 101 + CLEAN, "At most 100 lines may stand above a header"),
    "binary": (bytes(range(128)), "binary"),
    "zero-filled end": (CLEAN + "\0" * 3, "NUL"),
    "open quote": (CLEAN + '4,"a\n5,b,c\n', "line 5 is never closed.*quote: none.*cut off"),
    "quote that swallows a row": (CLEAN + '4,"a,b\n5,"c",d\n', "line 5 has text after a closing quote"),
    "cut in the last row": (CLEAN + "4,An", "cut off.*line 5"),
    "cut in a character": (HEADER.encode() + b"1,a,Zo\xc3", "cut off"),
    "cut UTF-16": (CLEAN.encode("utf-16")[:-1], "cut off"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-4], "gzip file is cut off"),
    "mixed encodings": (CLEAN.encode() + b"4,Zo\xeb,x\n", "Line 5 cannot be decoded.*read.encoding"),
    "UTF-8 BOM on Windows-1252": (codecs.BOM_UTF8 + CLEAN.encode("cp1252"), "Line 2 cannot be decoded"),
    "Windows-1252": (CLEAN.encode("cp1252"), "Line 2 cannot be decoded.*read.encoding"),
    "Windows-1250": ((HEADER + "1,a,Łódź\n").encode("cp1250"), "Line 2 cannot be decoded.*read.encoding"),
    "UTF-16 without a BOM": (HEADER.encode("utf-16-le"), "NUL character.*read.encoding"),
    "quotes escaped by a backslash": (HEADER + '1,a,"5\\" wide"\n', "line 2 has text after.*escape: "),
    "single quotes": ("'id','name','city'\n'1','a','b'\n", "single quotes.*quote: "),
    "second header in another order": (CLEAN + "id,city,name\n4,a,b\n", "Line 5 is a second header"),
    "rows above the header": (BODY + CLEAN, "Line 1 is above the header"),
    "rows with another delimiter": (CLEAN + "4;a;b\n", "Line 5 is one value"),
    "huge value": (CLEAN + "4,a," + "x" * 1_000_001 + "\n", "line 5 is longer than the limit of 1,000,000"),
    "huge row": (CLEAN + '4,a,"' + "xxxxxxxxx\n" * 500_000, "line 5 is longer than the limit of 2,000,000"),
    "huge header": ("x" * 5_000_000, "line 1 is longer"),
    "Excel": (b"PK\x03\x04\x14\x00", "Excel"),
}


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    directory = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(directory))
    return directory


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_rows_of_the_clean_file(tmp_path, scratch, shape):
    data, warning = SHAPES[shape]
    reading = read_bytes(tmp_path, data, SOURCE)
    assert reading.values == ROWS
    assert reading.unmapped == reading.surplus == [None] * 3
    assert reading.contents.new_columns == ()
    assert [warning in text for text in reading.contents.warnings] == ([True] if warning else [])
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("fault", HELD)
def test_holds(tmp_path, scratch, fault):
    data, cause = HELD[fault]
    with pytest.raises(HeldError, match=cause) as held:
        read_bytes(tmp_path, data, SOURCE)
    assert held.value.remedy
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("data", [HEADER, HEADER[:-1], HEADER + "\n"])
def test_a_header_alone_gives_no_rows(tmp_path, data):
    assert read_bytes(tmp_path, data, SOURCE).values == []


def test_a_space_after_every_delimiter_of_the_header_belongs_to_the_delimiter(tmp_path):
    reading = read_bytes(tmp_path, '"id", "name", city\n1, "a, b", c\n', SOURCE)
    assert (reading.contents.header, reading.values) == (("id", "name", "city"), [("1", "a, b", "c")])
    assert read_bytes(tmp_path, "id, name , city\n1, a , c\n", SOURCE).values == [("1", " a ", " c")]


def test_short_and_long_rows_are_kept(tmp_path):
    reading = read_bytes(tmp_path, HEADER + '1,"a\nb"\n\n2\n3,c,d,,\n4,e,f,"g,h",,i,\n', SOURCE)
    assert reading.values == [("1", "a\nb", None), ("2", None, None), ("3", "c", "d"), ("4", "e", "f")]
    assert reading.numbers == [2, 4, 5, 6]
    assert reading.surplus == [None, None, None, '"g,h",,i']
    assert reading.contents.warnings == ("2 rows are shorter than the header; the rest is NULL (lines 2, 5)",)


def test_undeclared_values_are_kept_as_json(tmp_path):
    source = source_of("id", Column("born", TEXT, optional=True), Column("fax", TEXT, deprecated=True))
    reading = read_bytes(tmp_path, 'Fax,"it\'s ""new""",id\n5,"a""b",1\n,,2\n', source)
    assert reading.values == [("1", None, "5"), ("2", None, None)]
    assert json.loads(reading.unmapped[0]) == {'it\'s "new"': 'a"b'}
    assert reading.unmapped[1] is None
    assert reading.contents.new_columns == ('it\'s "new"',)


def test_one_column_keeps_values_that_resemble_its_header_or_hold_a_delimiter(tmp_path):
    reading = read_bytes(tmp_path, "id\nID\na;b\n\nid\n", source_of("id"))
    assert reading.values == [("ID",), ("a;b",)]


@pytest.mark.parametrize("padding", ["", "\n"])
def test_the_limits_can_be_reached(tmp_path, padding):
    large, quotes = "😀" * 1_000_000, '"' * 999_999
    row = f'1,{large},"{quotes * 2}"'
    assert read_bytes(tmp_path, f"{HEADER}{row}\n{padding}", SOURCE).values == [("1", large, quotes)]
    with pytest.raises(HeldError, match="limit of 2,000,000"):
        read_bytes(tmp_path, f"{HEADER}1{row}\n{padding}", SOURCE)
    wide = ",".join(f"x{number}" for number in range(1997))
    reading = read_bytes(tmp_path, f"id,name,city,{wide}\n1,a,b,{wide}\n{padding}", SOURCE)
    assert len(json.loads(reading.unmapped[0])) == 1997


@pytest.mark.parametrize("name", ["a[1]*?.csv", "id=9/it's.tsv", "a\\[1].txt", "not-packed.csv.gz"])
def test_a_name_does_not_change_what_is_read(tmp_path, name):
    assert read_bytes(tmp_path, CLEAN, SOURCE, name).values == ROWS


def test_a_name_is_not_a_glob(tmp_path):
    (tmp_path / "a1.csv").write_text(HEADER)
    (tmp_path / "a[1].csv").write_text(CLEAN)
    with read_file(find_files(tmp_path, "*")[1], SOURCE) as contents:
        assert run(contents.rows.query) == [(*row, number, None, None) for number, row in enumerate(ROWS, 2)]


def test_a_file_that_grew_since_it_was_found_is_held(tmp_path):
    (tmp_path / "a.csv").write_text(HEADER)
    (file,) = find_files(tmp_path, "*")
    file.path.write_text(CLEAN)
    with pytest.raises(HeldError, match="changed while"), read_file(file, SOURCE):
        pass


@pytest.mark.parametrize("line_end", ["\n", "\r"])
def test_memory_does_not_grow_with_the_file(tmp_path, line_end):
    def peak(rows):
        (tmp_path / "a.csv").write_text((HEADER + f"1,a,{'x' * 4000}\n" * rows).replace("\n", line_end))
        tracemalloc.start()
        try:
            with read_file(find_files(tmp_path, "*")[0], SOURCE):
                return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(5000) < 1.2 * peak(1000)
