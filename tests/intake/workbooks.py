"""Writes small workbooks: .xlsx from its XML, so that a test can store what no library would, and .xls with xlwt."""

import io
import zipfile
from dataclasses import dataclass
from xml.sax.saxutils import escape, quoteattr

import xlwt

ORDINARY = (
    "http://schemas.openxmlformats.org/spreadsheetml/2006/main",
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
)
STRICT = ("http://purl.oclc.org/ooxml/spreadsheetml/main", "http://purl.oclc.org/ooxml/officeDocument/relationships")
_ERROR_CODES = {"#N/A": 0x2A, "#REF!": 0x17, "#DIV/0!": 0x07}


@dataclass(frozen=True)
class Shown:
    """A number with a format, which is a code or the id of a built-in one."""

    number: float
    format: str | int


@dataclass(frozen=True)
class Error:
    text: str


class Xml(str):
    """A cell or a row, as it is stored."""


def zipped(parts):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return saved.getvalue()


def xlsx(*sheets, states=(), is_1904=False, settings="", texts="", before="", after="", names=ORDINARY, prolog=""):
    """The sheets are named S1, S2 and so on. `before` and `after` stand around their rows, and None is a chart."""
    main, related = names
    formats = ["General"]
    parts, listed, links = {}, [], {"styles.xml": "styles", "sharedStrings.xml": "sharedStrings"}
    for number, rows in enumerate(sheets, 1):
        state = states[number - 1] if states else "visible"
        listed.append(f'<sheet name="S{number}" sheetId="{number}" state="{state}" r:id="sheet{number}.xml"/>')
        links[f"sheet{number}.xml"] = "chartsheet" if rows is None else "worksheet"
        data = "".join(_row(row, formats) for row in rows or ())
        content = f"{before}<sheetData>{data}</sheetData>{after}"
        parts[f"xl/sheet{number}.xml"] = f'{prolog}<worksheet xmlns="{main}">{content}</worksheet>'
    ids = [code if isinstance(code, int) else 164 + place for place, code in enumerate(formats)]
    codes = [
        f'<numFmt numFmtId="{format_id}" formatCode={quoteattr(code)}/>'
        for format_id, code in zip(ids, formats, strict=True)
        if isinstance(code, str)
    ]
    styles = "".join(f'<xf numFmtId="{format_id}"/>' for format_id in ids)
    book = f'{settings}<workbookPr date1904="{int(is_1904)}"/><sheets>{"".join(listed)}</sheets>'
    return zipped(
        parts
        | {
            "_rels/.rels": links_to({"xl/workbook.xml": "officeDocument"}, related),
            "xl/_rels/workbook.xml.rels": links_to(links, related),
            "xl/workbook.xml": f'<workbook xmlns="{main}" xmlns:r="{related}">{book}</workbook>',
            "xl/sharedStrings.xml": f'<sst xmlns="{main}">{texts}</sst>',
            "xl/styles.xml": f'<styleSheet xmlns="{main}"><numFmts>{"".join(codes)}</numFmts>'
            f'<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs>{styles}</cellXfs></styleSheet>',
        }
    )


def links_to(kinds, namespace=ORDINARY[1]):
    links = (f'<Relationship Id="{part}" Target="{part}" Type="{namespace}/{kind}"/>' for part, kind in kinds.items())
    return f"<Relationships>{''.join(links)}</Relationships>"


def _row(row, formats):
    return row if isinstance(row, Xml) else f"<row>{''.join(_cell(value, formats) for value in row)}</row>"


def _cell(value, formats):
    match value:
        case None:
            return "<c/>"
        case Xml():
            return value
        case str():
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        case bool():
            return f'<c t="b"><v>{int(value)}</v></c>'
        case Error():
            return f'<c t="e"><v>{value.text}</v></c>'
        case Shown():
            formats.append(value.format)
            return f'<c s="{len(formats) - 1}"><v>{value.number!r}</v></c>'
    return f"<c><v>{value!r}</v></c>"


def xls(*sheets, states=(), is_1904=False, edit=None):
    """As `xlsx`. `edit` is called with each sheet."""
    book = xlwt.Workbook()
    book.dates_1904 = is_1904
    styles = {}
    for number, rows in enumerate(sheets, 1):
        sheet = book.add_sheet(f"S{number}", cell_overwrite_ok=True)
        sheet.visibility = ["visible", "hidden", "veryHidden"].index(states[number - 1]) if states else 0
        for index, row in enumerate(rows):
            for column, value in enumerate(row):
                if isinstance(value, Error):
                    sheet.row(index).set_cell_error(column, _ERROR_CODES[value.text])
                elif isinstance(value, Shown):
                    style = styles.setdefault(value.format, xlwt.easyxf(num_format_str=value.format))
                    sheet.write(index, column, value.number, style)
                elif value is not None:
                    sheet.write(index, column, value)
        if edit:
            edit(sheet)
    book.save(saved := io.BytesIO())
    return saved.getvalue()
