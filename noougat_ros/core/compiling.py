"""Numba compilation, with a cache that survives upgrades, power cuts and read-only installs."""

import hashlib
import importlib
import inspect
import os
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np


def _import_numba() -> Any:
    """Numba fails beside the old `coverage` that colcon brings on Ubuntu, and only NUMBA_JIT_COVERAGE needs any."""
    if os.environ.get("NUMBA_JIT_COVERAGE"):
        return importlib.import_module("numba")
    modules: dict[str, Any] = sys.modules
    before = {name: modules[name] for name in modules.keys() & {"coverage"}}
    modules["coverage"] = None
    try:
        return importlib.import_module("numba")
    finally:
        del modules["coverage"]
        modules.update(before)


numba = _import_numba()
_NullCache: Any = numba.core.caching.NullCache
_Listener: Any = numba.core.event.Listener

F = TypeVar("F", bound=Callable[..., Any])

# Every liberty but assuming finite numbers, which would compile the input checks away.
_OPTIONS = {"fastmath": {"contract", "reassoc", "arcp", "nsz"}, "error_model": "numpy", "nogil": True}
_VERSIONS = sys.implementation.cache_tag, sys.abiflags, numba.__version__, np.__version__
_CHECKSUM_SIZE = hashlib.sha256().digest_size


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK)  # noqa: PTH112 (Path's can raise)


def cache_folders() -> list[Path]:
    """Where kernels are looked for. The user's own folder takes what a read-only NUMBA_CACHE_DIR lacks."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (Path's can raise)
    own = Path(home, "noougat_ros")
    chosen = Path(os.environ.get("NUMBA_CACHE_DIR") or own)
    return [chosen] if chosen == own or _is_writable(chosen) else [chosen, own]


def writable_cache() -> Path | None:
    """Where a newly compiled kernel is kept, if anywhere."""
    return next(filter(_is_writable, cache_folders()), None)


@cache
def _source_hash(source_folder: Path) -> str:
    """Of all that a kernel in this folder may call."""
    folders = dict.fromkeys((source_folder, Path(__file__).parent, Path(__file__).parents[1] / "tracking"))
    sources = b"".join(path.read_bytes() for folder in folders for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:16]


class KernelCache(_NullCache):
    """One file for each signature and processor, which starts with a checksum.

    Numba's own cache runs damaged machine code, passes over a folder that it cannot write to, and misses changes to
    callees in other files.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._folder = _source_hash(Path(inspect.getfile(function)).parent)
        self._name = f"{function.__module__}.{function.__name__}-{function.__code__.co_firstlineno}"

    def _file(self, signature: Any, context: Any) -> Path:
        arguments, _ = numba.core.sigutils.normalize_signature(signature)
        key = repr((_VERSIONS, context.codegen().magic_tuple(), [str(kind) for kind in arguments]))
        return Path(self._folder, f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.bin")

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for folder in cache_folders():
            try:
                stored = (folder / self._file(signature, context)).read_bytes()
            except OSError:
                continue
            checksum, data = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
            if hashlib.sha256(data).digest() == checksum:
                return numba.core.compiler.CompileResult._rebuild(context, *pickle.loads(data))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        folder = writable_cache()
        if not folder or compiled.lifted or compiled.library.has_dynamic_globals:  # those hold this process's addresses
            return
        data = numba.core.serialize.dumps(compiled._reduce())
        path = folder / self._file(signature, compiled.target_context)
        unfinished = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            path.parent.mkdir(exist_ok=True)
            unfinished.write_bytes(hashlib.sha256(data).digest() + data)
            unfinished.replace(path)
        except OSError:  # a full disk must not stop tracking
            with suppress(OSError):
                unfinished.unlink()


class NotCached(BaseException):
    """It is no Exception, which Numba would take for a typing error."""


class _CompileRefusal(_Listener):
    def on_start(self, compilation: Any) -> None:
        if isinstance(compilation.data["dispatcher"]._cache, KernelCache):
            raise NotCached

    def on_end(self, compilation: Any) -> None:
        pass


@contextmanager
def cached_only() -> Iterator[None]:
    """Raise NotCached where a kernel would be compiled."""
    with numba.core.event.install_listener("numba:compile", _CompileRefusal()):
        yield


def kernel(function: F) -> F:
    """Compile on first use and keep the machine code in the cache."""
    dispatcher = numba.njit(function, **_OPTIONS)
    if not function.__closure__:  # its values would be compiled in
        dispatcher._cache = KernelCache(function)
    return dispatcher


def blank(count: int, dtype: np.dtype[Any]) -> Any:
    """Zeroed records for a kernel to fill, made without a walk over their fields.

    `np.zeros` takes that walk. So does each later call with an array that a kernel has returned, whose dtype is a copy.
    """
    return np.ndarray(count, dtype, bytearray(count * dtype.itemsize))


def subroutine(function: F) -> F:
    """A function that only kernels call. It needs no entry from Python, so it compiles sooner.

    It is always inlined, which lets the compiler drop the reference counting of the arrays that it is passed.
    """
    return numba.njit(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)
