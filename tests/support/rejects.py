"""The round trip of rejects through a file."""

import csv


def export(lab, *options):
    path = lab.directory / "rejects.csv"
    lab.cli("rejects", "--export", path, *options)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def resubmit(lab, rows, expect=0):
    return lab.cli("resubmit", lab.write_csv("fixed.csv", [rows[0], *(row.values() for row in rows)]), expect=expect)
