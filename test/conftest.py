import os
from pathlib import Path

import pytest

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    if not os.environ.get("NOOUGAT_DATA"):
        pytest.skip("NOOUGAT_DATA is unset, so there is no real data to test on")
    return Path(os.environ["NOOUGAT_DATA"]).resolve(strict=True)
