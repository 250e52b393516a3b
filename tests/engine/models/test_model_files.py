"""Model headers, serialization and the shared tensors."""

import contextlib
import json

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

from engine.errors import UserError
from engine.models.growth_prior import GrowthPrior
from engine.models.header import FORMAT_VERSION, GENERATOR_FAMILIES, ModelHeader, read_header
from engine.models.library import SHIPPED_MODELS
from engine.models.registry import (
    GENERATORS,
    load_face_analyzer,
    load_growth_prior_weights,
    load_model,
)
from engine.models.serialization import read_weights, write_weights
from engine.models.shared_tensors import SHARED_WEIGHTS_PATH, select_shared_tensors
from engine.paths import RESOURCE_DIRECTORY


@pytest.fixture
def save_model(tmp_path):
    def save(header, tensors=None):
        path = tmp_path / "test.safetensors"
        save_file(tensors or {"x": torch.zeros(1)}, path, {"likeness": json.dumps(header)})
        return path

    return save


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"format": FORMAT_VERSION + 1, "other": "fields"}, "newer Likeness"),
        ({"format": 1, "family": "guide"}, "holds guide weights"),
        ({"format": 1, "family": "cain"}, r"missing tensors .* and \d+ more; unexpected tensors x"),
        ({"format": 2, "family": "cain", "architecture": "cain_next"}, "cain_next.*Update"),
        ({"format": 2, "family": "cain", "architecture": "munit_tuned"}, "not a Likeness model"),
        ({"format": 1, "family": "cain", "unknown": 1}, "not a Likeness model"),
        ({"format": 1, "family": "cain", "ablations": []}, "not a Likeness model"),
        ([], "not a Likeness model"),
    ],
)
def test_invalid_model_file_error_names_file_and_cause(save_model, header, message):
    with pytest.raises(UserError, match=f"test.safetensors.*{message}"):
        load_model(str(save_model(header)))


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda tensor: tensor[:1], "wrong shapes in finish.bias"),
        (lambda tensor: tensor * torch.nan, "non-finite values in finish.bias"),
        (lambda tensor: tensor.int(), "is damaged"),
    ],
)
def test_invalid_tensor_is_rejected(save_model, corrupt, message):
    tensors = load_file(SHIPPED_MODELS["cain"])
    tensors["finish.bias"] = corrupt(tensors["finish.bias"])
    with pytest.raises(UserError, match=message):
        load_model(str(save_model({"family": "cain"}, tensors)))


def test_pickled_file_is_rejected(tmp_path):
    path = tmp_path / "model.safetensors"
    torch.save({"x": torch.zeros(1)}, path)
    with pytest.raises(UserError, match="not a Likeness model"):
        load_model(str(path))


@given(st.integers(0, 200), st.integers(0, 255))
def test_corrupt_header_byte_gives_intact_tensors_or_user_error(tmp_path_factory, index, value):
    path = tmp_path_factory.getbasetemp() / "corrupt.safetensors"
    write_weights(path, ModelHeader(family="cain", preset="paper"), {"x": torch.zeros(64)})
    content = bytearray(path.read_bytes())
    content[index] = value
    path.write_bytes(content)
    with contextlib.suppress(UserError):
        assert read_weights(path)[1].popitem()[1].numel() == 64


def test_format_1_header_migrates_and_keeps_stored_keys(save_model):
    stored = {"family": "aem", "preset": "paper", "without": ["decoupler"], "ages": [20, 60]}
    header = read_header(save_model({"format": 1, **stored}))
    assert header.architecture in GENERATORS
    assert json.loads(header.model_dump_json()) == {
        **stored,
        "format": 2,
        "architecture": "aem_paper",
        "card": "",
    }


def test_registry_selects_generator_by_architecture(save_model, monkeypatch):
    monkeypatch.setitem(GENERATORS, "cain_next", lambda ablations: torch.nn.Linear(1, 1, False))
    path = save_model({"family": "cain", "architecture": "cain_next"}, {"weight": torch.ones(1, 1)})
    assert isinstance(load_model(str(path)).generator, torch.nn.Linear)


@pytest.mark.parametrize("name", GENERATOR_FAMILIES)
def test_format_1_model_without_shared_tensors_loads_from_any_path(save_model, name):
    path = save_model({"format": 1, "family": name}, load_file(SHIPPED_MODELS[name]))
    torch.testing.assert_close(
        load_model(str(path)).generator.state_dict(), load_model(name).generator.state_dict()
    )


def test_stored_shared_module_takes_precedence_over_shipped_one(save_model):
    shipped_tensors = load_file(SHARED_WEIGHTS_PATH)
    growth_tensors = {
        name: tensor + 1
        for name, tensor in select_shared_tensors(shipped_tensors, ("growth.",)).items()
    }
    path = save_model({"format": 1, "family": "cain"}, growth_tensors)
    growth_prior = GrowthPrior()
    load_growth_prior_weights(growth_prior, path)
    assert torch.equal(growth_prior.wrinkle_map, growth_tensors["growth.creases"].float())
    torch.testing.assert_close(
        load_face_analyzer(path).state_dict(), load_face_analyzer().state_dict()
    )


@pytest.mark.parametrize(
    ("header", "tensor_name"),
    [
        ({"family": "growth"}, "growth.creases"),
        ({"family": "cain", "preset": "paper"}, "x"),
        ({"family": "cain"}, "guide.mean_shape"),
    ],
)
def test_file_without_complete_face_analyzer_is_rejected(save_model, header, tensor_name):
    with pytest.raises(UserError, match=r"missing tensors guide\."):
        load_face_analyzer(save_model(header, {tensor_name: torch.zeros(75, 2)}))


def test_shipped_weights_total_at_most_60_megabytes():
    sizes = [path.stat().st_size for path in RESOURCE_DIRECTORY.rglob("*.safetensors")]
    assert 0 < sum(sizes) <= 60e6


@pytest.mark.parametrize(
    "path", [*SHIPPED_MODELS.values(), SHARED_WEIGHTS_PATH], ids=lambda path: path.stem
)
def test_shipped_file_embeds_its_card(path):
    card = path.with_suffix(".md").read_text(encoding="utf-8")
    assert read_header(path).card == card
    assert "non-commercial" in card
