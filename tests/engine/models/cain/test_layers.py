import torch
import torch.nn.functional as F

from engine.models.cain.layers import CainLayer


def test_cain_layer_matches_equations_3_to_5():
    torch.manual_seed(0)
    layer = CainLayer(channels=3, condition_size=4)
    features = 5 * torch.randn(2, 3, 6, 7) + 2
    group_codes = torch.eye(4)[:2]
    std, mean = torch.std_mean(features, dim=(2, 3), correction=0)
    scale = layer.std_gate(std, group_codes @ layer.class_std.weight.T).sigmoid()
    shift = layer.mean_gate(mean, group_codes @ layer.class_mean.weight.T)
    expected = F.instance_norm(features) * scale[..., None, None] + shift[..., None, None]
    torch.testing.assert_close(layer(features, group_codes), expected, atol=1e-4, rtol=1e-4)
