"""Imports point one way, as docs/method.md lists them, and a name means one thing."""

import ast
import graphlib
from collections import Counter, defaultdict
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "noougat_ros"
LAYERS = [
    {"core", "msg", "srv"},
    {"tracking"},
    {"vision", "formats"},
    {"tracker"},
    {"world", "drop_in"},
    {"pipeline"},
    {"evaluation"},
    {"tracktor", "propagation", "learning"},
    {"cli", "nodes"},
    {"demo"},
]
HEIGHTS = {name: height for height, layer in enumerate(LAYERS) for name in layer}
MANUALS_NAMES = {(), ("vision", "tracktor"), ("vision", "propagation")}  # these only pass on classes from above
TREES = {
    tuple(part for part in path.relative_to(PACKAGE).with_suffix("").parts if part != "__init__"): (
        path,
        ast.parse(path.read_text()),
    )
    for path in sorted(PACKAGE.rglob("*.py"))
}


def imports(module):
    """Those inside functions and for type checking too."""
    path, tree = TREES[module]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            home = path.relative_to(PACKAGE.parent).parts[: -node.level] if node.level else ()
            yield from ([*home, *filter(None, (node.module or "").split(".")), alias.name] for alias in node.names)


def edges():
    for module in TREES.keys() - MANUALS_NAMES:
        for top, *rest in imports(module):
            if top == "noougat_ros":
                yield module, tuple(rest if tuple(rest) in TREES or rest in (["msg"], ["srv"]) else rest[:-1])


def test_a_package_imports_only_from_lower_layers():
    between = {(source[0], *target[:1]) for source, target in edges() if source[:1] != target[:1]}
    assert len(between) > 30
    assert not [edge for edge in between if len(edge) < 2 or HEIGHTS[edge[1]] >= HEIGHTS[edge[0]]]
    assert not [edge for edge in edges() if edge[1] in MANUALS_NAMES]


def test_no_modules_import_each_other_in_a_circle():
    needs = defaultdict(set)
    for source, target in edges():
        needs[source].add(target)
    assert len(list(graphlib.TopologicalSorter(needs).static_order())) > 200


def test_only_the_shells_import_ros():
    assert {module[0] for module in TREES for name in imports(module) if name[0] == "rclpy"} <= {"nodes", "demo"}


def test_rclpys_private_names_are_in_one_module():
    def pries(node):
        if not isinstance(node, ast.Attribute):
            return False
        foreign = node.attr[:1] == "_" and node.attr[:2] != "__" and node.attr not in ("_replace", "_asdict")
        return node.attr == "handle" or (foreign and getattr(node.value, "id", "") not in ("self", "stopper", "os"))

    prying = {
        module for module, (_, tree) in TREES.items() if module[:1] == ("nodes",) and any(map(pries, ast.walk(tree)))
    }
    prying |= {module for module in TREES for name in imports(module) if name[:2] == ["rclpy", "impl"]}
    assert prying == {("nodes", "internals")}


def test_each_class_name_is_used_once():
    names = Counter(
        node.name for _, tree in TREES.values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef)
    )
    assert len(names) > 200
    assert [name for name, count in names.items() if count > 1] == []
