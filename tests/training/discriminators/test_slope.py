import torch

from training.discriminators.slope import PaperDiscriminator, SlopeLayer


def test_slope_layer_matches_equation_8():
    layer = SlopeLayer(1, 2)
    with torch.no_grad():
        layer.slope.weight.copy_(torch.tensor([[0.0, 50.0]]))
        layer.bias.weight.copy_(torch.tensor([[1.0, -1.0]]))
    features = torch.tensor([[[[2.0, 6.0]]]]).repeat(2, 1, 1, 1)
    # The mean is 4, the slopes are 1.5 and 2, and the biases are 1 and -1.
    assert layer(features, torch.eye(2)).flatten().tolist() == [2, 8, -1, 7]


def test_paper_discriminator_scores_depend_on_condition_despite_instance_norm():
    torch.manual_seed(0)
    scores = PaperDiscriminator(2)(torch.rand(1, 3, 64, 64).repeat(2, 1, 1, 1), torch.eye(2))
    assert (scores[0] - scores[1]).abs().mean() > 0.02
