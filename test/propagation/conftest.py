import pytest
from puppets import QUICK

from noougat_ros.vision.propagation import Propagator


@pytest.fixture(scope="session")
def _shared():
    return Propagator(**QUICK)


@pytest.fixture
def propagator(_shared):
    _shared.reset()
    return _shared
