"""Stable identities and timestamped forecasts from any detector's boxes.

from noougat_ros import Tracker

tracker = Tracker(image_size=(1920, 1080))
tracks = tracker.update(12.0, [[100, 200, 140, 300]], [0.9], ["person"])
ahead = tracker.forecast(12.1)
"""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

__path__ = pkgutil.extend_path(__path__, __name__)  # a checkout finds the generated noougat_ros.msg
