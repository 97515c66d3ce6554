"""The settings `encoding`, `quote`, `escape` and `header`, and quotes that may be plain text."""

import csv
import io
import random

import pytest

from dvflow.errors import HeldError
from dvflow.model.columns import TEXT, Column
from tests.intake.support import read_bytes, source_of

NAMES = ("id", "title", "shelf")


def read(directory, text, names=NAMES, **settings):
    return read_bytes(directory, text, source_of(*names, **settings))


@pytest.mark.parametrize(
    ("saved_as", "stated"),
    [
        ("cp1250", "cp1250"),
        ("cp852", "cp852"),
        ("utf-16-be", "utf-16-be"),
        ("utf-16", "cp1250"),
        ("utf-8-sig", "cp1250"),
    ],
)
def test_a_byte_order_mark_decides_and_else_the_setting(tmp_path, saved_as, stated):
    assert read(tmp_path, "id\nŁódź\n".encode(saved_as), ["id"], encoding=stated).values == [("Łódź",)]


STRAY_QUOTES = {
    "several rows": [("1", '"Best of the tou', "A"), ("2", "Plain", "B"), ("3", 'Remix 12"', "C"), ("4", "x", "D")],
    "two rows": [("1", "x", '"A'), ("2", "y", 'B"')],
    "other columns": [("1", '"Best', "A"), ("2", "Plain", "B"), ("3", "Remix", '12"')],
    "cells of one row": [("1", '"Best', '12"'), ("2", "Plain", "B")],
    "ditto marks": [("1", "Best", "A"), ("2", '"', "B"), ("3", '"', "C")],
}


@pytest.mark.parametrize("delimiter", "\t,;|")
@pytest.mark.parametrize("case", STRAY_QUOTES)
def test_stray_quotes_hold_a_file_until_it_is_said_to_have_no_quoting(tmp_path, case, delimiter):
    rows = STRAY_QUOTES[case]
    text = "".join(delimiter.join(row) + "\n" for row in [NAMES, *rows])
    with pytest.raises(HeldError, match=r"joins what looks like separate rows.*quote: none"):
        read(tmp_path, text)
    assert read(tmp_path, text, quote="").values == rows


def test_a_stray_quote_is_noticed_among_short_rows(tmp_path):
    with pytest.raises(HeldError, match="line 2 joins"):
        read(tmp_path, 'id\ttitle\tshelf\n1\t"Best\n2\tRemix 12"\tB\n')


@pytest.mark.parametrize(
    ("text", "settings", "value"),
    [
        ('id,title\n1,"first line\nsecond, and last"\n', {}, "first line\nsecond, and last"),
        ('id,title\n1,"{\n""a"":1,\n""b"":2}"\n', {}, '{\n"a":1,\n"b":2}'),
        ('"id","title"\n1,"a\n2,b"\n', {}, "a\n2,b"),
        ('id,title\n1,"a\n2,b"\n3,"c\nd"\n', {}, "a\n2,b"),
        ('id,title\n1,"a\n2,b"\n', {"quote": '"'}, "a\n2,b"),
        ('id\ttitle\n1\t"a\nb"\n', {}, "a\nb"),
    ],
)
def test_a_real_line_break_in_a_value_loads(tmp_path, text, settings, value):
    assert read(tmp_path, text, NAMES[:2], **settings).values[0] == ("1", value)


@pytest.mark.parametrize(
    ("row", "settings", "values"),
    [
        (r'1,"pipe, 5\" wide","C:\\data\\"', {"escape": "\\"}, ('pipe, 5" wide', "C:\\data\\")),
        (r"1,C:\temp,\N", {"escape": "\\"}, (r"C:\temp", r"\N")),
        ("1,a\\,b,c\\\nd", {"escape": "\\"}, ("a,b", "c\nd")),
        ('1,"a ""b""",c', {"escape": "\\"}, ('a "b"', "c")),
        ('1,"a ""b""",c\\', {"escape": '"'}, ('a "b"', "c\\")),
        (r'1,"a\tb\n\\n,\N', {"escape": "\\", "quote": ""}, ('"a\tb\n\\n', r"\N")),
        ("""1,'it''s, "so"',b""", {"quote": "'"}, ('it\'s, "so"', "b")),
    ],
)
def test_quote_and_escape(tmp_path, row, settings, values):
    assert read(tmp_path, f"id,title,shelf\n{row}", **settings).values == [("1", *values)]


def test_a_file_that_ends_in_an_escape_is_held(tmp_path):
    with pytest.raises(HeldError, match="ends with an escape character"):
        read(tmp_path, "id,title,shelf\n1,a,b\\", escape="\\")


@pytest.mark.parametrize("text", ["1,a,x\n2,b,\n", "1;a;x\r\n2;b;", "1|a|x|\n2|b||\n", "\ufeff1\ta\tx\n2\tb\t\n"])
def test_without_a_header_the_columns_come_in_the_manifests_order(tmp_path, text):
    reading = read(tmp_path, text, header=False)
    assert reading.values == [("1", "a", "x"), ("2", "b", None)]
    assert (reading.numbers, reading.contents.warnings) == ([1, 2], ())


