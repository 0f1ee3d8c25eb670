"""The settings of a ready-made detector."""

from dataclasses import dataclass

from noougat_ros.core.settings import Settings, setting


@dataclass(frozen=True)
class ModelSettings(Settings):
    """Which detector runs, and how. The command shares the last three flags with Tracktor."""

    model: str = setting(
        "", "An ONNX file that Ultralytics exported, or a transformers detection model's folder or name on the Hub."
    )
    min_score: float = setting(
        0.1, "Weaker detections are dropped. The tracker makes use of weak ones, so keep it low.", bounds=(0.001, 1.0)
    )
    device: str = setting("auto", "cpu, cuda, cuda:N, or auto for CUDA where there is one.")
    input_size: int = setting(0, "Pixels of the image's shorter side, or 0 for the model's own.", bounds=(0, 4096))
    precision: str = setting("full", "half is float16 on CUDA and bfloat16 on a CPU.", choices=("full", "half"))
