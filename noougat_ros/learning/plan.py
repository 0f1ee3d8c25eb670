"""The settings of a training run. Importing them needs no torch."""

from dataclasses import dataclass

from noougat_ros.core.settings import Settings, setting

ADAPTING = {"rounds": 6, "learning_rate": 3e-4, "generated": 0.3, "filmed_clips": 60}
"""The defaults that differ when trained weights are adapted."""


@dataclass(frozen=True)
class Plan(Settings):
    """With the data, these decide the weights."""

    adapt: bool = setting(
        False,
        "Start from the shipped weights, or from --weights. Data without ground truth implies it. It changes these "
        "defaults: " + ", ".join(f"{name} {value:g}" for name, value in ADAPTING.items()) + ".",
    )
    new_predictors: bool = setting(
        False,
        "When adapting, train the predictors from nothing, with the step size and filmed_clips of a run from scratch. "
        "It takes a long run to do well.",
    )
    rounds: int = setting(130, "Rounds of rollouts and learning.", bounds=(1, 100_000))
    clips: int = setting(200, "Clips in each round.", bounds=(1, 10_000))
    learning_rate: float = setting(5e-3, "The highest step size.", bounds=(0.0, 1.0))
    generated: float = setting(0.12, "Share of clips from generated scenes.", bounds=(0.0, 1.0))
    encounters: float = setting(
        0.15,
        "Share of clips that are set aside for generated moments with a plain right answer, such as a car that brakes.",
        bounds=(0.0, 1.0),
    )
    windowed: float = setting(0.4, "Share of clips that are tracked in windows, not online.", bounds=(0.0, 1.0))
    motion_clips: int = setting(
        12_000,
        "The most clips for the motion predictor, which gets as many as all the rounds had. With 0, it is not trained.",
        bounds=(0, 50_000),
    )
    filmed_clips: int = setting(
        300,
        "Clips with pictures, for the visual branch. With 0, that of the shipped weights or of --weights is kept.",
        bounds=(0, 2000),
    )
    caution: float = setting(
        0.0,
        "Log-odds taken off the belief that a weak detection is real. Use about 1.5 if no real detector's boxes are "
        "trained on: the simulated one's faint boxes are right more often.",
        bounds=(0.0, 5.0),
    )
    hold_out: float = setting(
        0.0, "Share of each DATA's scenes that are not trained on, but scored at the end.", bounds=(0.0, 0.9)
    )
    seed: int = setting(0, "Seeds every random choice.", bounds=(0, 2**31 - 1))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.motion_clips and (self.new_predictors or not self.adapt):
            raise ValueError("A new motion predictor must be trained, so motion_clips cannot be 0")
