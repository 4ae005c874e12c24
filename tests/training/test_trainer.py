import pytest
import torch
import transformers

from mtl_subphrase import Collator, MultitaskModel, UserError
from mtl_subphrase.training.arguments import RunArguments
from mtl_subphrase.training.trainer import Trainer
from tests.builders import make_documents

DOCUMENTS = [
    {**document, "input_ids": document["input_ids"] | 1}  # leaves half of the tokens unused
    for document in make_documents([5, 60, 9, 33, 2, 17, 41, 8, 25, 12, 3])
]
# A large epsilon makes Adam's update follow the size of the gradient, and not only its sign.
SETTINGS = {
    "learning_rate": 1e-2,
    "adam_epsilon": 1e-2,
    "warmup_steps": 0,
    "num_train_epochs": 2,
    "per_device_train_batch_size": 4,
    "train_sampling_strategy": "sequential",
    "eval_strategy": "no",
    "save_strategy": "no",
    "disable_tqdm": True,
    "use_cpu": True,
    "bf16": False,
}


def new_model(encoder):
    torch.manual_seed(0)
    return MultitaskModel.from_pretrained(encoder, num_labels=3, multitask={"num_tags": 9})


def new_trainer(model, folder, **settings):
    args = RunArguments(output_dir=str(folder), head_learning_rate=1e-2, **SETTINGS | settings)
    return Trainer(model, args, train_dataset=DOCUMENTS, eval_dataset=DOCUMENTS, score=None)


def trained(model, folder, **settings):
    new_trainer(model, folder, **settings).train()
    return model.state_dict()


@pytest.mark.parametrize(
    "settings",
    [
        {"max_grad_norm": 0.1},
        {"max_grad_norm": 100, "weight_decay": 0.1},
        {"optim": "adamw_torch", "max_grad_norm": 0.1},
    ],
)
def test_learns_what_the_stock_trainer_learns(exact_encoder, tmp_path, settings):
    model = new_model(exact_encoder)
    model.set_attn_implementation("eager")  # padded
    args = transformers.TrainingArguments(str(tmp_path), **SETTINGS | settings)
    transformers.Trainer(model, args, Collator(model), DOCUMENTS).train()
    ours = trained(new_model(exact_encoder), tmp_path, **settings)
    torch.testing.assert_close(ours, model.state_dict())
    name = "roberta.embeddings.word_embeddings.weight"
    assert (ours[name] - new_model(exact_encoder).state_dict()[name]).abs().max() > 1e-3


@pytest.mark.parametrize(
    "settings",
    [
        {"max_tokens_per_pass": 40},
        {"per_device_train_batch_size": 2, "gradient_accumulation_steps": 2},
    ],
)
def test_a_batch_in_parts_gives_the_same_weights(exact_encoder, tmp_path, settings):
    model, passes = new_model(exact_encoder), []
    model.register_forward_hook(lambda *_: passes.append(1))
    torch.testing.assert_close(
        trained(model, tmp_path, **settings), trained(new_model(exact_encoder), tmp_path)
    )
    assert len(passes) >= 12  # in six steps


def test_unused_tokens_stay_out_of_the_optimizer_and_still_validate(exact_encoder, tmp_path):
    model, unseen = new_model(exact_encoder), make_documents([50], seed=1)
    documents = [{**document, "input_ids": document["input_ids"] % 10} for document in DOCUMENTS]
    seen = []
    trainer = Trainer(
        model,
        RunArguments(output_dir=str(tmp_path), **SETTINGS | {"eval_strategy": "epoch"}),
        train_dataset=documents,
        eval_dataset=unseen,
        score=lambda predictions: seen.append(predictions.logits) or {"f1_macro": 0.0},
    )
    trainer.train()
    assert (5, 32) in [p.shape for group in trainer.optimizer.param_groups for p in group["params"]]
    assert type(model.get_input_embeddings()) is torch.nn.Embedding
    torch.testing.assert_close(
        torch.tensor(seen[-1]), model.eval()(**Collator(model)(unseen)).logits
    )


def limit_memory(model, tokens, *, in_backward):
    failures = []

    def fail(*_):
        failures.append(1)
        raise torch.OutOfMemoryError

    def check(module, inputs, output):
        if output.shape[1] > tokens:
            output.register_hook(fail) if in_backward else fail()

    model.roberta.encoder.layer[0].intermediate.register_forward_hook(check)
    return failures


@pytest.mark.parametrize("in_backward", [False, True])
def test_running_out_of_memory_changes_nothing(exact_encoder, tmp_path, in_backward):
    model = new_model(exact_encoder)
    failures = limit_memory(model, 64, in_backward=in_backward)
    torch.testing.assert_close(
        trained(model, tmp_path), trained(new_model(exact_encoder), tmp_path)
    )
    assert failures


def test_one_document_too_large_is_a_clear_error(exact_encoder, tmp_path):
    model = new_model(exact_encoder)
    limit_memory(model, 48, in_backward=False)
    with pytest.raises(UserError, match="--max_length"):
        trained(model, tmp_path)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_cuda_step_never_waits_for_the_device(encoder, tmp_path):
    class Watch(transformers.TrainerCallback):
        def on_step_begin(self, args, state, control, **_):
            torch.cuda.set_sync_debug_mode("error" if state.global_step else "default")

        def on_step_end(self, args, state, control, **_):
            torch.cuda.set_sync_debug_mode("default")

    trainer = new_trainer(new_model(encoder), tmp_path, use_cpu=False, bf16=True)
    trainer.add_callback(Watch)
    try:
        assert trainer.train().global_step == 6
    finally:
        torch.cuda.set_sync_debug_mode("default")
