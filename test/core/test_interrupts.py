import signal

import numpy as np
import pytest

from noougat_ros.core.compiling import numba
from noougat_ros.core.interrupts import interruptible


@numba.njit
def slow_arrays(size):
    return np.sin(np.arange(size)), np.zeros(1)


def test_ctrl_c_inside_compiled_code_is_a_keyboard_interrupt():
    slow_arrays(1)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), interruptible():
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
            for _ in range(1000):
                slow_arrays(1_000_000)
    finally:
        signal.signal(signal.SIGVTALRM, previous)


def test_any_other_system_error_is_left_alone():
    with pytest.raises(SystemError), interruptible():
        raise SystemError from ValueError()
