"""One module for each kind of file. `read_file` chooses among them."""

from pathlib import Path

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.formats.arrow import read_parquet
from mtl_subphrase.data.formats.conll import read_conll
from mtl_subphrase.data.formats.delimited import read_delimited
from mtl_subphrase.data.formats.json_records import read_json
from mtl_subphrase.data.formats.lines import read_lines, read_tabbed
from mtl_subphrase.data.formats.workbook import read_workbook
from mtl_subphrase.data.table import Table

READER_OF_SUFFIX = {
    ".csv": read_delimited,
    **dict.fromkeys([".tsv", ".tab"], read_tabbed),
    **dict.fromkeys([".conll", ".conllu", ".bio", ".iob", ".iob2", ".bioes"], read_conll),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], read_json),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], read_workbook),
    ".parquet": read_parquet,
    ".txt": read_lines,
}


def read_file(path: Path, options: ReadingArguments) -> Table:
    # fastText's files have any name, such as cooking.train.
    return READER_OF_SUFFIX.get(path.suffix.lower(), read_lines)(path, options)
