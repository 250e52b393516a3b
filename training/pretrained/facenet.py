"""FaceNet's published VGGFace2 weights, which the user supplies or opts to download."""

import urllib.request
from argparse import Namespace
from pathlib import Path

import torch
from facenet_pytorch import InceptionResnetV1
from torch import nn

from engine.errors import UserError
from engine.io.atomic_write import open_atomic
from engine.io.hashing import hash_bytes
from engine.paths import get_user_directory
from training.pretrained.checkpoints import deserialize_state_dict

FILE_NAME = "20180402-114759-vggface2.pt"
URL = f"https://github.com/timesler/facenet-pytorch/releases/download/v2.2.9/{FILE_NAME}"
SHA256 = "281cebca8662831adb987a874bdcb36e73f5b1c6dc5ee5878f305e985625d99b"
_MAX_FILE_BYTES = 120_000_000
_DOWNLOAD_TIMEOUT_SECONDS = 60


def resolve_facenet_path(arguments: Namespace) -> Path | None:
    """Return the weights selected by --download-facenet or --facenet, or None for neither."""
    if arguments.download_facenet:
        download_path = get_user_directory("downloads") / FILE_NAME
        if not download_path.exists():
            _download_weights(download_path)
        return download_path
    path: Path | None = arguments.facenet
    return path.absolute() if path else None


def find_cached_facenet() -> Path | None:
    """Return the weights in the download directory of Likeness or facenet-pytorch, if any."""
    directories = get_user_directory("downloads"), Path(torch.hub.get_dir()).parent / "checkpoints"
    candidates = (directory / FILE_NAME for directory in directories)
    return next((path for path in candidates if path.exists()), None)


def load_facenet(path: Path) -> nn.Module:
    """Return the frozen embedding network. Raise UserError unless `path` matches SHA256."""
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_FILE_BYTES)
    except OSError as error:
        raise UserError(
            f"The FaceNet weights at {path} cannot be read: {error.strerror}. Check --facenet."
        ) from error
    # The file is read once, so the bytes that are unpickled are the bytes that were hashed.
    _verify_hash(content, path.name)
    state_dict = deserialize_state_dict(content)
    network: nn.Module = InceptionResnetV1()
    # The checkpoint includes the VGGFace2 classifier, which the embedding network omits.
    network.load_state_dict(
        {name: tensor for name, tensor in state_dict.items() if not name.startswith("logits.")}
    )
    return network.eval().requires_grad_(False)


def _download_weights(path: Path) -> None:
    try:
        with urllib.request.urlopen(URL, timeout=_DOWNLOAD_TIMEOUT_SECONDS) as response:
            content = response.read(_MAX_FILE_BYTES)
    except OSError as error:
        raise UserError(
            f"FaceNet could not be downloaded: {error}. Download {URL} and pass it to --facenet."
        ) from error
    _verify_hash(content, "The download")
    with open_atomic(path) as file:
        file.write(content)


def _verify_hash(content: bytes, source_name: str) -> None:
    if (digest := hash_bytes(content)) != SHA256:
        raise UserError(
            f"{source_name} is not FaceNet's published {FILE_NAME}: its SHA-256 is {digest}, "
            f"expected {SHA256}. Download it from {URL}."
        )
