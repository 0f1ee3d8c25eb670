"""The node on machines as people have them: old packages, a damaged cache, and YAML's own ideas."""

import os
import shutil
import subprocess
import sys
import time

import pytest
from ros_rig import PATIENCE, Rig, executable, frame

from noougat_ros import Tracker
from noougat_ros.core.compiling import cache_folders

BOX = [[100, 200, 40, 100]]


def with_module(folder, name, source):
    (folder / f"{name}.py").write_text(source)
    return {"PYTHONPATH": os.pathsep.join([str(folder), *filter(None, [os.environ.get("PYTHONPATH")])])}


def tracks_a_box(rig):
    rig.connect("tracks").send(frame(time.time_ns(), BOX), "tracks")
    return rig.until(lambda: any(message.tracks for message in rig.messages("tracks")))


def test_it_starts_beside_a_coverage_that_lacks_what_numba_expects(tmp_path):
    with Rig(env=with_module(tmp_path, "coverage", "__version__ = '6.2'")) as rig:
        assert tracks_a_box(rig)


@pytest.mark.parametrize("program", ["library", "node", "command"])
def test_an_import_that_fails_shows_its_cause(program, tmp_path):
    (tmp_path / "det.txt").write_text("1,-1,100,200,40,100,0.9\n")
    command = {
        "library": [sys.executable, "-c", "from noougat_ros import Tracker"],
        "node": [executable()],
        "command": [executable("noougat"), "track", "det.txt", "-o", "-"],
    }[program]
    env = os.environ | with_module(tmp_path, "llvmlite", "import os; os.long_gone")
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 1
    assert "has no attribute 'long_gone'" in done.stderr.splitlines()[-1]


def test_damaged_kernels_are_rebuilt(tmp_path):
    Tracker()  # fills the cache, which is then copied as links
    cache = shutil.copytree(cache_folders()[0], tmp_path / "cache", copy_function=os.symlink)
    damages = {
        "begin_each": lambda data: b"",
        "_age": lambda data: data[:4096] + bytes(4096) + data[8192:],
    }
    for name, damage in damages.items():
        paths = list(cache.glob(f"*/*.{name}-*.bin"))
        assert paths
        for path in paths:
            data = path.read_bytes()
            path.unlink()
            path.write_bytes(damage(data))
    damaged = {path: path.read_bytes() for path in cache.glob("*/*.bin") if not path.is_symlink()}
    with Rig(env={"NUMBA_CACHE_DIR": str(cache)}) as rig:
        assert tracks_a_box(rig)
    assert sum(path.read_bytes() != data for path, data in damaged.items()) == len(damages)


def test_a_bare_off_is_off(tmp_path):
    names = "catch_up", "appearance", "camera_compensation"
    (tmp_path / "mine.yaml").write_text("/**:\n  ros__parameters:\n" + "".join(f"    {name}: off\n" for name in names))
    with Rig("--params-file", str(tmp_path / "mine.yaml")) as rig:
        assert tracks_a_box(rig)
        for name in names:
            assert rig.set(name, "off").successful
            assert rig.set(name, False).successful
        assert "must be text" in rig.set("weights", False).reason
