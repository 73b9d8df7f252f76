"""The cells of one sheet of a workbook."""

import io
import re
import zipfile
import zlib
from itertools import chain

import numpy as np
import python_calamine as calamine

from closedform.formula.errors import InputError
from closedform.formula.limits import MAX_TABLE_BYTES
from closedform.numeric.data.cells import NUMBER, UNCOMPUTED, Cells, check_size
from closedform.numeric.data.frame_cells import split_cells
from closedform.numeric.data.titles import listed, quoted

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_HIDDEN = "#HIDDEN!"
_HIDDEN_ROW = re.compile(
    rb'(<row(?=[^>]* hidden="(?:1|true)")[^>]* r="(\d+)"[^>]*(?<!/)>)((?:(?!<row).)*?)</row>', re.DOTALL
)
_STORED_NUMBER = re.compile(rb'<c(?![^>]* t="[^n])[^>]*>(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)?<v>')
_FAR_CELL = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>')


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLD_EXCEL))


def workbook_cells(content: bytes, sheet: str | int | None, hidden: str | None) -> tuple[Cells, str]:
    """The cells and name of the chosen sheet, or else of the only visible one with numbers."""
    try:
        content = _checked_archive(content, hidden) if content.startswith(_ZIP) else content
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = _visible(book) if sheet is None else [_named(book.sheet_names, str(sheet))]
        found = {
            name: cells for name in names if (cells := _cells(book.get_sheet_by_name(name, load_merged_cells=False)))
        }
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(f"it cannot be read as a workbook ({error}). Save it again as xlsx or CSV.") from None
    if len(found) > 1:
        raise InputError(f"the sheets {listed(list(found))} all have numbers. Choose one with --sheet.")
    if not found:
        raise InputError(f"there are no numbers on the sheet{'s' * (len(names) > 1)} {listed(names)}.")
    ((name, cells),) = found.items()
    if (marks := (cells.text == _HIDDEN).arg_true()).len():
        raise InputError(
            f"row {cells.line(marks[0])} has numbers, but is hidden or filtered out. Give --hidden skip to leave out"
            " such rows, or --hidden keep to use them."
        )
    return cells, name


def _visible(book: calamine.CalamineWorkbook) -> list[str]:
    shown = (calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible)
    return [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown]


def _named(names: list[str], sheet: str) -> str:
    found = [name for name in names if name.strip().casefold() == sheet.strip().casefold()]
    found += [name for number, name in enumerate(names, 1) if str(number) == sheet]
    if not found:
        raise InputError(f"there is no sheet {quoted(sheet)}, only {listed(names)}.")
    return found[0]


def _cells(sheet: calamine.CalamineSheet) -> Cells | None:
    if sheet.end is None:
        return None
    check_size(sheet.end[0] + 1, sheet.end[1] + 1)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    flat = chain.from_iterable(zip(*rows, strict=True))
    text, typed = split_cells([cell.value if type(cell) is calamine.CellError else cell for cell in flat])
    cells = Cells.of(text, np.arange(1, len(rows) + 1), typed)
    return cells if (cells.kind == NUMBER).any() else None


def _checked_archive(content: bytes, hidden: str | None) -> bytes:
    """The workbook with hidden rows, and formulas never computed, marked. What would fill the memory is refused."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(part.file_size for part in archive.infolist()) > MAX_TABLE_BYTES:
        raise InputError(f"unpacked, it is larger than the limit of {MAX_TABLE_BYTES // 2**20} MiB.")
    if any(part.flag_bits & 1 for part in archive.infolist()):
        raise InputError("it is locked with a password.")
    parts = {name: archive.read(name) for name in archive.namelist()}
    never_computed = b'fullCalcOnLoad="1"' in parts.get("xl/workbook.xml", b"")
    with zipfile.ZipFile(marked := io.BytesIO(), "w") as copy:
        for name, xml in parts.items():
            if name.startswith("xl/worksheets/"):
                _check_extent(xml)
                xml = _with_formulas_marked(_with_hidden_rows(xml, hidden), never_computed)
            copy.writestr(name, xml)
    return marked.getvalue()


def _with_hidden_rows(xml: bytes, hidden: str | None) -> bytes:
    """As they are, or emptied, or else marked: a filter may have been meant to drop them, or merely left on."""

    def changed(row: re.Match[bytes]) -> bytes:
        if hidden == "skip":
            return row[1] + b"</row>"
        mark = b'<c r="A%s" t="str"><v>%s</v></c><c r="B%s"><v>0</v></c>' % (row[2], _HIDDEN.encode(), row[2])
        return row[1] + mark + b"</row>" if _STORED_NUMBER.search(row[3]) else row[0]

    return _HIDDEN_ROW.sub(changed, xml) if hidden != "keep" and b' hidden="' in xml else xml


def _with_formulas_marked(xml: bytes, never_computed: bool) -> bytes:
    """Programs that write formulas store no value, or 0, which would pass for an empty cell or a measurement."""
    formula = rb'<c( r="\w+")(?![^>]*t="str")[^>]*><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v>%s</v>)?</c>'
    mark = rb'<c\1 t="str"><v>%s</v></c>' % UNCOMPUTED.encode()
    return re.sub(formula % (b"0?" if never_computed else b""), mark, xml) if b"</f>" in xml else xml


def _check_extent(xml: bytes) -> None:
    """A sheet is loaded as a full rectangle, however few cells it has."""
    if letters := max(set(_FAR_CELL.findall(xml)), key=lambda name: (len(name), name), default=b""):
        last_row = re.match(rb'<c r="[A-Z]+(\d+)', xml[xml.rfind(b"<c ", 0, max(xml.rfind(b"</c>"), 0)) :])
        width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
        check_size(int(last_row[1]) if last_row else 1, width)
