"""`noougat compile`: fill the kernel cache, by running the other commands on a small generated sequence."""

import argparse
import contextlib
import importlib.util
import io
import tempfile
from pathlib import Path

from noougat_ros.cli import parse
from noougat_ros.cli.console import Exit, say

_FRAMES, _WIDTH, _HEIGHT = 16, 160, 120
_RUNS = {
    "the tracker": ["bag {0}/walk -o {0}/walk.mcap --latency 0.1", "track {0}/walk.mcap -o {0}/online.mcap"],
    "the work on images": ["track {0}/walk.mcap -o {0}/camera.mcap --camera"],
    "windows": ["track {0}/walk -o {0}/windows.txt --window 4 --graph full"],
    "evaluation": ["eval {0}/walk.mcap"],
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "NUMBA_CACHE_DIR names the folder for the kernels. Default: ~/.cache/noougat_ros."


def run(args: argparse.Namespace) -> int:
    from noougat_ros.core.compiling import cache_folders, writable_cache
    from noougat_ros.pipeline.world_topics import compile_world

    folder = cache_folders()[0]
    if writable_cache() != folder:
        raise ValueError(f"{folder} cannot be written to. Set NUMBA_CACHE_DIR to a folder that can")

    def announce(part: str) -> None:
        if not args.quiet:
            say(f"compiling {part}")

    with tempfile.TemporaryDirectory() as home, contextlib.redirect_stdout(io.StringIO()):
        _write_sequence(Path(home, "walk"))
        for part, lines in _RUNS.items():
            announce(part)
            for line in lines:
                command = parse([*(word.format(home) for word in line.split()), "--quiet"])
                if status := command.run(command):
                    return int(status)
    announce("objects in metres")
    compile_world()
    if importlib.util.find_spec("torch"):
        announce("label propagation")
        _propagate()
    print(folder)
    return Exit.OK


def _write_sequence(folder: Path) -> None:
    """Two boxes that pass each other before a textured background. One is missed for a moment."""
    import cv2
    import numpy as np

    for name in ("img1", "det", "gt"):
        (folder / name).mkdir(parents=True)
    image = cv2.resize(np.random.default_rng(0).integers(0, 256, (15, 20, 3), np.uint8), (_WIDTH, _HEIGHT))
    truth, detections = [], []
    for frame in range(1, _FRAMES + 1):
        cv2.imwrite(str(folder / f"img1/{frame:06d}.jpg"), np.roll(image, frame, axis=1))
        for identity, box in enumerate((f"{20 + 2 * frame},10,20,40", f"{100 - 2 * frame},60,20,40"), 1):
            truth.append(f"{frame},{identity},{box},1,1,1\n")
            if (frame, identity) != (6, 1):
                detections.append(f"{frame},-1,{box},0.9\n")
    (folder / "gt/gt.txt").write_text("".join(truth))
    (folder / "det/det.txt").write_text("".join(detections))
    keys = f"frameRate=30\nseqLength={_FRAMES}\nimWidth={_WIDTH}\nimHeight={_HEIGHT}\n"
    (folder / "seqinfo.ini").write_text(f"[Sequence]\n{keys}")


def _propagate() -> None:
    """Its kernels alone, since the command would need a backbone's weights."""
    import numpy as np
    import torch

    from noougat_ros.propagation.affinity import strongest
    from noougat_ros.propagation.edges import snapped

    strongest(torch.ones(4, 4, 2), torch.ones(4, 4, 1, 2), 1, 1)
    snapped(np.full((8, 8), 0.5, np.float32), np.zeros((8, 8, 3), np.uint8), 4.0)
