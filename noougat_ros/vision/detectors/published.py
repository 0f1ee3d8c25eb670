"""torchvision's COCO weights, by name. Only `fetch` uses the network."""

from pathlib import Path

from noougat_ros.vision.detectors import require_vision

RESNET50 = "fasterrcnn_resnet50_fpn"
RESNET50_V2 = "fasterrcnn_resnet50_fpn_v2"
MOBILENET = "fasterrcnn_mobilenet_v3_large_fpn"
MOBILENET_320 = "fasterrcnn_mobilenet_v3_large_320_fpn"
NAMES = (MOBILENET_320, MOBILENET, RESNET50, RESNET50_V2)
"""From the quickest to the most accurate."""


def address(name: str) -> str:
    require_vision()
    from torchvision.models import get_model_weights

    return get_model_weights(name).COCO_V1.url


def location(name: str) -> Path:
    """Where the weights are kept: in torch's own cache, so that a copy that torchvision fetched serves too."""
    file_name = address(name).rpartition("/")[2]
    from torch import hub

    return Path(hub.get_dir(), "checkpoints", file_name)


def fetch(name: str, mirror: str | None = None, *, progress: bool = False) -> Path:
    """Download the weights unless they are there, from the folder at the URL `mirror` if one is given.

    The file appears only once it is whole and has the SHA-256 that its name starts.
    """
    path = location(name)
    from http.client import HTTPException
    from urllib.error import URLError

    from torch import hub

    digest = path.stem.rpartition("-")[2]
    if path.is_file() and _digest(path).startswith(digest):
        return path
    url = f"{mirror.rstrip('/')}/{path.name}" if mirror else address(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        hub.download_url_to_file(url, str(path), digest, progress)
    except URLError as error:
        raise OSError(f"{url} cannot be fetched: {error.reason}. Without a network, copy it to {path}") from error
    except (RuntimeError, HTTPException) as error:
        raise OSError(f"{url} is not the published file, or arrived damaged: {error}") from error
    return path


def _digest(path: Path) -> str:
    import hashlib

    return hashlib.sha256(path.read_bytes()).hexdigest()
