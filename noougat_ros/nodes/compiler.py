"""Compiling in a child process, because Numba never gives back the memory that compiling takes."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from numba.core import event

from noougat_ros.core import no_warning
from noougat_ros.nodes.stopping import Stopper
from noougat_ros.nodes.supervisor import start_child
from noougat_ros.pipeline.pipeline import Pipeline
from noougat_ros.pipeline.settings import PipelineSettings

T = TypeVar("T")


class _NotCached(BaseException):
    pass


class _Refusal(event.Listener):
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].stats.cache_path:  # with nowhere to keep it, a child's work would be lost
            raise _NotCached

    def on_end(self, compilation: Any) -> None:
        pass


def from_cache(make: Callable[[], T], settings: PipelineSettings, say: Callable[[str], object]) -> T:
    """The result of `make`, which makes a pipeline. If its kernels are not in the cache, a child puts them there."""
    try:
        with event.install_listener("numba:compile", _Refusal()):
            return make()
    except _NotCached:
        say("Compiling the tracker, which takes about half a minute after each install")
    with start_child("compiler", str(settings.windows.window), str(int(settings.use_images))) as child:
        child.wait()
    return make()


if __name__ == "__main__":
    Stopper.of_child()
    settings = PipelineSettings.of({"window": int(sys.argv[1]), "use_images": sys.argv[2] == "1"})
    Pipeline(settings, lambda: 1, no_warning)
