"""Workbooks and Parquet files."""

import io
from dataclasses import replace

lazy import polars as pl
lazy from python_calamine import CalamineWorkbook, SheetVisibleEnum

from hebblab.plugin import BadInput, File, Reader, Table, choices, limits, listing

from . import zips


class Excel(Reader):
    name = "excel"
    signatures = (b"\xd0\xcf\x11\xe0",)
    options = ("sheet",)

    def recognises(self, file: File) -> bool:
        marks = (b"xl/workbook.", b"vnd.oasis.opendocument.spreadsheet")
        zipped = zips.first_name(file) and any(mark in file.content for mark in marks)
        # A workbook that is stored in another archive shows its marks through it.
        return super().recognises(file) or bool(zipped and file.suffix != "zip")

    def read(self, file: File) -> Table:
        if zips.first_name(file):
            zips.opened(file)
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.content))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if wanted := file.options.sheet:
            numbered = {str(at): name for at, name in enumerate(names, 1)}
            name = wanted if wanted in book.sheet_names else numbered.get(wanted)
            if name is None:
                raise BadInput("sheet", f"there is no {wanted!r}. {choices(wanted, names)}")
            names = [name]
        # Notes and charts often come before the data, which have more cells.
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        limits.check_table(sheet.height, sheet.width)
        table = file.read_rows(sheet.iter_rows() if sheet.height else [])
        if others := listing(repr(name) for name in names if name != sheet.name):
            notice = f"Read the largest sheet, {sheet.name!r}. For {others}, state `sheet`."
            return replace(table, notices=[notice, *table.notices])
        return table


class Parquet(Reader):
    name = "parquet"
    signatures = (b"PAR1\x15", b"PAR1\x19")

    def recognises(self, file: File) -> bool:
        return super().recognises(file) or file.content[:4] == file.content[-4:] == b"PAR1"

    def read(self, file: File) -> Table:
        scan = pl.scan_parquet(file.content)
        limits.check_table(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
        columns, names = list[pl.Series](), []
        waiting = frame.get_columns()[::-1]
        while waiting:
            column = waiting.pop()
            if isinstance(column.dtype, pl.Struct):
                inner = [c.alias(f"{column.name}.{c.name}") for c in column.struct.unnest()]
            elif isinstance(column.dtype, pl.List | pl.Array):
                lists = column.arr.to_list() if column.dtype == pl.Array else column
                width = lists.list.len().fill_null(0).to_numpy().max(initial=0)
                limits.check_table(len(frame), len(columns) + len(waiting) + int(width))
                inner = [
                    lists.list.get(at, null_on_oob=True).alias(f"{column.name}{at + 1}")
                    for at in range(width)
                ]
            else:
                columns.append(column)
                names.append(column.name)
                continue
            waiting += inner[::-1]
        return Table(columns, names)
