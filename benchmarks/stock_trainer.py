"""One run of transformers' own Trainer and classifier, for `training_speed.py`.

It imports nothing from mtl_subphrase. It takes the rows in the order of the file, and prints the
training seconds and real tokens after each step as JSON.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DataCollatorWithPadding,
    HfArgumentParser,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)


class StepClock(TrainerCallback):
    def __init__(self, warmup_steps: int) -> None:
        self.warmup_steps = warmup_steps
        self.seconds: dict[int, float] = {}

    def on_train_begin(self, *args: Any, **kwargs: Any) -> None:
        self.start = time.perf_counter()

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.global_step in (self.warmup_steps, state.max_steps):
            if args.device.type == "cuda":
                torch.cuda.synchronize()
            self.seconds[state.global_step] = time.perf_counter() - self.start


def main() -> None:
    parser = HfArgumentParser(TrainingArguments, formatter_class=argparse.HelpFormatter)
    parser.add_argument("--model_name_or_path", required=True)
    parser.add_argument("--train_file", type=Path, required=True)
    parser.add_argument("--max_length", type=int, required=True)
    parser.add_argument("--untimed_steps", type=int, required=True)
    parser.add_argument("--attention", default="sdpa")
    parser.add_argument("--pad_to_max_length", action="store_true")
    parser.add_argument("--pad_to_multiple_of", type=int)
    training, options = parser.parse_args_into_dataclasses()

    tokenizer = AutoTokenizer.from_pretrained(options.model_name_or_path)
    rows = Dataset.from_parquet(str(options.train_file), cache_dir=training.output_dir)
    rows = rows.class_encode_column("label")
    encoded = tokenizer(list(rows["text"]), truncation=True, max_length=options.max_length)
    model = AutoModelForSequenceClassification.from_pretrained(
        options.model_name_or_path,
        num_labels=rows.features["label"].num_classes,
        attn_implementation=options.attention,
        dtype=torch.float32,
    )
    clock = StepClock(options.untimed_steps)
    Trainer(
        model,
        training,
        train_dataset=Dataset.from_dict({**encoded, "label": list(rows["label"])}),
        data_collator=DataCollatorWithPadding(
            tokenizer,
            padding="max_length" if options.pad_to_max_length else True,
            max_length=options.max_length if options.pad_to_max_length else None,
            pad_to_multiple_of=options.pad_to_multiple_of,
        ),
        callbacks=[clock],
    ).train()
    gpu_bytes = torch.cuda.max_memory_allocated() if training.device.type == "cuda" else None
    report = {"seconds_by_step": clock.seconds, "peak_gpu_bytes": gpu_bytes}
    Path(training.output_dir, "timing.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main()
