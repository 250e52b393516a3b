"""Paths of the bundled MediaPipe networks."""

from engine.paths import RESOURCE_DIRECTORY

LIP_WEIGHTS_PATH = RESOURCE_DIRECTORY / "mediapipe" / "lips.safetensors"
PERSON_SEGMENTER_PATH = RESOURCE_DIRECTORY / "mediapipe" / "selfie_segmentation.tflite"
