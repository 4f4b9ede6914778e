<?xml version="1.0"?>
<package format="3">
  <name>yoke_ros2_control</name>
  <version>0.2.0</version>
  <description>Runs ros2_control's controllers on a robot that Yoke simulates.</description>
  <maintainer email="maintainers@yoke.invalid">The Yoke authors</maintainer>
  <license>MIT</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>pkg-config</buildtool_depend>
  <depend>controller_manager</depend>
  <depend>hardware_interface</depend>
  <depend>lifecycle_msgs</depend>
  <depend>pluginlib</depend>
  <depend>rclcpp</depend>
  <depend>std_msgs</depend>
  <depend>tinyxml2</depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
