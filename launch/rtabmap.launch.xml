<?xml version="1.0" encoding="UTF-8"?>
<!-- rtabmap on cleaned depth. Other arguments go to both pipeline.launch.py and rtabmap.launch.py. -->
<launch>
  <arg name="image" description="The depth image topic, registered to the colour image."/>
  <arg name="rgb_topic" description="The rectified colour image topic."/>
  <arg name="camera_info_topic" description="The colour image's CameraInfo topic."/>

  <group>
    <arg name="namespace" default="rtabmap" description="Of the depth node and of rtabmap's nodes."/>
    <arg name="qos_image" default="1" description="1 is reliable. Pass 2 if the colour driver is best-effort."/>
    <arg name="queue_size" default="30" description="Colour frames that may wait for their depth."/>
    <arg name="approx_sync_max_interval" default="0.02" description="Seconds between a pair's stamps."/>

    <group>
      <include file="$(find-pkg-share depth_sr_ros)/launch/pipeline.launch.py">
        <arg name="scale" value="1"/>
        <arg name="output_encoding" value="32FC1"/>
        <arg name="confidence" value="false"/>
      </include>
    </group>
    <include file="$(find-pkg-share rtabmap_launch)/launch/rtabmap.launch.py">
      <arg name="depth_topic" value="upsampled/image"/>
      <arg name="rgbd_sync" value="true"/>
      <arg name="approx_sync" value="true"/>
    </include>
  </group>
</launch>
