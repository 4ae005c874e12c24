"""Mine a lexicon from labelled texts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from mtl_subphrase.data.labels import labels_in
from mtl_subphrase.phrases.bpe import MAX_PHRASE_TOKENS, Phrase, bpe_merges
from mtl_subphrase.phrases.lexicon import Lexicon, Phrases
from mtl_subphrase.phrases.matcher import Matcher
from mtl_subphrase.phrases.tokens import tokenize
from mtl_subphrase.settings.methods import check_mining

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

# Each merge rescans every document that holds its pair, so one huge text would stall the miner.
MAX_MINED_TOKENS = 10_000
# Classes that share documents merge each other's phrases, so nearly all would count as shared.
MULTI_LABEL_PURITY = 0.8


def mine_lexicons(
    texts: Sequence[str],
    labels: Sequence[str | Sequence[str]],
    tokenizer: "PreTrainedTokenizerBase",  # noqa: UP037 (inspect.signature would look it up)
    sizes: Sequence[int],
    *,
    purity: float | None = None,
) -> dict[int, Lexicon]:
    """Return a lexicon for each number of BPE merges per class in `sizes`.

    A phrase that two or more classes merged is shared. With `purity`, a phrase instead belongs to
    the class that has at least that share of the documents that contain it. A text with a list of
    labels counts for each, and such data has a purity of 0.8 by default.
    """
    check_mining(sizes, purity)
    label_lists = list(map(labels_in, labels))
    if purity is None and any(len(own) > 1 for own in label_lists):
        purity = MULTI_LABEL_PURITY
    names = sorted({name for own in label_lists for name in own})
    documents = list(tokenize(texts, tokenizer, MAX_MINED_TOKENS)) if max(sizes) > 0 else []
    of_class: dict[str, list[np.ndarray]] = {name: [] for name in names}
    for tokens, own in zip(documents, label_lists, strict=bool(documents)):
        for name in own:
            of_class[name].append(tokens)
    special = set(tokenizer.all_special_ids)
    # Fewer merges are a prefix of more, so one pass serves every size.
    merges = {
        name: bpe_merges((run for tokens in own for run in _runs(tokens, special)), max(sizes))
        for name, own in of_class.items()
    }
    # The lexicon is published with the model, and must not quote a training document in full.
    whole_documents = {
        tuple(tokens.tolist()) for tokens in documents if len(tokens) <= MAX_PHRASE_TOKENS
    }
    phrases = list({phrase for own in merges.values() for phrase in own} - whole_documents)
    decoded = tokenizer.batch_decode([list(phrase) for phrase in phrases]) if phrases else []
    text_of = {phrase: text.strip() for phrase, text in zip(phrases, decoded, strict=True)}
    owners = None if purity is None else _owners_by_purity(phrases, documents, label_lists, purity)
    return {
        n: _assign({name: own[:n] for name, own in merges.items()}, text_of, owners) for n in sizes
    }


def _runs(document: np.ndarray, special: set[int]) -> list[list[int]]:
    """Cut a document at special tokens, such as the unknown one, which no phrase may hold."""
    tokens = document.tolist()
    if special.isdisjoint(tokens):
        return [tokens]
    return [
        list(run) for is_special, run in groupby(tokens, special.__contains__) if not is_special
    ]


def _owners_by_purity(
    phrases: list[Phrase],
    documents: list[np.ndarray],
    label_lists: list[Sequence[str]],
    purity: float,
) -> dict[Phrase, str]:
    matcher = Matcher(phrases)
    counts: dict[Phrase, Counter[str]] = defaultdict(Counter)
    totals: Counter[Phrase] = Counter()
    for tokens, own in zip(documents, label_lists, strict=bool(documents)):
        found = {phrase for _, phrase in matcher.find_all(tokens.tolist())}
        totals.update(found)
        for name in own:
            for phrase in found:
                counts[phrase][name] += 1
    owners = {}
    for phrase, count in counts.items():
        (name, most), *runner_up = count.most_common(2)
        is_tied = bool(runner_up) and runner_up[0][1] == most
        if most / totals[phrase] >= purity and not is_tied:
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
