"""seqinfo.ini, which describes a MOTChallenge sequence."""

import configparser
import math
from pathlib import Path
from typing import NamedTuple

from noougat_ros.formats.box_file import MAX_FRAMES
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.table import read_text


class SequenceInfo(NamedTuple):
    """None for what the file does not state. `images` is the name of their folder."""

    rate: float | None
    size: tuple[int, int] | None
    length: int | None
    images: str


def read_info(path: Path) -> SequenceInfo:
    """The file need not exist."""
    info = _keys(path)

    def number(key: str, limit: float) -> float | None:
        try:
            value = float(info[key.lower()].replace(",", "."))
        except KeyError:
            return None
        except ValueError:
            value = math.nan
        if not 0 < value <= limit or (key != "frameRate" and value % 1):
            kind = "a number" if key == "frameRate" else "a whole number"
            raise InputError(f"{path}: {key} must be {kind} above 0, up to {limit:,}, found {info[key.lower()]!r}")
        return value

    width, height, length = number("imWidth", 100_000), number("imHeight", 100_000), number("seqLength", MAX_FRAMES)
    size = (int(width), int(height)) if width and height else None
    return SequenceInfo(number("frameRate", 100_000), size, int(length) if length else None, info.get("imdir", "img1"))


def _keys(path: Path) -> dict[str, str]:
    """The keys of seqinfo.ini in lower case, whatever its section is called."""
    if not path.exists():
        return {}
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        parser.read_file(map(str.strip, read_text(path).split("\n")), source=str(path))
    except configparser.Error as error:
        raise InputError(" ".join(str(error).split())) from error
    return {key: value.strip("\"'") for section in parser.values() for key, value in section.items()}
