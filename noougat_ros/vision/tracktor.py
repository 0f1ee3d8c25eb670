"""The name under which the manual offers `Tracktor`."""

from noougat_ros.tracktor.tracker import Tracktor

__all__ = ["Tracktor"]
