import pytest

from engine.render_parameters import RenderParameters
from engine.rendering.framing import create_framed_canvas


@pytest.fixture
def render_age(pipeline, subject):
    """A function that renders a whole photo from age 40. It defaults to the sample on the CPU."""

    def render_photo(to_age, *, pipeline=pipeline, subject=subject, **options):
        parameters = RenderParameters(from_age=40, to_age=to_age, sex="female", **options)
        return pipeline.render_image(subject, parameters, create_framed_canvas(subject, "photo"))

    return render_photo
