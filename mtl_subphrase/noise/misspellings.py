"""A user's list of real misspellings."""

from collections import defaultdict

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.cells import clean, folded
from mtl_subphrase.data.sources import Source, open_table
from mtl_subphrase.errors import UserError
from mtl_subphrase.noise.words import WORD, fold


def read_misspellings(source: Source) -> dict[str, list[str]]:
    """Return each word's wrong spellings, from a table with the columns `wrong` and `right`.

    Rows that are not one word for another are passed over.
    """
    table = open_table(source, ReadingArguments())
    names = list(map(folded, table.columns))
    if "wrong" not in names or "right" not in names:
        raise UserError(
            f"A list of misspellings needs a header with the columns wrong and right, but "
            f"{table.name} has {table.columns[:10]}."
        )
    columns = names.index("wrong"), names.index("right")
    spellings = defaultdict(set)
    for row in table:
        wrong, right = (fold(clean(row[column])) for column in columns)
        if wrong != right and len(wrong.split()) == 1 and WORD.fullmatch(right):
            spellings[right].add(wrong)
    if not spellings:
        raise UserError(f"{table.name} has no row with one word and a misspelling of it.")
    # Sorted, so that the order of rows does not change a seed's typos.
    return {right: sorted(wrong) for right, wrong in spellings.items()}
