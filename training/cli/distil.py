"""`likeness distil`: remove a tuned CAIN model's artifacts by self-distillation."""

from argparse import Namespace

from tqdm import tqdm

from engine.devices import select_device
from engine.errors import UserError
from engine.io.atomic_write import validate_new_file
from engine.models.cain.tuned import TunedCain
from engine.models.header import LAYERED_ARCHITECTURES
from engine.models.layers import move_to_device
from engine.models.registry import load_model
from engine.models.serialization import write_weights
from training.data.cache import AlignedFaces
from training.self_distillation import distill_generator


def run_distil_command(arguments: Namespace) -> int:
    validate_new_file(arguments.out, overwrite=arguments.overwrite)
    if arguments.steps < 1:
        raise UserError(f"--steps is {arguments.steps}. Enter 1 or more.")
    model = load_model(arguments.model)
    if not isinstance(model.generator, TunedCain):
        raise UserError(
            f"--model {model.path.name} has the architecture {model.header.architecture}. "
            "Use a cain model with the tuned preset."
        )
    move_to_device(model.generator, select_device(arguments.device).torch_device)
    faces, _ = AlignedFaces(arguments.data, label_rules=arguments.label_rules).split()
    losses = distill_generator(model.generator, faces, arguments.steps)
    for _ in tqdm(losses, "Distilling", arguments.steps, unit="step", disable=None):
        pass
    card = f"{model.header.card}\n\nThen self-distilled for {arguments.steps} steps.\n"
    header = model.header.model_copy(
        update={"architecture": LAYERED_ARCHITECTURES["cain"], "card": card}
    )
    write_weights(arguments.out, header, model.generator.state_dict())
    print(f"Saved {arguments.out}")
    return 0
