"""`mtl-subphrase spellcheck`: a filter that corrects typos. It does not import torch."""

import json
import random
from collections.abc import Iterable, Sequence
from pathlib import Path

from mtl_subphrase.cli.filters import filter_parser
from mtl_subphrase.cli.flags import data_options, given_for
from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.errors import UserError
from mtl_subphrase.noise.arguments import SpellingArguments

_TEXTS_MEASURED = 5000


def main(argv: Sequence[str]) -> None:
    parser = filter_parser("spellcheck", "Correct typos, offline, or measure how many there are.")
    add = parser.add_argument
    add("--report", action="store_true", help="measure the typos of a file or any dataset instead")
    add("--json", action="store_true", help="print that report as JSON")
    parser.add_flags("speller", SpellingArguments)
    options = parser.parse_args(argv)
    spelling = SpellingArguments(**given_for(SpellingArguments, options))
    reading = ReadingArguments(**data_options(options))

    from mtl_subphrase.data.rewriting import rewrite
    from mtl_subphrase.noise.spellcheck import choose_speller

    if options.report or options.json:
        if options.output:
            raise UserError("The report goes to standard output, so it takes no --output.")
        from mtl_subphrase.cli.tables import facts
        from mtl_subphrase.noise.distance import natural_noise

        texts = list(filter(None, _texts(options.file, reading)))
        texts = random.Random(0).sample(texts, min(len(texts), _TEXTS_MEASURED))
        report = natural_noise(texts, choose_speller(spelling, texts))
        print(json.dumps(report, indent=2) if options.json else facts(report))
        return
    speller = None

    def change(texts: list[str], _: range) -> list[str]:
        nonlocal speller
        if not any(c.isalpha() for text in texts for c in text) and not spelling.speller:
            return texts  # nothing to correct, and no language to find
        speller = speller or choose_speller(spelling, texts)
        return speller.texts(texts)

    rewrite(options.file, options.output, change, reading)


def _texts(source: str, reading: ReadingArguments) -> Iterable[str]:
    from mtl_subphrase.data.cells import join_texts
    from mtl_subphrase.data.columns import running_text
    from mtl_subphrase.data.rewriting import is_table, lines_of
    from mtl_subphrase.data.sources import open_tables

    if source == "-" or (Path(source).is_file() and not is_table(source, reading)):
        return (text for text, _ in lines_of(source, reading))
    return (
        join_texts(cells)
        for table in open_tables(source, reading).values()
        for cells in map(running_text(table, reading)[1], table)
    )
