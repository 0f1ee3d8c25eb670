"""Results appear whole or not at all, and never in the place of an input."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from noougat_ros.formats.errors import OutputError

STANDARD_OUTPUT = Path("/dev/stdout")


def check_output(path: Path, *, inputs: Iterable[Path] = (), overwrite: bool = False) -> None:
    """Raise OutputError if writing `path` would replace an input, or anything else without leave."""
    if not path.exists() or is_stream(path):
        return
    for source in inputs:
        if source.exists() and (path.samefile(source) or path.resolve() in source.resolve().parents):
            raise OutputError(f"{path} is an input, or holds one. Choose another output path")
    if path.is_dir():
        if any(path.iterdir()):
            raise OutputError(f"{path} is a folder that holds files. Choose another output path")
    elif path.stat().st_size and not overwrite:
        raise OutputError(f"{path} exists. Choose another output path, or pass --overwrite")


@contextmanager
def safe_output(path: Path, *, inputs: Iterable[Path] = (), overwrite: bool = False) -> Iterator[Path]:
    """A draft path to write a file or folder at. It becomes `path` when the block ends, and is removed on any error.

    The draft has the same name, in a hidden folder beside `path`. Folders that hold files are never replaced.
    """
    with Draft(path, inputs=inputs, overwrite=overwrite) as draft:
        yield draft.path
        draft.publish()


@contextmanager
def drafted(paths: Mapping[str, Path], inputs: Sequence[Path], overwrite: bool) -> Iterator[dict[str, "Draft"]]:
    """A draft for each of several outputs, by the same keys."""
    with ExitStack() as unfinished:
        yield {
            kind: unfinished.enter_context(Draft(path, inputs=inputs, overwrite=overwrite))
            for kind, path in paths.items()
        }


class Draft:
    """An output in the making. Unless it is published, leaving the `with` block leaves nothing behind."""

    def __init__(self, target: Path, *, inputs: Iterable[Path] = (), overwrite: bool = False) -> None:
        self._inputs, self._overwrite = tuple(inputs), overwrite
        check_output(target, inputs=self._inputs, overwrite=overwrite)
        self.target = self.path = target
        if not is_stream(target):
            home = target.resolve().parent
            try:
                home.mkdir(parents=True, exist_ok=True)
                self.path = Path(tempfile.mkdtemp(prefix=".unfinished-", dir=home), target.name)
            except OSError as error:
                raise OutputError(f"Cannot write in {home}: {error.strerror}") from error

    def __enter__(self) -> "Draft":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self.path != self.target:
            shutil.rmtree(self.path.parent, ignore_errors=True)
        if isinstance(error, OSError) and error.errno and error.filename is None:
            error.filename = str(self.target)  # a failed write does not say which file it was

    def publish(self, *, partial: bool = False) -> Path:
        """Give the draft its name, or NAME.partial.EXT if it is known to lack something. Returns that path."""
        if self.path == self.target:
            return self.target
        target = self.target.with_suffix(".partial" + self.target.suffix) if partial else self.target
        check_output(target, inputs=self._inputs, overwrite=self._overwrite)
        for file in filter(Path.is_file, [self.path, *self.path.rglob("*")]):
            with file.open("rb") as stream:
                os.fsync(stream.fileno())
        self.path.replace(target.resolve())
        return target


def open_text(path: Path) -> TextIO:
    """For writing. Standard output is shared and not opened anew, which would lose its place in a redirected file."""
    if path == STANDARD_OUTPUT:
        return os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    return path.open("a", encoding="utf-8", newline="\n")


def is_stream(path: Path) -> bool:
    """A pipe or device, such as /dev/stdout, is written in place."""
    return path.is_char_device() or path.is_fifo() or path == STANDARD_OUTPUT or path.parent == Path("/dev/fd")
