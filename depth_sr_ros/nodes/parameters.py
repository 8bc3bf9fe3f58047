"""Settings as ROS parameters."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from depth_sr_ros.errors import InputError
from depth_sr_ros.nodes.spelling import near_misses
from depth_sr_ros.pipelines.declaration import Setting, SettingsT
from depth_sr_ros.pipelines.settings import ALL_SETTINGS


def declare_settings(node: Node, group: type[SettingsT]) -> SettingsT:
    """Declare `group` on a node that took its overrides as parameters. A bad one raises InputError."""
    given = [name for name in group.declared() if node.has_parameter(name)]
    settings = group.from_values({name: node.get_parameter(name).value for name in given})
    for name in given:
        node.undeclare_parameter(name)
    for name, declared in group.declared().items():
        node.declare_parameter(name, getattr(settings, name), _descriptor(declared), ignore_override=True)
    return settings


def misspelt_parameters(node: Node) -> list[str]:
    """A warning for each given parameter that no node has but that is close to one."""
    return near_misses("parameter", node.get_parameters_by_prefix(""), ALL_SETTINGS)


def on_change(node: Node, apply: Callable[[dict[str, Any]], None]) -> None:
    """Pass parameter changes to `apply`, and refuse those for which it raises InputError."""

    def check(parameters: list[Parameter]) -> SetParametersResult:
        try:
            apply({parameter.name: parameter.value for parameter in parameters})
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(check)


def _descriptor(declared: Setting) -> ParameterDescriptor:
    # Dynamic typing lets users write 1 for 1.0, and auto beside numbers; Setting.parse does the checking.
    descriptor = ParameterDescriptor(
        description=declared.description,
        additional_constraints=declared.allowed,
        read_only=not declared.live,
        dynamic_typing=True,
    )
    numbers = declared.limits or [choice for choice in declared.choices if type(choice) is int]
    if numbers and declared.kind is float:
        low, high = float(min(numbers)), float(max(numbers))
        descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    elif numbers:
        descriptor.integer_range = [IntegerRange(from_value=min(numbers), to_value=max(numbers), step=1)]
    return descriptor
