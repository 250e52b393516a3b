import random

import pytest

from engine.attribute_text import (
    describe_applied_attributes,
    format_controls,
    parse_attribute,
    parse_controls,
)
from engine.attributes import AttributeControls
from engine.errors import UserError


@pytest.mark.parametrize(
    ("option", "texts", "expected"),
    [
        ("grey", ["", " Auto ", "N/A", "unknown"], None),
        ("grey", ["0.07", ".07", "0,07", "7%", "7\N{NO-BREAK SPACE}%", "7.0%", "7.0E-02"], 0.07),
        ("grey", ["1", "100%", "yes", "TRUE"], 1),
        ("hairline", ["0.5", "Receding"], 0.5),
        ("beard", ["0", "0%", "No", "FALSE", "none"], 0),
        ("beard", ["stubble"], 0.3),
        ("glasses", ["yes", "Y", "TRUE", "1", "1.0"], True),
        ("glasses", ["no", "n", "False", "0"], False),
    ],
)
def test_spellings_parse_to_one_value(option, texts, expected):
    assert [parse_attribute(option, text) for text in texts] == [expected] * len(texts)


@pytest.mark.parametrize(
    ("option", "text"),
    [
        *(("grey", text) for text in ("50", "101%", "-0.1", "nan", "inf", "#N/A", "9" * 400)),
        ("hairline", "yes"),
        ("beard", "0.2.1"),
        ("glasses", "0.5"),
        ("glasses", "sometimes"),
    ],
)
def test_invalid_text_is_quoted_with_its_option(option, text):
    with pytest.raises(UserError, match=f'^{option} is "{text}". Enter .*, or auto.$'):
        parse_attribute(option, text)


def test_parse_controls_inverts_format_controls():
    rng = random.Random(0)
    for _ in range(200):
        levels = [rng.choice([None, rng.randint(0, 1000) / 1000]) for _ in range(3)]
        controls = AttributeControls(*levels, rng.choice([None, True, False]))
        assert parse_controls(format_controls(controls)) == controls


def test_descriptions_distinguish_automatic_explicit_and_reduced_values():
    controls = AttributeControls(beard=1.0, glasses=True)
    applied = AttributeControls(None, 0.02, 0.33, True)
    assert describe_applied_attributes(controls, applied) == {
        "grey": "left to the model",
        "hairline": "0.02 (full hair, automatic)",
        "beard": "0.33 (stubble, set to 1)",
        "glasses": "yes",
    }
