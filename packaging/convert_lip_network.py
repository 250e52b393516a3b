"""Write resources/mediapipe/lips.safetensors from MediaPipe's face_landmark_with_attention.tflite.

Usage: python packaging/convert_lip_network.py MODEL.tflite. It needs the `tflite` package.
"""

import sys
from pathlib import Path

import numpy as np
import tflite  # type: ignore[import-not-found]
import torch
from safetensors.torch import save_file

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from engine.studio.lip_network import LipNetwork
from engine.studio.paths import LIP_WEIGHTS_PATH

# The indices of the tensors at the ends of the backbone and of the lip branch.
_BACKBONE_RANGE = (0, 35)
_HEAD_RANGE = (199, 684)


def list_parameters(model: tflite.Model, first_index: int, last_index: int) -> list[torch.Tensor]:
    """Return the float16 parameters on the paths between two tensors, in the order of execution."""
    graph = model.Subgraphs(0)
    operators = [graph.Operators(index) for index in range(graph.OperatorsLength())]
    inputs = {operator.Outputs(0): operator.InputsAsNumpy().tolist() for operator in operators}
    required, parameters = {last_index}, []
    for output_index, input_indices in reversed(inputs.items()):
        if output_index not in required or output_index == first_index:
            continue
        required.update(input_indices[:2])
        for index in reversed(input_indices[1:]):
            # A parameter is the output of an operator that dequantizes a float16 constant.
            constant = graph.Tensors(inputs.get(index, [index])[0])
            if constant.Type() == tflite.TensorType.FLOAT16:
                values = model.Buffers(constant.Buffer()).DataAsNumpy().view(np.float16)
                parameters.append(torch.tensor(values.reshape(constant.ShapeAsNumpy())))
    return parameters[::-1]


def convert_model(path: Path) -> None:
    model = tflite.Model.GetRootAsModel(path.read_bytes(), 0)
    parameters = list_parameters(model, *_BACKBONE_RANGE) + list_parameters(model, *_HEAD_RANGE)
    tensors = {}
    for (name, target), values in zip(LipNetwork().state_dict().items(), parameters, strict=True):
        reordered = values.permute(0, 3, 1, 2) if values.ndim == 4 else values
        tensors[name] = reordered.reshape(target.shape).contiguous()
    save_file(tensors, LIP_WEIGHTS_PATH)


if __name__ == "__main__":
    convert_model(Path(sys.argv[1]))
