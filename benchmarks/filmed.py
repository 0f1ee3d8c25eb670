"""The sequences that have footage, for the camera's benchmarks."""

from typing import NamedTuple

from noougat_ros.formats.footage import Footage
from noougat_ros.formats.sequence import Sequence, read_sequence


class Filmed(NamedTuple):
    sequence: Sequence
    footage: Footage
    start: int  # the footage's frame that is the sequence's first

    def images(self, count=None):
        return (self.footage.image(self.start + index) for index in range(self.sequence.length)[:count])


def mot17(data, split):
    """The first ("train") or second ("val") halves of MOT17-09 (a still camera) and MOT17-11 (a moving one)."""
    for name in ("MOT17-09", "MOT17-11"):
        sequence, footage = (
            read_sequence(data / f"boxes/mot17-{split}" / name),
            read_sequence(data / "video" / name).footage,
        )
        yield Filmed(sequence, footage, len(footage) - sequence.length if split == "val" else 0)


def mot15(data):
    """Two scenes that no training has seen any part of, with an older detector."""
    for name in ("PETS09-S2L1", "TUD-Campus"):
        sequence = read_sequence(data / "video" / name)
        yield Filmed(sequence, sequence.footage, 0)
