"""The engine objects that need torch. Each is imported and built on first use."""

import gc
from functools import cached_property

from gui.settings import get_setting
lazy from engine.devices import Device, select_device
lazy from engine.faces.detection import FaceDetector
lazy from engine.images.label_detection import get_label_templates
lazy from engine.pipeline import AgingPipeline


class WorkerContext:
    """Passed to every task. Only the worker thread uses it, so torch is imported there."""

    @cached_property
    def pipeline(self) -> AgingPipeline:
        return AgingPipeline(_select_configured_device())

    @cached_property
    def detector(self) -> FaceDetector:
        return FaceDetector()

    def get_device_name(self) -> str:
        """Return the name of the pipeline's device, or "" if the pipeline is not built yet."""
        return str(self.pipeline.device) if "pipeline" in vars(self) else ""

    def warm_up(self) -> None:
        self.pipeline.warm_up()
        _ = self.detector
        get_label_templates()
        # Otherwise each full collection would block the GUI thread to traverse torch's objects.
        gc.freeze()

    def unfreeze_objects(self) -> None:
        """Reverse the freeze in `warm_up`. Otherwise triton reports leaked objects at exit."""
        gc.unfreeze()

    def change_device(self) -> None:
        """Move the pipeline to the device that the "device" setting selects."""
        self.pipeline.set_device(_select_configured_device())


def _select_configured_device() -> Device:
    return select_device("cpu" if get_setting("device") == "cpu" else "auto")
