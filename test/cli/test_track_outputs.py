"""No input is replaced, and nothing unfinished is left where a result is expected."""

import resource
import signal
import subprocess
import time

import pytest
from bags import detection_messages, scene, write_folder
from commands import COMMAND, ROOT, contents, noougat, tracked, write_sequence


@pytest.fixture
def sequence(tmp_path):
    return write_sequence(tmp_path / "walk", scene())


def test_an_existing_output_is_replaced_only_when_asked(sequence, tmp_path):
    (tmp_path / "out.txt").write_text("last week's")
    status, said = noougat("track", sequence, "-o", tmp_path / "out.txt")
    assert (status, (tmp_path / "out.txt").read_text()) == (1, "last week's")
    assert "--overwrite" in said
    assert len(tracked(sequence, tmp_path / "out.txt", "--overwrite"))


@pytest.mark.parametrize(
    "words",
    [
        "track walk/det/det.txt -o walk/det/det.txt",
        "track walk -o walk/../walk/det/det.txt",
        "track walk -o walk/det/other.txt",
        "track walk -o soft.txt",
        "track walk -o hard.txt",
        "track walk -o out.txt --video walk/video.mp4",
        "track run -o run/run_0.mcap",
        "track run/run_0.mcap -o run --format bag",
        "track texts -o texts",
        "bag walk -o walk",
        "bag walk -o .",
        "bag walk -o run",
    ],
)
def test_an_input_is_never_replaced(sequence, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path / "run", detection_messages(scene(3)))
    (tmp_path / "texts").mkdir()
    for name in ("walk/det/other.txt", "walk/video.mp4", "texts/a.txt", "texts/b.txt"):
        (tmp_path / name).write_bytes((sequence / "det/det.txt").read_bytes())
    (tmp_path / "soft.txt").symlink_to(sequence / "det/det.txt")
    (tmp_path / "hard.txt").hardlink_to(sequence / "det/det.txt")
    before = contents(tmp_path)
    status, said = noougat(*words.split(), "--overwrite")
    assert status == 1
    assert "Choose another output path" in said
    assert contents(tmp_path) == before


def test_a_failed_run_keeps_the_earlier_result(sequence, tmp_path):
    tracked(sequence, tmp_path / "out.txt")
    (sequence / "det/det.txt").write_text("1,-1,x,2,3,4,1\n")
    before = contents(tmp_path)
    assert noougat("track", sequence, "-o", tmp_path / "out.txt", "--overwrite").status == 1
    assert contents(tmp_path) == before


@pytest.mark.parametrize("words", ["track out.txt", "track out.mcap", "track out.mp4", "track out.avi", "bag out"])
def test_a_full_disk_leaves_nothing(sequence, tmp_path, words):
    command, name = words.split()
    assert noougat(command, sequence, "-o", tmp_path / "spare" / name).status == 0  # kernels are now cached
    before = contents(tmp_path)
    done = subprocess.run(
        [*COMMAND, command, sequence, "-o", tmp_path / name],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)),
        capture_output=True,
        text=True,
        cwd=ROOT,
    )
    assert done.returncode == 1
    assert name in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
    assert contents(tmp_path) == before


def test_a_device_is_written_in_place(sequence):
    assert noougat("track", sequence, "-o", "/dev/full") == (1, "noougat: error: /dev/full: No space left on device\n")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_halfway_leaves_no_result(tmp_path, how):
    sequence = write_sequence(tmp_path / "long", scene() * 500)
    (output := tmp_path / "out").mkdir()
    command = [*COMMAND, "track", sequence, "-o", output / "a.txt"]

    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=ROOT, preexec_fn=as_in_a_terminal) as process:
        while process.poll() is None and not any(draft.stat().st_size for draft in output.glob(".*/a.txt")):
            time.sleep(0.02)
        process.send_signal(how)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == (-how if how == signal.SIGKILL else 128 + how)
    assert [path.name[:12] for path in output.iterdir()] == ([".unfinished-"] if how == signal.SIGKILL else [])


@pytest.mark.parametrize("flags", [["out.db3"], ["out.json"], ["out.mcap", "--format", "kitti"]])
def test_an_ending_that_does_not_fit_is_refused(sequence, tmp_path, flags):
    assert "must end in one of" in noougat("track", sequence, "-o", tmp_path / flags[0], *flags[1:]).said
