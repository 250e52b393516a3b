"""`likeness fit-shape-model`: fit the model that compares a relative's features."""

from argparse import Namespace

from safetensors.numpy import save

from engine.io.atomic_write import open_atomic, validate_new_file
from training.growth.shape_model import fit_shape_model, read_measured_faces


def run_fit_shape_model_command(arguments: Namespace) -> int:
    validate_new_file(arguments.out, overwrite=arguments.overwrite)
    faces = [face for path in arguments.data for face in read_measured_faces(path)]
    tables = fit_shape_model(faces)
    with open_atomic(arguments.out) as file:
        file.write(save(tables))
    print(f"Saved {arguments.out}, fitted to {len(faces)} faces")
    return 0
