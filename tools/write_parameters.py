"""Write the nodes' parameter files and their pages' tables from the settings. Run `make parameters`."""

import json
import re
import textwrap
from collections.abc import Collection
from functools import partial
from pathlib import Path

from noougat_ros.nodes.settings import NodeSettings, allowed, parameter_default, parameter_specs
from noougat_ros.nodes.tracktor_settings import TracktorNodeSettings
from noougat_ros.pipeline.propagation import LiveSettings
from noougat_ros.tracking.settings import Settings

ROOT = Path(__file__).parents[1]


def config(node: str, settings: type[Settings]) -> str:
    lines = [f"# Every parameter of {node}, at its default. Written by `make parameters`.", "/**:"]
    lines.append("  ros__parameters:")
    for name, spec in parameter_specs(settings).items():
        text = spec.description + (f" Range: {allowed(spec)}." if spec.bounds else "")
        lines += textwrap.wrap(text, 120, initial_indent="    # ", subsequent_indent="    # ")
        lines += [f"    {name}: {json.dumps(parameter_default(spec))}", ""]
    return "\n".join(lines)


def page(path: str, settings: type[Settings], without: Collection[str] = ()) -> str:
    rows = ["| Parameter | Default | Allowed | Live | Meaning |", "|---|---|---|---|---|"]
    for name, spec in parameter_specs(settings).items():
        default, live = json.dumps(parameter_default(spec)), "yes" if spec.live else ""
        if name not in without:
            rows.append(f"| `{name}` | `{default}` | {allowed(spec)} | {live} | {spec.description} |")
    table = "\n".join(rows) + "\n"
    return re.sub(r"^\| Parameter \|.*\n(\|.*\n)*", lambda _: table, (ROOT / path).read_text(), flags=re.M)


FILES = {
    ROOT / "config/tracker.yaml": partial(config, "tracker_node", NodeSettings),
    ROOT / "config/tracktor.yaml": partial(config, "tracktor_node", TracktorNodeSettings),
    ROOT / "config/propagation.yaml": partial(config, "propagation_node", LiveSettings),
    ROOT / "docs/propagation.md": partial(page, "docs/propagation.md", LiveSettings),
    ROOT / "docs/node.md": partial(page, "docs/node.md", NodeSettings),
    ROOT / "docs/tracktor.md": partial(page, "docs/tracktor.md", TracktorNodeSettings, NodeSettings.parameters()),
}

if __name__ == "__main__":
    for path, text in FILES.items():
        path.write_text(text())