def test_without_a_header_a_computed_column_has_no_place_and_a_last_optional_one_may_be_absent(tmp_path):
    names = ["id", Column("part", TEXT, path=("title", "a")), "title", Column("shelf", TEXT, optional=True)]
    reading = read(tmp_path, "1,a\n2,b,x\n3,c,y,z\n4,d", names, header=False)
    assert reading.values == [
        ("1", None, "a", None),
        ("2", None, "b", "x"),
        ("3", None, "c", "y"),
        ("4", None, "d", None),
    ]
    assert (reading.surplus, reading.contents.warnings) == ([None, None, "z", None], ())


@pytest.mark.parametrize("text", ["", "\n\n", "\ufeff"])
def test_without_a_header_an_empty_file_has_no_rows(tmp_path, text):
    assert read(tmp_path, text, header=False).values == []


@pytest.mark.parametrize("second", ["2", '"2"'])
def test_without_a_header_the_marks_of_joined_files_are_no_part_of_a_key(tmp_path, second):
    reading = read(tmp_path, f"\ufeff1,a,x\n\ufeff{second},\ufeffb,y\n\ufeff", header=False)
    assert reading.values == [("1", "a", "x"), ("2", "\ufeffb", "y")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,title,shelf\n".encode("utf-32"), "NUL character.*UTF-32"),
        ("id,title,shelf\n".encode("utf-16")[:-1], "cannot be decoded as UTF-16"),
        (b"\xef\xbb\xbfid,title,shelf\n1,\xe9,x\n", "Line 2 cannot be decoded as UTF-8"),
    ],
)
def test_where_a_mark_decides_the_hold_names_no_setting(tmp_path, content, cause):
    with pytest.raises(HeldError, match=cause) as held:
        read(tmp_path, content, encoding="cp1252")
    assert "read.encoding" not in str(held.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,a\n2,b\n", "no header and 2 columns, but the source declares 3"),
        ("1,new,a,x\n2,new,b,y\n", "no header and 4 columns, but the source declares 3"),
        ("1^a^x\n", "1 column.*delimiter"),
        ("1;2,5;3,5\n", "could be separated by.*delimiter"),
        ("ID,Title,Shelf\n1,a,x\n", "first row names the columns.*header: false"),
    ],
)
def test_without_a_header_a_file_that_does_not_fit_is_held(tmp_path, text, cause):
    with pytest.raises(HeldError, match=cause):
        read(tmp_path, text, header=False)


PIECES = ["a", "7", " ", "é", "ł", "N", "t", "\\", '"', "'", ",", ";", "\t", "|", "\n", "\r\n"]
CONTROLS = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"})


def written_in_a_random_dialect(rng):
    """Returns a file's bytes, the settings that describe it, and its rows."""
    delimiter, line_end = rng.choice(",;\t|"), rng.choice(["\n", "\r\n"])
    style = rng.choice(["doubled", "escaped", "single", "plain", "copy"])
    pieces = [piece for piece in PIECES if style != "plain" or piece not in (delimiter, "\n", "\r\n")]
    pieces = rng.sample(pieces, rng.randint(2, 8))
    rows = [
        [f"k{number}", *("".join(rng.choices(pieces, k=rng.randint(0, 3))) for _ in NAMES[1:])]
        for number in range(rng.choice([1, 3, 12]))
    ]
    settings = {"header": rng.random() < 0.7, "encoding": rng.choice(["utf-8", "cp1250", "utf-16-le"])}
    table = [NAMES, *rows] if settings["header"] else rows
    if style == "plain":
        settings["quote"] = ""
        text = "".join(delimiter.join(row) + line_end for row in table)
    elif style == "copy":
        settings |= {"quote": "", "escape": "\\"}
        table = [[cell.translate(CONTROLS).replace(delimiter, "\\" + delimiter) for cell in row] for row in table]
        text = "".join(delimiter.join(row) + line_end for row in table)
    else:
        settings |= {"quote": "'" if style == "single" else '"', "escape": "\\" if style == "escaped" else None}
        output = io.StringIO(newline="")
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        csv.writer(
            output,
            delimiter=delimiter,
            quotechar=settings["quote"],
            escapechar=settings["escape"],
            doublequote=style != "escaped",
            quoting=quoting,
        ).writerows(table)
        text = output.getvalue()
    if rng.random() < 0.3:
        text = text.removesuffix("\n").removesuffix("\r")
    return text.encode(settings["encoding"]), settings, [tuple(cell or None for cell in row) for row in rows]


def test_a_random_table_in_a_random_dialect_reads_back_equal_or_is_held(tmp_path):
    held = 0
    for seed in range(250):
        data, settings, rows = written_in_a_random_dialect(random.Random(seed))
        try:
            assert read(tmp_path, data, **settings).values == rows, (seed, data, settings)
        except HeldError as error:
            assert "could be separated by" in error.cause, (seed, data, settings)
            held += 1
    assert held < 10


def test_no_row_vanishes_from_a_file_that_is_not_known_to_be_unquoted(tmp_path):
    read_whole = 0
    for seed in range(150):
        rng = random.Random(seed)
        words = ["a", "b c", '"a', 'b"', '"', "a", "a", "a", "", ""]
        rows = [[f"k{number}", rng.choice(words), rng.choice(words)] for number in range(rng.randint(1, 6))]
        delimiter = rng.choice(",\t")
        try:
            reading = read(tmp_path, "".join(delimiter.join(row) + "\n" for row in [NAMES, *rows]))
        except HeldError as error:
            assert "quote: none" in error.remedy, (seed, rows)
            continue
        assert reading.values == [tuple(cell or None for cell in row) for row in rows], seed
        read_whole += 1
    assert read_whole > 20
