"""Settings as ROS parameters."""

import difflib
from collections.abc import Iterable
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from noougat_ros.core.settings import S, Settings, Spec
from noougat_ros.formats.parameter_file import setting_value
from noougat_ros.nodes.internals import overrides
from noougat_ros.nodes.settings import allowed, parameter_default


def declare(node: Node, kind: type[S]) -> S:
    """Declare every parameter and return their values. A bad one is a ValueError."""
    if extended := getattr(kind, "with_names", None):  # a sensor's own parameters are those that are given
        kind = extended(overrides(node))
    specs = kind.specs()
    for name in sorted(overrides(node).keys() - specs.keys()):
        own = name.partition(".")[2] if extended and name.count(".") == 1 else name
        for match in difflib.get_close_matches(own, specs, 1, cutoff=0.75):  # the rest may be meant for other nodes
            guess = match if match == own else name.removesuffix(own) + match
            node.get_logger().warning(f"The parameter {name!r} is unknown and has no effect. Did you mean {guess!r}?")
    settings = kind.of(values(overrides(node).values(), kind))
    try:
        for name, spec in specs.items():
            node.declare_parameter(name, parameter_default(spec), descriptor(spec))
    except ParameterException as error:
        raise ValueError(str(error)) from error
    return settings


def values(parameters: Iterable[Parameter], kind: type[Settings]) -> dict[str, Any]:
    """The settings among `parameters`."""
    specs = kind.specs()
    return {item.name: setting_value(specs[item.name], item.value) for item in parameters if item.name in specs}


def descriptor(spec: Spec, *, read_only: bool = False) -> ParameterDescriptor:
    when = "" if read_only else "May change at any time." if spec.live else "May change only while unconfigured."
    described = ParameterDescriptor(
        description=spec.description,
        additional_constraints=". ".join(filter(None, [allowed(spec), when])),
        read_only=read_only,
        dynamic_typing=True,  # so that 1 serves for 1.0; the settings check types themselves
    )
    if spec.bounds and isinstance(spec.default, float):
        described.floating_point_range = [FloatingPointRange(from_value=spec.bounds[0], to_value=spec.bounds[1])]
    elif spec.bounds and isinstance(spec.default, int):
        described.integer_range = [IntegerRange(from_value=int(spec.bounds[0]), to_value=int(spec.bounds[1]))]
    return described
