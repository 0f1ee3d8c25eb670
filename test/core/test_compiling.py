"""The kernel cache, on one small kernel in processes of their own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

MODULE = """
from noougat_ros.core.compiling import kernel

@kernel
def double(value):
    return 2 * value
"""
PROGRAM = "from small import double; print(double(21), sum(double.stats.cache_misses.values()))"


@pytest.fixture
def compilations(tmp_path):
    """Runs the kernel, and counts how often it was compiled."""
    (tmp_path / "small.py").write_text(MODULE)

    def run(*prefix, **env):
        path = os.pathsep.join([str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")])
        folders = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "XDG_CACHE_HOME": str(tmp_path / "home")}
        env = os.environ | folders | {"PYTHONPATH": path} | env
        value, count = subprocess.check_output([*prefix, sys.executable, "-c", PROGRAM], cwd=tmp_path, env=env).split()
        assert int(value) == 42
        return int(count)

    return run


def test_a_change_to_a_neighbouring_file_compiles_again(compilations, tmp_path):
    assert compilations() == 1
    (tmp_path / "callee.py").write_text("LIMIT = 1")
    assert compilations() == 1


def test_a_read_only_cache_is_used_and_what_it_lacks_goes_to_the_users_own(compilations, tmp_path):
    assert compilations() == 1
    for folder in (tmp_path / "cache", *(tmp_path / "cache").iterdir()):
        folder.chmod(0o555)
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []  # root may write anywhere
    assert compilations(*bound) == 0
    assert [compilations(*bound, NUMBA_CPU_NAME="generic") for _ in range(2)] == [1, 0]
    assert [len(list((tmp_path / name).rglob("*.bin"))) for name in ("cache", "home")] == [1, 1]


def test_with_nowhere_to_write_it_still_runs(compilations):
    assert compilations(NUMBA_CACHE_DIR="/dev/null/cache", XDG_CACHE_HOME="/dev/null") == 1
