"""Inference: from a subject and its render parameters to an image at another age."""

from engine.pipeline.aging_pipeline import AgingPipeline

__all__ = ["AgingPipeline"]
