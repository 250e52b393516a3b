"""Background rendering that fills the engine's caches before the timeline is first dragged."""

from collections.abc import Callable, Generator
from contextlib import suppress

from engine.age_estimates import Age
from engine.errors import UserError
from engine.faces.subject import Subject
from engine.render_parameters import RenderParameters
from engine.rendering.framing import Canvas
from gui.workers.context import WorkerContext
lazy from engine.pipeline.drafts import KEYFRAME_AGES


def prefetch_drafts(
    subject: Subject,
    parameters: RenderParameters,
    get_canvas: Callable[[], Canvas],
    context: WorkerContext,
) -> Generator[None]:
    """Render and discard a draft at each keyframe, starting with those nearest to `to_age`."""
    ages = {*KEYFRAME_AGES, parameters.from_age}
    for age in sorted(ages, key=lambda age: abs(age - parameters.to_age)):
        with suppress(UserError):  # The model may not support `age`.
            keyframe_parameters = parameters.replace_target_age(Age(age))
            context.pipeline.render_layers(
                subject, keyframe_parameters, get_canvas(), is_draft=True
            )
        yield
