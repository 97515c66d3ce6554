"""Reading a workbook, against libraries that only fetch its cells. dvflow also checks them and writes them as text."""

from datetime import datetime, timedelta
from functools import partial

import openpyxl
import xlwt

from benchmarks.measuring import alternate, process, report, scratch

ROWS = 65_000  # an .xls sheet has at most 65,536
HEADER = ["id", "name", "city", "amount", "rate", "seen"]
READERS = {
    "dvflow": f"""
from pathlib import Path
from dvflow.intake.excel import read_excel
from dvflow.model.columns import TEXT, Column
from dvflow.model.source import Badge, FileOrigin, Source
source = Source("s", Badge("b"), FileOrigin("*"), tuple(Column(name, TEXT) for name in {HEADER}))
read_excel(Path(path), source, Path(path).parent)
rows = Path(path).with_name("sheet.csv").open()
""",
    "openpyxl": """
import openpyxl
rows = openpyxl.load_workbook(path, read_only=True, data_only=True).active.values
""",
    "python-calamine": """
from python_calamine import CalamineWorkbook
rows = CalamineWorkbook.from_path(path).get_sheet_by_index(0).iter_rows()
""",
}


def against_libraries(rounds):
    with scratch() as directory:
        for path, peers in (
            (_write_xlsx(directory / "book.xlsx"), ["openpyxl", "python-calamine"]),
            (_write_xls(directory / "book.xls"), ["python-calamine"]),
        ):
            ours, *others = alternate(rounds, *(partial(_read, name, path) for name in ["dvflow", *peers]))
            for name, theirs in zip(peers, others, strict=True):
                report(f"Reading {ROWS:,} rows of {path.suffix}", ours["read"], name, theirs["read"], "none")


def _read(reader, path):
    cost, count = process("-c", f"path = {str(path)!r}\n{READERS[reader]}\nprint(sum(1 for row in rows))")
    assert int(count) == ROWS + 1
    return {"read": cost}


def _rows():
    yield HEADER
    for number in range(ROWS):
        seen = datetime(2024, 1, 1) + timedelta(minutes=number)
        yield [number, f"Customer {number}", f"City {number % 100}", number / 100, number / 7, seen]


def _write_xlsx(path):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in _rows():
        sheet.append(row)
    book.save(path)
    return path


def _write_xls(path):
    book = xlwt.Workbook()
    sheet, plain, dated = book.add_sheet("Sheet"), xlwt.XFStyle(), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm")
    for index, row in enumerate(_rows()):
        for column, value in enumerate(row):
            sheet.write(index, column, value, dated if isinstance(value, datetime) else plain)
    book.save(path)
    return path
