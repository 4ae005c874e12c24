"""Flags for noise, spell-checking and protocols. Light to import."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mtl_subphrase.data.arguments import flag
from mtl_subphrase.errors import UserError

if TYPE_CHECKING:
    from mtl_subphrase.noise.typos import Noise

PROTOCOLS = ("original", "noisy-both", "noisy-train")
LANGUAGES = ("en", "ru", "fr")
DEFAULT_LEVEL = 0.1


@dataclass(kw_only=True)
class NoiseArguments:
    """Which typos to make."""

    operations: list[str] | None = field(
        default=None,
        metadata={
            "type": str,
            "nargs": "+",
            "help": "Of insert, delete, replace, swap, keyboard and misspell. Default: insert "
            "and delete; replace for taggers; misspell if --misspellings is given.",
        },
    )
    keyboard: str = flag(str, "For Latin letters: qwerty or azerty.", "qwerty")
    misspellings: str | None = flag(str, "A table of real ones, with columns wrong and right.")

    def settle_for_taggers(self) -> None:
        """Default to the noise of the study on named entities."""
        if not (self.operations or self.misspellings):
            self.operations = ["replace"]

    def make_noise(self, p: float, seed: int, *, varied: bool = False) -> Noise:
        from mtl_subphrase.noise.typos import PAPER_OPERATIONS, Noise

        listed = {}
        if self.misspellings:
            from mtl_subphrase.noise.misspellings import read_misspellings

            listed = read_misspellings(self.misspellings)
        usual = ("misspell",) if listed else PAPER_OPERATIONS
        return Noise(p, self.operations or usual, seed, self.keyboard, listed, varied)


@dataclass(kw_only=True)
class SpellingArguments:
    """Who corrects typos."""

    language: str | None = flag(str, "Default: found from the texts.", choices=LANGUAGES)
    speller: str | None = flag(str, "Your own function from text to text, as module:name.")

    def __post_init__(self) -> None:
        if self.language and self.speller:
            raise UserError("--language is for the built-in speller, which --speller replaces.")
        self.own_speller: Any = self.speller
        if callable(self.own_speller):  # from Python; results record its name
            self.speller = getattr(self.speller, "__qualname__", type(self.speller).__qualname__)


@dataclass(kw_only=True)
class ProtocolArguments(SpellingArguments, NoiseArguments):
    """What is done to the texts before a model sees them."""

    protocol: str = flag(
        str,
        "noisy-both spell-checks all texts and adds typos; noisy-train, only the training texts.",
        "original",
        choices=PROTOCOLS,
    )
    noise: float | None = flag(float, f"The probability p of each typo. Default: {DEFAULT_LEVEL}.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.protocol not in PROTOCOLS:
            raise UserError(f"--protocol takes one of {', '.join(PROTOCOLS)}.")

    @property
    def level(self) -> float:
        return DEFAULT_LEVEL if self.noise is None else self.noise

    def training_noise(self, seed: int, *, robust: bool = False) -> Noise | None:
        """Return the protocol's noise or, on original texts, that of `--robust`."""
        if self.protocol != "original" or robust:
            return self.make_noise(self.level, seed, varied=self.protocol == "original")
        if self.noise:
            raise UserError("--noise needs --protocol noisy-both or noisy-train, or --robust.")
        return None
