"""`noougat fetch`, against a server on the loopback interface."""

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from noougat_ros.cli import main
from noougat_ros.vision.detectors import files, published

CONTENT = b"weights" * 1000
FILE = f"model-{hashlib.sha256(CONTENT).hexdigest()[:8]}.pth"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The folder that stands for the publisher's."""
    folder = tmp_path / "served"
    folder.mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(published, "address", lambda _name: f"http://127.0.0.1:{server.server_port}/{FILE}")
        yield folder
        server.shutdown()


def test_weights_are_fetched_once_and_a_damaged_copy_is_replaced(served, capsys):
    (served / FILE).write_bytes(CONTENT)
    path = published.location(published.MOBILENET)
    assert main(["fetch"]) == 0
    assert capsys.readouterr().out == f"{path}\n"
    path.write_bytes(CONTENT[:100])
    assert main(["fetch"]) == 0
    (served / FILE).unlink()
    assert main(["fetch"]) == 0
    assert path.read_bytes() == CONTENT


@pytest.mark.parametrize(("content", "cause"), [(None, "cannot be fetched"), (CONTENT[1:], "not the published file")])
def test_a_failed_download_leaves_nothing(content, cause, served, capsys):
    if content:
        (served / FILE).write_bytes(content)
    assert main(["fetch"]) == 1
    assert cause in capsys.readouterr().err
    assert not list(published.location(published.MOBILENET).parent.iterdir())


def test_a_mirror_serves_in_place_of_the_publisher(served, tmp_path):
    (tmp_path / FILE).write_bytes(CONTENT)
    assert main(["fetch", published.RESNET50, "--mirror", tmp_path.as_uri()]) == 0
    assert published.location(published.RESNET50).read_bytes() == CONTENT


def test_loading_never_fetches(served):
    (served / FILE).write_bytes(CONTENT)
    with pytest.raises(ValueError, match=f"Run: noougat fetch {published.MOBILENET}"):
        files.load(published.MOBILENET)
