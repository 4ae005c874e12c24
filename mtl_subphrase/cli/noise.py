"""`mtl-subphrase noise`: a filter that adds typos. It does not import torch."""

import re
from collections.abc import Sequence

from mtl_subphrase.cli.filters import filter_parser
from mtl_subphrase.cli.flags import data_options, given_for
from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.noise.arguments import DEFAULT_LEVEL, NoiseArguments


def main(argv: Sequence[str]) -> None:
    parser = filter_parser("noise", "Add typos. The same seed gives the same ones.")
    add = parser.add_argument
    add("--p", type=float, default=DEFAULT_LEVEL, help="of each typo (default %(default)s)")
    add("--seed", type=int, default=0, help="default 0")
    add("--keep_tokens", action="store_true", help="leave spaces alone, and empty no token")
    parser.add_flags("typos", NoiseArguments)
    options = parser.parse_args(argv)

    from mtl_subphrase.data.rewriting import rewrite

    noise = NoiseArguments(**given_for(NoiseArguments, options)).make_noise(options.p, options.seed)

    def change(texts: list[str], rows: range) -> list[str]:
        if not options.keep_tokens:
            return noise.texts(texts, rows=rows)
        lines = [re.split(r"(\s+)", text) for text in texts]
        noisy = noise.tokens([pieces[::2] for pieces in lines], rows=rows)
        for pieces, tokens in zip(lines, noisy, strict=True):
            pieces[::2] = tokens
        return list(map("".join, lines))

    rewrite(options.file, options.output, change, ReadingArguments(**data_options(options)))
