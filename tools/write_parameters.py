"""Write config/tracker.yaml and the parameter table of docs/node.md from the settings. Run `make parameters`."""

import json
import re
import textwrap
from pathlib import Path

from noougat_ros.nodes.settings import NodeSettings, allowed, parameter_default

ROOT = Path(__file__).parents[1]


def config() -> str:
    lines = ["# Every parameter of tracker_node, at its default. Written by `make parameters`.", "/**:"]
    lines.append("  ros__parameters:")
    for name, spec in NodeSettings.parameters().items():
        text = spec.description + (f" Range: {allowed(spec)}." if spec.bounds else "")
        lines += textwrap.wrap(text, 120, initial_indent="    # ", subsequent_indent="    # ")
        lines += [f"    {name}: {json.dumps(parameter_default(spec))}", ""]
    return "\n".join(lines)


def page() -> str:
    rows = ["| Parameter | Default | Allowed | Live | Meaning |", "|---|---|---|---|---|"]
    for name, spec in NodeSettings.parameters().items():
        default, live = json.dumps(parameter_default(spec)), "yes" if spec.live else ""
        rows.append(f"| `{name}` | `{default}` | {allowed(spec)} | {live} | {spec.description} |")
    table = "\n".join(rows) + "\n"
    return re.sub(r"^\| Parameter \|.*\n(\|.*\n)*", lambda _: table, (ROOT / "docs/node.md").read_text(), flags=re.M)


FILES = {ROOT / "config/tracker.yaml": config, ROOT / "docs/node.md": page}

if __name__ == "__main__":
    for path, text in FILES.items():
        path.write_text(text())
