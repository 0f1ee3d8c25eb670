"""A picture of colour bars, as the fields of a sensor_msgs/Image in each encoding."""

import cv2
import numpy as np

COLOURS = [(200, 40, 40), (40, 200, 40), (40, 40, 200), (60, 180, 220)]
ENCODINGS = [
    *("bgr8", "rgb8", "bgra8", "rgba8", "rgb16", "mono8", "mono16", "8UC3"),
    *("yuv422", "yuv422_yuy2", "nv21", "bayer_rggb8", "bayer_bggr8", "bayer_gbrg8", "bayer_grbg16"),
]


def picture(size=(320, 240)):
    return cv2.resize(np.array([COLOURS], np.uint8), size, interpolation=cv2.INTER_NEAREST)


def encoded(encoding, padding=0, size=(320, 240), big_endian=False):
    pixels = _pixels(encoding, picture(size))
    if encoding.endswith("16"):
        pixels = (pixels.astype(np.uint16) * 256 + 128).astype(">u2" if big_endian else "<u2")
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    fields = {"width": size[0], "height": size[1], "step": rows.shape[1], "is_bigendian": int(big_endian)}
    return fields | {"encoding": encoding, "data": rows.tobytes()}


def _pixels(encoding, bgr):
    kind = encoding.removesuffix("16").removesuffix("8")
    if kind == "mono":
        return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    if kind.startswith("bayer_"):
        mosaic = np.empty(bgr.shape[:2], np.uint8)
        for place, letter in enumerate(kind[-4:]):
            cells = np.s_[place // 2 :: 2, place % 2 :: 2]
            mosaic[cells] = bgr[cells][..., "bgr".index(letter)]
        return mosaic
    if kind.startswith(("yuv", "nv")):
        y, u, v = np.moveaxis(bgr @ _TO_YUV + (16.5, 128.5, 128.5), 2, 0).astype(np.uint8)
        even = np.arange(bgr.shape[1]) % 2 == 0
        if kind == "nv21":
            return np.vstack([y, np.where(even, v, u)[::2]])
        return np.dstack([np.where(even, u, v), y][:: 1 if kind == "yuv422" else -1])
    bgra = cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)
    return bgra[..., ["bgra".index(letter) for letter in ("bgr" if kind == "8UC3" else kind)]]


_TO_YUV = np.array([[0.098, 0.439, -0.071], [0.504, -0.291, -0.368], [0.257, -0.148, 0.439]])  # BT.601, from B, G, R
