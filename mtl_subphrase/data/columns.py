"""Which columns hold the text and the label."""

import re
from collections.abc import Callable, Sequence
from itertools import product
from statistics import median

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.cells import as_text, clean, folded
from mtl_subphrase.data.table import Row, Table
from mtl_subphrase.data.tags import OUTSIDE, is_marked
from mtl_subphrase.errors import UserError


def _names(words: str) -> set[str]:
    """Each word, bare or as in "Ticket description"."""
    return {"".join(pair) for pair in product(["", "ticket", "issue", "email"], words.split())}


_TEXT = _names("text body message description content comment review tweet sentence document")
_HEADLINE = _names("subject title summary headline")
_LABEL = _names("label labels class category categories intent topic tag tags target sentiment")
_OTHER = _names("id type date status priority")
_KNOWN = _TEXT | _HEADLINE | _LABEL | _OTHER
_DATE = re.compile(r"\d+[-./ ]\w+[-./ ]\d+.*")


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", folded(name))


def _given(names: Sequence[str] | None) -> list[str]:
    return [part for name in names or [] for part in {name, *name.split(",")}]


def count_known_names(row: Row, options: ReadingArguments) -> int:
    """Count the cells that are usual column names, or that the user named."""
    given = _given(options.text_column) + _given(options.label_column)
    known = _KNOWN | {_key(name) for name in given if not name.isdigit()}
    return len(known & {_key(cell) for cell in row if len(cell) < 500})


def find_named(table: Table, names: Sequence[str]) -> list[str] | None:
    """Return the columns with these names, in any case, or None if one is missing."""
    found = []
    for name in names:
        alike = [column for column in table.columns if _key(column) == _key(name)]
        if name not in table.columns and len(alike) != 1:
            return None
        found.append(name if name in table.columns else alike[0])
    return found


def _select(table: Table, names: Sequence[str], flag: str) -> list[str]:
    found = []
    for name in names:
        columns = find_named(table, [name]) or find_named(table, name.split(","))
        if not columns and name.isdecimal() and 0 < int(name) <= len(table.columns):
            columns = [table.columns[int(name) - 1]]
        if not columns:
            raise UserError(
                f"{table.name} has no column '{name}'. Choose from {table.columns} with {flag}."
            )
        found += columns
    return list(dict.fromkeys(found))


def _values(table: Table, column: str) -> list[str]:
    index = table.columns.index(column)
    return [value for row in table.head if (value := clean(row[index])[:200])]


