import json
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import all as runner
import pytest
from catalogue import BENCHMARKS, GROUPS, Benchmark
from layouts import PARTS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("noougat_ros/weights/**/*.md")]
RUN = {one.command.split()[0] for one in BENCHMARKS} - {"noougat"}
TOOLS = {"all.py", "prepare.py"}


def test_the_docs_name_exactly_the_scripts_that_are_run():
    named = {name for page in PAGES for name in re.findall(r"benchmarks/(\w+\.py)", page.read_text())}
    assert named == RUN | TOOLS


def test_every_script_is_run():
    scripts = {path.name for path in ROOT.glob("benchmarks/*.py") if "__main__" in path.read_text()}
    assert scripts - {"live_camera.py"} == RUN | TOOLS  # node_latency.py starts that one


def test_the_page_lists_every_benchmark_in_its_group():
    rows = re.findall(r"^\| (`.*`) \| `([a-z]+)` \|", (ROOT / "docs/benchmarks.md").read_text(), re.MULTILINE)
    listed = [(name, group) for names, group in rows for name in re.findall("`(.*?)`", names)]
    assert sorted(listed) == sorted(one[:2] for one in BENCHMARKS)
    assert not GROUPS.keys() & {one.name for one in BENCHMARKS}


def test_all_the_data_that_is_read_can_be_prepared():
    for one in BENCHMARKS:
        for path in (word for word in (*one.files, *one.command.split()) if word.startswith("DATA/")):
            assert any(f"{path}/".startswith(f"DATA/{part}/") for part in PARTS), path


def test_the_model_cards_commands_are_understood_and_their_data_can_be_prepared():
    from training import commands  # it imports torch

    from noougat_ros.cli import parse

    found = commands(Path("/my data"))
    assert found
    for words in found.values():
        args = parse([*words, "-o", "out"])
        assert {str(path.relative_to("/my data")) for path in args.data} <= PARTS.keys()


def test_names_and_groups_choose():
    names = [one.name for one in runner.chosen(["ros", "peers"], ["node-soak", "node-world"])]
    assert names == ["braking", "peers", "node-latency", "node-yolo", "node-images", "node-crowd", "node-poses"]
    assert runner.chosen([], []) == BENCHMARKS


@pytest.fixture
def bench(tmp_path, monkeypatch):
    """A checkout with one script, which counts its runs and ends with the status that it is given."""
    for folder in ("benchmarks", "noougat_ros", "my data/boxes"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "benchmarks/count.py").write_text(
        "import sys\nopen(sys.argv[1], 'a').write('x')\nprint('figure 1')\nsys.exit(sys.argv[2:] and 'broken' or 0)"
    )
    monkeypatch.setattr(runner, "ROOT", tmp_path)
    monkeypatch.setattr(runner, "HERE", tmp_path / "benchmarks")
    return lambda *benchmarks, again=False: runner.run(benchmarks, tmp_path / "my data", tmp_path / "out", again)


def test_a_result_comes_with_its_record(bench, tmp_path):
    assert bench(Benchmark("good", "fixed", 1, "count.py OUT/n")) == 0
    record = json.loads((tmp_path / "out/good.json").read_text())
    assert (tmp_path / "out/good.txt").read_text() == "figure 1\n"
    assert shlex.split(record["command"])[-1] == str(tmp_path / "out/n")
    assert record["seconds"] >= 0 and record["hardware"]["cores"] >= 1 and record["versions"]["numpy"]


def test_a_failure_is_reported_and_retried_and_the_rest_go_on(bench, tmp_path, capsys):
    both = Benchmark("bad", "fixed", 1, "count.py OUT/bad fail"), Benchmark("good", "fixed", 1, "count.py OUT/good")
    assert bench(*both) == bench(*both) == 1
    assert [(tmp_path / "out" / name).read_text() for name in ("bad", "good")] == ["xx", "x"]
    assert re.search("bad: FAILED.*broken", capsys.readouterr().out)
    bench(both[1], again=True)
    assert (tmp_path / "out/good").read_text() == "xx"


def test_new_weights_rerun_only_what_depends_on_them(bench, tmp_path):
    both = [Benchmark(group, group, 1, f"count.py OUT/{group}") for group in ("weights", "fixed")]
    for weights in ("old", "old", "new"):
        (tmp_path / "noougat_ros/association.onnx").write_text(weights)
        bench(*both)
    assert [(tmp_path / "out" / name).read_text() for name in ("weights", "fixed")] == ["xx", "x"]


def test_a_skip_names_every_cause_and_is_no_failure(bench, tmp_path, capsys):
    assert bench(Benchmark("far", "fixed", 1, "count.py OUT/n", ("DATA/boxes/dance-val",), ("no_such_package",))) == 0
    assert re.search("far: skipped.*DATA/boxes/dance-val.*pip install no_such_package", capsys.readouterr().out)
    assert not list((tmp_path / "out").iterdir())


def test_downloads_are_prepared_first(tmp_path):
    for index in range(70):
        (folder := tmp_path / f"raw/DTB70/Car{index}").mkdir(parents=True)
        (folder / "groundtruth_rect.txt").write_text("1,2,3,4\n")
    words = [sys.executable, runner.__file__, tmp_path / "raw", "-o", tmp_path / "out", "--only", "accuracy"]
    said = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    assert (tmp_path / "out/data/boxes/dtb70-val/Car0/gt/gt.txt").exists()
    assert "boxes/dance-val: skipped: no DanceTrack" in said
    assert re.search("accuracy: skipped: missing data.*drone-val$", said, re.MULTILINE)


def test_an_interrupted_benchmark_leaves_no_record(tmp_path):
    (tmp_path / "boxes").mkdir()
    with subprocess.Popen([sys.executable, runner.__file__, tmp_path, "-o", tmp_path, "--only", "scaling"]) as process:
        while not (tmp_path / "scaling.log").exists() and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.1)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 130
    assert not (tmp_path / "scaling.json").exists()
