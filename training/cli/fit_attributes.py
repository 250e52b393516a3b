"""`likeness fit-attributes`: fit one component of resources/weights/attributes, on the CPU."""

from argparse import Namespace
from collections.abc import Callable, Sequence

from torch import Tensor

from engine.io.atomic_write import validate_new_file
from engine.models.header import ModelHeader
from engine.models.registry import load_face_analyzer
from engine.models.serialization import write_weights
from training.attributes.beard.fitting import fit_beard
from training.attributes.glasses.fitting import fit_glasses
from training.attributes.gray_hair import fit_gray_hair
from training.attributes.hairline import fit_hairline
from training.attributes.head_analyzer.fitting import fit_head_analyzer
from training.attributes.samples import Sample, read_samples

_FIT_FUNCTIONS: dict[str, Callable[[Sequence[Sample]], dict[str, Tensor]]] = {
    "head_analyzer": fit_head_analyzer,
    "gray_hair": fit_gray_hair,
    "hairline": lambda samples: fit_hairline(samples, load_face_analyzer()),
    "beard": fit_beard,
    "glasses": fit_glasses,
}


def run_fit_attributes_command(arguments: Namespace) -> int:
    validate_new_file(arguments.out, overwrite=arguments.overwrite)
    tensors = _FIT_FUNCTIONS[arguments.component](read_samples(arguments.data))
    write_weights(arguments.out, ModelHeader(family="attributes"), tensors)
    print(f"Saved {arguments.out}")
    return 0
