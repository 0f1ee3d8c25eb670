"""Objects sent between a node and its own child."""

import pickle
import socket
import struct
from typing import Any

import numpy as np

_SIZE = struct.Struct("Q")


class Channel:
    """One end of a socket pair. When the other is gone or overdue, sending and receiving raise OSError.

    A message is read in one system call, so Python's lock is free meanwhile. `multiprocessing` reads it in pieces.
    """

    def __init__(self, end: socket.socket) -> None:
        self._end = end

    def set_patience(self, seconds: int) -> None:
        self._end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", seconds, 0))

    def send(self, item: object) -> None:
        data = pickle.dumps(item, 5)
        self._end.sendall(_SIZE.pack(len(data)) + data)

    def receive(self) -> Any:
        return pickle.loads(self._read(*_SIZE.unpack(self._read(_SIZE.size))))

    def _read(self, size: int) -> memoryview:
        whole = rest = np.empty(size, np.uint8).data
        while len(rest):
            if not (count := self._end.recv_into(rest, 0, socket.MSG_WAITALL)):
                raise ConnectionError("the other end is closed")
            rest = rest[count:]
        return whole
