"""Mine a lexicon from labelled texts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from mtl_subphrase.errors import UserError
from mtl_subphrase.phrases.bpe import MAX_PHRASE_TOKENS, Phrase, bpe_merges
from mtl_subphrase.phrases.lexicon import Lexicon, Phrases
from mtl_subphrase.phrases.matcher import Matcher

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

# Each merge rescans every document that holds its pair, so one huge text would stall the miner.
MAX_MINED_TOKENS = 10_000


def tokenize(
    texts: Sequence[str], tokenizer: "PreTrainedTokenizerBase", max_length: int, *, framed: bool
) -> Iterator[list[int]]:
    """Yield each text's token ids; `framed` adds the special tokens around them."""
    for start in range(0, len(texts), 1000):  # in batches, to bound memory
        yield from tokenizer(
            list(texts[start : start + 1000]),
            add_special_tokens=framed,
            truncation=True,
            max_length=max_length,
            return_attention_mask=False,
            return_token_type_ids=False,
        )["input_ids"]


def check_settings(sizes: Iterable[int], purity: float | None) -> None:
    if any(n < 0 for n in sizes):
        raise UserError("--n cannot be negative.")
    if purity is not None and not 0 < purity <= 1:
        raise UserError("--purity is a share: above 0, and at most 1.")


def mine_lexicons(
    texts: Sequence[str],
    labels: Sequence[str],
    tokenizer: "PreTrainedTokenizerBase",
    sizes: Sequence[int],
    *,
    purity: float | None = None,
) -> dict[int, Lexicon]:
    """Return a lexicon for each number of BPE merges per class in `sizes`.

    A phrase that two or more classes merged is shared. With `purity`, a phrase instead belongs to
    the class that has at least that share of the documents that contain it.
    """
    check_settings(sizes, purity)
    documents: dict[str, list[list[int]]] = {name: [] for name in sorted(set(labels))}
    if max(sizes) > 0:
        encoded = tokenize(texts, tokenizer, MAX_MINED_TOKENS, framed=False)
        for tokens, label in zip(encoded, labels, strict=True):
            documents[label].append(tokens)
    special = set(tokenizer.all_special_ids)
    # Fewer merges are a prefix of more, so one pass serves every size.
    merges = {
        name: bpe_merges([run for tokens in own for run in _runs(tokens, special)], max(sizes))
        for name, own in documents.items()
    }
    # The lexicon is published with the model, and must not quote a training document in full.
    whole_documents = {
        tuple(tokens)
        for own in documents.values()
        for tokens in own
        if len(tokens) <= MAX_PHRASE_TOKENS
    }
    phrases = list({phrase for own in merges.values() for phrase in own} - whole_documents)
    decoded = tokenizer.batch_decode([list(phrase) for phrase in phrases]) if phrases else []
    text_of = {phrase: text.strip() for phrase, text in zip(phrases, decoded, strict=True)}
    owners = None if purity is None else _owners_by_purity(phrases, documents, purity)
    return {
        n: _assign({name: own[:n] for name, own in merges.items()}, text_of, owners) for n in sizes
    }


def _runs(tokens: list[int], special: set[int]) -> list[list[int]]:
    """Cut a document at special tokens, such as the unknown one, which no phrase may hold."""
    if special.isdisjoint(tokens):
        return [tokens]
    return [
        list(run) for is_special, run in groupby(tokens, special.__contains__) if not is_special
    ]


def _owners_by_purity(
    phrases: list[Phrase], documents: dict[str, list[list[int]]], purity: float
) -> dict[Phrase, str]:
    matcher = Matcher(phrases)
    counts: dict[Phrase, Counter[str]] = defaultdict(Counter)
    for name, own in documents.items():
        for tokens in own:
            for phrase in {phrase for _, phrase in matcher.find_all(tokens)}:
                counts[phrase][name] += 1
    owners = {}
    for phrase, count in counts.items():
        (name, most), *runner_up = count.most_common(2)
        is_tied = bool(runner_up) and runner_up[0][1] == most
        if most / count.total() >= purity and not is_tied:
            owners[phrase] = name
    return owners


def _assign(
    merges: dict[str, list[Phrase]], text_of: Phrases, owners: dict[Phrase, str] | None
) -> Lexicon:
    ranks: dict[Phrase, dict[str, int]] = defaultdict(dict)
    for name, own in merges.items():
        for rank, phrase in enumerate(own):
            if phrase in text_of:
                ranks[phrase].setdefault(name, rank)
    if owners is None:
        owners = {phrase: next(iter(rank)) for phrase, rank in ranks.items() if len(rank) == 1}
    classes: dict[str, Phrases] = {name: {} for name in merges}
    owned = (phrase for phrase in ranks if phrase in owners)
    for phrase in sorted(owned, key=lambda p: ranks[p].get(owners[p], len(merges[owners[p]]))):
        classes[owners[phrase]][phrase] = text_of[phrase]
    shared = sorted(
        (phrase for phrase in ranks if phrase not in owners),
        key=lambda p: (-len(ranks[p]), min(ranks[p].values())),
    )
    return Lexicon(classes, {phrase: text_of[phrase] for phrase in shared})
