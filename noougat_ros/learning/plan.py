"""The settings of a training run. Importing them needs no torch."""

from dataclasses import dataclass

from noougat_ros.tracking.settings import Settings, setting


@dataclass(frozen=True)
class Plan(Settings):
    """With the data, these decide the weights."""

    adapt: bool = setting(False, "Start from trained weights, not from scratch.")
    rounds: int = setting(100, "Rounds of rollouts and learning.", bounds=(1, 100_000))
    clips: int = setting(200, "Clips in each round.", bounds=(1, 10_000))
    learning_rate: float = setting(3e-3, "Adam's highest step size.", bounds=(0.0, 1.0))
    generated: float = setting(0.12, "Share of clips from generated scenes.", bounds=(0.0, 1.0))
    windowed: float = setting(0.3, "Share of clips that train the hierarchy, not online ALT.", bounds=(0.0, 1.0))
    seed: int = setting(0, "Seeds every random choice.", bounds=(0, 2**31 - 1))
