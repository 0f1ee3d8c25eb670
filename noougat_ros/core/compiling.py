"""Numba compilation, with a cache that survives upgrades and read-only installs."""

import hashlib
import inspect
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np

_jit: Any = numba.njit

F = TypeVar("F", bound=Callable[..., Any])

# Every liberty but assuming finite numbers, which would compile the input checks away.
_OPTIONS = {"fastmath": {"contract", "reassoc", "arcp", "nsz"}, "error_model": "numpy", "nogil": True}


@cache
def _cache_folder(source_folder: Path) -> str:
    """Numba misses changes to a kernel's callees in other files, so the folder is named after all that it may call."""
    folders = dict.fromkeys((source_folder, Path(__file__).parent, Path(__file__).parents[1] / "tracking"))
    sources = b"".join(path.read_bytes() for folder in folders for path in sorted(folder.glob("*.py")))
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (Path's can raise)
    root = os.environ.get("NUMBA_CACHE_DIR") or Path(home, "noougat_ros")
    return str(Path(root, hashlib.sha256(sources).hexdigest()[:16]))


def kernel(function: F) -> F:
    """Compile on first use and keep the machine code in the user's cache folder."""
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, _cache_folder(Path(inspect.getfile(function)).parent)
    try:
        return _jit(function, cache=True, **_OPTIONS)
    except RuntimeError:  # nowhere to write
        return _jit(function, **_OPTIONS)
    finally:
        config.CACHE_DIR = previous


def blank(count: int, dtype: np.dtype[Any]) -> Any:
    """Zeroed records for a kernel to fill, made without a walk over their fields.

    `np.zeros` takes that walk. So does each later call with an array that a kernel has returned, whose dtype is a copy.
    """
    return np.frombuffer(bytearray(count * dtype.itemsize), dtype)


def subroutine(function: F) -> F:
    """A function that only kernels call. It needs no entry from Python, so it compiles sooner.

    It is always inlined, which lets the compiler drop the reference counting of the arrays that it is passed.
    """
    return _jit(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)
