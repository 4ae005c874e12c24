"""The commands that train, which the recipes run too."""

from collections.abc import Sequence
from dataclasses import MISSING, Field, fields
from pathlib import Path

from mtl_subphrase.cli.flags import Parser
from mtl_subphrase.errors import UserError
from mtl_subphrase.settings.commands import GROUPS, names_of, stock_names, suggestion
from mtl_subphrase.settings.run import UNSUPPORTED

_TITLES = {3: ("data", "vectors", "training"), 4: ("data", "typos", "model", "training")}


def main(command: str, description: str, argv: Sequence[str]) -> None:
    _answer_before_importing(command, description, argv)

    import transformers
    from accelerate import PartialState

    from mtl_subphrase.cli.summaries import summary
    from mtl_subphrase.experiments.commands import experiment_for
    from mtl_subphrase.experiments.options import parse

    groups, experiment = experiment_for({}, command)
    *others, args = parse(groups, argv)
    transformers.logging.disable_progress_bar()  # one for every load and save
    results = experiment(*others, args)
    if args.process_index == 0:
        print("\n\n".join(summary(results, Path(args.output_dir, "model"))))
    PartialState().destroy_process_group()


def _answer_before_importing(command: str, description: str, argv: Sequence[str]) -> None:
    """Print the help, or name a mistyped flag, without waiting for torch."""
    groups = GROUPS[command]
    own = names_of(*groups)
    stock = stock_names() - own
    if {"-h", "--help"} & set(argv):
        parser = Parser(command, "--dataset DATASET", f"{description[0].upper()}{description[1:]}.")
        parser.add_argument("--config", help="paper, best, or a YAML file of settings. Flags win.")
        for title, group in zip(_TITLES[len(groups)], groups, strict=True):
            add = parser.add_argument_group(title).add_argument
            for field in filter(lambda field: field.init, fields(group)):
                add(*_spellings(field), metavar=_values(field), help=_help(field))
        rest = ", ".join(sorted(stock - UNSUPPORTED.keys()))
        parser.epilog = f"These settings of transformers' TrainingArguments are flags too: {rest}."
        parser.parse_args(["--help"])
    known = {f"--{name}" for name in (*stock, "config")}
    known |= {flag for group in groups for f in fields(group) if f.init for flag in _spellings(f)}
    for argument in filter(lambda argument: argument.startswith("--"), argv):
        typed = argument.partition("=")[0]
        # The real parser also takes hyphens, and `no_` before a switch.
        name = typed[2:].replace("-", "_")
        if " " not in typed and not known & {f"--{name}", f"--{name.removeprefix('no_')}"}:
            raise UserError(f"There is no flag {typed}. {suggestion(typed, known)}")


def _spellings(field: Field) -> list[str]:
    return [f"--{field.name}", *field.metadata.get("aliases", ())]


def _values(field: Field) -> str:
    if choices := field.metadata.get("choices"):
        return "|".join(choices)
    kind = str(field.type)
    return "true|false" if "bool" in kind else "VALUE..." if "list" in kind else "VALUE"


def _help(field: Field) -> str:
    default = field.default if field.default_factory is MISSING else field.default_factory()
    shown = " ".join(map(str, default)) if isinstance(default, list) else default
    ending = "" if default in (None, MISSING) else f" Default: {shown}."
    return (field.metadata["help"] + ending).replace("%", "%%")
