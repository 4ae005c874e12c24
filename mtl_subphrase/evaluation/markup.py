"""Tables as Markdown and LaTeX, in which users' names stay text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from mtl_subphrase.errors import printable

_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after a row's end, they would be its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}


@dataclass(frozen=True)
class TextTable:
    title: str
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        return f"**{_escape(self.title)}**\n\n{markdown_table(self.header, self.rows)}"

    def latex(self) -> str:
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in [self.header, *self.rows])
        columns = "l" + "r" * (len(self.header) - 1)
        lines = [
            *(r"\begin{table}", r"\centering", rf"\caption{{{_latex(self.title)}}}"),
            *(rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline"),
            *(r"\end{tabular}", r"\end{table}"),
        ]
        return "\n".join(lines)


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    cells = [list(map(_escape, row)) for row in (header, ["---"] * len(header), *rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _escape(text: str) -> str:
    """Keep a name from acting as Markdown or HTML. A plain aside in brackets stays readable."""
    return re.sub(
        r" \([a-z\d ,]+\)|([^\w .,;=%±+-]|_)",
        lambda match: f"&#{ord(match[1])};" if match[1] else match[0],
        text,
    )


def _latex(text: str) -> str:
    return printable(text).translate(str.maketrans(_LATEX))
