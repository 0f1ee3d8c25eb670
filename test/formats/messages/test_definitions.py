"""The definitions kept here are those of the real packages."""

import json
from pathlib import Path

import pytest
from detector_messages import PACKAGES
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from noougat_ros.formats.detectors.adapters import ADAPTERS
from noougat_ros.formats.detectors.interfaces import INTERFACES
from noougat_ros.formats.messages.definitions import FORECASTS_TYPE, TRACKS_TYPE, definitions

UPSTREAM = dict(line.split() for one in PACKAGES for line in (one / "type_hashes.txt").read_text().splitlines())


@pytest.fixture(scope="module")
def store():
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, text in (definitions() | INTERFACES).items():
        store.register(get_types_from_msg(text, name))
    return store


def test_the_detectors_texts_have_upstreams_type_hashes(store):
    assert {*INTERFACES, *filter(store.types.__contains__, ADAPTERS)} <= UPSTREAM.keys()
    assert {name: store.hash_rihs01(name) for name in UPSTREAM} == UPSTREAM


@pytest.mark.parametrize("name", [*UPSTREAM, TRACKS_TYPE, FORECASTS_TYPE])
def test_the_built_types_have_the_same_hashes(store, name):
    package, _, path = name.partition("/")
    built = Path(pytest.importorskip("ament_index_python").get_package_share_directory(package), f"{path}.json")
    if not built.exists():
        pytest.skip("ROS 2 Humble has no type hashes")
    assert json.loads(built.read_text())["type_hashes"][0]["hash_string"] == store.hash_rihs01(name)
