"""What the commands that train share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import transformers
from accelerate import PartialState

from mtl_subphrase.cli.tables import class_table, phrase_table, table
from mtl_subphrase.evaluation.metrics import AVERAGES
from mtl_subphrase.experiments.options import parse
from mtl_subphrase.names import LINEAR, TRANSDUCTIVE, model_name
from mtl_subphrase.phrases.lexicon import Lexicon

Results = dict[str, Any]


def run_command(
    command: str,
    groups: Sequence[Any],
    experiment: Callable[..., Results],
    summary: Callable[[Results, Path], list[str]],
    argv: Sequence[str],
) -> None:
    *others, args = parse(command, groups, argv)
    transformers.logging.disable_progress_bar()  # one for every load and save
    results = experiment(*others, args)
    if args.process_index == 0:
        print("\n\n".join(summary(results, Path(args.output_dir, "model"))))
    PartialState().destroy_process_group()


def classifier_summary(results: Results, model: Path) -> list[str]:
    test, splits = results["test"], ("validation", "test")
    sections = [class_table(test)]
    if results.get("n") and model.exists():
        sections.append(phrase_table(Lexicon.load(model), top=5))
    columns = ("label", "prediction", "score", "text")
    sections.append(table(columns, [[row[name] for name in columns] for row in test["examples"]]))
    if len(results["candidates"]) > 1:
        rows = [
            (c["n"], *(c["validation"][name] for name in AVERAGES)) for c in results["candidates"]
        ]
        sections.append(table(("validation at n", *AVERAGES), rows))
    header = [
        f"n={results['n']}" if "n" in results else model_name(results["arguments"]),
        *AVERAGES,
    ]
    averages = [[split, *(results[split][name] for name in AVERAGES)] for split in splits]
    if "tagging" in test:
        header.append("tagging_f1")
        for row in averages:
            row.append(results[row[0]]["tagging"]["f1"])
    if "linear" in results:
        scores = (results["linear"]["test"][name] for name in AVERAGES)
        averages.append([f"test, {LINEAR}", *scores, *["-"] * ("tagging" in test)])
    sections += [table(header, averages), *[TRANSDUCTIVE] * ("transductive" in results)]
    return [*sections, where_to_look(model)]


def where_to_look(model: Path) -> str:
    where = f"is in {model}" if model.exists() else "was not kept"
    return f"The model {where}, and the report is in {model.parent / 'report.html'}"
