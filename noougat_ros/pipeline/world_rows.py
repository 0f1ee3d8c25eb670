"""A replay's objects in metres as a table."""

from collections import Counter
from typing import TextIO

import numpy as np

from noougat_ros.core import SECOND
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.formats.rows import text_cell
from noougat_ros.pipeline.world_sinks import WorldResult, WorldSink

HEADER = "stamp,id,class,x,y,z,vx,vy,vz,length,width,height,yaw,score,existence,status\n"

_CAUSES = 100  # that are counted; a cause's text may hold numbers


class WorldRowSink(WorldSink):
    """Each stamp gets its rows once, when every sensor that shares it has been heard. Call `flush` at the end.

    Attributes:
        frames: Stamps so far.
        boxes, doubtful: Objects that got a row, and those that did not for their existence.
        troubles: For how many stamps each cause kept the status from being OK.
    """

    def __init__(self, file: TextIO | None, min_existence: float) -> None:
        self._file, self._min_existence = file, min_existence
        self._held: WorldResult | None = None
        self.frames = self.boxes = self.doubtful = 0
        self.troubles: Counter[str] = Counter()
        if file:
            file.write(HEADER)

    def frame(self, result: WorldResult) -> None:
        if self._held and self._held.stamp != result.stamp:
            self.flush()
        self._held = result

    def flush(self) -> None:
        result, self._held = self._held, None
        if result is None:
            return
        objects = result.objects
        sure = objects.existence >= self._min_existence
        rows = np.flatnonzero(sure & ~objects.coasting)
        self.frames, self.boxes = self.frames + 1, self.boxes + len(rows)
        self.doubtful += int((~sure & ~objects.coasting).sum())
        if result.status is not Status.OK:
            known = result.cause in self.troubles or len(self.troubles) < _CAUSES
            self.troubles[result.cause if known else "causes that keep changing"] += 1
        if self._file:
            rows = rows[objects.ids[rows].argsort()]
            fields = objects.positions, objects.velocities, objects.sizes, objects.headings, objects.scores
            numbers = np.column_stack([*fields, objects.existence])[rows].tolist()
            row = "%d.%09d" % divmod(result.stamp, SECOND) + ",%d,%s" + ",%.3f" * 9 + ",%.4f,%.6g,%.3f"  # noqa: UP031
            names = zip(objects.ids[rows].tolist(), objects.classes[rows].tolist(), numbers, strict=True)
            lines = (row % (number, text_cell(str(label)), *values) for number, label, values in names)
            self._file.writelines(f"{line},{result.status.name}\n" for line in lines)
