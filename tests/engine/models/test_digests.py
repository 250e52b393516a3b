import shutil

import pytest

from engine.models import digests, shared_tensors
from engine.models.digests import compute_format_1_digest, compute_model_digest
from engine.models.library import SHIPPED_MODELS, add_model, find_model_by_digest
from engine.models.serialization import read_weights, write_weights

RELEASED_FILE_DIGESTS = {
    "cain-v1": "1b3ea51ae09e6015008bee3c92892949af7a22352b449ad99f482fb8098a59b0",
    "aem": "9bb5f9046331b50541b5906a8403cba3eff9790211b24cb4c26247bb73fe59a0",
    "munit-v1": "123c6b289c506b8d677fedea28342ffb85f7967ad052c919ff25ca9a39e7564c",
}


@pytest.fixture
def write_modified_copy(tmp_path):
    def write(source_path=SHIPPED_MODELS["aem"], tensor_name=None, **header_changes):
        """Write a copy that embeds the shared tensors, adding 1 to the tensor `tensor_name`."""
        header, tensors = read_weights(source_path)
        if tensor_name:
            tensors[tensor_name] = tensors[tensor_name] + 1
        path = tmp_path / "copy.safetensors"
        write_weights(path, header.model_copy(update=header_changes), tensors)
        return path

    return write


def test_digest_ignores_card_and_location_of_shared_tensors(write_modified_copy):
    path = write_modified_copy(card="Edited")
    assert compute_model_digest(path) == compute_model_digest(SHIPPED_MODELS["aem"])


@pytest.mark.parametrize(
    "change",
    [
        {"tensor_name": "painter.bias"},
        {"tensor_name": "growth.creases"},
        {"architecture": "aem_next"},
        {"ablations": ("decoupler",)},
        {"age_range": (20, 60)},
    ],
    ids=str,
)
def test_digest_covers_tensors_and_header_settings(write_modified_copy, change):
    path = write_modified_copy(**change)
    assert compute_model_digest(path) != compute_model_digest(SHIPPED_MODELS["aem"])


def test_digest_covers_shipped_shared_file(write_modified_copy, monkeypatch):
    original_digest = compute_model_digest(SHIPPED_MODELS["aem"])
    shared_path = write_modified_copy(shared_tensors.SHARED_WEIGHTS_PATH, "guide.mean_shape")
    monkeypatch.setattr(shared_tensors, "SHARED_WEIGHTS_PATH", shared_path)
    assert compute_model_digest(SHIPPED_MODELS["aem"]) != original_digest
    assert find_model_by_digest(RELEASED_FILE_DIGESTS["aem"]) is None


def test_new_renderer_version_invalidates_digests_of_both_formats(monkeypatch):
    path = SHIPPED_MODELS["aem"]
    earlier_digests = [compute_model_digest(path), compute_format_1_digest(path)]
    assert list(map(find_model_by_digest, earlier_digests)) == ["aem", "aem"]
    monkeypatch.setattr(digests, "RENDERER_VERSION", digests.RENDERER_VERSION + 1)
    assert list(map(find_model_by_digest, earlier_digests)) == [None, None]


def test_tensors_are_hashed_again_only_after_file_changes(write_modified_copy, monkeypatch):
    path = write_modified_copy()
    original_digest = compute_model_digest(path)
    with monkeypatch.context() as patch:
        patch.setattr(digests, "deserialize", lambda _: pytest.fail("cache miss"))
        assert compute_model_digest(path) == original_digest
    write_modified_copy(tensor_name="painter.bias")
    assert compute_model_digest(path) != original_digest


@pytest.mark.parametrize(("name", "file_digest"), RELEASED_FILE_DIGESTS.items())
def test_released_file_digest_resolves_to_shipped_model(name, file_digest):
    assert find_model_by_digest(file_digest) == name


def test_importing_installed_file_returns_existing_model(tmp_path):
    assert add_model(shutil.copyfile(SHIPPED_MODELS["aem"], tmp_path / "copy"), "Copy") == "aem"
