import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from engine.ages import KNOT_AGES, encode_age
from engine.faces.landmarks import CHIN, DENSE_LANDMARK_COUNT, LEFT_IRIS, RIGHT_CHEEK
from engine.models.growth_prior import FRAME_CENTER_PX, compute_table_weights
from engine.models.registry import load_model
from engine.rendering.edit import Edit


@pytest.fixture(scope="module")
def growth_prior():
    return load_model("cain").generator.growth_prior


@given(st.integers(0, 1), st.floats(1, 90), st.floats(1, 90))
def test_flow_matches_mean_landmarks_and_has_positive_jacobian(
    growth_prior, sex_index, from_age, to_age
):
    age_codes = torch.from_numpy(encode_age([[from_age], [to_age]]))
    mean_landmarks = growth_prior.mean_landmarks[sex_index, :, :DENSE_LANDMARK_COUNT]
    source_points, target_points = torch.tensordot(age_codes, mean_landmarks, 1) + FRAME_CENTER_PX
    source_weights, target_weights = (
        compute_table_weights(torch.tensor([sex_index]), age_code) for age_code in age_codes
    )
    flow = growth_prior.compute_flow(source_points, source_weights, target_weights)

    zeros = torch.zeros(1, 3, 1, 1)
    edit = Edit(tones=zeros, detail_gain=zeros, flow=flow)
    offsets = edit.sample_flow(target_points.mT[:, :, None])[:, :, 0].mT
    assert (target_points + offsets - source_points).norm(dim=2).mean() < 0.6
    (du_dy, dv_dy), (du_dx, dv_dx) = torch.gradient(flow[0], spacing=4, dim=(1, 2))
    jacobian_determinant = (1 + du_dx) * (1 + dv_dy) - du_dy * dv_dx
    assert jacobian_determinant.min() > 0.3
    assert not flow[:, :, [0, -1]].any()
    assert not flow[..., [0, -1]].any()


def test_outer_points_are_constant_from_age_24(growth_prior):
    outer_points = growth_prior.mean_landmarks[:, KNOT_AGES.index(24) :, DENSE_LANDMARK_COUNT:]
    assert outer_points.std(dim=1).max() < 1e-3


@pytest.mark.parametrize("sex_index", [0, 1])
def test_face_aspect_ratio_increases_from_age_6_to_24(growth_prior, sex_index):
    def compute_aspect_ratio(age):
        age_code = torch.from_numpy(encode_age(age))
        points = torch.tensordot(age_code, growth_prior.mean_landmarks[sex_index], 1)
        return (points[CHIN, 1] - points[LEFT_IRIS, 1]) / points[RIGHT_CHEEK, 0]

    assert 1.05 < compute_aspect_ratio(24) / compute_aspect_ratio(6) < 1.2
