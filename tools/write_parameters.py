"""Write the nodes' parameter files and their pages' tables from the settings. Run `make parameters`."""

import json
import re
import textwrap
from collections.abc import Collection
from functools import partial
from pathlib import Path

from noougat_ros.core.settings import Settings
from noougat_ros.nodes.propagation_settings import PropagationNodeSettings
from noougat_ros.nodes.settings import TrackerNodeSettings, TracktorNodeSettings, allowed, parameter_default
from noougat_ros.nodes.world_settings import WorldNodeSettings

ROOT = Path(__file__).parents[1]


def config(node: str, settings: type[Settings]) -> str:
    lines = [f"# Every parameter of {node}, at its default. Written by `make parameters`.", "/**:"]
    lines.append("  ros__parameters:")
    for name, spec in settings.specs().items():
        text = spec.description + (f" Range: {allowed(spec)}." if spec.bounds else "")
        lines += textwrap.wrap(text, 120, initial_indent="    # ", subsequent_indent="    # ")
        lines += [f"    {name}: {json.dumps(parameter_default(spec))}", ""]
    return "\n".join(lines)


def page(path: str, settings: type[Settings], without: Collection[str] = ()) -> str:
    rows = ["| Parameter | Default | Allowed | Live | Meaning |", "|---|---|---|---|---|"]
    for name, spec in settings.specs().items():
        default, live = json.dumps(parameter_default(spec)), "yes" if spec.live else ""
        if name not in without:
            rows.append(f"| `{name}` | `{default}` | {allowed(spec)} | {live} | {spec.description} |")
    table = "\n".join(rows) + "\n"
    return re.sub(r"^\| Parameter \|.*\n(\|.*\n)*", lambda _: table, (ROOT / path).read_text(), flags=re.M)


# world_node's page only names the parameters that mean just what they do in tracker_node.
SHARED = [name for name, spec in WorldNodeSettings.specs().items() if TrackerNodeSettings.specs().get(name) == spec]
FILES = {
    ROOT / "config/tracker.yaml": partial(config, "tracker_node", TrackerNodeSettings),
    ROOT / "config/tracktor.yaml": partial(config, "tracktor_node", TracktorNodeSettings),
    ROOT / "config/propagation.yaml": partial(config, "propagation_node", PropagationNodeSettings),
    ROOT / "config/world.yaml": partial(config, "world_node", WorldNodeSettings),
    ROOT / "docs/world_node.md": partial(page, "docs/world_node.md", WorldNodeSettings, SHARED),
    ROOT / "docs/propagation.md": partial(page, "docs/propagation.md", PropagationNodeSettings),
    ROOT / "docs/node.md": partial(page, "docs/node.md", TrackerNodeSettings),
    ROOT / "docs/tracktor.md": partial(page, "docs/tracktor.md", TracktorNodeSettings, TrackerNodeSettings.specs()),
}

if __name__ == "__main__":
    for path, text in FILES.items():
        path.write_text(text())
