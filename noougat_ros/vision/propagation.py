"""The name under which the manual offers `Propagator`. Without the extra, importing it says what to install."""

from noougat_ros.vision.extra import require

require("Label propagation", "timm", "transformers")

from noougat_ros.propagation.propagator import Propagator  # noqa: E402

__all__ = ["Propagator"]
