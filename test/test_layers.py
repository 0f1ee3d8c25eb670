"""Imports point one way, as docs/method.md lists them."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "noougat_ros"
LAYERS = [
    {"tracking", "interrupts", "msg", "srv"},
    {"tracker", "vision", "formats", "parallel"},
    {"pipeline", "replay", "evaluation", "learning"},
    {"cli", "nodes", "demo"},
]
HEIGHTS = {name: height for height, layer in enumerate(LAYERS) for name in layer}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            home = path.relative_to(PACKAGE.parent).parts[: -node.level] if node.level else ()
            yield from ([*home, *filter(None, (node.module or "").split(".")), alias.name] for alias in node.names)


def edges():
    for path in sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}):
        yield from ((path.relative_to(PACKAGE).with_suffix("").parts, name) for name in imports(path))


def test_no_module_imports_from_a_higher_layer():
    ours = [(source, name) for source, name in edges() if name[0] == "noougat_ros" and name[1:]]
    assert len(ours) > 100
    assert not [
        (source, name) for source, name in ours if HEIGHTS.get(name[1], HEIGHTS["tracker"]) > HEIGHTS[source[0]]
    ]


def test_only_the_shells_import_ros():
    assert {source[0] for source, name in edges() if name[0] == "rclpy"} <= {"nodes", "demo"}