def _is_prose(values: list[str], *, words: int) -> bool:
    """Tell whether a column is mostly letters, of many kinds, and this many words long."""
    text = "".join(values)
    return (
        len(set(values)) > min(len(values) / 2, 100)
        and sum(map(str.isalpha, text)) > len(text) / 2
        # Chinese and Japanese have no spaces, so their characters count.
        and median(len(re.findall(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+", v)) for v in values)
        >= words
    )


def _unclear(table: Table, what: str, flag: str) -> UserError:
    example = [clean(cell)[:30] for cell in table.head[0]] if table.head else []
    listing = ", ".join(
        f"{name!r} ({cell!r})"
        for name, cell in list(zip(table.columns, example, strict=False))[:50]
    )
    several = " Several are joined." if what == "text" else ""
    return UserError(
        f"Cannot tell which column of {table.name} is the {what}. Choose with {flag}.{several} "
        f"The columns, with their first cells: {listing or table.columns}."
    )


def text_columns(table: Table, options: ReadingArguments, usual: Sequence[str] = ()) -> list[str]:
    """Return the columns that the user named, or the `usual` ones, or the one that is clear."""
    if options.text_column:
        return _select(table, options.text_column, "--text_column")
    if usual and table.has_header and (found := find_named(table, usual)):
        return found
    if len(usual) > 1 and not find_named(table, ["text"]):
        raise UserError(
            f"The text should be joined from {list(usual)}, and {table.name} has the columns "
            f"{table.columns}. Choose from them with --text_column."
        )
    labels = _select(table, options.label_column or [], "--label_column")
    free = [column for column in table.columns if column not in labels]
    if len(free) == 1 and _key(free[0]) not in _LABEL | _OTHER:
        return free
    if found := find_named(table, ["text"]):
        return found
    if is_tagged_table(table, options):
        raise UserError(f"{table.name} holds words with entity tags, and this needs running text.")
    free = [column for column in free if _key(column) not in _LABEL]
    wordy = [column for column in free if _is_prose(_values(table, column), words=1)]
    named = [column for column in free if _key(column) in _TEXT]
    if named:
        found = named + [column for column in wordy if _key(column) in _HEADLINE]
    else:
        found = [c for c in wordy if _is_prose(_values(table, c), words=3)] or wordy
    if len(found) != 1:
        raise _unclear(table, "text", "--text_column")
    return found


def named_label_columns(table: Table, texts: list[str]) -> list[str]:
    """Return the columns whose names say that they may hold the label."""
    free = [column for column in table.columns if column not in texts]
    plain = [column for column in free if _key(column) in ("label", "labels")]
    return plain or [column for column in free if _key(column) in _LABEL]


def label_columns(
    table: Table, options: ReadingArguments, texts: list[str], usual: Sequence[str] = ()
) -> list[str]:
    """Return the columns that the user named, or the `usual` ones, or the one that is clear."""
    if options.label_column:
        found = _select(table, options.label_column, "--label_column")
        if both := set(found) & set(texts):
            raise UserError(f"The column '{both.pop()}' cannot be both the text and the label.")
        return found
    if usual and table.has_header and (found_usual := find_named(table, usual)):
        return found_usual
    free = [column for column in table.columns if column not in texts]
    if not free:
        raise UserError(
            f"{table.name} has no column for the label, only {table.columns}. If it should have "
            "more, check --separator."
        )
    found = named_label_columns(table, texts) or (free if len(free) == 1 else [])
    if not found:
        # The first rows of a file that is sorted by class have one label.
        columns = {column: _values(table, column) for column in free}
        found = [
            column
            for column, values in columns.items()
            if 0 < len(set(values)) <= len(values) / 2 and not _DATE.fullmatch(values[0])
        ]
    if len(found) != 1:
        raise _unclear(table, "label", "--label_column")
    return found


def words_column(table: Table, options: ReadingArguments, usual: Sequence[str] = ()) -> str | None:
    """Return the column with a list of words in each row, if there is one."""
    names = (*usual, "tokens", "words", "text", "sentence")
    return _list_column(table, options.text_column, "--text_column", names)


def tags_column(table: Table, options: ReadingArguments, usual: Sequence[str] = ()) -> str | None:
    names = (*usual, "ner_tags", "tags", "ner", "labels", "label")
    return _list_column(table, options.label_column, "--label_column", names)


def _list_column(
    table: Table, given: list[str] | None, flag: str, names: Sequence[str]
) -> str | None:
    # The CoNLL reader has used the flags already.
    if given and table.details.get("format") != "CoNLL":
        names = _select(table, given, flag) if len(given) == 1 else ()
    found = (column for name in names for column in find_named(table, [name]) or ())
    return next((column for column in found if _lists(table, column)), None)


def _lists(table: Table, column: str) -> list[list[object]]:
    index = table.columns.index(column)
    return [row[index] for row in table.head if isinstance(row[index], list)]


def is_tagged_table(table: Table, options: ReadingArguments) -> bool:
    """Tell a tag for each word from a text's list of classes."""
    if not any(isinstance(cell, list) for row in table.head for cell in row):
        return False
    words, tags = words_column(table, options), tags_column(table, options)
    # Data with an intent and its slots, say, is read as either, and by default for its classes.
    has_classes = any(not _lists(table, column) for column in named_label_columns(table, []))
    if not (words and tags) or has_classes:
        return False
    pairs = list(zip(_lists(table, words), _lists(table, tags), strict=False))
    names = {as_text(tag) for _, own in pairs for tag in own}
    is_aligned = 2 * sum(len(a) == len(b) for a, b in pairs) >= len(pairs)
    return is_aligned and any(name in (OUTSIDE, "0") or is_marked(name) for name in names)


def text_reader(table: Table, columns: list[str]) -> Callable[[Row], list[str]]:
    """Return a function that gives a row's cells in these columns, as text."""
    indices = [table.columns.index(column) for column in columns]

    def read(row: Row) -> list[str]:
        for i in indices:
            if isinstance(row[i], list | dict | bytes):
                raise UserError(
                    f"The column '{table.columns[i]}' of {table.name} holds "
                    f"{type(row[i]).__name__} values, not one text a row. Choose another with "
                    "--text_column."
                )
        return [as_text(row[i]) for i in indices]

    return read


def running_text(
    table: Table, options: ReadingArguments
) -> tuple[list[str], Callable[[Row], list[str]]]:
    """Return the text columns and their reader or, failing those, words joined by spaces."""
    words = words_column(table, options)
    has_text = not options.text_column and find_named(table, ["text"]) not in (None, [words])
    if words is None or has_text:
        columns = text_columns(table, options)
        return columns, text_reader(table, columns)
    index = table.columns.index(words)

    def read(row: Row) -> list[str]:
        cell = row[index]
        return [" ".join(map(as_text, cell)) if isinstance(cell, list) else as_text(cell)]

    return [words], read
