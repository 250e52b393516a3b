import pytest
import torch
from torch import nn

from engine.models.quantization import Int8Conv2d, quantize_layers

pytestmark = pytest.mark.skipif(
    not torch.cpu.get_capabilities().get("avx2"), reason="The int8 kernels need AVX2."
)


@pytest.fixture(autouse=True)
def disable_gradients():
    with torch.no_grad(), torch.random.fork_rng([]):
        torch.manual_seed(0)
        yield


@pytest.mark.parametrize(("low", "high"), [(-1, 5), (2, 3), (-300, -100), (0, 0)])
def test_int8_convolution_approximates_float32(low, high):
    layer = nn.Conv2d(32, 16, 3, padding=1)
    features = low + (high - low) * torch.rand(2, 32, 9, 7)
    expected = layer(features)
    assert (Int8Conv2d(layer)(features) - expected).abs().max() < 0.02 * expected.abs().max()


def test_maximum_weights_and_inputs_do_not_saturate():
    layer = nn.Conv2d(32, 16, 3, padding=1, bias=False)
    layer.weight.fill_(1)
    features = torch.ones(1, 32, 8, 8)
    torch.testing.assert_close(Int8Conv2d(layer)(features), layer(features))


def test_only_selected_layers_are_replaced():
    model = nn.Sequential(nn.Conv2d(4, 4, 3), nn.Sequential(nn.Conv2d(4, 4, 3)))
    quantize_layers(model, [model[1][0]])
    assert (type(model[0]), type(model[1][0])) == (nn.Conv2d, Int8Conv2d)
