"""The interface of generators that translate a face to the other sex, given a style vector."""

from abc import abstractmethod
from dataclasses import dataclass

from torch import Tensor

from engine.models.aging import AgeCondition
from engine.models.base import Generator, Latent
from engine.models.munit.domains import Domains
from engine.rendering.edit import Edit


@dataclass(frozen=True, eq=False)
class TranslatorLatent(Latent):
    encoder_input: Tensor
    """The input of the content and style encoders, (N, C, H, W)."""


class SexTranslator[L: TranslatorLatent](Generator[L]):
    domains: Domains

    @abstractmethod
    def create_edit(self, latent: L, decoder_output: Tensor, condition: AgeCondition) -> Edit:
        """Return the edit for `decoder_output`. `condition` holds the source sex and the age."""

    @abstractmethod
    def apply_decoder_output(self, latent: L, decoder_output: Tensor) -> Tensor:
        """Return the `encoder_input` of the face after `decoder_output` is applied to it."""

    def extract_style(self, latent: L, sex_index: int) -> Tensor:
        return self.domains.get_domain(sex_index).encode_style(latent.encoder_input)

    def extract_content(self, latent: L, sex_index: int) -> Tensor:
        """Return the content code. It is independent of style and age, so callers can cache it."""
        return self.domains.get_domain(sex_index).encode_content(latent.encoder_input)

    def translate_content(
        self, latent: L, content: Tensor, sex_index: int, age: float, style: Tensor
    ) -> Edit:
        """Return the edit from `SEXES[sex_index]` to the other sex, at `age`."""
        decoder_output = self.domains.get_domain(1 - sex_index).decode(content, style)
        batch_size = len(decoder_output)
        ages = [age] * batch_size
        condition = AgeCondition(from_age=ages, to_age=ages, sex=[sex_index] * batch_size)
        return self.create_edit(latent, decoder_output, condition)

    def create_presentation_edit(
        self, latent: L, content: Tensor, sex_index: int, age: float, style: Tensor
    ) -> Edit:
        """Return the edit that the pipeline renders. Evaluation measures `translate_content`."""
        return self.translate_content(latent, content, sex_index, age, style)
