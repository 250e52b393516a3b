"""The inputs that the stages after compositing share."""

from dataclasses import dataclass

from engine.arrays import FloatArray
from engine.pipeline.subject_cache import SubjectCache
from engine.render_parameters import RenderParameters
from engine.rendering.edit import Edit
from engine.rendering.framing import Canvas


@dataclass(frozen=True, eq=False)
class RenderContext:
    cache: SubjectCache
    parameters: RenderParameters
    age: float
    canvas: Canvas
    edit: Edit
    """The single-sample edit that was composited."""
    is_draft: bool

    def warp_points(self, frame_points: FloatArray) -> FloatArray:
        """Return the positions in the result of the photo's `frame_points` (N, 2)."""
        return self.edit.warp_points(frame_points)
