import torch

from engine.models.aging import AgeCondition
from engine.models.registry import load_model


@torch.no_grad()
def test_folded_cain_gives_the_same_edit_with_fewer_weights():
    generator = load_model("cain").generator
    frames = torch.rand(2, 3, 256, 256, generator=torch.Generator().manual_seed(0))
    latent = generator.encode(frames, torch.ones(2, 1, 256, 256))
    latent.face.head_mask.fill_(1)
    condition = AgeCondition([30, 50], [80, 10], [0, 1])

    def count_weights():
        return sum(layer.weight.numel() for layer in generator.get_quantizable_layers())

    expected, unfolded_weight_count = generator.decode(latent, condition), count_weights()
    generator.fold_layers()
    actual = generator.decode(latent, condition)
    assert count_weights() < unfolded_weight_count
    assert expected.tones.abs().max() > 0.05
    torch.testing.assert_close(actual.tones, expected.tones, atol=1e-5, rtol=0)
    torch.testing.assert_close(actual.detail_gain, expected.detail_gain, atol=1e-5, rtol=0)
