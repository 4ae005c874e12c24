"""A tokenizer that restores noisy words before it cuts them up."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer
from transformers import AutoTokenizer, BatchEncoding, TokenizersBackend

from mtl_subphrase.atomic import read_json
from mtl_subphrase.errors import UserError, refuse_newer
from mtl_subphrase.models.own_config import OwnConfig
from mtl_subphrase.noise.aligned import Aligned, replace_spans
from mtl_subphrase.noise.restorer import Restorer
from mtl_subphrase.noise.words import WORD

FORMAT_VERSION = 1
# As the version of tokenizer.json, this is what any other reader of the file fails with.
_NOTICE = "This model needs the package mtl_subphrase: import mtl_subphrase.models, then load it"


class RestoringTokenizer(TokenizersBackend):
    """Its `offset_mapping` points into the text as it was given."""

    def __init__(self, *, restorer: Restorer, **kwargs: Any) -> None:
        self.restorer = restorer
        super().__init__(**kwargs)

    @classmethod
    def learn(cls, tokenizer: Any, texts: Sequence[str]) -> RestoringTokenizer:
        """Wrap a tokenizer, to restore the texts' words and those that are one token to it."""
        if not tokenizer.is_fast:
            raise UserError("Restoring typos needs a model with a tokenizer.json.")
        return cls(
            restorer=Restorer.learn(texts, _whole_words(tokenizer)),
            tokenizer_object=tokenizer.backend_tokenizer,
            model_max_length=tokenizer.model_max_length,
            model_input_names=tokenizer.model_input_names,
            padding_side=tokenizer.padding_side,
            **tokenizer.special_tokens_map,
        )

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **kwargs: Any) -> Any:
        file = kwargs.pop("tokenizer_file", None)
        content = read_json(Path(file)) if file else {}
        if "mtl_subphrase" not in content:
            raise UserError("This model's tokenizer.json, which lists its words, is missing.")
        own = content.pop("mtl_subphrase")
        refuse_newer(own["format_version"], FORMAT_VERSION, "This model")
        backend = Tokenizer.from_str(json.dumps({**content, "version": own["stock_version"]}))
        restorer = Restorer(own["words"], own["new_word_cost"])
        return {**kwargs, "tokenizer_object": backend, "restorer": restorer}

    def _save_pretrained(self, *args: Any, **kwargs: Any) -> tuple[str, ...]:
        files = super()._save_pretrained(*args, **kwargs)
        path = Path(files[-1])
        content = read_json(path)
        own = {
            "format_version": FORMAT_VERSION,
            "stock_version": content["version"],
            "new_word_cost": self.restorer.new_word_cost,
            "words": self.restorer.counts,
        }
        content |= {"version": _NOTICE, "mtl_subphrase": own}
        path.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
        return files

    def _encode_plus(self, text: Any, text_pair: Any = None, **kwargs: Any) -> BatchEncoding:  # type: ignore[override]
        if not kwargs.get("return_offsets_mapping"):
            return super()._encode_plus(self.restore(text), self.restore(text_pair), **kwargs)
        if (
            text_pair
            or kwargs.get("is_split_into_words")
            or kwargs.get("return_overflowing_tokens")
        ):
            raise ValueError("Offsets are given for whole texts, not pairs, words or overflow.")
        is_one = isinstance(text, str)
        texts = [text] if is_one else text
        edits = [Aligned.by_replacing(each, self.restorer.replacements(each)) for each in texts]
        tensor_type = kwargs.pop("return_tensors", None)
        batch = super()._encode_plus([edit.text for edit in edits], **kwargs)
        batch["offset_mapping"] = list(map(_traced, batch["offset_mapping"], edits, strict=True))
        if is_one and tensor_type is None:
            return BatchEncoding({name: rows[0] for name, rows in batch.items()}, batch.encodings)
        return batch.convert_to_tensors(tensor_type)

    def restore(self, text: Any) -> Any:
        """Return a text, or nested lists of them, as the model reads it."""
        if isinstance(text, list | tuple):
            return type(text)(map(self.restore, text))
        is_text = isinstance(text, str)
        return replace_spans(text, self.restorer.replacements(text)) if is_text else text


def _traced(spans: list[tuple[int, int]], edit: Aligned) -> list[tuple[int, int]]:
    starts, ends = np.array(spans, dtype=np.int64).reshape(-1, 2).T
    after = np.append(0, edit.origins + 1)
    old_starts = np.append(edit.origins, after[-1])[starts]
    old_ends = np.where(ends > starts, after[ends], old_starts)
    return list(zip(old_starts.tolist(), old_ends.tolist(), strict=True))


def _whole_words(tokenizer: Any) -> list[str]:
    """Return the tokens that are words, in the order of their ids, which is about by frequency."""
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    backend.no_padding()
    decoded = backend.decode_batch([[i] for i in range(backend.get_vocab_size())])
    words = list(dict.fromkeys(filter(WORD.fullmatch, map(str.strip, decoded))))
    encoded = backend.encode_batch([f" {word}" for word in words], add_special_tokens=False)
    return [word for word, tokens in zip(words, encoded, strict=True) if len(tokens) == 1]


AutoTokenizer.register(OwnConfig, RestoringTokenizer)
