"""`mtl-subphrase train`, which `recipes/train_mtl.py` runs too."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import transformers
from accelerate import PartialState

from mtl_subphrase.cli.tables import class_table, phrase_table, table
from mtl_subphrase.evaluation.metrics import AVERAGES
from mtl_subphrase.experiments.multitask import ARGUMENT_GROUPS, train_multitask
from mtl_subphrase.experiments.options import parse
from mtl_subphrase.phrases.lexicon import Lexicon


def main(argv: Sequence[str]) -> None:
    data, protocol, method, args = parse("train", ARGUMENT_GROUPS, argv)
    transformers.logging.disable_progress_bar()  # one for every load and save
    results = train_multitask(data, protocol, method, args)
    if args.process_index == 0:
        print("\n\n".join(_summary(results, Path(args.output_dir, "model"))))
    PartialState().destroy_process_group()


def _summary(results: dict[str, Any], model: Path) -> list[str]:
    test, splits = results["test"], ("validation", "test")
    sections = [class_table(test)]
    if results["n"]:
        sections.append(phrase_table(Lexicon.load(model), top=5))
    columns = ("label", "prediction", "score", "text")
    sections.append(table(columns, [[row[name] for name in columns] for row in test["examples"]]))
    if len(results["candidates"]) > 1:
        rows = [
            (c["n"], *(c["validation"][name] for name in AVERAGES)) for c in results["candidates"]
        ]
        sections.append(table(("validation at n", *AVERAGES), rows))
    averages = [
        (s, *(results[s][name] for name in AVERAGES), results[s].get("tagging", {}).get("f1", "-"))
        for s in splits
    ]
    sections.append(table((f"n={results['n']}", *AVERAGES, "tagging_f1"), averages))
    return [*sections, f"The model is in {model}, and the report in {model.parent / 'report.html'}"]
