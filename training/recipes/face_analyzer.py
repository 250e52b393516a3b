"""The recipe that fine-tunes an ImageNet ResNet-18 into the face analyzer.

It uses adversarial training: half of each batch is reused with a perturbation along the loss
gradient. A robust analyzer's gradients point toward real signs of age, whereas a generator
satisfies a non-robust one with stripe artifacts.
"""

import copy
import math
from collections.abc import Mapping, Sequence
from typing import override

import cv2
import numpy as np
import torch
import torch.nn.functional as F
import torchvision
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from engine.ages import KNOT_AGES, encode_age, to_log_age
from engine.arrays import FloatArray, ImageArray
from engine.errors import UserError
from engine.faces.alignment import (
    FRAME_PX,
    compose_affine,
    create_resize_matrix,
    invert_affine,
    transform_points,
)
from engine.faces.landmarks import MIRRORED_INDICES
from engine.models.face_analyzer import (
    ANALYZER_INPUT_PX,
    SEGMENTATION_PX,
    FaceAnalyzer,
    FaceAttributes,
)
from engine.models.shared_tensors import FACE_ANALYZER_PREFIX
from engine.rendering.tensor_ops import mask_invalid_pixels, to_image_batch
from engine.transfers import upload_array
from training.config.recipes import FaceAnalyzerConfig
from training.contact_sheets import create_contact_sheet
from training.data.augmentation import AugmentedFrame, augment_frame
from training.data.balancing import compute_age_balanced_weights
from training.data.batches import stack_frames
from training.data.segmentation_labels import create_segmentation_labels
from training.losses.attributes import LOG_AGE_HUBER_BETA
from training.recipes.base import Losses, Recipe, TrainingContext, get_trainable_parameters

_BACKBONE_REPOSITORY = "timm/resnet18.a1_in1k"
_MAX_SEGMENTED_FACES = 2000
_FRAME_TO_SEGMENTATION = create_resize_matrix(
    SEGMENTATION_PX / FRAME_PX, SEGMENTATION_PX / FRAME_PX
)
_LEARNING_RATE_RAMP_STEPS = 40
_CALIBRATION_MOMENTUM = 0.004


class _AgeCalibration(nn.Module):
    """Moving averages for a least-squares fit of the predicted log age to the true age code."""

    def __init__(self) -> None:
        super().__init__()
        self.gram_matrix = nn.Buffer(torch.zeros(len(KNOT_AGES), len(KNOT_AGES)))
        self.moment_vector = nn.Buffer(torch.zeros(len(KNOT_AGES)))

    def add_samples(self, age_codes: Tensor, predicted_log_ages: Tensor) -> None:
        self.gram_matrix.lerp_(age_codes.T @ age_codes, _CALIBRATION_MOMENTUM)
        self.moment_vector.lerp_(age_codes.T @ predicted_log_ages, _CALIBRATION_MOMENTUM)

    def compute_typical_log_age(self) -> Tensor:
        """Return the mean prediction at each knot. A knot with few samples keeps its true value."""
        knot_log_ages = torch.from_numpy(to_log_age(KNOT_AGES)).to(self.moment_vector)
        ridge = 1e-3 * torch.eye(len(KNOT_AGES)).to(knot_log_ages)
        return (self.gram_matrix + ridge).inverse() @ (self.moment_vector + ridge @ knot_log_ages)


