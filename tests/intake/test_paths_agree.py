"""DuckDB reading a file in place, and reading Python's rewrite of it, give the same rows."""

import random
from unittest import mock

from dvflow.errors import HeldError
from dvflow.intake.delimited import reader, regular
from tests.intake.support import read_bytes, source_of

NAMES = ["key", "label", "town"]
PLAIN = ["a", "7", " ", "é", "😀", "\\", "\\N", "#", "'", "NULL", "\ufeff", "\x0b", "\x0c", "\x1a", "\x85", "\u2028"]
SPECIAL = ['"', ",", ";", "\t", "|", "\n", "\r", "\r\n"]


def random_file(rng):
    """The text of a valid file, its header and its rows."""
    header = NAMES[: rng.randint(1, 3)]
    delimiter = rng.choice(",;\t|") if len(header) > 1 else ","
    line_end = rng.choice(["\n", "\r\n"])
    pieces, quoted_share = rng.choice([(PLAIN, 0), (PLAIN + SPECIAL * 2, 0.3)])
    rows = [
        ["".join(rng.choices(pieces, k=rng.randint(0, 3))) for _ in header] for _ in range(rng.choice([0, 1, 3, 30]))
    ]

    def written(cell):
        if rng.random() < quoted_share or set(cell) & {delimiter, '"', "\r", "\n"}:
            return '"' + cell.replace('"', '""') + '"'
        return cell

    spelled = [name + rng.choice(["", "", "", rng.choice(SPECIAL)]) for name in header] if header[1:] else header
    text = line_end.join(delimiter.join(map(written, row)) for row in [spelled, *rows])
    return rng.choice(["", "\ufeff"]) + text + rng.choice(["", line_end]), header, rows


def damaged(rng, text):
    at = rng.randint(0, len(text))
    return text[:at] + rng.choice(["", " ", "\n" + text, *SPECIAL]) + text[at + rng.randint(0, 1) :]


def outcome(directory, text, header):
    """What was read, and whether it was read in place."""
    try:
        reading = read_bytes(directory, text, source_of(*header, quote='"'))
    except HeldError as error:
        return str(error), False
    found = (reading.values, reading.numbers, reading.unmapped, reading.surplus, reading.contents.warnings)
    return found, "rewritten.csv" not in reading.contents.rows.query


def check_agreement(directory, seeds):
    """Returns how many of the files were read in place."""
    in_place = 0
    for seed in seeds:
        rng = random.Random(seed)
        text, header, rows = random_file(rng)
        if is_damaged := rng.random() < 0.4:
            text = damaged(rng, text)
        # Small chunks put their edges inside values, quotes and line ends.
        with (
            mock.patch.object(regular, "_CHUNK_BYTES", rng.choice([27, 40, 1000])),
            mock.patch.object(reader, "_MAX_LINE_BYTES", 1000 if is_damaged else rng.randint(64, 80)),
        ):
            chosen, is_in_place = outcome(directory, text, header)
        if not is_damaged:
            expected = [tuple(cell or None for cell in row) for row in rows if "".join(row).strip(" \t\ufeff\x1a")]
            assert chosen[0] == expected, (seed, text)
        if is_in_place:
            in_place += 1
            with mock.patch.object(reader, "as_regular", return_value=None):
                assert outcome(directory, text, header) == (chosen, False), (seed, text)
    return in_place


def test_both_paths_give_the_rows_that_were_written(tmp_path):
    assert check_agreement(tmp_path, range(230)) > 40


def test_a_large_regular_file_is_read_in_place_and_numbered_in_order(tmp_path):
    text = "key,label\n" + "".join(f'{number},"a\n{number},b,c"\n' for number in range(2, 70_000))
    (values, numbers, *_), is_in_place = outcome(tmp_path, text, NAMES[:2])
    assert is_in_place
    assert numbers == list(range(2, 70_000))
    assert values == [(str(number), f"a\n{number},b,c") for number in numbers]
