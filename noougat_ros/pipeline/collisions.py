"""What objects on their paths mean for the robot: when each would touch it, and which ground they take up."""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.pipeline.world_settings import ObstacleSettings

_SLOPE = 0.2  # metres of height for each metre of distance that a road may rise or fall by
_MOST_STEPS = 64  # copies of an outline between two points of its path
X, Y, Z, HEADING = range(4)
LENGTH, WIDTH, HEIGHT = range(3)


def seen_from(poses: Array, positions: Array, headings: Array) -> Array:
    """(n, k, 4) x, y, z and heading, from level frames at (k or 1, 4, 4) poses."""
    seen = np.empty((*headings.shape, 4))
    seen[..., :HEADING], seen[..., HEADING] = positions, headings
    _move_into(seen, poses)
    return seen


@kernel
def _move_into(paths: Array, poses: Array) -> None:
    for point in range(paths.shape[1]):
        pose = poses[min(point, len(poses) - 1)]
        yaw = math.atan2(pose[Y, X], pose[X, X])
        cos, sin = math.cos(yaw), math.sin(yaw)
        for row in range(len(paths)):
            place = paths[row, point]
            x, y = place[X] - pose[X, 3], place[Y] - pose[Y, 3]
            place[X], place[Y] = cos * x + sin * y, cos * y - sin * x
            place[Z], place[HEADING] = place[Z] - pose[Z, 3], place[HEADING] - yaw


@subroutine
def _is_clear(path: Array, size: Array, clearance: float) -> bool:
    """Whether an object stays well above or below the robot."""
    margin = size[HEIGHT] / 2 + clearance + _SLOPE * math.hypot(path[0, X], path[0, Y])
    return path[:, Z].min() > margin or path[:, Z].max() < -margin


@subroutine
def _is_beside(path: Array, reach: float) -> bool:
    """Whether a path stays further than this to one side of the robot."""
    ahead = behind = left = right = True
    for point in range(len(path)):
        x, y = path[point, X], path[point, Y]
        ahead, behind, left, right = (
            ahead & (x > reach),
            behind & (x < -reach),
            left & (y > reach),
            right & (y < -reach),
        )
    return ahead | behind | left | right


@subroutine
def _turned(start: Array, end: Array, share: float) -> float:
    """A box is the same after half a turn, so its heading takes the shortest way to the same outline."""
    return start[HEADING] + share * ((end[HEADING] - start[HEADING] + math.pi / 2) % math.pi - math.pi / 2)


@subroutine
def _first_touch(start: Array, end: Array, size: Array, footprint: Array) -> float:
    """The share of a straight move after which a box touches a convex polygon, or inf. No axis separates them then."""
    heading = _turned(start, end, 0.5)
    cos, sin, first, last = math.cos(heading), math.sin(heading), 0.0, 1.0
    for axis in range(-2, len(footprint)):
        if axis < 0:
            x, y = (cos, sin) if axis == -2 else (-sin, cos)
        else:
            x, y = footprint[axis, Y] - footprint[axis - 1, Y], footprint[axis - 1, X] - footprint[axis, X]
        low, high = math.inf, -math.inf
        for corner in range(len(footprint)):
            along = x * footprint[corner, X] + y * footprint[corner, Y]
            low, high = min(low, along), max(high, along)
        reach = (abs(x * cos + y * sin) * size[LENGTH] + abs(y * cos - x * sin) * size[WIDTH]) / 2
        origin = x * start[X] + y * start[Y]
        low, high, move = low - reach - origin, high + reach - origin, x * end[X] + y * end[Y] - origin
        if move:
            first, last = max(first, min(low / move, high / move)), min(last, max(low / move, high / move))
        if first > last or (not move and not low <= 0 <= high):
            return math.inf
    return first


