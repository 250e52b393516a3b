import pytest
import torch

from engine.models.munit.layers import Cbam, DynamicInstanceNorm


def test_din_predicts_affine_parameters_from_unnormalized_mean():
    norm = DynamicInstanceNorm(channels=1)
    with torch.no_grad():
        norm.affine_predictor.weight.copy_(torch.tensor([[0.5], [2.0]]))
        norm.affine_predictor.bias.zero_()
    # The mean is 4 and the standard deviation is 2, so the weight is 1 + 2 and the bias is 8.
    output = norm(torch.tensor([[[[2.0, 6.0]]]]))
    assert output.flatten().tolist() == pytest.approx([5, 11], abs=1e-3)


def test_cbam_applies_channel_attention_before_spatial_attention():
    torch.manual_seed(0)
    cbam = Cbam(channels=16)
    features = torch.randn(2, 16, 5, 6)
    logits = cbam.channel_mlp(features.mean((2, 3))) + cbam.channel_mlp(features.amax((2, 3)))
    attended = features * logits.sigmoid()[..., None, None]
    pooled_channels = torch.stack([attended.mean(1), attended.amax(1)], dim=1)
    expected = attended * cbam.spatial_conv(pooled_channels).sigmoid()
    torch.testing.assert_close(cbam(features), expected)
