"""The street as the camera sees it, painted from far to near, and as a map."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import cv2
import numpy as np

from noougat_ros.core import Array
from noougat_ros.demo.street import ACTORS, CAMERA, KERBS, Actor, to_pixels
from noougat_ros.formats.colours import Colour

Face = tuple[Any, Colour]  # four corners in the world

_START, _END, _PAVEMENT = -20.0, 260.0, 3.2  # metres
_HAZE, _SKY, _GLASS, _TYRE = (236, 226, 214), (226, 178, 124), (92, 74, 58), (30, 28, 28)
_WALLS = ((150, 176, 208), (116, 134, 184), (196, 202, 206), (160, 196, 216), (176, 166, 152), (128, 152, 190))
_WHEEL = np.array([(math.cos(turn), 0, math.sin(turn)) for turn in np.arange(14) * math.tau / 14])
_TREES = [(x, y) for y in (KERBS[0] - 0.6, KERBS[1] + 0.6) for x in (12, 27, 43, 66, 82, 98, 114, 130, 146, 162)]


def _flat(x1: float, x2: float, y1: float, y2: float, z: float = 0.0) -> list[tuple[float, ...]]:
    return [(x1, y1, z), (x2, y1, z), (x2, y2, z), (x1, y2, z)]


def _along(x1: float, x2: float, y: float, z1: float, z2: float) -> list[tuple[float, ...]]:
    return [(x1, y, z1), (x2, y, z1), (x2, y, z2), (x1, y, z2)]


def _across(x: float, y1: float, y2: float, z1: float, z2: float) -> list[tuple[float, ...]]:
    return [(x, y1, z1), (x, y2, z1), (x, y2, z2), (x, y1, z2)]


def _shade(colour: Colour, light: float) -> Colour:
    blue, green, red = (min(round(part * light), 255) for part in colour)
    return blue, green, red


@cache
def _ground() -> list[Face]:
    right, left = KERBS
    faces: list[Face] = [(_flat(_START, _END, right - _PAVEMENT, left + _PAVEMENT), (166, 170, 174))]
    faces += [(_flat(_START, _END, right - 0.2, left + 0.2), (200, 202, 204))]
    faces += [(_flat(_START, _END, right, left), (96, 92, 90))]
    faces += [(_flat(_START, _END, y - 0.05, y + 0.05), (170, 168, 166)) for y in (-2.1, 5.3)]
    return faces + [(_flat(x, x + 3, 1.63, 1.77), (230, 230, 230)) for x in range(int(_START), int(_END), 8)]


def street_map() -> list[tuple[Array, Colour]]:
    """Dim polygons for a `TopView`."""
    return [(np.array(corners)[:, :2], _shade(colour, 0.5)) for corners, colour in _ground()]


@cache
def _houses() -> list[Face]:
    random, faces = np.random.default_rng(3), list[Face]()
    for y in (KERBS[0] - _PAVEMENT, KERBS[1] + _PAVEMENT):
        far, light = _END, 1.0 if y > 0 else 0.84
        while far > _START:
            bays, floors = int(random.integers(3, 6)), int(random.integers(2, 5))
            near, height, wall = far - 3.2 * bays, 3.1 * floors + 0.8, _WALLS[random.integers(len(_WALLS))]
            faces.append((_across(near, y, y + math.copysign(14, y), 0, height), _shade(wall, 0.74)))
            faces.append((_along(near, far, y, 0, height), _shade(wall, light)))
            faces.append((_along(near, far, y, height - 0.35, height), _shade(wall, 0.62)))
            for bay, floor in np.ndindex(bays, floors):
                x, z = near + 3.2 * bay + 0.9, 3.1 * floor + 1.0
                sill = 0.0 if (bay, floor) == (1, 0) else z
                faces.append((_along(x, x + 1.4, y, sill, z + 1.5), _shade(_GLASS, 1.35)))
            far = near
    return faces


def _vehicle(actor: Actor, centre: Array) -> Iterator[Face]:
    (length, width, height), (x, y, _) = actor.size, centre
    near, far, inner = x - length / 2, x + length / 2, y - math.copysign(width / 2, y)
    right, left, waist = y - width / 2, y + width / 2, 0.58 * height
    facing, van = y > 0, actor.kind == "van"
    yield _flat(near - 0.15, far + 0.1, right - 0.12, left + 0.12), (58, 55, 54)
    for side in (right + 0.02, left - 0.26):
        yield _across(near + 0.45, side, side + 0.24, 0, 0.5), _TYRE
    yield _flat(near, far, right, left, waist), _shade(actor.colour, 1.15)
    yield _along(near, far, inner, 0.24, waist), _shade(actor.colour, 0.78)
    yield _across(near, right, left, 0.24, waist), actor.colour
    for axle in (near + 0.8, far - 0.85):
        for radius, colour in ((0.33, _TYRE), (0.17, (170, 170, 170))):
            rim = (axle, inner, 0.33) + radius * _WHEEL
            yield from ((rim[[0, first, first + 1, first + 2]], colour) for first in range(1, len(rim) - 2))
    foot, slope = near + (0.0 if van else 1.0 if facing else 0.45), 0.1 if van else 0.55
    cabin = np.array(
        [_flat(foot, far - 0.9, right, left, waist), _flat(foot + slope, far - 1.5, right + 0.16, left - 0.16, height)]
    )
    for first, second, light in ((0, 1, 0.78) if facing else (3, 2, 0.78), (0, 3, 1.0)):
        panel = np.array([cabin[0, first], cabin[0, second], cabin[1, second], cabin[1, first]])
        yield panel, _shade(actor.colour, light)
        yield panel.mean(axis=0) + 0.8 * (panel - panel.mean(axis=0)), _GLASS
    for side in (right + 0.06, left - 0.42):
        yield _across(near, side, side + 0.36, waist - 0.24, waist - 0.08), (215, 245, 250) if facing else (40, 40, 200)
    yield _across(near, right, left, 0.24, 0.4), _shade(actor.colour, 0.45)
    yield _across(near, y - 0.24, y + 0.24, 0.45, 0.57), (235, 238, 238)


def _paint_faces(image: Array, faces: Sequence[Face], x: float, corners: Array | None = None) -> None:
    corners = np.array([face[0] for face in faces], float) if corners is None else corners
    outlines = (16 * to_pixels(corners, x).clip(-2e4, 2e4)).astype(np.int32)
    haze = (corners[..., 0].min(axis=1) - x).clip(0, 300)[:, None] / 330
    colours = ((1 - haze) * [face[1] for face in faces] + haze * _HAZE).tolist()
    for row in np.flatnonzero(corners[..., 0].max(axis=1) > x + 1).tolist():
        cv2.fillConvexPoly(image, outlines[row], colours[row], cv2.LINE_AA, 4)


def _paint_limb(image: Array, ends: Any, width: float, colour: Colour, x: float) -> None:
    """A line with round ends, `width` metres thick."""
    first, second = (16 * to_pixels(np.array(ends, float), x)).astype(int).tolist()
    thickness = max(1, round(width * CAMERA.matrix[0, 0] / (ends[0][0] - x)))
    cv2.line(image, first, second, colour, thickness, cv2.LINE_AA, 4)


def _paint_person(image: Array, actor: Actor, time: float, x: float) -> None:
    feet, up = actor.centre(time) * (1, 1, 0), np.array([0, 0, actor.size[2]])
    ahead = np.append(actor.velocity, 0) / math.hypot(*actor.velocity)
    stride, aside = 0.28 * math.sin(6.5 * max(time - actor.leaves, 0)) * ahead, np.array([-ahead[1], ahead[0], 0])
    for side in (-1, 1):
        hip = feet + 0.09 * side * aside
        _paint_limb(image, [hip + 0.5 * up, hip + side * stride + 0.04 * up], 0.14, (70, 52, 44), x)
    _paint_limb(image, [feet + 0.56 * up, feet + 0.76 * up], 0.32, actor.colour, x)
    for side in (-1, 1):
        arm = feet + 0.2 * side * aside
        _paint_limb(image, [arm + 0.79 * up, arm - 0.8 * side * stride + 0.5 * up], 0.09, _shade(actor.colour, 0.8), x)
    _paint_limb(image, [feet + 0.94 * up, feet + 0.945 * up], 0.21, (40, 52, 74), x)
    _paint_limb(image, [feet + 0.905 * up + 0.02 * ahead, feet + 0.92 * up + 0.02 * ahead], 0.17, (150, 182, 226), x)


def _paint_tree(image: Array, at: float, y: float, x: float) -> None:
    _paint_limb(image, [(at, y, 0.1), (at, y, 3.6)], 0.22, (58, 76, 98), x)
    for aside, z, width, light in ((0.7, 4.2, 2.0, 0.8), (-0.7, 4.3, 2.1, 0.9), (0.1, 5.1, 2.2, 1.05)):
        _paint_limb(image, [(at, y + aside, z)] * 2, width, _shade((82, 146, 96), light), x)


@cache
def _backdrop() -> tuple[Array, list[Face], Array]:
    (width, height), faces = CAMERA.size, _ground() + _houses()
    column = np.linspace(_SKY, _HAZE, round(CAMERA.matrix[1, 2]))
    sky = np.vstack([column, np.tile(_HAZE, (height - len(column), 1))]).astype(np.uint8)
    return np.repeat(sky[:, None], width, axis=1), faces, np.array([face[0] for face in faces], float)


def picture(time: float, x: float) -> Array:
    """What the camera sees from a car at `x`."""
    sky, faces, corners = _backdrop()
    _paint_faces(image := sky.copy(), faces, x, corners)
    things: list[tuple[float, Any]] = [*_TREES, *((actor.centre(time)[0], actor) for actor in ACTORS)]
    for at, thing in sorted(things, key=lambda pair: -pair[0]):
        if at < x + 1.2:
            break
        if not isinstance(thing, Actor):
            _paint_tree(image, at, thing, x)
        elif thing.kind == "person":
            _paint_person(image, thing, time, x)
        else:
            _paint_faces(image, list(_vehicle(thing, thing.centre(time))), x)
    return image
