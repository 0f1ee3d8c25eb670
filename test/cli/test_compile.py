import importlib.util
import re

from commands import ROOT, noougat

from noougat_ros.core.compiling import cache_folders


def test_it_leaves_every_kernel_in_the_cache_but_those_for_training(capsys):
    assert noougat("compile", "-q") == (0, "")
    assert capsys.readouterr().out == f"{cache_folders()[0]}\n"
    left_out = {"learning"} if importlib.util.find_spec("torch") else {"learning", "propagation"}
    kernels = {
        ".".join([*path.relative_to(ROOT).with_suffix("").parts, name])
        for path in (ROOT / "noougat_ros").rglob("*.py")
        if left_out.isdisjoint(path.relative_to(ROOT).parts)
        for name in re.findall(r"^@kernel\ndef (\w+)", path.read_text(), re.MULTILINE)
    }
    assert len(kernels) > 20
    assert kernels - {path.name.partition("-")[0] for path in cache_folders()[0].glob("*/*.bin")} == set()


def test_a_folder_that_cannot_be_written_to_is_an_error(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "/dev/null/kernels")
    status, said = noougat("compile")
    assert status == 1
    assert "/dev/null/kernels cannot be written to" in said
