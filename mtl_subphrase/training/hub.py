"""Publish a finished model, privately unless the user says otherwise."""

import logging
from pathlib import Path

from huggingface_hub import HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError

from mtl_subphrase.errors import UserError
from mtl_subphrase.training.arguments import RunArguments
from mtl_subphrase.training.model_card import name_repository

logger = logging.getLogger(__name__)


def open_repository(args: RunArguments) -> str:
    """Create or check the repository and return its id, so that a push cannot fail for rights."""
    if not (args.hub_token or get_token()):
        raise UserError(
            "--push_to_hub needs a token with write access: run `hf auth login`, or set HF_TOKEN."
        )
    api = HfApi(token=args.hub_token)
    name = args.hub_model_id or Path(str(args.output_dir)).resolve().name
    private = args.hub_private_repo is not False
    try:
        try:
            return api.create_repo(name, private=private).repo_id
        except HfHubHTTPError as error:
            if error.response.status_code not in (
                403,
                409,
            ):  # 403: a token for this repository only
                raise
            repository = api.create_repo(name, private=private, exist_ok=True).repo_id
            is_exposed = private and not api.model_info(repository).private
    except Exception as error:  # the Hub client passes on its HTTP library's errors too
        raise UserError(
            f"Could not open the Hub repository '{name}'. Check the name (--hub_model_id), the "
            f"network, and that the token has write access. {error}"
        ) from error
    if is_exposed:
        raise UserError(
            f"The Hub repository '{repository}' exists and is public. Choose another "
            "--hub_model_id, or add `--hub_private_repo false` to publish there."
        )
    return repository


def push(model: Path, args: RunArguments) -> None:
    """Upload the `model` folder, and nothing else."""
    api = HfApi(token=args.hub_token)
    try:
        repository = open_repository(args)  # again, as it may have been made public meanwhile
        name_repository(model, repository)
        if args.hub_revision:
            api.create_branch(repository, branch=args.hub_revision, exist_ok=True)
        api.upload_folder(repo_id=repository, folder_path=model, revision=args.hub_revision)
    except Exception as error:
        raise UserError(
            f"The push failed, and the model is safe in {model}. To retry, run the same command "
            f"without --overwrite_output_dir: it will push and not train again. {error}"
        ) from error
    logger.info("Pushed the model to %s.", repository)
