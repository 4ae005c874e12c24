"""A trained model, ready for texts."""

import logging
import os
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from datasets import Dataset
from pandas import DataFrame
from transformers import PreTrainedConfig, PreTrainedTokenizerBase
from transformers.utils import cached_file

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.cells import as_text, join_texts
from mtl_subphrase.data.columns import text_columns, text_reader
from mtl_subphrase.data.origin import Origin, rows_to_score
from mtl_subphrase.data.sources import Source, open_table
from mtl_subphrase.errors import UserError
from mtl_subphrase.inference.branch import take_branch
from mtl_subphrase.inference.decoding import Decoder, trained_settings
from mtl_subphrase.inference.explain import Evidence, Explainer
from mtl_subphrase.inference.loading import is_tagger, load_runner, model_folder, window_of
from mtl_subphrase.inference.predictions import Predictions, Runner, predict
from mtl_subphrase.layers.lexical import LexicalBranch
from mtl_subphrase.models.alphabet import Alphabet
from mtl_subphrase.models.composed import ComposedConfig, ComposedModel
from mtl_subphrase.models.gcn import GcnModel
from mtl_subphrase.models.multitask import MultitaskModel
from mtl_subphrase.models.own_config import GCN_TYPE
from mtl_subphrase.models.whole_texts import ANY_LENGTH
from mtl_subphrase.models.windows import DocumentEncoder
from mtl_subphrase.names import TRANSDUCTIVE
from mtl_subphrase.phrases.lexicon import FILE_NAME, Lexicon
from mtl_subphrase.pretrained import load_config, load_tokenizer

logger = logging.getLogger(__name__)

type Text = str | Sequence[str | None] | None

_MODEL_OF_TYPE = {ComposedConfig.model_type: ComposedModel, GCN_TYPE: GcnModel}


@dataclass(frozen=True)
class Prediction:
    """A class and its probability or, from a multi-label model, a list of each.

    Both are None for an empty text. `phrases` are the tagger's evidence, not a causal account.
    """

    label: str | list[str] | None
    score: float | list[float] | None
    phrases: list[Evidence] = field(default_factory=list)


