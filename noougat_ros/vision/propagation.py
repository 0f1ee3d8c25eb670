"""The name under which the manual offers `Propagator`."""

from noougat_ros.propagation import Propagator

__all__ = ["Propagator"]
