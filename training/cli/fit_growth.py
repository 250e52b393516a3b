"""`likeness fit-growth`: fit the growth prior to datasets that have dense landmarks."""

from argparse import Namespace

from engine.devices import select_device
from engine.io.atomic_write import validate_new_file
from engine.models.header import ModelHeader
from engine.models.registry import load_face_analyzer
from engine.models.serialization import write_weights
from engine.models.shared_tensors import GROWTH_PRIOR_PREFIX
from training.data.cache import AlignedFaces
from training.growth.fitting import fit_growth_prior


def run_fit_growth_command(arguments: Namespace) -> int:
    validate_new_file(arguments.out, overwrite=arguments.overwrite)
    face_analyzer = load_face_analyzer(arguments.guide)
    faces = AlignedFaces(arguments.data, label_rules=arguments.label_rules)
    growth_prior = fit_growth_prior(faces, face_analyzer, select_device(arguments.device))
    tensors = growth_prior.state_dict(prefix=GROWTH_PRIOR_PREFIX)
    write_weights(arguments.out, ModelHeader(family="growth"), tensors)
    print(f"Saved {arguments.out}")
    return 0
