"""tools/write_results.py, which copies the benchmarks' output into the manual."""

import json
import runpy
from pathlib import Path

import pytest

refreshed = runpy.run_path(Path(__file__).parents[1] / "tools/write_results.py")["refreshed"]
OUTPUTS = {
    "ours": "suite\ttracker\tHOTA\tms\ndance\tours\t67\t1\nkitti\tours\t58\t2\nframes\trate\n10\t20\n",
    "peers": "Loading\n| suite | tracker | HOTA |\n|---|---|---|\n| dance | theirs | 53 |\n\nDone\n",
    "unnamed": "\tdance\nonline\t67\n",
    "failed": "suite\tHOTA\ndance\t1\n",
}


def page(marker, header, *rows):
    lines = [f"<!-- figures: {marker} -->", f"| {header} |", "|---|---|", *(f"| {row} |" for row in rows)]
    return "\n".join(["Before", *lines, "", "After"])


@pytest.fixture
def folder(tmp_path):
    for name, text in OUTPUTS.items():
        (tmp_path / f"{name}.txt").write_text(text)
        (tmp_path / f"{name}.json").write_text(json.dumps({"status": int(name == "failed")}))
    return tmp_path


@pytest.mark.parametrize(
    ("marker", "header", "rows"),
    [
        ("ours", "ms | suite", ["1 | dance", "2 | kitti"]),
        ("ours", "frames | rate", ["10 | 20"]),
        ("unnamed", " | dance", ["online | 67"]),
        ("ours peers; suite in dance", "tracker | HOTA", ["ours | 67", "theirs | 53"]),
        ("ours peers; HOTA by tracker", "suite | theirs | tracker=ours", ["dance | 53 | 67", "kitti |  | 58"]),
        ("ours peers; HOTA by tracker", "suite | theirs", ["dance | 53"]),
        ("ours failed", "suite | HOTA", ["old | 0"]),
        ("ours absent", "suite | HOTA", ["old | 0"]),
    ],
)
def test_a_table_gets_the_rows_and_columns_that_it_asks_for(marker, header, rows, folder):
    assert refreshed(page(marker, header, "old | 0"), folder) == page(marker, header, *rows)


@pytest.mark.parametrize(("marker", "header"), [("ours", "suite | IDF1"), ("ours; HOTA by tracker", "suite | gone")])
def test_a_column_that_is_no_longer_printed_is_an_error(marker, header, folder):
    with pytest.raises(ValueError, match=r"IDF1|gone"):
        refreshed(page(marker, header, "old | 0"), folder)
