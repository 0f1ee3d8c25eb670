"""Starting, stopping and the managed lifecycle."""

import contextlib
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from ament_index_python import get_package_prefix
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from ros_rig import PATIENCE, Rig, executable, frame

BOX = [[320, 320, 50, 50]]


def listens_for_signals(process):
    """Python's own start-up, before the script's first line, is out of the node's hands."""
    return psutil.Process(process.pid).num_threads() > 1


@pytest.mark.parametrize(
    ("how", "delay"), [(signal.SIGINT, 0), (signal.SIGTERM, 0.3), (signal.SIGINT, 0.8), (signal.SIGTERM, None)]
)
def test_a_signal_ends_it_cleanly_at_any_moment(how, delay):
    with Rig() as rig:
        if delay is None:
            rig.connect("predicted_detections").send(frame(time.time_ns(), BOX))
        else:
            rig.until(lambda: listens_for_signals(rig.process))
            time.sleep(delay)
        rig.process.send_signal(how)
        rig.process.send_signal(signal.SIGINT)  # an impatient second one
        assert rig.process.wait(PATIENCE) == 0


def test_a_signal_ends_it_while_it_compiles_and_before_it_subscribes(tmp_path):
    with Rig(env={"NUMBA_CACHE_DIR": str(tmp_path)}) as rig:
        rig.until(lambda: "Compiling" in rig.log)
        rig.until(psutil.Process(rig.process.pid).children)
        assert not rig.node.count_subscribers(f"{rig.namespace}/detections")
        (compiler,) = psutil.Process(rig.process.pid).children()
        rig.process.send_signal(signal.SIGINT)
        assert rig.process.wait(PATIENCE) == 0
        with contextlib.suppress(psutil.NoSuchProcess):
            compiler.wait(PATIENCE)
        assert len(list(tmp_path.rglob("*.bin"))) < 10  # it was stopped long before the end


def test_it_is_small_has_no_torch_and_leaves_nothing_behind():
    def files():
        root = Path(get_package_prefix("noougat_ros"))
        return {path: path.stat().st_mtime_ns for path in root.rglob("*") if path.is_file() and path.suffix != ".pyc"}

    before = files()
    with Rig() as rig:
        rig.connect("predicted_detections", "forecasts", "tracks").play(5, lambda _: BOX)
        process = psutil.Process(rig.process.pid)
        assert process.memory_info().rss < 300e6
        assert not [area.path for area in process.memory_maps() if "libtorch" in area.path or "/cv2/" in area.path]
        locks = [Path(file.path) for file in process.open_files() if re.fullmatch(r".*rtps_[0-9a-f]+_el", file.path)]
    assert not [path for path in locks if path.exists()]
    assert files() == before


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ({"lead": -1.0}, "lead must lie between 0 and 1"),
        ({"box_space": "letterbox"}, "needs network_size"),
        ({"weights": "/no/such/folder"}, "/no/such/folder"),
    ],
)
def test_a_bad_parameter_stops_the_start_with_the_reason(parameters, reason):
    with Rig(**parameters) as rig:
        assert rig.process.wait(PATIENCE) == 1
        assert reason in rig.log


def test_a_missing_parameter_file_stops_the_start():
    with Rig("--params-file", "/no/such.yaml") as rig:
        assert rig.process.wait(PATIENCE) == 1
        assert "/no/such.yaml" in rig.log


def test_a_lifecycle_manager_is_obeyed():
    with Rig(autostart=False) as rig:

        def change(name):
            transition = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
            return rig.call(ChangeState, "change_state", transition=transition).success

        def subscribed():
            return rig.node.count_subscribers(f"{rig.namespace}/detections")

        assert rig.call(GetState, "get_state").current_state.label == "unconfigured"
        rig.reported("message", lambda message: "not configured" in message)
        assert not change("ACTIVATE")
        assert rig.set("stamp_offset", -0.25).successful
        assert change("CONFIGURE")
        assert not subscribed()
        assert change("ACTIVATE")
        rig.connect("tracks", "tracked_detections")
        first = rig.send(frame(time.time_ns(), BOX), "tracked_detections").detections[0].id
        rig.until(lambda: rig.last("tracks") and rig.last("tracks").latency >= 0.25)
        assert change("DEACTIVATE")
        rig.until(lambda: not subscribed())
        assert change("ACTIVATE")
        assert rig.connect().send(frame(time.time_ns(), BOX), "tracked_detections").detections[0].id != first
        assert all(map(change, ["DEACTIVATE", "CLEANUP", "CONFIGURE", "ACTIVATE", "ACTIVE_SHUTDOWN"]))
        rig.until(lambda: not subscribed())


def test_the_command_is_installed_too(tmp_path):
    for command in (executable("noougat"), shutil.which("noougat")):
        assert "track" in subprocess.run([command, "--help"], cwd=tmp_path, capture_output=True, text=True).stdout
