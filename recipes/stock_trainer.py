"""Only the miner and the model, on transformers' own Trainer. It takes `TrainingArguments` flags.

python recipes/stock_trainer.py --dataset tickets --output_dir runs/stock
"""

from transformers import AutoTokenizer, HfArgumentParser, Trainer, TrainingArguments

from mtl_subphrase import Collator, DocumentEncoder, MultitaskModel, load_corpus, mine_lexicons


def main() -> None:
    parser = HfArgumentParser(TrainingArguments)
    parser.add_argument("--dataset", required=True)
    parser.add_argument("--model_name_or_path", default="FacebookAI/roberta-base")
    parser.set_defaults(dataloader_pin_memory=False)  # the collator's tensors are on the device
    args, options = parser.parse_args_into_dataclasses()

    rows = load_corpus(options.dataset)["train"]
    tokenizer = AutoTokenizer.from_pretrained(options.model_name_or_path, model_max_length=256)
    lexicon = mine_lexicons(rows["text"], rows["label"], tokenizer, [100])[100]
    class_ids = {name: i for i, name in enumerate(lexicon.classes)}

    encoder = DocumentEncoder(tokenizer, max_length=256)
    documents = [
        {**each, "labels": class_ids[label], "tags": encoder.tags(each["input_ids"], lexicon)}
        for each, label in zip(encoder.encode(rows["text"]), rows["label"], strict=True)
    ]
    model = MultitaskModel.from_pretrained(
        options.model_name_or_path,
        id2label=dict(enumerate(class_ids)),
        label2id=class_ids,
        multitask={"num_tags": len(lexicon.tag_names)},
    )
    trainer = Trainer(
        model, args, Collator(model), train_dataset=documents, processing_class=tokenizer
    )
    trainer.train()
    trainer.save_model()
    lexicon.save(args.output_dir)


if __name__ == "__main__":
    main()
