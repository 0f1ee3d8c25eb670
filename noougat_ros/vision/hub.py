"""Pretrained models in a folder, or by name from the Hugging Face Hub. Neither a pickle nor a model's code is run."""

from pathlib import Path
from typing import Any

_WEIGHTS = ["*.safetensors", "*.safetensors.index.json"]


def model_folder(name: str, role: str, example: str, download: bool, *also: str) -> Path:
    """The folder `name`, or else that model's in the Hub's cache. It holds config.json, weights and the files `also`.

    `role` and `example` are for messages.
    """
    needed = ["config.json", *also]
    if not (folder := Path(name).expanduser()).is_dir():
        folder = _snapshot(name, role, example, download, needed)
    if not _is_whole(folder, needed):
        files = ", ".join(needed)
        raise ValueError(f"The {role} {name} needs a {files} and .safetensors weights. Pickles are not loaded")
    return folder


def load_pretrained(kind: Any, folder: Path, **options: Any) -> Any:
    """A model of one of transformers' Auto classes. Weights that it lacks are a ValueError, not random ones."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # it would list the weights that are not used
    logging.disable_progress_bar()
    try:
        model, report = kind.from_pretrained(
            folder, use_safetensors=True, trust_remote_code=False, output_loading_info=True, **options
        )
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
    if report["missing_keys"]:
        raise ValueError(f"its weights lack {min(report['missing_keys'])}")
    return model.eval()


def _is_whole(folder: Path, needed: list[str]) -> bool:
    return all((folder / name).is_file() for name in needed) and any(folder.glob("*.safetensors"))


def _snapshot(name: str, role: str, example: str, download: bool, needed: list[str]) -> Path:
    from huggingface_hub import snapshot_download

    try:
        cached = Path(snapshot_download(name, allow_patterns=needed + _WEIGHTS, local_files_only=True))
        if _is_whole(cached, needed):
            return cached
    except OSError:
        pass
    except ValueError as error:
        raise ValueError(f"The {role} {name!r} is neither a folder nor a name like {example}") from error
    if not download:
        raise ValueError(
            f"The {role} {name} is not a folder, and has not been downloaded. Fetch it once with: hf download {name}"
        )
    try:
        return Path(snapshot_download(name, allow_patterns=needed + _WEIGHTS))
    except Exception as error:  # of the Hub's HTTP library, which changes between releases
        raise ValueError(f"The {role} {name} is not a folder, and cannot be downloaded: {error}") from error
