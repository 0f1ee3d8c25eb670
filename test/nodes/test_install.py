"""What `colcon test` runs: the installed node and command work, with no data and no checkout on the path."""

import subprocess
import time

from ros_rig import Rig, executable, frame


def test_the_node_tracks():
    with Rig() as rig:
        rig.connect("tracks").send(frame(time.time_ns(), [[100, 200, 40, 100]]), "tracks")
        rig.until(lambda: any(message.tracks for message in rig.messages("tracks")))


def test_the_command_tracks(tmp_path):
    (tmp_path / "det.txt").write_text("".join(f"{number},-1,100,200,40,100,0.9\n" for number in range(1, 11)))
    rows = subprocess.check_output([executable("noougat"), "track", "det.txt", "-o", "-"], cwd=tmp_path, text=True)
    assert rows.splitlines()[-1].startswith("10,1,")
