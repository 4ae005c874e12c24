"""Excel and OpenDocument workbooks."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.cells import as_text, folded
from mtl_subphrase.data.formats.grid import Line, head_of, named_header, read_grid
from mtl_subphrase.data.table import Table
from mtl_subphrase.errors import UserError

logger = logging.getLogger(__name__)


def read_workbook(path: Path, options: ReadingArguments) -> Table:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheet = _choose_sheet(path, workbook, options)
    except CalamineError as error:
        raise UserError(f"Could not read {path} as a workbook: {error}") from error
    details = {"format": path.suffix.lower()[1:], "sheet": sheet.name}
    return read_grid(str(path), lambda: _lines(sheet), options, details)


def _choose_sheet(
    path: Path, workbook: CalamineWorkbook, options: ReadingArguments
) -> CalamineSheet:
    load = partial(workbook.get_sheet_by_name, load_merged_cells=path.suffix.lower() != ".ods")
    if options.sheet is not None:
        for name in workbook.sheet_names:
            if folded(name) == folded(options.sheet):
                return load(name)
        raise UserError(f"{path} has no such sheet. --sheet takes one of {workbook.sheet_names}.")
    sheets = [
        load(sheet.name)
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    filled = [sheet for sheet in sheets if sheet.height]
    if not filled:
        raise UserError(f"{path} is empty.")
    named = [sheet for sheet in filled if named_header(head_of(_lines(sheet)), options)]
    chosen = named or [sheet for sheet in filled if sheet.width > 1] or filled
    if len(chosen) > 1:
        names = [sheet.name for sheet in chosen]
        raise UserError(f"{path} has several tables. Choose one of {names} with --sheet.")
    if len(filled) > 1:
        logger.info("Reading the sheet %r of %s. --sheet chooses another.", chosen[0].name, path)
    return chosen[0]


def _lines(sheet: CalamineSheet) -> Iterator[Line]:
    """Yield rows of text. A cell that is merged downwards, as labels often are, fills its rows."""
    merged: dict[int, list[tuple[int, int]]] = defaultdict(list)
    with suppress(CalamineError):  # OpenDocument files do not tell
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            merged[top].append((left, bottom))
    filling: dict[int, tuple[int, str]] = {}
    for index, row in enumerate(sheet.iter_rows()):
        cells = [as_text(cell) for cell in row]
        has_content = any(cells)
        for column, (bottom, value) in filling.items():
            if index <= bottom and has_content:
                cells[column] = value
        for left, bottom in merged.get(index, ()):
            # Rows start at the sheet's first used column.
            if 0 <= (column := left - (sheet.start or (0, 0))[1]) < len(cells):
                filling[column] = bottom, cells[column]
        yield index + 1, cells
