"""Excel workbooks (.xlsx, .xlsm and .xls). One sheet is written out as CSV, and then read like any other CSV file."""

from dvflow.intake.excel.reader import first_rows, read_excel, visible_sheets

__all__ = ["first_rows", "read_excel", "visible_sheets"]
