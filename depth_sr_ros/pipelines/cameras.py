"""What `camera:=NAME` stands for: each driver's default depth topic and geometry."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class CameraPreset:
    driver: str
    topic: str
    geometry: str


# All of these send 16-bit depth in millimetres and float depth in metres, as the defaults expect.
CAMERAS = {
    "realsense": CameraPreset("realsense2_camera", "/camera/camera/depth/image_rect_raw", "rectified"),
    "azure_kinect": CameraPreset("azure_kinect_ros_driver", "/depth/image_raw", "distorted"),
    "orbbec": CameraPreset("orbbec_camera", "/camera/depth/image_raw", "distorted"),
    "openni2": CameraPreset("openni2_camera", "/camera/depth/image_raw", "distorted"),
    "pmd": CameraPreset("pmd_royale_ros", "/pmd_royale_ros_camera_node/depth_image_0", "distorted"),
    "ifm": CameraPreset("ifm3d_ros2", "/ifm3d/camera/distance", "radial"),
    "depthai": CameraPreset("depthai_ros_driver", "/oak/stereo/image_raw", "rectified"),
    "zed": CameraPreset("zed_wrapper", "/zed/zed_node/depth/depth_registered", "rectified"),
    "gazebo": CameraPreset("ros_gz_bridge", "/rgbd_camera/depth_image", "rectified"),
}
_TRANSPORTS = ("/compressed", "/compressedDepth")


def is_compressed_topic(topic: str) -> bool:
    return topic.endswith(_TRANSPORTS)


def info_topic_beside(image_topic: str) -> str:
    """The CameraInfo topic that belongs to an image topic, by image_transport's convention."""
    base = image_topic.rpartition("/")[0] if is_compressed_topic(image_topic) else image_topic
    folder, slash, _ = base.rpartition("/")
    return f"{folder}{slash}camera_info"
