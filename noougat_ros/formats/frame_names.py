"""Frame numbers from the names of files that hold one frame each, such as clip_17.txt and 000017.jpg."""

import re
from collections.abc import Sequence
from pathlib import Path

from noougat_ros.formats.box_file import MAX_FRAMES
from noougat_ros.formats.errors import InputError

_ROBOFLOW_ENDING = re.compile(r"_\w{3,4}\.rf\.\w+$")
_NUMBERED = re.compile(r"(.*\D)?(\d{1,30})(\D*)", re.ASCII | re.DOTALL)


def frame_numbers(stems: Sequence[str], source: Path) -> list[int]:
    """The last number in each name. The names must differ in that number alone, as one video's frames do."""
    seen: dict[int, str] = {}
    pattern = None
    for stem in stems:
        if not (found := _NUMBERED.fullmatch(_ROBOFLOW_ENDING.sub("", stem[:255]))):
            raise InputError(f"{source}: the name {stem[:80]!r} has no frame number")
        number, pattern = int(found[2]), pattern or (found[1], found[3])
        if pattern != (found[1], found[3]):
            raise InputError(
                f"{source}: {stems[0][:80]!r} and {stem[:80]!r} differ in more than a frame number. "
                "Keep each video's frames apart"
            )
        if number in seen:
            raise InputError(f"{source}: {seen[number][:80]!r} and {stem[:80]!r} are both frame {number}")
        if number > MAX_FRAMES:
            raise InputError(
                f"{source}: {stem[:80]!r} is past the limit of {MAX_FRAMES:,} frames. "
                "If that is no frame number, pass --images with the images of the same names"
            )
        seen[number] = stem
    return list(seen)


def frames_named(stems: Sequence[str], source: Path, images: Sequence[str]) -> tuple[list[int], bool]:
    """Each name's frame, and whether those count from 0 for certain: they do if `images` has every name."""
    places = {stem: index for index, stem in enumerate(images)}
    if all(stem in places for stem in stems):
        return [places[stem] for stem in stems], True
    return frame_numbers(stems, source), False
