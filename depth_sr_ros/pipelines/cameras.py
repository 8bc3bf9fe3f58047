"""What `camera:=NAME` stands for: each driver's default depth topic, geometry and unit."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class CameraPreset:
    driver: str
    topic: str
    geometry: str
    unit: float = 0.001  # metres per count of 16-bit depth
    offset: float = 0.0  # the metres that a count of 0 would be
    unit_caveat: str = ""  # why `unit` and `offset` may not hold
    own_ending: str = ""  # a topic that ends so can only be this driver's, and selects the preset
    undistorting_lens: bool = False  # see messages.rays.UNDISTORTING_MODEL
    frame_cure: str = ""  # for a driver that may stamp depth with a frame that is not optical


CAMERAS = {
    "realsense": CameraPreset("realsense2_camera", "/camera/camera/depth/image_rect_raw", "rectified"),
    "azure_kinect": CameraPreset("azure_kinect_ros_driver", "/depth/image_raw", "distorted"),
    "orbbec": CameraPreset("orbbec_camera", "/camera/depth/image_raw", "distorted"),
    "openni2": CameraPreset("openni2_camera", "/camera/depth/image_raw", "distorted"),
    "pmd": CameraPreset("pmd_royale_ros", "/pmd_royale_ros_camera_node/depth_image_0", "distorted"),
    "ifm": CameraPreset("ifm3d_ros2", "/ifm3d/camera/distance", "radial"),
    "depthai": CameraPreset("depthai_ros_driver", "/oak/stereo/image_raw", "rectified"),
    "zed": CameraPreset("zed_wrapper", "/zed/zed_node/depth/depth_registered", "rectified"),
    "gazebo": CameraPreset(
        "ros_gz_bridge",
        "/rgbd_camera/depth_image",
        "rectified",
        frame_cure="set <optical_frame_id> in the sensor's SDF",
    ),
    "blaze": CameraPreset(
        "pylon_ros2_camera",
        "/my_blaze/pylon_ros2_camera_node/blaze_depth_map",
        "rectified",
        unit=(10.0 - 0.3) / 65535,
        offset=0.3,
        unit_caveat="a blaze's depth range is taken to be 0.3 to 10 m; from the range that its driver logs, "
        "set depth_offset to min and depth_unit to (max - min) / 65535, in metres",
        own_ending="/blaze_depth_map",
    ),
    "safevisionary2": CameraPreset(
        "sick_safevisionary_driver",
        "/sick_safevisionary/depth",
        "radial",
        unit=0.00025,
        own_ending="/sick_safevisionary/depth",
        undistorting_lens=True,
    ),
    "maixsense": CameraPreset("sipeed_tof_cpp (A075)", "/depth", "rectified", unit=0.00025),
}
_TRANSPORTS = ("/compressed", "/compressedDepth", "/zstd")


def preset_for(camera: str, image_topic: str) -> CameraPreset | None:
    """The preset called `camera`, or else the one that the topic's name gives away."""
    topic = without_transport(image_topic)
    by_topic = (each for each in CAMERAS.values() if each.own_ending and topic.endswith(each.own_ending))
    return CAMERAS.get(camera) or next(by_topic, None)


def is_compressed_topic(topic: str) -> bool:
    return topic.endswith(_TRANSPORTS)


def without_transport(topic: str) -> str:
    return topic.rpartition("/")[0] if is_compressed_topic(topic) else topic


def info_topic_beside(image_topic: str) -> str:
    """The CameraInfo topic that belongs to an image topic, by image_transport's convention."""
    folder, slash, leaf = without_transport(image_topic).rpartition("/")
    # A blaze's driver has a plain camera_info too, which belongs to its 2D cameras.
    return f"{folder}{slash}{'blaze_' if leaf.startswith('blaze_') else ''}camera_info"