class Classifier:
    """Reads texts as its model did in training, and decodes as its report did."""

    def __init__(
        self,
        config: PreTrainedConfig,
        tokenizer: PreTrainedTokenizerBase,
        runner: Runner,
        *,
        lexicon: Lexicon | None = None,
        branch: LexicalBranch | None = None,
        max_windows: int | None = None,
        batch_size: int = 64,
    ) -> None:
        if config.num_labels == 1 or config.problem_type == "regression":
            raise UserError("This model has no classes: it predicts a number.")
        settings = trained_settings(config)
        self.encoder: DocumentEncoder | Alphabet
        is_gcn = config.model_type == GCN_TYPE
        if (is_gcn or isinstance(config, ComposedConfig)) and max_windows not in (None, 1):
            raise UserError("This model has no windows: it reads its --max_length of a text.")
        if isinstance(config, ComposedConfig):
            self.encoder = config.read_alphabet()
        elif is_gcn:
            self.encoder = DocumentEncoder(tokenizer, ANY_LENGTH)
        else:
            config.multitask = settings
            self.encoder = DocumentEncoder(
                tokenizer,
                window_of(config, tokenizer),
                settings["max_windows"] if max_windows is None else max_windows,
            )
        self.tokenizer, self.branch = tokenizer, branch
        self.is_transductive = is_gcn
        self.decoder = Decoder.of(config)
        self.origin = Origin.from_dict(settings["data"])
        self.lexicon = lexicon if settings.get("num_tags") else None
        self._runner, self._batch_size = runner, batch_size
        self._lock = threading.Lock()  # a pass sets hooks on the model

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str],
        *,
        precision: Literal["fp32", "bf16"] = "fp32",
        device: str | None = None,
        max_windows: int | None = None,
        batch_size: int = 64,
    ) -> Classifier:
        """Load a run's folder, a model's folder, an ONNX export or a Hub id.

        `bf16` is faster where the hardware has it, and may change close calls. `max_windows`
        overrides how much of a long text is read; 0 reads all.
        """
        name = model_folder(model)
        config, tokenizer = load_config(name), load_tokenizer(name)
        trained_settings(config)  # refuses what is no classifier, before the weights are read
        if is_tagger(config):
            raise UserError(f"{model} is a tagger of named entities, not a classifier.")
        branch = take_branch(name, config)
        if hasattr(config, "onnx_export"):
            from mtl_subphrase.inference.onnx_runner import OnnxRunner

            if precision != "fp32" or device not in (None, "cpu"):
                raise UserError("An ONNX export runs on the CPU, at the precision of its export.")
            runner: Runner = OnnxRunner.load(name, config)
        else:
            model_class = _MODEL_OF_TYPE.get(config.model_type, MultitaskModel)
            runner = load_runner(model_class, name, config, precision, device)
        file = cached_file(
            name,
            FILE_NAME,
            _raise_exceptions_for_missing_entries=False,
            _raise_exceptions_for_connection_errors=False,
        )
        lexicon = Lexicon.load(Path(file).parent) if file else None
        return cls(
            config,
            tokenizer,
            runner,
            lexicon=lexicon,
            branch=branch,
            max_windows=max_windows,
            batch_size=batch_size,
        )

    @property
    def classes(self) -> list[str]:
        return list(self.decoder.classes)

    @property
    def is_multi_label(self) -> bool:
        return self.decoder.thresholds is not None

    def predict(
        self, texts: Iterable[Text] | DataFrame | Dataset, *, explain: bool = False
    ) -> list[Prediction]:
        """Return one prediction for each text, in order.

        A text may be a tuple of parts to join, such as (subject, body). Of a DataFrame or a
        Dataset, the columns that the model was trained on are read.
        """
        if explain and self.lexicon is None:
            raise UserError("This model has no tagging head and lexicon to explain with.")
        if isinstance(texts, DataFrame | Dataset):
            table = open_table(texts, ReadingArguments())
            columns = text_columns(table, ReadingArguments(), self.origin.layout.text_columns)
            texts = map(text_reader(table, columns), table)
        rows = [
            [as_text(cell) for cell in (text if isinstance(text, list | tuple) else [text])]
            for text in ([texts] if isinstance(texts, str) else texts)
        ]
        filled = {i: text for i, cells in enumerate(rows) if (text := join_texts(cells))}
        results = [Prediction(None, None) for _ in rows]
        if not filled:
            return results
        output = self.run(list(filled.values()), tagging=explain)
        for i, label, score in zip(filled, *self.decoder.decide(output.logits), strict=True):
            results[i] = Prediction(label, score)
        if explain and self.lexicon and isinstance(self.encoder, DocumentEncoder):
            explainer = Explainer(self.encoder, self.lexicon)
            for i, tags in zip(filled, output.tags, strict=True):
                results[i].phrases.extend(explainer(rows[i], tags))
        return results

    def run(
        self, texts: Sequence[str], *, tagging: bool = False, progress: bool = False
    ) -> Predictions:
        """Return the logits, and perhaps the tags, of texts that are already clean."""
        options = {} if self.branch is None else {"whole": True}
        with self._lock:
            documents = self.encoder.encode(texts, **options)
            output = predict(
                documents,
                self._runner,
                batch_size=self._batch_size,
                tagging=tagging,
                progress=progress,
            )
        if self.branch is not None:
            output = output.plus(self.branch([each["whole"] for each in documents]).numpy())
        if not np.isfinite(output.logits).all():
            raise UserError("The model's output is not finite: its weights are damaged.")
        return output

    def evaluate(
        self, dataset: Source, *, split: str | None = None, progress: bool = False, **options: Any
    ) -> dict[str, Any]:
        """Score labelled data. `options` are the flags that read it, and `max_eval_samples`.

        By default that is its test split: the one that it comes with or, for the data that this
        model was trained on, the one held out then. Other data is scored whole.
        """
        from mtl_subphrase.evaluation.metrics import class_scores  # slow to import

        split, rows = self.rows_to_score(dataset, split, **options)
        predicted, _ = self.decoder.decide(self.run(rows["text"], progress=progress).logits)
        scores = class_scores(predicted, rows["label"][:])
        if self.is_transductive:
            logger.warning(TRANSDUCTIVE)
            scores["transductive"] = True
        return {"split": split, "rows": len(rows), **scores}

    def rows_to_score(
        self, dataset: Source, split: str | None = None, **options: Any
    ) -> tuple[str, Dataset]:
        """Return the name and the rows of the split that `evaluate` would score."""
        return rows_to_score(
            dataset, self.origin, self.classes, self.is_multi_label, split, **options
        )
