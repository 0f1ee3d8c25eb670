"""Compiling in a child process, because Numba never gives back the memory that compiling takes."""

import sys
from collections.abc import Callable
from typing import TypeVar

from noougat_ros.core import no_warning
from noougat_ros.core.compiling import NotCached, cache_folders, cached_only, writable_cache
from noougat_ros.nodes.stopping import Stopper
from noougat_ros.nodes.supervisor import start_child
from noougat_ros.pipeline.pipeline import Pipeline
from noougat_ros.pipeline.settings import PipelineSettings

T = TypeVar("T")

_WORLD = "world"


def from_cache(make: Callable[[], T], settings: PipelineSettings, say: Callable[[str], object]) -> T:
    """The result of `make`, which makes a pipeline. If its kernels are not in the cache, a child puts them there."""
    return _compiled(make, say, "a minute", str(settings.windows.window), str(int(settings.use_images)))


def world_from_cache(make: Callable[[], T], say: Callable[[str], object]) -> T:
    """The same for a world pipeline and its topics."""
    return _compiled(make, say, "a minute or two", _WORLD)


def _compiled(make: Callable[[], T], say: Callable[[str], object], duration: str, *arguments: str) -> T:
    try:
        with cached_only():
            return make()
    except NotCached:
        pass
    if writable_cache():
        say(f"Compiling the tracker, which takes about {duration} after each install")
        with start_child("compiler", *arguments) as child:
            child.wait()
    else:  # a child's work would be lost
        say(
            f"Compiling the tracker, as at every start: {cache_folders()[0]} is read-only and lacks kernels for this "
            "install and processor. Run `noougat compile` when the image is built; see docs/install.md"
        )
    return make()


if __name__ == "__main__":
    Stopper.of_child()
    if sys.argv[1] == _WORLD:
        from noougat_ros.pipeline.world_topics import compile_world

        compile_world()
    else:
        from noougat_ros.formats.encoders.annotations import ANNOTATIONS_TYPE
        from noougat_ros.formats.encoders.writer import MessageWriter

        settings = PipelineSettings.of({"window": int(sys.argv[1]), "use_images": sys.argv[2] == "1"})
        Pipeline(settings, lambda: 1, no_warning)
        MessageWriter(ANNOTATIONS_TYPE)
