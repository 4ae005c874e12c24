"""Which settings leave a run the same run. Light to import."""

# These may change when a run resumes. The data counts by its content, not its path.
_INCIDENTAL = (
    "accelerator_config", "dataloader_num", "dataloader_p", "dataset", "ddp_", "debug",
    "disable_tqdm", "do_", "hub_", "local_rank", "log", "max_tokens_per_pass", "num_threads",
    "output_dir", "overwrite_", "per_device_eval_", "push_", "report_to", "run_name", "save_",
)  # fmt: skip


def is_incidental(setting: str) -> bool:
    return setting.startswith(_INCIDENTAL)
