"""Masks as PNG files, in which each value or colour but the background's is an object."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.errors import InputError

_VOID = 255  # in the palette masks of DAVIS and Pascal VOC: neither object nor background
_WHITE = 0xFFFFFF


@dataclass(frozen=True)
class MaskStyle:
    """How ids are stored: as grey levels, as positions in `palette`, or as colours 0xRRGGBB."""

    palette: bytes = b""
    coloured: bool = False

    def write(self, path: Path, ids: Array) -> None:
        from PIL import Image

        if self.coloured:
            ids = (ids[..., None].astype(np.uint32) >> (16, 8, 0)).astype(np.uint8)
        picture = Image.fromarray(ids)
        if self.palette:
            picture.putpalette(self.palette)
        picture.save(path, "PNG", compress_level=3)


def read_mask(path: Path) -> tuple[Array, MaskStyle]:
    """(height, width) ids, of which 0 is the background. What is transparent is background too."""
    from PIL import Image

    with path.open("rb") as file:
        try:
            picture = Image.open(file, formats=["PNG"])
            picture.load()
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            raise InputError(
                f"{path} is not a whole PNG file. A mask must be one, since JPEG blurs its values"
            ) from error
    if picture.mode == "P":
        return _from_palette(np.array(picture), np.array(picture.convert("RGBA")), bytes(picture.getpalette() or ()))
    if picture.mode.startswith("I"):
        return np.array(picture, np.uint16), MaskStyle()
    return _from_colours(np.array(picture.convert("RGBA")))


def _from_palette(ids: Array, pixels: Array, palette: bytes) -> tuple[Array, MaskStyle]:
    hidden = pixels[..., 3] < 128
    if ids[hidden if hidden.any() else ~pixels[..., :3].any(axis=2)].any():  # an editor has reordered the palette
        return _from_colours(pixels)
    if ((ids > 0) & (ids < _VOID)).any():
        ids[ids == _VOID] = 0
    return ids, MaskStyle(palette)


def _from_colours(pixels: Array) -> tuple[Array, MaskStyle]:
    red, green, blue, alpha = np.moveaxis(pixels.astype(np.uint32), 2, 0)
    ids, hidden = red << 16 | green << 8 | blue, alpha < 128
    if hidden.any():
        ids = np.where(hidden, 0, ids if ids[~hidden].any() else _WHITE)  # black paint on nothing is an object
    if (ids % 0x010101).any():
        return ids, MaskStyle(coloured=True)
    return ids.astype(np.uint8), MaskStyle()
