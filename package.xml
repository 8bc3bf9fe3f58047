<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>depth_sr_ros</name>
  <version>0.1.0</version>
  <description>Depth super-resolution and stereo confidence for robots.</description>
  <maintainer email="maintainers@example.invalid">The depth_sr_ros project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>stereo_msgs</exec_depend>

  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pip</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <!-- scripts/install_dependencies.py installs numba, which Ubuntu 24.04 lacks, and these two, in a private
       environment. rosdep would install them for the whole system, and its torch key brings torchvision,
       which replaces a Jetson's torch. Set DEPTH_SR_ROSDEP_PIP=1 if you want that all the same. -->
  <exec_depend condition="$DEPTH_SR_ROSDEP_PIP == 1">python3-pytorch-pip</exec_depend>
  <exec_depend condition="$DEPTH_SR_ROSDEP_PIP == 1">python3-rosbags-pip</exec_depend>

  <test_depend>cv_bridge</test_depend>
  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>python3-sklearn</test_depend>
  <test_depend>rosgraph_msgs</test_depend>
  <test_depend>sensor_msgs_py</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
