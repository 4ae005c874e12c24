"""Each class's phrases, the IOB2 tags that they give, and their file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mtl_subphrase.atomic import read_json
from mtl_subphrase.errors import expecting, refuse_newer
from mtl_subphrase.phrases.bpe import Phrase
from mtl_subphrase.phrases.matcher import Matcher

FILE_NAME = "lexicon.json"
FORMAT_VERSION = 1

type Phrases = dict[Phrase, str]  # token ids -> text, in rank order


@dataclass(frozen=True)
class Lexicon:
    """Phrases of one class each, and those that classes share."""

    classes: dict[str, Phrases]
    shared: Phrases

    @property
    def tag_names(self) -> list[str]:
        """`O`, then `B-0` and `I-0` for shared phrases, then `B-i` and `I-i` for class i from 1."""
        return ["O", *(f"{part}-{i}" for i in range(len(self.classes) + 1) for part in "BI")]

    @cached_property
    def _first_tag(self) -> dict[Phrase, int]:
        groups = [self.shared, *self.classes.values()]
        return {phrase: 1 + 2 * i for i, phrases in enumerate(groups) for phrase in phrases}

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self._first_tag)

    def tag(self, tokens: Sequence[int]) -> list[int]:
        """Return an index into `tag_names` for each token, by leftmost-longest match."""
        tags = [0] * len(tokens)
        for start, phrase in self._matcher.find_leftmost_longest(tokens):
            first = self._first_tag[phrase]
            tags[start : start + len(phrase)] = [first] + [first + 1] * (len(phrase) - 1)
        return tags

    def save(self, folder: str | Path) -> None:
        """Write `lexicon.json`, one phrase to a line."""

        def dump(value: object) -> str:
            return json.dumps(value, ensure_ascii=False)

        def listing(phrases: Phrases) -> str:
            entries = (dump({"text": text, "ids": ids}) for ids, text in phrases.items())
            return "[" + ",".join(f"\n      {entry}" for entry in entries) + "\n    ]"

        classes = ",".join(
            f"\n    {dump(name)}: {listing(own)}" for name, own in self.classes.items()
        )
        Path(folder, FILE_NAME).write_text(
            f'{{\n  "format_version": {FORMAT_VERSION},\n  "classes": {{{classes}\n  }},\n'
            f'  "shared": {listing(self.shared)}\n}}\n',
            encoding="utf-8",
        )

    @classmethod
    def load(cls, folder: str | Path) -> Lexicon:
        """Read the `lexicon.json` in a model's folder."""

        def phrases(entries: list[dict]) -> Phrases:
            return {tuple(map(int, entry["ids"])): str(entry["text"]) for entry in entries}

        content = read_json(file := Path(folder, FILE_NAME))
        with expecting("a lexicon", file):
            refuse_newer(content["format_version"], FORMAT_VERSION, "This lexicon")
            classes = {name: phrases(entries) for name, entries in content["classes"].items()}
            return cls(classes, phrases(content["shared"]))