class FaceAnalyzerRecipe(Recipe):
    config: FaceAnalyzerConfig

    def __init__(self, context: TrainingContext) -> None:
        super().__init__(context)
        faces = self.training_faces
        annotated_indices = np.flatnonzero(~np.isnan(faces.dense_landmarks[:, 0, 0]))
        if not len(annotated_indices):
            raise UserError(
                "Training the face analyzer needs dense landmarks, but no dataset has a "
                "shapes.npz. See docs/training.md."
            )
        self.face_analyzer = FaceAnalyzer(batch_norm=True)
        if not self.is_resumed:
            _copy_backbone_weights(self.face_analyzer, load_imagenet_resnet())
            mean_landmarks = faces.dense_landmarks[annotated_indices].mean(axis=0)
            self.face_analyzer.mean_shape.copy_(torch.from_numpy(mean_landmarks))
        self.calibration = _AgeCalibration()
        self.register_modules(face_analyzer=self.face_analyzer, calibration=self.calibration)
        self.optimizers["face_analyzer"] = torch.optim.AdamW(
            get_trainable_parameters(self.face_analyzer), weight_decay=0.05, fused=True
        )
        self._sampling_probabilities = compute_age_balanced_weights(
            faces.ages, 0.6, self.run_config.age_group_starts
        )
        self._segmentations = self._create_segmentations(annotated_indices)

    def _create_segmentations(self, candidate_indices: np.ndarray) -> dict[int, ImageArray]:
        """Return labels by face index, preferring photos that fill the frame and so show hair."""
        corners = self.training_faces.corners[candidate_indices]
        areas = np.array([cv2.contourArea(polygon) for polygon in corners], np.float64)
        weights = np.minimum(areas, FRAME_PX**2) ** 1.5
        count = min(_MAX_SEGMENTED_FACES, len(candidate_indices))
        rng = np.random.default_rng(0)
        indices = rng.choice(candidate_indices, count, False, weights / weights.sum()).tolist()
        labels = create_segmentation_labels(self.training_faces, indices, self.device)
        return dict(zip(indices, labels, strict=True))

    @override
    def train_step(self, step: int, fraction: float, rng: np.random.Generator) -> Losses:
        faces = self.training_faces
        device = self.device.torch_device
        batch_size = self.config.batch_size
        segmented_indices = rng.choice(list(self._segmentations), max(1, batch_size // 6))
        other_indices = rng.choice(
            len(faces), batch_size - len(segmented_indices), p=self._sampling_probabilities
        )
        indices = np.concatenate([segmented_indices, other_indices]).tolist()
        samples = [
            augment_frame(
                faces,
                index,
                rng,
                side_px=ANALYZER_INPUT_PX,
                jitter_scale=1,
                degradation_probability=0.18,
            )
            for index in indices
        ]
        frames, valid_mask = _stack_masked_frames(samples, device)
        log_ages = upload_array(to_log_age(faces.ages[indices]), device)
        sexes = upload_array(faces.sexes[indices], device)
        sample_landmarks = list(map(self._transform_landmarks, indices, samples))
        landmarks = upload_array(np.stack(sample_landmarks), device)
        is_annotated = ~landmarks.isnan()
        segmentations = to_image_batch(
            list(map(self._transform_segmentation, segmented_indices.tolist(), samples)), device
        )
        learning_rate = self.config.learning_rate * min(1, (step + 1) / _LEARNING_RATE_RAMP_STEPS)
        learning_rate *= 0.5 + 0.5 * math.cos(math.pi * fraction)

        self.face_analyzer.train()
        with self.device.autocast():
            attributes = self.face_analyzer(frames.requires_grad_())
            layout = self.face_analyzer.predict_layout(attributes)
        # Indexing with `is_annotated` would wait for the GPU to count its elements.
        landmark_errors = (layout.dense_landmarks - landmarks).where(is_annotated, 0)
        segmentation_logits = layout.segmentation_logits[: len(segmentations)]
        losses = _compute_attribute_losses(attributes, log_ages, sexes) | {
            "shape": 0.08 * landmark_errors.abs().sum() / is_annotated.sum(),
            "parts": 0.5 * F.cross_entropy(segmentation_logits, segmentations),
        }
        self._update_analyzer(losses, learning_rate, frames)
        age_codes = upload_array(encode_age(faces.ages[indices]), device)
        self.calibration.add_samples(age_codes, attributes.log_age.detach())

        assert frames.grad is not None
        direction = frames.grad * valid_mask
        direction /= direction.square().mean(dim=(1, 2, 3), keepdim=True).sqrt() + 1e-20
        epsilon = self.config.perturbation_rms / 255 * min(1, 4 * fraction)
        with self.device.autocast():
            perturbed_attributes = self.face_analyzer((frames.detach() + epsilon * direction)[::2])
        perturbed_losses = _compute_attribute_losses(
            perturbed_attributes, log_ages[::2], sexes[::2]
        )
        return losses | {"attacked": self._update_analyzer(perturbed_losses, learning_rate)}

    def _update_analyzer(self, losses: Losses, learning_rate: float, *inputs: Tensor) -> Tensor:
        """Take one optimizer step on the sum of `losses`, and return it. `inputs` get gradients."""
        total_loss = torch.stack(list(losses.values())).sum()
        self.compute_gradients("face_analyzer", total_loss, *inputs)
        self.step_optimizer("face_analyzer", learning_rate)
        return total_loss

    def _transform_landmarks(self, index: int, sample: AugmentedFrame) -> FloatArray:
        landmarks = transform_points(sample.matrix, self.training_faces.dense_landmarks[index])
        return landmarks[MIRRORED_INDICES] if sample.is_mirrored else landmarks

    def _transform_segmentation(self, index: int, sample: AugmentedFrame) -> ImageArray:
        to_augmented_frame = compose_affine(sample.matrix, invert_affine(_FRAME_TO_SEGMENTATION))
        matrix = compose_affine(_FRAME_TO_SEGMENTATION, to_augmented_frame)
        size = (SEGMENTATION_PX, SEGMENTATION_PX)
        segmentation = self._segmentations[index]
        return cv2.warpAffine(segmentation, matrix, size, borderMode=cv2.BORDER_REPLICATE)

    @override
    @torch.no_grad()
    def render_samples(self) -> ImageArray:
        """Return 24 faces overlaid with the predicted segmentation and dense landmarks."""
        rng = np.random.default_rng(0)
        samples = [
            augment_frame(
                self.training_faces,
                index,
                rng,
                side_px=FRAME_PX,
                jitter_scale=0,
                degradation_probability=0,
            )
            for index in rng.choice(len(self.training_faces), 24).tolist()
        ]
        frames, _ = _stack_masked_frames(samples, self.device.torch_device)
        attributes = self.face_analyzer.eval()(F.avg_pool2d(frames, FRAME_PX // ANALYZER_INPUT_PX))
        layout = self.face_analyzer.predict_layout(attributes)
        logits = F.interpolate(layout.segmentation_logits, FRAME_PX, mode="bilinear")
        frames = frames.lerp(logits.softmax(dim=1).roll(-1, dims=1), 0.3)
        for frame, landmarks in zip(frames, layout.dense_landmarks.round().long(), strict=True):
            frame[:, landmarks[:, 1], landmarks[:, 0]] = 1
        return create_contact_sheet(frames.unflatten(0, (4, 6)))

    @override
    def export_weights(self) -> Mapping[str, Tensor]:
        """Return the weights with each batch norm fused into its convolution."""
        fused_analyzer = copy.deepcopy(self.face_analyzer).eval()
        for module in fused_analyzer.modules():
            if isinstance(module, nn.Sequential) and isinstance(module[-1], nn.BatchNorm2d):
                conv, norm = module
                assert isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d)
                module[0] = fuse_conv_bn_eval(conv, norm)
                del module[1]
        fused_analyzer.typical_log_age = self.calibration.compute_typical_log_age()
        return fused_analyzer.state_dict(prefix=FACE_ANALYZER_PREFIX)


def _stack_masked_frames(
    samples: Sequence[AugmentedFrame], device: torch.device
) -> tuple[Tensor, Tensor]:
    """Return the frames with invalid pixels masked, and the valid mask."""
    batch = stack_frames(samples).to_device(device)
    return mask_invalid_pixels(batch.frames, batch.valid_mask), batch.valid_mask


def _compute_attribute_losses(
    attributes: FaceAttributes, log_ages: Tensor, sexes: Tensor
) -> Losses:
    return {
        "age": F.smooth_l1_loss(attributes.log_age, log_ages, beta=LOG_AGE_HUBER_BETA),
        "sex": 0.25 * F.binary_cross_entropy_with_logits(attributes.male_logit, sexes),
    }


def load_imagenet_resnet() -> nn.Module:
    from huggingface_hub import hf_hub_download  # An optional dependency.

    resnet: nn.Module = torchvision.models.resnet18()
    resnet.load_state_dict(load_file(hf_hub_download(_BACKBONE_REPOSITORY, "model.safetensors")))
    return resnet


def _copy_backbone_weights(face_analyzer: FaceAnalyzer, resnet: nn.Module) -> None:
    """The analyzer's backbone layers are a prefix of ResNet-18's, in the same order."""

    def list_layers(*modules: nn.Module) -> list[nn.Module]:
        layers = (layer for module in modules for layer in module.modules())
        return [layer for layer in layers if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)]

    backbone_layers = list_layers(face_analyzer.stem, face_analyzer.stages)
    for layer, pretrained_layer in zip(backbone_layers, list_layers(resnet), strict=False):
        layer.load_state_dict(pretrained_layer.state_dict())
