import pickle
import zipfile
from fractions import Fraction

import pytest
import torch
from facenet_pytorch import InceptionResnetV1

from engine.errors import UserError
from engine.io.hashing import hash_file
from training.pretrained import facenet


@pytest.fixture(params=["zip", "legacy"])
def save_checkpoint(request, tmp_path):
    """Return a function that saves a state dict in each `torch.save` format."""
    path = tmp_path / "facenet.pt"
    is_zip = request.param == "zip"

    def save_state_dict(state_dict):
        torch.save(state_dict, path, _use_new_zipfile_serialization=is_zip)
        assert zipfile.is_zipfile(path) == is_zip
        return path

    yield save_state_dict
    path.unlink()  # A full checkpoint is 94 MB, and pytest retains temporary directories.


def test_checkpoint_with_pinned_hash_loads_without_classifier(save_checkpoint, monkeypatch):
    state_dict = InceptionResnetV1(classify=True, num_classes=10).state_dict()
    path = save_checkpoint(state_dict)
    monkeypatch.setattr(facenet, "SHA256", hash_file(path))
    loaded = facenet.load_facenet(path).state_dict()
    assert state_dict.keys() - loaded.keys() == {"logits.weight", "logits.bias"}
    assert all(torch.equal(tensor, state_dict[name]) for name, tensor in loaded.items())


def test_checkpoint_with_other_hash_is_rejected_before_unpickling(save_checkpoint, monkeypatch):
    path = save_checkpoint({"weight": torch.zeros(1)})
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("torch.load was called."))
    with pytest.raises(UserError, match=f"not FaceNet's published.*{hash_file(path)}"):
        facenet.load_facenet(path)


def test_checkpoint_with_pinned_hash_cannot_import_other_classes(save_checkpoint, monkeypatch):
    path = save_checkpoint({"weight": Fraction(1, 2)})
    monkeypatch.setattr(facenet, "SHA256", hash_file(path))
    with pytest.raises(pickle.UnpicklingError, match=r"fractions\.Fraction is not allowed"):
        facenet.load_facenet(path)
