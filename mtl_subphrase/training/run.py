"""The course of every run: resume, train each candidate, select, test, save and push."""

import copy
import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from accelerate.utils import broadcast_object_list, wait_for_everyone
from datasets import DatasetDict
from transformers import PreTrainedModel, TrainerCallback, set_seed

from mtl_subphrase.atomic import read_json, staged, write_json, writing
from mtl_subphrase.data.corpus import class_sizes, fingerprint
from mtl_subphrase.errors import UserError
from mtl_subphrase.evaluation.report import write_report
from mtl_subphrase.inference.predictions import Predictions, TorchRunner, predict
from mtl_subphrase.models.collator import Document, collator_for
from mtl_subphrase.models.splitter import Splitter
from mtl_subphrase.phrases.lexicon import Lexicon
from mtl_subphrase.training import hardware, hub, provenance
from mtl_subphrase.training.arguments import RunArguments
from mtl_subphrase.training.batches import TrainingDocuments
from mtl_subphrase.training.checkpoints import Checkpoints, merit
from mtl_subphrase.training.model_card import write_model_card
from mtl_subphrase.training.run_folder import RunFolder
from mtl_subphrase.training.trainer import Trainer

logger = logging.getLogger(__name__)

RESULTS_FORMAT_VERSION = 1
_INPUTS = ("dataset", "model_name_or_path", "vectors")


class Trainable(Protocol):
    """One model to train, with its view of the corpus."""

    @property
    def name(self) -> str:
        """What tells it from other candidates, such as `n=100`."""

    def new_model(self) -> PreTrainedModel: ...

    def callbacks(self) -> list[TrainerCallback]: ...

    def training_documents(self) -> TrainingDocuments: ...

    def documents(self, split: str) -> Sequence[Document]: ...

    def validation_scores(self, predictions: Predictions) -> dict[str, float]:
        """Return `loss` and the averages that a model may be chosen by."""


class Candidate(Trainable, Protocol):
    """A classifier that may become the run's model."""

    def load_model(self, checkpoint: Path) -> PreTrainedModel: ...

    def describe(self) -> dict[str, Any]:
        """Return what `results.json` says of it, besides the scores."""

    def finish(
        self, model: Any, predictions: Mapping[str, Predictions], merit: Any
    ) -> dict[str, Any]:
        """Settle on validation how the model's logits become labels, and store that in it.

        Return the splits' entries in `results.json`. `merit` orders validation scores.
        """

    def baseline(self, merit: Any) -> dict[str, Any]:
        """Return the entries of simpler models, trained on the same data."""

    def save_companions(self, folder: Path) -> None:
        """Save what the model needs beside its weights."""


def run(
    make_candidates: Callable[[], Sequence[Candidate]],
    corpus: DatasetDict,
    args: RunArguments,
    *other_arguments: Any,
    texts_digest: str,
    noise: dict[str, Any],
    marks: dict[str, str] | None = None,
) -> dict[str, Any]:
    """Bring the run in `args.output_dir` to its end, and return its results.

    For the results, `texts_digest` names the texts as they were read, and `noise` says what was
    done to them. `marks` are as in `finish_once`.
    """
    data: dict[str, Any] = {"fingerprint": fingerprint(corpus), "rows": dict(corpus.num_rows)}
    data["texts_digest"] = texts_digest
    data["class_sizes"] = dict(class_sizes(corpus["train"]).most_common())

    def complete(folder: RunFolder) -> None:
        origin = {"data": data, "noise": noise}
        _complete(make_candidates(), folder, args, origin, other_arguments)

    marks = {"data": data["fingerprint"], **(marks or {})}
    return finish_once(complete, args, *other_arguments, marks=marks)


