"""A user's list of real misspellings."""

from collections import defaultdict

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.cells import clean
from mtl_subphrase.data.columns import find_named
from mtl_subphrase.data.sources import Source, open_table
from mtl_subphrase.errors import UserError
from mtl_subphrase.noise.words import WORD, fold

_NEEDS = "A list of misspellings is a table with the header wrong,right."


def read_misspellings(source: Source) -> dict[str, list[str]]:
    """Return each word's wrong spellings, from a table with the columns `wrong` and `right`.

    Rows that are not one word for another are passed over.
    """
    names = ["wrong", "right"]
    try:
        table = open_table(source, ReadingArguments(text_column=names))
    except UserError as error:  # its cure may be a flag that is not for this file
        raise UserError(f"{_NEEDS} {error}") from error
    if not (found := find_named(table, names)):
        raise UserError(f"{_NEEDS} {table.name} has {table.columns[:10]}.")
    columns = list(map(table.columns.index, found))
    spellings = defaultdict(set)
    for row in table:
        wrong, right = (fold(clean(row[column])) for column in columns)
        if wrong != right and len(wrong.split()) == 1 and WORD.fullmatch(right):
            spellings[right].add(wrong)
    if not spellings:
        raise UserError(f"{table.name} has no row with one word and a misspelling of it.")
    # Sorted, so that the order of rows does not change a seed's typos.
    return {right: sorted(wrong) for right, wrong in spellings.items()}
