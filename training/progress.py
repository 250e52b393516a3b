"""The counters of a run, which its checkpoint stores."""

from dataclasses import dataclass

from training.config import RunConfig


@dataclass
class TrainingProgress:
    step: int = 0
    sample_count: int = 0
    """Summed over all ranks."""
    seconds: float = 0.0
    """Time spent in training steps; it excludes checkpoints and validation."""

    def compute_fraction(self, config: RunConfig) -> float:
        """Return the completed fraction of `config.minutes` or `config.steps`, at most 1."""
        if config.minutes:
            return min(1.0, self.seconds / 60 / config.minutes)
        assert config.steps
        return min(1.0, self.step / config.steps)
