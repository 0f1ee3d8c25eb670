"""The name under which the manual offers `Tracktor`."""

from noougat_ros.tracktor import Tracktor

__all__ = ["Tracktor"]
