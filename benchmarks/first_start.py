"""CPU seconds and peak memory to import the package and make a tracker: the first time, which compiles, and later.

python benchmarks/first_start.py
"""

import os
import subprocess
import sys
import tempfile

TRACKERS = ("Tracker()", "WindowTracker(window=256)")


def start(tracker, cache):
    words = [sys.executable, "-c", f"import noougat_ros; noougat_ros.{tracker}"]
    _, status, usage = os.wait4(subprocess.Popen(words, env=os.environ | {"NUMBA_CACHE_DIR": cache}).pid, 0)
    if status:
        sys.exit(f"{tracker} failed")
    return f"{usage.ru_utime + usage.ru_stime:.1f}", f"{usage.ru_maxrss / 1024:.0f}"


def main():
    print("tracker", "first_cpu_s", "first_peak_MB", "later_cpu_s", "later_peak_MB", sep="\t")
    for tracker in TRACKERS:
        with tempfile.TemporaryDirectory() as cache:
            print(tracker, *start(tracker, cache), *start(tracker, cache), sep="\t", flush=True)


if __name__ == "__main__":
    main()
