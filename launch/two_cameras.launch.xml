<?xml version="1.0" encoding="UTF-8"?>
<!-- A depth node for each of two cameras. Any other argument of pipeline.launch.py goes to both. -->
<launch>
  <arg name="front" description="The first camera's depth image topic."/>
  <arg name="rear" description="The second camera's depth image topic."/>

  <!-- Each group keeps its arguments from whatever is included later. -->
  <group>
    <include file="$(find-pkg-share depth_sr_ros)/launch/pipeline.launch.py">
      <arg name="namespace" value="front"/>
      <arg name="image" value="$(var front)"/>
    </include>
  </group>
  <group>
    <include file="$(find-pkg-share depth_sr_ros)/launch/pipeline.launch.py">
      <arg name="namespace" value="rear"/>
      <arg name="image" value="$(var rear)"/>
    </include>
  </group>
</launch>
