"""Room in Fast DDS's shared memory, so that a listener that stops cannot starve the others.

A process sends all its topics through one segment, of 512 kB by default. What was sent to a stopped listener stays
there until its room is needed, and leaves the rest in pieces too small for the next message, which is dropped silently.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

FOR_BOXES, FOR_IMAGES = 8 * 2**20, 32 * 2**20
"""Bytes of a segment."""

_FOLDER = "/dev/shm"  # also holds the profile, since it can be written to even in a read-only image
_DEFAULT_SEGMENT = 2**19
_SHARE = 4  # a process takes at most one part in this many of what is free: Docker gives 64 MB to all of them
# A segment has some spare room for each buffer that it can hold, and that is what keeps a large piece free. Humble's
# Fast DDS takes their number from the queue's capacity alone, so that is set to what later ones make of FOR_BOXES.
_BUFFERS = 8192
_USERS_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")
_USERS_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")  # read from the working directory

# The transports that the middleware would use anyway follow this one, so the node's reach is as the user set it.
_PROFILE = """<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>noougat_shm</transport_id><type>SHM</type>
      <segment_size>{size}</segment_size><port_queue_capacity>{buffers}</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="noougat" is_default_profile="true">
    <rtps><userTransports><transport_id>noougat_shm</transport_id></userTransports></rtps>
  </participant>
</profiles>
"""


def segment_size(wanted: int, free: int) -> int:
    """The bytes to take, of those that are `free` in shared memory; 0 if that would be no more than the default."""
    size = min(wanted, free // _SHARE)
    return size if size > _DEFAULT_SEGMENT else 0


@contextmanager
def larger_segment(wanted: int) -> Iterator[None]:
    """Make the process's first node in this block. It does nothing if the user has set up Fast DDS."""
    with ExitStack() as undo:
        if not any(map(os.environ.get, _USERS_VARIABLES)) and not any(map(os.path.exists, _USERS_FILES)):
            with suppress(OSError):  # without shared memory, Fast DDS uses UDP
                if size := segment_size(wanted, shutil.disk_usage(_FOLDER).free):
                    profile = undo.enter_context(tempfile.NamedTemporaryFile(prefix="noougat_", dir=_FOLDER))
                    Path(profile.name).write_text(_PROFILE.format(size=size, buffers=_BUFFERS))
                    os.environ[variable := _profile_variable()] = profile.name
                    undo.callback(os.environ.pop, variable)  # a child process makes its own
        yield


def _profile_variable() -> str:
    """Fast DDS 3 renamed its library and this variable, and ROS warns of the old name."""
    loaded = Path("/proc/self/maps").read_text()
    return _USERS_VARIABLES["/libfastdds." in loaded]
