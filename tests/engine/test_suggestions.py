import itertools
import random

import pytest

from engine.attributes import AttributeControls, AttributeValues, create_null_change
from engine.render_parameters import Presentation, RenderParameters
from engine.suggestions import SUGGESTION_COUNT, suggest_parameters

NO_ATTRIBUTES = AttributeValues(0, 0, 0, 0)


def create_suggestions(from_age, to_age, sex, estimates=NO_ATTRIBUTES, **fields):
    parameters = RenderParameters(from_age, to_age, sex, **fields)
    suggestions = suggest_parameters(
        parameters, create_null_change(estimates, from_age, to_age, sex)
    )
    assert suggestions[0] == parameters
    assert len(suggestions) == SUGGESTION_COUNT
    return suggestions


def list_varied_fields(suggestions):
    return sorted({name for item in suggestions for name in item.attributes.get_explicit_values()})


@pytest.mark.parametrize(
    ("from_age", "to_age", "sex", "expected"),
    [
        (30, 60, "male", ["beard", "glasses", "gray", "hairline"]),
        (30, 60, "female", ["glasses", "gray"]),
        (59, 60, "male", ["beard", "glasses"]),
        (6, 21, "male", ["beard", "glasses"]),
        (6, 28, "female", ["glasses"]),
        (4, 12, "male", ["glasses"]),
        (1, 3, "male", []),
    ],
)
def test_varied_attributes_follow_age_sex_and_gap(from_age, to_age, sex, expected):
    assert list_varied_fields(create_suggestions(from_age, to_age, sex)) == expected


def test_presented_sex_determines_beard_and_hairline():
    suggestions = create_suggestions(30, 60, "male", presentation=Presentation())
    assert list_varied_fields(suggestions) == ["glasses", "gray"]


def test_alternatives_differ_from_the_photo_and_never_regrow_hair():
    _, heavier, lighter = create_suggestions(50, 70, "male", AttributeValues(1, 1, 0.9, 0.8))
    assert heavier.attributes == AttributeControls(beard=0.3)
    assert lighter.attributes == AttributeControls(beard=0, glasses=False)


def test_explicit_controls_are_kept():
    controls = AttributeControls(beard=0, glasses=True)
    for suggestion in create_suggestions(30, 60, "male", attributes=controls):
        assert (suggestion.attributes.beard, suggestion.attributes.glasses) == (0, True)


def test_body_weights_always_differ_visibly():
    rng = random.Random(0)
    for _ in range(500):
        suggestions = create_suggestions(
            rng.uniform(1, 90),
            rng.uniform(1, 90),
            rng.choice(["female", "male"]),
            AttributeValues(*(rng.random() for _ in range(4))),
            body_weight=rng.randint(-10, 10) / 10,
        )
        for first, second in itertools.combinations(suggestions, 2):
            assert round(abs(first.body_weight - second.body_weight), 1) >= 0.3
