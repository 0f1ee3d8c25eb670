"""Running the `noougat` command, in this process or in one of its own."""

import contextlib
import io
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from bags import mot_text

from noougat_ros.cli import main

COMMAND = [sys.executable, "-m", "noougat_ros.cli"]
ROOT = Path(__file__).parents[1]


class Result(NamedTuple):
    status: int
    said: str


def noougat(*words):
    with contextlib.redirect_stderr(io.StringIO()) as said:
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
    return Result(status, said.getvalue())


def tracked(source, output, *flags):
    """The rows from a run that must succeed."""
    result = noougat("track", source, "-o", output, *flags)
    assert result.status == 0, result.said
    return rows(output)


def rows(path):
    return np.loadtxt(path, delimiter=",", ndmin=2)


def write_sequence(folder, frames, rate=25, size=(640, 480)):
    (folder / "det").mkdir(parents=True)
    (folder / "det/det.txt").write_text(mot_text(frames))
    keys = f"frameRate={rate}\nseqLength={len(frames)}\nimWidth={size[0]}\nimHeight={size[1]}\n"
    (folder / "seqinfo.ini").write_text(f"[Sequence]\nimDir=img1\n{keys}")
    return folder


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
