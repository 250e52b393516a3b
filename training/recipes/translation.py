"""MUNIT's bidirectional translation and its reconstruction losses (equations 6 to 8)."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models.munit.base import SexTranslator, TranslatorLatent
from engine.render_parameters import STYLE_SIZE
from training.recipes.base import Losses


@dataclass(frozen=True)
class Translation:
    """Each tensor is in the order of the source batch: female sources, then male sources."""

    source_contents: Tensor
    source_styles: Tensor
    target_styles: Tensor
    """Sampled from the standard normal prior."""
    decoder_output: Tensor
    translated_input: Tensor
    """The translated faces in the encoders' input format."""
    losses: Losses


def translate_batch[L: TranslatorLatent](generator: SexTranslator[L], latent: L) -> Translation:
    """Translate each face to the other sex. The batch's first half must be the female faces."""
    source_domains = generator.domains.female, generator.domains.male
    target_domains = source_domains[::-1]
    inputs = latent.encoder_input

    sources = list(zip(source_domains, inputs.chunk(2), strict=True))
    contents = [domain.encode_content(half) for domain, half in sources]
    source_styles = [domain.encode_style(half) for domain, half in sources]
    source_codes = zip(source_domains, contents, source_styles, strict=True)
    reconstruction = generator.apply_decoder_output(
        latent,
        torch.cat([domain.decode(content, style) for domain, content, style in source_codes]),
    )

    target_styles = torch.randn(len(inputs), STYLE_SIZE, device=inputs.device)
    target_codes = zip(target_domains, contents, target_styles.chunk(2), strict=True)
    decoder_output = torch.cat(
        [domain.decode(content, style) for domain, content, style in target_codes]
    )
    translated_input = generator.apply_decoder_output(latent, decoder_output)
    targets = list(zip(target_domains, translated_input.chunk(2), strict=True))
    recovered_contents = torch.cat([domain.encode_content(half) for domain, half in targets])
    recovered_styles = torch.cat([domain.encode_style(half) for domain, half in targets])

    source_contents = torch.cat(contents).float()
    return Translation(
        source_contents=source_contents,
        source_styles=torch.cat(source_styles),
        target_styles=target_styles,
        decoder_output=decoder_output,
        translated_input=translated_input,
        # Equation 4 sums the two directions, which is twice their mean.
        losses={
            "reconstruction": 2 * F.l1_loss(reconstruction, inputs),
            "content": 2 * F.l1_loss(recovered_contents.float(), source_contents),
            "style": 2 * F.l1_loss(recovered_styles, target_styles),
        },
    )
