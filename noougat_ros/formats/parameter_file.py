"""ROS 2 parameter files, read as a node reads them, without ROS."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from noougat_ros.core.settings import Spec
from noougat_ros.formats.errors import InputError

MAX_BYTES = 2**20

_SECTION = "ros__parameters"
_TRUE = {"y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"}
_FALSE = {"n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"}
_OWN_NAME = re.compile(r"(^|[/_])(tracker|tracktor|world)(_node)?$")


def read_parameters(path: Path, known: Collection[str], node: str | None = None) -> dict[str, Any]:
    """What the file gives one node, with nested names joined by dots. Later values replace earlier ones.

    The node is `node`, or else the only one in the file, or the only one that the `known` names show to be ours.
    """
    sections = list(_sections(path, _document(path), ""))
    if not sections:
        raise InputError(f"{path} is not a ROS parameter file: it needs a node's name or /**, and then {_SECTION}")
    names = list(dict.fromkeys(name for name, _ in sections if name != "/**"))
    if node is not None:
        chosen = _named(path, names, node)
    else:
        shared = {key for name, values in sections if name == "/**" for key in values}
        fitting = [name for name in names if _is_ours(name, sections, known)]
        fitting = [name for name in fitting if not any(_matches(name, other) for other in fitting if other != name)]
        if len(fitting) > 1 or (not fitting and len(names) > 1 and shared.isdisjoint(known)):
            raise InputError(f"{path} has several nodes. Pass --node with one of: {', '.join(fitting or names)}")
        chosen = (fitting or (names if shared.isdisjoint(known) else []) or ["/**"])[0]
    return {key: value for name, values in sections if _matches(name, chosen) for key, value in values.items()}


def setting_value(spec: Spec, value: Any) -> Any:
    """A parameter's value as its setting takes it."""
    if spec.default == () and value is not None:  # YAML reads the class numbers of many detectors as integers
        return [str(item) for item in ([value] if isinstance(value, str | int | float) else value) if item != ""]
    if value is False and isinstance(spec.default, str) and _offers_off(spec):  # YAML reads a bare off as false
        return "off"
    return value


def _offers_off(spec: Spec) -> bool:
    """A setting that may also name a file has no choices, and lists its words in its description."""
    return "off" in (spec.choices or re.findall(r"\w+", spec.description))


def _document(path: Path) -> Any:
    """The tree of YAML nodes, whose scalars are still text: PyYAML's types are not ROS's."""
    import yaml

    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 2**20} MiB for a parameter file")
    data = path.read_bytes()
    try:
        token: Any
        for token in yaml.scan(data):
            if token.id == "<alias>":
                raise InputError(f"{path}, line {token.start_mark.line + 1}: ROS does not read YAML aliases")
        return yaml.compose(data)
    except (yaml.YAMLError, RecursionError) as error:
        line = f", line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        cause = getattr(error, "problem", None) or getattr(error, "reason", "it is nested too deeply")
        raise InputError(f"{path}{line}: not valid YAML: {cause}") from error


def _sections(path: Path, tree: Any, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each node's full name and its parameters. Namespaces may be nested."""
    for key, child in tree.value if tree and tree.id == "mapping" else ():
        if key.value == _SECTION:
            if not name:
                raise InputError(f"{_place(path, key)}: {_SECTION} must stand under a node's name, or under /**")
            yield name, dict(_parameters(path, child, "")) if child.id == "mapping" else {}
        elif child.id == "mapping":
            yield from _sections(path, child, f"{name}/{str(key.value).strip('/')}")
        else:
            raise InputError(f"{_place(path, key)}: {key.value} must stand under /** or a node's name, then {_SECTION}")


def _parameters(path: Path, tree: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for key, child in tree.value:
        name = f"{prefix}{key.value}"
        if child.id == "mapping":
            yield from _parameters(path, child, f"{name}.")
        elif child.id == "sequence" and all(item.id == "scalar" for item in child.value):
            yield name, [_scalar(item) for item in child.value]
        elif child.id == "scalar" and (child.value or child.style):
            yield name, _scalar(child)
        else:
            raise InputError(f"{_place(path, key)}: {name} needs a value, or a list of values")


def _scalar(node: Any) -> Any:
    text = node.value
    if node.style:
        return text
    if text in _TRUE or text in _FALSE:
        return text in _TRUE
    if re.fullmatch(r"[-+]?(0[0-7]{0,21}|0[xX][0-9a-fA-F]{1,16}|[1-9][0-9]{0,18})", text):
        return int(text, 16 if "x" in text.lower() else 8 if text.lstrip("+-").startswith("0") else 10)
    try:
        return text if "_" in text else float(re.sub(r"(?i)\.(inf|nan)$", r"\1", text))
    except ValueError:
        return text


def _place(path: Path, key: Any) -> str:
    return f"{path}, line {key.start_mark.line + 1}"


def _is_ours(name: str, sections: list[tuple[str, dict[str, Any]]], known: Collection[str]) -> bool:
    """By its name, or since most of its parameters are. Another node's may share a name or two, such as `device`."""
    keys = {key.rpartition(".")[2] for other, values in sections if other == name for key in values} - {"use_sim_time"}
    return len(keys.intersection(known)) > (0 if _OWN_NAME.search(name) else len(keys) / 2)


def _named(path: Path, names: list[str], node: str) -> str:
    """A name without its namespace will do if it fits one node."""
    full = "/" + node.strip("/")
    fitting = [name for name in names if name == full] or [name for name in names if name.endswith(full)]
    if len(fitting) == 1:
        return fitting[0]
    if not fitting and (not names or any(_matches(name, full) for name in names)):
        return full
    raise InputError(f"--node {node} does not name one node in {path}. It has: {', '.join(names)}")


def _matches(pattern: str, name: str) -> bool:
    """In a key, * stands for one part of a node's name and ** for any number."""
    parts = name.split("/")[1:]
    reached = {0}
    for wanted in pattern.split("/")[1:]:
        if wanted == "**":
            reached = set(range(min(reached, default=len(parts) + 1), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and wanted in ("*", parts[at])}
    return len(parts) in reached