@kernel
def times_to_collision(paths: Array, sizes: Array, times: Array, footprint: Array, clearance: float) -> Array:
    """(n,) for `paths` as the robot sees them at each of `times`. Nothing slips through between two of their points."""
    found = np.full(len(paths), math.inf)
    radius = math.sqrt((footprint[:, X] ** 2 + footprint[:, Y] ** 2).max())
    for row in range(len(paths)):
        reach = radius + math.hypot(sizes[row, LENGTH], sizes[row, WIDTH]) / 2
        if _is_beside(paths[row], reach) or _is_clear(paths[row], sizes[row], clearance):
            continue
        for point in range(max(len(times) - 1, 1)):
            after = min(point + 1, len(times) - 1)
            share = _first_touch(paths[row, point], paths[row, after], sizes[row], footprint)
            if share <= 1:
                found[row] = times[point] + share * (times[after] - times[point])
                break
    return found


@subroutine
def _mark(grid: Array, x: float, y: float, heading: float, length: float, width: float, time: float) -> None:
    """Lengths are in cells, and x and y count from the middle of the first."""
    cos, sin, last = math.cos(heading), math.sin(heading), len(grid) - 1.0
    reach_x, reach_y = (abs(cos) * length + abs(sin) * width) / 2, (abs(sin) * length + abs(cos) * width) / 2
    if not (-reach_x <= x <= last + reach_x and -reach_y <= y <= last + reach_y):
        return
    for row in range(math.ceil(max(x - reach_x, 0.0)), int(min(x + reach_x, last)) + 1):
        for column in range(math.ceil(max(y - reach_y, 0.0)), int(min(y + reach_y, last)) + 1):
            ahead, left = (row - x) * cos + (column - y) * sin, (column - y) * cos - (row - x) * sin
            if abs(ahead) <= length / 2 and abs(left) <= width / 2:
                grid[row, column] = min(grid[row, column], time)


@kernel
def _occupy(
    grid: Array, spacing: float, paths: Array, sizes: Array, times: Array, horizon: float, clearance: float
) -> None:
    """Lower each cell of a square grid about the robot to the first time, up to `horizon`, that an object is on it.

    The smallest object takes up several cells, since Nav2's collision monitor passes over fewer than four points.
    """
    middle = (len(grid) - 1) / 2
    for row in range(len(paths)):
        if _is_clear(paths[row], sizes[row], clearance):
            continue
        length, width = max(sizes[row, LENGTH] / spacing + 1, 3.0), max(sizes[row, WIDTH] / spacing + 1, 3.0)
        for point in range(len(times)):
            before = max(point - 1, 0)
            start, end, duration = paths[row, before], paths[row, point], times[point] - times[before]
            if point and times[before] >= horizon:
                break
            part = min((horizon - times[before]) / duration, 1.0) if duration else 1.0
            distance = part * math.hypot(end[X] - start[X], end[Y] - start[Y]) / spacing
            steps = int(min(2 * distance / min(length, width), _MOST_STEPS - 1)) + 1
            for step in range(1, steps + 1):
                share = part * step / steps
                x, y = start[X] + share * (end[X] - start[X]), start[Y] + share * (end[Y] - start[Y])
                heading, time = _turned(start, end, share), times[before] + share * duration
                _mark(grid, x / spacing + middle, y / spacing + middle, heading, length, width, time)


def occupied_points(paths: Array, sizes: Array, times: Array, settings: ObstacleSettings) -> Array:
    """(n, 4) x, y and z of the cells that objects take up, and after how many seconds they first do."""
    cells, spacing = round(settings.cloud_range / settings.cloud_spacing), settings.cloud_spacing
    grid = np.full((2 * cells + 1, 2 * cells + 1), np.inf, np.float32)
    _occupy(grid, spacing, paths, sizes, times, settings.cloud_horizon, settings.clearance)
    taken = np.flatnonzero(grid < np.inf)
    places = (np.array(np.divmod(taken, len(grid))) - cells) * spacing
    return np.column_stack([*places, np.full(len(taken), settings.cloud_height), grid.flat[taken]])
