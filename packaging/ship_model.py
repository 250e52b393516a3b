"""Install a trained model in resources/weights, with NAME.md there as its card.

Several model files of one run are averaged, which reduces checkpoint noise. To embed an edited
card, pass the shipped file itself. `--name shared` ships the face analyzer and growth prior.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from engine.models.header import ModelHeader
from engine.models.serialization import read_weights, write_weights
from engine.models.shared_tensors import SHARED_WEIGHTS_PATH, select_shared_tensors
from engine.paths import WEIGHTS_DIRECTORY


def average_weights(model_paths: Sequence[Path]) -> tuple[ModelHeader, dict[str, Tensor]]:
    """Return the first file's header and the float16 mean of each tensor."""
    headers, states = zip(*map(read_weights, model_paths), strict=True)
    return headers[0], {
        name: torch.stack([state[name] for state in states]).float().mean(0).half()
        for name in states[0]
    }


def ship_model(model_paths: Sequence[Path], name: str | None = None) -> None:
    header, tensors = average_weights(model_paths)
    output_path = WEIGHTS_DIRECTORY / f"{name or header.family}.safetensors"
    if output_path == SHARED_WEIGHTS_PATH:
        header = ModelHeader(family="shared")
        tensors = select_shared_tensors(tensors)
    else:
        _, shipped_tensors = read_weights(SHARED_WEIGHTS_PATH)
        for tensor_name in select_shared_tensors(tensors):
            if not torch.equal(tensors.pop(tensor_name), shipped_tensors[tensor_name]):
                sys.exit(
                    f"{tensor_name} in {model_paths[0]} differs from {SHARED_WEIGHTS_PATH.name}. "
                    "Train with the shipped face analyzer and growth prior."
                )
    header.card = output_path.with_suffix(".md").read_text(encoding="utf-8")
    write_weights(output_path, header, tensors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model_paths", metavar="MODEL", type=Path, nargs="+", help="newest first")
    parser.add_argument("--name", help="the shipped model's name (default: its family)")
    arguments = parser.parse_args()
    ship_model(arguments.model_paths, arguments.name)


if __name__ == "__main__":
    main()
