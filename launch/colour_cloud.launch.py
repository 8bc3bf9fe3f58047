"""A coloured cloud on `colour/points`, from cleaned depth. Other arguments go to pipeline.launch.py."""

import os
from pathlib import Path

from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, OpaqueFunction
from launch_ros.actions import Node

from depth_sr_ros.nodes.environment import large_message_environment
from depth_sr_ros.pipelines.cameras import info_topic_beside
from launch import LaunchDescription

# depth_image_proc needs depth of the colour image's size, and reads neither mono16 nor other units.
DEPTH_SETTINGS = {"scale": "1", "output_encoding": "32FC1"}


def start_colouring(context):
    colour = context.launch_configurations["colour"]
    node = Node(
        package="depth_image_proc",
        executable="point_cloud_xyzrgb_node",
        namespace=context.launch_configurations.get("namespace", ""),
        parameters=[{"queue_size": 30}],  # colour frames wait while their depth is cleaned
        remappings=[
            ("depth_registered/image_rect", "upsampled/image"),
            ("rgb/image_rect_color", colour),
            ("rgb/camera_info", info_topic_beside(colour)),  # Jazzy looks there by itself, Humble does not
            ("points", "colour/points"),
        ],
        additional_env=large_message_environment(os.environ),
        output="screen",
    )
    return [node]


def generate_launch_description():
    pipeline = IncludeLaunchDescription(
        str(Path(__file__).with_name("pipeline.launch.py")), launch_arguments=DEPTH_SETTINGS.items()
    )
    return LaunchDescription(
        [
            DeclareLaunchArgument("image", description="The depth topic, registered to the colour image."),
            DeclareLaunchArgument("colour", description="The rectified colour image topic."),
            GroupAction([pipeline]),
            OpaqueFunction(function=start_colouring),
        ]
    )