def finish_once(
    complete: Callable[[RunFolder], None],
    args: RunArguments,
    *other_arguments: Any,
    marks: dict[str, str],
) -> dict[str, Any]:
    """Claim the run's folder, `complete` it unless that is done, and push. Return the results.

    `marks` are hashes of what the run reads, so that it never resumes on other inputs.
    """
    folder = RunFolder(Path(str(args.output_dir)))
    arguments = provenance.arguments_of(args, *other_arguments)
    identity = provenance.identity_of(args, *other_arguments, marks=marks)
    inputs = [arguments[name] for name in _INPUTS if arguments.get(name)]
    if args.push_to_hub:
        on_main(args, lambda: hub.open_repository(args))
    try:
        overwrite = args.overwrite_output_dir
        if not on_main(args, lambda: folder.claim(identity, overwrite=overwrite, inputs=inputs)):
            hardware.use_cores(args.num_threads)
            if args.device.type == "cpu":
                hardware.keep_freed_memory()
            complete(folder)
        results = on_main(args, lambda: read_json(folder.results))
        if args.push_to_hub and args.process_index == 0:
            hub.push(folder.model, args)
        return results
    finally:
        folder.release()


def on_main[Result](args: RunArguments, action: Callable[[], Result]) -> Result:
    """Act on the main process, and give every process the result or the user's error."""
    outcome: list[Any] = [None]
    if args.process_index == 0:
        try:
            outcome = [action()]
        except UserError as error:
            outcome = [error]
    if isinstance(broadcast_object_list(outcome)[0], UserError):
        raise outcome[0]
    return outcome[0]


def _complete(
    candidates: Sequence[Candidate],
    folder: RunFolder,
    args: RunArguments,
    origin: dict[str, Any],
    other_arguments: Sequence[Any],
) -> None:
    trainings = []
    for candidate in candidates:
        place = folder.path / (candidate.name.replace("=", "-") if len(candidates) > 1 else "")
        trainings.append((candidate, train_candidate(candidate, place, args)))
        hardware.return_freed_memory()
    winner, checkpoints = max(trainings, key=lambda pair: merit(pair[1].record.best_scores, args))
    record = checkpoints.record

    # From the checkpoint and in float32, to score the model as users will load it.
    logger.info("Testing %s at step %d, the choice on validation.", winner.name, record.best_step)
    model = winner.load_model(checkpoints.path(record.best_step)).to(args.device)
    splitter = Splitter(collator_for(model), args.max_tokens_per_pass)
    predictions = {
        split: predict(
            winner.documents(split),
            TorchRunner(splitter),
            batch_size=args.per_device_eval_batch_size,
            tagging=True,
            progress=not args.disable_tqdm,
            processes=args.distributed_state,
        )
        for split in ("validation", "test")
    }
    if args.process_index != 0:
        return
    rank = partial(merit, args=args)
    results: dict[str, Any] = {"format_version": RESULTS_FORMAT_VERSION, **winner.describe()}
    results |= winner.finish(model, predictions, rank) | winner.baseline(rank)
    results["train"] = record.summary()
    results["candidates"] = [
        {**each.describe(), "validation": own.record.best_scores, "seconds": own.record.seconds}
        for each, own in trainings
    ]
    results |= origin | provenance.circumstances(args, *other_arguments)
    with staged(folder.model) as staging:
        model.save_pretrained(staging)
        winner.save_companions(staging)
        write_model_card(staging, results)
    lexicon = Lexicon.load(folder.model) if results.get("n") else None
    write_report(folder.report, results, lexicon)
    write_json(folder.results, results)


def train_candidate(candidate: Trainable, place: Path, args: RunArguments) -> Checkpoints:
    """Train in `place`, from its last checkpoint if it has one."""
    checkpoints = Checkpoints(place, args)
    if checkpoints.record.finished:
        return checkpoints
    args = copy.copy(args)
    args.output_dir = str(place)
    set_seed(args.seed)
    trainer = Trainer(
        candidate.new_model(),
        args,
        train_dataset=candidate.training_documents(),
        eval_dataset=candidate.documents("validation"),
        score=candidate.validation_scores,
        callbacks=[checkpoints, *candidate.callbacks()],
    )
    step = checkpoints.record.steps
    logger.info(
        "%s: %s on %s, %s, %d documents a step.",
        f"Resuming at step {step}" if step else "Training",
        candidate.name,
        hardware.describe(args.device)["device"],
        "float32" if args.mixed_precision == "no" else args.mixed_precision,
        args.documents_per_step,
    )
    with writing(place):
        trainer.train(resume_from_checkpoint=str(checkpoints.path(step)) if step else None)
    trainer.accelerator.free_memory()
    wait_for_everyone()
    return checkpoints
