from types import SimpleNamespace

import pytest
import torch

from engine.models.attributes.skin_detail import create_skin_detail

SCALE = 3
WRINKLE_ROW = 140


def create_detail(blur_px=0.3, ages=(30, 70), scale=SCALE, skin_probability=1.0):
    head = SimpleNamespace(blur_px=blur_px, skin_mask=torch.full((1, 1, 88, 88), skin_probability))
    profile = -0.2 * torch.exp(-(((torch.arange(256) - WRINKLE_ROW) / 2.5) ** 2))
    return create_skin_detail(head, profile[:, None].expand(1, 1, 256, 256), ages, scale)


def test_crease_is_centered_on_wrinkle_and_narrower_than_it():
    overlay = create_detail()
    profile = overlay.maps[0, 0, :, 100:-100].mean(dim=1)
    assert profile.argmin() // SCALE + overlay.box.top == WRINKLE_ROW
    assert profile.min() < -0.04
    assert (profile < profile.min() / 2).sum() <= SCALE


@pytest.mark.parametrize("options", [{"blur_px": 0.9}, {"ages": (70, 30)}, {"scale": 1}])
def test_soft_print_younger_target_and_small_canvas_get_no_detail(options):
    assert create_detail(**options) is None


def test_detail_stays_on_skin():
    assert not create_detail(skin_probability=0.3).maps.any()
