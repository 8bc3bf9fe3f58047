"""Starts the depth node, the stereo node or both. `--show-args` lists the arguments.

ros2 launch depth_sr_ros pipeline.launch.py image:=/camera/depth/image_raw
"""

from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction, Shutdown
from launch.logging import get_logger
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from depth_sr_ros.nodes.environment import config_file
from depth_sr_ros.nodes.launch_plan import (
    launch_arguments,
    misspelt_arguments,
    parse_arguments,
    plan_nodes,
    rviz_remappings,
)
from launch import LaunchDescription


def start_nodes(context):
    for warning in misspelt_arguments(context.launch_configurations):
        get_logger("depth_sr_ros").warning(warning)
    given = parse_arguments({name: LaunchConfiguration(name).perform(context) for name in launch_arguments()})
    respawn = given.get("respawn", False)
    nodes = [
        Node(
            package="depth_sr_ros",
            executable=plan.executable,
            name=plan.executable,
            namespace=given.get("namespace", ""),
            parameters=plan.parameters,
            remappings=plan.remappings,
            output="screen",
            respawn=respawn,
            respawn_delay=2.0,
            on_exit=None if respawn else Shutdown(reason=f"{plan.executable} exited"),
        )
        for plan in plan_nodes(given)
    ]
    if given.get("rviz"):
        nodes.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=given.get("namespace", ""),
                arguments=["--display-config", str(config_file("side_by_side.rviz"))],
                remappings=rviz_remappings(given),
            )
        )
    return nodes


def generate_launch_description():
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in launch_arguments().items()
    ]
    # Outside a group, our empty defaults would replace those of every launch file that is included later.
    return LaunchDescription([GroupAction([*arguments, OpaqueFunction(function=start_nodes)])])
