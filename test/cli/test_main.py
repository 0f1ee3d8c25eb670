import argparse
import subprocess
import sys
from dataclasses import dataclass

import pytest
from commands import ROOT, noougat

from noougat_ros.cli import COMMANDS, track
from noougat_ros.cli.options import add_settings, given_settings
from noougat_ros.core.settings import Settings, setting
from noougat_ros.pipeline.settings import PipelineSettings


@pytest.mark.parametrize("words", [["--help"], ["--version"], ["track", "--help"], ["bag", "--help"]])
def test_help_imports_nothing_heavy(words):
    command = [sys.executable, "-X", "importtime", "-m", "noougat_ros.cli", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout
    assert "argparse" in imported
    assert imported.isdisjoint({"numba", "cv2", "onnxruntime", "torch", "rosbags"})


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    assert noougat(name, "--help").status == 0
    assert f"usage: noougat {name}" in capsys.readouterr().out


def test_every_setting_is_a_documented_flag_of_track(capsys):
    noougat("track", "--help")
    shown, manual = capsys.readouterr().out, (ROOT / "docs/commands.md").read_text()
    for name in PipelineSettings.specs().keys() - {"use_images"} | {"camera"}:
        assert f"--{name.replace('_', '-')} " in shown
        assert f"`--{name.replace('_', '-')}" in manual


def test_flags_take_their_types_from_the_settings():
    @dataclass(frozen=True)
    class Example(Settings):
        size: tuple[int, int] = setting((0, 0), "100% of it.", items=int, length=2)
        fast: bool = setting(True, "Whether to hurry.")
        rate: float = setting(1.0, "Hertz.")

    parser = argparse.ArgumentParser()
    add_settings(parser, Example, "example")
    assert "100% of it" in parser.format_help()
    assert given_settings(parser.parse_args(["--size", "3", "4", "--no-fast"]), Example) == {
        "size": (3, 4),
        "fast": False,
    }


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "required: COMMAND"),
        (["track", "a.txt"], "name an output"),
        (["track", "a.txt", "-o", "b.txt", "--window", "0"], "--window must lie between 1"),
        (["track", "a.txt", "-o", "b.txt", "--max-age", "nan"], "--max-age must lie between"),
        (["track", "a.txt", "-o", "b.txt", "--graph", "x"], "--graph must be one of bipartite, full"),
    ],
)
def test_a_wrong_command_line_has_status_2(words, cause):
    status, said = noougat(*words)
    assert status == 2
    assert cause in said


def test_a_fault_is_one_line_with_control_characters_escaped(tmp_path):
    status, said = noougat("track", tmp_path / "a\x1b[2J.txt", "-o", tmp_path / "b.txt")
    assert (status, said) == (1, f"noougat: error: {tmp_path}/a\\x1b[2J.txt does not exist\n")


def test_the_traceback_can_be_asked_for(tmp_path):
    with pytest.raises(ValueError, match="does not exist"):
        noougat("track", tmp_path / "a.txt", "-o", tmp_path / "b.txt", "--traceback")


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    monkeypatch.setattr(track, "run", lambda args: __import__("onnxscript"))
    status, said = noougat("track", "a.txt")
    assert status == 5
    assert "pip install '.[train]'" in said
