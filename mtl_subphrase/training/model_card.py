"""The model card. It names no local path and quotes no document."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCardData

from mtl_subphrase.atomic import write_text
from mtl_subphrase.data import catalogue
from mtl_subphrase.evaluation.markup import markdown_table
from mtl_subphrase.names import AVERAGES, TRANSDUCTIVE


def _public_name(name: str) -> str | None:
    if name.lower() in catalogue.NAMES:
        return name.lower()
    is_hub_id = re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name) and not Path(name).exists()
    return name if is_hub_id else None


def _is_tagger(results: dict[str, Any]) -> bool:
    return results.get("task") == "tagging"


def _reads_whole_texts(results: dict[str, Any]) -> bool:
    return "transductive" in results or results["arguments"].get("lexical_branch", False)


def _usage_notes(results: dict[str, Any]) -> Iterator[str]:
    arguments = results["arguments"]
    if "preset" in results:
        yield "It loads only with the package mtl_subphrase, and needs no other files."
    elif _reads_whole_texts(results):
        yield (
            "It loads only with the package mtl_subphrase. Its encoder reads the first "
            f"{arguments['max_length']} tokens of a text, and its other part all of them. That "
            "part's weights show which tokens the training texts have."
        )
    else:
        yield f"The pipeline reads the first {arguments['max_length']} tokens of a text."
    if _is_tagger(results):
        yield "`mtl-subphrase predict` reads any length. The F1 scores count whole entities."
    if arguments.get("max_windows", 1) != 1:
        yield "The scores below read long texts in windows, as `mtl-subphrase predict` does."
    if "thresholds" in results["validation"]:
        yield (
            "A text can have several labels: pass `top_k=None`, and keep each class whose score "
            "reaches its entry of `multitask.thresholds` in `config.json`."
        )
    noise = results["noise"]
    if "operations" in noise:
        yield (
            f"It was trained under the protocol {noise['protocol']}, on typos "
            f"({', '.join(noise['operations'])}) at p {'up to' if noise['varied'] else '='} "
            f"{noise['level']:g}."
        )
    if noise["protocol"] == "noisy-both":
        yield "The scores below are on spell-checked texts with such typos."
    if noise["restores_typos"]:
        yield (
            "Its tokenizer restores mistyped words, so it loads only with the package "
            "mtl_subphrase. `tokenizer.json` lists words of the training texts, with their counts."
        )
    if len(arguments["text_column"] or []) > 1:
        yield "It was trained on several columns, joined by line breaks."


def _method(results: dict[str, Any], encoder: str | None) -> Iterator[str]:
    package = f"mtl_subphrase {results['versions']['mtl_subphrase']}"
    if "preset" in results:
        authors = "Lyalin" if _is_tagger(results) else "Malykh and Lyalin"
        yield f"The network `{results['preset']}`, after {authors}, trained with {package}."
        if _is_tagger(results) and not results["vectors"]:
            yield "Its weights list the words of the training texts."
    else:
        yield f"Fine-tuned from {f'`{encoder}`' if encoder else 'a local encoder'} with {package}."
    if "transductive" in results:
        yield f"It is mixed with a graph network, after Lin et al. (2021). {TRANSDUCTIVE}"
    if results["arguments"].get("lexical_branch"):
        yield "A linear model over tokens and phrases adds to its logits."
    if results.get("n"):
        yield (
            f"It also learned to tag each class's frequent subword phrases ({results['n']} merges "
            "a class), after Kimura, Komamizu and Hatano (2022). `lexicon.json` lists those "
            "phrases, which are fragments of the training texts. The pipeline does not use the "
            "`tagger` weights."
        )
    if (vectors := results.get("vectors")) and vectors["pretrained_on_training_split"]:
        yield f"It holds small {vectors['kind']} vectors, pretrained on the training texts."
        if "num_words" in vectors:
            yield "They list the words of those texts."
    elif vectors:
        yield f"It holds a copy of the {vectors['kind']} vectors that it was given, on their terms."


def write_model_card(folder: Path, results: dict[str, Any]) -> None:
    arguments, rows = results["arguments"], results["data"]["rows"]
    names = ("model_name_or_path", "dataset")
    encoder, dataset = (_public_name(arguments.get(name) or "") for name in names)
    is_preset, is_tagger = "preset" in results, _is_tagger(results)
    task = "token-classification" if is_tagger else "text-classification"
    metadata = ModelCardData(
        library_name="transformers",
        pipeline_tag=task,
        base_model=encoder,
        datasets=[dataset] if dataset and "/" in dataset else None,
        metrics=["f1", "accuracy"],
        tags=["mtl_subphrase"],
    )
    averages = [
        [split, *(f"{results[split][name]:.3f}" for name in AVERAGES)]
        for split in ("validation", "test")
    ]
    classes = [
        [
            name,
            *(f"{row[key]:.3f}" for key in ("precision", "recall", "f1")),
            str(row["support"]),
        ]
        for name, row in results["test"]["per_class"].items()
    ]
    options = "" if is_preset else ", truncation=True"
    options = ', aggregation_strategy="simple"' if is_tagger else options
    unit, counted = ("sentences", "entities") if is_tagger else ("documents", "documents")
    is_own = is_preset or results["noise"]["restores_typos"] or _reads_whole_texts(results)
    own_import = "import mtl_subphrase.models\n" * is_own
    card = f"""---
{metadata.to_yaml()}
---

# {"Named-entity tagger" if is_tagger else "Text classifier"}

{" ".join(_method(results, encoder))}

## How to load it

```python
{own_import}from transformers import pipeline

classify = pipeline("{task}", "path/to/model"{options})
classify("Your text")
```

{" ".join(_usage_notes(results))}

## Data

{f"`{dataset}`" if dataset else "A local dataset"}: {rows["train"]} training, \
{rows["validation"]} validation and {rows["test"]} test {unit}. The terms of the data and of \
the encoder may limit how this model is used.

## Scores

One run with seed {results["seed"]}, chosen on validation.

{markdown_table(["split", "macro-F1", "micro-F1", "weighted F1", "accuracy"], averages)}

{markdown_table(["class", "precision", "recall", "F1", f"test {counted}"], classes)}
"""
    (folder / "README.md").write_text(card, encoding="utf-8")


def write_vectors_card(folder: Path, results: dict[str, Any]) -> None:
    kind, dataset = results["preset"], _public_name(results["arguments"].get("dataset", ""))
    listing = "" if kind == "rove" else " The files list words of those texts."
    card = f"""---
{ModelCardData(tags=["mtl_subphrase", kind]).to_yaml()}
---

# Word vectors: {kind}, {results["size"]}

Pretrained with mtl_subphrase {results["versions"]["mtl_subphrase"]} on {results["words"]:,} words \
of {f"`{dataset}`" if dataset else "a local dataset"}, with seed {results["seed"]}.{listing}

Give this folder or repository to `mtl-subphrase train-noisy` as `--vectors`.
"""
    (folder / "README.md").write_text(card, encoding="utf-8")


def name_repository(folder: Path, repository: str) -> None:
    """Point the card's example at the Hub, keeping whatever else the user has edited."""
    card = folder / "README.md"
    call = r'(pipeline\("\w+-classification", )"[^"]*"'
    text = re.sub(call, rf'\1"{repository}"', card.read_text("utf-8"))
    write_text(card, text)
