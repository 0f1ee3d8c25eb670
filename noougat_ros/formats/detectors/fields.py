"""The fields of a message type, from its installed package or from our own lists."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from noougat_ros.formats.detectors.interfaces import INTERFACES
from noougat_ros.formats.messages.definitions import definitions


def standard_store() -> Any:
    from rosbags.typesys import Stores, get_typestore  # slow to import

    return get_typestore(Stores.ROS2_HUMBLE)


def parsed_types(kind: str, text_of: Callable[[str], str], standard: dict[str, Any]) -> dict[str, Any]:
    """rosbags' description of `kind` and of all that it holds. A type without a text is one of the `standard` ones."""
    from rosbags.typesys import get_types_from_msg

    parsed: dict[str, Any] = {}
    needed, waiting = {}, [kind]
    while waiting:
        if (name := waiting.pop()) not in needed:
            if name not in parsed:
                parsed.update(get_types_from_msg(text, name) if (text := text_of(name)) else {name: standard[name]})
            needed[name] = parsed[name]
            waiting += filter(None, (message_type(field) for _, field in parsed[name][1]))
    return needed


def fields_of(kind: str, *, installed: bool) -> dict[str, Any]:
    """For `kind` and all that it holds, each field's name and description."""
    known = definitions() | INTERFACES

    def text_of(name: str) -> str:
        return (installed and installed_text(name)) or known.get(name, "")

    return {name: found[1] for name, found in parsed_types(kind, text_of, standard_store().fielddefs).items()}


def message_type(field: Any) -> str:
    """The type of a field or of its items, unless that is a number or a string."""
    node, detail = field
    return detail if node.name == "NAME" else "" if node.name == "BASE" else message_type(detail[0])


def installed_text(name: str) -> str:
    """A type's .msg text in the sourced workspaces, if it is there."""
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    paths = (Path(prefix, "share", f"{name}.msg") for prefix in prefixes)
    return next((path.read_text("utf-8") for path in paths if path.is_file()), "")
