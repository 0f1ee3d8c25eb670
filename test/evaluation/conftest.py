import json

import pytest

from noougat_ros.cli import main


@pytest.fixture
def evaluate(tmp_path):
    """Run `noougat eval`, check its exit status, and return its JSON."""

    def run(*words, status=0):
        output = tmp_path / "figures.json"
        output.unlink(missing_ok=True)
        assert main(["eval", *map(str, words), "--json", str(output)]) == status
        return json.loads(output.read_text()) if output.exists() else None

    return run
